//! Instructions that only compute. A vector or a struct gets operations for each of its slots.

use bezoar_ir::{self as ir, BinaryOp, Call, CastOp, ConstantKind, Context, Flags, Inst, Intrinsic, Type, Value};
use bezoar_semantics::Promise;
use smallvec::SmallVec;

use super::{Decoder, MAX_LANES};
use crate::fast::{self, arithmetic as handlers};
use crate::machine::Handler;
use crate::registers::Source;
use crate::value::low_bits;

fn is_double(ty: Type) -> Option<bool> {
    matches!(ty, Type::FLOAT | Type::DOUBLE).then_some(ty == Type::DOUBLE)
}

/// Whether a call is of inline assembly that at most aligns the code.
fn is_only_layout(context: &Context, call: &Call<'_>) -> bool {
    let Some(ConstantKind::InlineAssembly(assembly)) =
        call.callee.as_constant().map(|callee| context.constant_kind(callee))
    else {
        return false;
    };
    let is_idle =
        |line: &[u8]| line.is_empty() || line == b"nop" || (line.starts_with(b".p2align") && !line.contains(&b';'));
    call.arguments.is_empty()
        && context.signature(call.site.ty).result == Type::VOID
        && assembly.template.split(|&byte| byte == b'\n').all(|line| is_idle(line.trim_ascii()))
}

impl Decoder<'_, '_> {
    /// `None` unless a scalar of this type fits one slot.
    pub(super) fn spare_bits(&self, ty: Type) -> Option<u8> {
        let width = self.machine.context.bit_size(ty);
        (!ty.is_composite() && (1..=64).contains(&width)).then(|| 64 - width as u8)
    }

    fn lane_type(&self, value: Value) -> Type {
        self.machine.context.lane_type(self.type_of(value))
    }

    fn lane_count(&mut self, ty: Type) -> Option<u32> {
        self.machine.process.shapes.slot_count(ty).filter(|&count| count <= MAX_LANES)
    }

    /// One operation for each slot of the result, of the width of `lane`. A scalar operand stands in all.
    fn each_lane(
        &mut self,
        inst: Inst,
        handler: Handler,
        operands: &[Value],
        lane: Type,
        numbers: [u64; 2],
    ) -> Option<()> {
        let count = self.lane_count(self.body[inst].ty)?;
        let spare = self.spare_bits(lane)?;
        let destination = self.code.result_slot(inst);
        let sources: SmallVec<[_; 3]> = operands
            .iter()
            .map(|&operand| Some((self.source(operand)?, self.slot_count(self.type_of(operand)) > 1)))
            .collect::<Option<_>>()?;
        for index in 0..count {
            let own: SmallVec<[_; 3]> =
                sources.iter().map(|&(source, has_lanes)| source.at(if has_lanes { index } else { 0 })).collect();
            let op = self.push(handler, destination.at(index), &own);
            (op.spare, op.numbers) = (spare, numbers);
        }
        Some(())
    }

    /// Fills the result's slots from where `origin` says.
    fn gather(&mut self, inst: Inst, origin: impl Fn(u32) -> Source) -> Option<()> {
        let destination = self.code.result_slot(inst);
        for index in 0..self.lane_count(self.body[inst].ty)? {
            self.push(handlers::copy, destination.at(index), &[origin(index)]);
        }
        Some(())
    }

