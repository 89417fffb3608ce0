//! Encodes masked loads, stores, gathers and scatters. A lane that is off is an access of no bytes.

use bezoar_ir::{Align, Type};
use bezoar_semantics::{Bits, Lane};

use super::Encoder;
use crate::model::{Byte, Pointer, Scalars, TypedValue};
use crate::stop::{Result, unsupported};
use crate::term::Term;

/// The access of one lane.
struct LaneAccess<'t> {
    is_on: Term<'t>,
    pointer: Pointer<'t>,
    /// Whether its object is on the stack and outside its lifetime.
    is_dead: Term<'t>,
}

impl<'t> Encoder<'t> {
    pub fn masked_load(&mut self, [pointers, mask, others]: [&TypedValue<'t>; 3], align: u64) -> Result<Scalars<'t>> {
        let ty = self.context.lane_type(others.0);
        let mut lanes = Scalars::new();
        for (index, access) in self.lane_accesses([pointers, mask], ty, align, false)?.into_iter().enumerate() {
            let bytes = self.read_all(access.pointer, self.context.store_size(ty), 1)?;
            let mut loaded = self.assemble(&bytes, ty, index);
            loaded.poison = loaded.poison | access.is_dead;
            lanes.push(Lane::clean(&self.domain, access.is_on).select(&self.domain, &loaded, &others.1[index]));
        }
        Ok(lanes)
    }

    pub fn masked_store(&mut self, [vector, pointers, mask]: [&TypedValue<'t>; 3], align: u64) -> Result {
        let ty = self.context.lane_type(vector.0);
        let size = self.context.store_size(ty);
        for (access, lane) in self.lane_accesses([pointers, mask], ty, align, true)?.into_iter().zip(&vector.1) {
            let count = access.is_on.fit(access.pointer.address.width, false);
            for index in 0..size {
                let significance = if self.context.data_layout().big_endian { size - 1 - index } else { index };
                let byte = Byte::plain(lane.bits.extract(8 * significance as u32, 8), lane.poison);
                self.fill(access.pointer.plus(index), count, byte, 1);
            }
        }
        Ok(())
    }

    /// `pointers` is one for each lane, or one for consecutive lanes.
    fn lane_accesses(
        &mut self,
        [pointers, mask]: [&TypedValue<'t>; 2],
        ty: Type,
        align: u64,
        writes: bool,
    ) -> Result<Vec<LaneAccess<'t>>> {
        let size = self.context.store_size(ty);
        if ty.is_pointer() || self.context.bit_size(ty) != 8 * size {
            return unsupported("a masked access of pointers, or of lanes that share bytes");
        }
        let mut accesses = Vec::new();
        for (index, bit) in mask.1.iter().enumerate() {
            let is_on = self.require_defined(bit, self.pool.truth(true)).bits;
            let (own, offset) = if pointers.0.is_pointer() { (0, index as u64 * size) } else { (index, 0) };
            let pointer = Pointer::of(self.require_defined(&pointers.1[own], is_on).bits).plus(offset);
            let length = is_on.pick(pointer.address.number(size as i64), pointer.address.number(0));
            let is_dead = self.access(pointer, length, Align::at_least(align).at_offset(offset).bytes(), writes);
            accesses.push(LaneAccess { is_on, pointer, is_dead });
        }
        Ok(accesses)
    }
}
