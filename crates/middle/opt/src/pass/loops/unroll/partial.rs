//! Partial and run-time unrolling: a new loop whose body is several iterations of the old one.
//!
//! If the trip count is known when the loop starts, the new loop leaves out the test that counts. It runs only iterations
//! that are sure to go round again, and the old loop follows as the remainder, for at least one. So the code after the
//! loop has nothing more to merge, and no count can overflow.

use bezoar_ir::{BinaryOp, Block, Body, Builder, Context, Inst, IntPredicate, Op, Type, Value};
use bezoar_target::Cost;

use super::iterations;
use super::policy::{Candidate, FORCED_SIZE, Obstacle};
use super::surroundings::Weight;
use crate::analysis::evolution::Expr;
use crate::analysis::{CanonicalLoop, FunctionRef, cannot_be_undef};
use crate::utility::duplicate::Copies;
use crate::utility::edges;
use crate::utility::expander::Expander;
use crate::utility::loop_copy::LoopCopy;
use crate::utility::loop_id::{Followup, LoopId};

/// The number of copies for a hint that states none, and the size up to which it gets that many.
const ENABLED_COUNT: usize = 8;
const ENABLED_SIZE: usize = 512;
/// More copies than this gain too little for their code.
const MAX_COUNT: usize = 4;
/// A loop that is known or expected to run fewer times stays as it is.
const MIN_TRIPS: u64 = 16;
/// The most instructions that are spent on working out the trip count.
const MAX_COUNT_COST: u32 = 8;

pub struct Plan {
    pub count: usize,
    ending: Ending,
}

#[derive(Clone, Copy)]
enum Ending {
    /// Every copy keeps its tests.
    Tested,
    /// The trip count by this exit is a multiple of the number of copies, so only the last has to test it.
    Multiple(Block),
    Remainder(Remainder),
}

#[derive(Clone, Copy)]
struct Remainder {
    exiting: Block,
    /// How often that exit is passed, and once it has been expanded, the value for that.
    passes: Expr,
    expanded: Option<Value>,
    /// A counter that the new loop can be ended by.
    counter: Option<Counter>,
}

/// A phi of the header, and the `add` or `getelementptr` that steps it by a constant.
#[derive(Clone, Copy)]
struct Counter {
    phi: Inst,
    next: Inst,
    step: i64,
}

impl Plan {
    pub fn new(candidate: &Candidate<'_>) -> Result<Self, Obstacle> {
        if candidate.is_forced {
            let count = forced_count(candidate)?;
            return Ok(Self { count, ending: counted_ending(candidate, count).unwrap_or(Ending::Tested) });
        }
        let count = worthwhile_count(candidate)?;
        let ending = match candidate.weight() {
            Weight::Cold => Err(Obstacle::Cold),
            Weight::Incidental => Err(Obstacle::Incidental),
            Weight::Kernel => counted_ending(candidate, count),
        }?;
        if is_short(candidate) { Err(Obstacle::Short) } else { Ok(Self { count, ending }) }
    }

    pub fn has_remainder(&self) -> bool {
        matches!(self.ending, Ending::Remainder(_))
    }

    /// Must come before [`Self::apply`].
    pub fn expand_count(
        &mut self,
        context: &Context,
        body: &mut Body,
        loop_: &CanonicalLoop<'_>,
        expander: &mut Expander<'_>,
    ) {
        if let Ending::Remainder(remainder) = &mut self.ending {
            let guard = edges::terminator(body, loop_.preheader);
            remainder.expanded =
                Some(expander.expand_frozen(&mut Builder::before(context, body, guard), remainder.passes));
        }
    }

