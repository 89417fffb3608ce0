//! Registers and their names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::asm::Size;

/// A set of registers of one kind and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Byte,
    Word,
    Dword,
    Qword,
    /// `ah`, `ch`, `dh` and `bh`, numbered like the registers that hold them.
    HighByte,
    Xmm,
    Ymm,
    Zmm,
    /// `k0` to `k7`.
    Mask,
    Mmx,
    /// `tmm0` to `tmm7`.
    Tile,
    /// `st(0)` to `st(7)`.
    X87,
    Segment,
    Control,
    Debug,
    Rip,
}

impl Class {
    pub(crate) const ALL: [Self; 16] = [
        Self::Byte,
        Self::Word,
        Self::Dword,
        Self::Qword,
        Self::HighByte,
        Self::Xmm,
        Self::Ymm,
        Self::Zmm,
        Self::Mask,
        Self::Mmx,
        Self::Tile,
        Self::X87,
        Self::Segment,
        Self::Control,
        Self::Debug,
        Self::Rip,
    ];

    /// The names of the class's registers, by number.
    const fn names(self) -> &'static [&'static str] {
        macro_rules! names {
            ($($name:literal)* $(; $prefix:literal $suffix:literal: $($number:literal)*)?) => {
                &[$($name,)* $($(concat!($prefix, $number, $suffix)),*)?]
            };
        }
        macro_rules! vectors {
            ($prefix:literal) => {
                names!(; $prefix "": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
                    16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
            };
        }
        match self {
            Self::Byte => names!("al" "cl" "dl" "bl" "spl" "bpl" "sil" "dil"; "r" "b": 8 9 10 11 12 13 14 15),
            Self::Word => names!("ax" "cx" "dx" "bx" "sp" "bp" "si" "di"; "r" "w": 8 9 10 11 12 13 14 15),
            Self::Dword => names!("eax" "ecx" "edx" "ebx" "esp" "ebp" "esi" "edi"; "r" "d": 8 9 10 11 12 13 14 15),
            Self::Qword => names!("rax" "rcx" "rdx" "rbx" "rsp" "rbp" "rsi" "rdi"; "r" "": 8 9 10 11 12 13 14 15),
            Self::HighByte => names!("ah" "ch" "dh" "bh"),
            Self::Xmm => vectors!("xmm"),
            Self::Ymm => vectors!("ymm"),
            Self::Zmm => vectors!("zmm"),
            Self::Mask => names!(; "k" "": 0 1 2 3 4 5 6 7),
            Self::Mmx => names!(; "mm" "": 0 1 2 3 4 5 6 7),
            Self::Tile => names!(; "tmm" "": 0 1 2 3 4 5 6 7),
            Self::Control => names!(; "cr" "": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            Self::Debug => names!(; "dr" "": 0 1 2 3 4 5 6 7),
            Self::X87 => names!("st"; "st(" ")": 1 2 3 4 5 6 7),
            Self::Segment => names!("es" "cs" "ss" "ds" "fs" "gs"),
            Self::Rip => names!("rip"),
        }
    }

    pub(crate) fn registers(self) -> impl Iterator<Item = Register> {
        (0..self.names().len() as u8).map(move |number| Register::new(self, number))
    }
}

/// A register: its class and its hardware number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    class: Class,
    number: u8,
}

macro_rules! registers {
    ($class:ident: $($name:ident = $number:literal),*) => {
        $(pub const $name: Self = Self::new(Class::$class, $number);)*
    };
}

impl Register {
    registers!(Qword: RAX = 0, RCX = 1, RDX = 2, RBX = 3, RSP = 4, RBP = 5, RSI = 6, RDI = 7);
    registers!(Qword: R8 = 8, R9 = 9, R10 = 10, R11 = 11, R12 = 12, R13 = 13, R14 = 14, R15 = 15);
    registers!(Dword: EAX = 0, ECX = 1, EDX = 2);
    registers!(Word: AX = 0, DX = 2);
    registers!(Byte: AL = 0, CL = 1);
    registers!(HighByte: AH = 0);
    registers!(Segment: SS = 2, FS = 4, GS = 5);
    registers!(Rip: RIP = 0);

