//! Fused multiply-adds of scalars and vectors. Negations are folded in, and the form is the one that overwrites an
//! operand which is no longer needed.

use bezoar_ir::{Flags, Int, Intrinsic};
use bezoar_legalise::uniform_int;

use super::prelude::*;
use crate::Features;
use crate::asm::Mnemonic::*;

/// By the signs of the product and the addend, by the [`Form`], and by the type.
const SIGNED: [[[Mnemonic; 4]; 3]; 4] = [
    [
        [Vfmadd132ps, Vfmadd132pd, Vfmadd132ss, Vfmadd132sd],
        [Vfmadd213ps, Vfmadd213pd, Vfmadd213ss, Vfmadd213sd],
        [Vfmadd231ps, Vfmadd231pd, Vfmadd231ss, Vfmadd231sd],
    ],
    [
        [Vfmsub132ps, Vfmsub132pd, Vfmsub132ss, Vfmsub132sd],
        [Vfmsub213ps, Vfmsub213pd, Vfmsub213ss, Vfmsub213sd],
        [Vfmsub231ps, Vfmsub231pd, Vfmsub231ss, Vfmsub231sd],
    ],
    [
        [Vfnmadd132ps, Vfnmadd132pd, Vfnmadd132ss, Vfnmadd132sd],
        [Vfnmadd213ps, Vfnmadd213pd, Vfnmadd213ss, Vfnmadd213sd],
        [Vfnmadd231ps, Vfnmadd231pd, Vfnmadd231ss, Vfnmadd231sd],
    ],
    [
        [Vfnmsub132ps, Vfnmsub132pd, Vfnmsub132ss, Vfnmsub132sd],
        [Vfnmsub213ps, Vfnmsub213pd, Vfnmsub213ss, Vfnmsub213sd],
        [Vfnmsub231ps, Vfnmsub231pd, Vfnmsub231ss, Vfnmsub231sd],
    ],
];

/// Those that subtract in the even lanes, and those that do in the odd ones.
const ALTERNATING: [[[Mnemonic; 2]; 3]; 2] = [
    [[Vfmaddsub132ps, Vfmaddsub132pd], [Vfmaddsub213ps, Vfmaddsub213pd], [Vfmaddsub231ps, Vfmaddsub231pd]],
    [[Vfmsubadd132ps, Vfmsubadd132pd], [Vfmsubadd213ps, Vfmsubadd213pd], [Vfmsubadd231ps, Vfmsubadd231pd]],
];

/// The digits in a mnemonic, which number the operands that are the two factors and the addend.
#[derive(Clone, Copy)]
enum Form {
    F132,
    F213,
    F231,
}

impl Selector<'_> {
    /// `left * right + addend`, rounded once.
    pub(super) fn fused(&mut self, operands: [Value; 3]) -> Virtual {
        self.fused_with_signs(operands, false, false)
    }

    /// A sum or a difference with a product, where the flags of both allow them to be rounded as one.
    pub(super) fn contracted(&mut self, inst: Inst, op: BinaryOp) -> Option<Virtual> {
        let may_contract = |inst: Inst| self.body[inst].flags.contains(Flags::CONTRACT);
        if !may_contract(inst)
            || !matches!(op, BinaryOp::FAdd | BinaryOp::FSub)
            || !self.features.contains(Features::FMA)
        {
            return None;
        }
        let factors = |value| {
            let (product, Op::Binary(BinaryOp::FMul)) = self.exclusive(value)? else { return None };
            may_contract(product).then(|| self.body.first_operands(product))
        };
        let ([first, second], subtracts) = (self.body.first_operands(inst), op == BinaryOp::FSub);
        match (factors(first), factors(second)) {
            (Some([left, right]), _) => Some(self.fused_with_signs([left, right, second], false, subtracts)),
            (_, Some([left, right])) => Some(self.fused_with_signs([left, right, first], subtracts, false)),
            _ => None,
        }
    }

    /// Two that differ only in the sign of the addend, of which the even lanes of one and the odd of the other are wanted.
    pub(super) fn fused_alternating(&mut self, even: Inst, odd: Inst) -> Option<Virtual> {
        let operands = |inst| {
            let is_fused = matches!(self.body.intrinsic(self.context, inst)?, Intrinsic::Fma | Intrinsic::Fmuladd);
            is_fused.then(|| self.body.first_operands::<4>(inst))
        };
        let ([_, left, right, even], [_, same_left, same_right, odd]) = (operands(even)?, operands(odd)?);
        let (row, addend) = match (self.negated(even), self.negated(odd)) {
            _ if (left, right) != (same_left, same_right) => return None,
            (Some(inner), _) if inner == odd => (0, odd),
            (_, Some(inner)) if inner == even => (1, even),
            _ => return None,
        };
        let column = self.type_column(addend);
        Some(self.in_best_form(ALTERNATING[row].map(|form| form[column]), [left, right, addend]))
    }

    fn fused_with_signs(&mut self, operands: [Value; 3], negates_product: bool, subtracts: bool) -> Virtual {
        let inner = operands.map(|operand| self.negated(operand));
        let [left, right, addend] = inner.map(|inner| inner.is_some());
        let row = 2 * usize::from(negates_product ^ left ^ right) + usize::from(subtracts ^ addend);
        let (column, operands) =
            (self.type_column(operands[0]), [0, 1, 2].map(|own| inner[own].unwrap_or(operands[own])));
        self.in_best_form(SIGNED[row].map(|form| form[column]), operands)
    }

    fn type_column(&self, value: Value) -> usize {
        let ty = self.type_of(value);
        2 * usize::from(ty.is_float()) + usize::from(self.context.lane_type(ty) == Type::DOUBLE)
    }

    /// The value whose negation `value` is. That of a vector has become an `xor` of its bits.
    fn negated(&self, value: Value) -> Option<Value> {
        let operand = |value, wanted| {
            let (inst, op) = self.exclusive(value)?;
            (op == wanted).then(|| self.body.operands(inst))
        };
        if let Some(&[inner]) = operand(value, Op::FNeg) {
            return Some(inner);
        }
        let flipped = operand(value, Op::Cast(CastOp::BitCast))?[0];
        let &[bits, signs] = operand(flipped, Op::Binary(BinaryOp::Xor))? else { return None };
        let (ty, inner) = (self.type_of(value), operand(bits, Op::Cast(CastOp::BitCast))?[0]);
        let sign = Int::signed_min(self.context.bit_size(self.context.lane_type(ty)) as u32);
        (self.type_of(inner) == ty && uniform_int(self.context, signs)? == sign).then_some(inner)
    }

    fn in_best_form(&mut self, mnemonics: [Mnemonic; 3], [left, right, addend]: [Value; 3]) -> Virtual {
        let ((left, right), size) = (self.commuted(left, right), self.size(addend));
        // On a tie, a sum that a loop may carry along is best overwritten.
        let overwritten =
            if addend.as_inst().is_some() { self.commuted(addend, left) } else { self.commuted(left, addend) };
        let (form, [first, second, third]) = if overwritten.0 == addend {
            (Form::F231, [addend, left, right])
        } else if self.commuted(right, addend).0 == right {
            (Form::F213, [left, right, addend])
        } else {
            (Form::F132, [left, addend, right])
        };
        let result = self.temporary(Class::Float);
        let arguments = [
            Modify(result, self.register(first), size),
            Read(self.register(second), size),
            self.register_or_memory(third, size),
        ];
        self.emit(mnemonics[form as usize], arguments);
        result
    }
}
