//! Choosing lanes from two vectors, by lanes of 0 and -1 or by the bits of an integer.

use bezoar_ir::{FloatPredicate, IntPredicate};

use super::arithmetic::Recipe;
use crate::Features;
use crate::machine_op::Evex;
use crate::registers::xmm;
use crate::select::prelude::*;

/// The truth table of `first ? second : third`.
const CHOICE: u8 = 0xca;

const MINIMA: [Mnemonic; 2] = [Mnemonic::Minps, Mnemonic::Minpd];
const MAXIMA: [Mnemonic; 2] = [Mnemonic::Maxps, Mnemonic::Maxpd];

impl Selector<'_> {
    pub(super) fn select_lanes(&mut self, inst: Inst) -> Virtual {
        let [condition, if_true, if_false] = self.body.first_operands(inst);
        if let Some(bits) = self.condition_bits(condition) {
            let comparison = self.comparison_behind(bits).map(|(comparison, _)| comparison);
            return self
                .packed_extreme(comparison, if_true, if_false)
                .unwrap_or_else(|| self.select_by_bits(bits, if_true, if_false));
        }
        let lanes = self.body.operands(condition.as_inst().expect("a condition is cast from lanes or bits"))[0];
        match self.complemented(lanes) {
            Some(opposite) => self.select_by_lanes(opposite, if_false, if_true),
            None => self.select_by_lanes(lanes, if_true, if_false),
        }
    }

    /// The smaller or the larger of two floats, in just the sense of `minps` and `maxps`.
    fn packed_extreme(&mut self, comparison: Option<Inst>, if_true: Value, if_false: Value) -> Option<Virtual> {
        let Op::FCmp(predicate) = self.body.op(comparison?) else { return None };
        let predicate = match self.body.first_operands(comparison?) {
            compared if compared == [if_true, if_false] => predicate,
            compared if compared == [if_false, if_true] => predicate.swapped(),
            _ => return None,
        };
        // An unordered comparison is the negation of an ordered one, which chooses the other way round.
        let (choices, first, second) = match predicate {
            FloatPredicate::Olt => (MINIMA, if_true, if_false),
            FloatPredicate::Ogt => (MAXIMA, if_true, if_false),
            FloatPredicate::Ule => (MINIMA, if_false, if_true),
            FloatPredicate::Uge => (MAXIMA, if_false, if_true),
            _ => return None,
        };
        Some(self.packed(choices[usize::from(self.lane_bits(if_true) == 64)], first, second))
    }

    fn select_by_bits(&mut self, bits: Value, if_true: Value, if_false: Value) -> Virtual {
        use Mnemonic::*;
        let size = self.size(if_true);
        self.mask(bits, 8 * size.bytes() / self.lane_bits(if_true));
        if let Some(recipe) = self.maskable(if_true) {
            return self.masked(recipe, if_false);
        } else if let Some(fused) = self.masked_fused(if_true, if_false) {
            return fused;
        } else if self.context.is_zero(if_false) {
            let mnemonic = self.by_lane(if_true, [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64]);
            return self.masked(Recipe::unary(mnemonic, if_true), if_false);
        }
        let mnemonic = self.by_lane(if_true, [Vpblendmb, Vpblendmw, Vpblendmd, Vpblendmq]);
        let result = self.temporary(Class::Float);
        let arguments =
            [Write(result, size), Read(self.register(if_false), size), self.register_or_memory(if_true, size)];
        self.emit_evex(mnemonic, &arguments, Evex { mask: Some(K1), ..Evex::NONE });
        result
    }

    /// The instruction that gives `value`, if the current one may take it over and give it a mask.
    fn maskable(&self, value: Value) -> Option<Recipe> {
        use Mnemonic::*;
        let inner = Some(self.unwrapped(value)).filter(|&inner| self.lane_bits(inner) == self.lane_bits(value))?;
        let (inst, op) = self.exclusive(inner)?;
        let choices = match op {
            Op::Binary(BinaryOp::And) => [Vpandd, Vpandq],
            Op::Binary(BinaryOp::Or) => [Vpord, Vporq],
            Op::Binary(BinaryOp::Xor) => [Vpxord, Vpxorq],
            Op::Cast(op) => return self.conversion_recipe(op, inst),
            _ => return self.recipe(inst),
        };
        let ([left, right], column) = (self.body.first_operands(inst), self.lane_bits(value).checked_sub(32)? / 32);
        Some(Recipe::binary(choices[column as usize], left, right))
    }

    fn select_by_lanes(&mut self, mut lanes: Value, if_true: Value, if_false: Value) -> Virtual {
        let (size, bits) = (self.size(if_true), self.lane_bits(if_true));
        let comparison = self.extended_comparison(lanes);
        if let Some(extreme) = self.packed_extreme(comparison, if_true, if_false) {
            return extreme;
        }
        let mnemonic = match (size, bits) {
            _ if !self.features.contains(Features::SSE41) => None,
            (Xmmword | Ymmword, 32) => Some(Mnemonic::Blendvps),
            (Xmmword | Ymmword, 64) => Some(Mnemonic::Blendvpd),
            _ => (size != Zmmword && self.features.has_integers(size, bits)).then_some(Mnemonic::Pblendvb),
        };
        let Some(mnemonic) = mnemonic else { return self.select_bitwise(lanes, if_true, if_false) };
        // A blend looks only at the signs of its own lanes, which are never words.
        if let Some(comparison) = comparison
            && let [zero, signed] = self.body.first_operands(comparison)
            && self.body.op(comparison) == Op::ICmp(IntPredicate::Sgt)
            && self.context.is_zero(zero)
            && bits != 16
        {
            lanes = signed;
        }
        let result = self.temporary(Class::Float);
        let arguments = [
            Modify(result, self.register(if_false), size),
            self.register_or_memory(if_true, size),
            ImpliedRead(self.register(lanes), xmm(0)),
        ];
        self.emit(mnemonic, arguments);
        result
    }

    /// The comparison that gave these lanes.
    fn extended_comparison(&self, lanes: Value) -> Option<Inst> {
        let (inst, Op::Cast(CastOp::SExt)) = self.definition(self.unwrapped(lanes))? else { return None };
        let (comparison, Op::ICmp(_) | Op::FCmp(_)) = self.definition(self.body.operands(inst)[0])? else {
            return None;
        };
        (self.lane_bits(inst.into()) == self.lane_bits(lanes)).then_some(comparison)
    }

    fn select_bitwise(&mut self, lanes: Value, if_true: Value, if_false: Value) -> Virtual {
        let size = self.size(if_true);
        let (lanes, other) = (self.register(lanes), self.register_or_memory(if_false, size));
        let chosen = self.register(if_true);
        if size == Zmmword {
            return self.ternary(CHOICE, size, [lanes, chosen], other);
        }
        let chosen = self.combine(Mnemonic::Pand, size, chosen, Anywhere(lanes, size));
        let other = self.combine(Mnemonic::Pandn, size, lanes, other);
        self.combine(Mnemonic::Por, size, chosen, Anywhere(other, size))
    }
}
