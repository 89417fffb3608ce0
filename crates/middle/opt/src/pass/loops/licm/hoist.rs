//! Hoisting: moves invariant arithmetic, loads and calls that only read to the preheader, from the inside out.

use std::cell::OnceCell;

use bezoar_ir::*;

use super::Licm;
use super::entry::Entry;
use crate::analysis::alias::{AliasAnalysis, MemoryOp};
use crate::analysis::{CanonicalLoop, FunctionRef, LoopNest, effects};
use crate::utility::{aliasing, debug, edges, merge};

/// In a larger loop, only what runs in every iteration is worth a register.
const MAX_SPECULATING_SIZE: usize = 200;

/// A loop, with what has been worked out about it so far.
struct Source<'a> {
    loop_: CanonicalLoop<'a>,
    entry: OnceCell<Entry>,
    writes_hidden_memory: OnceCell<bool>,
}

impl Source<'_> {
    fn entry(&self, function: FunctionRef<'_>) -> &Entry {
        self.entry.get_or_init(|| Entry::of(function, &self.loop_))
    }
}

#[derive(PartialEq)]
enum Hoisting {
    /// The instruction would have run, or promises nothing.
    Plain,
    Speculative,
}

impl Licm<'_> {
    /// Returns how often an instruction moved.
    pub(super) fn hoist(&mut self, nest: &LoopNest) -> usize {
        let (mut count, mut speculated) = (0, Vec::new());
        for loop_ in super::allowed_loops(self.context, self.body, nest) {
            let source = Source { loop_, entry: OnceCell::new(), writes_hidden_memory: OnceCell::new() };
            count += self.hoist_from(&source, &mut speculated);
        }
        // Until now, a load's promises could take it out of the outer loops too: they hold if its value is used.
        speculated.into_iter().for_each(|inst| merge::prepare_to_speculate(self.context, self.body, inst));
        count
    }

    fn hoist_from(&mut self, source: &Source<'_>, speculated: &mut Vec<Inst>) -> usize {
        let loop_ = &source.loop_;
        let is_small = loop_.insts(self.body).nth(MAX_SPECULATING_SIZE).is_none();
        let is_worthwhile = |&&block: &&Block| {
            let runs_every_iteration = block == loop_.header || loop_.dominates_latch(block);
            loop_.loops.innermost(block) == Some(loop_.id) && (is_small || runs_every_iteration)
        };
        let mut count = 0;
        for &block in loop_.blocks.iter().filter(is_worthwhile) {
            let mut next = self.body.first_inst(block);
            while let Some(inst) = next {
                next = self.body.next_inst(inst);
                let Some(hoisting) = self.hoisting(source, inst) else { continue };
                if hoisting == Hoisting::Speculative {
                    speculated.push(inst);
                }
                self.move_out(loop_, inst);
                count += 1;
            }
        }
        count
    }

    fn move_out(&mut self, loop_: &CanonicalLoop<'_>, inst: Inst) {
        if !self.body.attachments(inst).is_empty() && self.aliases().declares_scopes(loop_.blocks) {
            aliasing::forget_scopes(self.body, inst);
        }
        let (context, body) = (self.context, &mut *self.body);
        body.remove_inst(inst);
        body.insert_before(edges::terminator(body, loop_.preheader), inst);
        body.set_location(inst, body.location(inst).map(|location| debug::without_line(context, location)));
    }

    /// `None` if the instruction has to stay.
    fn hoisting(&mut self, source: &Source<'_>, inst: Inst) -> Option<Hoisting> {
        let function = self.function();
        let (context, body, op) = (self.context, function.body, function.body.op(inst));
        if !body.operands(inst).iter().all(|&operand| source.loop_.is_invariant(body, operand)) {
            return None;
        }
        let is_speculatable = match op {
            Op::Load(access) if access.is_plain() => {
                source.entry(function).is_safe_to_load(function, body.operands(inst)[0], body[inst].ty, access.align)
            }
            _ if effects::is_speculatable(context, body, inst) => true,
            _ if effects::is_arithmetic(op) || is_movable_call(function, inst) => false,
            _ => return None,
        };
        let may_speculate = is_speculatable && self.speculates;
        let promises_nothing = effects::is_arithmetic(op) && body.attachments(inst).is_empty();
        let hoisting = match may_speculate {
            true if promises_nothing => Hoisting::Plain,
            _ if source.entry(function).guarantees(inst) => Hoisting::Plain,
            true => Hoisting::Speculative,
            false => return None,
        };
        (!effects::may_read(context, body, inst) || self.reads_invariant_memory(source, inst)).then_some(hoisting)
    }

    /// Whether nothing in the loop changes what a load or a call reads.
    fn reads_invariant_memory(&mut self, source: &Source<'_>, reader: Inst) -> bool {
        let (function, loop_) = (self.function(), &source.loop_);
        let writes_hidden_memory = || loop_.insts(function.body).any(|inst| hidden_access(function, inst).may_write());
        if hidden_access(function, reader).may_read() && *source.writes_hidden_memory.get_or_init(writes_hidden_memory)
        {
            return false;
        }
        let read = match self.aliases().memory_op(function, reader) {
            None => return true,
            Some(MemoryOp::Load(location)) if location.is_invariant => return true,
            Some(read) => read,
        };
        let (walker, function, aliases) = self.walker();
        let Some(version) = walker.ssa.before(reader) else { return false };
        let clobbers = |writer: Inst, write: &MemoryOp| {
            clobbers(function, aliases, (writer, write), (reader, &read))
                && (matches!(write, MemoryOp::Barrier)
                    || !aliases.are_scoped_apart(function, [writer, reader], loop_.blocks))
        };
        let clobber = walker.clobber(version, |block| loop_.contains(block), clobbers);
        !loop_.contains(walker.ssa.block(clobber))
    }
}

