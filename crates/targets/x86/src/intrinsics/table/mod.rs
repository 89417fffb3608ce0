//! The table of intrinsics, and the notation that it is written in.
//!
//! A group of rows shares an effect, its widths and a signature:
//!
//! ```text
//! Pure [128: SSE2 "sse2.$", 256: AVX2 "avx2.$"] (A.tied(), A) -> (B) { Psadbw I8 I64 "psad.bw", ... }
//! ```
//!
//! The brackets list the widths, with the features that each needs and a pattern for the name after `llvm.x86.`. In a
//! pattern, `$` stands for a row's stem and `#` for the width. Width 0 is for instructions on scalars. An AVX-512
//! extension also needs VL at 128 and 256 bits.
//!
//! A row gives the mnemonic, the lane types of `A` and `B`, and either one stem or one for each width, with `-` for
//! none. With AVX, an SSE mnemonic stands for its twin. Where two entries have one name, the first whose features are
//! there is taken.

macro_rules! intrinsics {
    ($(
        $effect:ident [$($($width:literal)+: $($feature:ident)* $pattern:literal),+]
        ($($parameter:expr),*) -> ($($result:expr),*)
        { $($mnemonic:ident $($lane:ident)* $stems:literal,)+ }
    )*) => {
        pub static GROUPS: &[Group] = &[$(Group {
            effect: Effect::$effect,
            spellings: &[$(Spelling {
                widths: &[$($width),+],
                features: Features::empty()$(.union(Features::$feature))*,
                pattern: $pattern,
            }),+],
            parameters: &[$($parameter),*],
            results: &[$($result),*],
            rows: &[$(Row { mnemonic: Mnemonic::$mnemonic, lanes: &[$(Type::$lane),*], stems: $stems }),+],
        }),*];
    };
}

mod conversions;
mod cryptography;
mod float;
mod general;
mod integer;
mod internal;
mod memory;
mod mmx;
mod notation;

pub(super) use self::internal::GROUPS as INTERNAL;
use super::group::Group;

/// Those of LLVM's intrinsics.
pub(super) fn groups() -> impl Iterator<Item = &'static Group> {
    let files = [
        integer::GROUPS,
        float::GROUPS,
        conversions::GROUPS,
        cryptography::GROUPS,
        memory::GROUPS,
        general::GROUPS,
        mmx::GROUPS,
    ];
    files.into_iter().flatten()
}
