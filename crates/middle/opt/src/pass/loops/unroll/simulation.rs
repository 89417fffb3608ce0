//! Runs a loop on what is constant in it, to find how much code full unrolling leaves, and perhaps when the loop ends.

use bezoar_ir::{Block, Constant, Inst, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{CanonicalLoop, FunctionRef, effects, is_defined};
use crate::pass::loops::{round, size};
use crate::utility::edges;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Constant(Constant),
    /// A fixed place in a stack slot. If all accesses of the slot are like that, `sroa` removes them.
    InSlot,
}

/// What one iteration leaves.
#[derive(Default)]
pub struct Iteration {
    pub size: usize,
    /// Of that, the accesses of stack slots whose address has become fixed.
    pub slot_accesses: usize,
    /// The other accesses whose address changes.
    pub moving_accesses: usize,
    /// Whether constants have decided a branch that could leave the loop.
    pub decides_exit: bool,
    /// Whether it can leave by a branch that nothing has decided.
    pub has_open_exit: bool,
    pub is_last: bool,
}

/// For a loop that holds no other cycle.
pub struct Simulation<'a> {
    function: FunctionRef<'a>,
    loop_: &'a CanonicalLoop<'a>,
    /// The exiting blocks whose branches and comparisons go in any case.
    counted_exits: &'a [Block],
    known: FxHashMap<Inst, Known>,
    /// The edges that the current iteration may take. Between two iterations, that into the header is among them.
    edges: FxHashSet<(Block, Block)>,
}

impl<'a> Simulation<'a> {
    pub fn new(function: FunctionRef<'a>, loop_: &'a CanonicalLoop<'a>, counted_exits: &'a [Block]) -> Self {
        let edges = FxHashSet::from_iter([(loop_.preheader, loop_.header)]);
        Self { function, loop_, counted_exits, known: FxHashMap::default(), edges }
    }

    pub fn step(&mut self) -> Iteration {
        let (body, loop_) = (self.function.body, self.loop_);
        self.known = body.phis(loop_.header).filter_map(|phi| Some((phi, self.merged(phi)?))).collect();
        self.edges.clear();
        let mut iteration = Iteration::default();
        for &block in loop_.blocks {
            if block != loop_.header && !self.is_entered(block) {
                continue;
            }
            for inst in body.insts(block).filter(|&inst| block != loop_.header || body.op(inst) != Op::Phi) {
                if body.op(inst).is_terminator() {
                    self.branch(block, inst, &mut iteration);
                } else if let Some(known) = self.evaluate(inst) {
                    self.known.insert(inst, known);
                } else {
                    self.count(inst, &mut iteration);
                }
            }
        }
        Iteration { is_last: !self.is_entered(loop_.header), ..iteration }
    }

    fn is_entered(&self, block: Block) -> bool {
        self.loop_.cfg.predecessors(block).iter().any(|&from| self.edges.contains(&(from, block)))
    }

    fn get(&self, value: Value) -> Option<Known> {
        let body = self.function.body;
        let Some(inst) = value.as_inst() else {
            // Undef need not turn out in the code as it does here.
            let constant = value.as_constant()?;
            return is_defined(self.function, value).then_some(Known::Constant(constant));
        };
        if !self.loop_.is_invariant(body, value) {
            return self.known.get(&inst).copied();
        }
        let base = self.function.split_offset(value).0.as_inst()?;
        effects::is_static_alloca(body, base).then_some(Known::InSlot)
    }

    fn constant(&self, value: Value) -> Option<Constant> {
        match self.get(value)? {
            Known::Constant(constant) => Some(constant),
            Known::InSlot => None,
        }
    }

    /// What a phi is, if that is the same on all the edges that may be taken.
    fn merged(&self, phi: Inst) -> Option<Known> {
        let (body, block) = (self.function.body, self.function.body.block_of(phi));
        let taken = body.incoming(phi).filter(|&(_, from)| self.edges.contains(&(from, block)));
        taken.map(|(value, _)| self.get(value)).reduce(|first, second| if first == second { first } else { None })?
    }

    fn evaluate(&self, inst: Inst) -> Option<Known> {
        let (function, operands) = (self.function, self.function.body.operands(inst));
        match function.body.op(inst) {
            Op::Phi => self.merged(inst),
            Op::GetElementPtr { .. } if self.get(operands[0]) == Some(Known::InSlot) => {
                self.are_constant(&operands[1..]).then_some(Known::InSlot)
            }
            _ => self.get(round::evaluate(function, inst, |operand| self.constant(operand))?.into()),
        }
    }

    fn are_constant(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.constant(value).is_some())
    }

    fn count(&self, inst: Inst, iteration: &mut Iteration) {
        let FunctionRef { context, body, .. } = self.function;
        let is_tested_by = |&exiting: &Block| body.operands(edges::terminator(body, exiting))[0] == inst.into();
        match (body.op(inst), body.operands(inst)) {
            (Op::GetElementPtr { .. }, [_, indices @ ..]) if self.are_constant(indices) => return,
            (Op::ICmp(_), _) if self.counted_exits.iter().any(is_tested_by) => return,
            (Op::Load(_) | Op::Store(_), &[.., pointer]) if !self.loop_.is_invariant(body, pointer) => {
                match self.get(pointer) {
                    Some(Known::InSlot) => iteration.slot_accesses += 1,
                    _ => iteration.moving_accesses += 1,
                }
            }
            _ => {}
        }
        iteration.size += size::of_inst(context, body, inst);
    }

    fn branch(&mut self, block: Block, terminator: Inst, iteration: &mut Iteration) {
        let FunctionRef { context, body, .. } = self.function;
        let may_leave = body.successors(block).any(|to| !self.loop_.contains(to));
        if let Some(target) = self.target(terminator) {
            self.edges.insert((block, target));
            iteration.decides_exit |= may_leave;
            return;
        }
        self.edges.extend(body.successors(block).map(|to| (block, to)));
        if !self.counted_exits.contains(&block) {
            iteration.size += size::of_inst(context, body, terminator);
            iteration.has_open_exit |= may_leave;
        }
    }

    fn target(&self, terminator: Inst) -> Option<Block> {
        let FunctionRef { context, body, .. } = self.function;
        let (Op::CondBr | Op::Switch, &[tested, first, ..]) = (body.op(terminator), body.operands(terminator)) else {
            return None;
        };
        let value = Value::from(self.constant(tested)?);
        let is_zero = context.as_int(value)?.is_zero();
        match body.op(terminator) {
            Op::CondBr if is_zero => body.operands(terminator)[2].as_block(),
            Op::CondBr => first.as_block(),
            _ => body.cases(terminator).find(|case| case.0 == value).map_or(first.as_block(), |case| Some(case.1)),
        }
    }
}
