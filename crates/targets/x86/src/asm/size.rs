//! The sizes of operands.

/// How many bytes an operand has, by Intel's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    /// Ten bytes: an x87 number.
    Tbyte,
    Xmmword,
    Ymmword,
    Zmmword,
    /// For instructions that only take an address, such as `lea`. Those accept any size.
    Unsized,
}

impl Size {
    pub(crate) const SIZED: [Self; 8] =
        [Self::Byte, Self::Word, Self::Dword, Self::Qword, Self::Tbyte, Self::Xmmword, Self::Ymmword, Self::Zmmword];

    #[inline]
    pub const fn bytes(self) -> u32 {
        [1, 2, 4, 8, 10, 16, 32, 64, 0][self as usize]
    }

    /// AT&T's letter for an integer of this size, if there is one.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Byte => "b",
            Self::Word => "w",
            Self::Dword => "l",
            Self::Qword | Self::Unsized => "q",
            _ => "",
        }
    }

    #[inline]
    pub fn of_bytes(bytes: u32) -> Option<Self> {
        Self::SIZED.into_iter().find(|size| size.bytes() == bytes)
    }
}
