//! The registers that the allocator hands out.

use crate::asm::Register;
use crate::asm::Size::{self, *};
use bezoar_codegen::registers::{Class, Physical, RegisterSet};
use bezoar_ir::{Context, FloatKind, Type};

macro_rules! general {
    ($($name:ident)*) => {
        $(pub const $name: Physical = Physical::new(Class::Integer, Register::$name.number());)*
    };
}

general!(RAX RCX RDX RBX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15);

/// Where `rbp` is the frame pointer, the argument that belongs in it is here until the last moment.
pub const RBP_STAND_IN: Physical = R10;

pub const fn xmm(number: u8) -> Physical {
    Physical::new(Class::Float, number)
}

pub const GENERAL: RegisterSet = RegisterSet::first(Class::Integer, 16);
pub const VECTOR: RegisterSet = RegisterSet::first(Class::Float, 16);
pub const ALL: RegisterSet = GENERAL.union(VECTOR);

/// The mask registers that selection uses. Like the flags, they live only within the code for one IR instruction.
pub const K1: Register = Register::mask(1);
pub const K2: Register = Register::mask(2);

/// The low `size` of a register, as the assembler knows it. A vector register has at least 16 bytes.
#[inline]
pub fn named(register: Physical, size: Size) -> Register {
    match register.class() {
        Class::Integer => Register::general(register.number(), size),
        Class::Float => Register::vector(register.number(), size),
    }
}

/// How many bytes of memory a value of a legal type takes.
#[inline]
pub fn size_in(context: &Context, ty: Type) -> Size {
    if !ty.is_composite() {
        return size_of(ty);
    }
    match context.bit_size(ty) {
        512 => Zmmword,
        256 => Ymmword,
        _ => Xmmword,
    }
}

/// The same for a type that is no vector.
#[inline]
pub fn size_of(ty: Type) -> Size {
    debug_assert!(!ty.is_composite());
    match (ty.int_width(), ty.float_kind()) {
        (Some(..=8), _) => Byte,
        (Some(16), _) | (_, Some(FloatKind::Half | FloatKind::BFloat)) => Word,
        (Some(32), _) | (_, Some(FloatKind::Float)) => Dword,
        (Some(_), _) | (_, Some(FloatKind::Double)) => Qword,
        (_, Some(FloatKind::X86Fp80)) => Tbyte,
        _ if ty.is_pointer() => Qword,
        _ => Xmmword,
    }
}
