//! The SLP graph: the vectors that would replace bundles of scalars, each with its place and its cost.

use bezoar_ir::{Flags, Inst, Type, Value};
use bezoar_target::Cost;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::motion::SunkStores;
use super::state::{Insts, Scalars};
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::narrowing::Demand;

/// An index into [`Graph::nodes`].
pub type NodeId = usize;
pub type Mask = SmallVec<[Option<u32>; 8]>;

pub enum Kind {
    Store,
    Load,
    Phi,
    Operation(Operation),
    /// An extension or a truncation, or nothing if narrowing has given both sides one width.
    Resize {
        is_signed: bool,
    },
    /// Of one operand or of two.
    Shuffle(Mask),
    /// Inserts the scalars, which stay.
    Gather,
    /// A vector that the function already has.
    Existing(Value),
}

pub struct Operation {
    pub main: (Lanewise, Flags),
    pub alternate: Option<(Lanewise, Flags)>,
    /// Picks between the main result, and the alternate one or else the first operand.
    pub blend: Option<Mask>,
    /// The last operand, if it stays a scalar.
    pub scalar_operand: Option<Value>,
}

pub struct Node {
    pub kind: Kind,
    pub scalars: Scalars,
    /// If the lanes are narrower than the scalars.
    pub demand: Option<Demand>,
    /// The vector's type.
    pub ty: Type,
    pub operands: SmallVec<[NodeId; 3]>,
    /// The instructions that it replaces.
    pub members: Insts,
    /// The vector is made just before this instruction.
    pub anchor: Inst,
    /// Like all costs here, it is weighed by the depth of its loop.
    pub cost: Cost,
    /// The cost of the members that no earlier node has.
    pub saving: Cost,
}

impl Node {
    /// Whether it stands where its user needs it, and not among its members.
    pub fn is_floating(&self) -> bool {
        matches!(self.kind, Kind::Shuffle(_) | Kind::Gather | Kind::Existing(_))
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The first node that has each member.
    owners: FxHashMap<Inst, NodeId>,
    pub sunk: Vec<SunkStores>,
    /// The instructions of the seed that go with the members: the steps of a reduction, or a row of insertions.
    pub consumed: Vec<Inst>,
    /// The scalars that the seed's replacement needs, each with the instruction before which it does.
    pub leftovers: Vec<(Value, Inst)>,
}

impl Graph {
    pub fn push(&mut self, mut node: Node, scalar_cost: impl Fn(Inst) -> Cost) -> NodeId {
        let id = self.nodes.len();
        for &member in &node.members {
            self.owners.entry(member).or_insert_with(|| {
                node.saving += scalar_cost(member);
                id
            });
        }
        self.nodes.push(node);
        id
    }

    /// Drops the nodes from `first` on.
    pub fn truncate(&mut self, first: NodeId) {
        for member in self.nodes.drain(first..).flat_map(|node| node.members) {
            if self.owners.get(&member).is_some_and(|&owner| owner >= first) {
                self.owners.remove(&member);
            }
        }
    }

    /// What the nodes from `first` on would save, if no member had another use.
    pub fn gain_from(&self, first: NodeId) -> Cost {
        self.nodes[first..].iter().map(|node| node.saving - node.cost).sum()
    }

    pub fn is_member(&self, inst: Inst) -> bool {
        self.owners.contains_key(&inst)
    }

    /// Each member once, in a fixed order.
    pub fn members(&self) -> impl Iterator<Item = Inst> {
        let own = |(id, node): (NodeId, &'_ Node)| {
            let is_first = |&(index, member): &(usize, Inst)| {
                self.owners[&member] == id && !node.members[..index].contains(&member)
            };
            node.members.iter().copied().enumerate().filter(is_first).map(|(_, member)| member).collect::<Insts>()
        };
        self.nodes.iter().enumerate().flat_map(own)
    }

    /// The node and the lane that a member's value can be taken from.
    pub fn lane_of(&self, inst: Inst) -> Option<(NodeId, u32)> {
        let id = *self.owners.get(&inst)?;
        let node = &self.nodes[id];
        let lane = node.scalars.iter().position(|&scalar| scalar == inst.into())?;
        (!node.is_floating() && node.demand.is_none()).then_some((id, lane as u32))
    }
}
