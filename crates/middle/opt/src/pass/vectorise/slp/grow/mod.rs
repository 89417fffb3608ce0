//! Grows a graph from its seeds towards their operands, for as long as that is cheaper than gathering them.

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Flags, Inst, Intrinsic, Op, Type, Value};
use bezoar_target::{Action, Bounds, Cost, Fused, Matcher, Operand};
use smallvec::{SmallVec, smallvec};

use super::bundle::{Bundle, Role};
use super::graph::{Graph, Kind, Mask, Node, NodeId, Operation};
use super::motion::SunkStores;
use super::state::{Insts, Scalars, Vectoriser};
use crate::pass::vectorise::lanewise::{Lanewise, is_lane_type};
use crate::pass::vectorise::narrowing::{Demand, Part, can_narrow, extension, narrowed};

mod loads;

const MAX_NODES: usize = 256;
const MAX_DEPTH: u32 = 64;
const MAX_PREDECESSORS: usize = 4;
/// What a vector in the constant pool adds to the size of the code.
const POOLED_CONSTANT_SIZE: Cost = Cost::of(5);
const PROHIBITIVE: Cost = Cost::of(1 << 20);

/// A request for a vector of `scalars`, which must be ready before `deadline`.
#[derive(Clone, Copy)]
struct Request<'s> {
    scalars: &'s [Value],
    demand: Option<Demand>,
    deadline: Inst,
}

pub struct Grower<'s, 'p, 'a> {
    slp: &'s Vectoriser<'p, 'a>,
    pub graph: Graph,
    depth: u32,
}

impl<'s, 'p, 'a> Grower<'s, 'p, 'a> {
    pub fn new(slp: &'s Vectoriser<'p, 'a>) -> Self {
        Self { slp, graph: Graph::default(), depth: 0 }
    }

    /// Each group is of consecutive stores of one type, from the lowest address on.
    pub fn add_stores(&mut self, groups: &[SunkStores]) {
        let slp = self.slp;
        self.graph.sunk = groups.to_vec();
        for group in groups {
            let scalars: Scalars = group.stores.iter().map(|&store| slp.body().operands(store)[0]).collect();
            let request = Request { scalars: &scalars, demand: None, deadline: group.last };
            let operands = smallvec![self.grow(request)];
            let node = Node { operands, members: group.stores.clone(), ..self.node(Kind::Store, request) };
            self.push(slp.costs.access(node.ty), node);
        }
    }

    /// The node of a vector of `scalars`, which are all available before `deadline`.
    pub fn add(&mut self, scalars: &[Value], deadline: Inst) -> NodeId {
        self.grow(Request { scalars, demand: None, deadline })
    }

    /// Prices as one the nodes from `first` on that the back end fuses.
    pub fn fuse(&mut self, first: NodeId, fused: &Fused, place: Inst) {
        let is_covered = |node: &&mut Node| node.members.iter().any(|member| fused.covered.contains(member));
        let mut cost = self.slp.weighed(fused.cost, place);
        self.graph.nodes[first..].iter_mut().filter(is_covered).for_each(|node| node.cost = std::mem::take(&mut cost));
    }

    fn grow(&mut self, request: Request<'_>) -> NodeId {
        let request = Request { deadline: self.out_of_loops(request), ..request };
        if let Some(id) = self.reuse(request) {
            return id;
        }
        let (first, gathering) = (self.graph.nodes.len(), self.gathering_cost(request));
        let has_room = first < MAX_NODES && self.depth < MAX_DEPTH && self.slp.spend(request.scalars.len());
        self.depth += 1;
        let id = if has_room { self.vector(request) } else { None };
        self.depth -= 1;
        match id {
            Some(id) if -self.graph.gain_from(first) <= self.slp.weighed(gathering, request.deadline) => id,
            _ => {
                self.graph.truncate(first);
                self.push(gathering, self.node(Kind::Gather, request))
            }
        }
    }

