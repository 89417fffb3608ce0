//! Encodes loads, stores and the memory intrinsics: when they are defined, and how values are laid out in bytes.

use bezoar_ir::{Context, Inst, Type, Value};
use bezoar_semantics::{Bits, Lane, lane_count, repack};

use super::Encoder;
use super::based_on::{Access, Escape};
use crate::analysis::scalar_types;
use crate::fingerprint::hash_of;
use crate::model::{Ambiguity, Byte, Mode, Pointer, Scalar, Scalars};
use crate::stop::{Result, unsupported};
use crate::term::Term;

/// The offsets and types of the parts that fill bytes of their own: scalars, and vectors whose lanes share bytes.
fn parts(context: &Context, ty: Type, offset: u64, found: &mut Vec<(u64, Type)>) {
    let lane_width = context.as_vector(ty).map(|vector| context.bit_size(vector.element));
    if !ty.is_composite() || lane_width.is_some_and(|width| width % 8 != 0) {
        return found.push((offset, ty));
    }
    for index in 0..if lane_count(context, ty) == 0 { 0 } else { context.element_count(ty) } {
        let distance = lane_width.map_or_else(|| context.element_offset(ty, index), |width| index * width / 8);
        parts(context, context.element_type(ty, index).expect("an index within the count"), offset + distance, found);
    }
}

impl<'t> Encoder<'t> {
    fn parts_of(&self, ty: Type) -> Result<Vec<(u64, Type)>> {
        let mut found = Vec::new();
        scalar_types(self.context, ty).map(|_| parts(self.context, ty, 0, &mut found))?;
        if self.context.store_size(ty) > 1 << 16 { unsupported("an access of this size") } else { Ok(found) }
    }

