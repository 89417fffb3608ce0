//! Gathers the comparisons of one value with constants into one `switch`. They may be joined by `and` and `or`, or lie in
//! branches and switches that follow each other.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::{cannot_be_undef, effects};

/// Fewer cases are as quickly compared one by one.
const MIN_CASES: usize = 3;
const MAX_CASES: usize = 128;
/// The longest range that is spelled out as cases.
const MAX_RANGE: u64 = 8;
/// How deeply `and` and `or` are followed.
const MAX_DEPTH: u32 = 12;

/// From one block to another.
type Edge = (Block, Block);

/// Which edge is taken for each value of an integer.
struct Dispatch {
    value: Value,
    cases: SmallVec<[(Value, Edge); 4]>,
    default: Edge,
    /// How many comparisons and switches it stands for.
    tests: usize,
    /// How many instructions compute its conditions.
    size: usize,
}

impl Dispatch {
    fn edges(&self) -> impl Iterator<Item = Edge> {
        self.cases.iter().map(|case| case.1).chain([self.default])
    }

    fn case(&self, number: Value) -> Option<Edge> {
        self.cases.iter().find(|case| case.0 == number).map(|case| case.1)
    }

    /// Lets `next` decide in place of `edge`.
    fn extend(&mut self, edge: Edge, next: &Self) {
        for (number, own) in &mut self.cases {
            if *own == edge {
                *own = next.case(*number).unwrap_or(next.default);
            }
        }
        if self.default == edge {
            let new: Vec<_> = next.cases.iter().copied().filter(|case| self.case(case.0).is_none()).collect();
            self.cases.extend(new);
            self.default = next.default;
        }
        self.tests += next.tests;
    }
}

/// The constants for which a condition has one outcome.
#[derive(Default)]
struct Members {
    value: Option<Value>,
    numbers: SmallVec<[Value; 4]>,
    tests: usize,
    size: usize,
}

