//! Seeds of horizontal reductions: trees of one associative operation, whose leaves make vectors.

use bezoar_ir::{BinaryOp, Body, Builder, Constant, Context, Flags, Inst, Op, Type, Value};
use bezoar_target::{Action, Cost};
use rustc_hash::FxHashSet;

use super::graph::NodeId;
use super::grow::Grower;
use super::plan::Plan;
use super::state::Vectoriser;
use crate::pass::vectorise::lanewise::{Lanewise, common_flags};
use crate::pass::vectorise::reduction::ReductionKind;
use crate::remarks::RemarkKind;

const MIN_LANES: usize = 4;
const MAX_STEPS: usize = 128;
/// How many registers a vector of leaves may take, so that narrower values further up still fill one.
const MAX_REGISTERS: u64 = 4;

struct Reduction {
    kind: ReductionKind,
    flags: Flags,
    /// Whether a step is a `select`, which stops the poison of its second operand.
    is_logical: bool,
    /// From the root on.
    steps: Vec<Inst>,
    leaves: Vec<Value>,
}

/// The kind and the operands of an instruction that may be reordered with others of its kind.
fn step_of(context: &Context, body: &Body, inst: Inst) -> Option<(ReductionKind, [Value; 2])> {
    match (body.op(inst), body.operands(inst)) {
        (Op::Select, &[first, second, otherwise]) if otherwise == Constant::FALSE.into() => {
            Some((ReductionKind::And, [first, second]))
        }
        (Op::Select, &[first, otherwise, second]) if otherwise == Constant::TRUE.into() => {
            Some((ReductionKind::Or, [first, second]))
        }
        (Op::Binary(_), &[first, second]) | (Op::Call(..), &[_, first, second]) => {
            let kind = ReductionKind::of(context, body, inst)?;
            kind.may_reorder(body[inst].flags).then_some((kind, [first, second]))
        }
        _ => None,
    }
}

/// A quick test of whether an instruction ends a reduction with enough leaves.
pub fn may_be_root(context: &Context, body: &Body, inst: Inst) -> bool {
    let ty = body[inst].ty;
    let is_like = |operand: &Value| {
        operand.as_inst().is_some_and(|own| body[own].ty == ty && (ty == Type::I1 || body.op(own) == body.op(inst)))
    };
    if ty == Type::VOID || !body.operands(inst).iter().any(is_like) {
        return false;
    }
    let Some((kind, operands)) = step_of(context, body, inst) else { return false };
    let inner =
        |value: Value| step_of(context, body, value.as_inst()?).filter(|step| step.0 == kind).map(|step| step.1);
    match operands.map(inner) {
        [Some(_), Some(_)] => true,
        [Some(next), None] | [None, Some(next)] => next.into_iter().any(|operand| inner(operand).is_some()),
        [None, None] => false,
    }
}

impl Vectoriser<'_, '_> {
    /// `roots` are in one block, and in order.
    pub fn vectorise_reductions(&mut self, roots: &[Inst]) {
        let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
        while let Some(root) = pending.pop() {
            if self.is_live(root)
                && !seen.contains(&root)
                && let Some(reduction) = self.reduction(root)
            {
                seen.extend(reduction.steps.iter().copied());
                // The leaves that are left may make a narrower vector.
                pending.extend(self.vectorise_reduction(&reduction));
            }
        }
    }

    fn reduction(&self, root: Inst) -> Option<Reduction> {
        let (context, body) = (self.context, self.body());
        let (kind, [left, right]) = step_of(context, body, root)?;
        let (mut steps, mut leaves, mut pending) = (vec![root], Vec::new(), vec![right, left]);
        while let Some(value) = pending.pop() {
            if let Some(inst) = value.as_inst().filter(|&inst| body.parent(inst) == body.parent(root))
                && let Some((_, [left, right])) = step_of(context, body, inst).filter(|step| step.0 == kind)
                && steps.len() < MAX_STEPS
                && self.has_one_use(inst)
            {
                steps.push(inst);
                pending.extend([right, left]);
            } else {
                leaves.push(value);
            }
        }
        let is_logical = steps.iter().any(|&step| body.op(step) == Op::Select);
        Some(Reduction { kind, flags: common_flags(body, &steps), is_logical, steps, leaves })
    }

