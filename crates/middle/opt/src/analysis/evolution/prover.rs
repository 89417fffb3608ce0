//! Bounds linear forms, and so decides comparisons and finds ranges.
//!
//! The method is Fourier-Motzkin elimination, turned into a bounded depth-first search. It takes the last atom out of a
//! form by combining the form with one inequality about that atom. The inequalities come from guards, from trip counts, and
//! from the meaning of operations such as minima and quotients.

use std::cell::OnceCell;
use std::cmp::Reverse;

use bezoar_ir::{BinaryOp, Block, Body, IntPredicate, Value};
use smallvec::SmallVec;

use super::expr::{Comparison, Expr, Kind, Sign, subject_of_loop};
use super::guards::Place;
use super::linear::{Atom, Linear, MAX_ITERATION};
use super::values::as_arithmetic;
use super::{Memo, ScalarEvolution};
use crate::analysis::known_bits::KnownBits;
use crate::analysis::{Loop, cannot_be_poison};

/// How many forms one search may try, and how many inequalities it may combine.
const MAX_STEPS: u32 = 20;
const MAX_CHAIN: usize = 5;
/// How many of a loop's last exits limit its iterations.
const MAX_COUNTS: usize = 4;

#[derive(Default)]
pub(super) struct Proofs {
    /// Whether an expression is the same number by either sign.
    clear_signs: Memo<(Expr, Place), bool>,
    safe_limits: Memo<(Loop, Expr), bool>,
}

type Inequalities = SmallVec<[Linear; 4]>;

