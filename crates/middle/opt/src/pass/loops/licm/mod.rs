//! `licm`: loop-invariant code motion. It has four steps:
//!
//! 1. [`sink`] moves what is only needed after a loop to its exit.
//! 2. [`hoist`] moves invariant instructions to the preheader.
//! 3. [`reassociate`] gathers the invariant parts of sums, products and addresses, and hoists those.
//! 4. [`promote`] holds a location that a loop keeps loading and storing in a register.
//!
//! Needs the loops, and alias analysis and memory SSA if a loop accesses an invariant address. If it adds blocks it
//! drops the analyses, and so always leaves a current control-flow graph.

mod entry;
mod hoist;
mod promote;
mod reassociate;
mod sink;

use std::cell::OnceCell;
use std::rc::Rc;

use bezoar_ir::{AttributeKind, Body, Context, Global, Type};
use bezoar_target::AddressMode;

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::{Analyses, CanonicalLoop, ClobberWalker, FunctionRef, LoopNest, PreservedAnalyses};
use crate::context::PassContext;

pub const OPTIONS: &[&str] = &["allowspeculation", "reassociate", "sink"];

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    // What is hoisted over a suspend point takes room in the frame, and may belong to another thread.
    if pass.has_attribute(AttributeKind::PresplitCoroutine) {
        return PreservedAnalyses::all();
    }
    let Some(mut nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let options = pass.options;
    let is_on = |option| options.flag(option) != Some(false);
    let sunk = if is_on("sink") { sink::run(pass.context, pass.body, &nest) } else { 0 };
    if sunk > 0 {
        pass.analyses.clear();
        nest = LoopNest::of(&pass.analyses, pass.body).expect("the loops are still there");
    }
    let (context, global, prefers_size) = (pass.context, pass.global, pass.prefers_size());
    let splits_addresses = is_on("reassociate") && !prefers_size && has_indexed_addresses(pass);
    let mut licm = Licm {
        context,
        global,
        body: pass.body,
        analyses: &pass.analyses,
        aliases: OnceCell::new(),
        walker: None,
        speculates: is_on("allowspeculation"),
        prefers_size,
    };
    let hoisted = licm.hoist(&nest);
    let regrouped =
        if is_on("reassociate") { reassociate::run(context, global, licm.body, &nest, splits_addresses) } else { 0 };
    let promotions = licm.plan_promotions(&nest);
    let promoted = promotions.len();
    if promoted > 0 {
        promote::finish(pass, promotions);
    }
    pass.counters.add("instructions sunk", sunk);
    pass.counters.add("instructions hoisted", hoisted);
    pass.counters.add("invariant parts hoisted", regrouped);
    pass.counters.add("locations kept in registers", promoted);
    nest.preserve_cfg(sunk + hoisted + regrouped + promoted > 0)
}

/// Elsewhere the parts of an address are added up anyway, and a verifier may have to see them as they were written.
fn has_indexed_addresses(pass: &PassContext<'_>) -> bool {
    pass.costs().is_legal_address(AddressMode { has_global: false, has_base: true, offset: 0, scale: 1 }, Type::I8)
}

/// The steps that reason about memory. They ask for an analysis only once they need it.
struct Licm<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    analyses: &'a Analyses<'a>,
    aliases: OnceCell<Rc<AliasAnalysis>>,
    walker: Option<ClobberWalker>,
    speculates: bool,
    prefers_size: bool,
}

impl Licm<'_> {
    fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    fn aliases(&self) -> &AliasAnalysis {
        self.aliases.get_or_init(|| self.analyses.get(self.body))
    }

    fn walker(&mut self) -> (&mut ClobberWalker, FunctionRef<'_>, &AliasAnalysis) {
        let walker = self.walker.get_or_insert_with(|| ClobberWalker::new(self.analyses.get(self.body)));
        let function = FunctionRef { context: self.context, global: self.global, body: self.body };
        (walker, function, self.aliases.get_or_init(|| self.analyses.get(self.body)))
    }
}

/// The loops that do not forbid this pass, inner ones first.
fn allowed_loops<'a>(context: &Context, body: &Body, nest: &'a LoopNest) -> Vec<CanonicalLoop<'a>> {
    nest.canonical_loops().filter(|loop_| loop_.hints(context, body).allows_licm()).collect()
}