    pub(super) fn compute(&mut self, inst: Inst) -> Option<()> {
        let (context, data, operands) = (self.machine.context, &self.body[inst], self.body.operands(inst));
        let flags = data.flags;
        if flags.intersects(Flags::NNAN | Flags::NINF) {
            return None;
        }
        let from = self.lane_type(*operands.first()?);
        let (handler, numbers): (Handler, _) = match data.op {
            ir::Op::Binary(op) if op.is_float() => (handlers::of_float_binary(op, is_double(from)?)?, [0; 2]),
            ir::Op::Binary(op) => (handlers::of_binary(op, flags)?, [0; 2]),
            ir::Op::ICmp(predicate) => (handlers::of_comparison(predicate, flags.contains(Flags::SAMESIGN))?, [0; 2]),
            ir::Op::FCmp(predicate) => (
                if is_double(from)? { handlers::float_compare::<true> } else { handlers::float_compare::<false> },
                [predicate as u64, 0],
            ),
            ir::Op::FNeg => {
                let sign = context.big_int(ir::Int::signed_min(context.bit_size(from) as u32)).into();
                return self.each_lane(
                    inst,
                    handlers::of_binary(BinaryOp::Xor, Flags::empty())?,
                    &[operands[0], sign],
                    from,
                    [0; 2],
                );
            }
            ir::Op::Select
                if !self.type_of(operands[0]).is_composite()
                    || self.spare_bits(self.lane_type(operands[1])).is_some() =>
            {
                (handlers::select, [0; 2])
            }
            ir::Op::Freeze => return self.each_lane(inst, handlers::freeze, operands, Type::I64, [0; 2]),
            ir::Op::Cast(op) => return self.cast(inst, op, from, context.lane_type(data.ty)),
            _ => return self.rearrange(inst),
        };
        self.each_lane(inst, handler, operands, from, numbers)
    }

    fn cast(&mut self, inst: Inst, op: CastOp, from: Type, to: Type) -> Option<()> {
        let (flags, operands) = (self.body[inst].flags, self.body.operands(inst));
        let [from_mask, to_mask] = [from, to].map(|ty| self.spare_bits(ty).map(|spare| u64::MAX >> spare));
        let (from_mask, to_mask) = (from_mask?, to_mask?);
        let barred = if flags.contains(Flags::NUW) {
            !to_mask
        } else if flags.contains(Flags::NNEG) {
            from_mask ^ from_mask >> 1
        } else {
            0
        };
        let (handler, lane): (Handler, _) = match op {
            CastOp::BitCast if from_mask != to_mask => return self.repack(inst, from, to),
            CastOp::BitCast | CastOp::AddrSpaceCast => (handlers::copy, from),
            CastOp::IntToPtr => (handlers::to_pointer, from),
            CastOp::Trunc if flags.contains(Flags::NSW) => (handlers::truncate_signed, from),
            CastOp::SExt => (handlers::resize::<true>, from),
            CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::PtrToAddr => (handlers::resize::<false>, from),
            CastOp::SiToFp | CastOp::UiToFp => (handlers::of_float_cast(op, is_double(to)?)?, from),
            CastOp::FpToSi | CastOp::FpToUi => (handlers::of_float_cast(op, is_double(from)?)?, to),
            CastOp::FpExt | CastOp::FpTrunc => (handlers::of_float_cast(op, is_double(to).and(is_double(from))?)?, to),
        };
        self.each_lane(inst, handler, operands, lane, [to_mask, barred])
    }

    /// A `bitcast` that joins lanes, or splits them.
    fn repack(&mut self, inst: Inst, from: Type, to: Type) -> Option<()> {
        let context = self.machine.context;
        let operand = self.body.operands(inst)[0];
        let destination = self.code.result_slot(inst);
        let source = self.source(operand)?;
        let zero = self.source(context.zero(Type::I64).into())?;
        let [from_width, to_width] = [from, to].map(|ty| context.bit_size(ty) as u32);
        let (narrow, wide) = (from_width.min(to_width), from_width.max(to_width));
        if !wide.is_multiple_of(narrow) {
            return None;
        }
        let count = self.lane_count(if from_width < to_width { self.type_of(operand) } else { self.body[inst].ty })?;
        for (index, whole, shift) in (0..count).map(|index| (index, index * narrow / wide, index * narrow % wide)) {
            let op = match from_width < to_width {
                true => self.push(
                    handlers::repack::<true>,
                    destination.at(whole),
                    &[source.at(index), if shift == 0 { zero } else { destination.at(whole) }],
                ),
                false => self.push(handlers::repack::<false>, destination.at(index), &[source.at(whole), zero]),
            };
            (op.numbers[0], op.spare) = (shift.into(), 64 - narrow as u8);
        }
        Some(())
    }

