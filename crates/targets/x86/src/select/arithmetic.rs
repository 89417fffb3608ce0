//! Integer arithmetic.

use bezoar_ir::Intrinsic;

use super::prelude::*;
use crate::Features;
use crate::registers::{RAX, RCX, RDX};

/// The instruction for an operation that takes any operands, and whose low bits depend on no higher ones.
pub fn simple(op: BinaryOp) -> Option<Mnemonic> {
    Some(match op {
        BinaryOp::Add => Mnemonic::Add,
        BinaryOp::Sub => Mnemonic::Sub,
        BinaryOp::And => Mnemonic::And,
        BinaryOp::Or => Mnemonic::Or,
        BinaryOp::Xor => Mnemonic::Xor,
        _ => return None,
    })
}

/// The flag in which one of the `with.overflow` intrinsics leaves its second result.
pub fn overflow_flag(intrinsic: Intrinsic) -> Option<Condition> {
    use Intrinsic::*;
    match intrinsic {
        UaddWithOverflow | UsubWithOverflow => Some(Condition::Below),
        SaddWithOverflow | SsubWithOverflow | SmulWithOverflow | UmulWithOverflow => Some(Condition::Overflow),
        _ => None,
    }
}

impl Selector<'_> {
    /// A 32-bit result is always written by an instruction of its own, which clears the upper half.
    pub(super) fn integer_binary(&mut self, inst: Inst, op: BinaryOp) -> Virtual {
        let [left, right] = self.body.first_operands(inst);
        let (left, right) = if op.is_commutative() { self.commuted(left, right) } else { (left, right) };
        let size = widened(size_of(self.body[inst].ty));
        match (op, self.bits(right)) {
            (BinaryOp::And | BinaryOp::Xor, None)
                if self.features.contains(Features::BMI)
                    && let Some(result) = self.manipulate_bits(op, left, right, size) =>
            {
                result
            }
            (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, None)
                if size == self.size(left)
                    && let Some(result) = self.change_bit(op, left, right, size) =>
            {
                result
            }
            (BinaryOp::Add | BinaryOp::Sub, None)
                if self.optimise
                    && let Some(result) = self.add_carry(op, left, right, size) =>
            {
                result
            }
            (BinaryOp::Add, None)
                if self.optimise
                    && let Some(result) = self.add_carry(op, right, left, size) =>
            {
                result
            }
            (BinaryOp::LShr, Some(amount)) if let Some(result) = self.shift_upper_half(left, amount) => result,
            _ if op.is_division() => self.divide(op, left, right),
            _ if op.is_shift() => self.shift(op, left, right),
            _ if self.is_addition(inst) && self.foldable_load(right).is_none() => self.add(left, right, size),
            (BinaryOp::Mul, Some(factor @ (..=0 | 2..))) => {
                let left = self.register(left);
                self.times(left, factor, size)
            }
            (BinaryOp::Sub, _) if self.bits(left) == Some(0) => {
                let right = self.register(right);
                self.change(Mnemonic::Neg, size, right)
            }
            (BinaryOp::Xor, Some(-1)) => {
                let left = self.register(left);
                self.change(Mnemonic::Not, size, left)
            }
            (BinaryOp::And, Some(0xff)) => self.low_part(left, Byte),
            (BinaryOp::And, Some(0xffff)) => self.low_part(left, Word),
            (BinaryOp::And, Some(0xffff_ffff)) => self.low_part(left, Dword),
            (BinaryOp::And, Some(mask @ 0..=0xffff_ffff)) => {
                let left = self.register(left);
                self.combine(Mnemonic::And, Dword, left, Immediate(mask))
            }
            _ => {
                let left = self.register(left);
                let right =
                    if op == BinaryOp::Mul { self.register_or_memory(right, size) } else { self.source(right, size) };
                self.combine(simple(op).unwrap_or(Mnemonic::Imul), size, left, right)
            }
        }
    }

    /// The low `size` of `value`, extended with zeros.
    fn low_part(&mut self, value: Value, size: Size) -> Virtual {
        let source = self.register_or_memory(value, size);
        self.produce(if size == Dword { Mnemonic::Mov } else { Mnemonic::Movzx }, Class::Integer, Dword, source)
    }

    /// Adds with `lea`, which needs no copy of an operand. Emission turns it into `add` where it can.
    fn add(&mut self, left: Value, right: Value, size: Size) -> Virtual {
        let address = match (self.immediate(right), self.exclusive(left)) {
            (Some(constant), Some((inner, _))) if self.is_addition(inner) && self.is_of_registers(inner) => {
                let [left, right] = self.body.first_operands(inner);
                self.pair(left, right).plus(constant as i32)
            }
            (Some(constant), _) => Address::from(self.register(left)).plus(constant as i32),
            (None, _) => self.pair(left, right),
        };
        self.produce(Mnemonic::Lea, Class::Integer, size, Memory(address, Unsized))
    }

    /// An addition of a constant, if that fits an instruction. It folds nothing, so it may be made anywhere.
    pub(super) fn sum_with_immediate(&mut self, inst: Inst) -> Option<Virtual> {
        let [left, right] = self.body.first_operands(inst);
        let constant = self.immediate(right)?;
        let address = Address::from(self.register(left)).plus(constant as i32);
        Some(self.lea(address))
    }

    fn is_of_registers(&self, inst: Inst) -> bool {
        self.body
            .operands(inst)
            .iter()
            .all(|&operand| operand.as_constant().is_none() && self.foldable_load(operand).is_none())
    }

    /// The sum of two values as an address, which takes in a short shift of either.
    fn pair(&mut self, left: Value, right: Value) -> Address {
        let shifted = |value| {
            let (inst, Op::Binary(BinaryOp::Shl)) = self.exclusive(value)? else { return None };
            let [inner, amount] = self.body.first_operands(inst);
            self.immediate(amount).filter(|amount| (1..=3).contains(amount)).map(|amount| (inner, 1 << amount))
        };
        let (base, (index, scale)) = match (shifted(left), shifted(right)) {
            (Some(scaled), None) => (right, scaled),
            (_, scaled) => (left, scaled.unwrap_or((right, 1))),
        };
        Address { index: Some(self.register(index)), scale, ..self.register(base).into() }
    }

    pub(super) fn times(&mut self, value: Virtual, factor: i64, size: Size) -> Virtual {
        match factor {
            1 => value,
            2 | 3 | 5 | 9 => {
                let address = Address { index: Some(value), scale: factor as u8 - 1, ..value.into() };
                self.produce(Mnemonic::Lea, Class::Integer, size, Memory(address, Unsized))
            }
            4.. if factor.count_ones() == 1 => {
                self.combine(Mnemonic::Shl, size, value, Immediate(factor.ilog2().into()))
            }
            _ if i32::try_from(factor).is_ok() => {
                let result = self.temporary(Class::Integer);
                self.emit(Mnemonic::Imul, [Write(result, size), Anywhere(value, size), Immediate(factor)]);
                result
            }
            _ => {
                let factor = self.number(factor);
                self.combine(Mnemonic::Imul, size, factor, Anywhere(value, size))
            }
        }
    }

    fn shift(&mut self, op: BinaryOp, value: Value, amount: Value) -> Virtual {
        let exact = self.size(value);
        let size = widened(exact);
        let (value, mnemonic, flagless) = match op {
            BinaryOp::Shl => (self.register(value), Mnemonic::Shl, Mnemonic::Shlx),
            BinaryOp::LShr => (self.extended_to(value, size, false), Mnemonic::Shr, Mnemonic::Shrx),
            _ => (self.extended_to(value, size, true), Mnemonic::Sar, Mnemonic::Sarx),
        };
        match self.immediate(amount) {
            Some(1) if op == BinaryOp::Shl => self.times(value, 2, size),
            None if self.features.contains(Features::BMI2) => {
                let (result, amount) = (self.temporary(Class::Integer), self.shift_amount(amount, size));
                self.emit(flagless, [Write(result, size), Anywhere(value, size), Read(amount, size)]);
                result
            }
            _ => {
                let count = self.shift_count(amount, size);
                self.combine(mnemonic, size, value, count)
            }
        }
    }

    /// One shift for two, if `value` is the upper half of a quadword, as in a division by a constant.
    fn shift_upper_half(&mut self, value: Value, amount: i64) -> Option<Virtual> {
        let (narrowing, Op::Cast(CastOp::Trunc)) = self.exclusive(value)? else { return None };
        let (first, Op::Binary(BinaryOp::LShr)) = self.exclusive(self.body.operands(narrowing)[0])? else {
            return None;
        };
        let [whole, half] = self.body.first_operands(first);
        if (self.size(value), self.size(whole), self.bits(half)) != (Dword, Qword, Some(32)) {
            return None;
        }
        let whole = self.register(whole);
        Some(self.combine(Mnemonic::Shr, Qword, whole, Immediate(32 + (amount & 31))))
    }

    /// The count of an instruction that takes it modulo the bits of `size`.
    pub(super) fn shift_count(&mut self, amount: Value, size: Size) -> Argument {
        match self.bits(amount) {
            Some(amount) => Immediate(amount & (8 * i64::from(size.bytes()) - 1)),
            None => ReadFrom(self.shift_amount(amount, size), RCX, Byte),
        }
    }

    /// Looks through what changes none of the bits that a shift reads.
    pub(super) fn shift_amount(&mut self, mut amount: Value, size: Size) -> Virtual {
        let read = 8 * i64::from(size.bytes()) - 1;
        while let Some((inst, op)) = self.definition(amount).filter(|&(inst, _)| self.is_local(inst)) {
            amount = match (op, self.body.operands(inst)) {
                (Op::Binary(BinaryOp::And), &[inner, mask])
                    if self.bits(mask).is_some_and(|mask| mask & read == read) =>
                {
                    inner
                }
                (Op::Cast(CastOp::ZExt), &[inner]) => inner,
                _ => break,
            };
        }
        self.register(amount)
    }

    fn divide(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let (size, is_signed) = (widened(self.size(left)), matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let (divisor, low) = (self.extended_to(right, size, is_signed), self.extended_to(left, size, is_signed));
        let high = if is_signed {
            let sign = self.temporary(Class::Integer);
            self.emit(
                if size == Dword { Mnemonic::Cdq } else { Mnemonic::Cqo },
                [ImpliedRead(low, RAX), ImpliedWrite(sign, RDX)],
            );
            sign
        } else {
            self.number(0)
        };
        let [quotient, remainder] = [(); 2].map(|()| self.temporary(Class::Integer));
        let mnemonic = if is_signed { Mnemonic::Idiv } else { Mnemonic::Div };
        self.emit(
            mnemonic,
            [
                Anywhere(divisor, size),
                ImpliedRead(low, RAX),
                ImpliedRead(high, RDX),
                ImpliedWrite(quotient, RAX),
                ImpliedWrite(remainder, RDX),
            ],
        );
        if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { quotient } else { remainder }
    }

    /// The low and the high half of a product. That of bytes is all in the first.
    pub(super) fn wide_product(&mut self, mnemonic: Mnemonic, left: Value, right: Value) -> [Virtual; 2] {
        let ((left, right), size) = (self.commuted(left, right), self.size(left));
        let (right, left) = (self.register_or_memory(right, size), self.register(left));
        let [low, high] = [(); 2].map(|()| self.temporary(Class::Integer));
        self.emit(mnemonic, [right, ImpliedRead(left, RAX), ImpliedWrite(low, RAX), ImpliedWrite(high, RDX)]);
        [low, high]
    }

    /// The high half of an unsigned product. `mulx` leaves that in a register that is named for both halves.
    pub(super) fn high_product(&mut self, left: Value, right: Value) -> Virtual {
        if !self.features.contains(Features::BMI2) {
            return self.wide_product(Mnemonic::Mul, left, right)[1];
        }
        let ((left, right), high) = (self.commuted(left, right), self.temporary(Class::Integer));
        let (right, left) = (self.register_or_memory(right, Qword), self.register(left));
        self.emit(Mnemonic::Mulx, [Write(high, Qword), Again(Qword), right, ImpliedRead(left, RDX)]);
        high
    }

    /// Leaves the flags for a branch that follows.
    pub(super) fn with_overflow(&mut self, inst: Inst, intrinsic: Intrinsic, flag: Condition) {
        let [_, left, right] = self.body.first_operands(inst);
        let size = self.size(left);
        let value = match intrinsic {
            Intrinsic::UmulWithOverflow => self.wide_product(Mnemonic::Mul, left, right)[0],
            Intrinsic::SmulWithOverflow if size == Byte => self.wide_product(Mnemonic::Imul, left, right)[0],
            Intrinsic::SmulWithOverflow => {
                let (left, right) = (self.register(left), self.register_or_memory(right, size));
                self.combine(Mnemonic::Imul, size, left, right)
            }
            Intrinsic::SaddWithOverflow | Intrinsic::UaddWithOverflow => {
                let (left, right) = self.commuted(left, right);
                let (left, right) = (self.register(left), self.source(right, size));
                self.combine(Mnemonic::Add, size, left, right)
            }
            _ => {
                let (left, right) = (self.register(left), self.source(right, size));
                self.combine(Mnemonic::Sub, size, left, right)
            }
        };
        self.give_value_and_flag(inst, value, flag);
    }

    /// Defines the two fields of an instruction's result.
    pub(super) fn give_value_and_flag(&mut self, inst: Inst, value: Virtual, flag: Condition) {
        let [first, second] = [0, 1].map(|index| self.field_result(inst, index));
        self.alias(first, value);
        if self.is_demanded(second) {
            self.emit(Mnemonic::Setcc(flag), [Write(second, Byte)]);
        }
    }

    /// `left` unless it compares to `right` as `replace` says.
    pub(super) fn min_max(&mut self, left: Value, right: Value, replace: Condition) -> Virtual {
        let ((left, right), size) = (self.commuted(left, right), self.size(left));
        let (left, right) = (self.register(left), self.register(right));
        self.emit(Mnemonic::Cmp, [Read(left, size), Anywhere(right, size)]);
        self.combine(Mnemonic::Cmovcc(replace), widened(size), left, Anywhere(right, widened(size)))
    }

    pub(super) fn absolute(&mut self, value: Value) -> Virtual {
        let (size, value) = (self.size(value), self.register(value));
        let negated = self.change(Mnemonic::Neg, size, value);
        self.combine(Mnemonic::Cmovcc(Condition::Sign), widened(size), negated, Anywhere(value, widened(size)))
    }
}
