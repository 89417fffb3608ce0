//! Merges the edges that give a block's phis the same values, so that constants among those are materialised once.

use bezoar_ir::{Block, Body, Inst, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Predecessors that give the same value to each phi.
struct Group {
    values: Vec<Value>,
    sources: Vec<Block>,
}

pub fn share_edges(body: &mut Body) {
    for block in body.blocks().collect::<Vec<_>>() {
        let phis: Vec<_> = body.phis(block).collect();
        let groups = groups(body, &phis);
        if !groups.is_empty() {
            merge(body, block, &phis, &groups);
        }
    }
}

/// The groups that are worth merging, in the order of the first phi's entries.
fn groups(body: &Body, phis: &[Inst]) -> Vec<Group> {
    let Some(&first) = phis.first() else { return Vec::new() };
    let mut passed = FxHashMap::<Block, Vec<Value>>::default();
    for (value, from) in phis.iter().flat_map(|&phi| body.incoming(phi)) {
        passed.entry(from).or_default().push(value);
    }
    let mut order = Vec::new();
    let mut sources = FxHashMap::<&[Value], Vec<Block>>::default();
    for (_, from) in body.incoming(first) {
        let values = &passed[&from][..];
        let has_one_edge = values.len() == phis.len();
        let is_branch = body.terminator(from).is_some_and(|last| matches!(body.op(last), Op::CondBr | Op::Br));
        if has_one_edge && is_branch && values.iter().any(|value| value.as_constant().is_some()) {
            if !sources.contains_key(values) {
                order.push(values);
            }
            sources.entry(values).or_default().push(from);
        }
    }
    let shared = order.into_iter().filter(|values| sources[values].len() > 1);
    shared.map(|values| Group { values: values.to_vec(), sources: sources[values].clone() }).collect()
}

/// Sends each group to `block` through a new block of its own.
fn merge(body: &mut Body, block: Block, phis: &[Inst], groups: &[Group]) {
    let mut added = Vec::new();
    for group in groups {
        let shared = body.new_block_after(block);
        let jump = body.new_inst(Op::Br, Type::VOID, &[block.into()]);
        body.append_inst(shared, jump);
        for last in group.sources.iter().filter_map(|&from| body.terminator(from)).collect::<Vec<_>>() {
            body.operands_mut(last).iter_mut().filter(|it| **it == block.into()).for_each(|it| *it = shared.into());
        }
        added.push(shared);
    }
    let moved: FxHashSet<Block> = groups.iter().flat_map(|group| &group.sources).copied().collect();
    for (index, &phi) in phis.iter().enumerate() {
        let kept = body.incoming(phi).filter(|(_, from)| !moved.contains(from));
        let entries = kept.chain(groups.iter().zip(&added).map(|(group, &shared)| (group.values[index], shared)));
        body.set_operands(phi, &entries.flat_map(|(value, from)| [value, from.into()]).collect::<Vec<_>>());
    }
}
