//! Learns from the conditions of branches and assumptions, and from them of the values that they were computed from.

use bezoar_ir::{BinaryOp, Block, CastOp, Constant, Flags, Inst, IntPredicate, Intrinsic, Op, Value};

use super::{Facts, Undo, non_zero, width_of};
use crate::analysis::known_bits::{KnownBits, Orders};
use crate::analysis::{Cfg, FunctionRef};

/// How far into a condition's operands its truth is followed.
const MAX_CONDITION_DEPTH: u32 = 4;
/// The most cases of a `switch` that anything is learnt from: in a case, and in the default.
const MAX_CASES: usize = 256;
const MAX_EXCLUDED_CASES: usize = 4;

impl Facts {
    /// A point to [go back to](Self::roll_back).
    pub fn checkpoint(&self) -> usize {
        self.undo.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Slot(slot, entry) => self.slots[slot] = entry,
                Undo::Order(pair, Orders::ANY) => _ = self.orders.remove(&pair),
                Undo::Order(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    /// Learns that an `i1` has this value, and is not poison.
    pub fn assume(&mut self, function: FunctionRef<'_>, condition: Value, holds: bool) {
        self.learn(function, condition, KnownBits::constant(1, holds.into()), MAX_CONDITION_DEPTH);
    }

    /// Learns what `inst` promises, if it is a call of `llvm.assume`.
    #[inline]
    pub fn assume_promise(&mut self, function: FunctionRef<'_>, inst: Inst) {
        if function.intrinsic(inst) != Some(Intrinsic::Assume) {
            return;
        }
        let Some(call) = function.call(inst) else { return };
        call.arguments.iter().for_each(|&condition| self.assume(function, condition, true));
        if let Some(&[pointer]) = call.bundle(function.context, b"nonnull")
            && let Some(width) = width_of(function, function.type_of(pointer))
        {
            self.refine(function, pointer, non_zero(width));
        }
    }

    /// Learns what it takes to get into `block`, if there is only one way.
    pub fn enter(&mut self, function: FunctionRef<'_>, cfg: &Cfg, block: Block) {
        if let &[from] = cfg.predecessors(block) {
            self.assume_edge(function, from, block);
        }
    }

    /// Learns what the terminator of `from` found, given that it went to `to`.
    pub fn assume_edge(&mut self, function: FunctionRef<'_>, from: Block, to: Block) {
        let Some(last) = function.body.terminator(from) else { return };
        match (function.body.op(last), function.body.operands(last)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                self.assume(function, condition, if_true == to.into())
            }
            (Op::Switch, &[value, default, ref cases @ ..])
                if default == to.into() && cases.len() <= 2 * MAX_EXCLUDED_CASES =>
            {
                function
                    .body
                    .cases(last)
                    .filter(|case| case.1 != to)
                    .for_each(|(case, _)| self.assume_order(function, IntPredicate::Ne, value, case));
            }
            (Op::Switch, &[value, default, ref cases @ ..]) if default != to.into() && cases.len() <= 2 * MAX_CASES => {
                let own =
                    function.body.cases(last).filter(|case| case.1 == to).map(|(case, _)| self.of(function, case));
                if let Some(Some(known)) = own.reduce(|first, second| Some(first?.union(&second?))) {
                    self.refine(function, value, known);
                }
            }
            _ => {}
        }
    }

    /// Learns more of a value.
    fn refine(&mut self, function: FunctionRef<'_>, value: Value, known: KnownBits) {
        self.learn(function, value, known, MAX_CONDITION_DEPTH);
    }

    /// Learns that a comparison holds.
    pub fn assume_order(&mut self, function: FunctionRef<'_>, predicate: IntPredicate, left: Value, right: Value) {
        self.learn_order(function, predicate, left, right, MAX_CONDITION_DEPTH);
    }

    fn learn_order(
        &mut self,
        function: FunctionRef<'_>,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        depth: u32,
    ) {
        for (predicate, left, right) in [(predicate, left, right), (predicate.swapped(), right, left)] {
            if left.as_constant().is_none()
                && let (Some(first), Some(second)) = (self.of(function, left), self.of(function, right))
            {
                self.learn(function, left, first.given(predicate, &second), depth);
                if let Some(depth) = depth.checked_sub(1) {
                    self.learn_of_select(function, left, predicate, right, depth);
                }
                // Bounds say all that an ordering against a constant does.
                if right.as_constant().is_none() || predicate == IntPredicate::Ne {
                    let orders = self.orders.entry((left, right)).or_insert(Orders::ANY);
                    self.undo.push(Undo::Order((left, right), *orders));
                    *orders = orders.intersection(Orders::of(predicate));
                }
            }
        }
    }

    /// If `value` is a `select`, and one arm does not compare to `other` as it does, it has picked the other arm.
    fn learn_of_select(
        &mut self,
        function: FunctionRef<'_>,
        value: Value,
        predicate: IntPredicate,
        other: Value,
        depth: u32,
    ) {
        let Some(select) = value.as_inst().filter(|&inst| matches!(function.body.op(inst), Op::Select)) else { return };
        let [condition, if_true, if_false] = function.body.first_operands(select);
        let is_excluded = |arm| self.compare(function, predicate, arm, other) == Some(false);
        let (holds, picked) = match [if_true, if_false].map(is_excluded) {
            [false, true] => (true, if_true),
            [true, false] => (false, if_false),
            _ => return,
        };
        self.learn(function, condition, KnownBits::constant(1, holds.into()), depth);
        self.learn_order(function, predicate, picked, other, depth);
    }

    fn learn(&mut self, function: FunctionRef<'_>, value: Value, known: KnownBits, depth: u32) {
        let Some(slot) = self.slot(value) else { return };
        if known.is_unknown() {
            return;
        }
        let known = self.entry(value).map_or(known, |old| old.intersection(&known));
        if !known.is_unknown() && self.entry(value) != Some(&known) {
            self.undo.push(Undo::Slot(slot, self.entry_index(value)));
            self.set(slot, known, true);
        }
        if let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1)) {
            self.learn_of_operands(function, inst, known, depth);
        }
    }

    fn learn_of_operands(&mut self, function: FunctionRef<'_>, inst: Inst, known: KnownBits, depth: u32) {
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let unknown = KnownBits::unknown(known.width);
        let mut both = |known, pair: [Value; 2]| pair.into_iter().for_each(|it| self.learn(function, it, known, depth));
        match (data.op, known.as_constant()) {
            (Op::ICmp(predicate), Some(holds)) => {
                let predicate = if holds == 1 { predicate } else { predicate.negated() };
                self.learn_order(function, predicate, operands[0], operands[1], depth);
            }
            (Op::Select, Some(1)) if operands[2] == Constant::FALSE.into() => both(known, [operands[0], operands[1]]),
            (Op::Select, Some(0)) if operands[1] == Constant::TRUE.into() => both(known, [operands[0], operands[2]]),
            (Op::Binary(BinaryOp::Or), Some(0)) => both(known, [operands[0], operands[1]]),
            (Op::Binary(BinaryOp::And), _) => {
                let zeros = known.zeros & function.context.as_u64(operands[1]).unwrap_or(0);
                both(KnownBits { zeros, ones: known.ones, ..unknown }.reduced(), [operands[0], operands[1]]);
            }
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Xor)), _) => {
                let Some(constant) = function.context.as_u64(operands[1]) else { return };
                let inverse = if op == BinaryOp::Add { BinaryOp::Sub } else { op };
                let before =
                    KnownBits::binary(inverse, Flags::empty(), &known, &KnownBits::constant(known.width, constant));
                self.learn(function, operands[0], before, depth);
            }
            (Op::Cast(CastOp::ZExt | CastOp::SExt), _) => {
                let Some(width) = function.type_of(operands[0]).int_width() else { return };
                self.learn(function, operands[0], known.cast(CastOp::Trunc, Flags::empty(), width), depth);
            }
            (Op::Cast(CastOp::Trunc), _) => {
                let Some(width) = width_of(function, function.type_of(operands[0])) else { return };
                let whole = if data.flags.contains(Flags::NUW) {
                    known.cast(CastOp::ZExt, Flags::empty(), width)
                } else {
                    KnownBits { zeros: known.zeros, ones: known.ones, ..KnownBits::unknown(width) }.reduced()
                };
                self.learn(function, operands[0], whole, depth);
            }
            _ => {}
        }
    }
}
