//! Models an input as an arbitrary set of values, from which each use picks a member.
//!
//! The members are the values of an uninterpreted function, and a use chooses the index to apply it to. All lanes of a
//! value, and all bytes of one read, share an index. This is the encoding of [`Inputs::AnySet`].

use super::Encoder;
use super::undef::replaced;
use crate::fingerprint::hash_of;
use crate::model::{Byte, Inputs, Mode, Pointer};
use crate::term::{ChoiceKind, Term};

/// The width of an index into the members of a set. There are fewer terms than indices, and so fewer uses.
pub const INDEX_WIDTH: u32 = 22;
/// The origins of the indices that stand in memory until a byte is loaded or copied, or is compared.
const UNREAD: u64 = 0;
const PROBED: u64 = 1;

impl<'t> Encoder<'t> {
    /// A new choice among the members of an input.
    pub fn member_index(&self, origin: u64) -> Term<'t> {
        self.environment.extremes.borrow_mut().insert(origin, [self.pool.number(INDEX_WIDTH, 0); 2]);
        self.undef_choice(origin, INDEX_WIDTH)
    }

    /// Stands for the choice among the members of memory that a read will make.
    pub fn pending_index(&self, is_probed: bool) -> Term<'t> {
        let origin = if is_probed { PROBED } else { UNREAD };
        self.environment.extremes.borrow_mut().insert(origin, [self.pool.number(INDEX_WIDTH, 0); 2]);
        self.domain.named(ChoiceKind::Undef, origin, u32::MAX, INDEX_WIDTH)
    }

    /// A member of any set at all: an uninterpreted function of the index, and of what `plain` depends on.
    pub fn member(&self, plain: Term<'t>, index: Term<'t>) -> Term<'t> {
        self.pool.make(plain.kind.clone(), plain.width, &[&plain.operands[..], &[index]].concat())
    }

    /// What one of the two readings of a probed byte sees.
    pub fn probed(&self, reading: usize, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        if self.environment.mode != Mode::Exact(Inputs::AnySet) {
            return self.reused(terms);
        }
        replaced(terms, |choice, term| match choice.origin {
            PROBED => self.environment.probed_indices()[reading],
            origin => self.domain.fresh(ChoiceKind::Undef, origin, term.width),
        })
    }

    /// Makes the bytes that are read at once from `start` one use of memory, and of the values that were stored there.
    pub fn read_together(&self, start: Pointer<'t>, bytes: &mut [Byte<'t>]) {
        if self.environment.mode == Mode::Lockstep {
            return;
        }
        let terms: Vec<_> = bytes.iter().flat_map(|byte| [byte.bits, byte.poison]).collect();
        let terms = replaced(&terms, |choice, term| match choice.origin {
            UNREAD => self.member_index(hash_of(start)),
            origin => self.domain.fresh(ChoiceKind::Undef, origin, term.width),
        });
        for (byte, &[bits, poison]) in bytes.iter_mut().zip(terms.as_chunks().0) {
            (byte.bits, byte.poison) = (bits, poison);
        }
    }
}
