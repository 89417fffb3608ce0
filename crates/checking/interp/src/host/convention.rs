//! Where the System V convention puts the arguments and results of a host call, and moving slots to and from there.

use bezoar_ir::{Context, Type};
use smallvec::SmallVec;

use super::trampoline::CallBuffer;
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::{Slot, Slots, TypedValue, low_bits, sign_extend};

/// Hands out the locations of one call's arguments, or of its results.
pub struct LocationAssigner {
    is_result: bool,
    general: usize,
    vectors: usize,
    extended: usize,
    stack: u64,
}

pub enum ArgumentLocation {
    /// At this offset in the buffer.
    Register(usize),
    Stack(u64),
}

impl ArgumentLocation {
    pub fn address(&self, buffer: &CallBuffer) -> u64 {
        match *self {
            Self::Register(offset) => std::ptr::from_ref(buffer) as u64 + offset as u64,
            Self::Stack(offset) => buffer.stack + offset,
        }
    }

    pub fn write(&self, buffer: &mut CallBuffer, stack: &mut Vec<u8>, bytes: &[u8]) {
        match *self {
            // SAFETY: a value only gets registers that the buffer has, and that hold it.
            Self::Register(offset) => unsafe {
                std::ptr::from_mut(buffer).cast::<u8>().add(offset).copy_from(bytes.as_ptr(), bytes.len())
            },
            Self::Stack(offset) => {
                stack.resize(offset as usize, 0);
                stack.extend(bytes);
            }
        }
    }
}

impl LocationAssigner {
    pub fn for_arguments() -> Self {
        Self { is_result: false, general: 0, vectors: 0, extended: 0, stack: 0 }
    }

    pub fn for_results() -> Self {
        Self { is_result: true, ..Self::for_arguments() }
    }

    pub fn on_stack(&mut self, size: u64, align: u64) -> ArgumentLocation {
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset + size;
        ArgumentLocation::Stack(offset)
    }

    /// The location of a value that is no aggregate, and its size there.
    fn next(&mut self, context: &Context, ty: Type) -> Option<(ArgumentLocation, usize)> {
        use std::mem::offset_of;
        let size = context.alloc_size(ty).next_multiple_of(8) as usize;
        if size > 16 {
            return None;
        }
        let (used, limit, start, step) = match ty {
            Type::X86_FP80 => {
                (&mut self.extended, if self.is_result { 2 } else { 0 }, offset_of!(CallBuffer, extended), 16)
            }
            _ if ty.is_int() || ty.is_pointer() => {
                (&mut self.general, if self.is_result { 2 } else { 6 }, offset_of!(CallBuffer, general), 8)
            }
            _ => (&mut self.vectors, if self.is_result { 2 } else { 8 }, offset_of!(CallBuffer, vectors), 16),
        };
        if *used + size.div_ceil(step) <= limit {
            let offset = start + step * *used;
            *used += size.div_ceil(step);
            return Some((ArgumentLocation::Register(offset), size));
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

    fn assign_location(&self, assigner: &mut LocationAssigner, ty: Type) -> Result<(ArgumentLocation, usize)> {
        assigner.next(self.context, ty).ok_or_else(|| {
            self.cannot_run(format!("a `{}` cannot be passed to or from a library here", self.context.display_type(ty)))
        })
    }

    pub(super) fn pass(
        &mut self,
        value: &TypedValue,
        is_signed: bool,
        assigner: &mut LocationAssigner,
        buffer: &mut CallBuffer,
        stack: &mut Vec<u8>,
    ) -> Result {
        let mut slots = value.slots.iter();
        for ty in leaves(self.context, value.ty) {
            let (location, size) = self.assign_location(assigner, ty)?;
            let pieces = self.process.shapes.of(ty).pieces;
            let bits = pieces.iter().zip(&mut slots).fold(0, |bits, (piece, slot)| {
                bits | u128::from(if is_signed { sign_extend(slot.bits, piece.width) as u64 } else { slot.bits })
                    << piece.bit_offset
            });
            location.write(buffer, stack, &bits.to_le_bytes()[..size]);
        }
        Ok(())
    }

    pub(super) fn receive(&mut self, ty: Type, assigner: &mut LocationAssigner, buffer: &CallBuffer) -> Result<Slots> {
        let mut slots = Slots::new();
        for ty in leaves(self.context, ty) {
            let (location, size) = self.assign_location(assigner, ty)?;
            let mut bytes = [0; 16];
            // SAFETY: the location is in the buffer, or among the stack arguments of the callback that is under way.
            unsafe { bytes.as_mut_ptr().copy_from(location.address(buffer) as *const u8, size) };
            for piece in self.process.shapes.of(ty).pieces {
                let bits = (u128::from_le_bytes(bytes) >> piece.bit_offset) as u64 & low_bits(piece.width);
                slots.push(if piece.scalar.is_pointer() { self.pointer_to(bits) } else { Slot::number(bits) });
            }
        }
        Ok(slots)
    }
}
