//! Folds of comparisons. A predicate is treated as the set of outcomes for which it holds, so `and` and `or` become
//! intersection and union, and one fold does the work of hundreds of rules.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::FloatRange;
use crate::analysis::known_bits::Orders;

/// The outcomes of comparing floats, as the number of a [`FloatPredicate`] lists them.
const EQUAL: usize = 1;
const GREATER: usize = 2;
const LESS: usize = 4;
const UNORDERED: usize = 8;

/// How a float compares with each of two bounds if it lies below them, at the lower, between them, at the upper or above
/// them, or is a NaN.
const AGAINST_LOWER: [usize; 6] = [LESS, EQUAL, GREATER, GREATER, GREATER, UNORDERED];
const AGAINST_UPPER: [usize; 6] = [LESS, LESS, LESS, EQUAL, GREATER, UNORDERED];

/// The set of those cases in which a predicate holds.
fn cases(predicate: FloatPredicate, against: [usize; 6]) -> u8 {
    against.iter().fold(0, |set, outcome| set << 1 | u8::from(predicate as usize & outcome != 0))
}

/// The outcomes that comparing two floats can have.
fn outcomes([left, right]: [FloatRange; 2]) -> usize {
    let has_numbers = left.has_numbers() && right.has_numbers();
    let possible = [
        (EQUAL, has_numbers && left.low <= right.high && right.low <= left.high),
        (GREATER, has_numbers && left.high > right.low),
        (LESS, has_numbers && left.low < right.high),
        (UNORDERED, left.may_be_nan || right.may_be_nan),
    ];
    possible.into_iter().filter(|it| it.1).map(|it| it.0).sum()
}

impl Combiner<'_> {
    /// A comparison of floats that holds for all the outcomes that it can have, or for none.
    pub(super) fn decided_float_comparison(&self, inst: Inst, predicate: FloatPredicate) -> Option<Value> {
        let [left, right] = self.body.first_operands(inst);
        let mut possible = outcomes([left, right].map(|side| FloatRange::of(self.function(), side)));
        if left == right {
            possible &= EQUAL | UNORDERED;
        }
        let holding = predicate as usize & possible;
        (holding == 0 || holding == possible).then(|| self.truth(inst, holding != 0))
    }

    fn truth(&self, inst: Inst, holds: bool) -> Value {
        self.context.int(self.body[inst].ty, holds.into()).into()
    }

    /// The `and` or the `or` of two comparisons, also in the form of a `select`.
    pub(super) fn joined_comparisons(&mut self, inst: Inst) -> Option<Value> {
        let (is_and, first, second) = match (self.body.op(inst), self.body.operands(inst)) {
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[first, second]) => (op == BinaryOp::And, first, second),
            (Op::Select, &[first, second, otherwise]) if otherwise == Constant::FALSE.into() => (true, first, second),
            (Op::Select, &[first, otherwise, second]) if otherwise == Constant::TRUE.into() => (false, first, second),
            _ => return None,
        };
        self.of_same_values(inst, [first, second], is_and)
            .or_else(|| self.implied(inst, [first, second], is_and))
            .or_else(|| self.of_two_bounds(inst, [first, second], is_and))
    }

    /// Two tests of one float against different constants, of which one is enough, or none.
    fn of_two_bounds(&mut self, inst: Inst, [first, second]: [Value; 2], is_and: bool) -> Option<Value> {
        let (Op::FCmp(first), [value, first_bound]) = self.comparison(first)? else { return None };
        let (Op::FCmp(second), [other, second_bound]) = self.comparison(second)? else { return None };
        if value != other || first_bound.as_constant().and(second_bound.as_constant()).is_none() {
            return None;
        }
        let tests = [(first, first_bound), (second, second_bound)];
        let [lower, upper] = match outcomes(tests.map(|test| FloatRange::of(self.function(), test.1))) {
            LESS => tests,
            GREATER => [tests[1], tests[0]],
            _ => return None,
        };
        let sets = [cases(lower.0, AGAINST_LOWER), cases(upper.0, AGAINST_UPPER)];
        let (predicate, bound) = match if is_and { sets[0] & sets[1] } else { sets[0] | sets[1] } {
            0 => return Some(self.truth(inst, false)),
            joined if joined == cases(FloatPredicate::True, AGAINST_LOWER) => return Some(self.truth(inst, true)),
            joined => {
                [(lower.1, AGAINST_LOWER), (upper.1, AGAINST_UPPER)].into_iter().find_map(|(bound, against)| {
                    Some((*FloatPredicate::ALL.iter().find(|&&it| cases(it, against) == joined)?, bound))
                })?
            }
        };
        self.may_build().then(|| self.make(Op::FCmp(predicate), self.body[inst].ty, &[value, bound]))
    }

    /// Two tests of one integer, where the second only matters when the first has decided it.
    fn implied(&mut self, inst: Inst, [first, second]: [Value; 2], is_and: bool) -> Option<Value> {
        let (Op::ICmp(predicate), [left, right]) = self.comparison(second)? else { return None };
        if self.body[inst].ty != Type::I1 || self.comparison(first)?.1[0] != left {
            return None;
        }
        let holds = self.with_facts(|facts, function| {
            let mark = facts.checkpoint();
            facts.assume(function, first, is_and);
            let holds = facts.compare(function, predicate, left, right);
            facts.roll_back(mark);
            holds
        })?;
        Some(if holds == is_and { self.share(first) } else { self.truth(inst, holds) })
    }

    /// The result has no flags, so it is poison only where the first comparison is.
    fn of_same_values(&mut self, inst: Inst, [first, second]: [Value; 2], is_and: bool) -> Option<Value> {
        let (first, operands) = self.comparison(first)?;
        let second = match self.comparison(second)? {
            (op, same) if same == operands => op,
            (_, [left, right]) if [right, left] != operands => return None,
            (Op::ICmp(predicate), _) => Op::ICmp(predicate.swapped()),
            (Op::FCmp(predicate), _) => Op::FCmp(predicate.swapped()),
            _ => return None,
        };
        match join(first, second, is_and)? {
            Joined::Always(holds) => Some(self.truth(inst, holds)),
            Joined::Comparison(op) if self.may_build() => Some(self.make(op, self.body[inst].ty, &operands)),
            Joined::Comparison(_) => None,
        }
    }

    /// It looks through a negation.
    fn comparison(&self, value: Value) -> Option<(Op, [Value; 2])> {
        let negated = self.operands_of(value, Op::Binary(BinaryOp::Xor)).filter(|[_, it]| *it == Constant::TRUE.into());
        let inst = negated.map_or(value, |[inner, _]| inner).as_inst()?;
        let op = match (self.body.op(inst), negated) {
            (op @ (Op::ICmp(_) | Op::FCmp(_)), None) => op,
            (Op::FCmp(predicate), Some(_)) => Op::FCmp(predicate.negated()),
            _ => return None,
        };
        Some((op, self.body.first_operands(inst)))
    }
}

