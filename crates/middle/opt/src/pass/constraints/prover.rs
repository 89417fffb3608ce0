//! Proves an inequality by a bounded search. What it proves holds unless one of the two sides is poison.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::inequalities::{self, Fact, Inequalities, Inequality, Variable, as_sum, width_of};
use crate::analysis::known_bits::{Facts, low_mask};
use crate::analysis::{Cfg, Dominators, FunctionRef};
use crate::utility::edges;

/// How many goals one proof may try, and how deeply they may nest.
const MAX_GOALS: u32 = 64;
const MAX_DEPTH: u32 = 10;
/// How many of the latest facts about a value are used.
const MAX_FACTS: usize = 12;
const MAX_PHI_INPUTS: usize = 32;

/// The end of a block, or an edge from it with the facts that this adds.
#[derive(Clone, Copy)]
struct Place<'a> {
    block: Block,
    on_edge: &'a [Fact],
}

pub(super) struct Prover<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    inequalities: &'a Inequalities<'a>,
    /// The ranges of the parameters.
    ranges: Facts,
    /// The goals about phis that are being proved, and so may be assumed of their earlier values.
    hypotheses: Vec<Inequality>,
    goals_left: u32,
    depth: u32,
}

impl<'a> Prover<'a> {
    pub fn new(
        function: FunctionRef<'a>,
        cfg: &'a Cfg,
        dominators: &'a Dominators,
        inequalities: &'a Inequalities<'a>,
        ranges: Facts,
    ) -> Self {
        Self { function, cfg, dominators, inequalities, ranges, hypotheses: Vec::new(), goals_left: 0, depth: 0 }
    }

    /// The outcome of a comparison at the end of `block`.
    pub fn decide(&mut self, predicate: IntPredicate, left: Value, right: Value, block: Block) -> Option<bool> {
        let is_index = width_of(self.function, left)? == self.function.context.index_width(Type::PTR);
        let mut proves = |lesser, gap, greater| {
            self.goals_left = MAX_GOALS;
            self.holds(Some(lesser), gap, Some(greater), Place { block, on_edge: &[] })
        };
        match predicate {
            IntPredicate::Ult if proves(left, 1, right) => Some(true),
            IntPredicate::Ult => proves(right, 0, left).then_some(false),
            IntPredicate::Ugt => self.decide(IntPredicate::Ult, right, left, block),
            // Narrower integers that are tested for equality are seldom counters.
            IntPredicate::Eq if !is_index => None,
            IntPredicate::Eq if proves(right, 1, left) => Some(false),
            IntPredicate::Eq if !proves(left, 0, right) => None,
            IntPredicate::Eq if proves(left, 1, right) => Some(false),
            IntPredicate::Eq => proves(right, 0, left).then_some(true),
            IntPredicate::Ne | IntPredicate::Ule | IntPredicate::Uge => {
                self.decide(predicate.negated(), left, right, block).map(|holds| !holds)
            }
            _ => None,
        }
    }

    /// Whether `lesser + gap <= greater` can be proved.
    fn holds(&mut self, lesser: Variable, gap: i128, greater: Variable, place: Place<'_>) -> bool {
        let Some(goal) = Inequality::new(self.function.context, lesser, gap, greater) else { return false };
        if goal.lesser == goal.greater {
            return goal.gap <= 0;
        }
        let [(least, greatest), (floor, ceiling)] = [goal.lesser, goal.greater].map(|side| self.range(side));
        if greatest + goal.gap <= floor || self.hypotheses.iter().any(|&known| implies(known, goal)) {
            return true;
        }
        if least + goal.gap > ceiling || self.goals_left == 0 || self.depth == MAX_DEPTH {
            return false;
        }
        self.goals_left -= 1;
        self.depth += 1;
        let facts = self.facts(goal, place);
        let is_proved = facts.iter().any(|fact| matches!(*fact, Fact::Holds(known) if implies(known, goal)))
            || self.by_lesser_operands(goal, place)
            || self.by_greater_operands(goal, place)
            || self.by_induction(goal)
            || facts.into_iter().any(|fact| self.by_fact(fact, goal, place));
        self.depth -= 1;
        is_proved
    }

