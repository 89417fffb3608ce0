//! How many iterations the vector loop may run.
//!
//! It runs only *whole* iterations: those that get to the end of the latch. An exit with a count, such as a bounds
//! check, limits their number, and is then never taken. An *early exit* has no count, and is tested in all lanes. In
//! both cases the scalar loop does the iteration that leaves.

use bezoar_ir::{Block, IntPredicate, Op, Type};

use super::candidate::Candidate;
use super::obstacle::Obstacle;
use crate::analysis::evolution::{Assumptions, Comparison, Expr, Sign};
use crate::utility::edges;

#[derive(Clone)]
pub struct Iterations {
    /// The type that counts them.
    pub ty: Type,
    /// So many are whole, unless one takes an early exit.
    pub whole: Option<Expr>,
    /// After so many, the loop leaves from its latch to this block.
    pub end: Option<(Expr, Block)>,
    /// The blocks that have early exits.
    pub early_exits: Vec<Block>,
}

impl Iterations {
    pub fn of(candidate: &Candidate<'_>, assumptions: &mut Assumptions) -> Result<Self, Obstacle> {
        let Candidate { context, evolution, body, loop_, latch, .. } = *candidate;
        let (mut counts, mut early_exits) = (Vec::new(), Vec::new());
        for exit in evolution.exit_counts(body, loop_.id).iter() {
            if exit_targets(candidate, exit.from).next().is_some() {
                match evolution.exit_count_assuming(body, loop_.id, exit.from, assumptions) {
                    Some(count) => counts.push((exit.from, count)),
                    None => early_exits.push(exit.from),
                }
            }
        }
        if counts.is_empty() && early_exits.is_empty() {
            return Err(Obstacle::Uncounted);
        }
        let widths = counts.iter().map(|&(_, count)| evolution.width(count));
        let ty = Type::int(widths.fold(context.index_width(Type::PTR).clamp(32, 64), u32::max));
        let mut iterations = Self { ty, whole: None, end: None, early_exits };
        for (from, count) in counts {
            // If this wraps to zero, the scalar loop does all the work.
            let trips = || evolution.trip_count(body, loop_.id, count, ty);
            if from == latch && body.op(edges::terminator(body, latch)) == Op::CondBr {
                iterations.end = exit_targets(candidate, latch).next().map(|target| (trips(), target));
                iterations.limit(candidate, trips());
            } else {
                iterations.limit(candidate, evolution.extend(body, count, Sign::Unsigned, ty, loop_.header));
            }
        }
        Ok(iterations)
    }

    /// Leaves the iterations from `count` on to the scalar loop.
    pub fn limit(&mut self, candidate: &Candidate<'_>, count: Expr) {
        let Candidate { evolution, body, loop_, .. } = *candidate;
        let count = evolution.resize(count, Sign::Unsigned, self.ty);
        let is_at_most =
            |left, right| evolution.holds(body, Comparison::new(left, IntPredicate::Ule, right), loop_.header);
        self.whole = Some(match self.whole {
            Some(whole) if is_at_most(whole, count) => whole,
            Some(whole) if evolution.as_constant(count).is_some() => evolution.min(Sign::Unsigned, whole, count),
            Some(whole) => evolution.sequential_min(whole, count),
            None => count,
        });
    }
}

/// Where a block leaves the loop to, without the blocks that are never reached.
pub fn exit_targets(candidate: &Candidate<'_>, from: Block) -> impl Iterator<Item = Block> {
    let is_exit = |&to: &Block| !candidate.loop_.contains(to) && !edges::is_unreachable(candidate.body, to);
    candidate.loop_.cfg.successors(from).iter().copied().filter(is_exit)
}
