//! `loop-reduce`: strength reduction. It gives each innermost loop the few counters that suit the target's address modes.
//!
//! The counters of a loop, and the arithmetic on them, are its [`induction`] values. All else that they are used for is
//! a *site*: an address, the exit test, or any other operand. A [`plan`] serves each site from one of a set of new
//! counters, as `base + factor * counter + offset`. A few plans are made greedily, around different shared indices, and
//! the loop is [rewritten](rewrite) if the best one costs less than what it has.
//!
//! The new code has no flags, and each pointer keeps its base. Alias analysis cannot see through it, so this pass comes last.
//!
//! Needs the loops, scalar evolution and the def-use chains. Preserves nothing.

mod exit_test;
mod induction;
mod plan;
mod records;
mod rewrite;

use bezoar_ir::Body;
use bezoar_target::CostModel;

use self::induction::{Induction, Tally};
use self::plan::Plan;
use crate::analysis::evolution::ScalarEvolution;
use crate::analysis::{CanonicalLoop, LoopNest, PreservedAnalyses, Uses};
use crate::context::PassContext;
use crate::pass::dce;
use crate::utility::expander::Expander;

/// How many iterations a loop is taken to run, unless it is known to run fewer.
const ASSUMED_TRIPS: u64 = 12;

/// What all steps of the work on one loop look at.
#[derive(Clone, Copy)]
struct Subject<'a> {
    body: &'a Body,
    loop_: &'a CanonicalLoop<'a>,
    evolution: &'a ScalarEvolution<'a>,
    costs: &'a CostModel<'a>,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    // A collector has to find the object that each pointer is in.
    if pass.prefers_size()
        || pass.properties.garbage_collector.is_some()
        || LoopNest::of(&pass.analyses, pass.body).is_none()
    {
        return PreservedAnalyses::all();
    }
    let costs = pass.costs();
    if !costs.preferences().reduces_strength {
        return PreservedAnalyses::all();
    }
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let evolution = pass.scalar_evolution();
    let mut loops: Vec<_> = nest.canonical_loops().filter(|loop_| loop_.is_innermost()).collect();
    loops.retain(|loop_| induction::may_gain(Subject { body: pass.body, loop_, evolution: &evolution, costs: &costs }));
    if loops.is_empty() {
        return nest.preserve_cfg(false);
    }
    let uses = pass.analysis::<Uses>();
    let (mut expander, mut retired, mut count) = (Expander::new(&evolution), Vec::new(), 0);
    // Earlier loops go first, so that later ones start from the values that replace theirs.
    for loop_ in loops.iter().rev() {
        let subject = Subject { body: pass.body, loop_, evolution: &evolution, costs: &costs };
        let Some(induction) = Induction::of(subject, &uses) else { continue };
        let Some(plan) = Plan::best(subject, &induction) else { continue };
        if pays(subject, &expander, induction.tally, &plan) {
            let counters = rewrite::apply(pass.body, loop_, &evolution, &mut expander, &induction, &plan);
            retired.extend(records::equivalents(&evolution, &induction, &plan, &counters));
            count += 1;
        }
    }
    if count == 0 {
        return nest.preserve_cfg(false);
    }
    dce::sweep(pass.context, pass.body);
    records::restate(pass.context, pass.body, &retired);
    pass.counters.add("loops reduced", count);
    PreservedAnalyses::none()
}

/// Whether the iterations save more than the code before the loop costs.
fn pays(subject: Subject<'_>, expander: &Expander<'_>, old: Tally, plan: &Plan) -> bool {
    let Subject { body, loop_, evolution, .. } = subject;
    let registers = induction::spare_registers(subject);
    let gain = u64::from(old.cost(registers).saturating_sub(plan.tally.cost(registers)));
    if gain == 0 {
        return false;
    }
    let setup = u64::from(expander.cost(body, &plan.invariants(), loop_.preheader) * Tally::ALWAYS);
    let known = evolution.constant_max_backedge_count(body, loop_.id).map(|count| count.saturating_add(1));
    let trips =
        known.into_iter().chain(loop_.estimated_trip_count(evolution.context, body)).fold(ASSUMED_TRIPS, u64::min);
    gain * trips > 2 * setup
}
