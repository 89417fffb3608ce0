//! The calling conventions of x86-64: those of the System V psABI and of Microsoft, and those that LLVM adds.

#[cfg(test)]
mod tests;
mod types;

use bezoar_codegen::call::{
    Abi, Assignment, ByValue, CallingConvention, FloatResult, Overflow, Registers, StructReturn, Variadic,
    unknown_convention,
};
use bezoar_codegen::registers::{Physical, RegisterSet};
use bezoar_ir::AttributeKind::{Nest, SwiftAsync, SwiftError, SwiftSelf};
use bezoar_ir::{Align, Convention, Result, Type};

pub use self::types::passed_as;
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
    callee_pops: false,
    is_positional: false,
    even_pairs: false,
    exact_pairs_only: true,
    overflow: Overflow::BackFill,
    packs_floats: false,
    narrow_arguments: None,
    stack_types: &[Type::X86_FP80],
    float_results: &float_results(2, 2),
    by_value: ByValue::OnStack,
    struct_return: StructReturn::ArgumentAndResult,
    dedicated: &[(Nest, R10), (SwiftSelf, R13), (SwiftAsync, R14), (SwiftError, R12)],
    variadic: Variadic::CountingFloats(RAX),
};

const WIN64: CallingConvention = CallingConvention {
    arguments: Registers { integer: &[RCX, RDX, R8, R9], float: &[xmm(0), xmm(1), xmm(2), xmm(3)] },
    callee_saved: ALL.without(&[RAX, RCX, RDX, R8, R9, R10, R11, xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5)]),
    is_positional: true,
    by_value: ByValue::Reference,
    variadic: Variadic::FloatsInBoth,
    ..SYSTEM_V
};

const FAST: CallingConvention = CallingConvention { float_results: &float_results(3, 2), ..SYSTEM_V };
const TAIL: CallingConvention = CallingConvention { callee_pops: true, ..FAST };
const COLD: CallingConvention = CallingConvention { callee_saved: ALL.without(&[RAX]), ..SYSTEM_V };
const PRESERVE_MOST: CallingConvention = CallingConvention { callee_saved: GENERAL.without(&[R11]), ..SYSTEM_V };
const PRESERVE_ALL: CallingConvention = CallingConvention { callee_saved: ALL.without(&[R11]), ..SYSTEM_V };
/// `anyregcc` lets the compiler choose the registers, and ours always chooses these. A patch point needs `r11`.
const ANY_REGISTER: CallingConvention = CallingConvention {
    arguments: Registers {
        integer: &[RDI, RSI, RDX, RCX, R8, R9, R10, RAX, RBX, R12, R13, R14, R15],
        float: &{
            let mut all = [xmm(0); 16];
            let mut number = 0;
            while number < all.len() {
                all[number] = xmm(number as u8);
                number += 1;
            }
            all
        },
    },
    callee_saved: ALL,
    ..SYSTEM_V
};
const PRESERVE_NONE: CallingConvention = CallingConvention {
    arguments: Registers { integer: &[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX], ..SYSTEM_V.arguments },
    narrow_arguments: Some(SYSTEM_V.arguments.integer),
    callee_saved: RegisterSet::of(&[RBP, RSP]),
    by_value: ByValue::Reference,
    dedicated: &[(Nest, R10)],
    ..SYSTEM_V
};
const CXX_FAST_TLS: CallingConvention = CallingConvention { callee_saved: GENERAL.without(&[RAX, RDI]), ..SYSTEM_V };

/// The arguments are the registers of Haskell's abstract machine: `Base`, `Sp`, `Hp`, `R1` to `R6`, and `SpLim`.
const GHC: CallingConvention = CallingConvention {
    arguments: Registers {
        integer: &[R13, RBP, R12, RBX, R14, RSI, RDI, R8, R9, R15],
        float: &[xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6)],
    },
    callee_saved: RegisterSet::of(&[RSP]),
    max_stack_size: 0,
    stack_types: &[Type::X86_FP80, Type::FP128, Type::HALF, Type::BFLOAT],
    dedicated: &[],
    ..SYSTEM_V
};
const GHC_TAIL: CallingConvention = CallingConvention { callee_pops: true, ..GHC };

