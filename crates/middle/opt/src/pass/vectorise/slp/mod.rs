//! `slp-vectorizer`: turns like scalar operations in straight-line code into vector ones.
//!
//! This is bottom-up SLP (Rosen, Nuzman and Zaks, 2007), after the superword-level parallelism of Larsen and
//! Amarasinghe (2000). A seed is a bundle of scalars that would make a vector: consecutive stores, the leaves of a
//! reduction, the elements of a vector or an aggregate, or phis. A graph grows from it through the operands, and
//! replaces the scalars if the target's costs say so.
//!
//! There is no scheduler. Each vector stands where the last of its scalars did, so only loads and stores move past
//! anything that matters, and a scalar that is needed before then stays as it is.
//!
//! Needs loops, and at times alias analysis. Preserves the control-flow graph, and leaves no dead code.

mod addresses;
mod bundle;
mod emit;
mod graph;
mod grow;
mod insertions;
mod merge;
mod motion;
mod order;
mod phis;
mod plan;
mod reductions;
mod state;
mod stores;

use std::ops::Range;

use bezoar_ir::{AttributeKind, Block, Inst, Op};

use self::state::Vectoriser;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    // A collector cannot see the pointers in a vector.
    if pass.has_attribute(AttributeKind::NoImplicitFloat) || pass.properties.garbage_collector.is_some() {
        return PreservedAnalyses::all();
    }
    let mut seeds = Seeds::default();
    for &block in pass.analysis::<Cfg>().reverse_postorder() {
        seeds.add_block(pass.function(), block);
    }
    if seeds.list.is_empty() {
        return PreservedAnalyses::all();
    }
    let costs = pass.costs();
    if costs.vector_bits() == 0 {
        return PreservedAnalyses::all();
    }
    let mut vectoriser = Vectoriser::new(pass, costs, &seeds.stores);
    // Later code goes first, since its graphs reach back into earlier code.
    for seed in seeds.list.iter().rev() {
        match seed {
            Seed::Phis(block) => vectoriser.vectorise_phis(*block),
            Seed::Reductions(roots) => vectoriser.vectorise_reductions(roots),
            Seed::Insertions(insertions) => vectoriser.vectorise_insertions(insertions),
            Seed::Stores(range) => vectoriser.vectorise_stores(&seeds.stores[range.clone()]),
        }
    }
    PreservedAnalyses::only::<Cfg>().if_changed(vectoriser.is_changed)
}

/// Instructions of one block that may hold seeds.
enum Seed {
    Phis(Block),
    Reductions(Vec<Inst>),
    Insertions(Vec<Inst>),
    /// Some of [`Seeds::stores`], with no call between them.
    Stores(Range<usize>),
}

#[derive(Default)]
struct Seeds {
    list: Vec<Seed>,
    /// All plain stores.
    stores: Vec<Inst>,
}

impl Seeds {
    fn add_block(&mut self, function: FunctionRef<'_>, block: Block) {
        let FunctionRef { context, body, .. } = function;
        let (mut roots, mut insertions, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        let (mut start, mut phis) = (self.stores.len(), 0);
        for inst in body.insts(block) {
            let ty = body[inst].ty;
            match body.op(inst) {
                Op::Store(access) if access.is_plain() => self.stores.push(inst),
                // Two floats are enough, or four integers.
                Op::Phi => phis += 2 * u32::from(ty.is_float()) + u32::from(ty.is_int()),
                Op::InsertElement => insertions.push(inst),
                Op::InsertValue
                    if function.type_of(body.operands(inst)[1]).is_float() || context.element_count(ty) >= 4 =>
                {
                    insertions.push(inst);
                }
                op if op.is_terminator() || (op.call_site().is_some() && function.intrinsic(inst).is_none()) => {
                    if self.stores.len() > start + 1 {
                        rows.push(Seed::Stores(start..self.stores.len()));
                    }
                    start = self.stores.len();
                }
                Op::Binary(_) | Op::Select | Op::Call(..) if reductions::may_be_root(context, body, inst) => {
                    roots.push(inst)
                }
                _ => {}
            }
        }
        self.list.extend((phis >= 4).then_some(Seed::Phis(block)));
        self.list.extend((!roots.is_empty()).then_some(Seed::Reductions(roots)));
        self.list.extend((insertions.len() > 1).then_some(Seed::Insertions(insertions)));
        self.list.append(&mut rows);
    }
}
