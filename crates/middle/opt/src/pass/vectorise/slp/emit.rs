//! Carries out a plan: makes the vectors, extracts the members that are used elsewhere, and removes the rest.

use bezoar_ir::{Access, Builder, Constant, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::graph::{Kind, Node, NodeId, Operation};
use super::grow::is_splat;
use super::plan::Plan;
use super::state::{Scalars, Vectoriser};
use crate::analysis::Use;
use crate::pass::vectorise::lanewise::{common_flags, merge_metadata, shuffle, splat};

impl Vectoriser<'_, '_> {
    /// `finish` is given the vector of each node, and replaces the uses of the consumed instructions.
    pub fn carry_out(&mut self, plan: &Plan, finish: impl FnOnce(&mut Self, &[Value])) {
        let nodes = &plan.graph.nodes;
        let mut made = vec![None; nodes.len()];
        let vectors: Vec<Value> = (0..nodes.len()).map(|id| self.vector(nodes, id, &mut made)).collect();
        for (node, vector) in nodes.iter().zip(&vectors) {
            let Some(inst) = vector.as_inst() else { continue };
            if matches!(node.kind, Kind::Phi) {
                for (index, &operand) in (0..).step_by(2).zip(&node.operands) {
                    self.set_operand(Use { user: inst, index }, vectors[operand]);
                }
            }
            if node.demand.is_none() && !node.scalars.is_empty() && !matches!(node.kind, Kind::Store) {
                self.vectors.insert(node.scalars.clone(), inst);
            }
        }
        finish(self, &vectors);
        let mut dead: Vec<Inst> = plan.graph.members().filter(|member| !plan.kept.contains(member)).collect();
        for &member in dead.iter().filter(|member| plan.extracted.contains_key(member)) {
            self.extract(plan, member, &vectors);
        }
        dead.extend(&plan.graph.consumed);
        self.remove(&dead);
        self.pass.counters.add("vector instructions made", nodes.iter().filter(|node| !node.is_floating()).count());
    }

    /// Makes a node after its operands, which may have the same anchor. A phi gets its operands later.
    fn vector(&mut self, nodes: &[Node], id: NodeId, made: &mut [Option<Value>]) -> Value {
        if let Some(vector) = made[id] {
            return vector;
        }
        let node = &nodes[id];
        let needed = if matches!(node.kind, Kind::Phi) { &[][..] } else { &node.operands };
        let operands: Scalars = needed.iter().map(|&operand| self.vector(nodes, operand, made)).collect();
        let addressed = if matches!(node.kind, Kind::Load) { self.addressed_member(node) } else { node.anchor };
        let vector = self.insert(node.anchor, |builder| match &node.kind {
            Kind::Store => store(builder, node, operands[0]),
            Kind::Load => load(builder, node, addressed),
            Kind::Phi => phi(builder, node),
            Kind::Operation(operation) => compute(builder, node, operation, operands),
            Kind::Resize { is_signed } => builder.resize(operands[0], node.ty, *is_signed),
            Kind::Shuffle(mask) => {
                let is_in_order = (0..).zip(mask).all(|(lane, &index)| index == Some(lane));
                match is_in_order && builder.type_of(operands[0]) == node.ty {
                    true => operands[0],
                    false => shuffle(builder, operands[0], operands.get(1).copied(), mask.iter().copied()),
                }
            }
            Kind::Gather => gather(builder, node),
            Kind::Existing(vector) => *vector,
        });
        *made[id].insert(vector)
    }

    fn extract(&mut self, plan: &Plan, member: Inst, vectors: &[Value]) {
        let Some((id, lane)) = plan.graph.lane_of(member) else { return };
        let extract = |builder: &mut Builder<'_>| builder.extract_element(vectors[id], lane);
        let is_left = |it: &Use| plan.kept.contains(&it.user) || !plan.graph.is_member(it.user);
        match self.uses(member) {
            Some(uses) if self.extracts_late(member, &plan.extracted[&member]) => {
                let mut made = SmallVec::<[(Inst, Value); 4]>::new();
                for it in uses.into_iter().filter(|it| is_left(it) && !plan.graph.consumed.contains(&it.user)) {
                    let site = self.site(it);
                    let known = made.iter().find(|own| own.0 == site).map(|own| own.1);
                    let scalar = known.unwrap_or_else(|| self.insert(site, extract));
                    made.push((site, scalar));
                    self.set_operand(it, scalar);
                }
            }
            _ => {
                let (body, anchor) = (self.body(), plan.graph.nodes[id].anchor);
                let after_phis =
                    if body.op(anchor) == Op::Phi { body.first_non_phi(body.block_of(anchor)) } else { None };
                let scalar = self.insert(after_phis.unwrap_or(anchor), extract);
                self.replace_uses(member, scalar);
            }
        }
    }
}

/// The access of the first lane, whose alignment is the vector's.
fn access_of(builder: &Builder<'_>, node: &Node) -> Access {
    match builder.body.op(node.members[0]) {
        Op::Load(access) | Op::Store(access) => access,
        _ => unreachable!("the members are loads or stores"),
    }
}

fn store(builder: &mut Builder<'_>, node: &Node, vector: Value) -> Value {
    let store = builder.store(vector, builder.body.operands(node.members[0])[1], access_of(builder, node));
    merge_metadata(builder.context, builder.body, store, &node.members);
    store.into()
}

fn load(builder: &mut Builder<'_>, node: &Node, addressed: Inst) -> Value {
    let lane = node.members.iter().position(|&member| member == addressed).unwrap_or(0);
    let distance = lane as u64 * builder.context.store_size(builder.body[addressed].ty);
    let pointer = builder.offset(builder.body.operands(addressed)[0], -(distance as i64));
    let load = builder.inst(Op::Load(access_of(builder, node)), node.ty, &[pointer]);
    merge_metadata(builder.context, builder.body, load, &node.members);
    load.into()
}

fn phi(builder: &mut Builder<'_>, node: &Node) -> Value {
    let blank = builder.context.poison(node.ty).into();
    let incoming: SmallVec<[_; 4]> = builder.body.incoming(node.anchor).map(|(_, from)| (blank, from)).collect();
    let phi = builder.phi(node.ty, &incoming);
    builder.body[phi].flags = common_flags(builder.body, &node.members);
    phi.into()
}

fn compute(builder: &mut Builder<'_>, node: &Node, operation: &Operation, mut operands: Scalars) -> Value {
    operands.extend(operation.scalar_operand);
    let main = operation.main.0.build(builder, operation.main.1, node.ty, &operands);
    let Some(mask) = &operation.blend else {
        merge_metadata(builder.context, builder.body, main, &node.members);
        return main.into();
    };
    let alternate = operation.alternate.map(|(own, flags)| own.build(builder, flags, node.ty, &operands).into());
    shuffle(builder, main.into(), Some(alternate.unwrap_or(operands[0])), mask.iter().copied())
}

fn gather(builder: &mut Builder<'_>, node: &Node) -> Value {
    let (context, lane) = (builder.context, builder.context.lane_type(node.ty));
    if is_splat(&node.scalars) {
        let scalar = truncated(builder, node.scalars[0], lane);
        return splat(builder, scalar, node.scalars.len() as u32);
    }
    let scalars: Scalars = node.scalars.iter().map(|&scalar| truncated(builder, scalar, lane)).collect();
    let constants: SmallVec<[Constant; 8]> =
        scalars.iter().map(|it| it.as_constant().unwrap_or(context.poison(lane))).collect();
    let varying = (0..).zip(scalars).filter(|(_, scalar)| scalar.as_constant().is_none());
    let start = context.aggregate(node.ty, &constants).into();
    varying.fold(start, |vector, (index, scalar)| builder.insert_element(vector, scalar, index))
}

fn truncated(builder: &mut Builder<'_>, scalar: Value, ty: Type) -> Value {
    match builder.context.as_i64(scalar) {
        Some(number) => builder.int(ty, number),
        None => builder.resize(scalar, ty, false),
    }
}
