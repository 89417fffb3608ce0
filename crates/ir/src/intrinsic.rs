//! Intrinsic functions.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// Any other name that starts with `llvm.`.
    Other,
}

impl Intrinsic {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        name.starts_with(b"llvm.").then_some(Self::Other)
    }
}
