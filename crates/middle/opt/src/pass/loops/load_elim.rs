//! `loop-load-elim`: where each iteration loads what the one before has stored, as `a[i - 1]` after `a[i]`, the value
//! stays in a register. That takes the trip through memory out of the chain that each iteration waits for.
//!
//! Needs the loops and scalar evolution. Preserves the control-flow graph.

use bezoar_ir::{Body, Builder, Context, Inst, Op, Replacements, Type, Value};
use rustc_hash::FxHashSet;

use crate::analysis::evolution::{Affine, ScalarEvolution};
use crate::analysis::{CanonicalLoop, LoopNest, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::expander::Expander;
use crate::utility::{clone, edges};

/// What the first address may cost, in simple instructions.
const MAX_START_COST: u32 = 6;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !LoopNest::of(&pass.analyses, pass.body).is_some_and(|nest| has_candidate(pass.context, pass.body, &nest)) {
        return PreservedAnalyses::all();
    }
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let evolution = pass.scalar_evolution();
    let mut expander = Expander::new(&evolution);
    let mut replaced = Vec::new();
    for loop_ in nest.canonical_loops().filter(CanonicalLoop::is_innermost) {
        let Some(store) = last_store(&evolution, pass.body, &loop_) else { continue };
        for (load, address) in readers(&evolution, pass.body, &loop_, store) {
            if expander.cost(pass.body, &[address.start], loop_.preheader) <= MAX_START_COST {
                let mut builder =
                    Builder::before(pass.context, pass.body, edges::terminator(pass.body, loop_.preheader));
                let first = expander.expand(&mut builder, address.start);
                replaced.push((load, carry(&mut builder, &loop_, load, store, first)));
            }
        }
    }
    let mut replacements = Replacements::default();
    for &(load, phi) in &replaced {
        replacements.insert(load, phi);
        pass.body.remove_inst(load);
    }
    replacements.apply(pass.body);
    pass.counters.add("loads carried", replaced.len());
    nest.preserve_cfg(!replaced.is_empty())
}

/// Whether a loop has a load in its header and a store of that type, which makes it worth a preheader.
fn has_candidate(context: &Context, body: &Body, nest: &LoopNest) -> bool {
    nest.loops.loops.iter().any(|(id, data)| {
        let loads = body.insts(data.header).filter(|&inst| matches!(body.op(inst), Op::Load(_)));
        let loaded: FxHashSet<Type> = loads.map(|load| body[load].ty).collect();
        let stores_one = |inst| {
            matches!(body.op(inst), Op::Store(_)) && loaded.contains(&body.type_of(context, body.operands(inst)[0]))
        };
        !loaded.is_empty() && nest.blocks.of(id).iter().any(|&block| body.insts(block).any(stores_one))
    })
}

/// The store that each iteration makes, after all else that it writes.
fn last_store(evolution: &ScalarEvolution<'_>, body: &Body, loop_: &CanonicalLoop<'_>) -> Option<Inst> {
    let mut backwards = loop_.blocks.iter().rev().flat_map(|&block| body.insts_backwards(block));
    let store = backwards.find(|&inst| effects::may_write(evolution.context, body, inst))?;
    let is_plain = matches!(body.op(store), Op::Store(access) if access.is_plain());
    (is_plain && loop_.dominates_latch(body.block_of(store)) && loop_.has_one_cycle()).then_some(store)
}

/// The loads of what `store` wrote an iteration ago. They come before any write, and surely run once the loop is entered.
fn readers(
    evolution: &ScalarEvolution<'_>,
    body: &Body,
    loop_: &CanonicalLoop<'_>,
    store: Inst,
) -> Vec<(Inst, Affine)> {
    let (context, [value, pointer]) = (evolution.context, body.first_operands(store));
    let ty = body.type_of(context, value);
    let is_harmless =
        |&inst: &Inst| effects::always_continues(context, body, inst) && !effects::may_write(context, body, inst);
    let is_alike = |&inst: &Inst| matches!(body.op(inst), Op::Load(access) if access.is_plain()) && body[inst].ty == ty;
    let address = |pointer, inst| evolution.affine(evolution.of_use(body, pointer, body.block_of(inst))?, loop_.id);
    let reader = |load: Inst| {
        let (written, read) = (address(pointer, store)?, address(body.operands(load)[0], load)?);
        (written.step == read.step && written.start == evolution.add(read.start, read.step)).then_some((load, read))
    };
    if evolution.shape(body, loop_.id).is_none() || context.is_aggregate(ty) {
        return Vec::new();
    }
    body.insts(loop_.header).take_while(is_harmless).filter(is_alike).filter_map(reader).collect()
}

/// Loads the first value where the builder is, and returns the phi that has it and then each stored one.
fn carry(builder: &mut Builder<'_>, loop_: &CanonicalLoop<'_>, load: Inst, store: Inst, first_address: Value) -> Value {
    let body = &mut *builder.body;
    let first = clone::clone_inst(body, load);
    body.set_operands(first, &[first_address]);
    body.set_attachments(first, &[]); // its alias scopes may be declared in the loop
    body.insert_before(edges::terminator(body, loop_.preheader), first);
    let incoming =
        [(first.into(), loop_.preheader), (body.operands(store)[0], loop_.latch.expect("the store dominates a latch"))];
    let (ty, top) = (body[load].ty, body.first_inst(loop_.header).expect("a block has a terminator"));
    Builder::before(builder.context, body, top).phi(ty, &incoming).into()
}
