//! `loop-vectorize`: runs several iterations of an innermost loop at once, in the lanes of vectors.
//!
//! A loop's exits ([`iterations`]) and its accesses ([`memory`]) are analysed first. [`convert`] then turns it into a
//! [`plan`], whose cycles [`reductions`] rewrites. The plan is costed for each number of lanes ([`strategy`]), and
//! [`skeleton`] builds the winner in front of the scalar loop, which stays to do whatever is left. [`design`] leads
//! through these steps.
//!
//! Needs the loops, scalar evolution and alias analysis. Preserves nothing.

mod candidate;
mod choices;
mod convert;
mod cost;
mod cycle;
mod design;
mod extent;
mod iterations;
mod memory;
mod narrow;
mod obstacle;
mod plan;
mod reductions;
mod request;
mod schedule;
mod skeleton;
mod slots;
mod strategy;
mod widen;

use std::cell::OnceCell;
use std::fmt::{self, Display};

use bezoar_ir::{AttributeKind, Block, Body};
use bezoar_target::CostModel;

use self::candidate::Candidate;
use self::design::{Design, Designer};
use self::obstacle::Obstacle;
use self::request::Wishes;
use self::skeleton::Junction;
use crate::analysis::{CanonicalLoop, LoopNest, PreservedAnalyses, Request};
use crate::context::PassContext;
use crate::remarks::RemarkKind;
use crate::utility::duplicate::Copies;
use crate::utility::loop_id::{Followup, LoopId};

/// In instructions.
const LARGE_LOOP: usize = 250;
const LARGE_FUNCTION: usize = 600;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let (context, costs, evolution) = (pass.context, pass.costs(), pass.scalar_evolution());
    let (coldness, mut designs, mut has_new_hints) = (OnceCell::new(), Vec::new(), false);
    for loop_ in nest.canonical_loops().filter(CanonicalLoop::is_innermost) {
        let wishes = Wishes::new(pass, loop_.hints(context, pass.body));
        if wishes.lanes == Some(1) {
            has_new_hints |= interleave_scalars(pass, &loop_, wishes);
            continue;
        }
        let outcome = screen(pass, &costs, &loop_, wishes).and_then(|latch| {
            if !wishes.is_forced() && coldness.get_or_init(|| nest.coldness(pass.function()))(&loop_) {
                return Err(Obstacle::Cold);
            }
            let wishes = Wishes { is_frugal: !wishes.is_forced() && is_small_part(pass.body, &nest, &loop_), ..wishes };
            let candidate = &Candidate::new(&evolution, pass.body, loop_, latch);
            let design = Designer { candidate, analyses: &pass.analyses, costs: &costs, wishes }.design(context)?;
            Ok((loop_, latch, design))
        });
        report(pass, &loop_, wishes, outcome.as_ref().map(|(.., design)| design));
        designs.extend(outcome);
    }
    if designs.is_empty() {
        return nest.preserve_cfg(has_new_hints);
    }
    pass.counters.add("loops vectorised", designs.len());
    let build =
        |(loop_, latch, design): &(_, _, Design<'_>)| Junction::build(&evolution, pass.body, *loop_, *latch, design);
    let (junctions, mut copies) = (designs.iter().map(build).collect::<Vec<_>>(), Copies::default());
    junctions.into_iter().for_each(|junction| junction.connect(context, pass.body, &mut copies));
    pass.analyses.clear();
    copies.repair(context, pass.body, &pass.analyses);
    PreservedAnalyses::none()
}

/// Gives the latch of a loop that is worth analysing.
fn screen(
    pass: &PassContext<'_>,
    costs: &CostModel<'_>,
    loop_: &CanonicalLoop<'_>,
    wishes: Wishes,
) -> Result<Block, Obstacle> {
    if wishes.request == Request::Forbidden {
        return Err(Obstacle::Forbidden);
    } else if pass.has_attribute(AttributeKind::NoImplicitFloat) || (costs.vector_bits() == 0 && wishes.lanes.is_none())
    {
        return Err(Obstacle::NoVectors);
    }
    candidate::screen(pass.context, pass.body, loop_)
}

/// Whether a loop lies in a large function, or in a large loop. Then it is less likely to be where the time goes.
fn is_small_part(body: &Body, nest: &LoopNest, loop_: &CanonicalLoop<'_>) -> bool {
    let parent = nest.loops.loops[loop_.id].parent;
    let around = parent.into_iter().flat_map(|parent| nest.blocks.of(parent)).flat_map(|&block| body.insts(block));
    around.take(LARGE_LOOP).count() == LARGE_LOOP || body.all_insts().nth(LARGE_FUNCTION).is_some()
}

/// Interleaving with one lane is unrolling, so the request is handed on. Says whether there was one.
fn interleave_scalars(pass: &mut PassContext<'_>, loop_: &CanonicalLoop<'_>, wishes: Wishes) -> bool {
    let hints = loop_.hints(pass.context, pass.body);
    let (Some(latch), Some(parts @ 2..)) = (loop_.latch, wishes.parts) else { return false };
    let is_open = wishes.request != Request::Forbidden && hints.unroll_count().is_none();
    if is_open {
        let id = LoopId::of_followup(hints, Followup::Vectorised).without("llvm.loop.unroll.");
        id.with_number("llvm.loop.unroll.count", parts).attach(pass.body, latch);
    }
    is_open
}

fn report(
    pass: &mut PassContext<'_>,
    loop_: &CanonicalLoop<'_>,
    wishes: Wishes,
    outcome: Result<&Design<'_>, &Obstacle>,
) {
    let hints = loop_.hints(pass.context, pass.body);
    if !pass.remarks.are_wanted && hints.vectorise() != Request::Forced {
        return;
    }
    let place = loop_.place(pass.context, pass.body);
    let mut add = |kind, text: &dyn Display| pass.remarks.add("loop-vectorize", kind, place, text);
    let design = match outcome {
        Ok(design) => design,
        Err(obstacle) => return add(RemarkKind::Missed, &format_args!("loop not vectorised: {obstacle}")),
    };
    add(RemarkKind::Passed, design);
    let main = design.strategy.main;
    let unmet = [
        (hints.width().is_some() && wishes.lanes != Some(main.lanes), "the width"),
        (hints.interleave_count().is_some() && wishes.parts != Some(main.parts), "the interleave count"),
        (hints.wants_scalable_vectors(), "the scalable vectors"),
        (hints.wants_predication(), "the masked last iterations"),
    ];
    for (_, what) in unmet.into_iter().filter(|entry| entry.0) {
        add(RemarkKind::Warning, &format_args!("loop vectorised without {what} that it asks for"));
    }
}

impl Display for Design<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (main, epilogue) = (self.strategy.main, self.strategy.epilogue);
        write!(f, "loop vectorised with {} lanes", main.lanes)?;
        if main.parts > 1 {
            write!(f, ", interleaved {} times", main.parts)?;
        }
        if let Some(epilogue) = epilogue {
            write!(f, ", with an epilogue of {} lanes", epilogue.lanes)?;
        }
        if self.plan.exit_test().is_some() {
            write!(f, ", with an early exit")?;
        }
        match self.conditions.len() {
            0 => Ok(()),
            1 => write!(f, ", behind a run-time check"),
            count => write!(f, ", behind {count} run-time checks"),
        }
    }
}
