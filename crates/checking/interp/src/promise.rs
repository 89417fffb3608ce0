//! Checks a value against what attributes and metadata promise about it. A broken promise gives poison, or is
//! undefined behaviour.

use bezoar_ir::Type;
use bezoar_semantics::Promise;

use crate::Kind;
use crate::machine::Machine;
use crate::memory::{AccessKind, Family, State};
use crate::stop::{Result, bytes};
use crate::taint::Cause;
use crate::value::{Provenance, Slot, bits_of};

impl Machine<'_> {
    /// Turns what breaks the promise into poison, and reports that if the value must be defined.
    /// `role` is followed by "is poison".
    pub fn enforce(&mut self, promise: &Promise, ty: Type, slots: &mut [Slot], role: impl std::fmt::Display) -> Result {
        if !promise.is_kept_if_clean() {
            for (scalar, words) in self.process.shapes.of(ty).scalars() {
                let words = &mut slots[words];
                if let Some(name) = self.broken_part(promise, scalar, words) {
                    let witness = (words.len() == 1).then_some(words[0].bits);
                    let tag = self.process.taints.poison(self.thread.site, Cause::Promise(name), [witness, None]);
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
                pointer.provenance() == Provenance::UNKNOWN
                    && self.process.memory.foreign.allows(pointer.bits, size, AccessKind::Read)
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