    fn range(&self, side: Variable) -> (i128, i128) {
        let Some(value) = side else { return (0, 0) };
        match self.ranges.entry(value) {
            Some(known) => (known.umin.into(), known.umax.into()),
            None => (0, self.limit(value)),
        }
    }

    /// The greatest number of a value's type.
    fn limit(&self, value: Value) -> i128 {
        width_of(self.function, value).map_or(1, low_mask).into()
    }

    /// The search goes up from the lesser side, unless that is a constant.
    fn facts(&self, goal: Inequality, place: Place<'_>) -> SmallVec<[Fact; MAX_FACTS]> {
        let dominating =
            goal.lesser.or(goal.greater).into_iter().flat_map(|it| self.inequalities.about(it, place.block));
        let is_relevant = |fact: &Fact| match *fact {
            Fact::Holds(known) if goal.lesser.is_none() => known.greater == goal.greater,
            Fact::Holds(known) | Fact::HoldsWithRoom(known, _) => known.lesser == goal.lesser,
            Fact::Unequal(first, second) => goal.gap > 0 && [Some(first), Some(second)].contains(&goal.lesser),
        };
        place
            .on_edge
            .iter()
            .copied()
            .chain(dominating.take(2 * MAX_FACTS))
            .filter(is_relevant)
            .take(MAX_FACTS)
            .collect()
    }

    fn by_fact(&mut self, fact: Fact, goal: Inequality, place: Place<'_>) -> bool {
        let Inequality { lesser, gap, greater } = goal;
        match fact {
            Fact::Holds(known) if lesser.is_none() => self.holds(None, gap - known.gap, known.lesser, place),
            Fact::Holds(known) => self.holds(known.greater, gap - known.gap, greater, place),
            Fact::HoldsWithRoom(known, room) => {
                self.holds(known.greater, gap - known.gap, greater, place)
                    && lesser.is_some_and(|value| self.has_room(value, room, place))
            }
            Fact::Unequal(first, second) => {
                let other = Some(if lesser == Some(first) { second } else { first });
                self.holds(other, gap - 1, greater, place) && self.holds(lesser, 0, other, place)
            }
        }
    }

    /// Whether adding `addend`, which may be negative, does not wrap.
    fn has_room(&mut self, value: Value, addend: i128, place: Place<'_>) -> bool {
        if addend < 0 {
            self.holds(None, -addend, Some(value), place)
        } else {
            self.holds(Some(value), addend - self.limit(value), None, place)
        }
    }

    /// Bounds the lesser side from above by its operands.
    fn by_lesser_operands(&mut self, Inequality { lesser, gap, greater }: Inequality, place: Place<'_>) -> bool {
        let (function, Some(inst)) = (self.function, lesser.and_then(Value::as_inst)) else { return false };
        if let Some((base, addend, _)) = as_sum(function, inst) {
            // An addition that wraps only gives less.
            return self.holds(Some(base), gap + addend, greater, place)
                && (addend >= 0 || self.has_room(base, addend, place));
        }
        let is_exact = function.body[inst].flags.contains(Flags::NUW);
        let mut bounds = |operand: Value| self.holds(Some(operand), gap, greater, place);
        match (function.body.op(inst), function.body.operands(inst)) {
            (Op::Cast(CastOp::ZExt), &[narrow]) => bounds(narrow),
            (Op::Binary(BinaryOp::LShr | BinaryOp::UDiv), &[value, _]) => bounds(value),
            (Op::Binary(BinaryOp::And), &[first, second]) => bounds(second) || bounds(first),
            (Op::Binary(BinaryOp::URem), &[_, divisor]) => self.holds(Some(divisor), gap - 1, greater, place),
            (Op::Binary(BinaryOp::Sub), &[whole, part]) => {
                bounds(whole) && (is_exact || self.holds(Some(part), 0, Some(whole), place))
            }
            (Op::Select, &[_, first, second]) => bounds(first) && bounds(second),
            (Op::Call(..), &[_, first, second]) => match function.intrinsic(inst) {
                Some(Intrinsic::Umin) => bounds(first) || bounds(second),
                Some(Intrinsic::Umax) => bounds(first) && bounds(second),
                Some(Intrinsic::UsubSat) => bounds(first),
                _ => false,
            },
            _ => false,
        }
    }

