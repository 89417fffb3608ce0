//! Alias analysis: whether two memory accesses may overlap.
//!
//! Like LLVM's basic alias analysis, it tells accesses apart by their underlying objects, by constant offsets, and by
//! whether an object has escaped yet. It then consults `!tbaa`. A value that appears on both sides of a query stands
//! for the same dynamic instance, so a caller that walks around a cycle must stop where a [`Location::base`] is
//! defined.

mod byte_masks;
mod mod_ref;
mod objects;
mod tbaa;

use bezoar_ir::{AttachmentKind, Body, CastOp, Flags, Inst, Metadata, Op, Step, Value};

pub use self::byte_masks::ByteMasks;
pub use self::mod_ref::*;
use self::objects::UnderlyingObjects;
pub use self::objects::{Capture, ObjectKind, is_provenance_uncaptured};
use self::tbaa::TypeTags;
use super::{Analysis, Cfg, FunctionRef, Inputs, MAX_OFFSET, MAX_POINTER_STEPS};

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The bytes start `offset` past this pointer.
    pub base: Value,
    pub offset: i32,
    /// `None` if they may reach any distance further.
    pub size: Option<u32>,
    /// What `base` is derived from, as far back as that can be followed.
    pub object: Value,
    pub kind: ObjectKind,
    /// Whether nothing changes the bytes while the function runs.
    pub is_invariant: bool,
    /// If known, the bytes start no earlier than this far into `object`.
    min_offset: Option<i32>,
    tag: Option<Metadata>,
    /// A time by which the pointer was made. It cannot lead to an object that escapes later.
    time: u32,
}

impl Location {
    /// How far into this location `inner` starts, if it lies wholly inside.
    #[inline]
    pub fn offset_of(&self, inner: &Self) -> Option<u32> {
        if self.base != inner.base {
            return None;
        }
        let start = u32::try_from(inner.offset - self.offset).ok()?;
        (start + inner.size? <= self.size?).then_some(start)
    }

    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.base == other.base && self.offset == other.offset && self.size == other.size
    }

    /// The `size` bytes that start `offset` into this location.
    pub fn part(self, offset: u32, size: u32) -> Self {
        Self { offset: self.offset + offset as i32, size: Some(size), ..self }
    }

    /// The same bytes. Only a load is bound to the type that memory has; a store changes it.
    pub fn of_any_type(self) -> Self {
        Self { tag: None, ..self }
    }

    pub fn has_same_type_as(&self, other: &Self) -> bool {
        self.tag == other.tag
    }

    #[inline]
    fn ends_by(&self, offset: i32) -> bool {
        self.size.is_some_and(|size| i64::from(self.offset) + i64::from(size) <= offset.into())
    }

    #[inline]
    fn lies_below(&self, other: &Self) -> bool {
        self.base == self.object && other.min_offset.is_some_and(|min_offset| self.ends_by(min_offset))
    }
}

/// Its answers stay correct while a pass removes or hoists instructions, or replaces them by equal values. They may
/// become less precise, so such a pass goes on using it but does not preserve it.
pub struct AliasAnalysis {
    objects: UnderlyingObjects,
    tags: TypeTags,
}

impl Analysis for AliasAnalysis {
    const NAME: &str = "alias analysis";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        let cfg = inputs.get::<Cfg>();
        Self { objects: UnderlyingObjects::new(inputs.function(), &cfg), tags: TypeTags::default() }
    }

    fn agrees_with(&self, fresh: &Self, _: &Body) -> bool {
        self.objects == fresh.objects
    }
}

impl AliasAnalysis {
    /// The `size` bytes at `pointer`, as `inst` accesses them.
    pub fn location(&self, function: FunctionRef<'_>, inst: Inst, pointer: Value, size: Option<u64>) -> Location {
        let (base, offset) = function.split_offset(pointer);
        let object = self.objects.of(function, base);
        let min_offset =
            min_offset_from(function, base, object).and_then(|min_offset| i32::try_from(min_offset + offset).ok());
        let kind = ObjectKind::of(function, object);
        let mut location = Location {
            base,
            offset: offset as i32,
            size: size.filter(|&size| size < MAX_OFFSET).map(|size| size as u32),
            object,
            kind,
            is_invariant: matches!(kind, ObjectKind::Constant | ObjectKind::ReadOnlyParameter),
            min_offset,
            tag: None,
            time: self.birth(inst, object),
        };
        for attachment in function.body.attachments(inst) {
            match attachment.kind {
                AttachmentKind::TBAA => location.tag = Some(attachment.node),
                AttachmentKind::INVARIANT_LOAD => {
                    location.is_invariant |= matches!(function.body.op(inst), Op::Load(_))
                }
                _ => {}
            }
        }
        location
    }

