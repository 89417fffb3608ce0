//! The value of the `memory` attribute.

keywords! {
    /// As a number, a set: 1 is reading and 2 writing.
    pub enum MemoryAccess {
        None = "none",
        Read = "read",
        Write = "write",
        ReadWrite = "readwrite",
    }
}

impl MemoryAccess {
    pub fn reads(self) -> bool {
        self as u8 & 1 != 0
    }

    pub fn writes(self) -> bool {
        self as u8 & 2 != 0
    }
}

keywords! {
    pub enum MemoryLocation {
        Argument = "argmem",
        Inaccessible = "inaccessiblemem",
        Errno = "errnomem",
        Other = "other",
        Target0 = "target_mem0",
        Target1 = "target_mem1",
    }
}

/// How a function may access each kind of memory: two bits for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(pub u64);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self::everywhere(MemoryAccess::ReadWrite);

    pub const fn everywhere(access: MemoryAccess) -> Self {
        Self(0b0101_0101_0101 * access as u64)
    }

    pub const fn with(self, location: MemoryLocation, access: MemoryAccess) -> Self {
        let shift = 2 * location as u64;
        Self(self.0 & !(3 << shift) | (access as u64) << shift)
    }

    pub fn at(self, location: MemoryLocation) -> MemoryAccess {
        MemoryAccess::ALL[(self.0 >> (2 * location as u64) & 3) as usize]
    }

    pub fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn may_read(self) -> bool {
        self.intersect(Self::everywhere(MemoryAccess::Read)) != Self::NONE
    }

    pub fn may_write(self) -> bool {
        self.intersect(Self::everywhere(MemoryAccess::Write)) != Self::NONE
    }
}
