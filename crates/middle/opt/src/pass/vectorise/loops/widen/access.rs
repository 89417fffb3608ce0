//! Builds the loads and stores of a vector loop.

use bezoar_ir::*;

use super::super::memory::{Shape, Step};
use super::super::plan::Operands;
use super::Widener;
use crate::pass::vectorise::lanewise::{merge_metadata, shuffle};

impl Widener<'_, '_> {
    /// Gives the vector that is loaded, if there is one.
    pub(super) fn access(&mut self, inst: Inst, step: &Step, part: u32) -> Option<Value> {
        if self.schedule.takes_lanes(self.plan, inst) {
            return self.access_by_lane(inst, step, part);
        }
        let (plan, is_store) = (self.plan, step.first.is_store);
        let &[.., address, mask] = plan.operands(inst) else { unreachable!("an access has an address and a mask") };
        let ty = plan.context.vector_type(step.first.ty, self.stage.lanes * step.factor());
        let value = match is_store {
            true => self.in_memory_order(step, plan.operands(inst)[0], part),
            false => plan.context.poison(ty).into(),
        };
        let (address, masked_load, masked_store) = match step.shape {
            Shape::Indexed => (self.vector(address, part, 1), Intrinsic::MaskedGather, Intrinsic::MaskedScatter),
            _ => {
                let lowest = part * self.stage.lanes + if step.is_reversed() { self.stage.lanes - 1 } else { 0 };
                (self.address(step, address, lowest), Intrinsic::MaskedLoad, Intrinsic::MaskedStore)
            }
        };
        let access = if mask != Constant::TRUE.into() || step.shape == Shape::Indexed {
            let mask = self.in_memory_order(step, mask, part);
            match is_store {
                true => self.builder.intrinsic(masked_store, Type::VOID, &[value, address, mask]),
                false => self.builder.intrinsic(masked_load, ty, &[address, mask, value]),
            }
        } else if is_store {
            self.builder.store(value, address, Access::plain(step.align)).into()
        } else {
            self.builder.load(ty, address, Access::plain(step.align))
        };
        self.annotate(access.as_inst().expect("an access is an instruction"), step);
        (!is_store).then(|| self.reordered(step, access))
    }

    fn access_by_lane(&mut self, inst: Inst, step: &Step, part: u32) -> Option<Value> {
        let (plan, lanes) = (self.plan, self.stage.lanes);
        let is_packed = !step.first.is_store && !self.schedule.is_by_lane[inst];
        let mut packed = plan.context.poison(plan.context.vector_type(step.first.ty, lanes)).into();
        for lane in 0..lanes {
            let mut operands: Operands =
                plan.operands(inst).iter().map(|&operand| self.lane(operand, part, lane)).collect();
            if step.shape != Shape::ByLane {
                operands[0] = self.address(step, plan.operands(inst)[0], self.iteration_of(part, lane));
            }
            let scalar = self.scalar(inst, &operands);
            self.scalars.insert((inst, part, lane), scalar);
            if is_packed {
                packed = self.builder.insert_element(packed, scalar, lane);
            }
        }
        is_packed.then_some(packed)
    }

    /// The address of a contiguous step in one iteration of the round.
    fn address(&mut self, step: &Step, start: Value, iteration: u32) -> Value {
        let (start, stride) =
            (self.invariant(start), step.first.stride.bytes().expect("a contiguous step has a stride"));
        let (width, builder) = (self.plan.context.index_width(self.builder.type_of(start)), &mut *self.builder);
        let mut index = builder.resize(self.index, Type::int(width), false);
        if stride != step.first.size.into() {
            index = builder.binary_int(BinaryOp::Mul, index, stride / i64::from(step.first.size));
        }
        let current =
            builder.value(Op::GetElementPtr { source: step.first.ty }, builder.type_of(start), &[start, index]);
        builder.offset(current, stride * i64::from(iteration))
    }

    fn in_memory_order(&mut self, step: &Step, value: Value, part: u32) -> Value {
        let vector = self.vector(value, part, step.factor());
        self.reordered(step, vector)
    }

    /// Reverses the iterations in a vector, if memory has them the other way round than the lanes.
    fn reordered(&mut self, step: &Step, vector: Value) -> Value {
        let factor = step.factor();
        if step.shape == Shape::Indexed || step.is_reversed() == self.schedule.is_mirrored {
            return vector;
        }
        let mask = (0..self.stage.lanes).rev().flat_map(|lane| (0..factor).map(move |slot| Some(lane * factor + slot)));
        shuffle(self.builder, vector, None, mask)
    }

    pub(super) fn annotate(&mut self, access: Inst, step: &Step) {
        let Builder { context, body, .. } = self.builder;
        merge_metadata(context, body, access, &step.insts().collect::<Vec<_>>());
        let holds = |attachment: &Attachment| match attachment.kind {
            // The vector loop is another loop than the one that an access group is parallel in.
            AttachmentKind::ACCESS_GROUP => false,
            // It may read gaps, and what the program would not have read. Those bytes may change.
            AttachmentKind::INVARIANT_LOAD => false,
            AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS => !self.declares_scopes,
            _ => true,
        };
        body.retain_attachments(access, holds);
    }
}
