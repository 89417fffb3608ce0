//! `lcssa`: builds loop-closed SSA form, in which a value leaves the loop that defines it only through a phi in an exit
//! block.
//!
//! Needs the loops and the dominators. Preserves the control-flow graph.

use bezoar_ir::{Block, Body, Builder, Context, Inst, Op, Type, Value};

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{Analyses, PreservedAnalyses, Use, Uses};
use crate::context::PassContext;
use crate::utility::ssa::SsaUpdater;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let mut closer =
        Closer { context: pass.context, analyses: &pass.analyses, uses: Uses::new(pass.body), body: pass.body };
    let mut changed = false;
    for loop_ in nest.canonical_loops() {
        let mut exits: Vec<_> = loop_.exits().map(|edge| edge.1).collect();
        exits.sort_unstable();
        exits.dedup();
        for inst in loop_.insts(closer.body).collect::<Vec<_>>() {
            changed |= closer.close(&loop_, &exits, inst);
        }
    }
    nest.preserve_cfg(changed)
}

struct Closer<'a> {
    context: &'a Context,
    analyses: &'a Analyses<'a>,
    body: &'a mut Body,
    uses: Uses,
}

impl Closer<'_> {
    /// Makes the uses of `inst` outside the loop go through phis in the exits. Says whether there were any.
    fn close(&mut self, loop_: &CanonicalLoop<'_>, exits: &[Block], inst: Inst) -> bool {
        let Self { context, analyses, ref mut body, ref mut uses } = *self;
        let ty = body[inst].ty;
        if ty == Type::TOKEN || matches!(body.op(inst), Op::Alloca { .. }) {
            return false;
        }
        let is_outside = |site: &Use| !loop_.contains(site.block(body)) && loop_.cfg.is_reachable(site.block(body));
        let mut outside: Vec<Use> = uses.of(inst).filter(is_outside).collect();
        if outside.is_empty() {
            return false;
        }
        // The result of an `invoke` is only defined in its normal successor.
        let defined =
            if body.op(inst).is_terminator() { body.successors(body.block_of(inst)).next() } else { body.parent(inst) };
        let mut phis: Vec<Inst> = Vec::new();
        for &exit in exits.iter().filter(|&&exit| defined.is_some_and(|block| loop_.dominators.dominates(block, exit)))
        {
            let first = body.first_inst(exit).expect("a block has a terminator");
            let incoming: Vec<_> = loop_.cfg.predecessors(exit).iter().map(|&from| (Value::from(inst), from)).collect();
            phis.push(Builder::before(context, body, first).phi(ty, &incoming));
        }
        if phis.is_empty() {
            return false;
        }
        phis.iter().for_each(|&phi| uses.add(body, phi));
        outside.extend(uses.of(inst).filter(|site| phis.contains(&site.user) && !loop_.contains(site.block(body))));
        let mut ssa = SsaUpdater::new(context, analyses, body);
        ssa.begin(ty, context.poison(ty).into(), phis.iter().map(|&phi| (body.block_of(phi), phi.into())));
        for site in outside {
            let known = ssa.phis().len();
            let value = ssa.at_end(body, site.block(body));
            ssa.phis()[known..].iter().for_each(|&phi| uses.add(body, phi));
            uses.set(body, site, value);
        }
        true
    }
}
