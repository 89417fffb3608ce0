//! Hoists the instructions that both arms of a branch start with, and sinks the stores that both end with.

use bezoar_ir::*;

use super::Simplifier;
use crate::analysis::effects;
use crate::utility::{debug, edges, merge};

/// How many instructions a store may pass on its way down.
const MAX_PASSED: usize = 4;

impl Simplifier<'_> {
    /// An instruction that both arms start with runs before the branch.
    pub(super) fn hoist_common_inst(&mut self, head: Block, branch: Inst) -> bool {
        let sides = self.targets(branch);
        if !self.hoists || !sides.iter().all(|&side| self.belongs_to(side, head)) {
            return false;
        }
        let [Some(first), Some(second)] = sides.map(|side| self.body.first_inst(side)) else { return false };
        [first, second].into_iter().for_each(|inst| self.replacements.apply_to(self.body, inst));
        let context = self.context;
        let op = self.body.op(first);
        if op.is_terminator() || matches!(op, Op::Phi | Op::Alloca { .. } | Op::Call(_, TailKind::MustTail)) {
            return false; // it has to stay in its block
        }
        if self.body.intrinsic(context, first) == Some(Intrinsic::ExperimentalDeoptimize) {
            return false; // its `ret` has to follow it
        }
        let forbids_merging =
            |call: Call<'_>| call.has(context, AttributeKind::NoMerge) || call.has(context, AttributeKind::Convergent);
        if self.body.as_call(context, first).is_some_and(forbids_merging) {
            return false;
        }
        if self.body.operands(first) != self.body.operands(second)
            || !merge::is_same_operation(context, self.body, first, second)
        {
            return false;
        }
        self.merge_before(first, second, branch);
        self.replace(second, first.into());
        true
    }

    /// Stores to one address that both arms end with become one after them, which may leave only values to choose from.
    pub(super) fn sink_common_stores(&mut self, head: Block, branch: Inst) -> bool {
        if !self.sinks {
            return false;
        }
        let sides = self.targets(branch);
        let [Some(join), Some(other)] = sides.map(|side| self.beyond(side, head)) else {
            return false;
        };
        let [Some(first), Some(second)] = sides.map(|side| self.last_store(side)) else { return false };
        let [[if_true, pointer], [if_false, other_pointer]] = [first, second].map(|it| self.body.first_operands(it));
        let ty = self.function().type_of(if_true);
        let are_alike = pointer == other_pointer
            && ty == self.function().type_of(if_false)
            && merge::is_same_operation(self.context, self.body, first, second);
        let is_diamond = join == other && join != head && self.predecessors[join].len() == 2;
        if !is_diamond || !are_alike {
            return false;
        }
        let Some(next) = edges::insertion_point(self.body, join) else {
            return false;
        };
        let phi = Builder::before(self.context, self.body, next).phi(ty, &[(if_true, sides[0]), (if_false, sides[1])]);
        self.uses[phi] = 1;
        self.body.operands_mut(first)[0] = phi.into();
        self.merge_before(first, second, next);
        self.body.remove_inst(second);
        true
    }

    /// A plain store of a scalar, after which the block only computes.
    fn last_store(&mut self, block: Block) -> Option<Inst> {
        let insts = self.body.insts_backwards(block).skip(1);
        let store = insts.take(MAX_PASSED + 1).find(|&inst| !effects::is_arithmetic(self.body.op(inst)))?;
        self.replacements.apply_to(self.body, store);
        let is_plain = matches!(self.body.op(store), Op::Store(access) if access.is_plain());
        (is_plain && !self.function().type_of(self.body.operands(store)[0]).is_composite()).then_some(store)
    }

    /// Puts `kept` before `next`, where it stands for `other` too.
    fn merge_before(&mut self, kept: Inst, other: Inst, next: Inst) {
        self.body.remove_inst(kept);
        self.body.insert_before(next, kept);
        merge::intersect(self.context, self.body, kept, other);
        let location = self.body.location(kept).map(|location| debug::without_line(self.context, location));
        self.body.set_location(kept, location);
    }
}
