//! Guards: the comparisons that branches and assumptions have established by the time that a block starts.
//!
//! They form a tree along the dominator tree. Finding them is cheap, as one is only turned into inequalities when a proof
//! is about one of its values.

use std::cell::RefCell;
use std::rc::Rc;

use bezoar_ir::{BinaryOp, Block, Body, Constant, IntPredicate, Intrinsic, Op, Table, Value};
use smallvec::{SmallVec, smallvec};

use super::expr::{Expr, Sign, Subjects, subject_of_loop, subject_of_value};
use super::linear::Linear;
use super::{Memo, ScalarEvolution};
use crate::analysis::{Loop, logical_parts};

/// How many of the nearest guards a proof looks at.
const MAX_GUARDS: usize = 40;
/// How deeply a condition, or a side of a comparison, is taken apart.
const MAX_DEPTH: u32 = 3;
/// The default of a `switch` with more cases teaches nothing.
const MAX_CASES: usize = 3;

bezoar_ir::id! {
    pub(super) struct Guard;
}

/// A point in the function, known by the last guard that holds there.
pub(super) type Place = Option<Guard>;

#[derive(Clone, Copy)]
struct GuardData {
    predicate: IntPredicate,
    sides: [Value; 2],
    block: Block,
    outer: Place,
    subjects: Subjects,
}

/// A difference, as the expression `terms + constant` and without wrapping.
pub(super) struct Gap {
    pub terms: Expr,
    pub constant: i64,
    pub exact: Linear,
}

/// What a guard says.
#[derive(Default)]
pub(super) struct Knowledge {
    /// Forms that are not negative.
    pub inequalities: SmallVec<[Linear; 2]>,
    /// The difference of the sides, both ways round.
    pub gaps: SmallVec<[Gap; 2]>,
    pub is_unequal: bool,
}

#[derive(Default)]
pub(super) struct Guards {
    all: RefCell<Table<Guard, GuardData>>,
    at_start: Memo<Block, Place>,
    at_end: Memo<Block, Place>,
    on_backedge: Memo<Loop, Place>,
    knowledge: Memo<Guard, Option<Rc<Knowledge>>>,
}

