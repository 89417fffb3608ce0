//! The assignment, held against tables that no target has: those of AArch64, and random ones.
//!
//! The targets test their own tables.

use bezoar_ir::{Align, AttributeKind, AttributeValue, Attributes, Context, Convention, Result, Type};
use bezoar_legalise::{EXACT_PAIR, GROUP_ATTRIBUTE, PAIR_ATTRIBUTE};
use fastrand::Rng;

use super::Location::{Register, Stack};
use super::*;
use crate::registers::{Class, Physical, RegisterSet};

const fn x(number: u8) -> Physical {
    Physical::new(Class::Integer, number)
}

const fn v(number: u8) -> Physical {
    Physical::new(Class::Float, number)
}

const EIGHT_OF_EACH: Registers = Registers {
    integer: &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)],
    float: &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)],
};

const AAPCS64: CallingConvention = CallingConvention {
    arguments: EIGHT_OF_EACH,
    results: EIGHT_OF_EACH,
    callee_saved: RegisterSet::EMPTY,
    word_size: 8,
    slot_size: 8,
    max_align: Align::at_least(16),
    max_stack_size: 1 << 12,
    stack_area_register: None,
    callee_pops: false,
    is_positional: false,
    even_pairs: true,
    exact_pairs_only: false,
    overflow: Overflow::Skip,
    packs_floats: false,
    narrow_arguments: None,
    stack_types: &[],
    float_results: &[],
    by_value: ByValue::OnStack,
    struct_return: StructReturn::Register(x(8)),
    dedicated: &[],
    variadic: Variadic::LikeNamed,
};

const APPLE_ARM64: CallingConvention =
    CallingConvention { slot_size: 1, even_pairs: false, variadic: Variadic::OnStack, ..AAPCS64 };

/// Keeps every aggregate together.
struct Blocks;

impl Abi for Blocks {
    const NAME: &'static str = "no target";
    const REGISTERS: RegisterSet = RegisterSet::EMPTY;
    const BASE: &'static CallingConvention = &AAPCS64;
    const EXCEPTION_REGISTERS: Option<[Physical; 2]> = None;

    fn convention(&self, _: Convention, _: bool) -> Result<&'static CallingConvention> {
        Ok(Self::BASE)
    }

    fn assign_aggregate(&self, assigner: &mut Assigner<'_>, aggregate: &Aggregate<'_>) {
        assigner.block(aggregate.pieces, Align::ONE, Align::ONE);
    }
}

/// An argument before it is cut into pieces.
#[derive(Clone, Copy, Debug)]
enum Whole {
    Scalar(Type),
    Pair,
    Array(Type, usize),
    ByValue { size: u64, align: u64 },
    ResultPointer,
}

use Whole::{Array, Pair, ResultPointer, Scalar};

impl Whole {
    /// The types of its pieces, and the attributes of the first, as the legaliser leaves them.
    fn pieces(self, context: &Context, convention: &CallingConvention) -> (Vec<Type>, Attributes) {
        let mut attributes = Attributes::default();
        let types = match self {
            Scalar(ty) => vec![ty],
            Pair => {
                attributes.set_string(PAIR_ATTRIBUTE.as_bytes(), EXACT_PAIR);
                vec![convention.word_type(); 2]
            }
            Array(element, count) => {
                attributes.set_string(GROUP_ATTRIBUTE.as_bytes(), count.to_string().as_bytes());
                let ty = context.array_type(element, count as u64);
                attributes.set(AttributeKind::ElementType, AttributeValue::Type(ty));
                vec![element; count]
            }
            Self::ByValue { size, align } => {
                attributes.set(AttributeKind::ByVal, AttributeValue::Type(context.array_type(Type::I8, size)));
                attributes.set(AttributeKind::Align, AttributeValue::Number(align));
                vec![Type::PTR]
            }
            ResultPointer => {
                attributes.set(AttributeKind::StructRet, AttributeValue::Type(Type::I64));
                vec![Type::PTR]
            }
        };
        (types, attributes)
    }
}

fn assigned(context: &Context, convention: &CallingConvention, wholes: &[Whole], named: usize) -> Result<Assignment> {
    let none = Attributes::default();
    let pieces: Vec<_> = wholes.iter().map(|whole| whole.pieces(context, convention)).collect();
    let mut arguments = Vec::new();
    for (types, first) in &pieces {
        for (index, &ty) in types.iter().enumerate() {
            arguments.push(Argument { ty, attributes: if index == 0 { first } else { &none } });
        }
    }
    assign(context, &Blocks, convention, &arguments, Some(named))
}

