//! Lane-wise arithmetic that one instruction does, with or without a mask.

use bezoar_ir::Intrinsic;
use bezoar_legalise::{Action, uniform_int};
use smallvec::{SmallVec, smallvec};

use crate::machine_op::Evex;
use crate::select::prelude::*;
use crate::{Features, packed};

/// An instruction and its sources.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    mnemonic: Mnemonic,
    sources: Sources,
}

#[derive(Clone, Copy)]
enum Sources {
    One(Value),
    /// A vector whose lanes may have another width than those of the result.
    Converted(Value),
    Two(Value, Value),
    ByImmediate(Value, u8),
    /// A vector, and the scalar that it is shifted by.
    ByCount(Value, Value),
}

impl Recipe {
    pub fn unary(mnemonic: Mnemonic, source: Value) -> Self {
        Self { mnemonic, sources: Sources::One(source) }
    }

    pub fn binary(mnemonic: Mnemonic, left: Value, right: Value) -> Self {
        Self { mnemonic, sources: Sources::Two(left, right) }
    }
}

impl Selector<'_> {
    pub(super) fn lanewise(&mut self, inst: Inst) -> Virtual {
        let Some(Recipe { mnemonic, sources }) = self.recipe(inst) else { return self.packed_funnel_shift(inst) };
        let (size, result) = (self.size_of(self.body[inst].ty), self.temporary(Class::Float));
        let mut arguments = self.source_arguments(sources, size);
        match arguments[..] {
            [Read(first, _), _] if mnemonic.with_vex().is_some() => arguments[0] = Modify(result, first, size),
            _ => arguments.insert(0, Write(result, size)),
        }
        self.emit_with(None, mnemonic, &arguments);
        result
    }

    /// Follows a recipe in the lanes that `k1` selects. The others are those of `others`.
    pub(super) fn masked(&mut self, Recipe { mnemonic, sources }: Recipe, others: Value) -> Virtual {
        let (size, result, zeroing) = (self.size(others), self.temporary(Class::Float), self.context.is_zero(others));
        let mut arguments = self.source_arguments(sources, size);
        arguments.insert(0, if zeroing { Write(result, size) } else { Modify(result, self.register(others), size) });
        let evex = Evex { mask: Some(K1), zeroing, ..Evex::NONE };
        self.emit_evex(mnemonic.with_vex().unwrap_or(mnemonic), &arguments, evex);
        result
    }

    fn source_arguments(&mut self, sources: Sources, size: Size) -> SmallVec<[Argument; 3]> {
        match sources {
            Sources::One(only) => smallvec![self.register_or_memory(only, size)],
            Sources::Converted(only) => smallvec![self.conversion_source(only)],
            Sources::Two(left, right) => {
                smallvec![Read(self.register(left), size), self.register_or_memory(right, size)]
            }
            Sources::ByImmediate(value, count) => smallvec![Read(self.register(value), size), Immediate(count.into())],
            Sources::ByCount(value, count) => {
                let is_narrow = self.size(count).bytes() < 4;
                let count = if is_narrow { self.zero_extended(count, false) } else { self.register(count) };
                smallvec![Read(self.register(value), size), Read(self.cross(count, Dword), Xmmword)]
            }
        }
    }

    /// The instruction for arithmetic whose result needs no register of its sources.
    pub(super) fn recipe(&self, inst: Inst) -> Option<Recipe> {
        use Intrinsic::*;
        let (ty, operands) = (self.body[inst].ty, self.body.operands(inst));
        let (lane, size) = (self.context.lane_type(ty), self.size_of(ty));
        let instruction = |action: Action| packed::instruction(self.features, action, lane, size);
        let (action, sources) = match (self.body.op(inst), self.body.intrinsic(self.context, inst)) {
            (Op::Binary(op), _) if op.is_shift() => return self.shift_recipe(op, operands[0], operands[1]),
            (Op::Binary(BinaryOp::Mul), _) if lane == Type::I64 => {
                return Some(self.quadword_product(operands[0], operands[1]));
            }
            (op @ Op::Binary(binary), _) if binary.is_commutative() => {
                (op.into(), self.in_either_order(operands[0], operands[1]))
            }
            (op @ Op::Binary(_), _) => (op.into(), Sources::Two(operands[0], operands[1])),
            (_, Some(intrinsic @ (Abs | Sqrt | Ctpop | Ctlz))) => (intrinsic.into(), Sources::One(operands[1])),
            (_, Some(intrinsic @ (Fshl | Fshr))) if operands[1] == operands[2] => {
                return self.rotation_recipe(intrinsic, operands[1], operands[3]);
            }
            (_, Some(intrinsic @ (Smin | Smax | Umin | Umax | SaddSat | UaddSat | SmulHigh | UmulHigh))) => {
                (intrinsic.into(), self.in_either_order(operands[1], operands[2]))
            }
            (_, Some(intrinsic @ (SsubSat | UsubSat))) => (intrinsic.into(), Sources::Two(operands[1], operands[2])),
            _ => return None,
        };
        Some(Recipe { mnemonic: instruction(action)?, sources })
    }

    /// With three operands, a constant goes first if that lets a load be folded. A loop can then keep it in a register.
    fn in_either_order(&self, left: Value, right: Value) -> Sources {
        let (first, second) = self.commuted(left, right);
        let folds_first = self.features.contains(Features::AVX) && self.foldable_load(self.unwrapped(first)).is_some();
        if folds_first && second.as_constant().is_some() {
            Sources::Two(second, first)
        } else {
            Sources::Two(first, second)
        }
    }

    /// Not for a conversion to `half`, which also takes a rounding mode.
    pub(super) fn conversion_recipe(&self, op: CastOp, inst: Inst) -> Option<Recipe> {
        let (source, to) = (self.body.operands(inst)[0], self.lane_type(inst.into()));
        let (mnemonic, _) = packed::conversion(op, self.lane_type(source), to)?;
        (to != Type::HALF).then_some(Recipe { mnemonic, sources: Sources::Converted(source) })
    }

    fn shift_recipe(&self, op: BinaryOp, value: Value, amount: Value) -> Option<Recipe> {
        let (action, lane, size) = (Op::Binary(op).into(), self.lane_type(value), self.size(value));
        let sources =
            match (uniform_int(self.context, amount), packed::variable_shift(self.features, action, lane, size)) {
                (Some(count), _) => Sources::ByImmediate(value, count.low_bits() as u8),
                (None, Some(mnemonic)) => return Some(Recipe::binary(mnemonic, value, self.unclamped(op, amount))),
                // Only a splat is left.
                (None, None) => {
                    let insertion = self.body.operands(amount.as_inst()?)[0].as_inst()?;
                    Sources::ByCount(value, self.body.operands(insertion)[1])
                }
            };
        Some(Recipe { mnemonic: packed::instruction(self.features, action, lane, size)?, sources })
    }

    /// An arithmetic shift with a count for each lane clamps that count by itself.
    fn unclamped(&self, op: BinaryOp, amount: Value) -> Value {
        if let Some((inst, _)) = self.exclusive(amount)
            && (op, self.body.intrinsic(self.context, inst)) == (BinaryOp::AShr, Some(Intrinsic::Umin))
            && let [_, count, most] = self.body.first_operands(inst)
            && uniform_int(self.context, most).and_then(|most| most.to_u64())
                == Some((self.lane_bits(amount) - 1).into())
        {
            return count;
        }
        amount
    }

    fn rotation_recipe(&self, intrinsic: Intrinsic, value: Value, amount: Value) -> Option<Recipe> {
        let mnemonic =
            packed::variable_shift(self.features, intrinsic.into(), self.lane_type(value), self.size(value))?;
        let Some(count) = uniform_int(self.context, amount) else {
            return Some(Recipe::binary(mnemonic, value, amount));
        };
        let (count, bits) = (count.low_bits() as u8, self.lane_bits(value) as u8);
        let left = if intrinsic == Intrinsic::Fshl { count } else { count.wrapping_neg() };
        let mnemonic = if bits == 32 { Mnemonic::Vprold } else { Mnemonic::Vprolq };
        Some(Recipe { mnemonic, sources: Sources::ByImmediate(value, left % bits) })
    }

    /// Without an instruction for whole quadwords, the legaliser leaves only products of their low halves.
    fn quadword_product(&self, left: Value, right: Value) -> Recipe {
        if let [Some(left), Some(right)] = [left, right].map(|side| self.signed_low_half(side)) {
            return Recipe::binary(Mnemonic::Pmuldq, left, right);
        }
        let whole = packed::instruction(self.features, Op::Binary(BinaryOp::Mul).into(), Type::I64, self.size(left));
        match (whole, [left, right].map(|side| self.low_half(side))) {
            (Some(mnemonic), [None, _] | [_, None]) => Recipe::binary(mnemonic, left, right),
            (_, [first, second]) => Recipe::binary(Mnemonic::Pmuludq, first.unwrap_or(left), second.unwrap_or(right)),
        }
    }

    /// If the upper half of each quadword is seen to be the sign of the lower: a value with the same low halves.
    fn signed_low_half(&self, value: Value) -> Option<Value> {
        let by_32 = |value, wanted| {
            let (inst, op) = self.definition(value)?;
            let &[inner, distance] = self.body.operands(inst) else { return None };
            (op == Op::Binary(wanted) && uniform_int(self.context, distance)?.to_u64() == Some(32)).then_some(inner)
        };
        match self.definition(value)? {
            (_, Op::Cast(CastOp::SExt)) if self.features.contains(Features::SSE41) => Some(value),
            _ => by_32(by_32(value, BinaryOp::AShr)?, BinaryOp::Shl),
        }
    }

    /// If the upper half of each quadword is seen to be zero: a value with the same low halves.
    fn low_half(&self, value: Value) -> Option<Value> {
        let number = |value| uniform_int(self.context, value)?.to_u64();
        let Some((inst, op)) = self.definition(value) else {
            return number(value).is_some_and(|number| number >> 32 == 0).then_some(value);
        };
        let is_narrow = match (op, self.body.operands(inst)) {
            (Op::Binary(BinaryOp::And), &[inner, mask])
                if number(mask) == Some(0xffff_ffff) && self.exclusive(value).is_some() =>
            {
                return Some(inner);
            }
            (Op::Binary(BinaryOp::And), &[_, mask]) => number(mask).is_some_and(|mask| mask >> 32 == 0),
            (Op::Binary(BinaryOp::LShr), &[_, amount]) => number(amount).is_some_and(|amount| amount >= 32),
            (Op::Cast(CastOp::ZExt), _) => true,
            _ => false,
        };
        is_narrow.then_some(value)
    }

    fn packed_funnel_shift(&mut self, inst: Inst) -> Virtual {
        let [_, high, low, amount] = self.body.first_operands(inst);
        let (is_left, size) = (self.body.intrinsic(self.context, inst) == Some(Intrinsic::Fshl), self.size(high));
        let mnemonic = packed::funnel_shift(self.features, is_left, self.lane_type(high), size)
            .expect("the legaliser leaves only what one instruction does");
        let ((kept, other), result) = (if is_left { (high, low) } else { (low, high) }, self.temporary(Class::Float));
        let arguments = [
            Modify(result, self.register(kept), size),
            Read(self.register(other), size),
            self.register_or_memory(amount, size),
        ];
        self.emit(mnemonic, arguments);
        result
    }
}
