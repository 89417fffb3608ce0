//! Where the System V convention puts a value, and moving slots to and from there.

use bezoar_ir::{Context, Type};
use smallvec::SmallVec;

use super::trampoline::Transfer;
use crate::general::Typed;
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::{Slot, Slots, low_bits, sign_extend};

/// Hands out the places of one call's arguments, or of its results.
pub struct Places {
    is_result: bool,
    general: usize,
    vectors: usize,
    extended: usize,
    stack: u64,
}

pub enum Place {
    /// At this offset in the transfer.
    Register(usize),
    Stack(u64),
}

impl Place {
    pub fn address(&self, transfer: &Transfer) -> u64 {
        match *self {
            Self::Register(offset) => std::ptr::from_ref(transfer) as u64 + offset as u64,
            Self::Stack(offset) => transfer.stack + offset,
        }
    }

    pub fn write(&self, transfer: &mut Transfer, stack: &mut Vec<u8>, bytes: &[u8]) {
        match *self {
            // SAFETY: a value only gets registers that the transfer has, and that hold it.
            Self::Register(offset) => unsafe {
                std::ptr::from_mut(transfer).cast::<u8>().add(offset).copy_from(bytes.as_ptr(), bytes.len())
            },
            Self::Stack(offset) => {
                stack.resize(offset as usize, 0);
                stack.extend(bytes);
            }
        }
    }
}

impl Places {
    pub fn of_arguments() -> Self {
        Self { is_result: false, general: 0, vectors: 0, extended: 0, stack: 0 }
    }

    pub fn of_results() -> Self {
        Self { is_result: true, ..Self::of_arguments() }
    }

    pub fn on_stack(&mut self, size: u64, align: u64) -> Place {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size;
        Place::Stack(offset)
    }

    /// The place of a value that is no aggregate, and its size there.
    fn next(&mut self, context: &Context, ty: Type) -> Option<(Place, usize)> {
        use std::mem::offset_of;
        let size = Some(context.alloc_size(ty).next_multiple_of(8) as usize).filter(|&size| size <= 16)?;
        let (used, limit, start, step) = match ty {
            Type::X86_FP80 => {
                (&mut self.extended, if self.is_result { 2 } else { 0 }, offset_of!(Transfer, extended), 16)
            }
            _ if ty.is_int() || ty.is_pointer() => {
                (&mut self.general, if self.is_result { 2 } else { 6 }, offset_of!(Transfer, general), 8)
            }
            _ => (&mut self.vectors, if self.is_result { 2 } else { 8 }, offset_of!(Transfer, vectors), 16),
        };
        if *used + size.div_ceil(step) <= limit {
            return Some((Place::Register(start + step * std::mem::replace(used, *used + size.div_ceil(step))), size));
        }
        (!self.is_result).then(|| (self.on_stack(size as u64, size as u64), size))
    }
}

/// The parts of a value that are passed each on its own.
fn leaves(context: &Context, ty: Type) -> SmallVec<[Type; 2]> {
    match ty {
        Type::VOID => SmallVec::new(),
        _ if context.is_aggregate(ty) => (0..context.element_count(ty))
            .filter_map(|index| context.element_type(ty, index))
            .flat_map(|member| leaves(context, member))
            .collect(),
        _ => SmallVec::from_slice(&[ty]),
    }
}

impl Machine<'_> {
    pub(super) fn extended_count(&self, result: Type) -> u64 {
        leaves(self.context, result).iter().filter(|&&ty| ty == Type::X86_FP80).count() as u64
    }

    fn place_of(&self, places: &mut Places, ty: Type) -> Result<(Place, usize)> {
        places.next(self.context, ty).ok_or_else(|| {
            self.cannot(format!("a `{}` cannot be passed to or from a library here", self.context.display_type(ty)))
        })
    }

    pub(super) fn pass(
        &mut self,
        value: &Typed,
        is_signed: bool,
        places: &mut Places,
        transfer: &mut Transfer,
        stack: &mut Vec<u8>,
    ) -> Result {
        let mut slots = value.slots.iter();
        for ty in leaves(self.context, value.ty) {
            let ((place, size), pieces) = (self.place_of(places, ty)?, self.shapes.of(ty).pieces);
            let bits = pieces.iter().zip(&mut slots).fold(0, |bits, (piece, slot)| {
                bits | u128::from(if is_signed { sign_extend(slot.bits, piece.width) as u64 } else { slot.bits })
                    << piece.bit_offset
            });
            place.write(transfer, stack, &bits.to_le_bytes()[..size]);
        }
        Ok(())
    }

    pub(super) fn receive(&mut self, ty: Type, places: &mut Places, transfer: &Transfer) -> Result<Slots> {
        let mut slots = Slots::new();
        for ty in leaves(self.context, ty) {
            let ((place, size), mut bytes) = (self.place_of(places, ty)?, [0; 16]);
            // SAFETY: the place is in the transfer, or among the stack arguments of the call that is being answered.
            unsafe { bytes.as_mut_ptr().copy_from(place.address(transfer) as *const u8, size) };
            for piece in self.shapes.of(ty).pieces {
                let bits = (u128::from_le_bytes(bytes) >> piece.bit_offset) as u64 & low_bits(piece.width);
                slots.push(if piece.scalar.is_pointer() { self.memory.pointer_to(bits) } else { Slot::number(bits) });
            }
        }
        Ok(slots)
    }
}
