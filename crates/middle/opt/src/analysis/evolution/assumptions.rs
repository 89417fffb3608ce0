//! Recurrences and counts that hold under assumptions, which a check before the loop can test.

use bezoar_ir::{Body, IntPredicate};

use super::ScalarEvolution;
use super::expr::{Affine, Comparison, Expr, Kind, Operands, Sign};
use crate::analysis::Loop;

/// What has been assumed about one loop. A query that fails adds nothing.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// Between invariants. An equality with a constant is also used to simplify.
    comparisons: Vec<Comparison>,
    /// Narrow recurrences that do not wrap by a sign.
    unwrapped: Vec<(Affine, Sign)>,
}

impl Assumptions {
    /// About how many comparisons the check takes.
    pub fn len(&self) -> usize {
        self.comparisons.len() + self.unwrapped.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Both sides must be invariant in the loop.
    pub fn add(&mut self, comparison: Comparison) {
        if !self.comparisons.contains(&comparison) {
            self.comparisons.push(comparison);
        }
    }
}

impl ScalarEvolution<'_> {
    /// Like [`Self::affine`], but assumes that the recurrences which the expression extends or divides do not wrap.
    pub fn affine_assuming(&self, expr: Expr, id: Loop, assumptions: &mut Assumptions) -> Option<Affine> {
        let before = assumptions.unwrapped.len();
        let affine = self.affine(self.simplify_assuming(expr, id, assumptions), id);
        if affine.is_none() {
            assumptions.unwrapped.truncate(before);
        }
        affine
    }

    /// Assumes that a step has some value, if it is a multiple of one unknown, as a stride that is passed in is. Later
    /// calls of [`Self::affine_assuming`] give the constant.
    pub fn assume_step(&self, step: Expr, wanted: i64, assumptions: &mut Assumptions) -> bool {
        let (coefficient, mut stride) = self.split_coefficient(step);
        let Some(value) = wanted.checked_div(coefficient).filter(|value| value * coefficient == wanted) else {
            return false;
        };
        if let Kind::Extend(sign) = self.kind(stride) {
            [stride] = self.first_operands(stride);
            let (floor, ceiling) = sign.limits(self.width(stride));
            if !(floor..=ceiling).contains(&value.into()) {
                return false;
            }
        }
        let is_free = matches!(self.kind(stride), Kind::Unknown(_))
            && self.known_bits(stride).contains(value as u64 & self.known_bits(stride).mask());
        if is_free {
            assumptions.add(Comparison::new(stride, IntPredicate::Eq, self.constant_like(stride, value)));
        }
        is_free
    }

    /// The comparisons that have to hold before the loop for the assumptions to be true up to the iteration `count`, which
    /// may itself rest on them. `None` if they are known to fail.
    pub fn conditions(&self, body: &Body, id: Loop, assumptions: &Assumptions, count: Expr) -> Option<Vec<Comparison>> {
        let mut all = assumptions.comparisons.clone();
        for &(Affine { start, step }, sign) in &assumptions.unwrapped {
            let (floor, ceiling) = sign.limits(self.width(start));
            let (room, pace) = match self.as_constant(step) {
                Some(..0) => (self.sub(start, self.constant_like(start, floor as i64)), self.negate(step)),
                _ => (self.sub(self.constant_like(start, ceiling as i64), start), step),
            };
            if self.as_constant(step).is_none() {
                all.push(Comparison::new(step, IntPredicate::Sge, self.constant_like(step, 0)));
            }
            let [count, steps] = self.equally_wide([count, self.udiv(room, pace)]);
            all.push(Comparison::new(count, IntPredicate::Ule, steps));
        }
        let mut open = Vec::new();
        for comparison in all {
            match self.decide(body, comparison, self.header(id)) {
                Some(false) => return None,
                None if !open.contains(&comparison) => open.push(comparison),
                _ => {}
            }
        }
        Some(open)
    }

    fn simplify_assuming(&self, expr: Expr, id: Loop, assumptions: &mut Assumptions) -> Expr {
        let is_about_it = |it: &&Comparison| {
            (it.predicate, it.left) == (IntPredicate::Eq, expr) && self.as_constant(it.right).is_some()
        };
        if let Some(equality) = assumptions.comparisons.iter().find(is_about_it) {
            return equality.right;
        }
        let old = self.operands(expr);
        let operands: Operands = old.iter().map(|&operand| self.simplify_assuming(operand, id, assumptions)).collect();
        if let Kind::Extend(sign) = self.kind(expr)
            && self.kind(operands[0]) == Kind::Recurrence(id)
            && let Some(narrow) = self.affine(operands[0], id)
        {
            if !assumptions.unwrapped.contains(&(narrow, sign)) {
                assumptions.unwrapped.push((narrow, sign));
            }
            let ty = self.type_of(expr);
            return self.recurrence(
                id,
                self.resize(narrow.start, sign, ty),
                self.resize(narrow.step, Sign::Signed, ty),
            );
        }
        if self.kind(expr) == Kind::Quotient
            && let Some(dividend) = self.affine(operands[0], id)
            && let (Some(step @ 1..), Some(divisor @ 1..)) =
                (self.as_constant(dividend.step), self.as_constant(operands[1]))
            && step % divisor == 0
        {
            if !assumptions.unwrapped.contains(&(dividend, Sign::Unsigned)) {
                assumptions.unwrapped.push((dividend, Sign::Unsigned));
            }
            return self.recurrence(
                id,
                self.udiv(dividend.start, operands[1]),
                self.constant_like(expr, step / divisor),
            );
        }
        if operands == old { expr } else { self.with_operands(expr, &operands) }
    }
}
