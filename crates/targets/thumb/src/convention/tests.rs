//! The tables against the rules for passing parameters in the AAPCS.

use bezoar_codegen::call::Location::{self, Register, Stack, UpperHalf, Words};
use bezoar_codegen::call::{Argument, assign};
use bezoar_ir::{AttributeValue, Attributes, Context};
use bezoar_legalise::PAIR_ATTRIBUTE;

use super::*;

/// Stands in for a processor, which matters only for aggregates.
struct Scalars;

impl Abi for Scalars {
    const NAME: &'static str = Cpu::NAME;
    const REGISTERS: RegisterSet = ALL;
    const BASE: &'static CallingConvention = &BASE;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = None;

    fn convention(&self, _: Convention, _: bool) -> Result<&'static CallingConvention> {
        Ok(&BASE)
    }
}

/// The locations of pieces of these types, of which the one at `marked` has `attributes`.
fn with(convention: &CallingConvention, types: &[Type], marked: usize, attributes: &Attributes) -> Vec<Location> {
    let none = Attributes::default();
    let argument = |(index, &ty)| Argument { ty, attributes: if index == marked { attributes } else { &none } };
    let arguments: Vec<_> = types.iter().enumerate().map(argument).collect();
    assign(&Context::default(), &Scalars, convention, &arguments, None).unwrap().locations.to_vec()
}

fn locations(convention: &CallingConvention, types: &[Type]) -> Vec<Location> {
    with(convention, types, 0, &Attributes::default())
}

#[test]
fn a_double_word_starts_at_an_even_register_except_for_apple() {
    let mut pair = Attributes::default();
    pair.set_string(PAIR_ATTRIBUTE.as_bytes(), b"");
    let r = |number| Register(core(number));
    assert_eq!(with(&BASE, &[Type::I32; 4], 1, &pair), [r(0), r(2), r(3), Stack(0)]);
    assert_eq!(with(&BASE, &[Type::I32; 6], 3, &pair)[3..], [0, 4, 8].map(Stack));
    assert_eq!(with(&BASE, &[Type::I32; 7], 5, &pair)[4..], [0, 8, 12].map(Stack));
    assert_eq!(with(&APPLE, &[Type::I32; 4], 1, &pair), [r(0), r(1), r(2), r(3)]);
    assert_eq!(with(&APPLE, &[Type::I32; 5], 3, &pair)[3..], [r(3), Stack(0)]);
}

#[test]
fn the_base_standard_passes_floats_in_core_registers() {
    assert_eq!(locations(&BASE, &[Type::FLOAT, Type::DOUBLE, Type::FLOAT]), [Words(-16), Words(-8), Stack(0)]);
    assert_eq!([-16, -8, 0].map(|offset| BASE.register_at(offset)), [Some(core(0)), Some(core(2)), None]);
}

#[test]
fn a_float_back_fills_until_one_has_gone_on_the_stack() {
    let expected = [Register(double(0)), Register(double(1)), UpperHalf(double(0))];
    assert_eq!(locations(&VFP, &[Type::FLOAT, Type::DOUBLE, Type::FLOAT]), expected);
    let types = [&[Type::FLOAT][..], &[Type::DOUBLE; 8], &[Type::FLOAT, Type::I32]].concat();
    assert_eq!(locations(&VFP, &types)[8..], [Stack(0), Stack(8), Register(core(0))]);
}

#[test]
fn a_struct_is_split_only_while_the_stack_is_empty() {
    let mut copy = Attributes::default();
    copy.set(AttributeKind::ByVal, AttributeValue::Type(Type::FP128));
    copy.set(AttributeKind::Align, AttributeValue::Number(4));
    let at = |offset| Location::ByValue { offset, size: 16 };
    let tail = [Type::I32, Type::PTR, Type::I32];
    assert_eq!(with(&VFP, &tail, 1, &copy)[1..], [at(-12), Stack(4)]);
    assert_eq!(with(&VFP, &[&[Type::DOUBLE; 9][..], &tail].concat(), 10, &copy)[10..], [at(8), Stack(24)]);
}