impl ScalarEvolution<'_> {
    /// Whether a branch before `block` has compared this value, which is therefore not poison.
    pub fn is_compared_before(&self, body: &Body, value: Value, block: Block) -> bool {
        self.guards_of(self.place(body, block)).any(|(_, guard)| guard.sides.contains(&value))
    }

    /// The start of a block.
    pub(super) fn place(&self, body: &Body, block: Block) -> Place {
        if !self.knows(block) {
            return None;
        }
        let unplaced = std::iter::successors(Some(block), |&block| self.block_before(block));
        let unplaced: SmallVec<[Block; 16]> =
            unplaced.take_while(|&it| self.guards.at_start.get(it).is_none()).collect();
        for &block in unplaced.iter().rev() {
            let before = self.block_before(block).and_then(|before| self.place_at_end(body, before));
            self.guards.at_start.set(block, self.add_edge(body, block, before));
        }
        self.guards.at_start.get(block).flatten()
    }

    /// The edge from a loop's latch to its header.
    pub(super) fn place_on_backedge(&self, body: &Body, id: Loop) -> Place {
        let shape = self.shape(body, id).filter(|shape| self.loops.innermost(shape.latch) == Some(id))?;
        self.guards.on_backedge.answer(id, || {
            self.place(body, shape.latch);
            self.add_branch(body, shape.latch, shape.header, self.place_at_end(body, shape.latch))
        })
    }

    /// Whether a loop only goes back to its header if this `i1` is true.
    pub(super) fn is_true_on_backedge(&self, body: &Body, id: Loop, condition: Value) -> bool {
        let Some(shape) = self.shape(body, id) else { return false };
        let Some(last) = body.terminator(shape.latch).filter(|&last| body.op(last) == Op::CondBr) else { return false };
        let [tested, if_true, if_false] = body.first_operands(last);
        let is_part = || {
            tested.as_inst().and_then(|it| logical_parts(body, it)).is_some_and(|it| it.0 && it.1.contains(&condition))
        };
        if_true == shape.header.into() && if_false != if_true && (tested == condition || is_part())
    }

    /// The nearest dominator that is in no finished loop. What such a loop tests may change when it is transformed.
    fn block_before(&self, block: Block) -> Option<Block> {
        let mut before = self.dominators.immediate(block)?;
        while self.is_in_finished_loop(before, block) {
            before = self.dominators.immediate(self.header(self.loops.innermost(before)?))?;
        }
        Some(before)
    }

    fn place_at_end(&self, body: &Body, block: Block) -> Place {
        self.guards.at_end.answer(block, || {
            let assumptions =
                body.insts(block).filter(|&inst| body.intrinsic(self.context, inst) == Some(Intrinsic::Assume));
            assumptions.fold(self.guards.at_start.get(block).flatten(), |place, inst| {
                self.add_condition(body, (body.operands(inst)[1], true), block, place, MAX_DEPTH)
            })
        })
    }

    /// Adds what it takes to enter a block, if there is only one way.
    fn add_edge(&self, body: &Body, block: Block, place: Place) -> Place {
        let from = match *self.cfg.predecessors(block) {
            [only] => Some(only),
            [_, _] if self.loops.is_header(block) => self.dominators.immediate(block),
            _ => None,
        };
        from.filter(|&from| !self.is_in_finished_loop(from, block))
            .map_or(place, |from| self.add_branch(body, from, block, place))
    }

    fn add_branch(&self, body: &Body, from: Block, block: Block, place: Place) -> Place {
        let Some(last) = body.terminator(from) else { return place };
        match (body.op(last), body.operands(last)) {
            (Op::CondBr, &[condition, if_true, if_false])
                if (if_true == block.into()) != (if_false == block.into()) =>
            {
                self.add_condition(body, (condition, if_true == block.into()), from, place, MAX_DEPTH)
            }
            (Op::Switch, &[value, default, ref cases @ ..])
                if default == block.into() && cases.len() <= 2 * MAX_CASES =>
            {
                body.cases(last)
                    .fold(place, |place, case| self.add_guard(body, IntPredicate::Ne, [value, case.0], from, place))
            }
            _ => place,
        }
    }

    fn add_condition(
        &self,
        body: &Body,
        (condition, holds): (Value, bool),
        block: Block,
        place: Place,
        depth: u32,
    ) -> Place {
        let Some(inst) = condition.as_inst() else { return place };
        match (body.op(inst), body.operands(inst), logical_parts(body, inst)) {
            (Op::ICmp(predicate), &[left, right], _) => {
                self.add_guard(body, if holds { predicate } else { predicate.negated() }, [left, right], block, place)
            }
            _ if depth == 0 => place,
            (Op::Binary(BinaryOp::Xor), &[inner, other], _) if other == Constant::TRUE.into() => {
                self.add_condition(body, (inner, !holds), block, place, depth - 1)
            }
            (_, _, Some((is_and, parts))) if is_and == holds => parts
                .into_iter()
                .fold(place, |place, part| self.add_condition(body, (part, holds), block, place, depth - 1)),
            _ => place,
        }
    }

    fn add_guard(&self, body: &Body, predicate: IntPredicate, sides: [Value; 2], block: Block, outer: Place) -> Place {
        let subjects = sides.into_iter().fold(0, |all, side| all | self.subjects_of_value(body, side, MAX_DEPTH));
        Some(self.guards.all.borrow_mut().push(GuardData { predicate, sides, block, outer, subjects }))
    }

    /// What the expression of a value is likely to be about.
    pub(super) fn subjects_of_value(&self, body: &Body, value: Value, depth: u32) -> Subjects {
        let Some(inst) = value.as_inst() else {
            return if self.context.as_i64(value).is_some() { 0 } else { subject_of_value(value) };
        };
        let operands = match body.op(inst) {
            _ if depth == 0 => &[][..],
            Op::Binary(_) | Op::Cast(_) | Op::GetElementPtr { .. } | Op::ExtractValue => body.operands(inst),
            Op::Phi if body.operands(inst).len() == 2 => &body.operands(inst)[..1],
            Op::Call(..) if body.intrinsic(self.context, inst).is_some() => &body.operands(inst)[1..],
            _ => &[],
        };
        let own = match self.start_and_next(body, inst) {
            Some((id, ..)) if depth == 0 => subject_of_loop(id),
            Some((id, start, _)) => subject_of_loop(id) | self.subjects_of_value(body, start, depth - 1),
            None => 0,
        };
        operands
            .iter()
            .fold(own | subject_of_value(value), |all, &it| all | self.subjects_of_value(body, it, depth - 1))
    }

    fn guards_of(&self, place: Place) -> impl Iterator<Item = (Guard, GuardData)> {
        let with_data = |guard: Guard| (guard, self.guards.all.borrow()[guard]);
        std::iter::successors(place.map(with_data), move |(_, data)| data.outer.map(with_data)).take(MAX_GUARDS)
    }

    /// Goes back over the guards that are not about an expression, so that many places share one proof. Those before a
    /// recurrence's loop stay, as they bound its count.
    pub(super) fn last_place_about(&self, expr: Expr, place: Place) -> Place {
        let (subjects, loop_) = (self.subjects(expr), self.innermost_loop(expr));
        let matters = |data: &GuardData| {
            data.subjects & subjects != 0 || loop_.is_some_and(|id| !self.loops.contains(id, data.block))
        };
        self.guards_of(place).find(|(_, data)| matters(data)).map(|(guard, _)| guard)
    }

    /// What the guards of a place say, as far as they may be about these subjects. The nearest comes first.
    pub(super) fn knowledge(
        &self,
        body: &Body,
        place: Place,
        subjects: Subjects,
    ) -> impl Iterator<Item = Rc<Knowledge>> {
        self.guards_of(place).filter(move |(_, data)| data.subjects & subjects != 0).filter_map(|(guard, data)| {
            self.nested(|| self.guards.knowledge.answer(guard, || self.learn(body, data).map(Rc::new)))
        })
    }

    fn learn(&self, body: &Body, guard: GuardData) -> Option<Knowledge> {
        let [left, right] = guard.sides.map(|side| self.of_use(body, side, guard.block));
        let (left, right) = (left?, right?);
        let mut knowledge = Knowledge { is_unequal: guard.predicate == IntPredicate::Ne, ..Knowledge::default() };
        let has_no_sign = guard.predicate.is_equality() && !self.type_of(left).is_pointer();
        for sign in Sign::BOTH.into_iter().filter(|&sign| has_no_sign || sign == Sign::of(guard.predicate)) {
            let sides = guard.sides.map(|side| self.exact_value(body, side, sign, guard.block, guard.outer));
            let [Some(first), Some(second)] = sides else { continue };
            let Some(gap) = second.clone().minus(&first) else { continue };
            let orders = self.orders(body, guard, &gap);
            let is_settled = orders.len() == 1;
            knowledge.inequalities.extend(orders);
            // The bounds of its terms may not show that a sum is in range.
            let (floor, ceiling) = sign.limits(self.width(left));
            for side in [first, second].into_iter().filter(|side| !matches!(side.terms[..], [] | [(_, 1)])) {
                knowledge.inequalities.extend([side.clone().offset(-floor), side.negated().offset(ceiling)]);
            }
            if (is_settled || knowledge.gaps.is_empty())
                && let Some(difference) = self.difference(right, left)
            {
                let (terms, constant) = self.split_constant(difference);
                let opposite =
                    Gap { terms: self.negate(terms), constant: constant.wrapping_neg(), exact: gap.clone().negated() };
                knowledge.gaps = smallvec![Gap { terms, constant, exact: gap }, opposite];
            }
            if is_settled {
                break;
            }
        }
        Some(knowledge)
    }

    /// The inequalities that a guard gives, if its right side exceeds its left by `gap`.
    fn orders(&self, body: &Body, guard: GuardData, gap: &Linear) -> SmallVec<[Linear; 2]> {
        use IntPredicate::*;
        let (rising, falling) = (gap.clone(), gap.clone().negated());
        match guard.predicate {
            Ult | Slt => smallvec![rising.offset(-1)],
            Ule | Sle => smallvec![rising],
            Ugt | Sgt => smallvec![falling.offset(-1)],
            Uge | Sge => smallvec![falling],
            Eq => smallvec![rising, falling],
            Ne => {
                let ordered = [falling, rising].into_iter().find(|form| self.is_non_negative(body, form, guard.outer));
                ordered.into_iter().map(|form| form.offset(-1)).collect()
            }
        }
    }
}