    /// A time by which `object` was made, given that `user` has a pointer into it.
    #[inline]
    fn birth(&self, user: Inst, object: Value) -> u32 {
        let used = self.objects.time(user);
        object.as_inst().map_or(used, |inst| self.objects.time(inst).min(used))
    }

    /// The same bytes as they are known where `base` has the value `pointer`.
    pub fn rebased(
        &self,
        function: FunctionRef<'_>,
        inst: Inst,
        location: &Location,
        pointer: Value,
    ) -> Option<Location> {
        let moved = self.location(function, inst, pointer, location.size.map(u64::from));
        let offset = moved.offset + location.offset;
        if u64::from(offset.unsigned_abs()) >= MAX_OFFSET {
            return None;
        }
        Some(Location {
            offset,
            min_offset: moved.min_offset.and_then(|min_offset| min_offset.checked_add(location.offset)),
            ..moved
        })
    }

    pub fn calls_setjmp(&self) -> bool {
        self.objects.calls_setjmp
    }

    /// What a pointer is derived from.
    #[inline]
    pub fn object(&self, function: FunctionRef<'_>, pointer: Value) -> Value {
        self.objects.of(function, pointer)
    }

    /// Whether only pointers that are plainly derived from the object can reach it when `inst` runs.
    #[inline]
    pub fn is_unescaped_at(&self, location: &Location, inst: Inst) -> bool {
        self.is_unescaped_until(location, self.objects.time(inst))
    }

    #[inline]
    fn is_unescaped_until(&self, location: &Location, time: u32) -> bool {
        location.kind.is_local() && time < self.objects.escape(location.object).for_reading
    }

    /// Whether until `time` only pointers that are plainly derived from the object may write to it.
    #[inline]
    fn is_protected_until(&self, location: &Location, time: u32) -> bool {
        location.kind.is_local() && time < self.objects.escape(location.object).for_writing
    }

    #[inline]
    pub fn may_overlap(&self, function: FunctionRef<'_>, first: &Location, second: &Location) -> bool {
        if first.base == second.base {
            return !first.ends_by(second.offset) && !second.ends_by(first.offset);
        }
        let may_share_bytes = if first.object == second.object {
            !first.lies_below(second) && !second.lies_below(first)
        } else {
            self.may_be_one_object(first, second)
        };
        may_share_bytes && self.tags.may_alias(function.context, first.tag, second.tag)
    }

    /// For locations whose `object`s are different values.
    #[inline]
    fn may_be_one_object(&self, first: &Location, second: &Location) -> bool {
        let hides = |own: &Location, other: &Location| {
            own.kind.is_local() && (other.kind != ObjectKind::Unknown || self.is_unescaped_until(own, other.time))
        };
        !(first.kind.is_identified() && second.kind.is_identified() || hides(first, second) || hides(second, first))
    }
}

/// A lower bound on how far `pointer` lies past `object`.
fn min_offset_from(function: FunctionRef<'_>, mut pointer: Value, object: Value) -> Option<i64> {
    let mut minimum = 0i64;
    for _ in 0..MAX_POINTER_STEPS {
        if pointer == object {
            return (minimum.unsigned_abs() < MAX_OFFSET).then_some(minimum);
        }
        let inst = pointer.as_inst()?;
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let Op::GetElementPtr { source } = data.op else { return None };
        if !data.flags.contains(Flags::NUSW) || function.is_scalable(source) {
            return None;
        }
        let is_extended =
            |index: Value| index.as_inst().is_some_and(|it| function.body.op(it) == Op::Cast(CastOp::ZExt));
        for step in function.context.steps(source, operands[1..].iter().copied()) {
            minimum = minimum.checked_add(match step {
                Step::Field { offset } => offset.try_into().ok()?,
                Step::Element { index, stride } => match function.context.as_i64(index) {
                    Some(index) => index.checked_mul(stride.try_into().ok()?)?,
                    None if data.flags.contains(Flags::NUW) || is_extended(index) => 0,
                    None => return None,
                },
            })?;
        }
        pointer = operands[0];
    }
    None
}
