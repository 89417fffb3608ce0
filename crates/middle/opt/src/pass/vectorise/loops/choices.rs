//! Reductions that choose one iteration: the last in which a condition holds, or the one with the best key.
//!
//! Each lane makes its own choice, and notes the *time* of it, which is one more than the number of the iteration.
//! After the loop the times settle ties, so the result is exactly the scalar loop's, even among floats.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::cycle::Cycle;
use super::plan::{Operands, Plan, Recipe};
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::reduction::ReductionKind;

/// An iteration's effect on a phi that it either leaves alone or overwrites.
#[derive(Clone, Copy)]
struct Assignment {
    condition: Value,
    value: Option<Value>,
}

/// A comparison by which `challenger` takes the place of the key so far.
#[derive(Clone, Copy, PartialEq)]
struct Contest {
    challenger: Value,
    comparison: Op,
}

/// Rewrites a phi that gets a new value whenever some condition holds. Gives its value after the loop.
pub fn latest(plan: &mut Plan<'_>, cycle: &Cycle) -> Option<Value> {
    let (condition, value) = assignment(plan, cycle)?;
    // A later assignment would make up for a condition that is poison.
    let condition = plan.op(Op::Freeze, Type::I1, &[condition]);
    if plan.is_invariant(value) {
        let any = plan.phi(Recipe::Accumulator, Constant::FALSE.into());
        let next = plan.binary(BinaryOp::Or, any.into(), condition);
        plan.carry(any, next);
        let any = plan.add(Recipe::Reduce(ReductionKind::Or), Type::I1, &[any.into()]);
        return Some(plan.select(any.into(), value, cycle.initial));
    }
    let time = Some(timer(plan, condition));
    Some(Choice { condition, time, key: None }.result(plan, cycle.initial, value))
}

/// Rewrites a phi that keeps the least or the greatest value, together with the phis that are assigned when it changes.
/// Gives the value of each after the loop, and nothing for a plain fold.
pub fn by_key(plan: &mut Plan<'_>, key: &Cycle, cycles: &[Cycle]) -> Vec<(Inst, Value)> {
    let extreme = extreme_contest(plan, key);
    let Some(own) = extreme.or_else(|| assigning_contest(plan, key)) else { return Vec::new() };
    let mut followers = Vec::new();
    for cycle in cycles.iter().filter(|cycle| cycle.phi != key.phi) {
        if let Some((condition, value)) = assignment(plan, cycle)
            && let Some(contest) = contest(plan, condition, key)
        {
            followers.push((cycle, value, contest));
        }
    }
    // Equal integers are the same, so only the followers can tell the first from the last.
    let ty = plan.body[key.phi].ty;
    let contest = followers.first().map_or(own, |follower| follower.2);
    let is_own = contest.challenger == own.challenger
        && if ty.is_float() { contest == own } else { strict(contest.comparison) == strict(own.comparison) };
    if !is_own || followers.iter().any(|follower| follower.2 != contest) || (followers.is_empty() && extreme.is_some())
    {
        return Vec::new();
    }
    let last = key.next.as_inst().expect("a cycle carries an instruction");
    plan.move_to(last);
    let best = plan.phi(Recipe::Accumulator, key.initial);
    let condition = plan.op(contest.comparison, Type::I1, &[contest.challenger, best.into()]);
    let next = match extreme {
        Some(_) => plan.plain(plan.operation(last), Flags::empty(), ty, &[contest.challenger, best.into()]),
        None => plan.select(condition, contest.challenger, best.into()),
    };
    plan.carry(best, next);
    let do_ties_matter = !followers.is_empty() || (ty.is_float() && !plan.body[last].flags.contains(Flags::NSZ));
    let time = do_ties_matter.then(|| timer(plan, condition));
    let choice = Choice { condition, time, key: Some((best, contest.comparison)) };
    let mut results = vec![(key.phi, choice.winner(plan, best))];
    results.extend(followers.iter().map(|&(cycle, value, _)| (cycle.phi, choice.result(plan, cycle.initial, value))));
    results
}

struct Choice {
    condition: Value,
    time: Option<Inst>,
    key: Option<(Inst, Op)>,
}

impl Choice {
    fn winner(&self, plan: &mut Plan<'_>, accumulator: Inst) -> Value {
        let (ty, key) = (plan.body[accumulator].ty, self.key.map(|key| key.0));
        let operands: Operands = [Some(accumulator), self.time, key].into_iter().flatten().map(Value::from).collect();
        let recipe = match key {
            None if self.time == Some(accumulator) => {
                return plan.add(Recipe::Reduce(ReductionKind::Smax), ty, &operands[..1]).into();
            }
            _ => Recipe::Winner(self.key.map(|key| key.1)),
        };
        plan.add(recipe, ty, &operands).into()
    }

    /// What `value` was in the chosen iteration, or `initial` if there is none.
    fn result(&self, plan: &mut Plan<'_>, initial: Value, value: Value) -> Value {
        let (Some(induction), Some(time)) = (plan.as_induction(value), self.time) else {
            let accumulator = keeper(plan, initial, self.condition, value);
            return self.winner(plan, accumulator);
        };
        let time = self.winner(plan, time);
        let iteration = plan.binary(BinaryOp::Add, time, plan.int(Type::I32, -1));
        let chosen = plan.induction_at(induction, iteration);
        let is_none = plan.op(Op::ICmp(IntPredicate::Eq), Type::I1, &[time, plan.int(Type::I32, 0)]);
        plan.select(is_none, initial, chosen)
    }
}

