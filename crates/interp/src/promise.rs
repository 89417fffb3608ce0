//! What attributes and metadata promise about a value, and what follows when they are wrong.

use bezoar_ir::{AttachmentKind, AttributeKind, AttributeValue, Attributes, Body, Constant, Context, Inst, Type};
use bezoar_semantics::float::Float;
use bumpalo::Bump;

use crate::Kind;
use crate::general::bits_of;
use crate::machine::Machine;
use crate::memory::{Family, Record, State, Use};
use crate::stop::{Result, bytes};
use crate::taint::Cause;
use crate::value::{Provenance, Slot, low_bits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Promise<'m> {
    noundef: bool,
    nonnull: bool,
    /// The bits that are clear in an aligned address.
    misalignment: u64,
    dereferenceable: u64,
    dereferenceable_or_null: u64,
    /// The classes of `nofpclass`.
    excluded_classes: u64,
    /// Each from its first value up to, and not with, its second. None means any value.
    ranges: &'m [[Constant; 2]],
}

impl<'m> Promise<'m> {
    pub fn of_attributes(attributes: &Attributes, arena: &'m Bump) -> Self {
        let number = |kind| attributes.number(kind).unwrap_or(0);
        // The alignment of a `byval` parameter is that of the copy.
        let align = attributes.align().filter(|_| !attributes.has(AttributeKind::ByVal));
        Self {
            noundef: attributes.has(AttributeKind::NoUndef),
            nonnull: attributes.has(AttributeKind::NonNull),
            misalignment: align.map_or(0, |align| align.bytes() - 1),
            dereferenceable: number(AttributeKind::Dereferenceable),
            dereferenceable_or_null: number(AttributeKind::DereferenceableOrNull),
            excluded_classes: number(AttributeKind::NoFpClass),
            ranges: match attributes.value(AttributeKind::Range) {
                Some(&AttributeValue::Range(first, end)) => arena.alloc([[first, end]]),
                _ => &[],
            },
        }
    }

    pub fn of_metadata(context: &Context, body: &Body, inst: Inst, arena: &'m Bump) -> Self {
        let constants = |kind| {
            let operands = body.attachment(inst, kind).and_then(|node| context.metadata.as_tuple(node));
            operands.into_iter().flatten().filter_map(|&operand| context.metadata.as_constant(operand?))
        };
        let number = |kind| constants(kind).find_map(|constant| context.as_u64(constant)).unwrap_or(0);
        let ends: Vec<_> = constants(AttachmentKind::RANGE).collect();
        Self {
            noundef: body.attachment(inst, AttachmentKind::NOUNDEF).is_some(),
            nonnull: body.attachment(inst, AttachmentKind::NONNULL).is_some(),
            misalignment: number(AttachmentKind::ALIGN).saturating_sub(1),
            dereferenceable: number(AttachmentKind::DEREFERENCEABLE),
            dereferenceable_or_null: number(AttachmentKind::DEREFERENCEABLE_OR_NULL),
            excluded_classes: 0,
            ranges: arena.alloc_slice_copy(ends.as_chunks().0),
        }
    }

pub fn aligned(bytes: u64) -> Self {
Self { misalignment: bytes - 1, ..Self::default() }
}

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether every clean value keeps the promise.
    pub fn is_kept_if_clean(&self) -> bool {
        Self { noundef: false, ..*self }.is_empty()
    }



    /// A quick test for values of type `ty`. If there is none, it lets no value pass.
    pub fn check(&self, context: &Context, ty: Type) -> Check {
        let mut check = Check {
            least: (self.nonnull || self.dereferenceable > 0).into(),
            span: u64::MAX,
            mask: u64::MAX,
            misalignment: self.misalignment,
            dereferenceable: self.dereferenceable.max(self.dereferenceable_or_null),
        };
        check.span -= check.least;
        if ty.is_composite() || context.bit_size(ty) > 64 || self.excluded_classes != 0 {
            return Check { least: 1, span: 0, misalignment: 1, ..check };
        }
        if let Some(range) = self.ranges.first() {
            let [first, end] = range.map(|end| context.as_u64(end).unwrap_or(0));
            check.mask = low_bits(context.bit_size(ty) as u32);
            (check.least, check.span) = (first, end.wrapping_sub(first).wrapping_sub(1) & check.mask);
        }
        check
    }
}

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
    pub fn enforce(&mut self, promise: &Promise<'_>, ty: Type, slots: &mut [Slot], role: impl std::fmt::Display) -> Result {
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
                let size = promise.dereferenceable.max(if pointer.bits == 0 { 0 } else { promise.dereferenceable_or_null });
                self.require_dereferenceable(pointer, size, &role)
            }
            _ => Ok(()),
        }
    }

    fn broken_part(&self, promise: &Promise<'_>, scalar: Type, words: &[Slot]) -> Option<&'static str> {
        let context = self.context;
        if !words.iter().all(|word| word.is_clean()) {
            return None;
        }
        if scalar.is_pointer() {
            let is_misaligned = words[0].bits & promise.misalignment != 0;
            return (promise.nonnull && words[0].bits == 0).then_some("nonnull").or(is_misaligned.then_some("align"));
        }
        let bits = bits_of(context.bit_size(scalar) as u32, words.iter().map(|word| word.bits));
        if let Some(kind) = scalar.float_kind() {
            return Float { kind, bits: &bits }.is_in_class(promise.excluded_classes).bit(0).then_some("nofpclass");
        }
        let holds = |range: &[Constant; 2]| match range.map(|end| context.as_int(end)) {
            [Some(first), Some(end)] => bits.sub(&first).compare_unsigned(&end.sub(&first)).is_lt(),
            _ => true,
        };
        (!promise.ranges.is_empty() && !promise.ranges.iter().any(holds)).then_some("range")
    }

    pub fn require_dereferenceable(&mut self, pointer: Slot, size: u64, role: &dyn std::fmt::Display) -> Result {
        if size == 0 {
            return Ok(());
        }
        let record = self.allocation_of(pointer);
        let holds = match record {
            Some(record) => record.family == Family::Missing || record.state != State::Dead && record.spans(pointer.bits, size),
            None => pointer.provenance() == Provenance::UNKNOWN && self.memory.foreign.allows(pointer.bits, size, Use::Read),
        };
        if holds {
            return Ok(());
        }
        self.undefined(Kind::Attribute, |machine| {
            let problem = format!("{role} must be dereferenceable for {}, but", bytes(size));
            match record {
                Some(record) if record.state == State::Dead => machine.with_history(problem + " its allocation has ended", &record),
                Some(record) => {
                    let offset = pointer.bits.wrapping_sub(record.start) as i64;
                    machine.with_history(format!("{problem} is at offset {offset} of its allocation"), &record)
                }
                None => format!("{problem} no allocation is at {:#x}", pointer.bits).into(),
            }
        })
    }
}
