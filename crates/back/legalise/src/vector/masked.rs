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
        let access = |(index, (is_on, lane)): (u32, (Term<'e>, Term<'e>))| {
            let own = match intrinsic {
                MaskedGather | MaskedScatter => pointer.lane(index),
                MaskedLoad | MaskedStore => pointer.offset(u64::from(index) * size),
                _ => {
                    let after = next.advance(is_on.fit(word) * size);
                    std::mem::replace(&mut next, after)
                }
            };
            match is_load {
                true => self.either(is_on, || own.load(lane.ty, UNALIGNED), || lane),
                false => self.either(is_on, || own.store(lane, UNALIGNED), || self.nothing()),
            }
        };
        let lanes: Terms = (0..).zip(self.lanes(mask).into_iter().zip(self.lanes(vector))).map(access).collect();
        Some(if is_load { self.vector_of(vector.ty, &lanes) } else { self.nothing() })
    }
}
