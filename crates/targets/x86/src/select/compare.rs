//! Conditions: setting the flags, and making values from them.

use bezoar_ir::IntPredicate;

use super::prelude::*;

/// How many negations are looked through.
const MAX_DEPTH: u32 = 4;

impl Selector<'_> {
    /// Sets the flags by an `i1` that the current instruction uses.
    pub(super) fn condition(&mut self, value: Value) -> Test {
        self.condition_within(value, true, MAX_DEPTH)
    }

    /// Comparing again is as cheap as testing a stored result, and saves storing it.
    fn condition_within(&mut self, value: Value, is_exclusive: bool, depth: u32) -> Test {
        let is_exclusive = is_exclusive && self.exclusive(value).is_some();
        if let Some((inst, op)) = self.definition(value).filter(|&(inst, _)| !self.is_hoisted(inst)) {
            match (op, self.body.operands(inst)) {
                (Op::ICmp(_) | Op::FCmp(_), _) if self.optimise || is_exclusive => {
                    return self.compare(inst, is_exclusive);
                }
                (Op::Binary(BinaryOp::Xor), &[inner, mask]) if depth > 0 && self.bits(mask) == Some(1) => {
                    return self.condition_within(inner, is_exclusive, depth - 1).negated();
                }
                (Op::Cast(CastOp::Trunc), &[inner]) => return self.test_lowest_bit(inner, is_exclusive),
                _ => {}
            }
        }
        let byte = self.register(value);
        self.emit(Mnemonic::Test, [Read(byte, Byte), Again(Byte)]);
        Test::One(Condition::NotEqual)
    }

    fn compare(&mut self, inst: Inst, may_fold: bool) -> Test {
        let [left, right] = self.body.first_operands(inst);
        match self.body.op(inst) {
            Op::FCmp(predicate) => self.compare_floats(predicate, left, right, may_fold),
            Op::ICmp(predicate) => Test::One(self.compare_integers(predicate, left, right, may_fold)),
            _ => unreachable!("only comparisons are compared"),
        }
    }

    pub(super) fn compare_integers(
        &mut self,
        mut predicate: IntPredicate,
        mut left: Value,
        mut right: Value,
        may_fold: bool,
    ) -> Condition {
        if self.immediate(left).is_some() {
            (predicate, left, right) = (predicate.swapped(), right, left);
        }
        if self.type_of(left) == Type::I1 && predicate.is_signed() {
            predicate = predicate.unsigned().swapped();
        }
        let (predicate, constant) = match (predicate, self.immediate(right)) {
            // A comparison with zero is shorter.
            (IntPredicate::Sgt, Some(-1)) => (IntPredicate::Sge, Some(0)),
            (IntPredicate::Slt, Some(1)) => (IntPredicate::Sle, Some(0)),
            other => other,
        };
        let (size, condition) = (self.size(left), condition_of(predicate));
        if constant == Some(0)
            && predicate.is_equality()
            && let Some(zero) = (self.test_mask(left, may_fold).or_else(|| self.test_intrinsic(left, may_fold)))
                .or_else(|| self.test_lanes(left, may_fold))
        {
            return if predicate == IntPredicate::Eq { zero } else { zero.negated() };
        }
        let folded = if may_fold { self.folded(left, size) } else { None };
        let arguments = match (folded, constant) {
            (Some(address), Some(constant)) => [Memory(address, size), Immediate(constant)],
            (Some(address), None) => [Memory(address, size), Read(self.register(right), size)],
            (None, Some(0)) => {
                let left = self.register(left);
                self.emit(Mnemonic::Test, [Read(left, size), Again(size)]);
                return condition;
            }
            (None, Some(constant)) => [Anywhere(self.register(left), size), Immediate(constant)],
            (None, None) => [Read(self.register(left), size), self.register_or_memory_if(right, size, may_fold)],
        };
        self.emit(Mnemonic::Cmp, arguments);
        condition
    }

    pub(super) fn register_or_memory_if(&mut self, value: Value, size: Size, may_fold: bool) -> Argument {
        if may_fold || value.as_constant().is_some() {
            self.register_or_memory(value, size)
        } else {
            Anywhere(self.register(value), size)
        }
    }

    /// If `value` is an `and` that is only compared, tests it and returns the condition for its being zero.
    fn test_mask(&mut self, value: Value, may_fold: bool) -> Option<Condition> {
        let (inst, Op::Binary(BinaryOp::And)) = self.definition(value)? else { return None };
        if !self.has_one_use(inst) || self.is_hoisted(inst) {
            return None;
        }
        let [left, right] = self.body.first_operands(inst);
        let (left, right) = self.commuted(left, right);
        if let Some((bits, index)) = self.single_bit(left, right).or_else(|| self.single_bit(right, left)) {
            return Some(self.test_bit(bits, index).negated());
        }
        let size = match self.bits(right) {
            Some(0..=0xff) => Byte,
            Some(0..=0x7fff_ffff) if self.size(value) == Qword => Dword,
            _ => self.size(value),
        };
        let (tested, direct) = if self.foldable_load(right).is_some() { (right, left) } else { (left, right) };
        let (direct, tested) =
            (self.direct(direct, size), self.register_or_memory_if(tested, size, may_fold && self.is_local(inst)));
        self.emit(Mnemonic::Test, [tested, direct]);
        Some(Condition::Equal)
    }

    /// If `bits & mask` picks one bit at a variable index, the bits and that index.
    fn single_bit(&self, bits: Value, mask: Value) -> Option<(Value, Value)> {
        match self.variable_shift(mask) {
            Some((BinaryOp::Shl, one, index)) if self.bits(one) == Some(1) => Some((bits, index)),
            Some((BinaryOp::LShr, shifted, index)) if self.bits(bits) == Some(1) => Some((shifted, index)),
            _ => None,
        }
    }

    pub(super) fn variable_shift(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        let (inst, Op::Binary(op)) = self.exclusive(value)? else { return None };
        let [shifted, amount] = self.body.first_operands(inst);
        amount.as_constant().is_none().then_some((op, shifted, amount))
    }

    /// Returns the condition for the bit's being set.
    fn test_bit(&mut self, bits: Value, index: Value) -> Condition {
        let size = widened(self.size(bits));
        let (bits, index) = (self.register(bits), self.register(index));
        self.emit(Mnemonic::Bt, [Read(bits, size), Read(index, size)]);
        Condition::Below
    }

    fn test_lowest_bit(&mut self, value: Value, may_fold: bool) -> Test {
        if let Some((BinaryOp::LShr, bits, index)) = self.variable_shift(value) {
            return Test::One(self.test_bit(bits, index));
        }
        let tested = self.register_or_memory_if(value, Byte, may_fold);
        self.emit(Mnemonic::Test, [tested, Immediate(1)]);
        Test::One(Condition::NotEqual)
    }

    pub(super) fn comparison_value(&mut self, inst: Inst) -> Virtual {
        let test = self.compare(inst, true);
        self.test_value(test)
    }

    /// A byte that is 1 if the flags pass the test, and else 0.
    pub(super) fn test_value(&mut self, test: Test) -> Virtual {
        let (mnemonic, first, second) = match test {
            Test::One(only) => return self.flag(only),
            Test::Both(first, second) => (Mnemonic::And, first, second),
            Test::Either(first, second) => (Mnemonic::Or, first, second),
        };
        let (first, second) = (self.flag(first), self.flag(second));
        self.combine(mnemonic, Byte, first, Read(second, Byte))
    }

    fn flag(&mut self, condition: Condition) -> Virtual {
        let result = self.temporary(Class::Integer);
        self.emit(Mnemonic::Setcc(condition), [Write(result, Byte)]);
        result
    }

    pub(super) fn choose(&mut self, select: Inst) -> Virtual {
        let [condition, if_true, if_false] = self.body.first_operands(select);
        if let Some(min_max) = self.float_min_max(condition, if_true, if_false) {
            return min_max;
        }
        if let Some(blended) = self.select_by_mask(condition, if_true, if_false) {
            return blended;
        }
        if self.type_of(if_true) == Type::I1
            && let Some(logical) = self.logical(condition, if_true, if_false)
        {
            return logical;
        }
        let size = widened(self.size(if_true));
        let overwrites_true = self.commuted(if_false, if_true).0 == if_true && if_false.as_constant().is_none();
        let (mut kept, mut moved) = (self.register(if_false), self.register(if_true));
        let mut test = self.condition(condition);
        if matches!(test, Test::Both(..)) || (overwrites_true && matches!(test, Test::One(_))) {
            (test, kept, moved) = (test.negated(), moved, kept);
        }
        match test {
            Test::One(only) => self.move_if(only, size, kept, moved),
            Test::Either(first, second) | Test::Both(first, second) => {
                let kept = self.move_if(first, size, kept, moved);
                self.move_if(second, size, kept, moved)
            }
        }
    }

    /// A `select` that is a logical `and` or `or`. Its other operand may be poison, and so has to be a proper byte.
    fn logical(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Virtual> {
        let (mnemonic, other) = match (self.bits(if_true), self.bits(if_false)) {
            (_, Some(0)) => (Mnemonic::And, if_true),
            (Some(1), _) => (Mnemonic::Or, if_false),
            _ => return None,
        };
        let (condition, other) = (self.register(condition), self.freeze(other));
        Some(self.combine(mnemonic, Dword, condition, Anywhere(other, Dword)))
    }

    fn move_if(&mut self, condition: Condition, size: Size, kept: Virtual, moved: Virtual) -> Virtual {
        if self.class(kept) == Class::Integer {
            return self.combine(Mnemonic::Cmovcc(condition), size, kept, Anywhere(moved, size));
        }
        let result = self.temporary(Class::Float);
        self.tie(result, kept);
        self.operand(Operand::read(moved, Constraint::Anywhere));
        self.push(MachineOp::MoveIf(condition), RegisterSet::EMPTY);
        result
    }
}

fn condition_of(predicate: IntPredicate) -> Condition {
    match predicate {
        IntPredicate::Eq => Condition::Equal,
        IntPredicate::Ne => Condition::NotEqual,
        IntPredicate::Ugt => Condition::Above,
        IntPredicate::Uge => Condition::AboveOrEqual,
        IntPredicate::Ult => Condition::Below,
        IntPredicate::Ule => Condition::BelowOrEqual,
        IntPredicate::Sgt => Condition::Greater,
        IntPredicate::Sge => Condition::GreaterOrEqual,
        IntPredicate::Slt => Condition::Less,
        IntPredicate::Sle => Condition::LessOrEqual,
    }
}
