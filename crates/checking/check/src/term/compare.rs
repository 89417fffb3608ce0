//! Rewrites equations and inequalities to their normal forms.

use bezoar_ir::{BinaryOp, Int, IntPredicate};
use bezoar_semantics::Bits;

use super::arithmetic::Sum;
use super::operations::in_order;
use super::{Kind, Term};

/// A constant comes last.
pub(super) fn equal<'t>(left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let seam = |term: Term<'t>| term.parts(Kind::Concat).map(|[_, low]| low.width);
    let is_known = right.value().is_some();
    let width = left.width;
    Some(match (&left.kind, &*left.operands) {
        _ if left == right => left.truth(true),
        _ if width == 1 => !left.xor(&right),
        (Kind::Select, &[condition, if_set, if_clear]) if is_known && if_set.value().or(if_clear.value()).is_some() => {
            condition.pick(if_set.equals(&right), if_clear.equals(&right))
        }
        (Kind::Concat, &[high, low]) if is_known || seam(right) == Some(low.width) => {
            high.equals(&right.extract(low.width, high.width)) & low.equals(&right.extract(0, low.width))
        }
        (Kind::SignExtend, &[narrow]) if let Some(other) = narrowed(right, narrow.width, true) => narrow.equals(&other),
        (Kind::Not, &[inner]) if is_known => inner.equals(&!right),
        (Kind::Binary(BinaryOp::Xor), &[first, second]) if right.is_zero() => first.equals(&second),
        _ => return balanced(left, right),
    })
}

/// The one form of an equation between sums: nothing on both sides, no negative multiple, and the constant on the
/// right.
fn balanced<'t>(left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let pool = left.pool;
    let width = left.width;
    if [left, right].iter().all(|side| !matches!(side.kind, Kind::Binary(BinaryOp::Add | BinaryOp::Mul))) {
        return None;
    }
    let difference = Sum::zero(width).plus(left, &Int::new(width, 1)).plus(right, &Int::all_ones(width));
    let Some(is_turned) = difference.multiples.first().map(|(_, factor)| factor.is_negative()) else {
        return Some(pool.truth(difference.constant.is_zero()));
    };
    let mut sides = [Sum::zero(width), Sum::zero(width)];
    sides[1].constant = if is_turned { difference.constant } else { difference.constant.neg() };
    for (term, factor) in difference.multiples {
        sides[usize::from(factor.is_negative() != is_turned)].multiples.push((term, factor.abs()));
    }
    let is_plain = |side: &Term<'t>| !matches!(side.kind, Kind::Binary(BinaryOp::Add | BinaryOp::Mul));
    let [left, right] = sides.map(|side| side.into_term(pool));
    Some(if is_plain(&left) && is_plain(&right) {
        left.equals(&right)
    } else {
        pool.node(Kind::Equal, 1, &in_order(left, right))
    })
}

/// The `width` bits that `term` is an extension of.
fn narrowed(term: Term<'_>, width: u32, signed: bool) -> Option<Term<'_>> {
    if !matches!(term.kind, Kind::Constant(_) | Kind::Concat | Kind::SignExtend) {
        return None;
    }
    let narrow = term.extract(0, width);
    (narrow.fit(term.width, signed) == term).then_some(narrow)
}

pub(super) fn less<'t>(signed: bool, left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let predicate = if signed { IntPredicate::Slt } else { IntPredicate::Ult };
    let width = left.width;
    let least = if signed { Int::signed_min(width) } else { Int::zero(width) };
    Some(match (&left.kind, &*left.operands, right.value()) {
        _ if left == right || left.value() == Some(&least.not()) || right.value() == Some(&least) => left.truth(false),
        (Kind::Constant(_), ..) => !right.compare(predicate, &(left + left.number(1))),
        (.., Some(bound)) if *bound == least.add(&Int::new(width, 1)) => left.equals(&left.constant(least)),
        (.., Some(bound)) if *bound == least.not() => left.differs(&right),
        (.., Some(bound)) if *bound == least.xor(&Int::signed_min(width)) => {
            if signed {
                left.sign()
            } else {
                !left.sign()
            }
        }
        (Kind::Concat, &[high, low], bound) if high.is_zero() => match narrowed(right, low.width, false) {
            Some(other) => low.below(&other),
            None => left.truth(!(bound?.is_negative() && signed)),
        },
        (Kind::SignExtend, &[narrow], _) => narrow.compare(predicate, &narrowed(right, narrow.width, true)?),
        _ => return None,
    })
}