fn clobbers(
    function: FunctionRef<'_>,
    aliases: &AliasAnalysis,
    (writer, write): (Inst, &MemoryOp),
    (reader, read): (Inst, &MemoryOp),
) -> bool {
    match (read, write.destination()) {
        (MemoryOp::Load(location), _) => aliases.may_write(function, writer, write, location),
        (_, Some(destination)) => aliases.may_read(function, reader, read, destination),
        (_, None) => true,
    }
}

/// Whether a call does nothing but compute its result, and may do so anywhere.
fn is_movable_call(function: FunctionRef<'_>, inst: Inst) -> bool {
    let FunctionRef { context, body, .. } = function;
    let (Op::Call(_, TailKind::None | TailKind::Tail), Some(call)) = (body.op(inst), function.call(inst)) else {
        return false;
    };
    let pinning = [AttributeKind::Convergent, AttributeKind::StrictFp, AttributeKind::ReturnsTwice];
    !matches!(body[inst].ty, Type::VOID | Type::TOKEN)
        && call.site.bundles.is_empty()
        && call.intrinsic(context).is_none()
        && !effects::has_side_effects(context, body, inst)
        && !pinning.into_iter().any(|kind| call.has(context, kind))
}

/// What a call does to the memory that the module cannot name. Alias analysis leaves that out.
fn hidden_access(function: FunctionRef<'_>, inst: Inst) -> MemoryEffects {
    use MemoryLocation::{Argument, Errno, Other};
    let is_hint = matches!(function.intrinsic(inst), Some(Intrinsic::Assume | Intrinsic::ExperimentalNoaliasScopeDecl));
    match function.call(inst) {
        Some(call) if !is_hint => [Argument, Errno, Other]
            .into_iter()
            .fold(effects::call_memory(function.context, &call), |left, named| left.with(named, MemoryAccess::None)),
        _ => MemoryEffects::NONE,
    }
}
