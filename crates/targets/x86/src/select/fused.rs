//! Fused multiply-adds of scalars and vectors. Negations are folded in, and the form is the one that overwrites an
//! operand which is no longer needed.

use bezoar_ir::{Flags, Int, Intrinsic};
use bezoar_legalise::uniform_int;

use super::prelude::*;
use crate::Features;
use crate::asm::Mnemonic::*;
use crate::machine_op::Evex;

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

    /// If `value` is one that only the current instruction needs, computes it in the lanes that `k1` selects. The
    /// `others` have to be zero, or an operand that it can overwrite.
    pub(super) fn masked_fused(&mut self, value: Value, others: Value) -> Option<Virtual> {
        let (mnemonics, [left, right, addend]) =
            self.without_signs(self.fused_operands(self.exclusive(value)?.0)?, false, false);
        let zeroing = self.context.is_zero(others);
        let (form, operands) = match others {
            _ if zeroing => self.best_form([left, right, addend]),
            _ if others == addend => (Form::F231, [addend, left, right]),
            _ if others == left => (Form::F213, [left, right, addend]),
            _ if others == right => (Form::F213, [right, left, addend]),
            _ => return None,
        };
        Some(self.emit_fused(mnemonics[form as usize], operands, Evex { mask: Some(K1), zeroing, ..Evex::NONE }))
    }

    fn fused_operands(&self, inst: Inst) -> Option<[Value; 3]> {
        let is_fused = matches!(self.body.intrinsic(self.context, inst)?, Intrinsic::Fma | Intrinsic::Fmuladd);
        is_fused.then(|| self.body.first_operands(inst)).map(|[_, left, right, addend]| [left, right, addend])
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
        let ([left, right, even], [same_left, same_right, odd]) =
            (self.fused_operands(even)?, self.fused_operands(odd)?);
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
        let (mnemonics, operands) = self.without_signs(operands, negates_product, subtracts);
        self.in_best_form(mnemonics, operands)
    }

    /// Moves the negations of the operands into the instruction, which is given in each [`Form`].
    fn without_signs(
        &self,
        operands: [Value; 3],
        negates_product: bool,
        subtracts: bool,
    ) -> ([Mnemonic; 3], [Value; 3]) {
        let inner = operands.map(|operand| self.negated(operand));
        let [left, right, addend] = inner.map(|inner| inner.is_some());
        let row = 2 * usize::from(negates_product ^ left ^ right) + usize::from(subtracts ^ addend);
        let column = self.type_column(operands[0]);
        (SIGNED[row].map(|form| form[column]), [0, 1, 2].map(|own| inner[own].unwrap_or(operands[own])))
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

    fn in_best_form(&mut self, mnemonics: [Mnemonic; 3], operands: [Value; 3]) -> Virtual {
        let (form, operands) = self.best_form(operands);
        self.emit_fused(mnemonics[form as usize], operands, Evex::NONE)
    }

    /// A form, and the operands in its order.
    fn best_form(&self, [left, right, addend]: [Value; 3]) -> (Form, [Value; 3]) {
        let (left, right) = self.commuted(left, right);
        // On a tie, a sum that a loop may carry along is best overwritten.
        let overwritten =
            if addend.as_inst().is_some() { self.commuted(addend, left) } else { self.commuted(left, addend) };
        if overwritten.0 == addend {
            (Form::F231, [addend, left, right])
        } else if self.commuted(right, addend).0 == right {
            (Form::F213, [left, right, addend])
        } else {
            (Form::F132, [left, addend, right])
        }
    }

    fn emit_fused(&mut self, mnemonic: Mnemonic, [first, second, third]: [Value; 3], evex: Evex) -> Virtual {
        let (size, result) = (self.size(first), self.temporary(Class::Float));
        let arguments = [
            Modify(result, self.register(first), size),
            Read(self.register(second), size),
            self.register_or_memory(third, size),
        ];
        self.emit_evex(mnemonic, &arguments, evex);
        result
    }
}