    pub fn apply(&self, context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, copies: &mut Copies) {
        let (hints, latch) = (loop_.hints(context, body), loop_.latch.expect("a loop that is unrolled has a latch"));
        let counters: Vec<_> =
            body.phis(loop_.header).filter_map(|phi| Counter::of(context, body, loop_, phi)).collect();
        let passed = if let Ending::Remainder(remainder) = &self.ending { &[remainder.exiting][..] } else { &[] };
        let bodies = iterations::peel(context, body, loop_, self.count, passed, copies);
        counters.iter().for_each(|counter| counter.offset_from_first(context, body, &bodies));
        let (first, last_latch) = (&bodies[0], bodies[self.count - 1].map.block(latch));
        let new_latch = match self.ending {
            Ending::Remainder(remainder) => {
                LoopId::of_followup(hints, Followup::Remainder)
                    .with_trip_count(self.count.div_ceil(2) as u32)
                    .attach(body, latch);
                remainder.connect(context, body, loop_, &bodies)
            }
            Ending::Multiple(_) | Ending::Tested => {
                add_back_edges(body, loop_.header, first.header, last_latch);
                edges::retarget(body, last_latch, loop_.header, first.header);
                last_latch
            }
        };
        LoopId::of_followup(hints, Followup::Unrolled).attach(body, new_latch);
        if let Ending::Multiple(exiting) = self.ending {
            let stays_if = usize::from(!loop_.contains(body.successors(exiting).next().expect("it is a branch")));
            for block in bodies[..self.count - 1].iter().map(|copy| copy.map.block(exiting)) {
                let stay = body.successors(block).nth(stays_if).expect("the branch has both ways");
                edges::make_branch(body, block, stay);
            }
        }
    }
}

fn forced_count(candidate: &Candidate<'_>) -> Result<usize, Obstacle> {
    let count =
        candidate.stated_count.unwrap_or_else(|| power_of_two(ENABLED_SIZE / candidate.size).clamp(2, ENABLED_COUNT));
    if count.saturating_mul(candidate.bulk) <= FORCED_SIZE { Ok(count) } else { Err(Obstacle::TooLarge) }
}

fn worthwhile_count(candidate: &Candidate<'_>) -> Result<usize, Obstacle> {
    let Candidate { function: FunctionRef { body, .. }, loop_, policy, .. } = *candidate;
    if !policy.unrolling.is_partial && !policy.unrolling.is_runtime {
        return Err(Obstacle::Target);
    }
    if candidate.is_vectorised() {
        return Err(Obstacle::Vectorised);
    }
    if candidate.has_calls {
        return Err(Obstacle::HasCalls);
    }
    if !is_straight(body, loop_) {
        return Err(Obstacle::Branches);
    }
    let cost: Cost = loop_.insts(body).map(|inst| policy.costs.instruction(body, inst)).sum();
    let cost = (cost.instructions() as usize).max(candidate.size / 2).max(1);
    let most = (policy.unrolling.max_count as usize).min(MAX_COUNT * policy.scale);
    let count = power_of_two((policy.unrolling.budget.instructions() as usize * policy.scale / cost).min(most));
    if count < 2 { Err(Obstacle::TooLarge) } else { Ok(count) }
}

/// Whether the loop has one path and one exit, apart from those that end the program. Next to other branches, which may
/// be mispredicted, the one that counts costs little; and a loop that may end early is often short.
fn is_straight(body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    loop_.blocks.iter().all(|&block| body.successors(block).filter(|&to| loop_.contains(to)).count() == 1)
        && loop_.exits().filter(|&(_, to)| !ends_program(body, to)).count() <= 1
}

/// As after a bounds check that fails.
fn ends_program(body: &Body, block: Block) -> bool {
    let last = edges::terminator(body, block);
    let after_call = || body.successors(block).next().is_some_and(|next| edges::is_unreachable(body, next));
    body.op(last) == Op::Unreachable || (matches!(body.op(last), Op::Invoke(_)) && after_call())
}

/// The greatest one that is at most `number`, or 0.
fn power_of_two(number: usize) -> usize {
    number.checked_ilog2().map_or(0, |exponent| 1 << exponent)
}