    /// The instructions that move lanes and fields, by constant indices.
    fn rearrange(&mut self, inst: Inst) -> Option<()> {
        let (context, op, operands) = (self.machine.context, self.body.op(inst), self.body.operands(inst));
        let ty = self.type_of(operands[0]);
        // An operand that is too large to hold has no slots to take from.
        self.machine.process.shapes.slot_count(ty)?;
        let first = self.source(operands[0])?;
        let inserts = matches!(op, ir::Op::InsertValue | ir::Op::InsertElement);
        let length = context.element_count(ty);
        let indices = || {
            operands[1 + usize::from(inserts)..]
                .iter()
                .map(|&index| context.as_u64(index))
                .collect::<Option<SmallVec<[u64; 2]>>>()
        };
        let has_lanes = self.spare_bits(context.lane_type(ty)).is_some() && self.lane_count(ty).is_some();
        let start = match op {
            ir::Op::ExtractValue | ir::Op::InsertValue => {
                self.machine.process.shapes.member_slot(ty, indices()?.into_iter())
            }
            ir::Op::ExtractElement | ir::Op::InsertElement if has_lanes => {
                indices()?.first().copied().filter(|&index| index < length)? as u32
            }
            ir::Op::ShuffleVector if has_lanes => {
                let second = self.source(operands[1])?;
                let mask = operands[2].as_constant()?;
                let poison = self.source(context.poison(context.lane_type(ty)).into())?;
                return self.gather(inst, |lane| {
                    match context.element(mask, lane.into()).and_then(|index| context.as_u64(index)) {
                        Some(index) if index < length => first.at(index as u32),
                        index => index.map_or(poison, |index| second.at((index - length) as u32)),
                    }
                });
            }
            _ => return None,
        };
        if !inserts {
            return self.gather(inst, |index| first.at(start + index));
        }
        let member = self.source(operands[1])?;
        let end = start + self.slot_count(self.type_of(operands[1]));
        self.gather(
            inst,
            |index| if (start..end).contains(&index) { member.at(index - start) } else { first.at(index) },
        )
    }

    pub(super) fn intrinsic(&mut self, inst: Inst) -> Option<()> {
        let context = self.machine.context;
        let call = self.body.as_call(context, inst).filter(|call| call.site.bundles.is_empty())?;
        if is_only_layout(context, &call) {
            return Some(());
        }
        let intrinsic = call.intrinsic(context)?;
        match (intrinsic, call.arguments) {
            (
                Intrinsic::Donothing
                | Intrinsic::ExperimentalNoaliasScopeDecl
                | Intrinsic::Prefetch
                | Intrinsic::Sideeffect
                | Intrinsic::VaEnd,
                _,
            ) => Some(()),
            (Intrinsic::Assume, &[condition]) => {
                let condition = self.source(condition)?;
                self.push(fast::control::assume, Source::default(), &[condition]);
                Some(())
            }
            _ => self.arithmetic_intrinsic(inst, intrinsic, &call),
        }
    }

    fn arithmetic_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, call: &Call<'_>) -> Option<()> {
        let context = self.machine.context;
        let first = *call.arguments.first()?;
        let lane = self.lane_type(first);
        if lane.is_float() && is_double(lane).is_none() {
            return None;
        }
        let spare = self.spare_bits(lane)?;
        let handler = handlers::of_intrinsic(intrinsic, 64 - u32::from(spare))?;
        for (index, &argument) in call.arguments.iter().enumerate() {
            let promise = Promise::of_attributes(context.parameter_attributes(call.site.attributes, index));
            let source = self.source(argument)?;
            self.checks(&promise, self.type_of(argument), source);
        }
        let arguments = &call.arguments[..call.arguments.len().min(3)];
        let ty = self.body[inst].ty;
        if context.as_struct(ty).is_none() {
            let width = 64 - self.spare_bits(context.lane_type(ty))?;
            return self.each_lane(inst, handler, arguments, lane, [low_bits(width.into()), 0]);
        }
        // The handlers that give a result and an overflow bit only take scalars.
        if self.type_of(first) != lane {
            return None;
        }
        let sources = [self.source(first)?, self.source(arguments[1])?];
        self.push(handler, self.code.result_slot(inst), &sources).spare = spare;
        Some(())
    }
}
