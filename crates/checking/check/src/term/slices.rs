//! Rewrites extraction, concatenation and sign extension. Extraction moves inward, so that bytes rejoin into words.

use bezoar_ir::BinaryOp::*;
use bezoar_semantics::Bits;

use super::{Kind, Term};

pub(super) fn extract(whole: Term<'_>, low: u32, width: u32) -> Option<Term<'_>> {
    let end = low + width;
    Some(match (&whole.kind, &*whole.operands) {
        (&Kind::Extract(start), &[inner]) => inner.extract(start + low, width),
        (Kind::Concat | Kind::SignExtend, &[.., lower]) if end <= lower.width => lower.extract(low, width),
        (Kind::Concat, &[upper, lower]) if low >= lower.width => upper.extract(low - lower.width, width),
        (Kind::Concat, &[upper, lower]) => {
            upper.extract(0, end - lower.width).concat(&lower.extract(low, lower.width - low))
        }
        (Kind::SignExtend, &[narrow]) => {
            narrow.extract(low.min(narrow.width - 1), narrow.width.saturating_sub(low).max(1)).fit(width, true)
        }
        (Kind::Select, &[condition, if_set, if_clear]) => {
            condition.pick(if_set.extract(low, width), if_clear.extract(low, width))
        }
        (Kind::Not, &[inner]) => !inner.extract(low, width),
        (&Kind::Binary(op @ (And | Or | Xor)), &[left, right]) => {
            left.extract(low, width).binary(op, &right.extract(low, width))
        }
        (&Kind::Binary(op @ (Add | Mul)), &[left, right]) if low == 0 => {
            left.extract(0, width).binary(op, &right.extract(0, width))
        }
        _ => return None,
    })
}

/// Nests to the right, so that the highest piece can meet the next.
pub(super) fn concat<'t>(high: Term<'t>, low: Term<'t>) -> Option<Term<'t>> {
    if let Some([top, middle]) = high.parts(Kind::Concat) {
        return Some(top.concat(&middle.concat(&low)));
    }
    joined(high, low)
        .or_else(|| low.parts(Kind::Concat).and_then(|[middle, rest]| Some(joined(high, middle)?.concat(&rest))))
}

/// One piece for two that belong together.
fn joined<'t>(high: Term<'t>, low: Term<'t>) -> Option<Term<'t>> {
    match (&high.kind, &*high.operands, &low.kind, &*low.operands) {
        (Kind::Constant(high), _, Kind::Constant(value), _) => Some(low.constant(high.concat(value))),
        (&Kind::Extract(start), &[whole], ..)
            if start >= low.width && whole.extract(start - low.width, low.width) == low =>
        {
            Some(whole.extract(start - low.width, high.width + low.width))
        }
        (Kind::Select, &[condition, a, b], Kind::Select, &[other, c, d]) if condition == other => {
            Some(condition.pick(a.concat(&c), b.concat(&d)))
        }
        (Kind::Not, &[first], Kind::Not, &[second]) => joined(first, second).map(|both| !both),
        (&Kind::Binary(op @ (And | Or | Xor)), &[a, b], &Kind::Binary(other), &[c, d]) if op == other => {
            let both = |c, d| Some(joined(a, c)?.binary(op, &joined(b, d)?));
            both(c, d).or_else(|| both(d, c))
        }
        _ => None,
    }
}

pub(super) fn sign_extend(narrow: Term<'_>, width: u32) -> Option<Term<'_>> {
    match (&narrow.kind, &*narrow.operands) {
        (Kind::SignExtend, &[inner]) => Some(inner.fit(width, true)),
        (Kind::Concat, &[high, low]) if high.value().is_some() => Some(high.fit(width - low.width, true).concat(&low)),
        _ => None,
    }
}
