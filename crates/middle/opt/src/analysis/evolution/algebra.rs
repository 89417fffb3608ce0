//! Arithmetic on expressions. A result is a sum of products with like terms combined, and whatever is invariant in a
//! loop is folded into that loop's recurrence.

use bezoar_ir::{Constant, Type};
use smallvec::SmallVec;

use super::ScalarEvolution;
use super::expr::{Expr, Kind, Operands, Sign};
use crate::analysis::Loop;

/// A product of sums is multiplied out if that gives no more terms than this.
const MAX_DISTRIBUTED_TERMS: usize = 6;
/// Recurrences are at most cubic.
pub(super) const MAX_DEGREE: u32 = 3;

/// Sums. All operands are equally wide, and at most one is a pointer.
impl ScalarEvolution<'_> {
    pub fn add(&self, left: Expr, right: Expr) -> Expr {
        match (self.kind(left), self.kind(right)) {
            (_, Kind::Constant(0)) => left,
            (Kind::Constant(0), _) => right,
            (Kind::Constant(first), Kind::Constant(second)) => self.constant_like(left, first.wrapping_add(second)),
            (Kind::Recurrence(id), Kind::Constant(_)) => {
                let [start, step] = self.first_operands(left);
                self.recurrence(id, self.add(start, right), step)
            }
            _ => self.sum(&[left, right]),
        }
    }

    pub fn add_constant(&self, expr: Expr, addend: i64) -> Expr {
        if addend == 0 { expr } else { self.add(expr, self.constant_like(expr, addend)) }
    }

    /// `right` is an integer. For two pointers, see [`Self::difference`].
    pub fn sub(&self, left: Expr, right: Expr) -> Expr {
        self.add(left, self.negate(right))
    }

    pub fn negate(&self, expr: Expr) -> Expr {
        self.mul_constant(expr, -1)
    }

    /// There must be an addend.
    pub fn sum(&self, addends: &[Expr]) -> Expr {
        match *addends {
            [only] => return only,
            [first, second] if self.as_constant(first) == Some(0) => return second,
            _ => {}
        }
        let mut constant = 0i64;
        let mut terms = SmallVec::<[(Expr, i64); 8]>::new();
        for addend in addends.iter().flat_map(|&addend| self.addends(addend)) {
            if let Some(value) = self.as_constant(addend) {
                constant = constant.wrapping_add(value);
                continue;
            }
            let (coefficient, rest) = self.split_coefficient(addend);
            match terms.iter_mut().find(|term| term.0 == rest) {
                Some(term) => term.1 = term.1.wrapping_add(coefficient),
                None => terms.push((rest, coefficient)),
            }
        }
        let scaled = terms.into_iter().map(|(rest, coefficient)| self.mul_constant(rest, coefficient));
        let constant = self.constant_like(addends[0], constant);
        let parts: Operands = scaled.chain([constant]).filter(|&part| self.as_constant(part) != Some(0)).collect();
        if parts.is_empty() { constant } else { self.gather_into_recurrence(parts) }
    }

    /// Adds up terms of which no two are alike.
    fn gather_into_recurrence(&self, parts: Operands) -> Expr {
        let recurrences = parts.iter().filter(|&&part| matches!(self.kind(part), Kind::Recurrence(_)));
        let innermost = recurrences.max_by_key(|&&part| self.scope(part)).map(|&part| self.kind(part));
        let (Some(Kind::Recurrence(id)), 2..) = (innermost, parts.len()) else {
            return self.commutative(Kind::Sum, parts);
        };
        let [mut starts, mut steps, mut others] = [(); 3].map(|()| Operands::new());
        for part in parts {
            if self.kind(part) == Kind::Recurrence(id) {
                let [start, step] = self.first_operands(part);
                starts.push(start);
                steps.push(step);
            } else if self.is_invariant(part, id) {
                starts.push(part);
            } else {
                others.push(part);
            }
        }
        let gathered = self.recurrence(id, self.sum(&starts), self.sum(&steps));
        others.push(gathered);
        if self.kind(gathered) == Kind::Recurrence(id) {
            self.commutative(Kind::Sum, others)
        } else {
            self.sum(&others)
        }
    }

    fn commutative(&self, kind: Kind, mut operands: Operands) -> Expr {
        if let [only] = operands[..] {
            return only;
        }
        operands.sort_unstable_by_key(|&operand| (self.as_constant(operand).is_none(), operand));
        let pointer = operands.iter().map(|&operand| self.type_of(operand)).find(|ty| ty.is_pointer());
        self.intern(kind, pointer.unwrap_or(self.type_of(operands[0])), &operands)
    }

    /// The operands of a sum, or else the expression itself.
    pub fn addends(&self, expr: Expr) -> Operands {
        if self.kind(expr) == Kind::Sum { self.operands(expr) } else { Operands::from_slice(&[expr]) }
    }

    /// An expression as a constant times the rest.
    pub fn split_coefficient(&self, expr: Expr) -> (i64, Expr) {
        if self.kind(expr) == Kind::Product
            && let factors = self.operands(expr)
            && let Some(coefficient) = self.as_constant(factors[0])
        {
            return (coefficient, self.commutative(Kind::Product, factors[1..].into()));
        }
        (1, expr)
    }

    /// An expression as the rest plus a constant, which may be part of a recurrence's start.
    pub fn split_constant(&self, expr: Expr) -> (Expr, i64) {
        match self.constant_part(expr) {
            0 => (expr, 0),
            constant => (self.add_constant(expr, constant.wrapping_neg()), constant),
        }
    }

    fn constant_part(&self, expr: Expr) -> i64 {
        match self.kind(expr) {
            Kind::Constant(constant) => constant,
            Kind::Recurrence(_) => self.constant_part(self.first_operands::<1>(expr)[0]),
            Kind::Sum => self.operands(expr).into_iter().map(|it| self.constant_part(it)).fold(0, i64::wrapping_add),
            _ => 0,
        }
    }

    /// `{start,+,step}`. The loop must have a [shape](Self::shape).
    pub fn recurrence(&self, id: Loop, start: Expr, step: Expr) -> Expr {
        if self.as_constant(step) == Some(0) {
            return start;
        }
        self.intern(Kind::Recurrence(id), self.type_of(start), &[start, step])
    }

    /// The degree of an expression as a polynomial in the loop's iteration, if it is a recurrence. Otherwise zero.
    pub fn degree(&self, expr: Expr, id: Loop) -> u32 {
        if self.kind(expr) == Kind::Recurrence(id) { 1 + self.degree(self.first_operands::<2>(expr)[1], id) } else { 0 }
    }
}

