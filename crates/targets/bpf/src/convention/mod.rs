//! The calling convention of eBPF: five arguments in `r1` to `r5`, and a result in `r0`.
//!
//! One of our own functions may take more. It then gets four in registers, and in `r5` the address of the rest in its
//! caller's frame.

use bezoar_codegen::call::{Abi, ByValue, CallingConvention, Overflow, Registers, StructReturn, Variadic};
use bezoar_codegen::registers::{Class, Physical, RegisterSet};
use bezoar_ir::{Align, Convention, Result};

pub const ARGUMENT_REGISTERS: usize = KERNEL.arguments.integer.len();

const KERNEL: CallingConvention = CallingConvention {
    arguments: Registers { integer: &[r(1), r(2), r(3), r(4), r(5)], float: &[] },
    results: Registers { integer: &[r(0)], float: &[] },
    callee_saved: RegisterSet::of(&[r(6), r(7), r(8), r(9)]),
    word_size: 8,
    slot_size: 8,
    max_align: Align::at_least(8),
    max_stack_size: 1 << 28,
    stack_area_register: Some(r(5)),
    callee_pops: false,
    is_positional: false,
    even_pairs: false,
    exact_pairs_only: false,
    overflow: Overflow::Split,
    packs_floats: false,
    narrow_arguments: None,
    stack_types: &[],
    float_results: &[],
    by_value: ByValue::Pointer,
    struct_return: StructReturn::Argument,
    dedicated: &[],
    variadic: Variadic::LikeNamed,
};

const fn r(number: u8) -> Physical {
    Physical::new(Class::Integer, number)
}

pub struct BpfAbi;

impl Abi for BpfAbi {
    const NAME: &'static str = "BPF";
    const REGISTERS: RegisterSet = RegisterSet::first(Class::Integer, 10);
    const BASE: &'static CallingConvention = &KERNEL;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = None;
    const HAS_TAIL_CALLS: bool = false;

    /// All conventions that the support table lets through are the same here.
    fn convention(&self, _: Convention, _: bool) -> Result<&'static CallingConvention> {
        Ok(&KERNEL)
    }
}