    /// Returns the new root.
    fn vectorise_reduction(&mut self, reduction: &Reduction) -> Option<Inst> {
        let (body, root, leaves) = (self.body(), reduction.steps[0], &reduction.leaves);
        // Fields that are shifted into one word are cheap as they are.
        let is_shifted = |leaf: &Value| leaf.as_inst().is_some_and(|inst| body.op(inst) == Op::Binary(BinaryOp::Shl));
        if leaves.len() < MIN_LANES || (reduction.kind == ReductionKind::Or && leaves.iter().any(is_shifted)) {
            return None;
        }
        let mut classes = self.classes(leaves, |leaf| leaf);
        if classes.iter().all(|class| class.len() < MIN_LANES) {
            classes = vec![leaves.clone()];
            classes[0].sort_by_cached_key(|&leaf| self.signature(leaf).offset);
        }
        let widest = MAX_REGISTERS * u64::from(self.costs.vector_bits()) / self.context.bit_size(body[root].ty).max(32);
        let widths = (MIN_LANES.ilog2()..=widest.ilog2()).map(|power| 1 << power);
        let plans = widths.filter_map(|lanes| self.plan_reduction(reduction, &classes, lanes));
        let (plan, roots) = plans.max_by_key(|(plan, _)| plan.gain)?;
        let vectorised = leaves.len() - plan.graph.leftovers.len();
        if !plan.is_profitable() {
            let text = format_args!("a reduction of {vectorised} values is not vectorised: vectors would cost as much");
            self.remark(RemarkKind::Missed, root, text);
            return None;
        }
        self.remark(RemarkKind::Passed, root, format_args!("vectorised a reduction of {vectorised} values"));
        let mut total = None;
        self.carry_out(&plan, |slp, vectors| {
            let (vectors, scalars) = (roots.iter().map(|&id| vectors[id]), plan.graph.leftovers.iter().map(|it| it.0));
            total = slp.insert(root, |builder| reduction.build(builder, vectors, scalars));
            total.into_iter().for_each(|total| slp.replace_uses(root, total));
        });
        total?.as_inst()
    }

    /// The plan that makes vectors of `lanes` leaves, and the nodes of those vectors.
    fn plan_reduction(
        &self,
        reduction: &Reduction,
        classes: &[Vec<Value>],
        lanes: usize,
    ) -> Option<(Plan, Vec<NodeId>)> {
        let (body, root) = (self.body(), reduction.steps[0]);
        let (mut grower, mut roots, mut is_fused) =
            (Grower::new(self), Vec::new(), reduction.kind == ReductionKind::Add);
        grower.graph.consumed.clone_from(&reduction.steps);
        for leaves in classes.iter().flat_map(|class| class.chunks(lanes)) {
            if leaves.len() < lanes || !self.is_promising(leaves) {
                grower.graph.leftovers.extend(leaves.iter().map(|&leaf| (leaf, root)));
                continue;
            }
            let first = grower.graph.nodes.len();
            roots.push(grower.add(leaves, root));
            match self.costs.accumulation(body, leaves[0], lanes as u32) {
                Some(fused) if is_fused => grower.fuse(first, &fused, root),
                _ => is_fused = false,
            }
        }
        let step: Action = match reduction.kind.operation() {
            Lanewise::Op(op) => op.into(),
            Lanewise::Intrinsic(intrinsic) => intrinsic.into(),
        };
        let (scalar, more_vectors) = (body[root].ty, roots.len().checked_sub(1)? as u32);
        // A fused sum stays in one register, and its cost includes the additions.
        let in_register = self.costs.vector_bits() / self.context.bit_size(scalar) as u32;
        let ty = self.context.vector_type(scalar, if is_fused { in_register.min(lanes as u32) } else { lanes as u32 });
        let joining = if is_fused { Cost::FREE } else { self.costs.operation(step, ty, &[]) * more_vectors };
        let saving = self.costs.instruction(body, root) * (roots.len() * lanes - 1) as u32;
        let gain = saving - joining - self.costs.reduction(step, ty, reduction.flags);
        Some((self.plan(grower.graph, self.weighed(gain, root))?, roots))
    }
}

impl Reduction {
    fn build(
        &self,
        builder: &mut Builder<'_>,
        vectors: impl Iterator<Item = Value>,
        scalars: impl Iterator<Item = Value>,
    ) -> Option<Value> {
        let vector = self.combine(builder, vectors)?;
        let start = self.combine(builder, scalars);
        Some(self.kind.reduce(builder, self.flags, start, vector))
    }

    /// In another order a poison leaf may no longer be stopped by the one before it, so each is frozen.
    fn combine(&self, builder: &mut Builder<'_>, values: impl Iterator<Item = Value>) -> Option<Value> {
        values.fold(None, |total, value| {
            let value = if self.is_logical { builder.freeze(value) } else { value };
            Some(total.map_or(value, |total| self.kind.combine(builder, self.flags, total, value)))
        })
    }
}
