//! Decides what becomes of the members that are used outside a graph, and from that what the graph gains.

use bezoar_ir::{BinaryOp, Inst, Op, Value};
use bezoar_target::Cost;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Kind, Node};
use super::state::{Insts, Vectoriser};
use crate::pass::vectorise::lanewise::Lanewise;

/// A load that has to wait for earlier stores.
const STALL: Cost = Cost::of(6);
/// What a pair of integers must gain besides. Scalar instructions take memory and constants as operands, and more of
/// them run at once.
const INTEGER_PAIR: Cost = Cost::of(2);
/// How many independent scalar instructions run in the time of one dependent vector instruction.
const PARALLELISM: u32 = 3;
/// What a product of integer vectors takes longer than its cost says.
const PRODUCT_LATENCY: Cost = Cost::of(5);
/// A chain of up to this length overlaps with the code around it, unless the next iteration waits for it.
const HIDDEN_LATENCY: Cost = Cost::of(16);

pub struct Plan {
    pub graph: Graph,
    /// The members that are still computed as scalars.
    pub kept: FxHashSet<Inst>,
    /// The members that are extracted from their vectors, each with the instructions before which it is needed.
    pub extracted: FxHashMap<Inst, Insts>,
    pub gain: Cost,
}

impl Plan {
    pub fn is_profitable(&self) -> bool {
        self.gain >= Cost::ONE
    }

    /// Whether it would gain more if the users of its members became vectors too.
    pub fn is_shared(&self) -> bool {
        !self.kept.is_empty() || !self.extracted.is_empty()
    }
}

impl Vectoriser<'_, '_> {
    /// `seed_gain` is what replacing the consumed instructions gains. `None` if even the best case gains nothing.
    pub fn plan(&self, graph: Graph, seed_gain: Cost) -> Option<Plan> {
        let gain = seed_gain + graph.gain_from(0) - self.bias(&graph) - self.latency(&graph);
        if gain < Cost::ONE {
            return None;
        }
        let mut plan = Plan { graph, kept: FxHashSet::default(), extracted: FxHashMap::default(), gain };
        self.place_members(&mut plan);
        let graph = &plan.graph;
        let kept: Cost = plan.kept.iter().map(|&member| self.scalar_cost(member)).sum();
        let extracts: Cost =
            plan.extracted.iter().map(|(&member, sites)| self.extraction_cost(graph, member, sites)).sum();
        plan.gain -= kept + extracts;
        if plan.is_profitable() {
            plan.gain -= graph.nodes.iter().map(|node| self.spills(graph, node) + self.stall(graph, node)).sum();
        }
        Some(plan)
    }

    fn bias(&self, graph: &Graph) -> Cost {
        let is_integer_pair = |node: &&Node| {
            matches!(node.kind, Kind::Operation(_))
                && node.scalars.len() == 2
                && self.context.lane_type(node.ty).is_int()
        };
        graph.nodes.iter().find(is_integer_pair).map_or(Cost::FREE, |node| self.weighed(INTEGER_PAIR, node.anchor))
    }

    /// What a graph of integers takes beyond its cost, since its vectors wait for each other where the scalars of
    /// different lanes would not. That is so in the rounds of a hash. Floats are as slow either way.
    fn latency(&self, graph: &Graph) -> Cost {
        let nodes = &graph.nodes;
        let is_header =
            |node: &Node| matches!(node.kind, Kind::Phi) && self.loops.is_header(self.body().block_of(node.anchor));
        // The longest chain that ends in each node, and the longest that starts at a loop's phi.
        let mut chains = Vec::<(Cost, Option<Cost>)>::with_capacity(nodes.len());
        for node in nodes {
            // Only a phi comes before its operands.
            let operands = node.operands.iter().filter_map(|&operand| chains.get(operand));
            let (any, carried) = operands.fold((Cost::FREE, None), |most, own| (own.0.max(most.0), own.1.max(most.1)));
            let own = self.own_latency(node);
            chains
                .push((any + own, if is_header(node) { Some(Cost::FREE) } else { carried.map(|before| before + own) }));
        }
        let back_edges = nodes.iter().filter(|node| is_header(node)).flat_map(|phi| &phi.operands);
        let exposed =
            nodes.iter().zip(&chains).map(|(node, chain)| chain.0 - self.weighed(HIDDEN_LATENCY, node.anchor));
        let longest = back_edges.filter_map(|&id| chains[id].1).chain(exposed).max().unwrap_or_default();
        (longest * PARALLELISM - nodes.iter().map(|node| node.cost).sum()).max(Cost::FREE)
    }

    fn own_latency(&self, node: &Node) -> Cost {
        // The registers of a wide vector are worked on side by side.
        let cost = node.cost / self.costs.registers(node.ty);
        match &node.kind {
            _ if !self.context.lane_type(node.ty).is_int() => Cost::FREE,
            Kind::Operation(operation) if operation.main.0 == Lanewise::Op(Op::Binary(BinaryOp::Mul)) => {
                cost + self.weighed(PRODUCT_LATENCY, node.anchor)
            }
            Kind::Operation(_) | Kind::Resize { .. } | Kind::Shuffle(_) => cost,
            _ => Cost::FREE,
        }
    }