impl Simplifier<'_> {
    pub(super) fn make_switch(&mut self, head: Block, last: Inst) -> bool {
        let Some(mut dispatch) = self.dispatch(head) else { return false };
        let is_switch = matches!(self.body.op(last), Op::Switch);
        // A loop's exit test is worth more to the loop passes on its own.
        let ends_loop = self.is_header[head] || dispatch.edges().any(|(_, to)| self.is_header[to]);
        let may_grow = is_switch || !ends_loop;
        let mut next = if may_grow { self.next_dispatch(&dispatch, head) } else { None };
        if dispatch.tests == 1 && next.is_none() {
            return false;
        }
        // Comparisons may have one outcome for all that an undef value can be, but a `switch` cannot be given one.
        if !is_switch && !cannot_be_undef(self.function(), dispatch.value) {
            return false;
        }
        let mut absorbed = SmallVec::<[Block; 4]>::new();
        while let Some((edge, later)) = next {
            dispatch.extend(edge, &later);
            absorbed.push(edge.1);
            next = if dispatch.cases.len() < MAX_CASES { self.next_dispatch(&dispatch, head) } else { None };
        }
        // Repeated tests count too, or a long chain of them would be walked again from each of its blocks.
        if !is_switch && dispatch.cases.len().max(dispatch.tests) < MIN_CASES {
            return false;
        }
        absorbed.iter().for_each(|&block| self.speculate(block, last));
        self.install(head, &dispatch);
        absorbed.into_iter().for_each(|block| self.discard(block));
        true
    }

    fn install(&mut self, head: Block, dispatch: &Dispatch) {
        let mut ways = SmallVec::<[(Edge, Block); 4]>::new();
        let mut target = |edge: Edge| {
            let index = ways.iter().position(|way| way.0 == edge).unwrap_or_else(|| {
                ways.push((edge, self.way_to(edge.0, edge.1)));
                ways.len() - 1
            });
            Value::from(ways[index].1)
        };
        let mut operands = vec![dispatch.value, target(dispatch.default)];
        operands.extend(dispatch.cases.iter().flat_map(|&(number, edge)| [number, target(edge)]));
        self.redirect(head, Op::Switch, &operands);
    }

    /// An edge to a block that is entered by no other, and that does little but test the same value again.
    fn next_dispatch(&mut self, dispatch: &Dispatch, head: Block) -> Option<(Edge, Dispatch)> {
        dispatch.edges().find_map(|edge @ (from, block)| {
            let first = self.body.op(self.body.first_inst(block)?);
            if !matches!(first, Op::Switch | Op::CondBr | Op::ICmp(_) | Op::Binary(_)) {
                return None;
            }
            if block == head || self.is_addressed[block] || self.predecessors[block].iter().any(|&it| it != from) {
                return None;
            }
            let next = self.dispatch(block).filter(|next| next.value == dispatch.value)?;
            let mut insts = self.body.insts_backwards(block).skip(1).enumerate();
            let only_tests = insts.all(|(index, inst)| {
                let is_cheap = !matches!(self.body.op(inst), Op::Call(..));
                (index as i64) < next.size as i64 + self.bonus_insts
                    && is_cheap
                    && effects::is_speculatable(self.context, self.body, inst)
            });
            only_tests.then_some((edge, next))
        })
    }

    /// `None` also if the terminator has metadata, which would be lost.
    fn dispatch(&mut self, block: Block) -> Option<Dispatch> {
        let last = self.terminator(block);
        if !self.body.attachments(last).is_empty() || self.body.operands(last).len() > 2 * MAX_CASES {
            return None;
        }
        if self.leads_to_large_join(block) {
            return None;
        }
        match self.body.op(last) {
            Op::Switch => {
                let [value, default] = self.body.first_operands(last);
                let cases = self.body.cases(last).map(|(number, to)| (number, (block, to))).collect();
                Some(Dispatch { value, cases, default: (block, default.as_block()?), tests: 1, size: 0 })
            }
            Op::CondBr => [true, false].into_iter().find_map(|outcome| {
                let mut members = Members::default();
                self.gather(self.body.operands(last)[0], outcome, MAX_DEPTH, &mut members)?;
                let targets = self.targets(last);
                let [inside, outside] = [!outcome, outcome].map(|side| (block, targets[usize::from(side)]));
                let Members { value, numbers, tests, size } = members;
                let cases = numbers.into_iter().map(|number| (number, inside)).collect();
                Some(Dispatch { value: value?, cases, default: outside, tests, size })
            }),
            _ => None,
        }
    }

    /// Adds the constants for which `condition` is `outcome`. `None` unless those are a few, and all of one value.
    fn gather(&mut self, condition: Value, outcome: bool, depth: u32, members: &mut Members) -> Option<()> {
        let inst = condition.as_inst()?;
        self.replacements.apply_to(self.body, inst);
        members.size += 1;
        let (either, known) = (if outcome { BinaryOp::Or } else { BinaryOp::And }, Constant::from(outcome).into());
        let parts = match (self.body.op(inst), self.body.operands(inst)) {
            (Op::ICmp(predicate), &[left, right]) => {
                return self.gather_test(if outcome { predicate } else { predicate.negated() }, left, right, members);
            }
            (Op::Binary(op), &[first, second]) if op == either => [first, second],
            (Op::Select, &[first, if_true, second]) if outcome && if_true == known => [first, second],
            (Op::Select, &[first, second, if_false]) if !outcome && if_false == known => [first, second],
            _ => return None,
        };
        if members.size > MAX_CASES {
            return None;
        }
        parts.into_iter().try_for_each(|part| self.gather(part, outcome, depth.checked_sub(1)?, members))
    }

    /// Besides an equality, these are the forms that `instcombine` gives to several.
    fn gather_test(&mut self, predicate: IntPredicate, left: Value, right: Value, members: &mut Members) -> Option<()> {
        let (context, bound, ty) = (self.context, self.context.as_u64(right)?, self.function().type_of(left));
        let operation = left.as_inst().and_then(|inst| match (self.body.op(inst), self.body.operands(inst)) {
            (Op::Binary(op), &[inner, constant]) => Some((op, inner, context.as_u64(constant)?)),
            _ => None,
        });
        let (value, numbers): (_, SmallVec<[u64; MAX_RANGE as usize]>) = match (predicate, operation) {
            (IntPredicate::Eq, Some((BinaryOp::Or, value, bit))) if bit.is_power_of_two() && bound & bit != 0 => {
                (value, [bound, bound ^ bit].into_iter().collect())
            }
            (IntPredicate::Eq, _) => (left, [bound].into_iter().collect()),
            (IntPredicate::Ult | IntPredicate::Ule, Some((BinaryOp::Add, value, addend))) if bound < MAX_RANGE => {
                let sums = 0..bound + u64::from(predicate == IntPredicate::Ule);
                (value, sums.map(|sum| sum.wrapping_sub(addend)).collect())
            }
            _ => return None,
        };
        members.size += usize::from(value != left);
        let value = self.replacements.resolve(value);
        if *members.value.get_or_insert(value) != value || ty.int_width()? > 64 {
            return None;
        }
        for number in numbers.into_iter().map(|bits| context.int(ty, bits as i64).into()) {
            if !members.numbers.contains(&number) {
                members.numbers.push(number);
            }
        }
        members.tests += 1;
        Some(())
    }
}
