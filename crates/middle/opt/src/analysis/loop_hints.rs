//! Reads a loop's `!llvm.loop`, its *id*: a list of properties that ask for transformations, forbid them, or promise
//! something. `utility::loop_id` makes new ones.

use bezoar_ir::{AttachmentKind, Body, Context, Inst, Metadata};

/// What a loop's hints say about one transformation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// The pass decides.
    Open,
    /// It is to be done if it is legal, whatever it costs. If it is not done, `transform-warning` says so.
    Forced,
    Forbidden,
}

/// The properties of one loop. A malformed property counts as absent.
#[derive(Clone, Copy)]
pub struct LoopHints<'a> {
    pub context: &'a Context,
    operands: &'a [Option<Metadata>],
}

/// Properties in general. Their names are given in full.
impl<'a> LoopHints<'a> {
    pub fn new(context: &'a Context, id: Option<Metadata>) -> Self {
        let operands = id.and_then(|id| context.metadata.as_tuple(id)?.get(1..)).unwrap_or_default();
        Self { context, operands }
    }

    /// The `!DILocation`s of the loop's start and end.
    pub fn locations(self) -> impl Iterator<Item = Metadata> {
        self.operands.iter().flatten().copied().filter(|&node| self.context.metadata.as_debug(node).is_some())
    }

    /// Each with its name.
    pub fn properties(self) -> impl Iterator<Item = (&'a [u8], Metadata)> {
        let metadata = &self.context.metadata;
        self.operands.iter().flatten().filter_map(|&node| Some((metadata.as_string(metadata.operand(node, 0)?)?, node)))
    }

    /// What follows the name in a property.
    pub fn arguments(self, name: &str) -> Option<&'a [Option<Metadata>]> {
        let (_, node) = self.properties().find(|property| property.0 == name.as_bytes())?;
        self.context.metadata.as_tuple(node)?.get(1..)
    }

    fn number(self, name: &str) -> Option<u64> {
        self.context.as_u64(self.context.metadata.as_constant((*self.arguments(name)?.first()?)?)?)
    }

    /// A property without an argument is true.
    pub fn flag(self, name: &str) -> Option<bool> {
        if self.arguments(name)?.is_empty() { Some(true) } else { self.number(name).map(|number| number != 0) }
    }

    pub fn has(self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    /// A count of zero leaves the choice open.
    fn count(self, name: &str) -> Option<u32> {
        self.number(name)?.try_into().ok().filter(|&count| count != 0)
    }
}

/// Transformations.
impl LoopHints<'_> {
    fn request(self, is_forbidden: bool, is_forced: bool) -> Request {
        match (is_forbidden, is_forced) {
            (false, true) => Request::Forced,
            (false, false) if !self.allows_only_forced() => Request::Open,
            _ => Request::Forbidden,
        }
    }

    /// Whether the loop must keep its shape, apart from canonical form and what it asks for itself.
    pub fn allows_only_forced(self) -> bool {
        self.has("llvm.loop.disable_nonforced")
    }

    /// Vectorising and interleaving count as one transformation. A width of one asks for interleaving alone.
    pub fn vectorise(self) -> Request {
        let (enable, width, count) = (self.flag("llvm.loop.vectorize.enable"), self.width(), self.interleave_count());
        let is_scalar = width == Some(1) && count.is_none_or(|count| count == 1);
        let is_forced = enable == Some(true) || width.max(count) > Some(1);
        self.request(enable == Some(false) || is_scalar || self.has("llvm.loop.isvectorized"), is_forced)
    }

    /// The number of lanes to vectorise by.
    pub fn width(self) -> Option<u32> {
        self.count("llvm.loop.vectorize.width")
    }

    pub fn interleave_count(self) -> Option<u32> {
        self.count("llvm.loop.interleave.count")
    }

    /// Whether the last iterations are to run under a mask, in place of an epilogue.
    pub fn wants_predication(self) -> bool {
        self.has("llvm.loop.vectorize.predicate.enable")
    }

    pub fn wants_scalable_vectors(self) -> bool {
        self.has("llvm.loop.vectorize.scalable.enable")
    }

    pub fn unroll(self) -> Request {
        let count = self.unroll_count();
        let is_forced = count.is_some() || self.has("llvm.loop.unroll.enable") || self.wants_full_unrolling();
        self.request(self.has("llvm.loop.unroll.disable") || count == Some(1), is_forced)
    }

    pub fn unroll_count(self) -> Option<u32> {
        self.count("llvm.loop.unroll.count")
    }

    pub fn wants_full_unrolling(self) -> bool {
        self.has("llvm.loop.unroll.full")
    }

    pub fn allows_runtime_unrolling(self) -> bool {
        !self.has("llvm.loop.unroll.runtime.disable")
    }

    pub fn unroll_and_jam(self) -> Request {
        let count = self.count("llvm.loop.unroll_and_jam.count");
        let is_forced = count.is_some() || self.has("llvm.loop.unroll_and_jam.enable");
        self.request(self.has("llvm.loop.unroll_and_jam.disable") || count == Some(1), is_forced)
    }

    pub fn distribute(self) -> Request {
        let enable = self.flag("llvm.loop.distribute.enable");
        self.request(enable == Some(false) || self.has("llvm.loop.isdistributed"), enable == Some(true))
    }

    pub fn allows_licm(self) -> bool {
        !self.has("llvm.licm.disable")
    }
}

/// Facts and promises.
impl LoopHints<'_> {
    /// Whether the loop has to end, or do something that can be observed. A function's `mustprogress` says so too.
    pub fn must_progress(self) -> bool {
        self.has("llvm.loop.mustprogress")
    }

    pub fn estimated_trip_count(self) -> Option<u64> {
        self.count("llvm.loop.estimated_trip_count").map(u64::from)
    }

    /// How many iterations have been peeled off.
    pub fn peeled_count(self) -> u32 {
        self.count("llvm.loop.peeled.count").unwrap_or(0)
    }

    /// Whether an access is in a group that `llvm.loop.parallel_accesses` lists. The loop carries no dependence between
    /// two such accesses, although one iteration may hold one.
    pub fn is_parallel_access(self, body: &Body, access: Inst) -> bool {
        let metadata = &self.context.metadata;
        let Some(node) = body.attachment(access, AttachmentKind::ACCESS_GROUP) else { return false };
        // A group is an empty node, and any other node lists groups.
        let is_member = |group: &Option<Metadata>| {
            *group == Some(node)
                || (group.is_some() && metadata.as_tuple(node).is_some_and(|list| list.contains(group)))
        };
        let lists = self.properties().filter(|property| property.0 == b"llvm.loop.parallel_accesses");
        lists.flat_map(|(_, list)| metadata.as_tuple(list).unwrap_or_default().iter().skip(1)).any(is_member)
    }
}