/// Products and quotients of integers that are equally wide.
impl ScalarEvolution<'_> {
    pub fn mul_constant(&self, expr: Expr, factor: i64) -> Expr {
        if factor == 1 { expr } else { self.mul(self.constant_like(expr, factor), expr) }
    }

    pub fn mul(&self, left: Expr, right: Expr) -> Expr {
        for (first, second) in [(left, right), (right, left)] {
            match (self.kind(first), self.kind(second)) {
                (Kind::Constant(one), Kind::Constant(other)) => {
                    return self.constant_like(left, one.wrapping_mul(other));
                }
                (Kind::Constant(0), _) => return first,
                (Kind::Constant(1), _) => return second,
                (_, Kind::Recurrence(id)) if self.is_invariant(first, id) => {
                    let [start, step] = self.first_operands(second).map(|part| self.mul(first, part));
                    return self.recurrence(id, start, step);
                }
                _ => {}
            }
        }
        if let Kind::Recurrence(id) = self.kind(left)
            && self.kind(right) == Kind::Recurrence(id)
            && self.degree(left, id) + self.degree(right, id) <= MAX_DEGREE
        {
            let ([left_start, left_step], [right_start, right_step]) =
                (self.first_operands(left), self.first_operands(right));
            let growth = [self.mul(left, right_step), self.mul(left_step, right), self.mul(left_step, right_step)];
            return self.recurrence(id, self.mul(left_start, right_start), self.sum(&growth));
        }
        let (lefts, rights) = (self.addends(left), self.addends(right));
        let count = lefts.len() * rights.len();
        let is_scaling = self.as_constant(left).or(self.as_constant(right)).is_some();
        if count == 1 || (count > MAX_DISTRIBUTED_TERMS && !is_scaling) {
            return self.product(left, right);
        }
        let terms = lefts.iter().flat_map(|&one| rights.iter().map(move |&other| self.mul(one, other)));
        self.sum(&terms.collect::<Operands>())
    }

    /// A product that is not multiplied out.
    fn product(&self, left: Expr, right: Expr) -> Expr {
        let factors_of =
            |expr| if self.kind(expr) == Kind::Product { self.operands(expr) } else { Operands::from_slice(&[expr]) };
        let mut factors: Operands = factors_of(left).into_iter().chain(factors_of(right)).collect();
        let coefficient = factors.iter().filter_map(|&factor| self.as_constant(factor)).fold(1, i64::wrapping_mul);
        let coefficient = self.constant_like(left, coefficient);
        factors.retain(|factor| self.as_constant(*factor).is_none());
        match self.as_unsigned(coefficient) {
            Some(0) => return coefficient,
            Some(1) if !factors.is_empty() => {}
            _ => factors.push(coefficient),
        }
        self.commutative(Kind::Product, factors)
    }

    /// Unsigned division. A divisor of zero counts as one.
    pub fn udiv(&self, dividend: Expr, divisor: Expr) -> Expr {
        let known = self.known_bits(dividend);
        match self.as_unsigned(divisor) {
            Some(0 | 1) => dividend,
            Some(divisor) if known.umin / divisor == known.umax / divisor => {
                self.constant_like(dividend, (known.umin / divisor) as i64)
            }
            _ => self.intern(Kind::Quotient, self.type_of(dividend), &[dividend, divisor]),
        }
    }

    /// What an expression is in one iteration of a loop, counted from zero by an unsigned integer of any width.
    pub fn at_iteration(&self, expr: Expr, id: Loop, iteration: Expr) -> Option<Expr> {
        match self.kind(expr) {
            _ if self.is_invariant(expr, id) => Some(expr),
            Kind::Recurrence(own) if own == id => Some(self.newton_series(expr, id, iteration)),
            Kind::Unknown(_) | Kind::Recurrence(_) => None,
            _ => {
                let operands = self.operands(expr).into_iter().map(|operand| self.at_iteration(operand, id, iteration));
                Some(self.with_operands(expr, &operands.collect::<Option<Operands>>()?))
            }
        }
    }

    /// `{a,+,b,+,c,+,d}` is `a + b * n + c * (n choose 2) + d * (n choose 3)`.
    fn newton_series(&self, mut recurrence: Expr, id: Loop, iteration: Expr) -> Expr {
        let mut terms = Operands::new();
        for order in 0..=self.degree(recurrence, id) {
            let mut coefficient = recurrence;
            if self.kind(recurrence) == Kind::Recurrence(id) {
                [coefficient, recurrence] = self.first_operands(recurrence);
            }
            terms.push(match order {
                0 => coefficient,
                _ => self.mul(coefficient, self.binomial(iteration, order, self.int_type(coefficient))),
            });
        }
        self.sum(&terms)
    }

    /// `n` choose 1, 2 or 3, without a wider type: the even factor is halved first, and three has an inverse.
    fn binomial(&self, n: Expr, order: u32, ty: Type) -> Expr {
        let resized = self.resize(n, Sign::Unsigned, ty);
        if order == 1 {
            return resized;
        }
        let half = match self.width(n) {
            1 => self.constant(ty, 0),
            _ => self.resize(self.udiv(n, self.constant_like(n, 2)), Sign::Unsigned, ty),
        };
        let odd_factor = self.add_constant(self.mul_constant(self.sub(resized, half), 2), -1);
        let pairs = self.product(half, odd_factor);
        if order == 2 {
            pairs
        } else {
            self.mul_constant(self.product(pairs, self.add_constant(resized, -2)), inverse(3) as i64)
        }
    }
}

