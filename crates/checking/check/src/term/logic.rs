//! Rewrites of bitwise operations and of `select`. Each gives `None` if the term is normal as it is.

use bezoar_ir::BinaryOp::{self, And, Or, Xor};
use bezoar_semantics::Bits;

use super::{Kind, Term};

fn negation_of(term: Term<'_>) -> Option<Term<'_>> {
    term.parts(Kind::Not).map(|[inner]| inner)
}

fn are_opposite<'t>(left: Term<'t>, right: Term<'t>) -> bool {
    negation_of(left) == Some(right) || negation_of(right) == Some(left)
}

pub(super) fn not(operand: Term<'_>) -> Option<Term<'_>> {
    negation_of(operand)
}

/// A constant comes last.
pub(super) fn bitwise<'t>(op: BinaryOp, left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    Some(match op {
        Or if left.width == 1 => !(!left & !right),
        And | Or if left == right => left,
        Xor if left == right => left.number(0),
        _ if are_opposite(left, right) => left.number(if op == And { 0 } else { -1 }),
        _ if right.is_zero() => {
            if op == And {
                right
            } else {
                left
            }
        }
        And if right.is_all_ones() => left,
        Or if right.is_all_ones() => right,
        Xor if right.is_all_ones() => !left,
        Xor if let Some(inner) = negation_of(left) => !inner.xor(&right),
        Xor if let Some(inner) = negation_of(right) => !left.xor(&inner),
        And if left.width == 1 => return absorbed(left, right).or_else(|| absorbed(right, left)),
        _ => return in_pieces(op, left, right),
    })
}

/// A conjunction of `whole` with one of its own operands, or with the opposite of one.
fn absorbed<'t>(whole: Term<'t>, other: Term<'t>) -> Option<Term<'t>> {
    let negated = negation_of(whole);
    let [first, second] = negated.unwrap_or(whole).parts(Kind::Binary(And))?;
    let rest = if first == other || are_opposite(first, other) { second } else { first };
    match (other == first || other == second, are_opposite(first, other) || are_opposite(second, other), negated) {
        (true, _, None) => Some(whole),
        (true, _, Some(_)) => Some(other & !rest),
        (_, true, None) => Some(other.truth(false)),
        (_, true, Some(_)) => Some(other),
        _ => None,
    }
}

/// Cuts an operation where a concatenation or a simple mask is cut, so that extensions and shifts move outward.
fn in_pieces<'t>(op: BinaryOp, left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let seam = |term: Term<'t>| {
        term.parts(Kind::Concat).filter(|[high, low]| high.value().or(low.value()).is_some()).map(|[_, low]| low.width)
    };
    let cut = match right.value() {
        Some(mask) => {
            let edges = mask.xor(&mask.ashr(1));
            match seam(left) {
                Some(cut) => cut,
                None if edges.count_ones() <= 2 => edges.trailing_zeros() + 1,
                None => return None,
            }
        }
        None => seam(left).zip(seam(right)).map(|(first, second)| first.max(second))?,
    };
    let piece = |low, width| left.extract(low, width).binary(op, &right.extract(low, width));
    Some(piece(cut, left.width - cut).concat(&piece(0, cut)))
}

pub(super) fn select<'t>(condition: Term<'t>, if_set: Term<'t>, if_clear: Term<'t>) -> Option<Term<'t>> {
    let arms_of = |arm: Term<'t>| arm.parts::<3>(Kind::Select).filter(|parts| parts[0] == condition);
    Some(match condition.value() {
        Some(known) => {
            if known.is_zero() {
                if_clear
            } else {
                if_set
            }
        }
        _ if if_set == if_clear => if_set,
        _ if let Some(opposite) = negation_of(condition) => opposite.pick(if_clear, if_set),
        _ if let Some([_, own, _]) = arms_of(if_set) => condition.pick(own, if_clear),
        _ if let Some([_, _, own]) = arms_of(if_clear) => condition.pick(if_set, own),
        _ if if_set.width > 1 => return select_of_bits(condition, if_set, if_clear),
        _ if if_set.is_all_ones() || if_set == condition => condition | if_clear,
        _ if if_clear.is_zero() || if_clear == condition => condition & if_set,
        _ if if_set.is_zero() => !condition & if_clear,
        _ if if_clear.is_all_ones() => !condition | if_set,
        _ => return None,
    })
}

/// A choice between one and zero is an extension.
fn select_of_bits<'t>(condition: Term<'t>, if_set: Term<'t>, if_clear: Term<'t>) -> Option<Term<'t>> {
    match (if_set.as_u64()?, if_clear.as_u64()?) {
        (1, 0) => Some(condition.fit(if_set.width, false)),
        (0, 1) => Some((!condition).fit(if_set.width, false)),
        _ => None,
    }
}
