//! A slot is one parameter or result of an intrinsic: its type, and what the instruction does with it.

use bezoar_codegen::registers::Physical;
use bezoar_ir::Type;

use crate::asm::Size;
use crate::machine_op::Test;

#[derive(Clone, Copy)]
pub struct Slot {
    pub(crate) shape: Shape,
    pub role: Role,
    /// The size of the operand, where the type does not tell it.
    pub(crate) size: Option<Size>,
    /// Whether it comes before the other sources in the instruction.
    pub(crate) leads: bool,
    /// Whether the intrinsic has it only at 512 bits.
    pub(super) needs_512: bool,
    /// Whether a vector may have other lanes that are integers, or a pointer another address space.
    pub(super) is_loose: bool,
}

/// Which of a row's two lane types.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    First,
    Second,
}

/// A type, in terms of a row's lane types and a width. The *lane count* is the width over the wider lane type.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// The instruction has the operand, and the intrinsic does not.
    Hidden,
    Fixed(Type),
    Scalar(Lane),
    /// A vector that fills the width.
    Full(Lane),
    /// A vector with the lane count, padded to 128 bits.
    Counted(Lane),
    /// A vector of 128 bits, whatever the width.
    Xmm(Lane),
    /// The same, of which only the lowest lane is read.
    Low(Lane),
    /// A mask, as an integer with the lane count in bits, and at least 8.
    Bits,
    /// A mask, as a vector of `i1`.
    Bools,
    /// One of those two: a vector if the intrinsic has `mask` in its name.
    MaskByName,
    /// A vector of `i1`, with a lane for each bit of the first lane type.
    MaskRegister,
    /// An MMX value, `<1 x i64>`.
    Mmx,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// A register. The last such parameter may be in memory.
    Operand,
    /// A register that cannot be memory.
    Register,
    /// A register that the result must not share.
    Distinct,
    /// What the destination holds before the instruction.
    Tied,
    /// The same, and also the source.
    InPlace,
    /// What the result has where the mask is off.
    Merge,
    /// A register that the instruction destroys.
    Consumed,
    /// In a register that the instruction does not name. A hidden parameter is zero.
    Implied(Physical),
    /// A pointer to the memory operand, which holds this.
    Memory(Shape),
    /// With the pointer and the scale, the addresses of a gather or scatter.
    Indices,
    Scale,
    Mask {
        zeroing: bool,
    },
    Immediate(Immediate),
    /// A shift count: an immediate if it is constant, and else the low half of a vector register.
    Count,
    /// 4 for the current mode, or 8 to 11 for a mode of the instruction's own.
    Rounding,
    /// 4, or 8 to suppress floating-point exceptions.
    Exceptions,
    /// A result that is 1 if the flags pass the test, and else 0.
    Flags(Test),
    /// A carry into a sum.
    Carry,
    /// A result that is the lowest bit of a mask register.
    Bit,
    /// A result in `edx:eax`.
    Halves,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Immediate {
    Byte,
    Dword,
    /// Which comparison of floats. SSE has only the first eight.
    Predicate,
    /// The control of a 512-bit `vcvtps2ph`, whose bit 3 suppresses exceptions.
    HalfRounding,
}

impl Slot {
    pub(super) const fn new(shape: Shape, role: Role) -> Self {
        Self { shape, role, size: None, leads: false, needs_512: false, is_loose: false }
    }

    const fn lane(self) -> Lane {
        let Shape::Full(lane) = self.shape else { panic!("only `A` and `B` take another shape") };
        lane
    }

    pub(super) const fn scalar(self) -> Self {
        Self { shape: Shape::Scalar(self.lane()), ..self }
    }

    pub(super) const fn xmm(self) -> Self {
        Self { shape: Shape::Xmm(self.lane()), ..self }
    }

    pub(super) const fn low(self) -> Self {
        Self { shape: Shape::Low(self.lane()), ..self }
    }

    pub(super) const fn is(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(super) const fn register(self) -> Self {
        self.is(Role::Register)
    }

    pub(super) const fn tied(self) -> Self {
        self.is(Role::Tied)
    }

    pub(super) const fn merge(self) -> Self {
        self.is(Role::Merge)
    }

    pub(super) const fn at(self, register: Physical) -> Self {
        self.is(Role::Implied(register))
    }

    pub(super) const fn holding(self, contents: Self) -> Self {
        self.is(Role::Memory(contents.shape))
    }

    pub(super) const fn sized(self, size: Size) -> Self {
        Self { size: Some(size), ..self }
    }

    /// As a source, it is then a register.
    pub(super) const fn leading(self) -> Self {
        let role = if let Role::Operand = self.role { Role::Register } else { self.role };
        Self { role, leads: true, ..self }
    }

    pub(super) const fn only_512(self) -> Self {
        Self { needs_512: true, ..self }
    }

    pub(super) const fn in_any_segment(self) -> Self {
        Self { is_loose: true, ..self }
    }

    /// An older LLVM declares it as a vector of integers.
    pub(super) const fn retyped(self) -> Self {
        Self { is_loose: true, ..self }
    }
}
