//! What `--version` prints when bezoar stands in for one of LLVM's tools.

/// Build systems ask a tool for its version to learn which IR it takes. They look for `LLVM version`, or for the first
/// number, some of them on the second line.
pub const OF_LINK: &str =
    concat!("(bezoar):\n  compatible with LLVM version 22.1.0\n  bezoar version ", env!("CARGO_PKG_VERSION"));