/// The inverse of an odd number modulo 2^64, by Newton's method.
pub(super) fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// Minima, maxima and conversions.
impl ScalarEvolution<'_> {
    pub fn min(&self, sign: Sign, first: Expr, second: Expr) -> Expr {
        self.in_order(sign, first, second).map_or_else(|| self.pair(Kind::Min(sign), first, second), |both| both.0)
    }

    pub fn max(&self, sign: Sign, first: Expr, second: Expr) -> Expr {
        self.in_order(sign, first, second).map_or_else(|| self.pair(Kind::Max(sign), first, second), |both| both.1)
    }

    /// The lesser of two counts of any widths. The second may be poison if the first is zero.
    pub fn sequential_min(&self, first: Expr, second: Expr) -> Expr {
        let [first, second] = self.equally_wide([first, second]);
        match self.in_order(Sign::Unsigned, first, second) {
            Some((lesser, _)) if lesser == first || self.known_bits(first).umin > 0 => lesser,
            Some((lesser, _)) if self.as_constant(lesser).is_some() => lesser,
            _ => self.intern(Kind::SequentialMin, self.type_of(first), &[first, second]),
        }
    }

    /// Extends the narrower of two unsigned integers.
    pub fn equally_wide(&self, both: [Expr; 2]) -> [Expr; 2] {
        let ty = Type::int(self.width(both[0]).max(self.width(both[1])));
        both.map(|expr| self.resize(expr, Sign::Unsigned, ty))
    }

    fn pair(&self, kind: Kind, first: Expr, second: Expr) -> Expr {
        self.commutative(kind, Operands::from_slice(&[first, second]))
    }

    /// The lesser and the greater, if their bounds tell.
    fn in_order(&self, sign: Sign, first: Expr, second: Expr) -> Option<(Expr, Expr)> {
        let bounds = |expr| sign.bounds(&self.known_bits(expr));
        let orders = [(first, second), (second, first)];
        orders.into_iter().find(|&(lesser, greater)| lesser == greater || bounds(lesser).1 <= bounds(greater).0)
    }

    /// Truncates or extends an integer. [`Self::extend`] also looks for a proof that the operand does not wrap.
    pub fn resize(&self, expr: Expr, sign: Sign, ty: Type) -> Expr {
        let (known, width) = (self.known_bits(expr), ty.int_width().expect("only integers are resized"));
        match self.kind(expr) {
            _ if width == known.width => expr,
            Kind::Constant(_) => self.constant(ty, sign.bounds(&known).0 as i64),
            Kind::Extend(inner) if width < known.width || inner == sign || inner == Sign::Unsigned => {
                self.resize(self.first_operands::<1>(expr)[0], inner, ty)
            }
            _ if width > known.width => {
                self.intern(Kind::Extend(if known.smin >= 0 { Sign::Unsigned } else { sign }), ty, &[expr])
            }
            Kind::Truncate => self.resize(self.first_operands::<1>(expr)[0], sign, ty),
            Kind::Sum | Kind::Product | Kind::Recurrence(_) => {
                let operands = self.operands(expr).into_iter().map(|operand| self.resize(operand, sign, ty));
                self.with_operands(expr, &operands.collect::<Operands>())
            }
            _ => self.intern(Kind::Truncate, ty, &[expr]),
        }
    }

    /// The same operation on other operands. A conversion keeps its type.
    pub fn with_operands(&self, expr: Expr, operands: &[Expr]) -> Expr {
        match self.kind(expr) {
            Kind::Constant(_) | Kind::Unknown(_) | Kind::Address => expr,
            Kind::Sum => self.sum(operands),
            Kind::Product => operands[1..].iter().fold(operands[0], |all, &factor| self.mul(all, factor)),
            Kind::Quotient => self.udiv(operands[0], operands[1]),
            Kind::Truncate => self.resize(operands[0], Sign::Unsigned, self.type_of(expr)),
            Kind::Extend(sign) => self.resize(operands[0], sign, self.type_of(expr)),
            Kind::Min(sign) => self.min(sign, operands[0], operands[1]),
            Kind::Max(sign) => self.max(sign, operands[0], operands[1]),
            Kind::SequentialMin => self.sequential_min(operands[0], operands[1]),
            Kind::Recurrence(id) => self.recurrence(id, operands[0], operands[1]),
        }
    }
}

