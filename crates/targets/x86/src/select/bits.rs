//! Counting, swapping and rotating bits.

use bezoar_ir::Intrinsic;

use super::prelude::*;
use crate::Features;

impl Selector<'_> {
    pub(super) fn swap_bytes(&mut self, value: Value) -> Virtual {
        let size = self.size(value);
        if size != Word
            && self.features.contains(Features::MOVBE)
            && let Some(address) = self.folded(value, size)
        {
            return self.produce(Mnemonic::Movbe, Class::Integer, size, Memory(address, size));
        }
        match (size, self.register(value)) {
            (Word, value) => self.combine(Mnemonic::Rol, Word, value, Immediate(8)),
            (size, value) => self.change(Mnemonic::Bswap, size, value),
        }
    }

    /// If `value` is another with its bytes swapped, and `movbe` can store that: the other.
    pub(super) fn unswapped(&self, value: Value) -> Option<Value> {
        let (inst, Op::Call(..)) = self.exclusive(value)? else { return None };
        (self.features.contains(Features::MOVBE) && self.body.intrinsic(self.context, inst)? == Intrinsic::Bswap)
            .then(|| self.body.operands(inst)[1])
    }

    /// The result overwrites the operand, since some processors wait for the old value of the register.
    pub(super) fn count(&mut self, mnemonic: Mnemonic, value: Value) -> Virtual {
        let (size, value) = (self.size(value), self.register(value));
        self.combine(mnemonic, size, value, Again(size))
    }

    pub(super) fn trailing_zeros(&mut self, value: Value, zero_is_poison: bool) -> Virtual {
        // Without the extension, `tzcnt` runs as `bsf`, which differs only at zero.
        if zero_is_poison || self.features.contains(Features::BMI) {
            let size = self.size(value);
            let source = self.register_or_memory(value, size);
            return self.produce(Mnemonic::Tzcnt, Class::Integer, size, source);
        }
        self.scan(Mnemonic::Bsf, value, 8 * self.size(value).bytes())
    }

    pub(super) fn leading_zeros(&mut self, value: Value, zero_is_poison: bool) -> Virtual {
        if self.features.contains(Features::LZCNT) {
            return self.count(Mnemonic::Lzcnt, value);
        }
        let width = 8 * self.size(value).bytes();
        let highest = if zero_is_poison {
            self.count(Mnemonic::Bsr, value)
        } else {
            self.scan(Mnemonic::Bsr, value, 2 * width - 1)
        };
        self.combine(Mnemonic::Xor, Dword, highest, Immediate((width - 1).into()))
    }

    fn scan(&mut self, mnemonic: Mnemonic, value: Value, if_zero: u32) -> Virtual {
        let if_zero = self.number(if_zero.into());
        let found = self.count(mnemonic, value);
        self.combine(Mnemonic::Cmovcc(Condition::Equal), Dword, found, Anywhere(if_zero, Dword))
    }

    pub(super) fn funnel_shift(&mut self, is_left: bool, [high, low, amount]: [Value; 3]) -> Virtual {
        let size = self.size(high);
        let (kept, other) = if is_left { (high, low) } else { (low, high) };
        let (result, count) = (self.temporary(Class::Integer), self.shift_count(amount, size));
        if let Immediate(count) = count
            && high == low
            && size.bytes() >= 4
            && self.features.contains(Features::BMI2)
        {
            let right = if is_left { -count & (8 * i64::from(size.bytes()) - 1) } else { count };
            let value = Anywhere(self.register(high), size);
            self.emit(Mnemonic::Rorx, [Write(result, size), value, Immediate(right)]);
            return result;
        }
        let modified = Modify(result, self.register(kept), size);
        if high == low {
            self.emit(if is_left { Mnemonic::Rol } else { Mnemonic::Ror }, [modified, count]);
        } else {
            let other = Read(self.register(other), size);
            self.emit(if is_left { Mnemonic::Shld } else { Mnemonic::Shrd }, [modified, other, count]);
        }
        result
    }
}