/// An accumulator that takes `value` where `condition` holds.
fn keeper(plan: &mut Plan<'_>, initial: Value, condition: Value, value: Value) -> Inst {
    let accumulator = plan.phi(Recipe::Accumulator, initial);
    let next = plan.select(condition, value, accumulator.into());
    plan.carry(accumulator, next);
    accumulator
}

fn timer(plan: &mut Plan<'_>, condition: Value) -> Inst {
    let now = plan.iteration_number(1);
    keeper(plan, plan.int(Type::I32, 0), condition, now)
}

/// When a phi is overwritten, and with what.
fn assignment(plan: &mut Plan<'_>, cycle: &Cycle) -> Option<(Value, Value)> {
    let Assignment { condition, value } = assignment_in(plan, cycle, cycle.next, &mut FxHashMap::default())?;
    Some((condition, value?))
}

fn assignment_in(
    plan: &mut Plan<'_>,
    cycle: &Cycle,
    value: Value,
    known: &mut FxHashMap<Value, Assignment>,
) -> Option<Assignment> {
    if value == cycle.phi.into() {
        return Some(Assignment { condition: Constant::FALSE.into(), value: None });
    } else if !cycle.contains(value) {
        return Some(Assignment { condition: Constant::TRUE.into(), value: Some(value) });
    } else if let Some(&known) = known.get(&value) {
        return Some(known);
    }
    let [test, if_true, if_false] = plan.made_by(value, Op::Select)?;
    let [if_true, if_false] =
        [assignment_in(plan, cycle, if_true, known)?, assignment_in(plan, cycle, if_false, known)?];
    let assigned = match (if_true.value, if_false.value) {
        (Some(first), Some(second)) => Some(plan.select(test, first, second)),
        (first, second) => first.or(second),
    };
    let found = Assignment { condition: plan.select(test, if_true.condition, if_false.condition), value: assigned };
    known.insert(value, found);
    Some(found)
}

/// That of a key which is the minimum or the maximum of itself and another integer.
fn extreme_contest(plan: &Plan<'_>, key: &Cycle) -> Option<Contest> {
    let last = key.next.as_inst()?;
    let predicate = match plan.operation(last) {
        Lanewise::Intrinsic(Intrinsic::Smin) => IntPredicate::Slt,
        Lanewise::Intrinsic(Intrinsic::Smax) => IntPredicate::Sgt,
        Lanewise::Intrinsic(Intrinsic::Umin) => IntPredicate::Ult,
        Lanewise::Intrinsic(Intrinsic::Umax) => IntPredicate::Ugt,
        _ => return None,
    };
    let (challenger, _) = challenger(key, plan.operands(last))?;
    Some(Contest { challenger, comparison: Op::ICmp(predicate) })
}

/// That of a key which is overwritten with what it is compared with.
fn assigning_contest(plan: &mut Plan<'_>, key: &Cycle) -> Option<Contest> {
    let (condition, value) = assignment(plan, key)?;
    contest(plan, condition, key).filter(|contest| contest.challenger == value)
}

/// The operand that is not the key, and whether it is the first.
fn challenger(key: &Cycle, operands: &[Value]) -> Option<(Value, bool)> {
    match *operands {
        [other, own] if own == key.phi.into() && !key.contains(other) => Some((other, true)),
        [own, other] if own == key.phi.into() && !key.contains(other) => Some((other, false)),
        _ => None,
    }
}

/// A condition as an order between a challenger and the key, which a NaN never meets.
fn contest(plan: &Plan<'_>, condition: Value, key: &Cycle) -> Option<Contest> {
    use FloatPredicate::*;
    let negated = plan.negated(condition);
    let inst = negated.unwrap_or(condition).as_inst()?;
    let (challenger, is_first) = challenger(key, plan.operands(inst))?;
    let comparison = match plan.body.op(inst) {
        Op::ICmp(predicate) if !predicate.is_equality() && plan.type_of(challenger).is_int() => {
            let predicate = if negated.is_some() { predicate.negated() } else { predicate };
            Op::ICmp(if is_first { predicate } else { predicate.swapped() })
        }
        Op::FCmp(predicate) => {
            let predicate = if negated.is_some() { predicate.negated() } else { predicate };
            let has_no_nans = plan.body[inst].flags.contains(Flags::NNAN);
            Op::FCmp(match (if is_first { predicate } else { predicate.swapped() }, has_no_nans) {
                (Ogt, _) | (Ugt, true) => Ogt,
                (Oge, _) | (Uge, true) => Oge,
                (Olt, _) | (Ult, true) => Olt,
                (Ole, _) | (Ule, true) => Ole,
                _ => return None,
            })
        }
        _ => return None,
    };
    Some(Contest { challenger, comparison })
}

/// The same order, which does not hold between equals.
pub fn strict(comparison: Op) -> Op {
    match comparison {
        Op::ICmp(IntPredicate::Sge) => Op::ICmp(IntPredicate::Sgt),
        Op::ICmp(IntPredicate::Sle) => Op::ICmp(IntPredicate::Slt),
        Op::ICmp(IntPredicate::Uge) => Op::ICmp(IntPredicate::Ugt),
        Op::ICmp(IntPredicate::Ule) => Op::ICmp(IntPredicate::Ult),
        Op::FCmp(FloatPredicate::Oge) => Op::FCmp(FloatPredicate::Ogt),
        Op::FCmp(FloatPredicate::Ole) => Op::FCmp(FloatPredicate::Olt),
        strict => strict,
    }
}