/// The locations of `wholes`, which follow `count` arguments of the type `leading`.
fn after(convention: &CallingConvention, count: usize, leading: Type, wholes: &[Whole]) -> Vec<Location> {
    let all = [&vec![Scalar(leading); count], wholes].concat();
    assigned(&Context::default(), convention, &all, usize::MAX).unwrap().locations[count..].to_vec()
}

#[test]
fn aapcs64_starts_a_pair_at_an_even_register_and_apple_does_not() {
    assert_eq!(after(&AAPCS64, 1, Type::I32, &[Pair, Scalar(Type::I32)]), [x(2), x(3), x(4)].map(Register));
    assert_eq!(after(&APPLE_ARM64, 1, Type::I32, &[Pair]), [x(1), x(2)].map(Register));
}

#[test]
fn aapcs64_neither_splits_nor_back_fills() {
    let integers = after(&AAPCS64, 7, Type::I64, &[Array(Type::I64, 2), Scalar(Type::I64)]);
    assert_eq!(integers, [0, 8, 16].map(Stack));
    let floats = after(&AAPCS64, 6, Type::DOUBLE, &[Array(Type::DOUBLE, 3), Scalar(Type::FLOAT)]);
    assert_eq!(floats, [0, 8, 16, 24].map(Stack));
}

#[test]
fn aapcs64_gives_each_member_of_a_homogeneous_aggregate_a_register() {
    assert_eq!(after(&AAPCS64, 1, Type::DOUBLE, &[Array(Type::FLOAT, 3)]), [v(1), v(2), v(3)].map(Register));
}

#[test]
fn aapcs64_packs_the_members_of_an_aggregate_on_the_stack() {
    let locations = after(&AAPCS64, 8, Type::DOUBLE, &[Array(Type::FLOAT, 3), Scalar(Type::FLOAT)]);
    assert_eq!(locations, [0, 4, 8, 16].map(Stack));
}

#[test]
fn aapcs64_has_a_register_for_the_address_of_a_result() {
    assert_eq!(after(&AAPCS64, 0, Type::I64, &[ResultPointer, Scalar(Type::I64)]), [x(8), x(0)].map(Register));
}

#[test]
fn apple_packs_named_stack_arguments_and_puts_variadic_ones_on_the_stack() {
    let narrow = [Type::I8, Type::I8, Type::I32].map(Scalar);
    assert_eq!(after(&AAPCS64, 8, Type::I64, &narrow), [0, 8, 16].map(Stack));
    assert_eq!(after(&APPLE_ARM64, 8, Type::I64, &narrow), [0, 1, 4].map(Stack));

    let arguments = [Type::PTR, Type::I32, Type::I32, Type::DOUBLE].map(Scalar);
    let assignment = assigned(&Context::default(), &APPLE_ARM64, &arguments, 1).unwrap();
    assert_eq!(assignment.locations[..], [Register(x(0)), Stack(0), Stack(8), Stack(16)]);
}

#[test]
fn the_register_for_the_stack_area_holds_an_argument_unless_it_is_needed() {
    let convention = CallingConvention { stack_area_register: Some(x(7)), ..AAPCS64 };
    assert_eq!(after(&convention, 7, Type::I64, &[Scalar(Type::I64)]), [Register(x(7))]);
    assert_eq!(after(&convention, 7, Type::I64, &[Scalar(Type::I64); 2]), [0, 8].map(Stack));
}

