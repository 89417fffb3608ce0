//! The calling conventions of x86-64: that of the System V psABI, and LLVM's variants of it.

#[cfg(test)]
mod tests;
mod types;

use bezoar_codegen::call::{
    Abi, ByValue, CallingConvention, FloatResult, Overflow, Registers, StructReturn, Variadic, unknown_convention,
};
use bezoar_codegen::registers::{Physical, RegisterSet};
use bezoar_ir::{Align, Convention, Result, Type};

pub use self::types::{exposed_functions, passed_as, refuse_wide_vectors};
use crate::registers::*;

pub const SYSTEM_V: CallingConvention = CallingConvention {
    arguments: Registers {
        integer: &[RDI, RSI, RDX, RCX, R8, R9],
        float: &[xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)],
    },
    // The psABI has two of each. Results that C cannot express go where LLVM puts them.
    results: Registers { integer: &[RAX, RDX, RCX], float: &[xmm(0), xmm(1), xmm(2), xmm(3)] },
    callee_saved: RegisterSet::of(&[RBX, RBP, RSP, R12, R13, R14, R15]),
    word_size: 8,
    slot_size: 8,
    max_align: Align::at_least(u64::MAX),
    max_stack_size: 1 << 23,
    stack_area_register: None,
    even_pairs: false,
    exact_pairs_only: true,
    overflow: Overflow::BackFill,
    packs_floats: false,
    narrow_arguments: None,
    stack_types: &[Type::X86_FP80],
    float_results: &float_results(2),
    by_value: ByValue::OnStack,
    struct_return: StructReturn::ArgumentAndResult,
    nest: Some(R10),
    variadic: Variadic::CountingFloats(RAX),
};

const FAST: CallingConvention = CallingConvention { float_results: &float_results(3), ..SYSTEM_V };
const COLD: CallingConvention = CallingConvention { callee_saved: ALL.without(&[RAX]), ..SYSTEM_V };
const PRESERVE_MOST: CallingConvention = CallingConvention { callee_saved: GENERAL.without(&[R11]), ..SYSTEM_V };
const PRESERVE_ALL: CallingConvention = CallingConvention { callee_saved: ALL.without(&[R11]), ..SYSTEM_V };
const PRESERVE_NONE: CallingConvention = CallingConvention {
    arguments: Registers { integer: &[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX], ..SYSTEM_V.arguments },
    narrow_arguments: Some(SYSTEM_V.arguments.integer),
    callee_saved: RegisterSet::of(&[RBP, RSP]),
    ..SYSTEM_V
};

/// The first `registers` vector registers hold a `float` or a `double`, and the x87 stack two more.
const fn float_results(registers: usize) -> [FloatResult; 6] {
    [
        FloatResult { ty: Type::DOUBLE, registers, register_stack: 2 },
        FloatResult { ty: Type::FLOAT, registers, register_stack: 2 },
        FloatResult { ty: Type::X86_FP80, registers: 0, register_stack: 2 },
        FloatResult { ty: Type::FP128, registers: 2, register_stack: 0 },
        FloatResult { ty: Type::HALF, registers: 3, register_stack: 0 },
        FloatResult { ty: Type::BFLOAT, registers: 3, register_stack: 0 },
    ]
}

pub struct X86Abi;

impl Abi for X86Abi {
    const NAME: &'static str = "x86-64";
    const REGISTERS: RegisterSet = ALL;
    const BASE: &'static CallingConvention = &SYSTEM_V;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = Some([RAX, RDX]);

    #[inline]
    fn convention(&self, id: Convention, _: bool) -> Result<&'static CallingConvention> {
        Ok(match id {
            Convention::C | Convention::X86_64_SYSV => &SYSTEM_V,
            Convention::FAST | Convention::TAIL => &FAST,
            Convention::COLD => &COLD,
            Convention::PRESERVE_MOST => &PRESERVE_MOST,
            Convention::PRESERVE_ALL => &PRESERVE_ALL,
            Convention::PRESERVE_NONE => &PRESERVE_NONE,
            _ => return Err(unknown_convention(id, Self::NAME)),
        })
    }
}

/// The offsets of the fields of a `va_list`, and within the register save area that it points to.
pub mod va_list {
    use super::SYSTEM_V;

    pub const GENERAL_OFFSET: i32 = 0;
    pub const VECTOR_OFFSET: i32 = 4;
    pub const STACK_AREA: i32 = 8;
    pub const SAVE_AREA: i32 = 16;
    /// The general argument registers come first.
    pub const SAVED_VECTORS: i32 = 8 * SYSTEM_V.arguments.integer.len() as i32;
    pub const SAVE_AREA_SIZE: i32 = SAVED_VECTORS + 16 * SYSTEM_V.arguments.float.len() as i32;
}
