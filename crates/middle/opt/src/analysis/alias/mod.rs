//! The alias analysis: whether two accesses can touch the same byte.
//!
//! It tells accesses apart by the objects that they are based on, by their offsets, by whether an object has escaped
//! yet, and by `!tbaa`. A value that is named on both sides stands for the same dynamic instance, so a caller that
//! walks around a cycle must stop where a [`Location::base`] is defined.

mod objects;
mod tbaa;
mod touch;

use bezoar_ir::analysis::Flow;
use bezoar_ir::{AttachmentKind, CastOp, Flags, Inst, Metadata, Op, Step, Value};

use self::objects::Objects;
pub use self::objects::{ObjectKind, is_only_lent, observes_address};
use self::tbaa::TypeTags;
pub use self::touch::*;
use super::{MAX_OFFSET, MAX_POINTER_STEPS, View};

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
    /// If known, the bytes start no earlier than this far into `object`.
    floor: Option<i32>,
    tag: Option<Metadata>,
    /// When the access happens, for comparing with the time of an escape.
    time: u32,
}

impl Location {
    /// How far into this location `inner` starts, if it lies wholly inside.
    #[inline]
    pub fn offset_of(&self, inner: &Self) -> Option<u32> {
        let start = u32::try_from(inner.offset - self.offset).ok().filter(|_| self.base == inner.base)?;
        (start + inner.size? <= self.size?).then_some(start)
    }

    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.base == other.base && self.offset == other.offset && self.size == other.size
    }

    /// The same bytes, whatever their type and whenever they are accessed.
    pub fn untyped(self) -> Self {
        Self { tag: None, time: u32::MAX, ..self }
    }

    /// The same bytes at the same time. Only a load is bound to the type that memory has; a store changes it.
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
        self.base == self.object && other.floor.is_some_and(|floor| self.ends_by(floor))
    }
}

/// Stays true while instructions are removed, hoisted, or replaced by equal values.
pub struct Aliases {
    objects: Objects,
    tags: TypeTags,
}

impl Aliases {
    pub fn new(view: View<'_>, flow: &Flow) -> Self {
        Self { objects: Objects::new(view, flow), tags: TypeTags::default() }
    }

    /// The `size` bytes at `pointer`, as `inst` accesses them.
    pub fn location(&self, view: View<'_>, inst: Inst, pointer: Value, size: Option<u64>) -> Location {
        let (base, offset) = view.split_offset(pointer);
        let object = self.objects.of(view, base);
        let floor = least_offset(view, base, object).and_then(|floor| i32::try_from(floor + offset).ok());
        Location {
            base,
            offset: offset as i32,
            size: size.filter(|&size| size < MAX_OFFSET).map(|size| size as u32),
            object,
            kind: ObjectKind::of(view, object),
            floor,
            tag: view.body.attachment(inst, AttachmentKind::TBAA),
            time: self.objects.time(inst),
        }
    }

    /// The same bytes as they are known where `base` has the value `pointer`.
    pub fn rebased(&self, view: View<'_>, inst: Inst, location: &Location, pointer: Value) -> Option<Location> {
        let moved = self.location(view, inst, pointer, location.size.map(u64::from));
        let offset = Some(moved.offset + location.offset).filter(|sum| u64::from(sum.unsigned_abs()) < MAX_OFFSET)?;
        Some(Location { offset, floor: moved.floor.and_then(|floor| floor.checked_add(location.offset)), ..moved })
    }

    /// What a pointer is derived from.
    pub fn object(&self, view: View<'_>, pointer: Value) -> Value {
        self.objects.of(view, pointer)
    }

    /// Whether an object is this function's own, and no pointer to it is ever kept or disguised.
    pub fn is_private(&self, location: &Location) -> bool {
        location.kind.is_local() && self.objects.escape_time(location.object).is_none()
    }

    /// Whether only pointers that are plainly derived from the object can reach it when `inst` runs.
    #[inline]
    pub fn is_private_at(&self, location: &Location, inst: Inst) -> bool {
        self.is_private_until(location, self.objects.time(inst))
    }

    #[inline]
    fn is_private_until(&self, location: &Location, time: u32) -> bool {
        location.kind.is_local() && self.objects.escape_time(location.object).is_none_or(|escape| time < escape)
    }

    #[inline]
    pub fn may_overlap(&self, view: View<'_>, first: &Location, second: &Location) -> bool {
        let may_share_bytes = if first.base == second.base {
            return !first.ends_by(second.offset) && !second.ends_by(first.offset);
        } else if first.object == second.object {
            !first.lies_below(second) && !second.lies_below(first)
        } else {
            self.may_be_one_object(first, second)
        };
        may_share_bytes && self.tags.may_alias(view.context, first.tag, second.tag)
    }

    /// For locations whose `object`s are different values.
    #[inline]
    fn may_be_one_object(&self, first: &Location, second: &Location) -> bool {
        let hides = |own: &Location, other: &Location| {
            own.kind.is_local() && (other.kind != ObjectKind::Unknown || self.is_private_until(own, other.time))
        };
        !(first.kind.is_identified() && second.kind.is_identified() || hides(first, second) || hides(second, first))
    }
}

/// A lower bound on how far `pointer` lies past `object`.
fn least_offset(view: View<'_>, mut pointer: Value, object: Value) -> Option<i64> {
    let mut least = 0i64;
    for _ in 0..MAX_POINTER_STEPS {
        if pointer == object {
            return Some(least).filter(|least| least.unsigned_abs() < MAX_OFFSET);
        }
        let inst = pointer.as_inst()?;
        let (data, operands) = (&view.body[inst], view.body.operands(inst));
        let Op::GetElementPtr { source } = data.op else { return None };
        if !data.flags.contains(Flags::NUSW) || view.is_scalable(source) {
            return None;
        }
        let is_extended = |index: Value| index.as_inst().is_some_and(|it| view.body.op(it) == Op::Cast(CastOp::ZExt));
        for step in view.context.steps(source, operands[1..].iter().copied()) {
            least = least.checked_add(match step {
                Step::Field { offset } => offset.try_into().ok()?,
                Step::Element { index, stride } => match view.context.as_i64(index) {
                    Some(index) => index.checked_mul(stride.try_into().ok()?)?,
                    None => (data.flags.contains(Flags::NUW) || is_extended(index)).then_some(0)?,
                },
            })?;
        }
        pointer = operands[0];
    }
    None
}
