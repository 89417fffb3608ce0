//! What follows when attributes and metadata are wrong about a value.

use bezoar_ir::{Context, Type};
use bezoar_semantics::Promise;

use crate::Kind;
use crate::general::bits_of;
use crate::machine::Machine;
use crate::memory::{Family, Record, State, Use};
use crate::stop::{Result, bytes};
use crate::taint::Cause;
use crate::value::{Provenance, Slot, low_bits};

/// Passes only values that keep a [`Promise`], though not all of them.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    least: u64,
    span: u64,
    mask: u64,
    misalignment: u64,
    dereferenceable: u64,
}

impl Check {
    /// A quick test for values of type `ty`. If there is none, it lets no value pass.
    pub fn new(promise: &Promise, context: &Context, ty: Type) -> Self {
        let mut check = Self {
            least: (promise.nonnull || promise.dereferenceable > 0).into(),
            span: u64::MAX,
            mask: u64::MAX,
            misalignment: promise.misalignment,
            dereferenceable: promise.dereferenceable.max(promise.dereferenceable_or_null),
        };
        check.span -= check.least;
        if ty.is_composite() || context.bit_size(ty) > 64 || promise.excluded_classes != 0 {
            return Self { least: 1, span: 0, misalignment: 1, ..check };
        }
        if let Some(range) = promise.ranges.first() {
            let [first, end] = range.map(|end| context.as_u64(end).unwrap_or(0));
            check.mask = low_bits(context.bit_size(ty) as u32);
            (check.least, check.span) = (first, end.wrapping_sub(first).wrapping_sub(1) & check.mask);
        }
        check
    }

    /// `slot` is clean.
    #[inline(always)]
    pub fn passes(&self, slot: Slot) -> bool {
        if slot.bits.wrapping_sub(self.least) & self.mask > self.span || slot.bits & self.misalignment != 0 {
            return false;
        }
        self.dereferenceable == 0 || {
            let record = Record::of(slot.mark);
            record.key == slot.mark && record.spans(slot.bits, self.dereferenceable)
        }
    }
}

impl Machine<'_> {
    /// Turns what breaks the promise into poison, and objects to what may not be. `role` is followed by "is poison".
    pub fn enforce(&mut self, promise: &Promise, ty: Type, slots: &mut [Slot], role: impl std::fmt::Display) -> Result {
        if !promise.is_kept_if_clean() {
            for (scalar, words) in self.shapes.of(ty).scalars() {
                let words = &mut slots[words];
                if let Some(name) = self.broken_part(promise, scalar, words) {
                    let witness = (words.len() == 1).then_some(words[0].bits);
                    let tag = self.taints.poison(self.site, Cause::Promise(name), [witness, None]);
                    words.iter_mut().for_each(|word| *word = word.with_tag(tag));
                }
            }
        }
        if promise.noundef || promise.dereferenceable > 0 {
            self.require_defined(slots, format_args!("{role} may not be undefined, but is"))?;
        }
        match *slots {
            [pointer] if pointer.is_clean() => {
                let size =
                    promise.dereferenceable.max(if pointer.bits == 0 { 0 } else { promise.dereferenceable_or_null });
                self.require_dereferenceable(pointer, size, &role)
            }
            _ => Ok(()),
        }
    }

    fn broken_part(&self, promise: &Promise, scalar: Type, words: &[Slot]) -> Option<&'static str> {
        let context = self.context;
        if !words.iter().all(|word| word.is_clean()) {
            return None;
        }
        let bits = bits_of(context.bit_size(scalar) as u32, words.iter().map(|word| word.bits));
        promise
            .breaches(context, scalar, &bits)
            .into_iter()
            .find_map(|(name, is_broken)| is_broken.bit(0).then_some(name))
    }

    pub fn require_dereferenceable(&mut self, pointer: Slot, size: u64, role: &dyn std::fmt::Display) -> Result {
        if size == 0 {
            return Ok(());
        }
        let record = self.allocation_of(pointer);
        let holds = match record {
            Some(record) => {
                record.family == Family::Missing || record.state != State::Dead && record.spans(pointer.bits, size)
            }
            None => {
                pointer.provenance() == Provenance::UNKNOWN && self.memory.foreign.allows(pointer.bits, size, Use::Read)
            }
        };
        if holds {
            return Ok(());
        }
        self.undefined(Kind::Attribute, |machine| {
            let problem = format!("{role} must be dereferenceable for {}, but", bytes(size));
            match record {
                Some(record) if record.state == State::Dead => {
                    machine.with_history(problem + " its allocation has ended", &record)
                }
                Some(record) => {
                    let offset = pointer.bits.wrapping_sub(record.start) as i64;
                    machine.with_history(format!("{problem} is at offset {offset} of its allocation"), &record)
                }
                None => format!("{problem} no allocation is at {:#x}", pointer.bits).into(),
            }
        })
    }
}
