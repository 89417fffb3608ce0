//! What attributes and metadata promise about a value: `noundef`, `nonnull`, `align`, `range` and the like.

use bezoar_ir::{AttachmentKind, AttributeKind, AttributeValue, Attributes, Body, Constant, Context, Inst, Int, Type};
use smallvec::{SmallVec, smallvec};

use crate::Bits;
use crate::float::Float;

/// Only the caller knows allocations and undef, so it sees to `noundef` and `dereferenceable` itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Promise {
    pub noundef: bool,
    pub nonnull: bool,
    /// The bits that are clear in an aligned address.
    pub misalignment: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The classes of `nofpclass`.
    pub excluded_classes: u64,
    /// Each from its first value up to, and not with, its second. None means any value.
    pub ranges: SmallVec<[[Constant; 2]; 1]>,
}

impl Promise {
    pub fn of_attributes(attributes: &Attributes) -> Self {
        let number = |kind| attributes.number(kind).unwrap_or(0);
        // The alignment of a `byval` parameter is that of the copy.
        let align = if attributes.has(AttributeKind::ByVal) { None } else { attributes.align() };
        Self {
            noundef: attributes.has(AttributeKind::NoUndef),
            nonnull: attributes.has(AttributeKind::NonNull),
            misalignment: align.map_or(0, |align| align.bytes() - 1),
            dereferenceable: number(AttributeKind::Dereferenceable),
            dereferenceable_or_null: number(AttributeKind::DereferenceableOrNull),
            excluded_classes: number(AttributeKind::NoFpClass),
            ranges: match attributes.value(AttributeKind::Range) {
                Some(&AttributeValue::Range(first, end)) => [[first, end]].into(),
                _ => SmallVec::new(),
            },
        }
    }

    pub fn of_metadata(context: &Context, body: &Body, inst: Inst) -> Self {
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
            ranges: ends.as_chunks().0.into(),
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
        Self { noundef: false, ..self.clone() }.is_empty()
    }

    /// The parts of the promise that make a scalar poison, each by its name and with whether `bits` break it.
    pub fn breaches<B: Bits>(&self, context: &Context, scalar: Type, bits: &B) -> SmallVec<[(&'static str, B); 2]> {
        if scalar.is_pointer() {
            let is_misaligned = bits.and(&bits.constant(Int::new(bits.width(), self.misalignment.into()))).is(0).not();
            return [("nonnull", bits.is(0).and(&bits.truth(self.nonnull))), ("align", is_misaligned)].into();
        } else if let Some(kind) = scalar.float_kind() {
            if self.excluded_classes == 0 {
                return SmallVec::new();
            }
            return smallvec![("nofpclass", Float { kind, bits }.is_in_class(self.excluded_classes))];
        }
        let holds = |range: &[Constant; 2]| match range.map(|end| context.as_int(end)) {
            [Some(first), Some(end)] => {
                bits.minus(&bits.constant(first.clone())).below(&bits.constant(end.sub(&first)))
            }
            _ => bits.truth(true),
        };
        self.ranges
            .iter()
            .map(holds)
            .reduce(|any, other| any.or(&other))
            .map(|any| ("range", any.not()))
            .into_iter()
            .collect()
    }
}
