//! Follows a chain of `llvm.preserve.*.access.index` calls to the field that it names.

use bezoar_ir::{
    AttachmentKind, AttributeKind, Body, Context, DebugNode, Field, Inst, Intrinsic, Metadata, Type, Value,
};

use super::kinds::*;
use crate::debug_types::{self, resolved};

/// The most calls in one chain. The loader takes no longer paths.
const MAX_STEPS: usize = 64;

/// One call.
#[derive(Clone, Copy)]
struct Step<'a> {
    base: Value,
    /// Without its qualifiers, and also without typedefs.
    ty: Option<(Metadata, DebugNode<'a>)>,
    index: u64,
    /// What the call adds to the address, by the IR's own types.
    bytes: u64,
    is_array: bool,
}

pub struct Access<'a> {
    pub base: Value,
    /// What the chain adds to the base, by the IR's own types.
    pub offset: u64,
    /// How many bytes a negative first index goes back. A path cannot say that, and so starts at the element.
    pub bytes_back: u64,
    pub field: Option<Path<'a>>,
}

pub struct Path<'a> {
    pub root: Metadata,
    pub root_size: u64,
    pub indices: Vec<u64>,
    bit_offset: u64,
    /// Of a bit-field.
    bit_size: Option<u64>,
    ty: Option<DebugNode<'a>>,
    byte_size: u64,
}

fn step<'a>(context: &'a Context, body: &Body, inst: Inst) -> Option<Step<'a>> {
    let call = body.as_call(context, inst)?;
    let number = |index: usize| context.as_u64(*call.arguments.get(index)?);
    let element =
        context.parameter_attributes(call.site.attributes, 0).ty(AttributeKind::ElementType).unwrap_or(Type::I8);
    let (index, bytes, is_array) = match call.intrinsic(context)? {
        Intrinsic::PreserveUnionAccessIndex => (number(1)?, 0, false),
        Intrinsic::PreserveStructAccessIndex => (
            number(2)?,
            context
                .element_type(element, number(1)?)
                .map_or(0, |_| context.element_offset(element, number(1).unwrap_or(0))),
            false,
        ),
        Intrinsic::PreserveArrayAccessIndex => {
            let indexed = (0..number(1)?).try_fold(element, |ty, _| context.element_type(ty, 0))?;
            (number(2)?, (number(2)? as i32 as u64).wrapping_mul(context.alloc_size(indexed)), true)
        }
        _ => return None,
    };
    let ty = body.attachment(inst, AttachmentKind::PRESERVE_ACCESS_INDEX).and_then(|ty| both_forms(context, ty));
    Some(Step { base: call.arguments[0], ty, index, bytes, is_array })
}

fn both_forms(context: &Context, ty: Metadata) -> Option<(Metadata, DebugNode<'_>)> {
    Some((debug_types::unqualified(context, ty)?, resolved(context.metadata.as_debug(ty))?))
}

impl<'a> Step<'a> {
    fn member(&self, context: &'a Context) -> Option<DebugNode<'a>> {
        if self.is_array {
            return None;
        }
        let (_, record) = self.ty?;
        context.metadata.as_debug((*record.list(Field::Elements).get(self.index as usize)?)?)
    }

    /// Whether `next` goes on inside what this step gives, and not in what a cast has made of it.
    fn leads_to(&self, next: &Self, context: &'a Context) -> bool {
        let (Some((_, own)), Some((_, other))) = (self.ty, next.ty) else { return false };
        let inner = resolved(
            if self.is_array { Some(own) } else { self.member(context) }.and_then(|it| it.node(Field::BaseType)),
        );
        let is_same = |left: Option<DebugNode<'_>>, right: Option<DebugNode<'_>>| {
            left.zip(right).is_some_and(|(left, right)| left.is_same(right))
        };
        let is_next_dimension = self.is_array && next.is_array && is_same(inner, resolved(other.node(Field::BaseType)));
        debug_types::tag_of(other) != debug_types::POINTER && (is_same(inner, Some(other)) || is_next_dimension)
    }
}

/// `None` unless `inst` is such a call.
pub fn follow<'a>(context: &'a Context, body: &Body, inst: Inst) -> Option<Access<'a>> {
    let earlier = |next: &Step<'a>| step(context, body, next.base.as_inst()?).filter(|it| it.leads_to(next, context));
    let mut steps: Vec<_> = std::iter::successors(step(context, body, inst), earlier).take(MAX_STEPS).collect();
    steps.reverse();
    let (base, arrays) = (steps.first()?.base, steps.iter().take_while(|step| step.is_array).count());
    let sum = |steps: &[Step]| steps.iter().fold(0u64, |sum, step| sum.wrapping_add(step.bytes));
    let skipped = sum(&steps[..arrays]);
    let (bytes_back, bytes_forth) = if (skipped as i64) < 0 { (skipped.wrapping_neg(), 0) } else { (0, skipped) };
    Some(Access { base, offset: sum(&steps), bytes_back, field: path(context, &steps, arrays, bytes_forth) })
}

