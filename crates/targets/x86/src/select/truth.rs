//! Comparisons whose outcome is used as a number or as a mask.

use bezoar_ir::{FloatPredicate, IntPredicate};

use super::prelude::*;
use crate::Features;
use crate::registers::xmm;

impl Selector<'_> {
    /// 1 or 0 in a whole register, if one flag tells `truth`. Clearing the register first saves an extension, and keeps
    /// `setcc` from waiting for what the register held.
    pub(super) fn truth_as_number(&mut self, truth: Value) -> Option<Virtual> {
        if !self.optimise || !self.is_one_flag(truth) {
            return None;
        }
        let zero = self.number(0);
        let Test::One(condition) = self.condition(truth) else { unreachable!("one flag tells it") };
        Some(self.change(Mnemonic::Setcc(condition), Byte, zero))
    }

    fn is_one_flag(&self, truth: Value) -> bool {
        let is_comparison = |value| match self.definition(value) {
            Some((inst, Op::ICmp(_))) => self.is_local(inst),
            Some((inst, Op::FCmp(predicate))) => {
                self.is_local(inst) && !matches!(predicate, FloatPredicate::Oeq | FloatPredicate::Une)
            }
            _ => false,
        };
        match self.exclusive(truth) {
            Some((inst, Op::Binary(BinaryOp::Xor))) => {
                let [inner, mask] = self.body.first_operands(inst);
                self.bits(mask) == Some(1) && is_comparison(inner)
            }
            _ => is_comparison(truth),
        }
    }

    /// `left` plus or minus `right`, if that is an extended comparison which the carry flag can hold.
    pub(super) fn add_carry(&mut self, op: BinaryOp, left: Value, right: Value, size: Size) -> Option<Virtual> {
        let (extension, Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt))) = self.exclusive(right)? else { return None };
        let (comparison, Op::ICmp(predicate)) = self.exclusive(self.body.operands(extension)[0])? else { return None };
        let [first, second] = self.body.first_operands(comparison);
        let (first, second, is_carry) = match (predicate, self.immediate(second)) {
            (IntPredicate::Ult | IntPredicate::Uge, _) => (first, second, predicate == IntPredicate::Ult),
            (IntPredicate::Ugt | IntPredicate::Ule, None) => (second, first, predicate == IntPredicate::Ugt),
            _ => return None,
        };
        if self.immediate(first).is_some() {
            return None; // the comparison would be turned round
        }
        let left = self.register(left);
        self.compare_integers(IntPredicate::Ult, first, second, true);
        // Adding the opposite of the carry is adding one, and subtracting the carry.
        let adds_carry = is_carry == ((op == BinaryOp::Add) == (cast == CastOp::ZExt));
        let mnemonic = if adds_carry { Mnemonic::Adc } else { Mnemonic::Sbb };
        Some(self.combine(mnemonic, size, left, Immediate(if is_carry { 0 } else { -1 })))
    }

    /// A `select` of floats by a comparison of such floats, without a branch that could be mispredicted.
    pub(super) fn select_by_mask(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Virtual> {
        let (comparison, Op::FCmp(predicate)) = self.exclusive(condition)? else { return None };
        let ([left, right], ty) = (self.body.first_operands(comparison), self.type_of(if_true));
        if !self.optimise || self.type_of(left) != ty || !matches!(ty, Type::FLOAT | Type::DOUBLE) {
            return None;
        }
        let (code, left, right) = match predicate_code(predicate) {
            Some(code) => (code, left, right),
            None => (predicate_code(predicate.swapped())?, right, left),
        };
        let (size, mask) = (size_of(ty), self.temporary(Class::Float));
        let arguments =
            [Modify(mask, self.register(left), size), self.register_or_memory(right, size), Immediate(code)];
        self.emit(if size == Dword { Mnemonic::Cmpss } else { Mnemonic::Cmpsd }, arguments);
        Some(self.blend(mask, if_true, if_false))
    }

    fn blend(&mut self, mask: Virtual, if_true: Value, if_false: Value) -> Virtual {
        if self.bits(if_false) == Some(0) {
            return self.masked_by(Mnemonic::Andps, mask, if_true);
        } else if self.bits(if_true) == Some(0) {
            return self.masked_by(Mnemonic::Andnps, mask, if_false);
        } else if self.features.contains(Features::AVX) {
            let (result, kept, moved) = (self.temporary(Class::Float), self.register(if_false), self.register(if_true));
            let arguments = [Modify(result, kept, Xmmword), Read(moved, Xmmword), ImpliedRead(mask, xmm(0))];
            self.emit(Mnemonic::Blendvps, arguments);
            return result;
        }
        let chosen = self.register(if_true);
        let chosen = self.combine(Mnemonic::Andps, Xmmword, chosen, Read(mask, Xmmword));
        let other = self.masked_by(Mnemonic::Andnps, mask, if_false);
        self.combine(Mnemonic::Orps, Xmmword, other, Read(chosen, Xmmword))
    }

    fn masked_by(&mut self, mnemonic: Mnemonic, mask: Virtual, value: Value) -> Virtual {
        let value = self.register(value);
        self.combine(mnemonic, Xmmword, mask, Anywhere(value, Xmmword))
    }
}

/// The immediate of `cmpss`, for the predicates that SSE has.
fn predicate_code(predicate: FloatPredicate) -> Option<i64> {
    use FloatPredicate::*;
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord].iter().position(|&it| it == predicate).map(|code| code as i64)
}
