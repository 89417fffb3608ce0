//! What is to be recorded at one place: first as the operands of a bundle, and after selection as a plan.

use bezoar_ir::{Call, Context, Statepoint, Type, Value};

use crate::frame::Slot;
use crate::registers::Physical;

/// The tag of the bundle. Its operands are the fields of a [`Site`], in order.
pub(crate) const TAG: &[u8] = b"bezoar.stack-map";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    StackMap,
    PatchPoint,
    Statepoint,
}

/// A call that gets a record.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub kind: Kind,
    pub id: u64,
    /// How many bytes of code are kept for patching.
    pub bytes: u32,
    /// What a patch point calls, if that is a plain number.
    pub address: i64,
    /// Pairs of a value and a size. With a size of zero the value itself is recorded, and otherwise that many bytes
    /// of the stack slot that it points to.
    pub(crate) entries: &'a [[Value; 2]],
}

impl<'a> Site<'a> {
    #[inline]
    pub fn of(context: &Context, call: &Call<'a>) -> Option<Self> {
        let (&header, entries) = call.bundle(context, TAG)?.split_first_chunk()?;
        let [kind, id, bytes, address] = header.map(|field: Value| context.as_i64(field).expect("a field is a number"));
        let kind = [Kind::StackMap, Kind::PatchPoint, Kind::Statepoint][kind as usize];
        Some(Self { kind, id: id as u64, bytes: bytes as u32, address, entries: entries.as_chunks().0 })
    }

    /// Without entries.
    pub(super) fn of_statepoint(statepoint: &Statepoint<'_>) -> Self {
        Self { kind: Kind::Statepoint, id: statepoint.id, bytes: statepoint.patch_bytes, address: 0, entries: &[] }
    }

    pub(super) fn operands(&self, context: &Context) -> Vec<Value> {
        let header = [self.kind as i64, self.id as i64, self.bytes.into(), self.address];
        [&header.map(|field| context.int(Type::I64, field).into()), self.entries.as_flattened()].concat()
    }

    pub fn callee(&self, context: &Context, call: &Call<'_>) -> Callee {
        match self.kind {
            Kind::PatchPoint if self.address != 0 => Callee::Address(self.address),
            Kind::PatchPoint if !context.is_zero(call.callee) => Callee::Operand,
            Kind::Statepoint if self.bytes == 0 => Callee::Operand,
            _ => Callee::Nothing,
        }
    }
}

/// What the code at a site calls until it is patched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Nothing,
    Address(i64),
    /// The callee of the call.
    Operand,
}

/// A site after instruction selection.
pub struct Plan {
    pub kind: Kind,
    pub id: u64,
    pub bytes: u32,
    pub callee: Callee,
    /// The machine op of the call.
    pub(crate) op: u32,
    pub(crate) places: Vec<Place>,
}

/// Where a value will be, as far as that is known before register allocation.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Constant(i64),
    /// The value is the slot's address.
    Address(Slot),
    Slot {
        slot: Slot,
        size: u16,
    },
    Register {
        register: Physical,
        size: u16,
    },
    /// Wherever the allocator puts the call's operand with this index.
    Operand {
        index: usize,
        size: u16,
    },
}