    /// Bounds the greater side from below by its operands.
    fn by_greater_operands(&mut self, Inequality { lesser, gap, greater }: Inequality, place: Place<'_>) -> bool {
        let (function, Some(inst)) = (self.function, greater.and_then(Value::as_inst)) else { return false };
        if let Some((base, addend, is_exact)) = as_sum(function, inst) {
            return self.holds(lesser, gap - addend, Some(base), place)
                && (is_exact || addend < 0 || self.has_room(base, addend, place));
        }
        let is_exact = function.body[inst].flags.contains(Flags::NUW);
        let mut bounds = |operand: Value| self.holds(lesser, gap, Some(operand), place);
        match (function.body.op(inst), function.body.operands(inst)) {
            (Op::Cast(CastOp::ZExt), &[narrow]) => bounds(narrow),
            (Op::Binary(BinaryOp::Add), &[first, second]) if is_exact => bounds(first) || bounds(second),
            (Op::Binary(BinaryOp::Sub), &[whole, part]) if lesser.is_none() => {
                self.holds(Some(part), gap, Some(whole), place)
            }
            (Op::Select, &[_, first, second]) => bounds(first) && bounds(second),
            (Op::Call(..), &[_, first, second]) => match function.intrinsic(inst) {
                Some(Intrinsic::Umin) => bounds(first) && bounds(second),
                Some(Intrinsic::Umax) => bounds(first) || bounds(second),
                _ => false,
            },
            _ => false,
        }
    }

    /// Proves a goal about a phi on each edge into its block. The other side has to be a phi there too, or be older.
    fn by_induction(&mut self, goal: Inequality) -> bool {
        let (function, body) = (self.function, self.function.body);
        let sides = [goal.lesser, goal.greater].map(|side| side.and_then(Value::as_inst));
        let is_phi_of = |inst: Inst, block| matches!(body.op(inst), Op::Phi) && body.block_of(inst) == block;
        let is_ready = |inst: Inst, block| {
            is_phi_of(inst, block)
                || (body.block_of(inst) != block && self.dominators.dominates(body.block_of(inst), block))
        };
        let joins =
            sides.iter().flatten().filter(|&&inst| matches!(body.op(inst), Op::Phi)).map(|&phi| body.block_of(phi));
        let Some(join) = joins.into_iter().find(|&join| sides.iter().flatten().all(|&inst| is_ready(inst, join)))
        else {
            return false;
        };
        let (cfg, is_repeated) = (self.cfg, self.hypotheses.iter().any(|&known| has_sides_of(known, goal)));
        if is_repeated || cfg.predecessors(join).len() > MAX_PHI_INPUTS {
            return false; // a repeated goal asks for more with each iteration
        }
        self.hypotheses.push(goal);
        let is_proved = cfg.predecessors(join).iter().filter(|&&from| cfg.is_reachable(from)).all(|&from| {
            let input = |side: Variable| match side?.as_inst() {
                Some(phi) if is_phi_of(phi, join) => Some(edges::incoming_value(body, phi, from)),
                _ => side,
            };
            let on_edge = inequalities::on_edge(function, from, join);
            self.holds(input(goal.lesser), goal.gap, input(goal.greater), Place { block: from, on_edge: &on_edge })
        });
        self.hypotheses.pop();
        is_proved
    }
}

fn has_sides_of(first: Inequality, second: Inequality) -> bool {
    (first.lesser, first.greater) == (second.lesser, second.greater)
}

fn implies(known: Inequality, goal: Inequality) -> bool {
    has_sides_of(known, goal) && known.gap >= goal.gap
}