/// Each of these is about the start of a block, and holds unless a value in the question is poison. For what holds when a
/// loop is entered, ask about its header.
impl ScalarEvolution<'_> {
    pub fn decide(&self, body: &Body, comparison: Comparison, block: Block) -> Option<bool> {
        [true, false]
            .into_iter()
            .find(|&truth| self.holds(body, if truth { comparison } else { comparison.negated() }, block))
    }

    /// Whether a comparison can be proved.
    pub fn holds(&self, body: &Body, comparison: Comparison, block: Block) -> bool {
        self.obvious_outcome(comparison).unwrap_or_else(|| self.holds_at(body, comparison, self.place(body, block)))
    }

    /// Whether it holds at the end of each iteration that goes back to the header.
    pub fn holds_on_backedge(&self, body: &Body, comparison: Comparison, id: Loop) -> bool {
        self.obvious_outcome(comparison)
            .unwrap_or_else(|| self.holds_at(body, comparison, self.place_on_backedge(body, id)))
    }

    fn holds_at(&self, body: &Body, Comparison { predicate, left, right }: Comparison, place: Place) -> bool {
        let gap = |sign| self.exact(body, right, sign, place).minus(&self.exact(body, left, sign, place));
        self.proves(body, predicate, &gap, place)
            || (predicate == IntPredicate::Ne && self.is_guarded_unequal(body, left, right, place))
    }

    /// The outcome of an `icmp` in `block`. It knows more than [`Self::decide`], as it may rely on the values' flags.
    pub fn decide_values(&self, body: &Body, predicate: IntPredicate, sides: [Value; 2], block: Block) -> Option<bool> {
        let [left, right] = sides.map(|side| self.of_use(body, side, block));
        self.obvious_outcome(Comparison::new(left?, predicate, right?)).or_else(|| {
            let (place, gaps) = (self.place(body, block), [OnceCell::new(), OnceCell::new()]);
            let find_gap = |sign| {
                let [left, right] = sides.map(|side| self.exact_value(body, side, sign, block, place));
                right?.minus(&left?)
            };
            let gap = |sign: Sign| gaps[sign as usize].get_or_init(|| find_gap(sign)).clone();
            // Values that are always equal nearly always have the same expression.
            let tests = [(true, predicate), (false, predicate.negated())];
            let mut tests = tests.into_iter().filter(|test| test.1 != IntPredicate::Eq);
            tests.find(|test| self.proves(body, test.1, &gap, place)).map(|test| test.0)
        })
    }

    /// Whether an addition, a subtraction or a multiplication in `block` cannot wrap.
    pub fn has_room(&self, body: &Body, op: BinaryOp, sign: Sign, operands: [Value; 2], block: Block) -> bool {
        let place = self.place(body, block);
        let [Some(left), Some(right)] = operands.map(|it| self.exact_value(body, it, sign, block, place)) else {
            return false;
        };
        let result = match op {
            BinaryOp::Add => left.plus(&right, 1),
            BinaryOp::Sub => left.minus(&right),
            BinaryOp::Mul if right.terms.is_empty() => left.times(right.constant),
            _ => None,
        };
        let width = self.context.bit_size(body.type_of(self.context, operands[0])) as u32;
        result.is_some_and(|result| self.fits(body, &result, sign, width, place))
    }

    /// The least and the greatest number that an expression can be.
    pub fn bounds(&self, body: &Body, expr: Expr, sign: Sign, block: Block) -> (i128, i128) {
        let (floor, ceiling) = sign.bounds(&self.known_bits(expr));
        let place = self.place(body, block);
        let form = self.exact(body, expr, sign, place);
        let least = self.least(body, &form, ceiling, place).clamp(floor, ceiling);
        (least, (-self.least(body, &form.negated(), -least, place)).clamp(least, ceiling))
    }

    /// The known bits, with the bounds by both signs.
    pub fn range(&self, body: &Body, expr: Expr, block: Block) -> KnownBits {
        let known = self.known_bits(expr);
        let [(umin, umax), (smin, smax)] = Sign::BOTH.map(|sign| self.bounds(body, expr, sign, block));
        known.intersection(&KnownBits {
            umin: umin as u64,
            umax: umax as u64,
            smin: smin as i64,
            smax: smax as i64,
            ..known
        })
    }

    fn obvious_outcome(&self, Comparison { predicate, left, right }: Comparison) -> Option<bool> {
        let zero = KnownBits::constant(1, 0);
        match self.known_bits(left).compare(predicate, &self.known_bits(right)) {
            _ if left == right => zero.compare(predicate, &zero),
            None if predicate.is_equality() => self
                .constant_difference(left, right)
                .map(|difference| (difference == 0) == (predicate == IntPredicate::Eq)),
            outcome => outcome,
        }
    }

    /// `gap` gives the right side minus the left.
    fn proves(&self, body: &Body, predicate: IntPredicate, gap: &dyn Fn(Sign) -> Option<Linear>, place: Place) -> bool {
        use IntPredicate::*;
        let proves = |predicate| self.proves(body, predicate, gap, place);
        let form = match predicate {
            Eq => return proves(Ule) && proves(Uge),
            Ne => return [Ult, Ugt, Slt, Sgt].into_iter().any(proves),
            Ult | Ule | Slt | Sle => gap(Sign::of(predicate)),
            Ugt | Uge | Sgt | Sge => gap(Sign::of(predicate)).map(Linear::negated),
        };
        let is_strict = matches!(predicate.unsigned(), Ult | Ugt);
        form.is_some_and(|form| self.is_non_negative(body, &form.offset(-i128::from(is_strict)), place))
    }

    fn is_guarded_unequal(&self, body: &Body, left: Expr, right: Expr, place: Place) -> bool {
        let difference = self.difference(left, right).map(|difference| self.split_constant(difference));
        self.knowledge(body, place, self.subjects(left) | self.subjects(right)).any(|knowledge| {
            knowledge.is_unequal && knowledge.gaps.iter().any(|gap| difference == Some((gap.terms, gap.constant)))
        })
    }

    /// Whether a form is within the range of a type.
    pub(super) fn fits(&self, body: &Body, form: &Linear, sign: Sign, width: u32, place: Place) -> bool {
        let (floor, ceiling) = sign.limits(width);
        self.is_non_negative(body, &form.clone().negated().offset(ceiling), place)
            && self.is_non_negative(body, &form.clone().offset(-floor), place)
    }

    pub(super) fn is_non_negative(&self, body: &Body, form: &Linear, place: Place) -> bool {
        Search::new(self, body, place, true).least(form, 0) >= 0
    }

    /// A lower bound. The search ends once it has found one that is `enough`.
    fn least(&self, body: &Body, form: &Linear, enough: i128, place: Place) -> i128 {
        Search::new(self, body, place, false).least(form, enough)
    }

    /// The bounds that follow from those of each atom.
    fn plain_bounds(&self, form: &Linear) -> (i128, i128) {
        form.terms.iter().fold((form.constant, form.constant), |(least, greatest), &(atom, coefficient)| {
            let (floor, ceiling) = self.bounds_of_atom(atom);
            let (first, second) = (floor * i128::from(coefficient), ceiling * i128::from(coefficient));
            (least + first.min(second), greatest + first.max(second))
        })
    }

    fn bounds_of_atom(&self, atom: Atom) -> (i128, i128) {
        match atom {
            Atom::Value(expr, sign) => sign.bounds(&self.known_bits(expr)),
            Atom::Iteration(_) => (0, MAX_ITERATION),
        }
    }

    /// Whether an atom's highest bit is clear, so that it does not matter how it is read.
    fn has_clear_sign(&self, body: &Body, expr: Expr, place: Place) -> bool {
        let known = self.known_bits(expr);
        if known.smin >= 0 || self.type_of(expr).is_pointer() {
            return known.smin >= 0;
        }
        let place = self.last_place_about(expr, place);
        let prove = || {
            let room =
                Linear::from(Atom::Value(expr, Sign::Unsigned)).negated().offset(Sign::Signed.limits(known.width).1);
            self.is_non_negative(body, &Atom::Value(expr, Sign::Signed).into(), place)
                || self.is_non_negative(body, &room, place)
        };
        self.nested(|| Some(self.proofs.clear_signs.answer((expr, place), prove))) == Some(true)
    }

    /// The inequalities that give an atom, by either sign, a coefficient with the same sign as `direction`.
    fn inequalities(&self, body: &Body, atom: Atom, direction: i64, place: Place) -> Inequalities {
        let limits_it =
            |form: &Linear| form.terms.iter().any(|term| term.0.is_like(atom) && (term.1 > 0) == (direction > 0));
        let mut all = Inequalities::new();
        let subjects = match atom {
            Atom::Value(expr, _) => {
                all.extend(
                    self.defining_inequalities(body, expr, direction, place).into_iter().flatten().filter(limits_it),
                );
                self.subjects(expr)
            }
            Atom::Iteration(Reverse(id)) if direction > 0 => subject_of_loop(id),
            Atom::Iteration(Reverse(id)) => {
                let entry = self.place(body, self.header(id));
                let counts = self.exit_counts(body, id);
                let limits = counts.iter().rev().filter_map(|exit| exit.maximum).take(MAX_COUNTS);
                let limits = limits.filter(|&count| self.is_safe_limit(body, id, count));
                all.extend(
                    limits.filter_map(|count| self.exact(body, count, Sign::Unsigned, entry).minus(&atom.into())),
                );
                subject_of_loop(id)
            }
        };
        for knowledge in self.knowledge(body, place, subjects) {
            all.extend(knowledge.inequalities.iter().filter(|form| limits_it(form)).cloned());
        }
        all
    }

    /// Whether a proof about other values may go through a count, which is poison if the loop ends before its test. Its
    /// known bits may then rest on a flag that failed, and must not be passed on to the expression that it rounds.
    fn is_safe_limit(&self, body: &Body, id: Loop, count: Expr) -> bool {
        let is_opaque = |expr| matches!(self.kind(expr), Kind::Unknown(_)) && self.as_rounding(body, expr).is_none();
        let may_mislead = |part| {
            let Kind::Unknown(value) = self.kind(part) else { return false };
            self.as_rounding(body, part).is_some_and(|rounding| !is_opaque(rounding.whole))
                && !self.is_compared_before(body, value, self.header(id))
                && !cannot_be_poison(self.function(body), value)
        };
        let is_surely_tested = || self.exit_counts(body, id).len() == 1 && self.always_advances(body, id);
        self.proofs.safe_limits.answer((id, count), || !self.any_part(count, &may_mislead) || is_surely_tested())
    }

    /// How an atom stands to its operands.
    fn defining_inequalities(&self, body: &Body, expr: Expr, direction: i64, place: Place) -> [Option<Linear>; 2] {
        let exact = |operand, sign| self.exact(body, operand, sign, place);
        let own = |sign| Linear::from(Atom::Value(expr, sign));
        match self.kind(expr) {
            Kind::Min(_) | Kind::SequentialMin if direction > 0 => [None, None],
            Kind::Max(_) | Kind::Recurrence(_) if direction < 0 => [None, None],
            Kind::Min(sign) => self.first_operands(expr).map(|it| exact(it, sign).minus(&own(sign))),
            Kind::SequentialMin => {
                self.first_operands(expr).map(|it| exact(it, Sign::Unsigned).minus(&own(Sign::Unsigned)))
            }
            Kind::Max(sign) => self.first_operands(expr).map(|it| own(sign).minus(&exact(it, sign))),
            Kind::Recurrence(id) => Sign::BOTH.map(|sign| {
                let [start, step] = self.first_operands(expr);
                let rises = || {
                    self.holds(
                        body,
                        Comparison::new(step, IntPredicate::Sge, self.constant_like(step, 0)),
                        self.header(id),
                    )
                };
                if self.is_promised_not_to_wrap(body, expr, sign) && rises() {
                    own(sign).minus(&exact(start, sign))
                } else {
                    None
                }
            }),
            _ => {
                let Some(Rounding { whole, sign, scale, below, above }) = self.as_rounding(body, expr) else {
                    return [None, None];
                };
                let excess = exact(whole, sign).plus(&own(sign), -scale);
                [
                    excess.clone().map(|it| it.offset(above)),
                    excess.zip(below).map(|(it, below)| it.negated().offset(below)),
                ]
            }
        }
    }

    fn as_rounding(&self, body: &Body, expr: Expr) -> Option<Rounding> {
        let at_most = |whole| Rounding { whole, sign: Sign::Unsigned, scale: 1, below: None, above: 0 };
        let scaled = |whole, sign, scale: i128| Rounding { whole, sign, scale, below: Some(scale - 1), above: 0 };
        if self.kind(expr) == Kind::Quotient {
            let [whole, divisor] = self.first_operands(expr);
            return Some(
                self.as_unsigned(divisor).map_or(at_most(whole), |it| scaled(whole, Sign::Unsigned, it.into())),
            );
        }
        let Kind::Unknown(value) = self.kind(expr) else { return None };
        let (block, (op, _, [left, right])) =
            (self.home(body, value.as_inst()?)?, as_arithmetic(body, value.as_inst()?)?);
        let operand = |value| self.of_use(body, value, block);
        Some(match (op, self.context.as_i64(right).map(i128::from)) {
            (BinaryOp::And, Some(mask)) => {
                let known = self.known_bits(operand(left)?);
                Rounding {
                    below: Some((!(mask as u64 | known.zeros) & known.mask()).into()),
                    ..at_most(operand(left)?)
                }
            }
            (BinaryOp::And, None) => at_most(operand(right)?),
            (BinaryOp::LShr | BinaryOp::UDiv, _) => at_most(operand(left)?),
            (BinaryOp::URem, _) => Rounding { above: -1, ..at_most(operand(right)?) },
            (BinaryOp::AShr, Some(amount @ 0..32)) => scaled(operand(left)?, Sign::Signed, 1 << amount),
            (BinaryOp::SDiv, Some(divisor @ 1..)) => {
                Rounding { above: divisor - 1, ..scaled(operand(left)?, Sign::Signed, divisor) }
            }
            _ => return None,
        })
    }
}

