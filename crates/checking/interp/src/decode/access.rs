//! Addresses, loads, stores and blocks of memory.

use bezoar_ir::{self as ir, Flags, Id, Inst, Intrinsic, Step, Value};

use super::{Decoder, MAX_LANES};
use crate::fast;
use crate::machine::{Handler, Op};
use crate::registers::Source;

/// The largest constant offset of a fast path, which so cannot wrap an address that is in bounds.
const MAX_OFFSET: u64 = 1 << 40;

/// `base + index * stride + offset`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    base: Value,
    index: Option<(Value, u64)>,
    offset: i64,
    flags: Flags,
}

impl Decoder<'_, '_> {
    /// The parts of a `getelementptr` with at most one variable index.
    pub(super) fn address(&self, inst: Inst) -> Option<Address> {
        let (context, data, operands) = (self.machine.context, &self.body[inst], self.body.operands(inst));
        let ir::Op::GetElementPtr { source } = data.op else { return None };
        if !data.ty.is_pointer() || self.is_scalable(source) {
            return None;
        }
        let mut address = Address { base: operands[0], index: None, offset: 0, flags: data.flags };
        for step in context.steps(source, operands[1..].iter().copied()) {
            let bytes = match step {
                Step::Field { offset } => offset.try_into().ok()?,
                Step::Element { index, stride } if let Some(index) = context.as_i64(index) => {
                    index.checked_mul(stride.try_into().ok()?)?
                }
                Step::Element { index, stride } => {
                    if address.index.is_some() || stride >= MAX_OFFSET {
                        return None;
                    }
                    self.spare_bits(self.type_of(index))?;
                    address.index = Some((index, stride));
                    continue;
                }
            };
            if bytes < 0 && data.flags.contains(Flags::NUW) {
                return None; // it wraps, and the general path makes the poison
            }
            address.offset = address.offset.checked_add(bytes).filter(|sum| sum.unsigned_abs() < MAX_OFFSET)?;
        }
        Some(address)
    }

    fn is_scalable(&self, ty: ir::Type) -> bool {
        self.machine.context.as_vector(ty).is_some_and(|vector| vector.scalable)
    }

    fn push_at(&mut self, handler: Handler, out: Source, address: Address, value: Source) -> Option<&mut Op> {
        let (index, stride) = address.index.unwrap_or((address.base, 0));
        let sources = [self.source(address.base)?, self.source(index)?, value];
        let spare = self.spare_bits(self.type_of(index))?;
        let op = self.push(handler, out, &sources);
        op.numbers = [address.offset as u64, stride];
        op.spare = spare;
        op.targets[1] = -i32::from(address.flags.contains(Flags::NUW));
        Some(op)
    }

    pub(super) fn access(&mut self, inst: Inst) -> Option<()> {
        let context = self.machine.context;
        let operands = self.body.operands(inst);
        let destination = self.code.result_slot(inst);
        match self.body.op(inst) {
            ir::Op::Load(access) => self.load_or_store(operands[0], self.body[inst].ty, access, destination, false),
            ir::Op::Store(access) => {
                let value = self.source(operands[0])?;
                self.load_or_store(operands[1], self.type_of(operands[0]), access, value, true)
            }
            ir::Op::Alloca { allocated, align, .. } => {
                if self.is_scalable(allocated) {
                    return None;
                }
                let size = context.alloc_size(allocated).checked_mul(context.as_u64(operands[0])?)?;
                let handler = if self.code.has_lifetime[inst.index()] {
                    fast::memory::allocate::<true>
                } else {
                    fast::memory::allocate::<false>
                };
                self.push(handler, destination, &[]).numbers = [size, align.bytes()];
                Some(())
            }
            _ => {
                let address = self.address(inst)?;
                let handler: Handler = match (address.index.is_some(), address.flags.is_empty()) {
                    (true, true) => fast::memory::address::<true, false>,
                    (true, false) => fast::memory::address::<true, true>,
                    (false, true) => fast::memory::address::<false, false>,
                    (false, false) => fast::memory::address::<false, true>,
                };
                self.push_at(handler, destination, address, Source::default()).map(drop)
            }
        }
    }

    /// Loads or stores each slot of `value`.
    fn load_or_store(
        &mut self,
        pointer: Value,
        ty: ir::Type,
        access: ir::Access,
        value: Source,
        is_store: bool,
    ) -> Option<()> {
        let fused =
            pointer.as_inst().filter(|inst| self.code.is_fused[inst.index()]).and_then(|inst| self.address(inst));
        let address = fused.unwrap_or(Address { base: pointer, index: None, offset: 0, flags: Flags::empty() });
        if !(1..=MAX_LANES).contains(&self.slot_count(ty)) {
            return None;
        }
        let shape = self.machine.process.shapes.of(ty);
        // Padding is part of the access, and a store makes it undefined.
        if shape.pieces.iter().map(|piece| u64::from(piece.width)).sum::<u64>() != 8 * shape.size {
            return None;
        }
        // The last piece goes first, so that a store that does not fit has written nothing.
        for (index, piece) in shape.pieces.iter().enumerate().rev() {
            let size = piece.width.is_multiple_of(8).then_some(piece.width / 8)?;
            let handler = fast::memory::of_access(is_store, size, piece.scalar.is_pointer(), address.index.is_some())?;
            let (offset, slot) = (piece.bit_offset / 8, value.at(index as u32));
            let op =
                self.push_at(handler, slot, Address { offset: address.offset + offset as i64, ..address }, slot)?;
            op.targets[0] = i32::try_from(access.align.at_offset(offset).bytes() - 1).ok()?;
        }
        Some(())
    }

    pub(super) fn block_access(&mut self, inst: Inst) -> Option<()> {
        let context = self.machine.context;
        let call = self.body.as_call(context, inst)?;
        let handler: Handler = match call.intrinsic(context)? {
            Intrinsic::LifetimeStart => fast::memory::mark_lifetime::<true>,
            Intrinsic::LifetimeEnd => fast::memory::mark_lifetime::<false>,
            Intrinsic::Memcpy => fast::memory::copy_block::<false>,
            Intrinsic::Memmove => fast::memory::copy_block::<true>,
            Intrinsic::Memset => fast::memory::fill_block,
            _ => return None,
        };
        let sources: Vec<Source> =
            call.arguments.iter().take(3).map(|&argument| self.source(argument)).collect::<Option<_>>()?;
        let align =
            |index| context.parameter_attributes(call.site.attributes, index).align().map_or(1, ir::Align::bytes);
        let pointers = call.arguments.iter().take(2).filter(|&&argument| self.type_of(argument).is_pointer()).count();
        let (least, most) = ((0..pointers).map(align).min()?, (0..pointers).map(align).max()?);
        if least != most {
            for (index, &source) in sources.iter().enumerate().take(pointers) {
                self.checks(&bezoar_semantics::Promise::aligned(align(index)), ir::Type::PTR, source);
            }
        }
        self.push(handler, Source::default(), &sources).targets[0] = i32::try_from(least - 1).ok()?;
        Some(())
    }
}
