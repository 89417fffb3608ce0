//! `merge-cold-blocks`: keeps one of each set of equal cold blocks, such as the landing pads and the calls that report
//! a failure, which inlining brings in again and again.
//!
//! Blocks are hash-consed in postorder, so those that only differed in equal successors are merged too.
//!
//! Needs the control-flow graph. Preserves nothing.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, PreservedAnalyses, Temperature, Use, effects, temperatures};
use crate::context::PassContext;
use crate::utility::{debug, edges, joins, merge};

/// A part of what a block does. Two blocks are equal if they have the same list of these.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Inst(Op, Type, Flags),
    /// The result of the block's instruction with this index.
    Own(u32),
    Other(Value),
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let cfg = pass.analysis::<Cfg>();
    let (context, body) = (pass.context, &mut *pass.body);
    let candidates = candidates(context, body, &cfg);
    if candidates.len() < 2 {
        return PreservedAnalyses::all();
    }
    let mut indices = Table::<Inst, u32>::filled(0, body.inst_id_count());
    let mut known = FxHashMap::<Vec<Token>, Block>::default();
    let mut survivors = SideTable::<Block, Option<Block>>::default();
    let mut count = 0;
    for block in candidates {
        redirect(body, block, &survivors);
        body.insts(block).zip(0..).for_each(|(inst, index)| indices[inst] = index);
        let survivor = *known.entry(tokens(body, block, &indices)).or_insert(block);
        if survivor != block {
            stand_for(context, body, survivor, block);
            survivors[block] = Some(survivor);
            count += 1;
        }
    }
    if count > 0 {
        cfg.reverse_postorder().iter().for_each(|&block| redirect(body, block, &survivors));
        edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    }
    pass.counters.add("blocks merged", count);
    PreservedAnalyses::none().if_changed(count > 0)
}

/// The cold blocks that can be entered from elsewhere without a new phi, in postorder.
fn candidates(context: &Context, body: &Body, cfg: &Cfg) -> Vec<Block> {
    let temperatures = temperatures(context, body, cfg);
    let is_bound = |inst| {
        let forbids_merging = |call: Call<'_>| {
            call.has(context, AttributeKind::NoMerge)
                || call.has(context, AttributeKind::Convergent)
                || effects::returns_twice(context, &call)
        };
        matches!(body.op(inst), Op::Phi | Op::IndirectBr | Op::CallBr(_))
            || body[inst].ty == Type::TOKEN
            || body.as_call(context, inst).is_some_and(forbids_merging)
    };
    let is_fixed = |&from: &Block| matches!(body.op(edges::terminator(body, from)), Op::IndirectBr | Op::CallBr(_));
    let mut blocks: Vec<Block> = cfg.reverse_postorder()[1..].iter().rev().copied().collect();
    blocks.retain(|&block| {
        temperatures[block] == Temperature::Cold
            && !body.insts(block).any(is_bound)
            && !cfg.predecessors(block).iter().any(is_fixed)
            && !cfg.successors(block).iter().any(|&next| joins::is_wide(body, next))
    });
    if blocks.len() > 1 {
        let mut is_needed = Table::<Block, bool>::filled(false, body.block_id_count());
        body.addressed_blocks.iter().for_each(|&(_, block)| is_needed[block] = true);
        for user in body.all_insts() {
            for (operand, index) in body.operands(user).iter().zip(0..) {
                let Some(home) = operand.as_inst().and_then(|used| body.parent(used)) else { continue };
                is_needed[home] |= home != Use { user, index }.block(body);
            }
        }
        blocks.retain(|&block| !is_needed[block]);
    }
    blocks
}

fn redirect(body: &mut Body, block: Block, survivors: &SideTable<Block, Option<Block>>) {
    for operand in body.operands_mut(edges::terminator(body, block)) {
        *operand = operand.as_block().and_then(|target| survivors[target]).map_or(*operand, Value::from);
    }
}

/// The block's instructions, and then what it gives to the phis of its successors.
fn tokens(body: &Body, block: Block, indices: &Table<Inst, u32>) -> Vec<Token> {
    let token = |value: Value| match value.as_inst() {
        Some(inst) if body.parent(inst) == Some(block) => Token::Own(indices[inst]),
        _ => Token::Other(value),
    };
    let mut tokens = Vec::new();
    for inst in body.insts(block) {
        tokens.push(Token::Inst(body.op(inst), body[inst].ty, body[inst].flags));
        tokens.extend(body.operands(inst).iter().map(|&operand| token(operand)));
    }
    let phis = body.successors(block).flat_map(|next| body.phis(next));
    tokens.extend(phis.map(|phi| token(edges::incoming_value(body, phi, block))));
    tokens
}

/// Leaves on `kept` only the metadata and debug information that are also true of `other`.
fn stand_for(context: &Context, body: &mut Body, kept: Block, other: Block) {
    for (kept, other) in body.insts(kept).zip(body.insts(other)).collect::<Vec<_>>() {
        merge::intersect_metadata(context, body, kept, other);
        let locations = body.location(kept).zip(body.location(other));
        if let Some(location) = locations.and_then(|(kept, other)| common_location(context, kept, other)) {
            body.set_location(kept, Some(location));
        }
        forget_variables(context, body, kept);
    }
}

/// What the records before an instruction say was only true on one path, unless it is the address of a stack slot.
fn forget_variables(context: &Context, body: &mut Body, inst: Inst) {
    for record in body.records(inst).collect::<Vec<_>>() {
        let holds_address = body.record(record).kind != RecordKind::Value;
        let restated = |&value: &Value| match value.kind() {
            ValueKind::Metadata(_) => value,
            ValueKind::Inst(slot) if holds_address && matches!(body.op(slot), Op::Alloca { .. }) => value,
            _ => context.poison(body.type_of(context, value)).into(),
        };
        let operands: Vec<Value> = body.record_operands(record).iter().map(restated).collect();
        body.record_operands_mut(record).copy_from_slice(&operands);
    }
}

/// The innermost inlined frames that two locations share, called from no line of the function itself.
fn common_location(context: &Context, first: Metadata, second: Metadata) -> Option<Metadata> {
    if first == second {
        return Some(first);
    }
    let metadata = &context.metadata;
    let frames = |location| {
        let outer = |&frame: &Metadata| metadata.as_debug(frame)?.reference(Field::InlinedAt);
        std::iter::successors(Some(location), outer).collect::<Vec<_>>()
    };
    let place = |frame| metadata.as_debug(frame).map(|node| [Field::Scope, Field::Line].map(|field| node.get(field)));
    let (first, second) = (frames(first), frames(second));
    let shared = first.iter().zip(&second).take_while(|&(&own, &other)| place(own) == place(other)).count();
    if shared == first.len() {
        return Some(first[0]);
    }
    let mut location = debug::without_line(context, *first.last()?);
    for &frame in first[..shared].iter().rev() {
        location = metadata.as_debug(frame)?.to_builder().set(Field::InlinedAt, location).intern();
    }
    Some(location)
}
