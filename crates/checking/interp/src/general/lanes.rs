//! Converts between slots and the lanes that `bezoar_semantics` computes on.

use bezoar_ir::{Int, Type};
use bezoar_semantics::{Concrete, Lane, Lanes, Poison};
use smallvec::SmallVec;

use crate::machine::Machine;
use crate::taint::Cause;
use crate::value::{Slot, Slots, Tag, TypedValue, bits_of, words_of};

/// The undefined bits of each lane.
pub type Masks = SmallVec<[Int; 1]>;

impl Machine<'_> {
    /// The width and the slots of each scalar.
    fn scalars<'a>(&mut self, ty: Type, slots: &'a [Slot]) -> SmallVec<[(u32, &'a [Slot]); 1]> {
        let context = self.context;
        if !ty.is_composite() {
            return if slots.is_empty() { SmallVec::new() } else { [(context.bit_size(ty) as u32, slots)].into() };
        }
        self.process
            .shapes
            .of(ty)
            .scalars()
            .map(|(scalar, words)| (context.bit_size(scalar) as u32, &slots[words]))
            .collect()
    }

    pub(super) fn lanes(&mut self, operand: &TypedValue) -> Lanes<Concrete> {
        let lanes = self.scalars(operand.ty, &operand.slots).into_iter().map(|(width, words)| Lane {
            bits: bits_of(width, words.iter().map(|word| word.bits)),
            poison: self.process.taints.is_poison(words[0]).then(|| Poison::Given(words[0].tag().0)),
        });
        lanes.collect()
    }

    pub(super) fn masks(&mut self, operand: &TypedValue) -> Masks {
        let scalars = self.scalars(operand.ty, &operand.slots).into_iter();
        scalars
            .map(|(width, words)| bits_of(width, words.iter().map(|&word| self.process.taints.undefined_bits(word))))
            .collect()
    }

    /// `undefined` has the masks of the lanes and their origin. New poison remembers the same lane of `operands`.
    pub(super) fn slots(
        &mut self,
        lanes: &[Lane<Concrete>],
        undefined: Option<(Masks, Tag)>,
        operands: &[Lanes<Concrete>],
    ) -> Slots {
        let mut slots = Slots::new();
        for (index, lane) in lanes.iter().enumerate() {
            let start = slots.len();
            slots.extend(words_of(&lane.bits).map(Slot::number));
            let tag = match (lane.poison, &undefined) {
                (Some(Poison::Given(tag)), _) => Tag(tag),
                (Some(Poison::Made(reason)), _) => {
                    let witness = |operand: usize| {
                        let lane = operands.get(operand)?.get(index).filter(|lane| lane.bits.width() <= 64)?;
                        lane.bits.to_u64()
                    };
                    self.process.taints.poison(self.thread.site, Cause::Operation(reason), [0, 1].map(witness))
                }
                (None, Some((masks, origin))) => {
                    for (slot, mask) in slots[start..].iter_mut().zip(words_of(&masks[index])) {
                        *slot = slot.with_tag(self.process.taints.spread(*origin, mask));
                    }
                    continue;
                }
                (None, None) => continue,
            };
            slots[start..].iter_mut().for_each(|slot| *slot = slot.with_tag(tag));
        }
        slots
    }
}