    /// A member that is needed before its vector is made has to be kept, and then its operands are needed too.
    fn place_members(&self, plan: &mut Plan) {
        let (body, graph) = (self.body(), &plan.graph);
        let mut needs: Vec<(Value, Option<Inst>)> =
            graph.leftovers.iter().map(|&(it, site)| (it, Some(site))).collect();
        for node in &graph.nodes {
            needs.extend(self.scalar_operands(node).iter().map(|&scalar| (scalar, Some(node.anchor))));
        }
        for member in graph.members().filter(|&member| !matches!(body.op(member), Op::Store(_))) {
            let Some(uses) = self.uses(member) else {
                needs.push((member.into(), None));
                continue;
            };
            let outside = uses.into_iter().filter(|it| !graph.is_member(it.user) && !graph.consumed.contains(&it.user));
            needs.extend(outside.map(|it| (member.into(), Some(self.site(it)))));
        }
        while let Some((value, site)) = needs.pop() {
            let Some(member) = value.as_inst().filter(|&it| graph.is_member(it) && !plan.kept.contains(&it)) else {
                continue;
            };
            if let Some(site) = site.filter(|&site| self.can_extract(graph, member, site)) {
                plan.extracted.entry(member).or_default().push(site);
                continue;
            }
            plan.extracted.remove(&member);
            plan.kept.insert(member);
            match body.op(member) {
                Op::Phi => needs.extend(body.incoming(member).map(|(value, from)| (value, body.last_inst(from)))),
                _ => needs.extend(body.operands(member).iter().map(|&operand| (operand, Some(member)))),
            }
        }
    }

    /// The scalars that a node's own code uses.
    fn scalar_operands<'n>(&'n self, node: &'n Node) -> &'n [Value] {
        match &node.kind {
            Kind::Gather => &node.scalars,
            Kind::Operation(operation) => operation.scalar_operand.as_slice(),
            Kind::Load => self.body().operands(self.addressed_member(node)),
            Kind::Store => &self.body().operands(node.members[0])[1..],
            _ => &[],
        }
    }

    /// The load whose pointer a vector load starts from: that of the first lane, unless it comes too late.
    pub fn addressed_member(&self, node: &Node) -> Inst {
        if self.precedes(node.anchor, node.members[0]) { node.anchor } else { node.members[0] }
    }

    /// Loading a scalar again is no dearer than extracting it.
    fn can_extract(&self, graph: &Graph, member: Inst, site: Inst) -> bool {
        let node = graph.lane_of(member).map(|(id, _)| &graph.nodes[id]);
        node.is_some_and(|node| !matches!(node.kind, Kind::Load) && self.precedes(node.anchor, site))
    }

    /// Whether a member is better extracted at each of the sites than beside its vector: all are outside its loop.
    pub fn extracts_late(&self, member: Inst, sites: &[Inst]) -> bool {
        sites.iter().all(|&site| self.depth(site) < self.depth(member) && !self.body().op(site).is_pad())
    }

    fn extraction_cost(&self, graph: &Graph, member: Inst, sites: &[Inst]) -> Cost {
        let Some((id, lane)) = graph.lane_of(member) else { return Cost::FREE };
        let cost = self.costs.extract(graph.nodes[id].ty, Some(lane));
        match self.extracts_late(member, sites) {
            true => sites.iter().map(|&site| self.weighed(cost, site)).sum(),
            false => self.weighed(cost, member),
        }
    }

    /// A call may keep integers in registers, but no vectors.
    fn spills(&self, graph: &Graph, user: &Node) -> Cost {
        let is_spilled = |operand: &&Node| {
            let is_constant = operand.scalars.iter().all(|scalar| scalar.as_constant().is_some());
            !is_constant
                && !self.context.lane_type(operand.ty).is_float()
                && self.order.has_call_between(self.function(), operand.anchor, user.anchor)
        };
        let spilled = user.operands.iter().map(|&id| &graph.nodes[id]).filter(is_spilled);
        spilled
            .map(|it| {
                self.weighed(self.costs.access(it.ty), it.anchor) + self.weighed(self.costs.access(it.ty), user.anchor)
            })
            .sum()
    }

    fn stall(&self, graph: &Graph, node: &Node) -> Cost {
        let lowest =
            if matches!(node.kind, Kind::Load) && !self.prefers_size { self.access(node.members[0]) } else { None };
        let stalls =
            lowest.is_some_and(|load| self.may_stall(&load, load.size * node.members.len() as i64, &graph.sunk));
        if stalls { self.weighed(STALL, node.anchor) } else { Cost::FREE }
    }
}
