//! What is known of a phi. Its inputs from back edges have not been evaluated yet, so it follows them through phis,
//! selects and steps by a constant, and reasons by induction.

use bezoar_ir::{BinaryOp, Block, ConstantKind, Flags, Inst, Op, Value};
use smallvec::SmallVec;

use super::{Facts, NO_ENTRY, cannot_wrap, non_zero, of_metadata, width_of};
use crate::analysis::FunctionRef;
use crate::analysis::known_bits::{KnownBits, low_mask};

/// The most instructions that are followed for one phi.
const MAX_MEMBERS: usize = 16;

impl Facts {
    /// Remembers for a phi in `to` what is now known of its input from `from`.
    pub fn pass_on_edge(&mut self, value: Value, from: Block, to: Block) {
        if self.is_conditional(value) {
            self.on_edges.insert((value, from, to), self.entry_index(value));
        }
    }

    pub(super) fn of_phi(&self, function: FunctionRef<'_>, phi: Inst) -> Option<KnownBits> {
        let (members, steps) = (smallvec::smallvec![(phi, false)], SmallVec::new());
        let mut web = Web { facts: self, function, members, start: None, steps, moves_pointer: false };
        let block = function.body.parent(phi)?;
        for (value, from) in function.body.incoming(phi) {
            let index = self.on_edges.get(&(value, from, block)).map_or(NO_ENTRY, |&index| index);
            match self.entries.get(index as usize) {
                Some(entry) => web.add_start(entry.known)?,
                None => web.follow(value, true)?,
            }
        }
        let start = web.start?;
        if web.moves_pointer {
            return (start.umin > 0 && !function.null_is_valid(function.body[phi].ty)).then(|| non_zero(start.width));
        }
        Some(web.steps.into_iter().fold(start, |known, (step, flags)| stepped(&known, step, flags)).reduced())
    }
}

/// Instructions that pass a value around among themselves. A method gives `None` once nothing can be known of it.
struct Web<'a> {
    facts: &'a Facts,
    function: FunctionRef<'a>,
    /// Each with whether it was followed for its current value alone.
    members: SmallVec<[(Inst, bool); MAX_MEMBERS]>,
    /// What holds of all the values that enter the web.
    start: Option<KnownBits>,
    /// The constants that are added on the way around.
    steps: SmallVec<[(i64, Flags); 2]>,
    moves_pointer: bool,
}

impl Web<'_> {
    fn add_start(&mut self, known: KnownBits) -> Option<()> {
        let all = self.start.map_or(known, |start| start.union(&known));
        self.start = Some(all);
        (!all.is_unknown()).then_some(())
    }

    /// Beyond another phi, a value may be that of an earlier iteration, and so is not `is_current`.
    fn follow(&mut self, value: Value, is_current: bool) -> Option<()> {
        let Self { facts, function, .. } = *self;
        let is_poison = |constant| matches!(function.context.constant_kind(constant), ConstantKind::Poison);
        match value.as_inst() {
            Some(inst) if self.members.contains(&(inst, false)) || self.members.contains(&(inst, is_current)) => {
                Some(())
            }
            _ if !is_current && facts.is_conditional(value) => None,
            Some(inst) if facts.entry(value).is_none() => self.follow_operands(inst, is_current),
            _ if value.as_constant().is_some_and(is_poison) => Some(()),
            _ => self.add_start(facts.of(function, value)?),
        }
    }

    fn follow_operands(&mut self, inst: Inst, is_current: bool) -> Option<()> {
        let function = self.function;
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        if self.members.len() == MAX_MEMBERS || operands.len() > 2 * MAX_MEMBERS {
            return None;
        }
        self.members.push((inst, is_current && !matches!(data.op, Op::Phi)));
        match data.op {
            Op::Phi => function.body.incoming(inst).try_for_each(|(value, _)| self.follow(value, false)),
            Op::Select => operands[1..].iter().try_for_each(|&arm| self.follow(arm, is_current)),
            Op::GetElementPtr { .. } if cannot_wrap(data.flags) => {
                self.moves_pointer = true;
                self.follow(operands[0], is_current)
            }
            Op::Binary(BinaryOp::Add) => {
                self.steps.push((function.context.as_i64(operands[1])?, data.flags));
                self.follow(operands[0], is_current)
            }
            Op::Load(_) => self.add_start(of_metadata(function, inst, width_of(function, data.ty)?)?),
            _ => None,
        }
    }
}

/// What is known of a value after `step` was added to it any number of times. It is not reduced, as what one
/// part says of another would not outlast a different step in between.
fn stepped(start: &KnownBits, step: i64, flags: Flags) -> KnownBits {
    let mut known = KnownBits::unknown(start.width);
    let untouched = low_mask(step.trailing_zeros());
    (known.zeros, known.ones) = (start.zeros & untouched, start.ones & untouched);
    if flags.contains(Flags::NUW) {
        known.umin = start.umin;
    }
    match (flags.contains(Flags::NSW), step >= 0) {
        (true, true) => known.smin = start.smin,
        (true, false) => known.smax = start.smax,
        (false, _) => {}
    }
    known
}