    /// A node without operands or members, at the deadline.
    fn node(&self, kind: Kind, request: Request<'_>) -> Node {
        Node {
            kind,
            scalars: request.scalars.into(),
            demand: request.demand,
            ty: self.type_of(request),
            operands: SmallVec::new(),
            members: Insts::new(),
            anchor: request.deadline,
            cost: Cost::FREE,
            saving: Cost::FREE,
        }
    }

    fn push(&mut self, cost: Cost, node: Node) -> NodeId {
        let slp = self.slp;
        // While its operands grew, they may have led round a loop to the same scalars.
        if matches!(node.kind, Kind::Operation(_) | Kind::Resize { .. })
            && let Some(id) = self.reuse(Request { scalars: &node.scalars, demand: node.demand, deadline: node.anchor })
        {
            return id;
        }
        self.graph.push(Node { cost: slp.weighed(cost, node.anchor), ..node }, |member| slp.scalar_cost(member))
    }

    fn type_of(&self, request: Request<'_>) -> Type {
        let lane = request.demand.map_or(self.slp.type_of(request.scalars[0]), |demand| Type::int(demand.width));
        self.slp.context.vector_type(lane, request.scalars.len() as u32)
    }

    /// The deadline, moved before the loops in which none of the scalars changes.
    fn out_of_loops(&self, Request { scalars, mut deadline, .. }: Request<'_>) -> Inst {
        let (slp, body) = (self.slp, self.slp.body());
        while let Some(id) = slp.loops.innermost(body.block_of(deadline))
            && scalars.iter().filter_map(|scalar| scalar.as_inst()).all(|it| !slp.loops.contains(id, body.block_of(it)))
            && let Some(branch) = slp.dominators.immediate(slp.loops.loops[id].header).and_then(|it| slp.branch_of(it))
            && slp.depth(branch) < slp.depth(deadline)
        {
            deadline = branch;
        }
        deadline
    }

    /// A node that meets the request. A gather moves up to the earliest of its users.
    fn reuse(&mut self, Request { scalars, demand, deadline }: Request<'_>) -> Option<NodeId> {
        let (slp, body) = (self.slp, self.slp.body());
        let is_equal = |node: &Node| *node.scalars == *scalars && node.demand == demand;
        for (id, node) in self.graph.nodes.iter_mut().enumerate().filter(|(_, node)| is_equal(node)) {
            match node.kind {
                Kind::Store => {}
                _ if node.anchor == deadline || slp.precedes(node.anchor, deadline) => return Some(id),
                Kind::Gather if body.parent(node.anchor) == body.parent(deadline) => {
                    node.anchor = deadline;
                    return Some(id);
                }
                _ => {}
            }
        }
        None
    }

    fn gathering_cost(&self, request: Request<'_>) -> Cost {
        let (slp, scalars, ty) = (self.slp, request.scalars, self.type_of(request));
        let is_constant = |scalar: &Value| scalar.as_constant().is_some();
        let needs_linker = |scalar: &Value| {
            use ConstantKind::*;
            let kind = scalar.as_constant().map(|constant| slp.context.constant_kind(constant));
            !matches!(kind, None | Some(Int(_) | Float(_) | Zero | Undef | Poison))
        };
        if scalars.iter().any(needs_linker) {
            return PROHIBITIVE;
        }
        let is_blank = |&scalar: &Value| slp.context.is_zero(scalar) || slp.context.is_undef_or_poison(scalar);
        let constants = match scalars.iter().filter(|scalar| is_constant(scalar)).all(is_blank) {
            true => Cost::FREE,
            false if slp.prefers_size => POOLED_CONSTANT_SIZE,
            // Each scalar float would be loaded too.
            false if slp.context.lane_type(ty).is_float() => Cost::FREE,
            false => slp.costs.access(ty),
        };
        let inserted = (0..).zip(scalars).filter(|(_, scalar)| !is_constant(scalar));
        match scalars.iter().filter(|scalar| is_constant(scalar)).count() {
            0 if is_splat(scalars) => slp.costs.splat(ty),
            0 => slp.costs.insert_all(ty),
            _ => constants + inserted.map(|(lane, _)| slp.costs.insert(ty, Some(lane)).max(Cost::ONE)).sum(),
        }
    }

