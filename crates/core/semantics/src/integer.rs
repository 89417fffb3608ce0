//! Integer operations on one lane.

use bezoar_ir::{BinaryOp, CastOp, Flags, Int, IntPredicate};

use crate::PoisonReason::*;
use crate::{Bits, Count, Domain, Lane, Undefined};

pub fn binary<D: Domain>(domain: &D, op: BinaryOp, flags: Flags, left: &Lane<D>, right: &Lane<D>) -> Lane<D> {
    let mut result = Lane::from_operands(domain, left.bits.binary(op, &right.bits), &[left, right]);
    if op.is_division() {
        check_division(domain, op, left, right);
    }
    let (left, right, bits) = (&left.bits, &right.bits, result.bits.clone());
    if op.is_shift() {
        result = result.poison_if(domain, &right.at_least(left.width().into()), WideShift);
    }
    let lost_by_shift = |back| bits.binary(back, right).differs(left);
    for flag in flags.iter() {
        let (broken, reason) = match (flag, op) {
            (Flags::NUW, BinaryOp::Shl) => (lost_by_shift(BinaryOp::LShr), UnsignedOverflow),
            (Flags::NSW, BinaryOp::Shl) => (lost_by_shift(BinaryOp::AShr), SignedOverflow),
            (Flags::NUW, _) => (left.overflows(op, false, right), UnsignedOverflow),
            (Flags::NSW, _) => (left.overflows(op, true, right), SignedOverflow),
            (Flags::EXACT, BinaryOp::UDiv) => (left.binary(BinaryOp::URem, right).is(0).not(), Inexact),
            (Flags::EXACT, BinaryOp::SDiv) => (left.binary(BinaryOp::SRem, right).is(0).not(), Inexact),
            (Flags::EXACT, _) => (lost_by_shift(BinaryOp::Shl), Inexact),
            (Flags::DISJOINT, _) => (left.and(right).is(0).not(), SharedBits),
            _ => continue,
        };
        result = result.poison_if(domain, &broken, reason);
    }
    result
}

fn check_division<D: Domain>(domain: &D, op: BinaryOp, left: &Lane<D>, right: &Lane<D>) {
    domain.undefined_if(&domain.is_poison(&right.poison), Undefined::PoisonDivisor);
    domain.undefined_if(&right.bits.is(0), Undefined::DivisionByZero);
    if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
        // Poison may be replaced with any value, the least included.
        let may_be_least = is_least(&left.bits).or(&domain.is_poison(&left.poison));
        domain.undefined_if(&may_be_least.and(&right.bits.is(-1)), Undefined::DivisionOverflow);
    }
}

fn is_least<B: Bits>(bits: &B) -> B {
    bits.equals(&bits.constant(Int::signed_min(bits.width())))
}

pub fn compare<D: Domain>(
    domain: &D,
    predicate: IntPredicate,
    flags: Flags,
    left: &Lane<D>,
    right: &Lane<D>,
) -> Lane<D> {
    let result = Lane::from_operands(domain, left.bits.compare(predicate, &right.bits), &[left, right]);
    if !flags.contains(Flags::SAMESIGN) {
        return result;
    }
    result.poison_if(domain, &left.bits.sign().xor(&right.bits.sign()), SignsDiffer)
}

/// A truncation or extension; also a cast between integers and addresses.
pub fn cast<D: Domain>(domain: &D, op: CastOp, flags: Flags, operand: &Lane<D>, width: u32) -> Lane<D> {
    let from = &operand.bits;
    let mut result = Lane::from_operands(domain, from.fit(width, op == CastOp::SExt), &[operand]);
    for flag in flags.iter() {
        let (broken, reason) = match flag {
            Flags::NUW => (result.bits.fit(from.width(), false).differs(from), UnsignedOverflow),
            Flags::NSW => (result.bits.fit(from.width(), true).differs(from), SignedOverflow),
            Flags::NNEG => (from.sign(), Negative),
            _ => continue,
        };
        result = result.poison_if(domain, &broken, reason);
    }
    result
}

/// The operand that stands in `predicate` to the other: the least or the greatest.
pub fn extreme<B: Bits>(predicate: IntPredicate, left: &B, right: &B) -> B {
    left.compare(predicate, right).select(left, right)
}

/// An addition, subtraction or left shift that stops at the ends of the range.
pub fn saturating<D: Domain>(domain: &D, op: BinaryOp, signed: bool, left: &Lane<D>, right: &Lane<D>) -> Lane<D> {
    let wrapped = binary(domain, op, Flags::empty(), left, right);
    let (left, right) = (&left.bits, &right.bits);
    let overflows = match op {
        BinaryOp::Shl => wrapped.bits.binary(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, right).differs(left),
        _ => left.overflows(op, signed, right),
    };
    let end = if signed {
        let least = left.constant(Int::signed_min(left.width()));
        left.sign().select(&least, &least.not())
    } else {
        left.number(if op == BinaryOp::Sub { 0 } else { -1 })
    };
    Lane { bits: overflows.select(&end, &wrapped.bits), poison: wrapped.poison }
}

pub(crate) fn absolute<D: Domain>(domain: &D, operand: &Lane<D>, least_is_poison: &D::Bits) -> Lane<D> {
    let bits = &operand.bits;
    let result = Lane::from_operands(domain, bits.sign().select(&bits.number(0).minus(bits), bits), &[operand]);
    result.poison_if(domain, &least_is_poison.and(&is_least(bits)), LeastOperand)
}

pub(crate) fn count_zeros<D: Domain>(domain: &D, what: Count, operand: &Lane<D>, zero_is_poison: &D::Bits) -> Lane<D> {
    let result = Lane::from_operands(domain, operand.bits.count(what), &[operand]);
    result.poison_if(domain, &zero_is_poison.and(&operand.bits.is(0)), ZeroOperand)
}

/// Shifts `high` and `low` as one, by `amount` modulo the width, and keeps the half that is shifted toward.
pub(crate) fn funnel_shift<B: Bits>(left: bool, high: &B, low: &B, amount: &B) -> B {
    let width = high.number(high.width().into());
    let amount = amount.binary(BinaryOp::URem, &width);
    let rest = width.minus(&amount);
    let (up, down) = if left { (&amount, &rest) } else { (&rest, &amount) };
    high.binary(BinaryOp::Shl, up).or(&low.binary(BinaryOp::LShr, down))
}

/// Reverses the order of the pieces of `unit` bits.
pub(crate) fn reverse<B: Bits>(bits: &B, unit: u32) -> B {
    let pieces = bits.width() / unit;
    if pieces < 2 {
        return bits.clone();
    }
    let middle = pieces / 2 * unit;
    reverse(&bits.extract(0, middle), unit).concat(&reverse(&bits.extract(middle, bits.width() - middle), unit))
}

/// -1, 0 or 1 in `width` bits.
pub(crate) fn three_way<B: Bits>(less: IntPredicate, left: &B, right: &B, width: u32) -> B {
    let greater = right.compare(less, left).fit(width, false);
    left.compare(less, right).select(&greater.number(-1), &greater)
}
