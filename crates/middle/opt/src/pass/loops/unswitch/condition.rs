//! The conditions that a loop could be unswitched on, and what each outcome decides in it.

use bezoar_ir::{Block, Body, Constant, Context, Inst, Op, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::analysis::{CanonicalLoop, logical_parts};
use crate::utility::edges;

/// How many conditions of one loop are weighed.
const MAX_CANDIDATES: usize = 8;
/// How deep a tree of `and` and `or` is searched.
const MAX_DEPTH: u32 = 3;

/// Whether an invariant value equals a constant, which for an `i1` is true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition {
    pub value: Value,
    pub constant: Value,
}

/// The part of a loop that can run under one outcome.
pub struct Reached {
    /// In the loop's order.
    pub blocks: Vec<Block>,
    /// Whether it can go back to the header.
    pub repeats: bool,
}

/// The conditions of a loop's own blocks. Unless `wants_all`, only those of exits that each iteration passes.
pub fn candidates(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>, wants_all: bool) -> Vec<Condition> {
    let mut search = Search { context, body, loop_, found: Vec::new() };
    for &block in loop_.blocks.iter().filter(|&&block| loop_.loops.innermost(block) == Some(loop_.id)) {
        let is_passed = || block == loop_.header || loop_.dominates_latch(block);
        if wants_all || (body.successors(block).any(|to| !loop_.contains(to)) && is_passed()) {
            search.terminator(edges::terminator(body, block));
        }
        if wants_all {
            body.insts(block).for_each(|inst| search.select(inst));
        }
    }
    search.found
}

struct Search<'a> {
    context: &'a Context,
    body: &'a Body,
    loop_: &'a CanonicalLoop<'a>,
    found: Vec<Condition>,
}

impl Search<'_> {
    fn terminator(&mut self, inst: Inst) {
        match (self.body.op(inst), self.body.operands(inst)) {
            (Op::CondBr, &[condition, ..]) => self.parts(condition, MAX_DEPTH),
            (Op::Switch, &[value, ..]) if self.body.type_of(self.context, value) != Type::I1 => {
                self.body.cases(inst).take(MAX_CANDIDATES).for_each(|(constant, _)| self.add(value, constant));
            }
            _ => {}
        }
    }

    fn parts(&mut self, condition: Value, depth: u32) {
        self.add(condition, Constant::TRUE.into());
        if depth > 0
            && !self.loop_.is_invariant(self.body, condition)
            && let Some((_, parts)) = condition.as_inst().and_then(|inst| logical_parts(self.body, inst))
        {
            parts.into_iter().for_each(|part| self.parts(part, depth - 1));
        }
    }

    /// A `select` is cheap by itself. It only counts if it may throw away something that the loop computes.
    fn select(&mut self, inst: Inst) {
        let body = self.body;
        let (Op::Select, &[condition, if_true, if_false]) = (body.op(inst), body.operands(inst)) else { return };
        let is_computed =
            |arm: Value| !self.loop_.is_invariant(body, arm) && arm.as_inst().is_some_and(|it| body.op(it) != Op::Phi);
        if body.type_of(self.context, condition) == Type::I1 && (is_computed(if_true) || is_computed(if_false)) {
            self.add(condition, Constant::TRUE.into());
        }
    }

    fn add(&mut self, value: Value, constant: Value) {
        let condition = Condition { value, constant };
        let is_open = value.as_constant().is_none() && self.loop_.is_invariant(self.body, value);
        if is_open && self.found.len() < MAX_CANDIDATES && !self.found.contains(&condition) {
            self.found.push(condition);
        }
    }
}

impl Condition {
    pub fn is_bit(self) -> bool {
        self.constant == Constant::TRUE.into()
    }

    /// The constant that the value is under an outcome.
    pub fn known(self, outcome: bool) -> Option<Value> {
        if outcome { Some(self.constant) } else { self.is_bit().then_some(Constant::FALSE.into()) }
    }

    /// Where a terminator goes under an outcome, if that decides it.
    pub fn target(self, body: &Body, terminator: Inst, outcome: bool) -> Option<Block> {
        match (body.op(terminator), body.operands(terminator)) {
            (Op::CondBr, &[tested, if_true, if_false]) => {
                if self.decides(body, tested, outcome, MAX_DEPTH)? { if_true } else { if_false }.as_block()
            }
            (Op::Switch, &[tested, default, ..]) if tested == self.value => {
                let known = self.known(outcome)?;
                body.cases(terminator).find(|case| case.0 == known).map_or(default.as_block(), |case| Some(case.1))
            }
            _ => None,
        }
    }

    fn decides(self, body: &Body, tested: Value, outcome: bool, depth: u32) -> Option<bool> {
        if tested == self.value {
            return Some(outcome);
        }
        let (deeper, (is_and, parts)) = (depth.checked_sub(1)?, logical_parts(body, tested.as_inst()?)?);
        let decisive = !is_and;
        parts.into_iter().any(|part| self.decides(body, part, outcome, deeper) == Some(decisive)).then_some(decisive)
    }

    /// The index of the operand with the case that a `switch` cannot take if the condition is false.
    pub fn excluded_case(self, body: &Body, terminator: Inst) -> Option<usize> {
        if body.op(terminator) != Op::Switch || body.operands(terminator)[0] != self.value {
            return None;
        }
        body.operands(terminator).iter().position(|&operand| operand == self.constant)
    }

    pub fn reached_blocks(self, body: &Body, loop_: &CanonicalLoop<'_>, outcome: bool) -> Reached {
        let (mut reached, mut pending, mut repeats) = (FxHashSet::from_iter([loop_.header]), vec![loop_.header], false);
        while let Some(block) = pending.pop() {
            for next in self.successors(body, block, outcome) {
                repeats |= next == loop_.header;
                if loop_.contains(next) && reached.insert(next) {
                    pending.push(next);
                }
            }
        }
        Reached { blocks: loop_.blocks.iter().copied().filter(|block| reached.contains(block)).collect(), repeats }
    }

    fn successors(self, body: &Body, block: Block, outcome: bool) -> SmallVec<[Block; 2]> {
        let terminator = edges::terminator(body, block);
        if let Some(target) = self.target(body, terminator, outcome) {
            return smallvec![target];
        }
        let excluded = self.excluded_case(body, terminator).map(|index| index + 1);
        let operands = body.operands(terminator).iter().enumerate();
        operands.filter(|&(index, _)| Some(index) != excluded).filter_map(|(_, operand)| operand.as_block()).collect()
    }
}
