//! What is left of a callee once a call's constant arguments are put in, and whether that is worth having.

use bezoar_ir::{AttributeKind, Block, Body, Constant, Context, Global, Inst, Op, SideTable, Value, ValueKind};
use smallvec::SmallVec;

use super::{Site, Summary, cost};
use crate::Subject;
use crate::analysis::View;
use crate::utility::constants;

/// A phi is only folded if all its predecessors are among this many blocks before it.
const MAX_LOOKBACK: usize = 32;

/// What is known of a value.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fact {
    #[default]
    None,
    Constant(Constant),
    /// It points into a stack slot, which will probably end up in registers.
    Slot,
}

/// How control leaves a block.
#[derive(Clone, Copy, Default, PartialEq)]
enum Exit {
    #[default]
    Unreached,
    /// It is reached, but has not been looked at yet.
    Pending,
    Any,
    Only(Block),
}

pub(super) fn is_in_slot(view: View<'_>, value: Value) -> bool {
    view.split_offset(value).0.as_inst().is_some_and(|base| matches!(view.body.op(base), Op::Alloca { .. }))
}

pub(super) struct Outlook<'a> {
    context: &'a Context,
    callee: Global,
    body: &'a Body,
    arguments: SmallVec<[Fact; 8]>,
    facts: SideTable<Inst, Fact>,
    exits: SideTable<Block, Exit>,
    folds_branches: bool,
}

impl<'a> Outlook<'a> {
    /// `None` if inlining costs more than `budget`.
    pub fn within(budget: i32, subject: &Subject<'a>, site: &Site<'a>) -> Option<Self> {
        let (context, body) = (subject.context, site.body);
        let is_copied = |index| {
            context.parameter_attributes(context.function(site.callee).attributes, index).has(AttributeKind::ByVal)
        };
        let describe = |(index, &argument): (usize, &Value)| match argument.as_constant() {
            _ if is_copied(index) || is_in_slot(subject.view(), argument) => Fact::Slot,
            Some(constant) if !context.is_undef_or_poison(constant) => Fact::Constant(constant),
            _ => Fact::None,
        };
        let arguments = site.arguments.iter().enumerate().map(describe).collect();
        let (facts, exits) = Default::default();
        let mut outlook = Self { context, callee: site.callee, body, arguments, facts, exits, folds_branches: true };
        outlook.survey(site.summary, budget)?;
        // A cycle with several entrances has been entered at a block that was passed over.
        if site.summary.order().iter().any(|&block| outlook.exits[block] == Exit::Pending) {
            (outlook.facts, outlook.exits, outlook.folds_branches) = Default::default();
            outlook.survey(site.summary, budget)?;
        }
        Some(outlook)
    }

    fn survey(&mut self, summary: &Summary, mut budget: i32) -> Option<()> {
        let body = self.body;
        self.exits[body.entry()] = Exit::Pending;
        for (place, &block) in summary.order().iter().enumerate() {
            if !self.is_reached(block) {
                continue;
            }
            let recent = &summary.order()[place.saturating_sub(MAX_LOOKBACK)..place];
            let has_settled_edges = body.phis(block).next().is_some()
                && summary.flow.predecessors(block).iter().all(|from| recent.contains(from));
            for inst in body.insts(block) {
                budget = budget.checked_sub(self.look_at(inst, has_settled_edges)).filter(|&left| left >= 0)?;
            }
        }
        Some(())
    }

    pub fn is_reached(&self, block: Block) -> bool {
        self.exits[block] != Exit::Unreached
    }

    /// The one block that the terminator of `block` turns out to go to.
    pub fn only_successor(&self, block: Block) -> Option<Block> {
        if let Exit::Only(next) = self.exits[block] { Some(next) } else { None }
    }

    pub fn takes_edge(&self, from: Block, to: Block) -> bool {
        self.exits[from] == Exit::Any || self.exits[from] == Exit::Only(to)
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        if let Fact::Constant(constant) = self.fact(value) { Some(constant) } else { None }
    }

    fn fact(&self, value: Value) -> Fact {
        match value.kind() {
            ValueKind::Constant(constant) => Fact::Constant(constant),
            ValueKind::Parameter(index) => self.arguments[index as usize],
            ValueKind::Inst(inst) => self.facts[inst],
            _ => Fact::None,
        }
    }

    /// Returns the instruction's cost.
    fn look_at(&mut self, inst: Inst, has_settled_edges: bool) -> i32 {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let is_slot = |index: usize| self.fact(operands[index]) == Fact::Slot;
        let fact = match op {
            _ if op.is_terminator() => return self.leave(inst),
            Op::Load(access) if access.is_plain() && is_slot(0) => return 0,
            Op::Store(access) if access.is_plain() && is_slot(1) => return 0,
            Op::Alloca { .. } => Fact::Slot,
            Op::GetElementPtr { .. }
                if is_slot(0) && operands[1..].iter().all(|&index| self.constant(index).is_some()) =>
            {
                Fact::Slot
            }
            Op::ICmp(predicate) if predicate.is_equality() && is_slot(0) && operands[1] == Constant::NULL.into() => {
                return 0;
            }
            Op::Phi if has_settled_edges => self.merged(inst).map_or(Fact::None, Fact::Constant),
            _ => self.folded(inst).map_or(Fact::None, Fact::Constant),
        };
        if fact == Fact::None {
            return cost::of(self.context, self.body, inst);
        }
        self.facts[inst] = fact;
        0
    }

    fn merged(&self, phi: Inst) -> Option<Constant> {
        let block = self.body.block_of(phi);
        let mut values = self
            .body
            .incoming(phi)
            .filter(|&(_, from)| self.takes_edge(from, block))
            .map(|(value, _)| self.constant(value));
        let first = values.next()??;
        values.all(|other| other == Some(first)).then_some(first)
    }

    fn folded(&self, inst: Inst) -> Option<Constant> {
        let folded =
            constants::folded(View { context: self.context, global: self.callee, body: self.body }, inst, |operand| {
                self.constant(operand)
            });
        folded.filter(|&constant| !self.context.is_undef_or_poison(constant))
    }

    fn leave(&mut self, terminator: Inst) -> i32 {
        let (body, block) = (self.body, self.body.block_of(terminator));
        let operands = body.operands(terminator);
        let known = operands
            .first()
            .and_then(|&first| self.constant(first))
            .filter(|&known| self.folds_branches && self.context.as_int(known).is_some());
        let only = match (body.op(terminator), known) {
            (Op::CondBr, Some(known)) => operands[if known == Constant::TRUE { 1 } else { 2 }].as_block(),
            (Op::Switch, Some(known)) => body
                .cases(terminator)
                .find(|&(case, _)| case == known.into())
                .map(|case| case.1)
                .or(operands[1].as_block()),
            _ => None,
        };
        self.exits[block] = only.map_or(Exit::Any, Exit::Only);
        for next in body.successors(block).filter(|&next| only.is_none_or(|only| only == next)) {
            if !self.is_reached(next) {
                self.exits[next] = Exit::Pending;
            }
        }
        if only.is_some() { 0 } else { cost::of(self.context, body, terminator) }
    }
}
