//! The nodes for scalars that are in the lanes of vectors already.

use bezoar_ir::{Op, Type, Value};
use bezoar_target::Cost;
use smallvec::{SmallVec, smallvec};

use super::{Grower, Request};
use crate::pass::vectorise::slp::graph::{Kind, Mask, Node, NodeId};
use crate::pass::vectorise::slp::state::{Insts, Scalars};

impl Grower<'_, '_, '_> {
    /// A vector that an earlier graph has made.
    pub(super) fn existing(&mut self, request: Request<'_>) -> Option<NodeId> {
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
    pub(super) fn extracted(&mut self, request: Request<'_>) -> Option<NodeId> {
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
    pub(super) fn shuffled(&mut self, request: Request<'_>) -> Option<NodeId> {
        let graph = &self.graph;
        let is_ready = |&(id, _): &(NodeId, u32)| self.slp.precedes(graph.nodes[id].anchor, request.deadline);
        let pick = |scalar: &Value| graph.lane_of(scalar.as_inst()?).filter(is_ready);
        let picks: SmallVec<[_; 8]> = request.scalars.iter().map(pick).collect::<Option<_>>()?;
        let (sources, mask) = self.two_sources(&picks, |id| graph.nodes[id].ty)?;
        Some(self.push_shuffle(request, sources, mask, Insts::new()))
    }

    /// The sources and the mask of a shuffle, if the picks are from at most two vectors of one type.
    pub(super) fn two_sources<T: Copy + PartialEq>(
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

    pub(super) fn push_shuffle(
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
    pub(super) fn repeated(&mut self, request: Request<'_>) -> Option<NodeId> {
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
}
