//! How often a loop runs, from the counts of its exits.
//!
//! A *count* is the number of times that the loop goes back to its header, as an unsigned integer of the type that its test
//! compares. The *trip count* is one more, and may not fit that type. No count says that the loop gets that far: a call
//! may unwind or never return. If it does not, the values in a count may be poison, so freeze one before branching on it.

use std::rc::Rc;

use bezoar_ir::{AttachmentKind, AttributeKind, Block, Body, Inst, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::assumptions::Assumptions;
use super::exit_test::{ExitCount, ExitTest};
use super::expr::{Expr, Kind, Sign};
use super::{Memo, ScalarEvolution};
use crate::analysis::{Loop, LoopHints, cannot_be_poison, effects};

/// A loop with more exits is counted by its last ones alone.
const MAX_COUNTED_EXITS: usize = 32;
/// How many instructions in a row poison is followed through.
const MAX_POISON_DEPTH: u32 = 4;

#[derive(Default)]
pub(super) struct Counts {
    exits: Memo<Loop, Rc<[ExitCount]>>,
    constant_maxima: Memo<Loop, Option<u64>>,
}

impl ScalarEvolution<'_> {
    /// An entry for each exiting block, in reverse postorder. Only those that every iteration passes can have a count.
    pub fn exit_counts(&self, body: &Body, id: Loop) -> Rc<[ExitCount]> {
        if let Some(known) = self.counts.exits.get(id) {
            return known;
        }
        let mut exits: Vec<ExitCount> =
            self.exiting_blocks(id).map(|from| ExitCount { from, exact: None, maximum: None }).collect();
        self.nested(|| {
            // The latch's count comes first, as it may show that the values which the other exits test do not wrap.
            self.counts.exits.set(id, exits[..].into());
            for index in (0..exits.len()).rev().take(MAX_COUNTED_EXITS) {
                exits[index] = ExitTest::count(self, body, id, exits[index].from, exits.len() == 1, None);
                self.counts.exits.set(id, exits[..].into());
            }
            Some(())
        });
        exits.into()
    }

    /// The exact count of one exit.
    pub fn exit_count(&self, body: &Body, id: Loop, from: Block) -> Option<Expr> {
        self.exit_counts(body, id).iter().find(|exit| exit.from == from)?.exact
    }

    /// The same, if need be under more assumptions.
    pub fn exit_count_assuming(
        &self,
        body: &Body,
        id: Loop,
        from: Block,
        assumptions: &mut Assumptions,
    ) -> Option<Expr> {
        self.exit_count(body, id, from).or_else(|| {
            let (mut more, is_only_exit) = (assumptions.clone(), self.exit_counts(body, id).len() == 1);
            let count = ExitTest::count(self, body, id, from, is_only_exit, Some(&mut more)).exact?;
            *assumptions = more;
            Some(count)
        })
    }

    /// The count of the loop, if all its exits have one.
    pub fn backedge_count(&self, body: &Body, id: Loop) -> Option<Expr> {
        let counts: Option<Vec<Expr>> = self.exit_counts(body, id).iter().map(|exit| exit.exact).collect();
        counts?.into_iter().reduce(|first, second| self.sequential_min(first, second))
    }

    /// The least of the exits' maxima.
    pub fn max_backedge_count(&self, body: &Body, id: Loop) -> Option<Expr> {
        let exits = self.exit_counts(body, id);
        exits.iter().filter_map(|exit| exit.maximum).reduce(|first, second| self.sequential_min(first, second))
    }

    pub fn constant_max_backedge_count(&self, body: &Body, id: Loop) -> Option<u64> {
        self.counts.constant_maxima.answer(id, || {
            let greatest = |count| self.bounds(body, count, Sign::Unsigned, self.header(id)).1 as u64;
            self.exit_counts(body, id).iter().filter_map(|exit| exit.maximum).map(greatest).min()
        })
    }

    /// `count + 1` in another type. It wraps to zero only if that is no wider than the count's.
    pub fn trip_count(&self, body: &Body, id: Loop, count: Expr, ty: Type) -> Expr {
        self.add_constant(self.extend(body, count, Sign::Unsigned, ty, self.header(id)), 1)
    }

    /// A number that divides `count + 1`.
    pub fn trip_multiple(&self, count: Expr) -> u64 {
        let power_of_two = || 1 << self.known_bits(self.add_constant(count, 1)).zeros.trailing_ones().min(63);
        self.as_unsigned(count).and_then(|count| count.checked_add(1)).unwrap_or_else(power_of_two)
    }

    /// What a value of the loop is when the loop is left from this block.
    pub fn exit_value(&self, body: &Body, value: Value, id: Loop, from: Block) -> Option<Expr> {
        let expr = self.of_use(body, value, from)?;
        if self.any_part(expr, &|part| matches!(self.kind(part), Kind::Unknown(_)) && !self.is_invariant(part, id)) {
            return None; // the count is not worth working out
        }
        let count = self.exit_count(body, id, from)?;
        if self.known_bits(count).umin == 0 && self.may_have_poison_step(body, value, expr, id) {
            return None;
        }
        let width = self.width(expr).max(self.width(count));
        self.at_iteration(expr, id, self.extend(body, count, Sign::Unsigned, Type::int(width), self.header(id)))
    }

    /// Whether a step of a value's expression may be poison while the value, in the first iteration, is not. A closed
    /// form would then be poison too, although it multiplies that step by zero.
    pub fn may_have_poison_step(&self, body: &Body, value: Value, expr: Expr, id: Loop) -> bool {
        let first = self.at_iteration(expr, id, self.constant_like(expr, 0));
        self.any_part(expr, &|part| {
            let Kind::Unknown(source) = self.kind(part) else { return false };
            !first.is_some_and(|first| self.any_part(first, &|it| it == part))
                && !passes_poison_on(body, source, value, MAX_POISON_DEPTH)
                && !self.is_compared_before(body, source, self.header(id))
                && !cannot_be_poison(self.function(body), source)
        })
    }

    /// Whether the loop goes back to its header only a finite number of times. A cycle inside it may still never end.
    pub fn is_finite(&self, body: &Body, id: Loop) -> bool {
        self.must_end(body, id) || self.exit_counts(body, id).iter().any(|exit| exit.maximum.is_some())
    }

    /// Whether it would be undefined behaviour for the loop, or a cycle inside it, to run for ever, and whether it can
    /// only end by an exit.
    pub fn must_end(&self, body: &Body, id: Loop) -> bool {
        let is_unobservable = |inst: Inst| match body.op(inst) {
            Op::Store(access) => access.is_plain(),
            _ => effects::is_unobservable(self.context, body, inst),
        };
        self.must_progress(body, id)
            && self.blocks.of(id).iter().flat_map(|&block| body.insts(block)).all(is_unobservable)
    }

    fn must_progress(&self, body: &Body, id: Loop) -> bool {
        let loop_id = || body.attachment(body.terminator(self.shape(body, id)?.latch)?, AttachmentKind::LOOP);
        let is_own = self.shape(body, id).is_some_and(|shape| self.loops.innermost(shape.latch) == Some(id));
        self.function(body).attributes().has(AttributeKind::MustProgress)
            || (is_own && LoopHints::new(self.context, loop_id()).must_progress())
    }

    /// Whether each iteration gets to an exit or to the next one: no call in it fails to return, and it has no inner cycle.
    pub fn always_advances(&self, body: &Body, id: Loop) -> bool {
        let mut visited = FxHashSet::default();
        self.blocks.of(id).iter().all(|&block| {
            visited.insert(block);
            self.cfg.successors(block).iter().all(|next| *next == self.header(id) || !visited.contains(next))
                && body.insts(block).all(|inst| effects::always_continues(self.context, body, inst))
        })
    }

    fn exiting_blocks(&self, id: Loop) -> impl Iterator<Item = Block> {
        let leaves =
            move |block: &Block| self.cfg.successors(*block).iter().any(|&next| !self.loops.contains(id, next));
        self.blocks.of(id).iter().copied().filter(leaves)
    }

    /// The blocks that run exactly once in each iteration that goes back to the header, from the latch upwards.
    pub(super) fn blocks_before_latch(&self, body: &Body, id: Loop) -> impl Iterator<Item = Block> {
        let dominators =
            std::iter::successors(self.shape(body, id).map(|shape| shape.latch), |&it| self.dominators.immediate(it));
        dominators
            .take_while(move |&it| self.loops.contains(id, it))
            .filter(move |&it| self.loops.innermost(it) == Some(id))
    }
}

/// Whether `value` is poison whenever `source` is.
fn passes_poison_on(body: &Body, source: Value, value: Value, depth: u32) -> bool {
    let follows = |inst: Inst| {
        matches!(body.op(inst), Op::Binary(_) | Op::Cast(_) | Op::GetElementPtr { .. })
            && body.operands(inst).iter().any(|&operand| passes_poison_on(body, source, operand, depth - 1))
    };
    value == source || (depth > 0 && value.as_inst().is_some_and(follows))
}