/// The steps before `first` index arrays of the root, and have added `skipped` bytes.
fn path<'a>(context: &'a Context, steps: &[Step<'a>], first: usize, skipped: u64) -> Option<Path<'a>> {
    let element = || both_forms(context, steps.last()?.ty?.1.reference(Field::BaseType)?);
    let (mut root, record) = steps
        .get(first)
        .map_or_else(element, |step| step.ty)
        .filter(|ty| matches!(debug_types::tag_of(ty.1), debug_types::STRUCT | debug_types::UNION))?;
    // As in LLVM, an indexed record goes by its own name, so that the kernel need not have the typedef.
    if first > 0 && !record.string(Field::Name).is_empty() {
        root = debug_types::underlying(context, root)?;
    }
    let byte_size = record.number(Field::Size) / 8;
    let indices = vec![skipped.checked_div(byte_size).unwrap_or(0)];
    let mut path = Path {
        root,
        root_size: byte_size,
        indices,
        bit_offset: skipped.wrapping_mul(8),
        bit_size: None,
        ty: Some(record),
        byte_size,
    };
    let mut dimension = 0;
    for step in &steps[first..] {
        path.indices.push(step.index);
        if step.is_array {
            let length = path
                .ty
                .and_then(|array| debug_types::lengths(context, array).nth(dimension))
                .filter(|&length| length > 0);
            dimension += 1;
            path.bit_offset = path.bit_offset.wrapping_add(step.bytes.wrapping_mul(8));
            if path.ty.is_none_or(|array| debug_types::lengths(context, array).count() <= dimension) {
                (path.ty, dimension) = (resolved(path.ty.and_then(|array| array.node(Field::BaseType))), 0);
                path.byte_size = path.ty.map_or(0, |ty| ty.number(Field::Size) / 8);
            } else {
                path.byte_size /= length.unwrap_or(1);
            }
        } else {
            let member = step.member(context)?;
            (path.ty, dimension) = (resolved(member.node(Field::BaseType)), 0);
            path.bit_offset = path.bit_offset.wrapping_add(member.number(Field::Offset));
            path.bit_size = debug_types::is_bit_field(member).then(|| member.number(Field::Size));
            path.byte_size = path.ty.map_or(0, |ty| ty.number(Field::Size) / 8);
        }
    }
    Some(path)
}

impl Path<'_> {
    /// The offset and size of the least aligned unit that holds the field.
    fn storage(&self) -> (u64, u64) {
        let Some(bits) = self.bit_size else { return (self.bit_offset / 8, self.byte_size) };
        let unit = |size: u64| (self.bit_offset / 8 / size * size, size);
        let mut units =
            std::iter::successors(Some(self.byte_size.max(1)), |size| Some(size * 2).filter(|&size| size <= 8))
                .map(unit);
        units.find(|(start, size)| self.bit_offset + bits <= 8 * (start + size)).unwrap_or(unit(8))
    }

    /// The value of a relocation of this kind by the module's own types; `None` if the kind is not about a field.
    pub fn local_value(&self, kind: u32, is_big_endian: bool) -> Option<i64> {
        let (offset, size) = self.storage();
        let (bits, below) = (self.bit_size.unwrap_or(8 * size) as i64, (self.bit_offset - 8 * offset) as i64);
        Some(match kind {
            FIELD_OFFSET => offset as i64,
            FIELD_SIZE => size as i64,
            FIELD_EXISTS => 1,
            FIELD_SIGNED => self.ty.is_some_and(debug_types::is_signed).into(),
            FIELD_LEFT_SHIFT if is_big_endian => 64 - 8 * size as i64 + below,
            FIELD_LEFT_SHIFT => 64 - below - bits,
            FIELD_RIGHT_SHIFT => 64 - bits,
            _ => return None,
        })
    }
}