fn is_short(candidate: &Candidate<'_>) -> bool {
    let Candidate { function: FunctionRef { context, body, .. }, loop_, evolution, .. } = *candidate;
    evolution.constant_max_backedge_count(body, loop_.id).is_some_and(|count| count < MIN_TRIPS - 1)
        || loop_.estimated_trip_count(context, body).is_some_and(|trips| trips < MIN_TRIPS)
}

/// By the last exit whose count is known.
fn counted_ending(candidate: &Candidate<'_>, count: usize) -> Result<Ending, Obstacle> {
    let Candidate { function, loop_, evolution, policy, is_forced, .. } = *candidate;
    let (body, exits) = (function.body, evolution.exit_counts(function.body, loop_.id));
    let mut plain = exits.iter().rev().filter(|exit| iterations::is_plain_exit(body, exit.from));
    let (exiting, passes) = plain.find_map(|exit| Some((exit.from, exit.exact?))).ok_or(Obstacle::NoCount)?;
    let is_constant = evolution.as_constant(passes).is_some();
    if !is_forced && !if is_constant { policy.unrolling.is_partial } else { policy.unrolling.is_runtime } {
        return Err(Obstacle::Target);
    }
    if (count as u128) >> evolution.width(passes) != 0 {
        return Err(Obstacle::Short);
    }
    if evolution.trip_multiple(passes).is_multiple_of(count as u64) {
        return Ok(Ending::Multiple(exiting));
    }
    if !is_constant && !candidate.hints.allows_runtime_unrolling() {
        return Err(Obstacle::Forbidden);
    }
    if !is_forced && Expander::new(evolution).cost(body, &[passes], loop_.preheader) > MAX_COUNT_COST {
        return Err(Obstacle::CostlyCount);
    }
    Ok(Ending::Remainder(Remainder {
        exiting,
        passes,
        expanded: None,
        counter: tested_counter(function, loop_, exiting),
    }))
}

/// A counter whose next value an exit compares. That value is not poison, so another test may compare it too.
fn tested_counter(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, exiting: Block) -> Option<Counter> {
    let FunctionRef { context, body, .. } = function;
    let condition = body.operands(edges::terminator(body, exiting))[0].as_inst()?;
    let is_tested = |counter: &Counter| {
        matches!(body.op(condition), Op::ICmp(_))
            && body.operands(condition).contains(&counter.next.into())
            && cannot_be_undef(function, edges::incoming_value(body, counter.phi, loop_.preheader))
    };
    body.phis(loop_.header).filter_map(|phi| Counter::of(context, body, loop_, phi)).find(is_tested)
}

/// Gives the phis of the first copy's header what those of the old `header` get from `latch`.
fn add_back_edges(body: &mut Body, header: Block, first_header: Block, latch: Block) {
    for (phi, twin) in body.phis(header).zip(body.phis(first_header)).collect::<Vec<_>>() {
        let entries: Vec<_> = body.incoming(phi).filter(|entry| entry.1 == latch).collect();
        entries.into_iter().for_each(|(next, from)| body.push_operands(twin, &[next, from.into()]));
    }
}

impl Remainder {
    /// Makes a loop of `bodies`, which is skipped if there are too few iterations. Returns its latch.
    fn connect(self, context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, bodies: &[LoopCopy]) -> Block {
        let (first, last) = (&bodies[0], &bodies[bodies.len() - 1]);
        let (header, preheader) = (loop_.header, loop_.preheader);
        let last_latch = last.map.block(loop_.latch.expect("a loop that is unrolled has a latch"));
        let latch = edges::split_edge(context, body, last_latch, header).expect("a branch to a header can be split");
        add_back_edges(body, header, first.header, latch);
        for (phi, twin) in body.phis(header).zip(body.phis(first.header)).collect::<Vec<_>>() {
            body.push_operands(phi, &[edges::incoming_value(body, twin, preheader), preheader.into()]);
        }

        let (guard, back_edge) = (edges::terminator(body, preheader), edges::terminator(body, latch));
        let (passes, count) = (self.expanded.expect("the count was expanded"), bodies.len() as i64);
        let mut builder = Builder::before(context, body, guard);
        let is_short = builder.icmp(IntPredicate::Ult, passes, builder.int_like(passes, count));
        let iterations = round_down(&mut builder, passes, count);
        let (next, end) = match self.counter {
            Some(counter) => (last.map.get(counter.next), counter.after(&mut builder, preheader, iterations)),
            None => (count_down(&mut builder, first.header, latch, iterations, count), builder.int_like(passes, 0)),
        };
        let is_done = Builder::before(context, body, back_edge).icmp(IntPredicate::Eq, next, end);
        edges::set_terminator(body, guard, Op::CondBr, &[is_short, header.into(), first.header.into()]);
        edges::set_terminator(body, back_edge, Op::CondBr, &[is_done, header.into(), first.header.into()]);
        latch
    }
}

