//! The names that the table's signatures use.

pub(super) use bezoar_ir::Type;

pub(super) use crate::Features;
pub(super) use crate::asm::Condition::*;
pub(super) use crate::asm::Size::*;
pub(super) use crate::asm::{Condition, Mnemonic};
pub(super) use crate::intrinsics::group::{Effect, Group, Row, Spelling};
pub(super) use crate::intrinsics::slot::{Immediate, Role, Slot};
use crate::intrinsics::slot::{Lane, Shape};
pub(super) use crate::machine_op::Test;
pub(super) use crate::registers::{RAX, RBX, RCX, RDI, RDX, xmm};

const fn operand(shape: Shape) -> Slot {
    Slot::new(shape, Role::Operand)
}

/// Vectors of the row's first and second lane type, which fill the width.
pub const A: Slot = operand(Shape::Full(Lane::First));
pub const B: Slot = operand(Shape::Full(Lane::Second));
/// The same with equally many lanes, so that only the wider fills it.
pub const NA: Slot = operand(Shape::Counted(Lane::First));
pub const NB: Slot = operand(Shape::Counted(Lane::Second));
pub const MMX: Slot = operand(Shape::Mmx);
pub const BITS: Slot = operand(Shape::Bits);
pub const BOOLS: Slot = operand(Shape::Bools);
/// A mask of as many `i1` as the first lane type has bits.
pub const K: Slot = operand(Shape::MaskRegister);
pub const HIDDEN: Slot = operand(Shape::Hidden);
pub const BYTE: Slot = operand(Shape::Fixed(Type::I8));
pub const INT: Slot = operand(Shape::Fixed(Type::I32));
pub const LONG: Slot = operand(Shape::Fixed(Type::I64));
pub const POINTER: Slot = operand(Shape::Fixed(Type::PTR));
pub const MEMORY: Slot = POINTER.holding(HIDDEN);
pub const EAX: Slot = INT.at(RAX);
pub const ECX: Slot = INT.at(RCX);
pub const EDX: Slot = INT.at(RDX);

pub const MASK: Slot = BITS.is(Role::Mask { zeroing: false });
pub const ZEROING_MASK: Slot = BITS.is(Role::Mask { zeroing: true });
pub const BOOLS_MASK: Slot = BOOLS.is(MASK.role);
pub const EITHER_MASK: Slot = operand(Shape::MaskByName).is(MASK.role);

/// A byte in the instruction, which the intrinsic takes as an `i8` or as an `i32`.
pub const IMM8: Slot = BYTE.is(Role::Immediate(Immediate::Byte));
pub const IMM32: Slot = INT.is(IMM8.role);
pub const COUNT: Slot = INT.is(Role::Count);

/// Intel's names for embedded rounding, and for suppressing all exceptions.
pub const ER: Slot = INT.is(Role::Rounding);
pub const SAE: Slot = INT.is(Role::Exceptions);
pub const ER_512: Slot = ER.only_512();
pub const SAE_512: Slot = SAE.only_512();

pub const fn flag(condition: Condition) -> Slot {
    INT.is(Role::Flags(Test::One(condition)))
}

pub const fn byte_flag(condition: Condition) -> Slot {
    BYTE.is(flag(condition).role)
}
