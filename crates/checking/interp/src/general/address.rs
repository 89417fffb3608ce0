//! `getelementptr`, with what `inbounds` says about allocations.

use bezoar_ir::{Flags, Int, Step, Type};
use bezoar_semantics::address::Walk;
use bezoar_semantics::{Concrete, Lane, Poison, PoisonReason};
use smallvec::SmallVec;

use crate::machine::Machine;
use crate::memory::{Family, Record, State};
use crate::stop::Result;
use crate::taint::Cause;
use crate::value::{Provenance, Slot, Slots, Tag, TypedValue};

impl Machine<'_> {
    pub(super) fn element_address(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        operands: &[TypedValue],
    ) -> Result<Slots> {
        let domain = Concrete::default();
        let (base, indices) = operands.split_first().expect("a base");
        let steps: SmallVec<[Step; 4]> = self.context.steps(source, indices.iter().map(|index| index.value)).collect();
        let lanes: SmallVec<[_; 4]> = indices.iter().map(|index| self.lanes(index)).collect();
        let one = Lane::clean(&domain, Int::new(64, 1));
        let mut result = Slots::new();
        for lane in 0..self.slot_count(ty)? as usize {
            let pointer = base.slots[lane % base.slots.len()];
            let poison = self.process.taints.is_poison(pointer).then_some(Poison::Given(pointer.tag().0));
            let mut walk = Walk::new(&domain, flags, Lane { bits: Int::new(64, pointer.bits.into()), poison });
            let bounds = self.bounds(pointer);
            let (mut stays_inside, mut moves) = (bounds.contains(&pointer.bits), false);
            for (step, index) in steps.iter().zip(&lanes) {
                let index = &index[lane % index.len()];
                match *step {
                    Step::Field { offset } => walk.step(&one, offset),
                    Step::Element { stride, .. } => walk.step(index, stride),
                }
                moves |= !walk.offset.is_zero();
                stays_inside &= bounds.contains(&(walk.address.bits.low_bits() as u64));
            }
            let address = Slot::pointer(walk.address.bits.low_bits() as u64, pointer.provenance());
            let is_out_of_bounds = flags.contains(Flags::INBOUNDS) && moves && !stays_inside;
            let tag = match (walk.address.poison, self.undefined_part(operands, lane)) {
                (Some(Poison::Given(tag)), _) => Tag(tag),
                (_, Some(origin)) => self.process.taints.spread(origin, u64::MAX),
                (Some(Poison::Made(reason)), _) => self.poison_address(reason, pointer, address),
                _ if is_out_of_bounds => self.poison_address(PoisonReason::OutOfBounds, pointer, address),
                _ => Tag::CLEAN,
            };
            result.push(address.with_tag(tag));
        }
        Ok(result)
    }

    /// The addresses that are in bounds for a pointer. Those of an allocation that has ended still are.
    fn bounds(&self, pointer: Slot) -> std::ops::RangeInclusive<u64> {
        let own = Record::find(pointer.provenance());
        let record = own.filter(|own| own.state != State::Dead).or_else(|| own.and(self.allocation_of(pointer)));
        match record.filter(|record| record.family != Family::Missing) {
            Some(record) => record.start..=record.end,
            None if pointer.bits == 0 && pointer.provenance() == Provenance::UNKNOWN => 0..=0,
            None => 1..=u64::MAX,
        }
    }

    fn undefined_part(&self, operands: &[TypedValue], lane: usize) -> Option<Tag> {
        let own = |operand: &TypedValue| {
            operand.slots[if operand.ty.is_composite() { lane % operand.slots.len() } else { 0 }]
        };
        operands.iter().map(own).find(|&slot| self.process.taints.undefined_bits(slot) != 0).map(Slot::tag)
    }

    fn poison_address(&mut self, reason: PoisonReason, from: Slot, to: Slot) -> Tag {
        self.process.taints.poison(
            self.thread.site,
            Cause::Operation(reason),
            [Some(from.bits), Some(to.bits.wrapping_sub(from.bits))],
        )
    }
}