    /// The ways to make a vector without gathering it, from the cheapest on.
    fn vector(&mut self, request: Request<'_>) -> Option<NodeId> {
        let (slp, scalars) = (self.slp, request.scalars);
        let is_consumed = |scalar: &Value| scalar.as_inst().is_some_and(|inst| self.graph.consumed.contains(&inst));
        if !is_lane_type(slp.type_of(scalars[0])) || scalars.iter().any(is_consumed) {
            return None;
        } else if let Some(demand) = request.demand {
            return self.narrow(request, demand);
        } else if let Some(id) = self.existing(request).or_else(|| self.extracted(request)) {
            return Some(id);
        } else if is_splat(scalars) {
            return self.shuffled(request);
        }
        let first = self.graph.nodes.len();
        let ways = [
            Self::consecutive_loads,
            Self::shuffled,
            Self::scattered_loads,
            Self::repeated,
            Self::phis,
            Self::computed,
        ];
        ways.into_iter().find_map(|way| {
            self.graph.truncate(first);
            way(self, request)
        })
    }

    /// A vector that an earlier graph has made.
    fn existing(&mut self, request: Request<'_>) -> Option<NodeId> {
        let slp = self.slp;
        let vector = *slp.vectors.get(request.scalars)?;
        if !slp.is_live(vector) || !slp.precedes(vector, request.deadline) {
            return None;
        }
        let loads = request.scalars.iter().filter_map(|scalar| scalar.as_inst());
        let members = if matches!(slp.body().op(vector), Op::Load(_)) { loads.collect() } else { Insts::new() };
        Some(self.push(Cost::FREE, Node { members, ..self.node(Kind::Existing(vector.into()), request) }))
    }

    /// Lanes that are extracted from one or two vectors.
    fn extracted(&mut self, request: Request<'_>) -> Option<NodeId> {
        let slp = self.slp;
        let pick = |scalar: &Value| {
            let inst = scalar.as_inst().filter(|&inst| slp.body().op(inst) == Op::ExtractElement)?;
            let [vector, index] = slp.body().first_operands(inst);
            let lanes = slp.context.as_vector(slp.type_of(vector)).filter(|ty| !ty.scalable)?.lanes;
            Some((vector, u32::try_from(slp.context.as_u64(index)?).ok().filter(|&index| index < lanes)?))
        };
        let picks: SmallVec<[_; 8]> = request.scalars.iter().map(pick).collect::<Option<_>>()?;
        let (sources, mask) = self.two_sources(&picks, |vector| slp.type_of(vector))?;
        let existing = |&vector: &Value| {
            let node =
                Node { ty: slp.type_of(vector), scalars: Scalars::new(), ..self.node(Kind::Existing(vector), request) };
            self.push(Cost::FREE, node)
        };
        let operands = sources.iter().map(existing).collect();
        let members = request.scalars.iter().filter_map(|scalar| scalar.as_inst()).collect();
        Some(self.push_shuffle(request, operands, mask, members))
    }

    /// Lanes that one or two nodes already have.
    fn shuffled(&mut self, request: Request<'_>) -> Option<NodeId> {
        let graph = &self.graph;
        let is_ready = |&(id, _): &(NodeId, u32)| self.slp.precedes(graph.nodes[id].anchor, request.deadline);
        let pick = |scalar: &Value| graph.lane_of(scalar.as_inst()?).filter(is_ready);
        let picks: SmallVec<[_; 8]> = request.scalars.iter().map(pick).collect::<Option<_>>()?;
        let (sources, mask) = self.two_sources(&picks, |id| graph.nodes[id].ty)?;
        Some(self.push_shuffle(request, sources, mask, Insts::new()))
    }

