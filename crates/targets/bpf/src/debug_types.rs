//! Queries on the types in debug information, which both BTF and CO-RE need.

use bezoar_ir::{Context, DebugNode, Field, Metadata, dwarf};

const fn tag(name: &[u8]) -> u64 {
    dwarf::TAGS.value(name).unwrap()
}

pub const ARRAY: u64 = tag(b"DW_TAG_array_type");
pub const ATOMIC: u64 = tag(b"DW_TAG_atomic_type");
pub const BASE: u64 = tag(b"DW_TAG_base_type");
pub const CLASS: u64 = tag(b"DW_TAG_class_type");
pub const CONSTANT: u64 = tag(b"DW_TAG_const_type");
pub const ENUMERATION: u64 = tag(b"DW_TAG_enumeration_type");
pub const MEMBER: u64 = tag(b"DW_TAG_member");
pub const POINTER: u64 = tag(b"DW_TAG_pointer_type");
pub const REFERENCE: u64 = tag(b"DW_TAG_reference_type");
pub const RESTRICT: u64 = tag(b"DW_TAG_restrict_type");
pub const STRUCT: u64 = tag(b"DW_TAG_structure_type");
pub const TEMPORARY: u64 = tag(b"DW_TAG_rvalue_reference_type");
pub const TYPEDEF: u64 = tag(b"DW_TAG_typedef");
pub const UNION: u64 = tag(b"DW_TAG_union_type");
pub const VOLATILE: u64 = tag(b"DW_TAG_volatile_type");

/// The most typedefs and qualifiers that are looked through.
const MAX_ALIASES: usize = 64;

pub fn tag_of(ty: DebugNode<'_>) -> u64 {
    ty.number(Field::Tag)
}

pub fn has_flag(node: DebugNode<'_>, name: &str) -> bool {
    node.number(Field::Flags) & dwarf::FLAGS.value(name.as_bytes()).unwrap_or(0) != 0
}

pub fn is_bit_field(member: DebugNode<'_>) -> bool {
    has_flag(member, "DIFlagBitField")
}

/// The type without typedefs and qualifiers.
pub fn resolved(ty: Option<DebugNode<'_>>) -> Option<DebugNode<'_>> {
    let mut chain = std::iter::successors(ty, |ty| ty.node(Field::BaseType)).take(MAX_ALIASES);
    chain.find(|&ty| !is_qualifier(ty) && tag_of(ty) != TYPEDEF)
}

/// [`resolved`], by its id.
pub fn underlying(context: &Context, ty: Metadata) -> Option<Metadata> {
    peeled(context, ty, |ty| is_qualifier(ty) || tag_of(ty) == TYPEDEF)
}

/// The type without its outer qualifiers. A loader looks a type up by its name and kind, which a qualifier lacks.
pub fn unqualified(context: &Context, ty: Metadata) -> Option<Metadata> {
    peeled(context, ty, is_qualifier)
}

fn peeled(context: &Context, ty: Metadata, is_wrapper: fn(DebugNode<'_>) -> bool) -> Option<Metadata> {
    let inner = |&ty: &Metadata| context.metadata.as_debug(ty)?.reference(Field::BaseType);
    let mut chain = std::iter::successors(Some(ty), inner).take(MAX_ALIASES);
    chain.find(|&ty| !context.metadata.as_debug(ty).is_some_and(is_wrapper))
}

fn is_qualifier(ty: DebugNode<'_>) -> bool {
    matches!(tag_of(ty), CONSTANT | VOLATILE | RESTRICT | ATOMIC)
}

/// The name of a basic type's encoding.
pub fn encoding(ty: DebugNode<'_>) -> &'static str {
    dwarf::ENCODINGS.name(ty.number(Field::Encoding)).unwrap_or_default()
}

pub fn is_signed(ty: DebugNode<'_>) -> bool {
    let basic = if tag_of(ty) == ENUMERATION { resolved(ty.node(Field::BaseType)) } else { Some(ty) };
    basic.is_some_and(|ty| encoding(ty).starts_with("signed"))
}

/// An array's dimensions, the outermost first. One that is not known is 0.
pub fn lengths<'a>(context: &'a Context, array: DebugNode<'a>) -> impl DoubleEndedIterator<Item = u64> {
    array.list(Field::Elements).iter().filter_map(|&range| context.metadata.as_debug(range?)).map(|range| {
        let wrapped =
            range.reference(Field::Count).and_then(|count| context.as_i64(context.metadata.as_constant(count)?));
        wrapped.unwrap_or(range.number(Field::Count) as i64).max(0) as u64
    })
}
