//! Expands arithmetic that needs more than its width: overflow checks, saturation, high products and fixed point.

use crate::prelude::*;

pub(super) fn formula<'e>(intrinsic: Intrinsic, ty: Type, operands: &[Term<'e>]) -> Option<Term<'e>> {
    use Intrinsic::*;
    let &[left, right, ..] = operands else { return None };
    let (expander, width) = (left.expander, left.width());
    let flagged = |result, overflows| expander.whole(ty, &[result, overflows]);
    let limit = |sign: Term<'e>| sign ^ Int::signed_max(width);
    Some(match intrinsic {
        UaddWithOverflow => {
            let sum = left + right;
            flagged(sum, sum.below(left))
        }
        UsubWithOverflow => flagged(left - right, left.below(right)),
        SaddWithOverflow => {
            let sum = left + right;
            flagged(sum, ((sum ^ left) & (sum ^ right)).less(0))
        }
        SsubWithOverflow => {
            let difference = left - right;
            flagged(difference, ((left ^ right) & (left ^ difference)).less(0))
        }
        UmulWithOverflow => flagged(left * right, left.apply(UmulHigh, [right]).differs(0)),
        SmulWithOverflow => {
            let product = left * right;
            flagged(product, left.apply(SmulHigh, [right]).differs(product.sign()))
        }
        UmulHigh | SmulHigh => high_product(left, right, intrinsic == SmulHigh),
        UaddSat => left.apply(Umin, [!right]) + right,
        UsubSat => left.apply(Umax, [right]) - right,
        SaddSat | SsubSat => {
            let checked = if intrinsic == SaddSat { SaddWithOverflow } else { SsubWithOverflow };
            let pair = expander.context().struct_type(&[ty, left.with_width(1)], false);
            let outcome = expander.parts(expander.emit(checked, pair, &[left, right]));
            outcome[1].select(limit(left.sign()), outcome[0])
        }
        UshlSat => {
            let shifted = left << right;
            (shifted >> right).equals(left).select(shifted, -1)
        }
        SshlSat => {
            let shifted = left << right;
            shifted.ashr(right).equals(left).select(shifted, limit(left.sign()))
        }
        SmulFix | SmulFixSat | UmulFix | UmulFixSat | SdivFix | SdivFixSat | UdivFix | UdivFixSat => {
            fixed_point(intrinsic, left, right, operands[2].as_u64()?)
        }
        _ => return None,
    })
}

fn high_product<'e>(left: Term<'e>, right: Term<'e>, signed: bool) -> Term<'e> {
    let width = left.width();
    if width != left.expander.legality.registers.word {
        let [left, right] = [left, right].map(|factor| factor.resize((2 * width).max(32), signed));
        return ((left * right) >> width).fit(width);
    } else if signed {
        return left.apply(Intrinsic::UmulHigh, [right]) - (left.sign() & right) - (right.sign() & left);
    }
    let (half, mask) = (width / 2, left.number(Int::all_ones(width / 2)));
    let [(left_low, left_high), (right_low, right_high)] = [left, right].map(|factor| (factor & mask, factor >> half));
    let middle = left_high * right_low + ((left_low * right_low) >> half);
    let other = left_low * right_high + (middle & mask);
    left_high * right_high + (middle >> half) + (other >> half)
}

/// Rounds down.
fn fixed_point<'e>(intrinsic: Intrinsic, left: Term<'e>, right: Term<'e>, scale: u64) -> Term<'e> {
    use Intrinsic::*;
    let (width, signed) = (left.width(), matches!(intrinsic, SmulFix | SmulFixSat | SdivFix | SdivFixSat));
    let [left, right] = [left, right].map(|operand| operand.resize(2 * width, signed));
    let exact = match intrinsic {
        SmulFix | SmulFixSat => (left * right).ashr(scale),
        UmulFix | UmulFixSat => (left * right) >> scale,
        UdivFix | UdivFixSat => (left << scale).binary(BinaryOp::UDiv, right),
        _ => {
            let quotient = (left << scale).binary(BinaryOp::SDiv, right);
            quotient - ((quotient * right).differs(left << scale) & (left ^ right).less(0)).fit(2 * width)
        }
    };
    let clamped = match intrinsic {
        UmulFixSat | UdivFixSat => exact.apply(Umin, [exact.number(Int::all_ones(width))]),
        SmulFixSat | SdivFixSat => {
            let most = exact.number(Int::signed_max(width));
            exact.apply(Smin, [most]).apply(Smax, [!most])
        }
        _ => exact,
    };
    clamped.fit(width)
}
