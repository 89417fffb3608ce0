//! `llvm.is.fpclass`: each class is a range of magnitudes.

use super::format::Format;
use crate::prelude::*;

const SIGNALLING: u64 = 1;
const QUIET: u64 = 2;

pub(super) fn is_in_class(value: Term<'_>, classes: u64) -> Term<'_> {
    let (format, bits) = (Format::of(value), value.bits());
    let magnitude = bits & Int::signed_max(format.width);
    let (one, infinity) = (Int::new(format.width, 1), format.infinity());
    let first_quiet = infinity.or(&one.shl(format.precision - 2));
    let starts = [
        Int::zero(format.width),
        one.clone(),
        format.with_exponent(1),
        infinity.clone(),
        infinity.add(&one),
        first_quiet,
        Int::signed_min(format.width),
    ];
    // For each range, the bits that ask for it when it is positive and when it is negative.
    let masks = [(0x40, 0x20), (0x80, 0x10), (0x100, 0x8), (0x200, 0x4), (SIGNALLING, SIGNALLING), (QUIET, QUIET)];
    let never = value.expander.zero(value.with_width(1));
    starts.windows(2).zip(masks).fold(never, |so_far, (range, (positive, negative))| {
        let (tested, start) = match (classes & positive != 0, classes & negative != 0) {
            (false, false) => return so_far,
            (true, true) => (magnitude, range[0].clone()),
            (true, false) => (bits, range[0].clone()),
            (false, true) => (bits, range[0].or(&Int::signed_min(format.width))),
        };
        so_far | (tested - start).below(range[1].sub(&range[0]))
    })
}
