//! Call analysis: propagates a call's constant arguments through the callee, and adds up the cost of what remains. The
//! copy that is inlined uses the same results to leave out folded instructions and dead blocks.

use bezoar_ir::{AttributeKind, Block, Body, Constant, Context, Global, Inst, Op, SideTable, Value, ValueKind};
use bezoar_target::Costs;
use smallvec::SmallVec;

use super::{InlineSite, cost};
use crate::analysis::FunctionRef;
use crate::call_graph::Summary;
use crate::context::PassContext;
use crate::utility::constants;

/// A phi is only folded if all its predecessors are among this many blocks before it.
const MAX_LOOKBACK: usize = 32;

/// What is known of a value.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fact {
    #[default]
    None,
    Constant(Constant),
    /// It points into the stack slot with this index in [`CallAnalysis::savings`].
    Slot(u32),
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

pub(super) fn is_in_slot(function: FunctionRef<'_>, value: Value) -> bool {
    function.split_offset(value).0.as_inst().is_some_and(|base| matches!(function.body.op(base), Op::Alloca { .. }))
}

pub(super) struct CallAnalysis<'a> {
    context: &'a Context,
    costs: Costs,
    callee: Global,
    body: &'a Body,
    arguments: SmallVec<[Fact; 8]>,
    facts: SideTable<Inst, Fact>,
    exits: SideTable<Block, Exit>,
    /// For each stack slot, the cost of the accesses that vanish if it ends up in registers. `None` once it cannot.
    savings: SmallVec<[Option<i32>; 8]>,
    folds_branches: bool,
}

impl<'a> CallAnalysis<'a> {
    /// `None` if inlining costs more than `budget`.
    pub fn within(budget: i32, pass: &PassContext<'a>, site: &InlineSite<'a>) -> Option<Self> {
        let (context, body) = (pass.context, site.body);
        let is_copied = |index| {
            context.parameter_attributes(context.function(site.callee).attributes, index).has(AttributeKind::ByVal)
        };
        let describe = |(index, &argument): (usize, &Value)| match argument.as_constant() {
            _ if is_copied(index) || is_in_slot(pass.function(), argument) => Fact::Slot(index as u32),
            Some(constant) if !context.is_undef_or_poison(constant) => Fact::Constant(constant),
            _ => Fact::None,
        };
        let arguments = site.arguments.iter().enumerate().map(describe).collect();
        let mut analysis = Self {
            context,
            costs: pass.target.description().costs,
            callee: site.callee,
            body,
            arguments,
            facts: SideTable::default(),
            exits: SideTable::default(),
            savings: SmallVec::new(),
            folds_branches: true,
        };
        analysis.analyse(site.summary, budget)?;
        // An irreducible cycle was entered at a block that had been skipped as dead.
        if site.summary.order().iter().any(|&block| analysis.exits[block] == Exit::Pending) {
            (analysis.facts, analysis.exits, analysis.folds_branches) = Default::default();
            analysis.analyse(site.summary, budget)?;
        }
        Some(analysis)
    }

    fn analyse(&mut self, summary: &Summary, mut budget: i32) -> Option<()> {
        let body = self.body;
        self.savings = smallvec::smallvec![Some(0); self.arguments.len()];
        self.exits[body.entry()] = Exit::Pending;
        for (index, &block) in summary.order().iter().enumerate() {
            if !self.is_reached(block) {
                continue;
            }
            let recent = &summary.order()[index.saturating_sub(MAX_LOOKBACK)..index];
            let has_settled_edges = body.phis(block).next().is_some()
                && summary.cfg.predecessors(block).iter().all(|from| recent.contains(from));
            for inst in body.insts(block) {
                budget = budget.checked_sub(self.visit(inst, has_settled_edges))?;
                if budget < 0 {
                    return None;
                }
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
    fn visit(&mut self, inst: Inst, has_settled_edges: bool) -> i32 {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let fact = match op {
            _ if op.is_terminator() => return self.visit_terminator(inst) + self.escape(inst),
            Op::Load(access) if access.is_plain() => return self.access(operands[0]),
            Op::Store(access) if access.is_plain() => return self.access(operands[1]),
            Op::Alloca { .. } => {
                self.savings.push(Some(0));
                Fact::Slot(self.savings.len() as u32 - 1)
            }
            Op::GetElementPtr { .. }
                if self.slot(operands[0]).is_some() && operands[1..].iter().all(|&it| self.constant(it).is_some()) =>
            {
                self.fact(operands[0])
            }
            Op::ICmp(_) if self.slot(operands[0]).is_some() && operands[1] == Constant::NULL.into() => return 0,
            Op::Phi if has_settled_edges => self.merged(inst).map_or(Fact::None, Fact::Constant),
            _ => self.folded(inst).map_or(Fact::None, Fact::Constant),
        };
        if fact == Fact::None {
            return cost::of(self.costs, self.context, self.body, inst) + self.escape(inst);
        }
        self.facts[inst] = fact;
        0
    }

    fn slot(&self, pointer: Value) -> Option<usize> {
        if let Fact::Slot(index) = self.fact(pointer) { Some(index as usize) } else { None }
    }

    /// The cost of a load or a store.
    fn access(&mut self, pointer: Value) -> i32 {
        let Some(saving) = self.slot(pointer).and_then(|slot| self.savings[slot].as_mut()) else {
            return cost::INSTRUCTION;
        };
        *saving += cost::INSTRUCTION;
        0
    }

    /// Notes the slots that an instruction keeps in memory, and returns what their accesses so far cost after all.
    fn escape(&mut self, inst: Inst) -> i32 {
        let keeps_in_memory = match self.body.op(inst) {
            Op::Call(..) | Op::Invoke(_) => self.body.intrinsic(self.context, inst).is_none(),
            op => matches!(op, Op::GetElementPtr { .. } | Op::Phi | Op::Select),
        };
        if !keeps_in_memory {
            return 0;
        }
        let operands = self.body.operands(inst).iter();
        operands.filter_map(|&operand| self.slot(operand).and_then(|slot| self.savings[slot].take())).sum()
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
        let folded = constants::folded(
            FunctionRef { context: self.context, global: self.callee, body: self.body },
            inst,
            |operand| self.constant(operand),
        );
        folded.filter(|&constant| !self.context.is_undef_or_poison(constant))
    }

    fn visit_terminator(&mut self, terminator: Inst) -> i32 {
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
        if only.is_some() { 0 } else { cost::of(self.costs, self.context, body, terminator) }
    }
}
