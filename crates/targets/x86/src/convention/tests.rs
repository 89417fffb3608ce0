//! The table against the psABI's rules for passing parameters and returning values.

use bezoar_codegen::call::Location::{self, Register, RegisterStack, Stack};
use bezoar_codegen::call::{Argument, assign};
use bezoar_ir::{AttributeKind, AttributeValue, Attributes, Context};
use bezoar_legalise::{EXACT_PAIR, PAIR_ATTRIBUTE};

use super::*;

/// The locations of pieces of these types, of which the one at `marked` has `attributes`.
fn locations(types: &[Type], marked: usize, attributes: &Attributes) -> Vec<Location> {
    let none = Attributes::default();
    let argument = |(index, &ty)| Argument { ty, attributes: if index == marked { attributes } else { &none } };
    let arguments: Vec<_> = types.iter().enumerate().map(argument).collect();
    assign(&Context::default(), &X86Abi::DEFAULT, &SYSTEM_V, &arguments, None).unwrap().locations.to_vec()
}

#[test]
fn each_class_takes_its_own_registers_and_long_double_goes_on_the_stack() {
    let types = [Type::I32, Type::DOUBLE, Type::X86_FP80, Type::PTR, Type::FLOAT];
    let expected = [Register(RDI), Register(xmm(0)), Stack(0), Register(RSI), Register(xmm(1))];
    assert_eq!(locations(&types, 0, &Attributes::default()), expected);
}

#[test]
fn stack_arguments_take_eightbytes_and_keep_their_alignment() {
    let types = [&[Type::I8; 7][..], &[Type::X86_FP80, Type::I8]].concat();
    assert_eq!(locations(&types, 0, &Attributes::default())[5..], [Register(R9), Stack(0), Stack(16), Stack(32)]);
    assert_eq!(locations(&[Type::FLOAT; 10], 0, &Attributes::default())[7..], [Register(xmm(7)), Stack(0), Stack(8)]);
}

#[test]
fn int128_takes_any_two_registers_or_none() {
    let mut pair = Attributes::default();
    pair.set_string(PAIR_ATTRIBUTE.as_bytes(), EXACT_PAIR);
    assert_eq!(locations(&[Type::I64; 3], 1, &pair), [RDI, RSI, RDX].map(Register));
    assert_eq!(locations(&[Type::I64; 8], 5, &pair)[5..], [Stack(0), Stack(8), Register(R9)]);
    assert_eq!(locations(&[Type::I64; 9], 7, &pair)[6..], [0, 16, 24].map(Stack));
}

#[test]
fn a_copy_and_the_static_chain_take_no_argument_register() {
    let mut copy = Attributes::default();
    copy.set(AttributeKind::ByVal, AttributeValue::Type(Type::I32));
    assert_eq!(locations(&[Type::PTR; 2], 0, &copy), [Location::ByValue { offset: 0, size: 4 }, Register(RDI)]);
    assert_eq!(locations(&[Type::PTR; 2], 0, &Attributes::of(&[AttributeKind::Nest])), [R10, RDI].map(Register));
}

#[test]
fn results_come_back_in_two_registers_of_each_kind() {
    let result = |types: &[Type]| SYSTEM_V.assign_result(&Context::default(), types).map(|it| it.to_vec());
    assert_eq!(result(&[Type::I64; 2]).unwrap(), [RAX, RDX].map(Register));
    assert_eq!(result(&[Type::DOUBLE; 2]).unwrap(), [xmm(0), xmm(1)].map(Register));
    assert_eq!(result(&[Type::DOUBLE, Type::I32]).unwrap(), [xmm(0), RAX].map(Register));
    assert_eq!(result(&[Type::X86_FP80; 2]).unwrap(), [RegisterStack; 2]);
    assert_eq!(result(&[Type::X86_FP80; 3]), None);
}
