//! Instructions that only compute. A vector or a struct gets operations for each of its slots.

use bezoar_ir::{self as ir, BinaryOp, CastOp, Flags, Id, Inst, Intrinsic, Type, Value};
use smallvec::SmallVec;

use super::{Decoder, MAX_LANES};
use crate::fast::arithmetic::{self as handlers};
use crate::fast::{self, Handler, Source};
use crate::value::low_bits;

fn is_double(ty: Type) -> Option<bool> {
    matches!(ty, Type::FLOAT | Type::DOUBLE).then_some(ty == Type::DOUBLE)
}

impl Decoder<'_, '_> {
    /// `None` unless a scalar of this type fits one slot.
    pub(super) fn spare_bits(&self, ty: Type) -> Option<u8> {
        64u64
            .checked_sub(self.machine.context.bit_size(ty))
            .filter(|&spare| spare < 64 && !ty.is_composite())
            .map(|spare| spare as u8)
    }

    fn lane_type(&self, value: Value) -> Type {
        self.machine.context.lane_type(self.type_of(value))
    }

    fn lane_count(&mut self, ty: Type) -> Option<u32> {
        self.machine.shapes.slot_count(ty).filter(|&count| count <= MAX_LANES)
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
        let (count, spare, home) =
            (self.lane_count(self.body[inst].ty)?, self.spare_bits(lane)?, self.code.homes[inst.index()]);
        let sources: SmallVec<[_; 3]> = operands
            .iter()
            .map(|&operand| Some((self.source(operand)?, self.slot_count(self.type_of(operand)) > 1)))
            .collect::<Option<_>>()?;
        for index in 0..count {
            let own: SmallVec<[_; 3]> =
                sources.iter().map(|&(source, has_lanes)| source.at(if has_lanes { index } else { 0 })).collect();
            let op = self.push(handler, home.at(index), &own);
            (op.spare, op.numbers) = (spare, numbers);
        }
        Some(())
    }

    /// Fills the result's slots from where `origin` says.
    fn gather(&mut self, inst: Inst, origin: impl Fn(u32) -> Source) -> Option<()> {
        let home = self.code.homes[inst.index()];
        (0..self.lane_count(self.body[inst].ty)?)
            .for_each(|index| _ = self.push(handlers::copy, home.at(index), &[origin(index)]));
        Some(())
    }

    pub(super) fn compute(&mut self, inst: Inst) -> Option<()> {
        let (context, data, operands) = (self.machine.context, &self.body[inst], self.body.operands(inst));
        let (flags, from) = (
            Some(data.flags).filter(|flags| !flags.intersects(Flags::NNAN | Flags::NINF))?,
            self.lane_type(*operands.first()?),
        );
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
        let (context, operand, home) =
            (self.machine.context, self.body.operands(inst)[0], self.code.homes[inst.index()]);
        let (source, zero, [from_width, to_width]) = (
            self.source(operand)?,
            self.source(context.zero(Type::I64).into())?,
            [from, to].map(|ty| context.bit_size(ty) as u32),
        );
        let (narrow, wide) = (from_width.min(to_width), from_width.max(to_width));
        let count = self
            .lane_count(if from_width < to_width { self.type_of(operand) } else { self.body[inst].ty })
            .filter(|_| wide.is_multiple_of(narrow))?;
        for (index, whole, shift) in (0..count).map(|index| (index, index * narrow / wide, index * narrow % wide)) {
            let op = match from_width < to_width {
                true => self.push(
                    handlers::repack::<true>,
                    home.at(whole),
                    &[source.at(index), if shift == 0 { zero } else { home.at(whole) }],
                ),
                false => self.push(handlers::repack::<false>, home.at(index), &[source.at(whole), zero]),
            };
            (op.numbers[0], op.spare) = (shift.into(), 64 - narrow as u8);
        }
        Some(())
    }

    /// The instructions that move lanes and fields, by constant indices.
    fn rearrange(&mut self, inst: Inst) -> Option<()> {
        let (context, op, operands) = (self.machine.context, self.body.op(inst), self.body.operands(inst));
        let (ty, first) = (self.type_of(operands[0]), self.source(operands[0])?);
        let (inserts, length) = (matches!(op, ir::Op::InsertValue | ir::Op::InsertElement), context.element_count(ty));
        let indices = || {
            operands[1 + usize::from(inserts)..]
                .iter()
                .map(|&index| context.as_u64(index))
                .collect::<Option<SmallVec<[u64; 2]>>>()
        };
        let has_lanes = self.spare_bits(context.lane_type(ty)).is_some() && self.lane_count(ty).is_some();
        let start = match op {
            ir::Op::ExtractValue | ir::Op::InsertValue => self.machine.shapes.member_slot(ty, indices()?.into_iter()),
            ir::Op::ExtractElement | ir::Op::InsertElement if has_lanes => {
                indices()?.first().copied().filter(|&index| index < length)? as u32
            }
            ir::Op::ShuffleVector if has_lanes => {
                let (second, mask, poison) = (
                    self.source(operands[1])?,
                    operands[2].as_constant()?,
                    self.source(context.poison(context.lane_type(ty)).into())?,
                );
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
        let (member, end) = (self.source(operands[1])?, start + self.slot_count(self.type_of(operands[1])));
        self.gather(
            inst,
            |index| if (start..end).contains(&index) { member.at(index - start) } else { first.at(index) },
        )
    }

    pub(super) fn intrinsic(&mut self, inst: Inst) -> Option<()> {
        let (context, ty) = (self.machine.context, self.body[inst].ty);
        let call = self.body.as_call(context, inst).filter(|call| call.site.bundles.is_empty())?;
        let intrinsic = call
            .intrinsic(context)
            .or_else(|| crate::call::is_only_layout(context, &call).then_some(Intrinsic::Donothing))?;
        let has_promises = (0..call.arguments.len())
            .any(|index| !context.parameter_attributes(call.site.attributes, index).is_empty());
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
            (_, arguments @ &[first, ..]) => {
                for (index, &argument) in arguments.iter().enumerate().filter(|_| has_promises) {
                    let (promise, source) = (
                        bezoar_semantics::Promise::of_attributes(
                            context.parameter_attributes(call.site.attributes, index),
                        ),
                        self.source(argument)?,
                    );
                    self.checks(&promise, self.type_of(argument), source);
                }
                let lane = self.lane_type(first);
                let (spare, arguments) = (
                    self.spare_bits(lane).filter(|_| !lane.is_float() || is_double(lane).is_some())?,
                    &arguments[..arguments.len().min(3)],
                );
                let handler = handlers::of_intrinsic(intrinsic, 64 - u32::from(spare))?;
                if context.as_struct(ty).is_none() {
                    let width = 64 - self.spare_bits(context.lane_type(ty))?;
                    return self.each_lane(inst, handler, arguments, lane, [low_bits(width.into()), 0]);
                }
                let (sources, home) = (
                    [self.source(first).filter(|_| self.type_of(first) == lane)?, self.source(arguments[1])?],
                    self.code.homes[inst.index()],
                );
                self.push(handler, home, &sources).spare = spare;
                Some(())
            }
            _ => None,
        }
    }
}
