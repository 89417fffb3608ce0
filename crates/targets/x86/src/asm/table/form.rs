//! A form: one encoding of a mnemonic, with the operands that it accepts.
//!
//! Each operand has exactly one shape, so a mask test decides whether a form fits. The build script shares this file.

/// A set of operand shapes.
pub(crate) type Shapes = u64;

pub(crate) mod shape {
    use super::Shapes;

    macro_rules! shapes {
        ($bit:expr; $name:ident $($rest:ident)*) => {
            pub const $name: Shapes = 1 << $bit;
            shapes!($bit + 1; $($rest)*);
        };
        ($bit:expr;) => {};
    }

    // Memory comes first, in the order of `Size`. `OTHER_n` is any n-bit register without a shape of its own.
    // `XMM_n` is a register from number n up to the next shape's.
    shapes!(0; M8 M16 M32 M64 M80 M128 M256 M512 UNSIZED
        AL CL OTHER_8 AX DX OTHER_16 EAX OTHER_32 RAX OTHER_64
        XMM_0 XMM_8 XMM_16 YMM_0 YMM_8 YMM_16 ZMM MASK MMX TILE ST0 OTHER_ST FS GS OTHER_SEGMENT CONTROL DEBUG
        ONE SIGNED_8 UNSIGNED_8 ANY_16 SIGNED_32 ANY_64 ADDRESS BRANCH ABSENT);

    pub const MEMORY: Shapes = M8 | M16 | M32 | M64 | M80 | M128 | M256 | M512 | UNSIZED;
}

/// Where an operand goes in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(dead_code, reason = "only the build script constructs them")]
pub(crate) enum Role {
    /// Nowhere: the opcode implies it.
    Implied,
    /// ModRM's `reg` field.
    Reg,
    /// ModRM's `r/m` field, and what follows it.
    Rm,
    /// VEX's `vvvv` field.
    Vvvv,
    /// The low bits of the opcode.
    InOpcode,
    /// The high bits of a final byte.
    InImmediate,
    /// An immediate, or a branch's distance.
    Trailing,
    /// A distance of one byte if that reaches, else four.
    Jump,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub(crate) struct Flags: u32 {
        /// The W bit of REX, VEX or EVEX.
        const W = 1;
        /// The operand-size prefix.
        const WORD = 1 << 1;
        const MODRM = 1 << 2;
        /// An `fwait` comes first.
        const WAIT = 1 << 3;
        /// May have a `lock` prefix if it has a memory operand.
        const LOCKABLE = 1 << 4;
        /// The linker knows how to make it do without the global offset table.
        const RELAXABLE = 1 << 5;
        /// Also XOP, which differs only in its first byte.
        const VEX = 1 << 6;
        const EVEX = 1 << 7;
        /// Assemblers choose it only after `{vex}`.
        const EXPLICIT = 1 << 8;
        const MASKABLE = 1 << 9;
        /// May have a rounding mode.
        const ROUNDS = 1 << 10;
        /// May have `{sae}` alone.
        const SAE = 1 << 11;
        /// The processor faults if the destination is also a source.
        const DISTINCT = 1 << 12;
        /// An address always has a SIB byte.
        const SIB = 1 << 13;
    }
}

/// The build script writes the fields in this order, which leaves no padding.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Form {
    pub accepts: [Shapes; 4],
    pub flags: Flags,
    pub roles: [Role; 4],
    /// The bytes of each operand that is [`Role::Trailing`].
    pub trailing_sizes: [u8; 4],
    /// The mandatory prefix, or zero.
    pub prefix: u8,
    /// The opcode map: none, `0f`, `0f 38`, `0f 3a`, or one that only has a number.
    pub map: u8,
    pub opcode: u8,
    /// The bits of ModRM that no operand supplies.
    pub modrm: u8,
    /// What AT&T syntax appends to the mnemonic, padded with zeros.
    pub suffix: [u8; 2],
    /// The vector length: 0, 1 or 2 for 128, 256 or 512 bits.
    pub length: u8,
    /// The bytes of the lane that it can broadcast, or zero.
    pub broadcast_lane: u8,
    /// What EVEX multiplies a one-byte displacement by, unless it broadcasts.
    pub displacement_scale: u8,
    /// The bytes of the vector register that indexes memory, or zero.
    pub index_size: u8,
    pub unused: [u8; 2],
}
