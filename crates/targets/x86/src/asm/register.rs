//! Registers and their names.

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
    /// `st(0)` to `st(7)`.
    X87,
    Segment,
    Rip,
}

impl Class {
    pub(crate) const ALL: [Self; 10] = [
        Self::Byte,
        Self::Word,
        Self::Dword,
        Self::Qword,
        Self::HighByte,
        Self::Xmm,
        Self::Ymm,
        Self::X87,
        Self::Segment,
        Self::Rip,
    ];

    /// The names of the class's registers, by number.
    const fn names(self) -> &'static [&'static str] {
        macro_rules! names {
            ($($name:literal)* $(; $prefix:literal $suffix:literal: $($number:literal)*)?) => {
                &[$($name,)* $($(concat!($prefix, $number, $suffix)),*)?]
            };
        }
        match self {
            Self::Byte => names!("al" "cl" "dl" "bl" "spl" "bpl" "sil" "dil"; "r" "b": 8 9 10 11 12 13 14 15),
            Self::Word => names!("ax" "cx" "dx" "bx" "sp" "bp" "si" "di"; "r" "w": 8 9 10 11 12 13 14 15),
            Self::Dword => names!("eax" "ecx" "edx" "ebx" "esp" "ebp" "esi" "edi"; "r" "d": 8 9 10 11 12 13 14 15),
            Self::Qword => names!("rax" "rcx" "rdx" "rbx" "rsp" "rbp" "rsi" "rdi"; "r" "": 8 9 10 11 12 13 14 15),
            Self::HighByte => names!("ah" "ch" "dh" "bh"),
            Self::Xmm => names!(; "xmm" "": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            Self::Ymm => names!(; "ymm" "": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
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

    #[inline]
    pub const fn st(number: u8) -> Self {
        Self::new(Class::X87, number)
    }

    /// The register called `name`, in either case and without `%`.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case("st(0)") { "st" } else { name };
        Class::ALL.into_iter().flat_map(Class::registers).find(|register| register.name().eq_ignore_ascii_case(name))
    }

    #[inline]
    pub const fn class(self) -> Class {
        self.class
    }

    #[inline]
    pub const fn number(self) -> u8 {
        self.number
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
            Class::Qword | Class::Rip => Size::Qword,
            Class::X87 => Size::Tbyte,
            Class::Xmm => Size::Xmmword,
            Class::Ymm => Size::Ymmword,
        }
    }

    pub fn name(self) -> &'static str {
        self.class.names()[usize::from(self.number)]
    }

    /// The number that call frame information knows the register by.
    pub fn dwarf_number(self) -> u16 {
        let number = u16::from(self.number);
        match self.class {
            Class::Xmm | Class::Ymm => 17 + number,
            Class::X87 => 33 + number,
            Class::Segment => 50 + number,
            Class::Rip => 16,
            _ => [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(number)).copied().unwrap_or(number),
        }
    }
}
