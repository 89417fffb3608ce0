//! `reg2mem`: demotes to stack slots every phi, and every value that is used outside its block.
//!
//! Needs the control-flow graph. Preserves nothing.

use bezoar_ir::{Body, Inst, Op, Type};

use crate::analysis::{Cfg, PreservedAnalyses, Use, Uses, effects};
use crate::context::PassContext;
use crate::utility::{demote, edges};

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let context = pass.context;
    let cfg = pass.analysis::<Cfg>();
    let pruned = edges::remove_unreachable_blocks(context, pass.body, &cfg);
    let body = &mut *pass.body;
    let is_value = |body: &Body, inst: Inst| !matches!(body[inst].ty, Type::VOID | Type::TOKEN);
    let calls: Vec<Inst> =
        body.blocks().map(|block| edges::terminator(body, block)).filter(|&last| is_value(body, last)).collect();
    calls.iter().for_each(|&call| _ = demote::isolate_results(context, body, call));

    let uses = Uses::new(body);
    let is_slot = |inst| {
        matches!(body.op(inst), Op::Alloca { .. })
            && (body.block_of(inst) == body.entry()
                || uses.users(inst).any(|user| effects::is_lifetime_marker(context, body, user)))
    };
    let escapes =
        |inst| uses.users(inst).any(|user| body.op(user) == Op::Phi || body.parent(user) != body.parent(inst));
    let has_room = |inst| edges::insertion_point(body, body.block_of(inst)).is_some() || body.op(inst).is_terminator();
    let values: Vec<Inst> = body
        .all_insts()
        .filter(|&inst| is_value(body, inst) && !is_slot(inst) && has_room(inst) && escapes(inst))
        .collect();
    values.iter().for_each(|&inst| demote::value(context, body, inst, &uses.of(inst).collect::<Vec<_>>(), false));

    pass.analyses.clear();
    let cfg = pass.analysis::<Cfg>();
    let body = &mut *pass.body;
    // A phi beside a `catchswitch` is needed for as long as other phis name it, and theirs come later.
    let phis: Vec<Inst> = cfg.reverse_postorder().iter().rev().flat_map(|&block| body.phis(block)).collect();
    let mut uses = Uses::new(body);
    for &phi in &phis {
        if edges::insertion_point(body, body.block_of(phi)).is_none() {
            uses = Uses::new(body);
        }
        let sites: Vec<Use> = uses.of(phi).filter(|site| body.parent(site.user).is_some()).collect();
        demote::phi(context, body, phi, &sites, |block| cfg.predecessors(block).to_vec(), false);
    }
    pass.counters.add("values demoted", values.len() + phis.len());
    PreservedAnalyses::none().if_changed(pruned || calls.len() + values.len() + phis.len() > 0)
}