enum Joined {
    Always(bool),
    Comparison(Op),
}

fn join(first: Op, second: Op, is_and: bool) -> Option<Joined> {
    match (first, second) {
        (Op::FCmp(first), Op::FCmp(second)) => {
            let (first, second) = (first as usize, second as usize);
            Some(match FloatPredicate::ALL[if is_and { first & second } else { first | second }] {
                FloatPredicate::False => Joined::Always(false),
                FloatPredicate::True => Joined::Always(true),
                predicate => Joined::Comparison(Op::FCmp(predicate)),
            })
        }
        (Op::ICmp(first), Op::ICmp(second)) => {
            let (first, second) = (Orders::of(first), Orders::of(second));
            match if is_and { first.intersection(second) } else { first.union(second) } {
                Orders::NONE => Some(Joined::Always(false)),
                Orders::ANY => Some(Joined::Always(true)),
                orders => {
                    let predicate = IntPredicate::ALL.iter().find(|&&predicate| Orders::of(predicate) == orders)?;
                    Some(Joined::Comparison(Op::ICmp(*predicate)))
                }
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use bezoar_semantics::fold;

    use super::*;

    #[test]
    fn a_joined_comparison_says_what_its_parts_do() {
        let context = Context::default();
        let ints: Vec<_> = (-2..2).map(|number| context.int(Type::I8, number)).collect();
        let floats = [0.0, 1.0, f32::NAN].map(|number| context.float(Type::FLOAT, number.to_bits().into()));
        let int_ops: Vec<_> = IntPredicate::ALL.iter().map(|&it| Op::ICmp(it)).collect();
        let float_ops: Vec<_> = FloatPredicate::ALL.iter().map(|&it| Op::FCmp(it)).collect();
        fn pairs<T: Copy>(all: &[T]) -> impl Iterator<Item = [T; 2]> {
            all.iter().flat_map(move |&left| all.iter().map(move |&right| [left, right]))
        }
        for (ops, values) in [(int_ops, &ints[..]), (float_ops, &floats[..])] {
            for ([first, second], is_and) in pairs(&ops).flat_map(|pair| [(pair, false), (pair, true)]) {
                let Some(joined) = join(first, second, is_and) else { continue };
                for operands in pairs(values) {
                    let holds =
                        |op| fold::operation(&context, op, Flags::empty(), Type::I1, &operands) == Some(Constant::TRUE);
                    let got = match joined {
                        Joined::Always(holds) => holds,
                        Joined::Comparison(op) => holds(op),
                    };
                    assert_eq!(got, if is_and { holds(first) && holds(second) } else { holds(first) || holds(second) });
                }
            }
        }
    }
}
