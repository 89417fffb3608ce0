//! `indvars`: simplifies what depends on a loop's counters, by scalar evolution.
//!
//! It merges counters that count alike, decides comparisons and bounds checks, computes the values that are used after a
//! loop in closed form, widens narrow counters to the width of an index, and drops a counter that only serves the exit
//! test.
//!
//! Needs the loops. Preserves the control-flow graph, unless it has decided a branch.

mod counters;
mod exits;
mod simplify;
mod widen;

use bezoar_ir::*;

use crate::analysis::evolution::{Affine, Expr, Kind, ScalarEvolution};
use crate::analysis::{CanonicalLoop, Cfg, LiveOuts, Loop, LoopNest, PreservedAnalyses, Use};
use crate::context::{Counters, PassContext};
use crate::pass::dce;
use crate::utility::edges;
use crate::utility::expander::Expander;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let merged = counters::merge_equal(pass.body, &nest);
    pass.counters.add("counters merged", merged);
    let (evolution, prefers_size) = (pass.scalar_evolution(), pass.prefers_size());
    let inst_count = pass.body.inst_id_count();
    let mut rewriter = Rewriter {
        context: pass.context,
        body: pass.body,
        evolution: &evolution,
        expander: Expander::new(&evolution),
        prefers_size,
        wide_counters: SideTable::default(),
        edits: Edits::default(),
        statistics: &mut pass.counters,
    };
    rewriter.rewrite(&nest);
    let edits = rewriter.edits;
    let (has_edits, has_new_flags) = (!edits.is_empty() || pass.body.inst_id_count() > inst_count, edits.has_new_flags);
    if has_edits && edits.apply(pass.context, pass.body, &nest) {
        return PreservedAnalyses::none();
    }
    nest.preserve_cfg(has_edits || has_new_flags || merged > 0)
}

/// A phi that each iteration adds the same to.
#[derive(Clone, Copy)]
struct Counter {
    phi: Inst,
    next: Inst,
    affine: Affine,
}

/// The changes that have to wait until scalar evolution has answered its last question.
#[derive(Default)]
struct Edits {
    replacements: Replacements,
    operands: Vec<(Use, Value)>,
    dropped_flags: Vec<(Inst, Flags)>,
    /// Flags are added at once, as they only state what is true.
    has_new_flags: bool,
}

impl Edits {
    fn is_empty(&self) -> bool {
        self.replacements.is_empty() && self.operands.is_empty()
    }

    fn set_condition(&mut self, branch: Inst, condition: Value) {
        self.operands.push((Use { user: branch, index: 0 }, condition));
    }

    /// Also removes what is then dead. Says whether that includes an edge.
    fn apply(self, context: &Context, body: &mut Body, nest: &LoopNest) -> bool {
        self.operands.into_iter().for_each(|(site, value)| body.operands_mut(site.user)[site.index as usize] = value);
        self.dropped_flags.into_iter().for_each(|(inst, flags)| body[inst].flags.remove(flags));
        self.replacements.apply(body);
        let mut has_lost_edges = false;
        for &block in nest.cfg.reverse_postorder().iter().filter(|&&block| nest.loops.depth(block) > 0) {
            if let Some(target) = edges::constant_target(context, body, edges::terminator(body, block)) {
                edges::make_branch(body, block, target);
                has_lost_edges = true;
            }
        }
        if has_lost_edges {
            edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
        }
        dce::sweep(context, body);
        has_lost_edges
    }
}

struct Rewriter<'a> {
    context: &'a Context,
    body: &'a mut Body,
    evolution: &'a ScalarEvolution<'a>,
    expander: Expander<'a>,
    prefers_size: bool,
    /// The counters that have been added to each loop.
    wide_counters: SideTable<Loop, Vec<Counter>>,
    edits: Edits,
    statistics: &'a mut Counters,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, nest: &LoopNest) {
        let counted: Vec<CanonicalLoop<'_>> =
            nest.canonical_loops().filter(|loop_| self.has_recurrence(loop_)).collect();
        if counted.is_empty() {
            return;
        }
        let mut is_counted = Table::<Loop, bool>::filled(false, nest.loops.loops.len());
        counted.iter().for_each(|loop_| is_counted[loop_.id] = true);
        for (id, data) in nest.loops.loops.iter().rev() {
            is_counted[id] |= data.parent.is_some_and(|parent| is_counted[parent]);
        }
        let blocks = nest
            .cfg
            .reverse_postorder()
            .iter()
            .filter(|&&it| nest.loops.innermost(it).is_some_and(|id| is_counted[id]));
        let insts: Vec<Inst> = blocks.flat_map(|&block| self.body.insts(block)).collect();
        let (live_outs, use_counts) = (LiveOuts::new(self.body, nest), std::cell::OnceCell::new());

        insts.iter().for_each(|&inst| self.simplify(inst));
        counted.iter().for_each(|loop_| self.simplify_increments(loop_));
        counted.iter().for_each(|loop_| self.rewrite_exits(loop_, &live_outs));
        self.widen(&insts);
        counted.iter().for_each(|loop_| _ = self.replace_exit_counter(loop_, &use_counts));
    }

    fn has_recurrence(&self, loop_: &CanonicalLoop<'_>) -> bool {
        let is_recurrence = |expr| self.evolution.kind(expr) == Kind::Recurrence(loop_.id);
        self.body.phis(loop_.header).any(|phi| self.evolution.of(self.body, phi).is_some_and(is_recurrence))
    }

    /// The counters that the loop came with.
    fn counters(&self, loop_: &CanonicalLoop<'_>) -> Vec<Counter> {
        let Self { evolution, ref body, .. } = *self;
        let counter = |phi: Inst| {
            let expr = evolution.of(body, phi).filter(|&expr| evolution.kind(expr) == Kind::Recurrence(loop_.id))?;
            Some(Counter {
                phi,
                next: evolution.start_and_next(body, phi)?.2.as_inst()?,
                affine: evolution.affine(expr, loop_.id)?,
            })
        };
        let is_original = |phi: &Inst| self.wide_counters[loop_.id].iter().all(|wide| wide.phi != *phi);
        body.phis(loop_.header).filter(is_original).filter_map(counter).collect()
    }

    fn holds_recurrence(&self, expr: Expr) -> bool {
        self.evolution.innermost_loop(expr).is_some()
    }

    fn builder(&mut self, before: Inst) -> Builder<'_> {
        Builder::before(self.context, self.body, before)
    }

    fn expand(&mut self, expr: Expr, before: Inst) -> Value {
        self.expander.expand(&mut Builder::before(self.context, self.body, before), expr)
    }

    fn replace(&mut self, inst: Inst, value: Value, what: &'static str) {
        self.edits.replacements.insert(inst, value);
        self.statistics.add(what, 1);
    }

    fn is_replaced(&mut self, value: Value) -> bool {
        self.edits.replacements.resolve(value) != value
    }

    /// The branch that ends a block, its condition, and the value of that with which the loop goes on.
    fn exit_branch(&self, loop_: &CanonicalLoop<'_>, from: Block) -> Option<(Inst, Value, bool)> {
        let branch = edges::terminator(self.body, from);
        let (Op::CondBr, &[condition, if_true, _]) = (self.body.op(branch), self.body.operands(branch)) else {
            return None;
        };
        Some((branch, condition, loop_.contains(if_true.as_block()?)))
    }
}