#[test]
fn too_many_bytes_are_refused() {
    for size in [AAPCS64.max_stack_size + 1, 1 << 32, 1 << 60] {
        let error = assigned(&Context::default(), &AAPCS64, &[Whole::ByValue { size, align: 8 }], 1).err().unwrap();
        assert_eq!(error.kind, bezoar_ir::ErrorKind::Unsupported);
    }
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn random_convention(random: &mut Rng) -> CallingConvention {
    let word_size = pick(random, &[4, 8]);
    let float = &EIGHT_OF_EACH.float[..pick(random, &[0, 3, 8])];
    let overflow = pick(random, &[Overflow::BackFill, Overflow::Skip, Overflow::Split]);
    CallingConvention {
        arguments: Registers { integer: &EIGHT_OF_EACH.integer[..pick(random, &[4, 6, 8])], float },
        word_size,
        slot_size: word_size,
        max_align: Align::at_least(pick(random, &[word_size, 16, 64])),
        even_pairs: random.bool(),
        overflow,
        packs_floats: word_size == 4 && random.bool(),
        by_value: pick(random, &[ByValue::OnStack, ByValue::InWords]),
        ..AAPCS64
    }
}

fn random_argument(random: &mut Rng, convention: &CallingConvention) -> Whole {
    let word = convention.word_type();
    match random.u8(..8) {
        0 => Pair,
        1 => Array(pick(random, &[word, Type::FLOAT, Type::DOUBLE]), random.usize(1..5)),
        2 => Whole::ByValue { size: random.u64(1..40), align: 1 << random.u32(..6) },
        _ => Scalar(pick(random, &[Type::I8, Type::I32, word, Type::FLOAT, Type::DOUBLE])),
    }
}

/// The bytes that a piece takes, in one address space: the integer registers end at 0, where the stack starts, and the
/// floating-point registers lie far below.
fn bytes_of(context: &Context, convention: &CallingConvention, ty: Type, location: Location) -> std::ops::Range<i64> {
    let float_register = |register: Physical| -4096 + 8 * i64::from(register.number());
    let start = match location {
        Register(register) if register.class() == Class::Float => float_register(register),
        Register(register) => {
            (i64::from(register.number()) - convention.arguments.integer.len() as i64) * convention.word_size as i64
        }
        Location::UpperHalf(register) => float_register(register) + 4,
        Location::Words(offset) | Stack(offset) => offset.into(),
        Location::ByValue { offset, size } => return offset.into()..i64::from(offset) + i64::from(size),
        Location::RegisterStack | Location::InOut(_) => panic!("no argument here is in {location:?}"),
    };
    start..start + context.store_size(ty) as i64
}

#[test]
fn arguments_are_disjoint_aligned_and_split_only_where_allowed() {
    let context = Context::default();
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let convention = &random_convention(random);
        let wholes: Vec<Whole> = (0..random.usize(..16)).map(|_| random_argument(random, convention)).collect();
        let assignment = assigned(&context, convention, &wholes, usize::MAX).unwrap();
        let case = format!("seed {seed}: {wholes:?} in {:?}", assignment.locations);

        let mut locations = assignment.locations.iter().copied();
        let mut taken = std::collections::BTreeSet::new();
        for &whole in &wholes {
            let mut bytes = Vec::new();
            let types = whole.pieces(&context, convention).0;
            for &ty in &types {
                let location = locations.next().expect("each piece has a location");
                if let Register(register) | Location::UpperHalf(register) = location {
                    assert_eq!(register.class(), Class::of(ty), "{case}");
                    assert!(assignment.used.contains(register), "{case}");
                }
                bytes.extend(bytes_of(&context, convention, ty, location));
            }
            let (first, last) = (bytes[0], bytes[bytes.len() - 1]);
            assert!(bytes.is_sorted() && last < assignment.stack_size as i64, "{case}");
            assert!(bytes.iter().all(|&byte| taken.insert(byte)), "{case}");

            let is_float_register = first < -1024;
            assert_eq!(is_float_register, last < -1024, "{case}");
            assert!(first >= 0 || last < 0 || convention.overflow == Overflow::Split, "{case}");
            let align = match whole {
                Pair => 2 * convention.word_size,
                Whole::ByValue { align, .. } => align,
                _ => context.store_size(types[0]),
            };
            let align = align.min(convention.max_align.bytes());
            if first >= 0 || is_float_register || convention.even_pairs {
                assert_eq!(first % align as i64, 0, "{case}");
            }
            assert!(first < 0 || assignment.stack_align.bytes() >= align, "{case}");
        }
        assert_eq!(locations.next(), None, "{case}");
        assert_eq!(assignment.stack_size % convention.slot_size, 0, "{case}");
    }
}

/// A variadic callee knows only its named parameters, and has to find them where any caller puts them.
#[test]
fn later_arguments_do_not_move_earlier_ones() {
    let context = Context::default();
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let convention = &random_convention(random);
        let wholes: Vec<Whole> = (0..12).map(|_| random_argument(random, convention)).collect();
        let [all, named] = [12, random.usize(..12)]
            .map(|count| assigned(&context, convention, &wholes[..count], usize::MAX).unwrap().locations);
        assert!(all.starts_with(&named), "seed {seed}");
    }
}