    /// The sources and the mask of a shuffle, if the picks are from at most two vectors of one type.
    fn two_sources<T: Copy + PartialEq>(
        &self,
        picks: &[(T, u32)],
        type_of: impl Fn(T) -> Type,
    ) -> Option<(SmallVec<[T; 3]>, Mask)> {
        let first = picks[0].0;
        let second = picks.iter().map(|pick| pick.0).find(|&source| source != first);
        let lanes = self.slp.context.element_count(type_of(first)) as u32;
        let index = |&(source, lane): &(T, u32)| match source == first {
            true => Some(Some(lane)),
            false => (Some(source) == second && type_of(source) == type_of(first)).then_some(Some(lanes + lane)),
        };
        Some(([first].into_iter().chain(second).collect(), picks.iter().map(index).collect::<Option<_>>()?))
    }

    fn push_shuffle(
        &mut self,
        request: Request<'_>,
        operands: SmallVec<[NodeId; 3]>,
        mask: Mask,
        members: Insts,
    ) -> NodeId {
        let cost = self.slp.costs.shuffle(self.graph.nodes[operands[0]].ty, &mask);
        self.push(cost, Node { operands, members, ..self.node(Kind::Shuffle(mask), request) })
    }

    /// Scalars of which some are in several lanes.
    fn repeated(&mut self, request: Request<'_>) -> Option<NodeId> {
        let (mut distinct, mut mask) = (Scalars::new(), Mask::new());
        for &scalar in request.scalars {
            if !distinct.contains(&scalar) {
                distinct.push(scalar);
            }
            mask.push(distinct.iter().position(|&other| other == scalar).map(|lane| lane as u32));
        }
        if distinct.len() == mask.len() || !distinct.len().is_power_of_two() {
            return None;
        }
        let operands = smallvec![self.grow(Request { scalars: &distinct, ..request })];
        Some(self.push_shuffle(request, operands, mask, Insts::new()))
    }

    /// The node comes before those of its operands, which may lead back to it.
    fn phis(&mut self, request: Request<'_>) -> Option<NodeId> {
        let (slp, body) = (self.slp, self.slp.body());
        let members = slp.insts_of(request.scalars)?;
        let (anchor, block) = (members[0], body.block_of(members[0]));
        let is_pad = || body.first_non_phi(block).is_none_or(|first| body.op(first).is_pad());
        let predecessors = slp.cfg.predecessors(block);
        let is_plain = |(index, &from)| slp.cfg.is_reachable(from) && !predecessors[..index].contains(&from);
        if members.iter().any(|&phi| body.op(phi) != Op::Phi)
            || !slp.costs.is_lane_type(body[anchor].ty)
            || body[anchor].ty.is_pointer()
            || predecessors.len() > MAX_PREDECESSORS
            || !predecessors.iter().enumerate().all(is_plain)
            || is_pad()
        {
            return None;
        }
        let id = self.push(Cost::FREE, Node { members: members.clone(), anchor, ..self.node(Kind::Phi, request) });
        for (_, from) in body.incoming(anchor) {
            let value = |&phi: &Inst| body.incoming(phi).find(|&(_, own)| own == from).map(|(value, _)| value);
            let scalars: Scalars = members.iter().map(value).collect::<Option<_>>()?;
            let operand = self.add(&scalars, slp.branch_of(from)?);
            self.graph.nodes[id].operands.push(operand);
        }
        Some(id)
    }

    fn computed(&mut self, request: Request<'_>) -> Option<NodeId> {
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
    fn narrow(&mut self, request: Request<'_>, demand: Demand) -> Option<NodeId> {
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

pub fn is_splat(scalars: &[Value]) -> bool {
    scalars.iter().all(|&scalar| scalar == scalars[0])
}
