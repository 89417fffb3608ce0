//! Makes each `invoke` return to a block that has no other predecessor and no phi. A safepoint also unwinds to one.

use bezoar_ir::analysis::Flow;
use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Uses;
use crate::utility::{clone, edges};

pub(super) fn isolate_edges(context: &Context, body: &mut Body, safepoints: &[Inst]) -> Result<()> {
    let is_invoke = |&inst: &Inst| matches!(body.op(inst), Op::Invoke(_));
    let invokes: Vec<Inst> = body.blocks().filter_map(|block| body.terminator(block)).filter(is_invoke).collect();
    if invokes.is_empty() {
        return Ok(());
    }
    let (flow, uses) = (Flow::new(body), Uses::new(body));
    let mut seen = FxHashSet::default();
    let mut landings: Vec<Block> =
        safepoints.iter().copied().filter(is_invoke).map(|it| targets(body, it)[1]).collect();
    landings.retain(|&landing| seen.insert(landing));
    let mut replacements = Replacements::default();
    for landing in landings {
        let pad = body.first_non_phi(landing).expect("an invoke unwinds to a pad");
        let (sources, is_used) = (flow.predecessors(landing), uses.of(pad).next().is_some());
        if !matches!(body.op(pad), Op::LandingPad { .. }) {
            return Err(Error::unsupported("a safepoint cannot unwind to a funclet").or_at(body[pad].position));
        } else if sources.len() == 1 {
            fold_phis(body, landing, &mut replacements);
        } else if is_used && body[pad].ty == Type::TOKEN {
            let error = Error::unsupported("a landing pad whose token is used cannot serve several safepoints");
            return Err(error.or_at(body[pad].position));
        } else {
            let copies = copy_pad(context, body, pad, sources);
            if is_used {
                let ty = body[pad].ty;
                replacements.insert(pad, Builder::before(context, body, pad).phi(ty, &copies).into());
            }
            body.remove_inst(pad);
        }
    }
    for invoke in invokes {
        let [normal, _] = targets(body, invoke);
        if flow.predecessors(normal).len() == 1 {
            fold_phis(body, normal, &mut replacements);
        } else {
            edges::split_edge(context, body, body.block_of(invoke), normal);
        }
    }
    replacements.apply(body);
    Ok(())
}

/// Where an `invoke` returns to, and where it unwinds to.
pub(super) fn targets(body: &Body, invoke: Inst) -> [Block; 2] {
    let labels: &[Value; 2] = body.operands(invoke).last_chunk().expect("an invoke has two targets");
    labels.map(|label| label.as_block().expect("a target is a block"))
}

fn fold_phis(body: &mut Body, block: Block, replacements: &mut Replacements) {
    edges::for_each_phi(body, block, |body, phi| {
        replacements.insert(phi, body.operands(phi)[0]);
        body.remove_inst(phi);
    });
}

/// Lets each of `sources` land on a copy of `pad`, and jump from there to its block. Returns the copies.
fn copy_pad(context: &Context, body: &mut Body, pad: Inst, sources: &[Block]) -> Vec<(Value, Block)> {
    let landing = body.block_of(pad);
    let (mut copies, mut renamed) = (Vec::new(), FxHashMap::<Value, Value>::default());
    for &source in sources {
        let (block, copy) = (body.new_block_after(source), clone::clone_inst(body, pad));
        body.append_inst(block, copy);
        Builder::at_end(context, body, block).br(landing);
        edges::retarget(body, source, landing, block);
        renamed.insert(source.into(), block.into());
        copies.push((copy.into(), block));
    }
    edges::for_each_phi(body, landing, |body, phi| {
        body.operands_mut(phi).as_chunks_mut().0.iter_mut().for_each(|[_, from]| *from = renamed[from]);
    });
    copies
}
