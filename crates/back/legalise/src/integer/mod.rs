//! Expands integer operations: those on `i1`, those on widths that are promoted to a legal one, and intrinsics.

mod bits;
mod checked;
mod division;
mod words;

use bezoar_ir::{Flags, Value};

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn integer(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let Action::Op(op) = operation.action else { return self.integer_formula(operation) };
        let (first, ty) = (self.term(*operation.operands.first()?), operation.ty);
        let second = || self.term(operation.operands[1]);
        Some(match (op, first.shape()) {
            (Op::Cast(op), _) => return self.integer_cast(op, first, ty),
            (Op::Switch, _) => self.switch(first, &operation.operands[1..]),
            (Op::Binary(op), _) if ty == Type::I1 => boolean(op, first, second()),
            (Op::Binary(op), Shape::Padded(_)) => {
                self.whole(ty, &[self.padded_binary(op, operation.flags, first, second())])
            }
            (Op::Binary(op), _) if op.is_division() => self.division(op, operation.flags, first, second()),
            (Op::Binary(op), Shape::Words(_)) => self.join_words(&self.wide_binary(op, first, second())),
            (Op::ICmp(predicate), Shape::Padded(_)) => {
                let [left, right] = [first, second()].map(|side| self.extended(side, predicate.is_signed()));
                left.compare(predicate, right)
            }
            (Op::ICmp(predicate), Shape::Words(_)) => self.wide_compare(predicate, first, second()),
            _ => return None,
        })
    }

    /// An intrinsic in terms of simpler operations on the same type, which may be a vector.
    pub(crate) fn integer_formula(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        use Intrinsic::*;
        let Action::Intrinsic(intrinsic) = operation.action else { return None };
        let operands = self.all_operands(operation);
        let extreme = |predicate| operands[0].compare(predicate, operands[1]).select(operands[0], operands[1]);
        Some(match (intrinsic, &operands[..]) {
            (Smax, _) => extreme(IntPredicate::Sgt),
            (Smin, _) => extreme(IntPredicate::Slt),
            (Umax, _) => extreme(IntPredicate::Ugt),
            (Umin, _) => extreme(IntPredicate::Ult),
            (Abs, &[value, _]) => negated_if(value.sign(), value),
            (Scmp | Ucmp, &[left, right]) => {
                let less = if intrinsic == Scmp { IntPredicate::Slt } else { IntPredicate::Ult };
                let width = self.zero(operation.ty).width();
                right.compare(less, left).fit(width) - left.compare(less, right).fit(width)
            }
            _ => {
                return bits::formula(intrinsic, &operands)
                    .or_else(|| checked::formula(intrinsic, operation.ty, &operands));
            }
        })
    }

    /// `value` at the next width that is legal or whole words, with any bits above it.
    pub(crate) fn padded(&'e self, value: Term<'e>) -> Term<'e> {
        if matches!(value.shape(), Shape::Padded(_)) { self.part(value) } else { value }
    }

    /// The same with zeros or the sign above it.
    pub(crate) fn extended(&'e self, value: Term<'e>, signed: bool) -> Term<'e> {
        let padded = self.padded(value);
        let spare = padded.width() - value.width();
        let mut words = self.words(padded);
        let top = words.last_mut().expect("an integer has a word");
        *top = if signed { (*top << spare).ashr(spare) } else { *top & Int::all_ones(top.width() - spare) };
        self.join_words(&words)
    }

    fn padded_binary(&'e self, op: BinaryOp, flags: Flags, left: Term<'e>, right: Term<'e>) -> Term<'e> {
        use BinaryOp::*;
        let (left, right) = match op {
            Shl => (self.padded(left), self.extended(right, false)),
            LShr | AShr => (self.extended(left, op == AShr), self.extended(right, false)),
            _ if op.is_division() => {
                let [left, right] = [left, right].map(|side| self.extended(side, matches!(op, SDiv | SRem)));
                let values = [left.value, right.value];
                let action = Op::Binary(op).into();
                return self.perform(&Operation {
                    second: Type::VOID,
                    action,
                    flags,
                    ty: left.ty,
                    input: left.ty,
                    operands: &values,
                    unused: false,
                    align: Align::ONE,
                });
            }
            _ => (self.padded(left), self.padded(right)),
        };
        left.binary(op, right)
    }

    fn integer_cast(&'e self, op: CastOp, value: Term<'e>, ty: Type) -> Option<Term<'e>> {
        let (word, signed) = (self.legality.word(), op == CastOp::SExt);
        let (word_width, width) = (self.legality.registers.word, self.context().bit_size(ty) as u32);
        Some(match (op, value.shape(), self.legality.shape(ty)) {
            (_, Shape::Legal, Shape::Legal) => return None,
            (CastOp::PtrToInt | CastOp::PtrToAddr, ..) => value.cast(CastOp::PtrToInt, word).fit(width),
            (CastOp::IntToPtr, ..) => value.fit(word_width).cast(op, ty),
            (CastOp::Trunc, Shape::Padded(_), to) if !matches!(to, Shape::Padded(_)) => self.part(value).fit(width),
            (_, from, Shape::Padded(padded)) => {
                let value = if op == CastOp::Trunc || !matches!(from, Shape::Padded(_)) {
                    self.padded(value)
                } else {
                    self.extended(value, signed)
                };
                self.whole(ty, &[value.resize(self.context().bit_size(padded) as u32, signed)])
            }
            (_, Shape::Padded(_), _) => self.extended(value, signed).resize(width, signed),
            (_, _, Shape::Words(count)) => {
                let mut words: Terms =
                    self.words(value).into_iter().map(|word| word.resize(word_width, signed)).collect();
                let fill = if signed { words[words.len() - 1].sign() } else { self.zero(word) };
                words.resize(count as usize, fill);
                self.whole(ty, &words)
            }
            _ => self.part(value).fit(width),
        })
    }

    /// A `switch` on more than a word becomes one on the number of the case that matches.
    fn switch(&'e self, value: Term<'e>, targets: &[Value]) -> Term<'e> {
        let value = self.extended(value, false);
        let is_wide = value.shape() != Shape::Legal;
        let mut chosen = if is_wide { self.zero(Type::I32) } else { value };
        let mut operands = vec![value.value, targets[0]];
        for (number, &[case, target]) in (1..).zip(targets[1..].as_chunks().0) {
            let mut case = self.extended(self.term(case), false);
            if is_wide {
                let matches = value.equals(std::mem::replace(&mut case, chosen.number(number)));
                chosen = matches.select(case, chosen);
            }
            operands.extend([case.value, target]);
        }
        operands[0] = chosen.value;
        self.term(self.append(Op::Switch, Type::VOID, &operands))
    }
}

/// Arithmetic on single bits, where the only divisor is 1 and the only shift is by 0.
pub(crate) fn boolean<'e>(op: BinaryOp, left: Term<'e>, right: Term<'e>) -> Term<'e> {
    match op {
        BinaryOp::Add | BinaryOp::Sub => left ^ right,
        BinaryOp::Mul => left & right,
        BinaryOp::URem | BinaryOp::SRem => left.number(0),
        _ => left,
    }
}

/// `value` where `sign` is 0, and its negation where that is -1.
pub(crate) fn negated_if<'e>(sign: Term<'e>, value: Term<'e>) -> Term<'e> {
    (value ^ sign) - sign
}
