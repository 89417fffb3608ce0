//! What the unroller may do in a function, and what every kind of unrolling needs to know of a loop.

use std::fmt;

use bezoar_ir::{Block, Op};
use bezoar_target::{Cost, CostModel, Unrolling};

use super::surroundings::Weight;
use crate::analysis::evolution::ScalarEvolution;
use crate::analysis::{CanonicalLoop, FunctionRef, LoopHints, Request};
use crate::context::PassContext;
use crate::pass::loops::size;
use crate::utility::{edges, loop_copy};

/// The most that a loop may grow to because a hint asks for it.
pub const FORCED_SIZE: usize = 16_000;
/// A larger loop is not looked at, unless a hint asks for it.
const MAX_SIZE: usize = 400;

/// The budget and the most copies, on a target that only has its loops unrolled if an option says so.
const ASKED_FOR: (Cost, u32) = (Cost::of(32), 4);

/// The pass's options, with the target's preferences for those that are not given.
pub struct Policy<'a> {
    pub costs: CostModel<'a>,
    pub unrolling: Unrolling,
    /// Whether this is `loop-unroll`, and not `loop-unroll-full`.
    pub repeats_bodies: bool,
    /// What the limits on size are multiplied by.
    pub scale: usize,
    pub prefers_size: bool,
    /// Whether the target gains too little by unrolling to spend much code on it.
    pub is_frugal: bool,
    pub is_forced_only: bool,
    pub peels: bool,
    pub uses_upper_bounds: bool,
    /// Whether loops that suit the loop vectoriser are left for it.
    pub defers: bool,
    pub max_full_trips: usize,
    /// Stands for `llvm.loop.unroll.count` in a loop without hints on unrolling.
    count: Option<u32>,
}

impl<'a> Policy<'a> {
    pub fn new(pass: &PassContext<'a>, repeats_bodies: bool) -> Self {
        let (costs, options) = (pass.costs(), pass.options);
        let mut unrolling = costs.preferences().unrolling;
        let is_frugal = unrolling.max_count < 2;
        if is_frugal {
            (unrolling.budget, unrolling.max_count) = ASKED_FOR;
        }
        let uses_upper_bounds = repeats_bodies && options.flag("upperbound").unwrap_or(unrolling.is_partial);
        unrolling.is_partial = options.flag("partial").unwrap_or(unrolling.is_partial);
        unrolling.is_runtime = options.flag("runtime").unwrap_or(unrolling.is_runtime);
        Self {
            unrolling,
            repeats_bodies,
            scale: if options.flag("O3") == Some(true) { 2 } else { 1 },
            prefers_size: pass.prefers_size(),
            is_frugal,
            is_forced_only: options.flag("forced-only") == Some(true),
            peels: options.flag("peeling").unwrap_or(!is_frugal),
            uses_upper_bounds,
            defers: options.flag("defer") == Some(true) && costs.vector_bits() > 0,
            max_full_trips: options.number("full-unroll-max").map_or(usize::MAX, |most| most.max(0) as usize),
            count: options.number("count").and_then(|count| count.try_into().ok()).filter(|&count| count > 0),
            costs,
        }
    }
}

/// A loop that can be unrolled, and that nothing forbids to.
pub struct Candidate<'a> {
    pub function: FunctionRef<'a>,
    pub loop_: &'a CanonicalLoop<'a>,
    pub evolution: &'a ScalarEvolution<'a>,
    pub policy: &'a Policy<'a>,
    pub hints: LoopHints<'a>,
    pub latch: Block,
    pub size: usize,
    /// What it takes to copy the loop. Branches, phis and hints add nothing to `size`, but a nest multiplies them too.
    pub bulk: usize,
    pub has_calls: bool,
    pub is_forced: bool,
    /// The number of copies that was asked for.
    pub stated_count: Option<usize>,
    weigh: &'a dyn Fn(&CanonicalLoop<'_>) -> Weight,
}

impl<'a> Candidate<'a> {
    pub fn new(
        function: FunctionRef<'a>,
        loop_: &'a CanonicalLoop<'a>,
        evolution: &'a ScalarEvolution<'a>,
        policy: &'a Policy<'a>,
        weigh: &'a dyn Fn(&CanonicalLoop<'_>) -> Weight,
    ) -> Result<Self, Obstacle> {
        let FunctionRef { context, body, .. } = function;
        let hints = loop_.hints(context, body);
        let stated_count = match hints.unroll() {
            Request::Forbidden => return Err(Obstacle::Forbidden),
            Request::Forced => hints.unroll_count(),
            Request::Open if policy.count == Some(1) || policy.is_forced_only => return Err(Obstacle::TurnedOff),
            Request::Open if !loop_.is_innermost() => return Err(Obstacle::NotInnermost),
            Request::Open => policy.count,
        };
        let is_forced = stated_count.is_some() || hints.unroll() == Request::Forced;
        let is_own_branch = |&latch: &Block| {
            matches!(body.op(edges::terminator(body, latch)), Op::Br | Op::CondBr | Op::Switch)
                && loop_.loops.innermost(latch) == Some(loop_.id)
        };
        let latch = loop_.latch.filter(is_own_branch).ok_or(Obstacle::Shape)?;
        let size = size::of_blocks(context, body, loop_.blocks).max(1);
        let bulk = size.max(loop_.insts(body).count() / 2);
        if bulk > if is_forced { FORCED_SIZE } else { MAX_SIZE } {
            return Err(Obstacle::TooLarge);
        }
        if !loop_copy::can_copy(context, body, loop_) {
            return Err(Obstacle::CannotCopy);
        }
        let (has_calls, stated_count) = (size::has_calls(context, body, loop_), stated_count.map(|it| it as usize));
        Ok(Self {
            function,
            loop_,
            evolution,
            policy,
            hints,
            latch,
            size,
            bulk,
            has_calls,
            is_forced,
            stated_count,
            weigh,
        })
    }

    /// How much speed is worth here. The first call walks the function.
    pub fn weight(&self) -> Weight {
        if self.policy.prefers_size { Weight::Cold } else { (self.weigh)(self.loop_) }
    }

    /// Whether this is a vector loop, or the scalar loop that runs what one leaves.
    pub fn is_vectorised(&self) -> bool {
        self.hints.has("llvm.loop.isvectorized")
    }
}

/// Why a loop stays as it is.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Forbidden,
    TurnedOff,
    NotInnermost,
    Shape,
    CannotCopy,
    TooLarge,
    HasCalls,
    Branches,
    NoConstantCount,
    NoCount,
    CostlyCount,
    Short,
    Cold,
    Incidental,
    Vectorised,
    LeftToVectoriser,
    Target,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Forbidden => "a hint forbids it",
            Self::TurnedOff => "unrolling is turned off",
            Self::NotInnermost => "it holds another loop",
            Self::Shape => "it has no single branch back to its start",
            Self::CannotCopy => "it holds something that must not be copied",
            Self::TooLarge => "it would become too large",
            Self::HasCalls => "it makes calls",
            Self::Branches => "it has other branches than the one that counts",
            Self::NoConstantCount => "no small constant bounds its trip count",
            Self::NoCount => "its trip count is not known when it starts",
            Self::CostlyCount => "its trip count costs too much to compute",
            Self::Short => "it runs too few times",
            Self::Cold => "size matters more than speed here",
            Self::Incidental => "the calls around it are likely to take more time",
            Self::Vectorised => "the vectoriser has made it",
            Self::LeftToVectoriser => "it is left to the vectoriser",
            Self::Target => "that does not pay on this target",
        })
    }
}
