//! Removes counters that another one can stand in for.

use std::cell::OnceCell;

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::{Counter, Rewriter};
use crate::analysis::evolution::Sign;
use crate::analysis::{CanonicalLoop, LoopNest, count_uses};
use crate::utility::edges;

/// What the bound of a new exit test may cost.
const BUDGET: u32 = 3;

/// Keeps one of the phis with the same start and step, and returns how many went. Value numbering merges the steps.
pub(super) fn merge_equal(body: &mut Body, nest: &LoopNest) -> usize {
    let mut replacements = Replacements::default();
    let mut merged = Vec::new();
    for loop_ in nest.canonical_loops() {
        let mut first_of = FxHashMap::default();
        for phi in body.phis(loop_.header).collect::<Vec<_>>() {
            let Some(next) = loop_.latch.and_then(|latch| edges::incoming_value(body, phi, latch).as_inst()) else {
                continue;
            };
            let (op @ (Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::GetElementPtr { .. }), &[from, step]) =
                (body.op(next), body.operands(next))
            else {
                continue;
            };
            if from != phi.into() || !loop_.is_invariant(body, step) {
                continue;
            }
            let start = edges::incoming_value(body, phi, loop_.preheader);
            let (kept, kept_next) = *first_of.entry((start, op, step)).or_insert((phi, next));
            if kept != phi {
                body[kept_next].flags = body[kept_next].flags & body[next].flags;
                replacements.insert(phi, kept.into());
                merged.push(phi);
            }
        }
    }
    merged.iter().for_each(|&phi| body.remove_inst(phi));
    replacements.apply(body);
    merged.len()
}

impl Rewriter<'_> {
    /// If a counter only serves the test in the latch, as in Fortran's loops, tests another against its last value.
    pub(super) fn replace_exit_counter(
        &mut self,
        loop_: &CanonicalLoop<'_>,
        use_counts: &OnceCell<SideTable<Inst, u32>>,
    ) -> Option<()> {
        let (evolution, latch) = (self.evolution, loop_.latch?);
        let (branch, condition, stays_if) = self.exit_branch(loop_, latch)?;
        let compare = condition.as_inst().filter(|&it| matches!(self.body.op(it), Op::ICmp(_)))?;
        let mut counters = self.counters(loop_);
        counters.retain(|counter| !self.is_replaced(counter.phi.into()));
        let tested = self.body.operands(compare)[0];
        let old =
            counters.swap_remove(counters.iter().position(|it| [it.phi.into(), it.next.into()].contains(&tested))?);
        counters.extend(&self.wide_counters[loop_.id]);
        counters.retain(|&counter| self.can_end_loop(counter));
        if counters.is_empty() || self.is_replaced(condition) {
            return None;
        }
        let uses = use_counts.get_or_init(|| count_uses(self.body));
        if uses[compare] != 1 || uses[old.phi] + uses[old.next] != 3 {
            return None;
        }
        let count = evolution.exit_count(self.body, loop_.id, latch)?;
        let new =
            counters.into_iter().find(|counter| evolution.width(counter.affine.step) >= evolution.width(count))?;
        let stepped = evolution.recurrence(loop_.id, evolution.add(new.affine.start, new.affine.step), new.affine.step);
        let wide_count = evolution.extend(self.body, count, Sign::Unsigned, evolution.type_of(stepped), loop_.header);
        let last = evolution.at_iteration(stepped, loop_.id, wide_count)?;
        if self.expander.cost(self.body, &[last], loop_.preheader) > BUDGET {
            return None;
        }
        // Poison in the counter's last value has been harmless so far.
        let rises = evolution.as_constant(new.affine.step) == Some(1);
        let is_true = |sign: Sign| {
            let own = evolution.recurrence(loop_.id, new.affine.start, new.affine.step);
            (rises || sign == Sign::Signed) && evolution.can_step_once_more(self.body, own, sign)
        };
        let unproved = Sign::BOTH.into_iter().filter(|&sign| !is_true(sign)).map(Sign::flag).collect();
        self.edits.dropped_flags.push((new.next, unproved));
        let bound = self.expand(last, edges::terminator(self.body, loop_.preheader));
        let predicate = if stays_if { IntPredicate::Ne } else { IntPredicate::Eq };
        let test = self.builder(branch).icmp(predicate, new.next.into(), bound);
        self.edits.set_condition(branch, test);
        self.statistics.add("exit tests moved to another counter", 1);
        Some(())
    }

    /// Whether a counter starts as a number, and takes each value of its type before it takes one again.
    fn can_end_loop(&self, Counter { phi, next, affine }: Counter) -> bool {
        let is_number = |value: Value| self.context.as_i64(value).is_some();
        self.body.op(next) == Op::Binary(BinaryOp::Add)
            && matches!(*self.body.operands(next), [from, step] if from == phi.into() && is_number(step))
            && matches!(self.evolution.as_constant(affine.step), Some(1 | -1))
            && self.body.incoming(phi).any(|(start, _)| is_number(start))
    }
}
