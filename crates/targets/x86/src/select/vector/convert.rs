//! Conversions of lanes. The narrower side of one may be a vector that fills only the start of its register.

use super::shuffle::size_of_bytes;
use crate::packed;
use crate::select::prelude::*;

/// Has `vcvtps2ph` round as other instructions do.
const CURRENT_MODE: i64 = 4;

impl Selector<'_> {
    /// Selects any cast that gives a vector, and the conversions of one `half`, which are done as of a vector.
    pub(in crate::select) fn convert_lanes(&mut self, op: CastOp, value: Value, ty: Type) -> Virtual {
        let (from, to) = (self.lane_type(value), self.context.lane_type(ty));
        let Some((mnemonic, _)) = packed::conversion(op, from, to) else { return self.register(value) };
        let (size, source_size) = (self.size_of(ty), self.size(value));
        if to == Type::HALF {
            let (value, result) = (self.register(value), self.temporary(Class::Float));
            self.emit(mnemonic, [Write(result, size), Read(value, source_size), Immediate(CURRENT_MODE)]);
            return result;
        } else if !ty.is_composite() {
            let value = self.register(value);
            return self.produce(mnemonic, Class::Float, size, Read(value, source_size));
        }
        let source = self.conversion_source(value);
        self.produce(mnemonic, Class::Float, size, source)
    }

    pub(super) fn conversion_source(&mut self, vector: Value) -> Argument {
        let read = size_of_bytes(self.context.store_size(self.type_of(vector)) as usize);
        match self.start_in_memory(vector, read) {
            Some(address) => Memory(address, read),
            None => Anywhere(self.register(vector), read),
        }
    }
}
