//! Alias analysis: whether two memory accesses may overlap.
//!
//! Like LLVM's basic alias analysis, it tells accesses apart by their underlying objects, by the arithmetic in their
//! addresses, and by whether an object has escaped yet. It then consults `!tbaa` and alias scopes.
//!
//! A value that both sides of a query depend on stands for the same dynamic instance. So a caller that walks backwards
//! around a cycle must stop where a [`Location::base`] is defined, and one that walks forwards must stop at any block
//! that dominates that definition. [`AliasAnalysis::may_ever_overlap`] compares different iterations.

mod byte_masks;
mod mod_ref;
mod objects;
mod offsets;
mod scopes;
mod tbaa;

use bezoar_ir::{AttachmentKind, Block, Body, Inst, Metadata, Op, Value};

pub use self::byte_masks::ByteMasks;
pub use self::mod_ref::*;
use self::objects::UnderlyingObjects;
pub use self::objects::{Capture, ObjectKind, is_provenance_uncaptured};
use self::offsets::min_offset_from;
pub use self::scopes::{declared_scopes, domain_of, scopes_in};
use self::tbaa::TypeTags;
use super::{Analysis, Cfg, FunctionRef, Inputs, MAX_OFFSET};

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
    /// The access, if it has `!alias.scope` or `!noalias`.
    pub scoped_access: Option<Inst>,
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

    /// The same bytes, whether or not the access is made.
    pub fn without_promises(self) -> Self {
        Self { tag: None, scoped_access: None, ..self }
    }

    /// The same bytes, with only the promises that the access of `other` makes too.
    pub fn with_promises_of(self, other: &Self, body: &Body) -> Self {
        let lists = |access: Option<Inst>| {
            [AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS].map(|kind| body.attachment(access?, kind))
        };
        let has_same_scopes = lists(self.scoped_access) == lists(other.scoped_access);
        Self {
            tag: if self.tag == other.tag { self.tag } else { None },
            scoped_access: if has_same_scopes { self.scoped_access } else { None },
            ..self
        }
    }

    pub fn has_same_promises_as(&self, other: &Self) -> bool {
        (self.tag, self.scoped_access, self.is_invariant) == (other.tag, other.scoped_access, other.is_invariant)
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
            scoped_access: None,
            time: self.birth(inst, object),
        };
        for attachment in function.body.attachments(inst) {
            match attachment.kind {
                AttachmentKind::TBAA => location.tag = Some(attachment.node),
                AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS => location.scoped_access = Some(inst),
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
        if first.object != second.object {
            return self.may_be_one_object(first, second) && self.promises_allow_overlap(function, first, second);
        }
        !first.lies_below(second)
            && !second.lies_below(first)
            && self.promises_allow_overlap(function, first, second)
            && !offsets::are_apart(function, first, second)
    }

    /// Whether two accesses may overlap in any two iterations of one run of a loop, which has these `blocks`.
    pub fn may_ever_overlap(
        &self,
        function: FunctionRef<'_>,
        first: &Location,
        second: &Location,
        blocks: &[Block],
    ) -> bool {
        let are_apart = |(first, second)| self.are_scoped_apart(function, [first, second], blocks);
        (first.object == second.object || self.may_be_one_object(first, second))
            && self.tags.may_alias(function.context, first.tag, second.tag)
            && !first.scoped_access.zip(second.scoped_access).is_some_and(are_apart)
    }

    /// Whether what `inst` accesses at `location` may be reached through a pointer that is based on `object`.
    pub fn may_lie_in(&self, function: FunctionRef<'_>, inst: Inst, location: &Location, object: Value) -> bool {
        location.object == object
            || self.may_be_one_object(location, &self.whole_object(function, inst, object, location))
    }

    #[inline]
    fn promises_allow_overlap(&self, function: FunctionRef<'_>, first: &Location, second: &Location) -> bool {
        self.tags.may_alias(function.context, first.tag, second.tag)
            && second.scoped_access.is_none_or(|access| !self.is_always_scoped_apart(function, access, first))
    }

    /// Whether alias scopes keep `inst` from `location`, whenever each of them is accessed.
    #[inline]
    fn is_always_scoped_apart(&self, function: FunctionRef<'_>, inst: Inst, location: &Location) -> bool {
        location.scoped_access.is_some_and(|own| {
            let span = self.objects.span_with_cycles([own, inst].map(|access| self.objects.time(access)));
            self.objects.declarations.separate(function, [own, inst], &span)
        })
    }

    /// Whether alias scopes keep two accesses apart, if only `blocks`, which are in reverse postorder, run between them.
    pub fn are_scoped_apart(&self, function: FunctionRef<'_>, accesses: [Inst; 2], blocks: &[Block]) -> bool {
        self.objects.declarations.separate(function, accesses, &self.objects.span_of_blocks(blocks))
    }

    /// The same for two accesses of one block, as one run through it makes them.
    pub fn are_scoped_apart_in_block(&self, function: FunctionRef<'_>, accesses: [Inst; 2]) -> bool {
        let span = self.objects.span(accesses.map(|access| self.objects.time(access)));
        self.objects.declarations.separate(function, accesses, &span)
    }

    /// Whether an alias scope may begin in `blocks`, which are in reverse postorder.
    pub fn declares_scopes(&self, blocks: &[Block]) -> bool {
        self.objects.declarations.has_any(&self.objects.span_of_blocks(blocks))
    }

    /// False if a block is sure to run at most once in each call of the function.
    pub fn may_repeat(&self, block: Block) -> bool {
        self.objects.cycle_at(*self.objects.span_of_blocks(&[block]).start()).is_some()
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