/// `whole - below <= scale * atom <= whole + above`
struct Rounding {
    whole: Expr,
    sign: Sign,
    scale: i128,
    below: Option<i128>,
    above: i128,
}

struct Search<'a> {
    evolution: &'a ScalarEvolution<'a>,
    body: &'a Body,
    place: Place,
    /// The atoms that inequalities have taken out of the form. No other may bring them back.
    eliminated: SmallVec<[Atom; MAX_CHAIN]>,
    steps_left: u32,
    /// Whether a bound that is not enough is of no use.
    is_all_or_nothing: bool,
}

impl<'a> Search<'a> {
    fn new(evolution: &'a ScalarEvolution<'a>, body: &'a Body, place: Place, is_all_or_nothing: bool) -> Self {
        Self { evolution, body, place, eliminated: SmallVec::new(), steps_left: MAX_STEPS, is_all_or_nothing }
    }

    fn least(&mut self, form: &Linear, enough: i128) -> i128 {
        let Self { evolution, body, place, .. } = *self;
        let (plain, greatest) = evolution.plain_bounds(form);
        let Some(&(atom, direction)) = form.terms.last() else { return plain };
        if plain >= enough || self.steps_left == 0 || (self.is_all_or_nothing && greatest < enough) {
            return plain;
        }
        self.steps_left -= 1;
        let mut inequalities = evolution.inequalities(body, atom, direction, place);
        let Atom::Value(expr, sign) = atom else {
            return plain.max(self.eliminate(form, atom, evolution.bounds_of_atom(atom), &inequalities, enough));
        };
        let (twin, mut bounds) = (Atom::Value(expr, sign.other()), evolution.bounds_of_atom(atom));
        let mut form = form.clone();
        let has_twin = inequalities.iter().chain([&form]).any(|it| it.coefficient(twin) != 0);
        let would_gain = (direction > 0) == (sign == Sign::Signed);
        if (has_twin || would_gain) && evolution.has_clear_sign(body, expr, place) {
            for mixed in inequalities.iter_mut().chain([&mut form]) {
                *mixed = mixed.substituted(twin, &atom.into()).unwrap_or_else(|| mixed.clone());
            }
            bounds = (bounds.0.max(0), bounds.1.min(Sign::Signed.limits(evolution.width(expr)).1));
        }
        let best = plain.max(self.eliminate(&form, atom, bounds, &inequalities, enough));
        if best >= enough { best } else { best.max(self.by_cases(&form, expr, sign, enough).unwrap_or(best)) }
    }

