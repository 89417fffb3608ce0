//! Peeling: runs a loop's first iterations before it, if that makes a phi invariant or decides a comparison in the rest.

use std::cmp::Ordering;

use bezoar_ir::{Body, Constant, Context, Inst, IntPredicate, Op, Value};

use super::iterations;
use super::policy::Candidate;
use super::surroundings::Weight;
use crate::analysis::evolution::Sign;
use crate::analysis::{CanonicalLoop, FunctionRef};
use crate::utility::duplicate::Copies;
use crate::utility::edges;
use crate::utility::loop_id::LoopId;

/// The most iterations that are ever peeled from one loop, however often it is inlined and optimised again.
const MAX_COUNT: usize = 2;
/// The most that they may add.
const MAX_SIZE: usize = 48;

pub struct Plan {
    pub count: usize,
    /// What these instructions are in all later iterations.
    settled: Vec<(Inst, Value)>,
}

impl Plan {
    pub fn new(candidate: &Candidate<'_>) -> Option<Self> {
        let Candidate { function: FunctionRef { body, .. }, loop_, policy, hints, .. } = *candidate;
        if !policy.peels || candidate.is_forced || candidate.has_calls || candidate.is_vectorised() {
            return None;
        }
        let most =
            MAX_COUNT.saturating_sub(hints.peeled_count() as usize).min(MAX_SIZE * policy.scale / candidate.size);
        if most == 0 {
            return None;
        }
        let gain = |inst: Inst| {
            let (count, value) = match body.op(inst) {
                Op::Phi => {
                    settles_after(candidate, inst.into(), most).filter(|it| is_worth_settling(candidate, inst, it.1))?
                }
                Op::ICmp(predicate) => decided_after(candidate, inst, predicate)?,
                _ => return None,
            };
            (1..=most).contains(&count).then_some((count, (inst, value)))
        };
        let (counts, settled): (Vec<usize>, Vec<_>) = loop_.insts(body).filter_map(gain).unzip();
        let count = counts.into_iter().max()?;
        (candidate.weight() != Weight::Cold).then_some(Self { count, settled })
    }

    pub fn apply(&self, context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, copies: &mut Copies) {
        let hints = loop_.hints(context, body);
        iterations::peel(context, body, loop_, self.count, &[], copies);
        let settled = |operand: Value| self.settled.iter().find(|it| operand == it.0.into()).map_or(operand, |it| it.1);
        for inst in loop_.insts(body).collect::<Vec<_>>() {
            body.operands_mut(inst).iter_mut().for_each(|operand| *operand = settled(*operand));
        }
        let id = LoopId::like(hints).with_number("llvm.loop.peeled.count", hints.peeled_count() + self.count as u32);
        id.attach(body, loop_.latch.expect("a loop that is peeled has a latch"));
    }
}

/// After how many iterations, up to `most`, a value is invariant, and what it then is.
fn settles_after(candidate: &Candidate<'_>, mut value: Value, most: usize) -> Option<(usize, Value)> {
    let (body, loop_) = (candidate.function.body, candidate.loop_);
    for count in 1..=most {
        let phi = value.as_inst().filter(|&it| body.op(it) == Op::Phi && body.block_of(it) == loop_.header)?;
        value = edges::incoming_value(body, phi, candidate.latch);
        if loop_.is_invariant(body, value) {
            return Some((count, value));
        }
    }
    None
}

/// It is if the phi decides something, or if it may be all that keeps a counted loop from being vectorised.
fn is_worth_settling(candidate: &Candidate<'_>, phi: Inst, settled: Value) -> bool {
    let Candidate { function: FunctionRef { body, .. }, loop_, evolution, .. } = *candidate;
    let is_decided = |user: Inst| match (body.op(user), body.operands(user)) {
        (Op::CondBr | Op::Switch | Op::Select, &[tested, ..]) => tested == phi.into(),
        (Op::ICmp(_), &[left, right]) => left == phi.into() && loop_.is_invariant(body, right),
        _ => false,
    };
    let is_used = |user: Inst| body.operands(user).contains(&phi.into());
    edges::incoming_value(body, phi, loop_.preheader) != settled
        && (loop_.insts(body).any(is_decided)
            || (loop_.insts(body).any(is_used) && evolution.backedge_count(body, loop_.id).is_some()))
}

/// As [`settles_after`], for the comparison of a counter with a value that it takes in one of its first steps, as in `i == 0`.
fn decided_after(candidate: &Candidate<'_>, compare: Inst, predicate: IntPredicate) -> Option<(usize, Value)> {
    let Candidate { function: FunctionRef { body, .. }, loop_, evolution, .. } = *candidate;
    let (block, [left, right]) = (body.block_of(compare), body.first_operands(compare));
    let (counter, bound, predicate) =
        if loop_.is_invariant(body, right) { (left, right, predicate) } else { (right, left, predicate.swapped()) };
    let is_exit_test = |(from, _)| body.operands(edges::terminator(body, from)).first() == Some(&compare.into());
    if !loop_.is_invariant(body, bound) || loop_.exits().any(is_exit_test) {
        return None;
    }
    let recurrence = evolution.of_use(body, counter, block)?;
    let affine = evolution.affine(recurrence, loop_.id)?;
    let step = evolution.as_constant(affine.step)?;
    let distance = evolution.constant_difference(evolution.of_use(body, bound, block)?, affine.start)?;
    if distance.checked_rem(step)? != 0 {
        return None;
    }
    let meeting = usize::try_from(distance / step).ok().filter(|&steps| steps <= MAX_COUNT)?;
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
    let is_monotonic =
        |sign| (is_equality || sign == Sign::of(predicate)) && evolution.cannot_wrap(body, recurrence, sign);
    if !Sign::BOTH.into_iter().any(is_monotonic) {
        return None;
    }
    let later = holds(predicate, step.cmp(&0));
    let count = meeting + usize::from(holds(predicate, Ordering::Equal) != later);
    Some((count, if later { Constant::TRUE } else { Constant::FALSE }.into()))
}

fn holds(predicate: IntPredicate, order: Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}