fn round_down(builder: &mut Builder<'_>, number: Value, unit: i64) -> Value {
    if unit.count_ones() == 1 {
        return builder.binary_int(BinaryOp::And, number, -unit);
    }
    let excess = builder.binary_int(BinaryOp::URem, number, unit);
    builder.sub(number, excess)
}

/// A new counter, which starts where the builder is, and its value at the end of `latch`.
fn count_down(builder: &mut Builder<'_>, header: Block, latch: Block, start: Value, step: i64) -> Value {
    let (context, ty, entering) = (builder.context, builder.type_of(start), builder.block());
    let body = &mut *builder.body;
    let (first, back_edge) = (body.first_non_phi(header).expect("it has a terminator"), edges::terminator(body, latch));
    let phi = Builder::before(context, body, first).phi(ty, &[(start, entering)]);
    let next = Builder::before(context, body, back_edge).binary_int(BinaryOp::Add, phi.into(), -step);
    body.push_operands(phi, &[next, latch.into()]);
    next
}

impl Counter {
    fn of(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>, phi: Inst) -> Option<Self> {
        let next = edges::incoming_value(body, phi, loop_.latch?).as_inst()?;
        let (Op::Binary(BinaryOp::Add) | Op::GetElementPtr { .. }, &[from, step]) =
            (body.op(next), body.operands(next))
        else {
            return None;
        };
        let is_scalar = body[phi].ty.is_int() || body[phi].ty.is_pointer();
        (is_scalar && from == phi.into()).then_some(Self { phi, next, step: context.as_i64(step)? })
    }

    /// Steps each copy's counter from the first copy's phi, so that none waits for the one before. A flag that held for
    /// each step holds for their sum, as long as that fits its type.
    fn offset_from_first(self, context: &Context, body: &mut Body, bodies: &[LoopCopy]) {
        let (base, ty) = (bodies[0].map.get(self.phi), body.type_of(context, body.operands(self.next)[1]));
        for (steps, copy) in (1..).zip(bodies) {
            let Some(offset) = self.step.checked_mul(steps).filter(|&it| i32::try_from(it).is_ok()) else { return };
            let constant = context.int(ty, offset);
            if context.as_i64(constant) != Some(offset) {
                return;
            }
            let next = copy.map.get(self.next).as_inst().expect("an instruction's copy is one");
            body.set_operands(next, &[base, constant.into()]);
        }
    }

    /// Its value after some iterations. If it wraps, it may take that value sooner, which only leaves more to the remainder.
    fn after(self, builder: &mut Builder<'_>, preheader: Block, iterations: Value) -> Value {
        let (op, ty) = (builder.body.op(self.next), builder.body[self.phi].ty);
        let start = edges::incoming_value(builder.body, self.phi, preheader);
        let offset_type = if ty.is_pointer() { Type::int(builder.context.index_width(ty)) } else { ty };
        let steps = builder.resize(iterations, offset_type, false);
        let offset = builder.binary_int(BinaryOp::Mul, steps, self.step);
        builder.value(op, ty, &[start, offset])
    }
}