const SWIFT: CallingConvention = CallingConvention {
    results: Registers { integer: &[RAX, RDX, RCX, R8], ..SYSTEM_V.results },
    float_results: &float_results(4, 4),
    struct_return: StructReturn::Register(RAX),
    ..SYSTEM_V
};
const SWIFT_TAIL_VARIADIC: CallingConvention =
    CallingConvention { callee_saved: SWIFT.callee_saved.without(&[R13, R14]), ..SWIFT };
const SWIFT_TAIL: CallingConvention = CallingConvention { callee_pops: true, ..SWIFT_TAIL_VARIADIC };

/// The first `registers` vector registers hold a `float` or a `double`, and the x87 stack two more. The first `quads`
/// hold an `fp128`.
const fn float_results(registers: usize, quads: usize) -> [FloatResult; 6] {
    [
        FloatResult { ty: Type::DOUBLE, registers, register_stack: 2 },
        FloatResult { ty: Type::FLOAT, registers, register_stack: 2 },
        FloatResult { ty: Type::X86_FP80, registers: 0, register_stack: 2 },
        FloatResult { ty: Type::FP128, registers: quads, register_stack: 0 },
        FloatResult { ty: Type::HALF, registers: 3, register_stack: 0 },
        FloatResult { ty: Type::BFLOAT, registers: 3, register_stack: 0 },
    ]
}

#[derive(Clone, Copy)]
pub struct X86Abi {
    /// The alignment of the stack at calls.
    pub stack_align: Align,
    /// Whether `-tailcallopt` has the callees of `fastcc` and `ghccc` pop their arguments.
    pub guarantees_tail_calls: bool,
}

impl X86Abi {
    pub const DEFAULT: Self = Self { stack_align: Align::at_least(16), guarantees_tail_calls: false };
}

impl Abi for X86Abi {
    const NAME: &'static str = "x86-64";
    const REGISTERS: RegisterSet = ALL;
    const BASE: &'static CallingConvention = &SYSTEM_V;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = Some([RAX, RDX]);

    #[inline]
    fn convention(&self, id: Convention, is_variadic: bool) -> Result<&'static CallingConvention> {
        // A variadic callee does not know how much to pop.
        let pops = self.guarantees_tail_calls && !is_variadic;
        Ok(match id {
            Convention::C | Convention::X86_64_SYSV => &SYSTEM_V,
            Convention::WIN64 => &WIN64,
            Convention::FAST if pops => &TAIL,
            Convention::FAST => &FAST,
            Convention::TAIL if is_variadic => &FAST,
            Convention::TAIL => &TAIL,
            Convention::COLD => &COLD,
            Convention::ANY_REGISTER => &ANY_REGISTER,
            Convention::PRESERVE_MOST => &PRESERVE_MOST,
            Convention::PRESERVE_ALL => &PRESERVE_ALL,
            Convention::PRESERVE_NONE => &PRESERVE_NONE,
            Convention::CXX_FAST_TLS => &CXX_FAST_TLS,
            Convention::GHC if pops => &GHC_TAIL,
            Convention::GHC => &GHC,
            Convention::SWIFT => &SWIFT,
            Convention::SWIFT_TAIL if is_variadic => &SWIFT_TAIL_VARIADIC,
            Convention::SWIFT_TAIL => &SWIFT_TAIL,
            _ => return Err(unknown_convention(id, Self::NAME)),
        })
    }

    /// As for LLVM's callers, the arguments and the return address together fill whole units of the stack's alignment.
    fn popped_size(&self, arguments: &Assignment) -> u64 {
        self.stack_align.round_up(arguments.stack_align.round_up(arguments.stack_size) + 8) - 8
    }
}

/// Whether a convention needs a register that the loader's stub for lazy binding may change.
pub fn needs_eager_binding(convention: &CallingConvention) -> bool {
    convention.callee_saved.contains(R10)
        || convention.callee_saved.contains(xmm(8))
        || convention.arguments.integer.contains(&R11)
}

/// Whether a function keeps more than the low 128 bits of the vector registers that it preserves.
pub fn preserves_upper_halves(id: Convention) -> bool {
    matches!(id, Convention::PRESERVE_ALL | Convention::ANY_REGISTER)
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