    /// Notes what makes an access undefined. Gives whether the object is on the stack and outside its lifetime.
    pub fn access(&mut self, pointer: Pointer<'t>, size: Term<'t>, align: u64, writes: bool) -> Term<'t> {
        let block = pointer.block;
        let no = size.truth(false);
        let happens = !size.is(0);
        // A stack object could have been placed where it is no better aligned than it has to be.
        let is_underaligned = self.of_local(block, no, |local, _| no.truth(!local.is_heap && local.align < align));
        // But code that can see the address may have tested it, or rounded it.
        let is_seen = self.of_local(block, no, |local, _| no.truth(!local.is_private()));
        if self.is_source() {
            self.overapproximate_if(
                happens & is_underaligned & is_seen,
                "the outcome may depend on where an allocation is placed",
            );
        }
        let is_misaligned =
            !(pointer.address & pointer.address.number(align as i64 - 1)).is(0) | is_underaligned & !is_seen;
        let is_dead = self.of_local(block, no, |_, state| !state.is_alive);
        let is_freed = self.is_freed(block);
        let is_barred = if writes { is_dead | self.is_read_only(block) } else { is_dead & !pointer.is_on_stack() };
        for condition in [!self.spans(pointer, size), is_misaligned, is_freed, is_barred] {
            self.undefined_if(happens & condition);
        }
        self.note_access(Access { pointer, size, writes });
        if self.info.restores_stack {
            self.underapproximate_if(
                happens & is_dead & pointer.is_on_stack(),
                "a stack object may be used after `llvm.stackrestore`",
            );
        }
        if !writes && self.environment.mode != Mode::Lockstep {
            let may_be_constant =
                if block.value().is_some() { no } else { !block.sign() & self.is_known_constant(block) };
            self.overapproximate_if(
                happens & may_be_constant,
                "a constant is read through a pointer that is not known to be to it",
            );
            self.overapproximate_if(happens & is_dead, "a stack object is read outside its lifetime");
        }
        is_dead
    }

    /// The metadata of an access is a claim about its address and about the bytes that it moves.
    fn note_metadata(&mut self, inst: Inst, pointer: Pointer<'t>, bytes: &[Byte<'t>], writes: bool) {
        if !self.body.attachments(inst).is_empty() {
            let operands: Vec<_> = [pointer.bits()].into_iter().chain(bytes.iter().map(Byte::meaning)).collect();
            self.claim_metadata(inst, &operands);
            self.note_alias_rules(inst, pointer, bytes.len() as u64, writes);
        }
    }

    pub fn load(&mut self, inst: Inst, pointer: Pointer<'t>, align: u64) -> Result<Scalars<'t>> {
        let ty = self.body[inst].ty;
        let parts = self.parts_of(ty)?;
        let size = self.context.store_size(ty);
        let is_dead = self.access(pointer, pointer.address.number(size as i64), align, false);
        let bytes = self.read_all(pointer, size, align)?;
        self.note_metadata(inst, pointer, &bytes, false);
        let mut lanes = Scalars::new();
        for (offset, part) in parts {
            if let Some(claim) = self.partial_claim(part) {
                self.claim(claim, &[pointer.plus(offset).address], "a load of a value that does not fill its bytes");
            }
            let mut whole =
                self.assemble(&bytes[offset as usize..][..self.context.store_size(part) as usize], part, lanes.len());
            whole.poison = whole.poison | is_dead;
            let count = lane_count(self.context, part) as usize;
            lanes.extend(repack(&self.domain, &[whole], count, self.context.data_layout().big_endian));
        }
        Ok(lanes)
    }

    /// Such a value may only be loaded from where it was stored at its own width.
    fn partial_claim(&self, ty: Type) -> Option<u64> {
        Some(self.context.bit_size(ty)).filter(|width| width % 8 != 0).map(|width| hash_of(("partial", width)))
    }

    /// The bits of a scalar, or of a vector whose lanes share bytes, which is this `lane` of what is loaded.
    pub fn assemble(&mut self, bytes: &[Byte<'t>], ty: Type, lane: usize) -> Scalar<'t> {
        let pool = self.pool;
        let width = self.context.bit_size(ty) as u32;
        let block = bytes[0].block;
        let is_uninitialised = pool.any(bytes.iter().map(|byte| byte.is_uninitialised));
        let undef = if is_uninitialised.is_zero() { None } else { Some(self.undef(lane, 8 * bytes.len() as u32)) };
        let mut ordered = bytes.to_vec();
        if self.context.data_layout().big_endian {
            ordered.reverse();
        }
        let value = |(index, byte): (u32, &Byte<'t>)| {
            undef.map_or(byte.bits, |undef| byte.is_uninitialised.pick(undef.extract(8 * index, 8), byte.bits))
        };
        let bits = (0..).zip(&ordered).map(value).reduce(|low, high| high.concat(&low));
        let mut bits = bits.expect("a scalar has bytes").extract(0, width);
        let is_punned = if ty.is_pointer() {
            let is_whole = pool.all(bytes.iter().map(|byte| byte.block.equals(&block)));
            let is_number = pool.any(bytes.iter().map(|byte| byte.is_number));
            let address = self.representative(bits);
            let mut own = is_whole.pick(block, block.number(0));
            if !is_number.is_zero() {
                let is_strict = self.environment.is_strict(Ambiguity::NumberAsPointer);
                own = is_number.pick(is_strict.pick(block.number(0), self.owner(address)), own);
            }
            bits = own.concat(&bits);
            (!is_whole | block.is(0) & !address.is(0)) & !is_uninitialised
        } else {
            pool.any(bytes.iter().map(|byte| !byte.block.is(0)))
        };
        self.overapproximate_if(is_punned, "memory is read as another kind of value than it holds");

        self.overapproximate_if(
            pool.truth(!width.is_multiple_of(8) && self.is_source()),
            "the source loads a value that does not fill its bytes",
        );
        let is_strictly_poison = is_uninitialised & self.environment.is_strict(Ambiguity::Uninitialised)
            | is_punned & pool.truth(!ty.is_pointer()) & self.environment.is_strict(Ambiguity::PointerAsNumber);
        Lane { bits, poison: pool.any(bytes.iter().map(|byte| byte.poison)) | is_strictly_poison }
    }

    /// Padding holds no value.
    pub fn bytes_of(&mut self, ty: Type, value: Value) -> Result<Vec<Byte<'t>>> {
        let context = self.context;
        let parts = self.parts_of(ty)?;
        let is_big_endian = self.context.data_layout().big_endian;
        let mut bytes = vec![Byte::uninitialised(self.pool); context.store_size(ty) as usize];
        if value == context.undef(ty).into() {
            return Ok(bytes);
        }
        let lanes = self.operand(value)?;
        let mut rest = &lanes[..];
        for (offset, part) in parts {
            let own = rest.split_off(..lane_count(context, part) as usize).expect("a value has all its lanes");
            let Lane { mut bits, poison } = repack(&self.domain, own, 1, is_big_endian).remove(0);
            let size = context.store_size(part) as u32;
            let block = if part.is_pointer() { Pointer::of(bits).block } else { bytes[0].block.number(0) };
            if bits.width < 8 * size {
                bits = self.undef(offset as usize, 8 * size - bits.width).concat(&bits);
            }
            for index in 0..size {
                let significance = if is_big_endian { size - 1 - index } else { index };
                bytes[offset as usize + index as usize] = Byte {
                    block,
                    is_number: poison.truth(!part.is_pointer()),
                    ..Byte::plain(bits.extract(8 * significance, 8), poison)
                };
            }
        }
        Ok(bytes)
    }

    pub fn store_value(&mut self, inst: Inst, pointer: Pointer<'t>, align: u64, value: Value) -> Result {
        let ty = self.body.type_of(self.context, value);
        let bytes = self.bytes_of(ty, value)?;
        self.note_metadata(inst, pointer, &bytes, true);
        self.note_stored(pointer, &bytes);
        for (offset, part) in self.parts_of(ty)? {
            if let Some(claim) = self.partial_claim(part) {
                self.record_source_claim(claim, &[pointer.plus(offset).address], self.pool.truth(true));
            }
        }
        self.access(pointer, pointer.address.number(bytes.len() as i64), align, true);
        for same in bytes.chunk_by(|first, second| first.block == second.block).filter(|same| !same[0].block.is_zero())
        {
            let [block, poison] = [same[0].block, same[0].poison].map(|term| self.representative(term));
            self.note_escape(Escape::Store, &[pointer.bits()], Pointer { block, ..pointer }, !poison);
            self.overapproximate_if(block.sign() & !poison, "the address of an allocation is stored");
            self.capture(block, !poison);
        }
        self.write(pointer, align, bytes);
        Ok(())
    }

    /// The start of a block, which has to be defined unless that is empty.
    fn block_start(&mut self, lane: &Scalar<'t>, size: Term<'t>, align: u64, writes: bool) -> Pointer<'t> {
        let pointer = Pointer::of(self.require_defined(lane, !size.is(0)).bits);
        let is_dead = self.access(pointer, size, align, writes);
        if !writes && !self.is_source() {
            self.underapproximate_if(is_dead, "a stack object is copied outside its lifetime");
        }
        pointer
    }

    /// A length of any width, as wide as an address. One that does not fit fits no object.
    pub fn length(&mut self, lane: &Scalar<'t>) -> Term<'t> {
        let length = self.require_defined(lane, self.pool.truth(true)).bits;
        let width = self.environment.address_width;
        let fits = length.fit(width, false).fit(length.width, false).equals(&length);
        fits.pick(length.fit(width, false), self.pool.number(width, 0).number(-1))
    }

    pub fn copy_block(&mut self, lanes: [&Scalar<'t>; 3], aligns: [u64; 2], may_overlap: bool) -> Result {
        let size = self.length(lanes[2]);
        let (to, from) =
            (self.block_start(lanes[0], size, aligns[0], true), self.block_start(lanes[1], size, aligns[1], false));
        let is_near = (to.address - from.address).below(&size) | (from.address - to.address).below(&size);
        self.undefined_if(
            size.truth(!may_overlap) & to.block.equals(&from.block) & is_near & to.address.differs(&from.address),
        );
        self.copy([to, from], size, aligns)
    }

    pub fn fill_block(&mut self, lanes: [&Scalar<'t>; 3], align: u64) {
        let size = self.length(lanes[2]);
        let to = self.block_start(lanes[0], size, align, true);
        self.fill(to, size, Byte::plain(lanes[1].bits.extract(0, 8), lanes[1].poison), align);
    }

    pub fn mark_lifetime(&mut self, lane: &Scalar<'t>, starts: bool) -> Result {
        let pointer = Pointer::of(lane.bits);
        match self.locals.iter().position(|local| local.block == pointer.block) {
            _ if lane.poison.is_all_ones() => {}
            Some(index) if index < self.state.locals.len() => {
                if starts {
                    self.claim_address_reuse(index);
                }
                self.state.locals[index].is_alive = self.pool.truth(starts);
                self.fill(pointer, self.locals[index].size, Byte::uninitialised(self.pool), 1);
            }
            _ => return unsupported("a lifetime marker on this pointer"),
        }
        Ok(())
    }
}
