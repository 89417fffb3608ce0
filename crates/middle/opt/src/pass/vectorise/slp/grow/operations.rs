//! The nodes for bundles of lane-wise operations, in the width that they are written in or in a narrower one.

use bezoar_ir::{BinaryOp, CastOp, Constant, Flags, Inst, Intrinsic, Op, Type, Value};
use bezoar_target::{Action, Bounds, Cost, Matcher, Operand};
use smallvec::{SmallVec, smallvec};

use super::{Grower, Request, is_splat};
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::narrowing::{Demand, Part, can_narrow, extension, narrowed};
use crate::pass::vectorise::slp::bundle::{Bundle, Role};
use crate::pass::vectorise::slp::graph::{Kind, Mask, Node, NodeId, Operation};
use crate::pass::vectorise::slp::state::Insts;

impl Grower<'_, '_, '_> {
    pub(super) fn computed(&mut self, request: Request<'_>) -> Option<NodeId> {
        let (slp, body) = (self.slp, self.slp.body());
        let bundle = slp.bundle(request.scalars)?;
        let members = bundle.members();
        // A lane without the operation may be computed after all those with it.
        let padded = request.scalars.iter().zip(&bundle.lanes).filter(|(_, lane)| lane.member.is_none());
        let local =
            padded.filter_map(|(scalar, _)| scalar.as_inst()).filter(|&it| body.parent(it) == body.parent(members[0]));
        let places: Insts = local.filter_map(|inst| body.next_inst(inst)).chain(members.iter().copied()).collect();
        let request = Request { deadline: slp.extremes(&places)[1], ..request };
        let (first, lanes) = (self.graph.nodes.len(), request.scalars.len() as u32);
        let is_truncation = bundle.main == Lanewise::Op(Op::Cast(CastOp::Trunc));
        let fused = if is_truncation { slp.costs.narrowing(body, members[0], lanes) } else { None };
        if is_truncation
            && fused.is_none()
            && let Some(demand) = self.least_width(&bundle.operand(0), members[0])
        {
            let source = self.grow(Request { scalars: &bundle.operand(0), demand: Some(demand), ..request });
            return Some(self.push_resize(request, source, false, members));
        }
        let id = self.push_operation(request, &bundle, |_| None);
        if let Some(fused) = fused {
            self.fuse(first, &fused, request.deadline);
        }
        Some(id)
    }

    /// The node stands at the deadline. `demand_of` says what is demanded of each operand.
    fn push_operation(
        &mut self,
        request: Request<'_>,
        bundle: &Bundle,
        demand_of: impl Fn(usize) -> Option<Demand>,
    ) -> NodeId {
        let (slp, ty, count) = (self.slp, self.type_of(request), bundle.lanes[0].operands.len());
        let scalar_operand = bundle.main.is_scalar_operand(count - 1).then(|| bundle.lanes[0].operands[count - 1]);
        let operand =
            |index| self.grow(Request { scalars: &bundle.operand(index), demand: demand_of(index), ..request });
        let operands = (0..count - usize::from(scalar_operand.is_some())).map(operand).collect();
        let lanes = bundle.lanes.len() as u32;
        let index = |(index, role): (u32, Role)| Some(if role == Role::Main { index } else { lanes + index });
        let roles = bundle.lanes.iter().map(|lane| lane.role);
        let blend: Option<Mask> =
            roles.clone().any(|role| role != Role::Main).then(|| (0..).zip(roles).map(index).collect());
        let operations = [bundle.main].into_iter().chain(bundle.alternate);
        let cost = operations.map(|operation| self.operation_cost(operation, bundle, request)).sum::<Cost>()
            + blend.as_ref().map_or(Cost::FREE, |mask| slp.costs.shuffle(ty, mask));
        let main = (bundle.main, bundle.flags(Role::Main));
        let alternate = bundle.alternate.map(|operation| (operation, bundle.flags(Role::Alternate)));
        let kind = Kind::Operation(Operation { main, alternate, blend, scalar_operand });
        self.push(cost, Node { operands, members: bundle.members(), ..self.node(kind, request) })
    }

    fn operation_cost(&self, operation: Lanewise, bundle: &Bundle, request: Request<'_>) -> Cost {
        let (slp, ty) = (self.slp, self.type_of(request));
        let action: Action = match operation {
            Lanewise::Op(op @ Op::Binary(_)) if slp.context.lane_type(ty) != Type::I1 => op.into(),
            Lanewise::Intrinsic(it @ (Intrinsic::Fshl | Intrinsic::Fshr)) => it.into(),
            Lanewise::Op(op) if request.demand.is_some() => op.into(),
            Lanewise::Intrinsic(it) if request.demand.is_some() => it.into(),
            // The cost of the others does not depend on which constants their lanes have.
            _ => return slp.costs.widened(slp.body(), bundle.members()[0], request.scalars.len() as u32, |_| false),
        };
        let known = |index| {
            let scalars = bundle.operand(index);
            let bounds = |&scalar: &Value| Matcher::new(slp.context, slp.body()).bounds(scalar);
            match Operand::of(slp.context, scalars[0]) {
                constant @ Operand::Constant(_) if is_splat(&scalars) => constant,
                _ if action == Op::Binary(BinaryOp::Mul).into() => {
                    let union = |all: Bounds, own: Bounds| Bounds {
                        least: all.least.min(own.least),
                        most: all.most.max(own.most),
                    };
                    scalars.iter().map(bounds).reduce(union).map_or(Operand::Any, Operand::Within)
                }
                _ if scalars.iter().all(|scalar| scalar.as_constant().is_some()) => Operand::Constants,
                _ if is_splat(&scalars) => Operand::Uniform,
                _ => Operand::Any,
            }
        };
        let operands: SmallVec<[Operand; 3]> = (0..bundle.lanes[0].operands.len()).map(known).collect();
        slp.costs.operation(action, ty, &operands)
    }

    /// The narrowest lanes in which the operands of truncations like `truncation` can be computed.
    fn least_width(&self, scalars: &[Value], truncation: Inst) -> Option<Demand> {
        let (slp, body) = (self.slp, self.slp.body());
        let (bits, wide) = (body[truncation].ty.int_width()?, slp.type_of(scalars[0]).int_width()?);
        let part = |value: Value| match value.as_inst() {
            Some(inst) if body.parent(inst) == body.parent(truncation) => Part::Inner,
            _ => Part::Leaf,
        };
        let demands =
            [8, 16, 32].into_iter().filter(|width| (bits..wide).contains(width)).map(|width| Demand { width, bits });
        demands.into_iter().find(|&demand| scalars.iter().all(|&it| can_narrow(slp.context, body, it, demand, part)))
    }

    /// Scalars that are computed in fewer bits.
    pub(super) fn narrow(&mut self, request: Request<'_>, demand: Demand) -> Option<NodeId> {
        let (slp, body) = (self.slp, self.slp.body());
        let members = slp.insts_of(request.scalars)?;
        let mut bundle = slp.bundle(request.scalars)?;
        let request = Request { deadline: slp.extremes(&members)[1], ..request };
        if is_splat(request.scalars) || bundle.members().len() < members.len() {
            return None;
        } else if let Some((_, is_signed)) = extension(body, request.scalars[0]) {
            let source = self.add(&bundle.operand(0), request.deadline);
            return Some(self.push_resize(request, source, is_signed, members));
        }
        let mut step = narrowed(slp.context, body, members[0], demand)?;
        let is_uniform = members.iter().all(|&member| slp.operation_of(member.into()) == Some((member, bundle.main)));
        if is_uniform {
            for &member in &members[1..] {
                let own = narrowed(slp.context, body, member, demand).filter(|own| own.operation == step.operation)?;
                step.demand.bits = step.demand.bits.max(own.demand.bits);
            }
            bundle.main = step.operation;
        } else if !matches!(bundle.main, Lanewise::Op(Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul))) {
            return None;
        }
        for lane in &mut bundle.lanes {
            lane.flags = Flags::empty();
            if step.operation == Lanewise::Intrinsic(Intrinsic::Abs) {
                lane.operands[1] = Constant::FALSE.into();
            }
        }
        Some(self.push_operation(request, &bundle, |index| step.operands.contains(&index).then_some(step.demand)))
    }

    fn push_resize(&mut self, request: Request<'_>, source: NodeId, is_signed: bool, members: Insts) -> NodeId {
        let (costs, from, to) = (&self.slp.costs, &self.graph.nodes[source], self.type_of(request));
        let op = match self.slp.context.bit_size(from.ty) > self.slp.context.bit_size(to) {
            true => CastOp::Trunc,
            false if is_signed => CastOp::SExt,
            false => CastOp::ZExt,
        };
        let cost = match from.kind {
            _ if from.ty == to => Cost::FREE,
            Kind::Load => costs.cast_of_load(op, from.ty, to),
            _ => costs.cast(op, from.ty, to),
        };
        self.push(cost, Node { operands: smallvec![source], members, ..self.node(Kind::Resize { is_signed }, request) })
    }
}
