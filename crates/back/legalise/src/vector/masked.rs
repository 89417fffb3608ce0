//! `llvm.masked.*`: a branch around the access of each lane.

use crate::prelude::*;

const UNALIGNED: Access = Access::plain(Align::ONE);

impl<'e> Expander<'e> {
    pub(super) fn masked(&'e self, intrinsic: Intrinsic, operands: &[Term<'e>]) -> Option<Term<'e>> {
        use Intrinsic::*;
        let (is_load, pointer, mask, vector) = match (intrinsic, operands) {
            (MaskedLoad | MaskedGather | MaskedExpandload, &[pointer, mask, others]) => (true, pointer, mask, others),
            (MaskedStore | MaskedScatter | MaskedCompressstore, &[vector, pointer, mask]) => {
                (false, pointer, mask, vector)
            }
            _ => return None,
        };
        if !vector.width().is_multiple_of(8) {
            return None;
        }
        let (size, word) = (u64::from(vector.width() / 8), self.legality.registers.word);
        let mut next = pointer;
        let (is_on, lane) = (self.mask_reader(mask), self.lane_reader(vector));
        let access = |index: u32| {
            let (is_on, start) = (is_on(index), next);
            if matches!(intrinsic, MaskedExpandload | MaskedCompressstore) {
                next = next.advance(is_on.fit(word) * size);
            }
            let own = || match intrinsic {
                MaskedGather | MaskedScatter => pointer.lane(index),
                MaskedLoad | MaskedStore => pointer.offset(u64::from(index) * size),
                _ => start,
            };
            match is_load {
                true => self.either(is_on, || own().load(vector.lane_type(), UNALIGNED), || lane(index)),
                false => self.either(is_on, || own().store(lane(index), UNALIGNED), || self.nothing()),
            }
        };
        let lanes: Terms = (0..vector.lane_count()).map(access).collect();
        Some(if is_load { self.vector_of(vector.ty, &lanes) } else { self.nothing() })
    }

    /// Gives each lane only when it is asked for, so that they need not all be kept in registers.
    fn lane_reader(&'e self, vector: Term<'e>) -> impl Fn(u32) -> Term<'e> {
        let is_in_registers = self.legality.register_type(vector.ty).is_some();
        let parts = if is_in_registers { self.narrowest_registers(vector) } else { self.lanes(vector) };
        move |index| {
            let (part, own) = (parts[(index / parts[0].lane_count()) as usize], index % parts[0].lane_count());
            if is_in_registers { part.lane(own) } else { part }
        }
    }

    /// The same for a mask, which is best read from the bits of an integer.
    fn mask_reader(&'e self, mask: Term<'e>) -> impl Fn(u32) -> Term<'e> {
        let bits = if mask.value.as_constant().is_none() { self.mask_bits(mask) } else { None };
        let pieces = bits.unwrap_or_else(|| self.lanes(mask).into_iter().map(|lane| (lane, 1)).collect());
        let (each, pieces): (_, Terms) = (pieces[0].1, pieces.iter().map(|piece| self.padded(piece.0)).collect());
        move |index| {
            let piece = pieces[(index / each) as usize];
            if each == 1 { piece } else { (piece & Int::new(piece.width(), 1).shl(index % each)).differs(0) }
        }
    }
}
