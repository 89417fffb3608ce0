//! Grows a graph from its seeds towards their operands, for as long as that is cheaper than gathering them.

use bezoar_ir::{ConstantKind, Inst, Op, Type, Value};
use bezoar_target::{Cost, Fused};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Kind, Node, NodeId};
use super::motion::SunkStores;
use super::state::{Insts, Scalars, Vectoriser};
use crate::pass::vectorise::lanewise::is_lane_type;
use crate::pass::vectorise::narrowing::Demand;

mod loads;
mod operations;
mod shuffles;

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

    /// A node that meets the request. A gather moves up to the earliest of its users, but not past its scalars: a row of
    /// loads may be asked for although some of them come later.
    fn reuse(&mut self, Request { scalars, demand, deadline }: Request<'_>) -> Option<NodeId> {
        let (slp, body) = (self.slp, self.slp.body());
        let is_equal = |node: &Node| *node.scalars == *scalars && node.demand == demand;
        let are_ready = || scalars.iter().filter_map(|it| it.as_inst()).all(|inst| slp.precedes(inst, deadline));
        for (id, node) in self.graph.nodes.iter_mut().enumerate().filter(|(_, node)| is_equal(node)) {
            match node.kind {
                Kind::Store => {}
                _ if node.anchor == deadline || slp.precedes(node.anchor, deadline) => return Some(id),
                Kind::Gather if body.parent(node.anchor) == body.parent(deadline) && are_ready() => {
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
            Self::column,
            Self::repeated,
            Self::phis,
            Self::computed,
        ];
        ways.into_iter().find_map(|way| {
            self.graph.truncate(first);
            way(self, request)
        })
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
}

pub fn is_splat(scalars: &[Value]) -> bool {
    scalars.iter().all(|&scalar| scalar == scalars[0])
}
