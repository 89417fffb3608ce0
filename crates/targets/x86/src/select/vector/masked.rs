//! `llvm.masked.*`, in the patterns that `expand::vector::masked` leaves.
//!
//! The mask is cast from the bits of an integer for AVX-512, and is otherwise a test of signs. The pointers of
//! a gather or a scatter are a `getelementptr` that fits one address.

use bezoar_ir::Intrinsic::{self, *};

use crate::machine_op::Evex;
use crate::select::prelude::*;

impl Selector<'_> {
    /// `others` has the lanes that are not loaded.
    pub(super) fn masked_load(&mut self, intrinsic: Intrinsic, [pointer, mask, others]: [Value; 3]) -> Virtual {
        let (mnemonic, source) = self.masked_access(intrinsic, pointer, mask, others);
        let (size, result) = (self.size(others), self.temporary(Class::Float));
        if let Some(bits) = self.condition_bits(mask) {
            let is_blank = self.context.is_zero(others) || self.context.is_undef_or_poison(others);
            let zeroing = is_blank && intrinsic != MaskedGather;
            let destination = if zeroing { Write(result, size) } else { Modify(result, self.register(others), size) };
            self.mask(bits, self.lane_count(mask));
            self.emit_evex(mnemonic, &[destination, source], Evex { mask: Some(K1), zeroing, ..Evex::NONE });
            return result;
        }
        let signs = self.mask_signs(mask);
        if intrinsic == MaskedGather {
            let (others, cleared) = (self.register(others), self.temporary(Class::Float));
            self.emit(mnemonic, [Modify(result, others, size), source, Modify(cleared, signs, size)]);
        } else {
            self.emit(mnemonic, [Write(result, size), Read(signs, size), source]);
        }
        result
    }

    pub(in crate::select) fn masked_store(&mut self, intrinsic: Intrinsic, [value, pointer, mask]: [Value; 3]) {
        let (mnemonic, destination) = self.masked_access(intrinsic, pointer, mask, value);
        let (size, value) = (self.size(value), self.register(value));
        if let Some(bits) = self.condition_bits(mask) {
            self.mask(bits, self.lane_count(mask));
            self.emit_evex(mnemonic, &[destination, Read(value, size)], Evex { mask: Some(K1), ..Evex::NONE });
        } else {
            let signs = self.mask_signs(mask);
            self.emit(mnemonic, [destination, Read(signs, size), Read(value, size)]);
        }
    }

    fn lane_count(&self, vector: Value) -> u32 {
        self.context.element_count(self.type_of(vector)) as u32
    }

    fn mask_signs(&mut self, mask: Value) -> Virtual {
        self.register(self.body.operands(mask.as_inst().expect("a mask is made from bits or signs"))[0])
    }

    /// The instruction that moves the lanes of `data`, and its memory operand.
    fn masked_access(
        &mut self,
        intrinsic: Intrinsic,
        pointer: Value,
        mask: Value,
        data: Value,
    ) -> (Mnemonic, Argument) {
        use Mnemonic::*;
        let mnemonic = match intrinsic {
            MaskedGather => {
                return self.indexed_access([[Vpgatherdd, Vpgatherdq], [Vpgatherqd, Vpgatherqq]], pointer, data);
            }
            MaskedScatter => {
                return self.indexed_access([[Vpscatterdd, Vpscatterdq], [Vpscatterqd, Vpscatterqq]], pointer, data);
            }
            MaskedExpandload => self.by_lane(data, [Vpexpandb, Vpexpandw, Vpexpandd, Vpexpandq]),
            MaskedCompressstore => self.by_lane(data, [Vpcompressb, Vpcompressw, Vpcompressd, Vpcompressq]),
            _ if self.condition_bits(mask).is_some() => self.by_lane(data, [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64]),
            _ if self.lane_bits(data) == 32 => Vmaskmovps,
            _ => Vmaskmovpd,
        };
        (mnemonic, Memory(self.address(pointer), self.size(data)))
    }

    /// `mnemonics` are by the width of an index and then by that of a lane, which are 32 or 64.
    fn indexed_access(&mut self, mnemonics: [[Mnemonic; 2]; 2], pointers: Value, data: Value) -> (Mnemonic, Argument) {
        let Some((inst, Op::GetElementPtr { source })) = self.definition(pointers) else {
            unreachable!("the pointers are a base and indices")
        };
        let [base, indices] = self.body.first_operands(inst);
        let base = if self.context.is_zero(base) { Base::None } else { Base::Register(self.register(base)) };
        let scale = self.context.alloc_size(source) as u8;
        let address = Address { index: Some(self.register(indices)), scale, ..base.into() };
        let mnemonic = mnemonics[self.lane_bits(indices) as usize / 64][self.lane_bits(data) as usize / 64];
        (mnemonic, Lanes(address, size_of(self.lane_type(data)), self.size(indices)))
    }
}