/// Pointers. Each of these takes an integer too, as a pointer whose base is null.
impl ScalarEvolution<'_> {
    /// The bytes from a pointer's [base](Self::pointer_base).
    pub fn pointer_offset(&self, expr: Expr) -> Expr {
        self.with_base(expr, &|base| self.constant_like(base, 0))
    }

    /// `ptrtoint`. `None` in an address space that is not integral.
    pub fn address(&self, expr: Expr) -> Option<Expr> {
        let spaces = &self.context.data_layout().non_integral_address_spaces;
        if self.type_of(expr).address_space().is_some_and(|space| spaces.contains(&space)) {
            return None;
        }
        Some(self.with_base(expr, &|base| match self.kind(base) == Kind::Unknown(Constant::NULL.into()) {
            true => self.constant_like(base, 0),
            false => self.intern(Kind::Address, self.int_type(base), &[base]),
        }))
    }

    fn with_base(&self, expr: Expr, replace: &impl Fn(Expr) -> Expr) -> Expr {
        match self.kind(expr) {
            _ if !self.type_of(expr).is_pointer() => expr,
            Kind::Unknown(_) => replace(expr),
            _ => {
                let operands = self.operands(expr).into_iter().map(|operand| self.with_base(operand, replace));
                self.with_operands(expr, &operands.collect::<Operands>())
            }
        }
    }

    /// `left - right` as an integer. `None` if the types differ, or if it takes an address that there is not.
    pub fn difference(&self, left: Expr, right: Expr) -> Option<Expr> {
        if self.type_of(left) != self.type_of(right) {
            return None;
        }
        if self.pointer_base(left) == self.pointer_base(right) {
            return Some(self.sub(self.pointer_offset(left), self.pointer_offset(right)));
        }
        Some(self.sub(self.address(left)?, self.address(right)?))
    }

    /// `left - right`, if that is a constant. It is signed, and the subtraction may wrap.
    pub fn constant_difference(&self, left: Expr, right: Expr) -> Option<i64> {
        if self.subjects(left) != self.subjects(right) {
            return None;
        }
        let ((left, added), (right, subtracted)) = (self.split_constant(left), self.split_constant(right));
        if left != right {
            return None;
        }
        self.as_constant(self.constant_like(left, added.wrapping_sub(subtracted)))
    }
}
