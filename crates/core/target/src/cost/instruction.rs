//! The cost of an instruction in a body, as it is or with more lanes.

use bezoar_ir::{BinaryOp, Body, CastOp, Flags, FloatPredicate, Inst, Intrinsic, Op, Type, Value};

use super::CostModel;
use crate::{Action, Cost, Lanes, Masked, Matcher, Operand, mask_index};

impl CostModel<'_> {
    /// Any instruction as it is, on scalars or on vectors.
    pub fn instruction(&self, body: &Body, inst: Inst) -> Cost {
        self.widened(body, inst, 1, |_| false)
    }

    /// An instruction with `lanes` times its lanes. `is_uniform` says which of its operands are then the same in each.
    ///
    /// A load or a store is taken to be consecutive. This looks at the operands' definitions: a cast may fold into a
    /// load, a mask may need another width, and a product may have narrow factors.
    pub fn widened(&self, body: &Body, inst: Inst, lanes: u32, is_uniform: impl Fn(Value) -> bool) -> Cost {
        let (data, operands) = (&body[inst], body.operands(inst));
        let type_of = |value: Value| body.type_of(self.context, value);
        let shape = |value: Value| {
            let own = self.lanes(type_of(value));
            own.with_count(own.count * lanes)
        };
        let known = |value: Value| match Operand::of(self.context, value) {
            Operand::Any if is_uniform(value) => Operand::Uniform,
            known => known,
        };
        let lanewise = |action: Action, operands: &[Value]| {
            let known = [0, 1, 2].map(|index| operands.get(index).map_or(Operand::Any, |&value| known(value)));
            self.lanewise(action, shape(operands[0]), &known, data.flags)
        };
        let index = |value: Value| u32::try_from(self.context.as_u64(value)?).ok();
        match data.op {
            Op::Phi | Op::Freeze | Op::Br | Op::Unreachable | Op::Alloca { .. } => Cost::FREE,
            Op::ExtractValue | Op::InsertValue => Cost::FREE,
            Op::Binary(_) | Op::Select if self.context.lane_type(data.ty) == Type::I1 => {
                self.mask_logic(body, inst, shape(inst.into()))
            }
            Op::Binary(BinaryOp::Mul) if shape(inst.into()).count > 1 => {
                let factor = |value| match known(value) {
                    constant @ Operand::Constant(_) => constant,
                    _ => Operand::Within(Matcher::new(self.context, body).bounds(value)),
                };
                self.lanewise(
                    data.op.into(),
                    shape(inst.into()),
                    &body.first_operands::<2>(inst).map(factor),
                    data.flags,
                )
            }
            Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) => lanewise(data.op.into(), operands),
            Op::Select => self.choice(body, inst, shape(inst.into())),
            Op::Cast(op) => self.cast_instruction(body, inst, op, [shape(operands[0]), shape(inst.into())]),
            Op::Load(_) => self.plain_access(shape(inst.into())),
            Op::Store(_) => self.plain_access(shape(operands[0])),
            Op::GetElementPtr { .. } => {
                let terms = operands[1..].iter().filter(|index| index.as_constant().is_none()).count() as u32;
                match shape(inst.into()) {
                    // The first index is part of an address mode.
                    Lanes { count: 1, .. } => Cost::of(2 * terms.saturating_sub(1)),
                    pointers => Cost::of((2 * terms).max(1) * self.parts(pointers)),
                }
            }
            Op::ExtractElement => self.extract(type_of(operands[0]), index(operands[1])) * lanes,
            Op::InsertElement => self.insert(data.ty, index(operands[2])) * lanes,
            Op::ShuffleVector => {
                let indices = (0..self.lanes(data.ty).count).map(|lane| mask_index(self.context, operands[2], lane));
                self.shuffle(type_of(operands[0]), &indices.collect::<Vec<_>>()) * lanes
            }
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => {
                let arguments = body.as_call(self.context, inst).map_or(&[][..], |call| call.arguments);
                match body.intrinsic(self.context, inst) {
                    Some(intrinsic) if let Some(cost) = self.across_lanes(body, inst, intrinsic) => cost * lanes,
                    Some(intrinsic @ (Intrinsic::FptosiSat | Intrinsic::FptouiSat)) => {
                        self.saturating_conversion(intrinsic, shape(arguments[0]), shape(inst.into()))
                    }
                    Some(intrinsic) if arguments.first().is_some_and(|&first| self.is_number(type_of(first))) => {
                        lanewise(intrinsic.into(), arguments)
                    }
                    _ => (self.call + Cost::of(arguments.len() as u32)) * lanes,
                }
            }
            Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } => Cost::of(20) * lanes,
            Op::Switch => Cost::of((operands.len() as u32 / 2).min(4)) * lanes,
            _ => Cost::ONE * lanes,
        }
    }

    /// The bits of the lanes that were compared to give the `i1` or mask `condition`. 8 if that is not known.
    pub fn mask_width(&self, body: &Body, condition: Value) -> u32 {
        Matcher::new(self.context, body).mask_width(condition).unwrap_or(8)
    }

    fn is_number(&self, ty: Type) -> bool {
        let lane = self.context.lane_type(ty);
        lane.is_int() || lane.is_float()
    }

    fn mask_logic(&self, body: &Body, inst: Inst, mask: Lanes) -> Cost {
        let widths = body.operands(inst).iter().filter(|side| side.as_constant().is_none());
        let widths = widths.map(|&side| self.mask_width(body, side));
        let narrowest = widths.clone().min().unwrap_or(8);
        let resizing: Cost = widths.map(|width| self.mask_resize(mask.count, width, narrowest)).sum();
        resizing + Cost::of(self.parts(mask.of_integers(narrowest)))
    }

    fn choice(&self, body: &Body, inst: Inst, lanes: Lanes) -> Cost {
        let [condition, if_true, if_false] = body.first_operands(inst);
        let is_extreme = condition.as_inst().is_some_and(|comparison| {
            matches!(body.op(comparison), Op::FCmp(FloatPredicate::Olt | FloatPredicate::Ogt))
                && [[if_true, if_false], [if_false, if_true]].contains(&body.first_operands(comparison))
        });
        // The comparison pays for a minimum or a maximum.
        if is_extreme && self.is_lane_type(lanes.lane) {
            return Cost::FREE;
        }
        let has_zero = lanes.count > 1 && [if_true, if_false].into_iter().any(|side| self.context.is_zero(side));
        let choice = match has_zero {
            true => Cost::of(self.parts(lanes)),
            false => self.lanewise(Op::Select.into(), lanes, &[], Flags::empty()),
        };
        choice + self.mask_resize(lanes.count, self.mask_width(body, condition), lanes.width)
    }

    fn cast_instruction(&self, body: &Body, inst: Inst, op: CastOp, [from, to]: [Lanes; 2]) -> Cost {
        let source = body.operands(inst)[0];
        let op = if op == CastOp::UiToFp && body[inst].flags.contains(Flags::NNEG) { CastOp::SiToFp } else { op };
        if from.lane == Type::I1 && op != CastOp::BitCast {
            self.mask_resize(from.count, self.mask_width(body, source), to.width) + self.cast_lanes(op, from, to)
        } else if source.as_inst().is_some_and(|load| matches!(body.op(load), Op::Load(_))) {
            self.loaded_cast(op, from, to)
        } else {
            self.cast_lanes(op, from, to)
        }
    }

    fn saturating_conversion(&self, intrinsic: Intrinsic, from: Lanes, to: Lanes) -> Cost {
        let op = if intrinsic == Intrinsic::FptosiSat || to.width < 32 { CastOp::FpToSi } else { CastOp::FpToUi };
        self.cast_lanes(op, from, to) + Cost::of(5 * self.parts(from))
    }

    /// The intrinsics that give no code, or that do not work lane by lane.
    fn across_lanes(&self, body: &Body, inst: Inst, intrinsic: Intrinsic) -> Option<Cost> {
        use Intrinsic::*;
        let (data, operands) = (&body[inst], body.operands(inst));
        let argument = |index: usize| body.type_of(self.context, operands[index + 1]);
        let reduction = |step: Action| self.reduction(step, argument(operands.len() - 2), data.flags);
        let binary = |op| Action::Op(Op::Binary(op));
        Some(match intrinsic {
            Assume | Expect | LifetimeStart | LifetimeEnd | ExperimentalNoaliasScopeDecl | Sideeffect => Cost::FREE,
            MaskedLoad => self.masked(Masked::Load, data.ty),
            MaskedGather => self.masked(Masked::Gather, data.ty),
            MaskedStore => self.masked(Masked::Store, argument(0)),
            MaskedScatter => self.masked(Masked::Scatter, argument(0)),
            VectorReduceFadd | VectorReduceFmul => {
                let step = binary(if intrinsic == VectorReduceFadd { BinaryOp::FAdd } else { BinaryOp::FMul });
                if data.flags.contains(Flags::REASSOC) {
                    reduction(step)
                } else {
                    self.ordered_reduction(step, argument(1))
                }
            }
            VectorReduceAdd => reduction(binary(BinaryOp::Add)),
            VectorReduceMul => reduction(binary(BinaryOp::Mul)),
            VectorReduceAnd => reduction(binary(BinaryOp::And)),
            VectorReduceOr => reduction(binary(BinaryOp::Or)),
            VectorReduceXor => reduction(binary(BinaryOp::Xor)),
            VectorReduceSmin | VectorReduceSmax => reduction(Smin.into()),
            VectorReduceUmin | VectorReduceUmax => reduction(Umin.into()),
            VectorReduceFmin | VectorReduceFmax => reduction(Minnum.into()),
            VectorReduceFminimum | VectorReduceFmaximum => reduction(Minimum.into()),
            Other => Cost::ONE,
            _ => return None,
        })
    }
}
