//! The quick test that the fast paths make of a value with attributes or metadata, such as `nonnull` or `!range`.

use bezoar_ir::{Context, Type};
use bezoar_semantics::Promise;

use crate::memory::Record;
use crate::value::{Slot, low_bits};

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
