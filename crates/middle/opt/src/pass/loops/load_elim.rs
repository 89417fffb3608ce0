//! `loop-load-elim`: where each iteration loads what the one before has stored, as `a[i - 1]` after `a[i]`, the value
//! stays in a register. That takes the trip through memory out of the chain that each iteration waits for. The same goes
//! for a search that keeps a pointer to the best element so far, and loads that element again and again.
//!
//! Needs the loops and scalar evolution. Preserves the control-flow graph.

use bezoar_ir::{Body, Builder, Context, Inst, Op, Replacements, Type, Value};
use rustc_hash::FxHashSet;

use crate::analysis::evolution::{Affine, ScalarEvolution};
use crate::analysis::{CanonicalLoop, FunctionRef, LoopNest, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::expander::Expander;
use crate::utility::{clone, edges, merge};

/// What the first address may cost, in simple instructions.
const MAX_START_COST: u32 = 6;
/// How many instructions may lie between the load of an element and the choice of its pointer.
const MAX_RIVAL_DISTANCE: usize = 32;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !LoopNest::of(&pass.analyses, pass.body).is_some_and(|nest| has_candidate(pass.function(), &nest)) {
        return PreservedAnalyses::all();
    }
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let evolution = pass.scalar_evolution();
    let mut expander = Expander::new(&evolution);
    let mut replaced = Vec::new();
    for loop_ in nest.canonical_loops().filter(CanonicalLoop::is_innermost) {
        for choice in choices(pass.function(), &loop_) {
            replaced.push((choice.load, choice.carry(pass.context, pass.body, &loop_)));
        }
        let Some(store) = last_store(&evolution, pass.body, &loop_) else { continue };
        for (load, address) in readers(&evolution, pass.body, &loop_, store) {
            if expander.cost(pass.body, &[address.start], loop_.preheader) <= MAX_START_COST {
                let mut builder =
                    Builder::before(pass.context, pass.body, edges::terminator(pass.body, loop_.preheader));
                let first = expander.expand(&mut builder, address.start);
                let stored = builder.body.operands(store)[0];
                replaced.push((load, carry(&mut builder, &loop_, load, stored, first)));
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

/// Whether a loop has a load in its header, and a store of that type or a choice of pointers. Then it is worth a preheader.
fn has_candidate(FunctionRef { context, body, .. }: FunctionRef<'_>, nest: &LoopNest) -> bool {
    nest.loops.loops.iter().any(|(id, data)| {
        let loads = body.insts(data.header).filter(|&inst| matches!(body.op(inst), Op::Load(_)));
        let loaded: FxHashSet<Type> = loads.map(|load| body[load].ty).collect();
        let may_feed_one = |inst| match body.op(inst) {
            Op::Store(_) => loaded.contains(&body.type_of(context, body.operands(inst)[0])),
            op => op == Op::Select && body[inst].ty.is_pointer(),
        };
        !loaded.is_empty() && nest.blocks.of(id).iter().any(|&block| body.insts(block).any(may_feed_one))
    })
}

/// The store that each iteration makes, after all else that it writes.
fn last_store(evolution: &ScalarEvolution<'_>, body: &Body, loop_: &CanonicalLoop<'_>) -> Option<Inst> {
    let mut backwards = loop_.blocks.iter().rev().flat_map(|&block| body.insts_backwards(block));
    let store = backwards.find(|&inst| effects::may_write(evolution.context, body, inst))?;
    let is_plain = matches!(body.op(store), Op::Store(access) if access.is_plain());
    (is_plain && loop_.dominates_latch(body.block_of(store)) && loop_.has_one_cycle()).then_some(store)
}

/// The loads that come before any write, and surely run once the loop is entered.
fn first_loads(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> impl Iterator<Item = Inst> {
    let is_harmless =
        |&inst: &Inst| effects::always_continues(context, body, inst) && !effects::may_write(context, body, inst);
    body.insts(loop_.header).take_while(is_harmless).filter(|&inst| is_plain_load(body, inst))
}

fn is_plain_load(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Load(access) if access.is_plain())
}

/// The loads of what `store` wrote an iteration ago.
fn readers(
    evolution: &ScalarEvolution<'_>,
    body: &Body,
    loop_: &CanonicalLoop<'_>,
    store: Inst,
) -> Vec<(Inst, Affine)> {
    let (context, [value, pointer]) = (evolution.context, body.first_operands(store));
    let ty = body.type_of(context, value);
    let address = |pointer, inst| evolution.affine(evolution.of_use(body, pointer, body.block_of(inst))?, loop_.id);
    let reader = |load: Inst| {
        let (written, read) = (address(pointer, store)?, address(body.operands(load)[0], load)?);
        (written.step == read.step && written.start == evolution.add(read.start, read.step)).then_some((load, read))
    };
    if evolution.shape(body, loop_.id).is_none() || context.is_aggregate(ty) {
        return Vec::new();
    }
    first_loads(context, body, loop_).filter(|&load| body[load].ty == ty).filter_map(reader).collect()
}

/// A load at an offset from a phi, which each iteration keeps or replaces by a pointer that it has loaded from likewise.
struct Choice {
    load: Inst,
    phi: Inst,
    offset: i64,
    select: Inst,
    rival: Inst,
}

fn choices(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>) -> Vec<Choice> {
    let FunctionRef { context, body, .. } = function;
    let found: Vec<_> = first_loads(context, body, loop_).filter_map(|it| Choice::of(function, loop_, it)).collect();
    let only_reads = || loop_.insts(body).all(|inst| !effects::may_write(context, body, inst));
    if !found.is_empty() && loop_.cfg.predecessors(loop_.header).len() == 2 && only_reads() {
        found
    } else {
        Vec::new()
    }
}

impl Choice {
    fn of(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, load: Inst) -> Option<Self> {
        let body = function.body;
        let (base, offset) = function.split_offset(body.operands(load)[0]);
        let phi = base.as_inst().filter(|&it| body.op(it) == Op::Phi && body.parent(it) == Some(loop_.header))?;
        let select = edges::incoming_value(body, phi, loop_.latch?).as_inst()?;
        let other = match (body.op(select), body.operands(select)) {
            (Op::Select, &[_, kept, other] | &[_, other, kept]) if kept == base => other,
            _ => return None,
        };
        let (other_base, other_offset) = function.split_offset(other);
        let is_rival = |&inst: &Inst| {
            is_plain_load(body, inst)
                && body[inst].ty == body[load].ty
                && function.split_offset(body.operands(inst)[0]) == (other_base, other_offset + offset)
        };
        let earlier = std::iter::successors(body.previous_inst(select), |&inst| body.previous_inst(inst));
        Some(Self { load, phi, offset, select, rival: earlier.take(MAX_RIVAL_DISTANCE).find(is_rival)? })
    }

    /// Chooses between the values as between the pointers.
    fn carry(&self, context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>) -> Value {
        let Self { load, phi, offset, select, rival } = *self;
        merge::intersect_metadata(context, body, rival, load);
        let [condition, if_true, _] = body.first_operands(select);
        let [if_true, if_false] = if if_true == phi.into() { [load, rival] } else { [rival, load] };
        let next = Builder::before(context, body, select).select(condition, if_true.into(), if_false.into());
        let start = edges::incoming_value(body, phi, loop_.preheader);
        let mut builder = Builder::before(context, body, edges::terminator(body, loop_.preheader));
        let first = builder.offset(start, offset);
        carry(&mut builder, loop_, load, next, first)
    }
}

/// Loads the first value where the builder is, and returns the phi that has it and then each `next` one.
fn carry(builder: &mut Builder<'_>, loop_: &CanonicalLoop<'_>, load: Inst, next: Value, first_address: Value) -> Value {
    let body = &mut *builder.body;
    let first = clone::clone_inst(body, load);
    body.set_operands(first, &[first_address]);
    body.set_attachments(first, &[]); // its alias scopes may be declared in the loop
    body.insert_before(edges::terminator(body, loop_.preheader), first);
    let incoming = [(first.into(), loop_.preheader), (next, loop_.latch.expect("the next value comes from a latch"))];
    let (ty, top) = (body[load].ty, body.first_inst(loop_.header).expect("a block has a terminator"));
    Builder::before(builder.context, body, top).phi(ty, &incoming).into()
}
