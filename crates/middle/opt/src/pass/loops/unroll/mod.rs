//! `loop-unroll-full` and `loop-unroll`. Both write out short loops, nests from the inside out, and peel iterations that
//! differ from the rest. The second also repeats the body of a loop that stays.
//!
//! Needs the loops and scalar evolution. Preserves nothing.

mod full;
mod iterations;
mod partial;
mod peel;
mod policy;
mod screen;
mod simulation;
mod surroundings;

use std::cell::LazyCell;
use std::fmt;

use self::policy::{Candidate, Obstacle, Policy};
use self::surroundings::Surroundings;
use super::round;
use crate::analysis::evolution::ScalarEvolution;
use crate::analysis::{CanonicalLoop, LoopNest, PreservedAnalyses};
use crate::context::PassContext;
use crate::remarks::RemarkKind;
use crate::utility::duplicate::Copies;
use crate::utility::expander::Expander;

/// Both passes give their remarks under this name.
const NAME: &str = "loop-unroll";
/// A round takes one level of a nest, or one follow-up of a hint.
const MAX_ROUNDS: usize = 24;

enum Plan {
    Full(full::Plan),
    Peel(peel::Plan),
    Partial(partial::Plan),
}

pub fn run_full(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    run_rounds(pass, false)
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    run_rounds(pass, true)
}

fn run_rounds(pass: &mut PassContext<'_>, repeats_bodies: bool) -> PreservedAnalyses {
    let Some(mut nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let policy = Policy::new(pass, repeats_bodies);
    for number in 0..MAX_ROUNDS {
        match unroll_round(pass, &nest, &policy, repeats_bodies && number == 0) {
            Progress::None if number == 0 => return nest.preserve_cfg(false),
            Progress::None | Progress::Done => break,
            Progress::MayGoOn => {}
        }
        let Some(next) = LoopNest::new(pass) else { break };
        nest = next;
    }
    PreservedAnalyses::none()
}

enum Progress {
    None,
    Done,
    MayGoOn,
}

fn unroll_round(pass: &mut PassContext<'_>, nest: &LoopNest, policy: &Policy<'_>, explains: bool) -> Progress {
    let context = pass.context;
    let evolution = pass.scalar_evolution();
    let (mut chosen, may_go_on) = choose(pass, nest, policy, &evolution, explains);
    if chosen.is_empty() {
        return Progress::None;
    }
    // Scalar evolution is through with every loop before any of them changes.
    let mut expander = Expander::new(&evolution);
    for (loop_, plan) in &mut chosen {
        pass.remarks.add(NAME, RemarkKind::Passed, loop_.place(context, pass.body), &*plan);
        if let Plan::Partial(plan) = plan {
            plan.expand_count(context, pass.body, loop_, &mut expander);
        }
    }
    let mut copies = Copies::default();
    for (loop_, plan) in &chosen {
        match plan {
            Plan::Full(plan) => plan.apply(context, pass.body, loop_, &mut copies),
            Plan::Peel(plan) => plan.apply(context, pass.body, loop_, &mut copies),
            Plan::Partial(plan) => plan.apply(context, pass.body, loop_, &mut copies),
        }
        pass.counters.add(plan.counter(), 1);
    }
    round::finish(pass, copies);
    if may_go_on { Progress::MayGoOn } else { Progress::Done }
}

/// Also says whether these plans may lead to others.
fn choose<'n>(
    pass: &mut PassContext<'_>,
    nest: &'n LoopNest,
    policy: &Policy<'_>,
    evolution: &ScalarEvolution<'_>,
    explains: bool,
) -> (Vec<(CanonicalLoop<'n>, Plan)>, bool) {
    let (function, remarks) = (evolution.function(pass.body), &mut pass.remarks);
    let surroundings = LazyCell::new(|| Surroundings::new(function, nest));
    let weigh = |loop_: &CanonicalLoop<'_>| surroundings.weight(loop_);
    let mut may_go_on = false;
    let chosen = round::choose(nest, |loop_| {
        let planned = Candidate::new(function, loop_, evolution, policy, &weigh).and_then(|candidate| {
            let plan = plan(&candidate)?;
            may_go_on |= candidate.is_forced || nest.loops.loops[loop_.id].parent.is_some();
            Ok(plan)
        });
        if let Err(obstacle) = planned
            && explains
            && remarks.are_wanted
        {
            let place = loop_.place(function.context, function.body);
            remarks.add(NAME, RemarkKind::Missed, place, format_args!("the loop is not unrolled: {obstacle}"));
        }
        planned.ok()
    });
    (chosen, may_go_on)
}

fn plan(candidate: &Candidate<'_>) -> Result<Plan, Obstacle> {
    let obstacle = match full::Plan::new(candidate) {
        Ok(plan) => return Ok(Plan::Full(plan)),
        Err(obstacle) => obstacle,
    };
    if let Some(plan) = peel::Plan::new(candidate) {
        return Ok(Plan::Peel(plan));
    }
    if !candidate.policy.repeats_bodies || candidate.hints.wants_full_unrolling() {
        return Err(obstacle);
    }
    partial::Plan::new(candidate).map(Plan::Partial)
}

impl Plan {
    fn counter(&self) -> &'static str {
        match self {
            Self::Full(_) => "loops unrolled",
            Self::Peel(_) => "loops peeled",
            Self::Partial(_) => "loops partly unrolled",
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full(full::Plan { trips: 1, .. }) => write!(formatter, "the loop runs once, and is a loop no more"),
            Self::Full(plan) => write!(formatter, "the loop is unrolled fully, to {} iterations", plan.trips),
            Self::Peel(peel::Plan { count: 1, .. }) => write!(formatter, "the loop's first iteration is peeled"),
            Self::Peel(plan) => write!(formatter, "the loop's first {} iterations are peeled", plan.count),
            Self::Partial(plan) => {
                let remainder = if plan.has_remainder() { ", with a remainder loop" } else { "" };
                write!(formatter, "the loop is unrolled {} times{remainder}", plan.count)
            }
        }
    }
}
