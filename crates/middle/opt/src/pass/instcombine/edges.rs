//! What the walk learns about edges: which are never taken, and what a phi's inputs are on each.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use crate::utility::edges;

/// The most predecessors of a block whose phis learn from the edges.
const MAX_EDGES: usize = 32;

/// Where a block may go.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Exit {
    #[default]
    Anywhere,
    Only(Block),
    /// The block is never entered.
    Never,
}

impl Combiner<'_> {
    fn is_taken(&self, from: Block, to: Block) -> bool {
        self.exits[from] == Exit::Anywhere || self.exits[from] == Exit::Only(to)
    }

    /// Such a block is not worth simplifying. Nor is it safe to simplify those that it dominates.
    pub(super) fn is_never_entered(&self, block: Block) -> bool {
        let Some(above) = self.dominators.immediate(block) else { return false };
        let is_entrance = |&from: &Block| self.is_taken(from, block) && !self.dominators.dominates(block, from);
        !self.exits.is_empty()
            && (self.exits[above] == Exit::Never || !self.cfg.predecessors(block).iter().any(is_entrance))
    }

    /// Makes a phi's inputs poison on the edges that are never taken.
    pub(super) fn drop_dead_inputs(&mut self, phi: Inst) {
        if self.exits.is_empty() {
            return;
        }
        let block = self.body.block_of(phi);
        for index in (0..self.body.operands(phi).len()).step_by(2) {
            if self.body.operands(phi)[index + 1].as_block().is_some_and(|from| !self.is_taken(from, block)) {
                let poison = self.context.poison(self.body[phi].ty).into();
                if self.body.operands(phi)[index] != poison {
                    self.set_operand(phi, index, poison);
                }
            }
        }
    }

    /// Follows the edges out of a block that has been simplified.
    pub(super) fn leave(&mut self, block: Block) {
        if let Some(target) = edges::constant_target(self.context, self.body, edges::terminator(self.body, block)) {
            self.exits[block] = Exit::Only(target);
        }
        let cfg = self.cfg;
        for &to in cfg.successors(block) {
            if self.is_taken(block, to) && cfg.predecessors(to).len() <= MAX_EDGES && edges::has_phis(self.body, to) {
                self.pass_inputs(block, to);
            }
        }
    }

    fn pass_inputs(&mut self, from: Block, to: Block) {
        let mut inputs = SmallVec::<[(Inst, usize); 8]>::new();
        for phi in self.body.phis(to) {
            let entries = self.body.incoming(phi).enumerate();
            let own = entries.filter(|&(_, (value, block))| block == from && value.as_constant().is_none());
            inputs.extend(own.map(|(entry, _)| (phi, 2 * entry)));
        }
        if inputs.is_empty() {
            return;
        }
        let mark = self.facts.checkpoint();
        self.with_facts(|facts, function| facts.assume_edge(function, from, to));
        for (phi, index) in inputs {
            // A phi goes with a `select` that was its only user.
            if self.body.parent(phi).is_none() {
                continue;
            }
            let input = self.replacements.resolve(self.body.operands(phi)[index]);
            self.body.operands_mut(phi)[index] = input;
            let arm = self.facts.chosen_arm(self.function(), input);
            self.facts.pass_on_edge(arm, from, to);
            if arm != input {
                let arm = self.share(arm);
                self.set_operand(phi, index, arm);
            }
        }
        self.facts.roll_back(mark);
    }
}
