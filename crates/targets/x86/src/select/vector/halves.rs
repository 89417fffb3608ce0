//! The halves of wide registers. A register's low half is that same register.

use bezoar_legalise::Slice;

use crate::Features;
use crate::select::prelude::*;

impl Selector<'_> {
    /// Selects a shuffle that gives a half of a vector, or that joins two.
    pub(super) fn slice(&mut self, inst: Inst) -> Option<Virtual> {
        let [first, second, mask] = self.body.first_operands(inst);
        let (size, lanes) = (self.size(first), self.context.element_count(self.type_of(first)) as u32);
        let result_size = self.size_of(self.body[inst].ty);
        if size == Xmmword && result_size == Xmmword {
            return None;
        }
        Some(match Slice::of(self.context, lanes, mask)? {
            Slice::LowHalf => self.register(first),
            Slice::HighHalf => {
                let whole = self.register(first);
                self.upper_half(whole, size)
            }
            Slice::Both if self.context.is_undef_or_poison(second) => self.register(first),
            // Writing a register clears the rest of it.
            Slice::Both if self.context.is_zero(second) => self.packed_unary(Mnemonic::Movups, first),
            Slice::Both => {
                let (low, high) = (self.register(first), self.register_or_memory(second, size));
                self.concatenate(low, high, result_size)
            }
        })
    }

    /// `size` is that of the whole.
    pub(in crate::select) fn upper_half(&mut self, whole: Virtual, size: Size) -> Virtual {
        let (mnemonic, half) = match size {
            Zmmword => (Mnemonic::Vextracti64x4, Ymmword),
            _ if self.features.contains(Features::AVX2) => (Mnemonic::Vextracti128, Xmmword),
            _ => (Mnemonic::Vextractf128, Xmmword),
        };
        let result = self.temporary(Class::Float);
        self.emit(mnemonic, [Write(result, half), Read(whole, size), Immediate(1)]);
        result
    }

    /// `size` is that of the whole.
    pub(in crate::select) fn concatenate(&mut self, low: Virtual, high: Argument, size: Size) -> Virtual {
        let mnemonic = match size {
            Zmmword => Mnemonic::Vinserti64x4,
            _ if self.features.contains(Features::AVX2) => Mnemonic::Vinserti128,
            _ => Mnemonic::Vinsertf128,
        };
        let result = self.temporary(Class::Float);
        self.emit(mnemonic, [Write(result, size), Read(low, size), high, Immediate(1)]);
        result
    }
}
