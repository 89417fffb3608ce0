//! Seeds of vectors and aggregates that are built element by element.

use bezoar_ir::{Inst, Op, Value};
use bezoar_target::Cost;
use rustc_hash::FxHashSet;

use super::graph::Kind;
use super::grow::Grower;
use super::state::{Scalars, Vectoriser};
use crate::pass::vectorise::lanewise::is_lane_type;
use crate::remarks::RemarkKind;

const MAX_LANES: u64 = 64;

impl Vectoriser<'_, '_> {
    /// `insertions` are in one block, and in order.
    pub fn vectorise_insertions(&mut self, insertions: &[Inst]) {
        let mut seen = FxHashSet::default();
        for &last in insertions.iter().rev() {
            if !self.is_live(last) || seen.contains(&last) {
                continue;
            }
            let Some((row, scalars)) = self.row(last) else { continue };
            seen.extend(row.iter().copied());
            match self.body().op(last) {
                _ if !self.is_promising(&scalars) => {}
                Op::InsertElement => self.vectorise_row(row, &scalars),
                _ => self.vectorise_values(&scalars, last, "elements of an aggregate"),
            }
        }
    }

    /// The insertions that end with `last`, and the element that each lane is left with, if all are known.
    fn row(&self, last: Inst) -> Option<(Vec<Inst>, Scalars)> {
        let (context, body) = (self.context, self.body());
        let (count, lane) = (context.element_count(body[last].ty), self.type_of(body.operands(last)[1]));
        let is_fixed = !self.function().is_scalable(body[last].ty);
        if !(2..=MAX_LANES).contains(&count) || !count.is_power_of_two() || !is_lane_type(lane) || !is_fixed {
            return None;
        }
        let (mut row, mut lanes, mut rest) = (Vec::new(), vec![None; count as usize], Value::from(last));
        while let Some(inst) = rest.as_inst().filter(|&inst| body.op(inst) == body.op(last))
            && row.len() < lanes.len()
        {
            let &[earlier, element, index] = body.operands(inst) else { return None };
            lanes.get_mut(usize::try_from(context.as_u64(index)?).ok()?)?.get_or_insert(element);
            row.push(inst);
            rest = earlier;
        }
        let element = |(index, lane): (u64, Option<_>)| {
            lane.or_else(|| Some(context.element(rest.as_constant()?, index)?.into()))
        };
        let scalars: Scalars = (0..).zip(lanes).map(element).collect::<Option<_>>()?;
        scalars.iter().all(|&scalar| self.type_of(scalar) == lane).then_some((row, scalars))
    }

    fn vectorise_row(&mut self, row: Vec<Inst>, scalars: &Scalars) {
        let last = row[0];
        if !row[1..].iter().all(|&inner| self.has_one_use(inner)) {
            return;
        }
        let saving = row.iter().map(|&insertion| self.scalar_cost(insertion)).sum();
        let mut grower = Grower::new(self);
        grower.graph.consumed = row;
        let root = grower.add(scalars, last);
        let is_gathered = grower.graph.nodes.iter().all(|node| node.members.is_empty());
        if let Some(plan) = self.plan(grower.graph, saving).filter(|plan| plan.is_profitable() && !is_gathered) {
            self.remark(RemarkKind::Passed, last, format_args!("vectorised {} lanes of a vector", scalars.len()));
            self.carry_out(&plan, |slp, vectors| slp.replace_uses(last, vectors[root]));
        }
    }

    /// Computes in a vector some values that are then used as scalars. All are available before `deadline`.
    pub fn vectorise_values(&mut self, scalars: &[Value], deadline: Inst, what: &str) {
        let mut grower = Grower::new(self);
        let root = grower.add(scalars, deadline);
        if !matches!(grower.graph.nodes[root].kind, Kind::Operation(_) | Kind::Phi | Kind::Resize { .. }) {
            return;
        }
        let Some(plan) = self.plan(grower.graph, Cost::FREE).filter(|plan| plan.is_profitable()) else { return };
        self.remark(
            RemarkKind::Passed,
            plan.graph.nodes[root].anchor,
            format_args!("vectorised {} {what}", scalars.len()),
        );
        self.carry_out(&plan, |_, _| {});
    }
}