    /// Bounds a form by each inequality that limits the atom in the right direction, and then by the atom's own bounds.
    fn eliminate(
        &mut self,
        form: &Linear,
        atom: Atom,
        bounds: (i128, i128),
        inequalities: &[Linear],
        enough: i128,
    ) -> i128 {
        let (coefficient, mut best) = (form.coefficient(atom), i128::MIN);
        for inequality in inequalities.iter().filter(|it| it.coefficient(atom) * coefficient > 0) {
            if self.eliminated.len() == MAX_CHAIN
                || self.eliminated.iter().any(|&gone| inequality.coefficient(gone) != 0)
            {
                continue;
            }
            let divisor = greatest_common_divisor(coefficient.abs(), inequality.coefficient(atom).abs());
            let scale = inequality.coefficient(atom).abs() / divisor;
            let rest = form.times(scale).and_then(|scaled| scaled.plus(inequality, -coefficient.abs() / divisor));
            let Some(rest) = rest else { continue };
            self.eliminated.push(atom);
            let scaled = self.least(&rest, enough.saturating_sub(1).saturating_mul(scale).saturating_add(1));
            self.eliminated.pop();
            best = best.max(-(-scaled).div_euclid(scale));
            if best >= enough {
                return best;
            }
        }
        let extreme = if coefficient > 0 { bounds.0 } else { bounds.1 };
        form.substituted(atom, &extreme.into()).map_or(best, |rest| best.max(self.least(&rest, enough)))
    }

    /// A minimum or a maximum is one of its operands.
    fn by_cases(&mut self, form: &Linear, expr: Expr, sign: Sign, enough: i128) -> Option<i128> {
        let Self { evolution, body, place, .. } = *self;
        let atom = Atom::Value(expr, sign);
        let own = match evolution.kind(expr) {
            Kind::Min(own) if form.coefficient(atom) > 0 => own,
            Kind::SequentialMin if form.coefficient(atom) > 0 => Sign::Unsigned,
            Kind::Max(own) if form.coefficient(atom) < 0 => own,
            _ => return None,
        };
        let sign = if evolution.known_bits(expr).smin >= 0 { own } else { sign };
        let [first, second] =
            evolution.first_operands(expr).map(|it| form.substituted(atom, &evolution.exact(body, it, sign, place)));
        let first = self.least(&first?, enough);
        Some(first.min(self.least(&second?, enough.min(first))))
    }
}

fn greatest_common_divisor(first: i128, second: i128) -> i128 {
    if second == 0 { first } else { greatest_common_divisor(second, first % second) }
}
