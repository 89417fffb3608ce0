//! The instructions that stand for a bitwise operation and the arithmetic before it. Most come with BMI1 and BMI2.

use super::prelude::*;
use crate::Features;

impl Selector<'_> {
    /// The operands may be in either order.
    pub(super) fn manipulate_bits(&mut self, op: BinaryOp, left: Value, right: Value, size: Size) -> Option<Virtual> {
        self.with_mask(op, left, right, size).or_else(|| self.with_mask(op, right, left, size))
    }

    /// Clears, sets or flips one bit at a variable index. The operands may be in either order.
    pub(super) fn change_bit(&mut self, op: BinaryOp, left: Value, right: Value, size: Size) -> Option<Virtual> {
        let with_index = |value, mask| Some((value, self.changed_bit(op, mask)?));
        let (value, index) = with_index(left, right).or_else(|| with_index(right, left))?;
        let mnemonic = match op {
            BinaryOp::And => Mnemonic::Btr,
            BinaryOp::Or => Mnemonic::Bts,
            _ => Mnemonic::Btc,
        };
        let (value, index) = (self.register(value), self.shift_amount(index, size));
        Some(self.combine(mnemonic, size, value, Read(index, size)))
    }

    /// The index of the only bit that `op` with `mask` can change.
    fn changed_bit(&self, op: BinaryOp, mut mask: Value) -> Option<Value> {
        if op == BinaryOp::And {
            let (not, Op::Binary(BinaryOp::Xor)) = self.exclusive(mask)? else { return None };
            let [inner, ones] = self.body.first_operands(not);
            if self.bits(ones) != Some(-1) {
                return None;
            }
            mask = inner;
        }
        let (BinaryOp::Shl, one, index) = self.variable_shift(mask)? else { return None };
        (self.bits(one) == Some(1)).then_some(index)
    }

    fn with_mask(&mut self, op: BinaryOp, value: Value, mask: Value, size: Size) -> Option<Virtual> {
        use BinaryOp::*;
        let (inst, Op::Binary(inner_op)) = self.exclusive(mask)? else { return None };
        let [first, second] = self.body.first_operands(inst);
        let with_ones = self.bits(second) == Some(-1);
        let lowest_bit = match (op, inner_op) {
            (And, Add) if with_ones && first == value => Mnemonic::Blsr,
            (Xor, Add) if with_ones && first == value => Mnemonic::Blsmsk,
            (And, Sub) if self.bits(first) == Some(0) && second == value => Mnemonic::Blsi,
            (And, Add) if with_ones => return Some(self.low_bits(value, self.shifted_by(first, 1)?, size)),
            (And, Xor) if with_ones && let Some(count) = self.shifted_by(first, -1) => {
                return Some(self.low_bits(value, count, size));
            }
            // A constant is better an immediate of `and`.
            (And, Xor) if with_ones && self.immediate(value).is_none() => {
                return Some(self.and_not(first, value, size));
            }
            _ => return None,
        };
        let value = self.register(value);
        Some(self.produce(lowest_bit, Class::Integer, size, Anywhere(value, size)))
    }

    fn and_not(&mut self, inverted: Value, value: Value, size: Size) -> Virtual {
        let (inverted, value) = (self.register(inverted), self.register_or_memory(value, size));
        let result = self.temporary(Class::Integer);
        self.emit(Mnemonic::Andn, [Write(result, size), Read(inverted, size), value]);
        result
    }

    /// The amount, if `value` is `number` shifted left and `bzhi` can take it over.
    fn shifted_by(&self, value: Value, number: i64) -> Option<Value> {
        let (inst, Op::Binary(BinaryOp::Shl)) = self.exclusive(value)? else { return None };
        let [shifted, amount] = self.body.first_operands(inst);
        (self.features.contains(Features::BMI2) && self.bits(shifted) == Some(number)).then_some(amount)
    }

    fn low_bits(&mut self, value: Value, count: Value, size: Size) -> Virtual {
        // Only the lowest byte of the count is read.
        let count = match self.exclusive(count) {
            Some((inst, Op::Cast(CastOp::ZExt))) => self.body.operands(inst)[0],
            _ => count,
        };
        let (count, value) = (self.register(count), self.register_or_memory(value, size));
        let result = self.temporary(Class::Integer);
        self.emit(Mnemonic::Bzhi, [Write(result, size), value, Read(count, size)]);
        result
    }
}