    #[inline]
    pub const fn new(class: Class, number: u8) -> Self {
        debug_assert!((number as usize) < class.names().len());
        Self { class, number }
    }

    /// The low `size` of general-purpose register `number`. The size is at most a quadword.
    #[inline]
    pub const fn general(number: u8, size: Size) -> Self {
        let class = match size {
            Size::Byte => Class::Byte,
            Size::Word => Class::Word,
            Size::Dword => Class::Dword,
            _ => Class::Qword,
        };
        Self::new(class, number)
    }

    #[inline]
    pub const fn xmm(number: u8) -> Self {
        Self::new(Class::Xmm, number)
    }

    /// The smallest name of vector register `number` that holds `size`.
    #[inline]
    pub const fn vector(number: u8, size: Size) -> Self {
        let class = match size {
            Size::Zmmword => Class::Zmm,
            Size::Ymmword => Class::Ymm,
            _ => Class::Xmm,
        };
        Self::new(class, number)
    }

    #[inline]
    pub const fn mask(number: u8) -> Self {
        Self::new(Class::Mask, number)
    }

    #[inline]
    pub const fn mmx(number: u8) -> Self {
        Self::new(Class::Mmx, number)
    }

    #[inline]
    pub const fn st(number: u8) -> Self {
        Self::new(Class::X87, number)
    }

    /// The register called `name`, in either case and without `%`.
    pub fn named(name: &str) -> Option<Self> {
        static REGISTERS: LazyLock<FxHashMap<&[u8], Register>> = LazyLock::new(|| {
            let all = Class::ALL.into_iter().flat_map(Class::registers).map(|register| (register.name(), register));
            // GNU as calls the debug registers so too.
            let debug =
                ["db0", "db1", "db2", "db3", "db4", "db5", "db6", "db7"].into_iter().zip(Class::Debug.registers());
            all.chain(debug)
                .chain([("st(0)", Register::st(0))])
                .map(|(name, register)| (name.as_bytes(), register))
                .collect()
        });
        let mut buffer = [0; "zmm31".len()];
        let lower_case = buffer.get_mut(..name.len())?;
        lower_case.copy_from_slice(name.as_bytes());
        lower_case.make_ascii_lowercase();
        REGISTERS.get(&*lower_case).copied()
    }

    #[inline]
    pub const fn class(self) -> Class {
        self.class
    }

    #[inline]
    pub const fn number(self) -> u8 {
        self.number
    }

    #[inline]
    pub const fn is_general(self) -> bool {
        matches!(self.class, Class::Byte | Class::HighByte | Class::Word | Class::Dword | Class::Qword)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.class, Class::Xmm | Class::Ymm | Class::Zmm)
    }

    /// The low `size` of this general-purpose register.
    #[inline]
    pub const fn resized(self, size: Size) -> Self {
        Self::general(self.number, size)
    }

    #[inline]
    pub const fn size(self) -> Size {
        match self.class {
            Class::Byte | Class::HighByte => Size::Byte,
            Class::Word | Class::Segment => Size::Word,
            Class::Dword => Size::Dword,
            Class::Qword | Class::Mask | Class::Mmx | Class::Control | Class::Debug | Class::Rip => Size::Qword,
            Class::X87 => Size::Tbyte,
            Class::Xmm => Size::Xmmword,
            Class::Ymm => Size::Ymmword,
            Class::Zmm => Size::Zmmword,
            Class::Tile => Size::Unsized,
        }
    }

    pub fn name(self) -> &'static str {
        self.class.names()[usize::from(self.number)]
    }

    /// The number that call frame information knows the register by.
    pub fn dwarf_number(self) -> u16 {
        let number = u16::from(self.number);
        match self.class {
            Class::Xmm | Class::Ymm | Class::Zmm if number < 16 => 17 + number,
            Class::Xmm | Class::Ymm | Class::Zmm => 67 + (number - 16),
            Class::Mask => 118 + number,
            Class::Mmx => 41 + number,
            Class::X87 => 33 + number,
            Class::Segment => 50 + number,
            Class::Rip => 16,
            _ => [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(number)).copied().unwrap_or(number),
        }
    }
}
