//! Builds the machine function's control-flow graph: the reachable IR blocks, with critical edges split.
//!
//! The edges of an `invoke` or `callbr` are always split, as the call's results are copied there.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{self as ir, Body, Lists, Op, Table};

use crate::machine::{Block, BlockData, Exit, Function, Span};

/// Fills in the blocks and edges of `function`.
pub(super) fn build(body: &Body, flow: &Flow, function: &mut Function) {
    let count = body.block_id_count();
    let order = flow.reverse_postorder();
    // Each block's successors without repetitions, one block after the other.
    let mut targets = Vec::with_capacity(2 * order.len());
    let mut spans = Vec::with_capacity(order.len());
    let mut last_source = Table::<ir::Block, Option<ir::Block>>::filled(None, count);
    let mut is_join = Table::<ir::Block, bool>::filled(false, count);
    for &from in order {
        let start = targets.len();
        for &to in flow.successors(from) {
            let previous = last_source[to].replace(from);
            if previous != Some(from) {
                is_join[to] = previous.is_some();
                targets.push(to);
            }
        }
        spans.push(start..targets.len());
    }

    let mut blocks = Table::<ir::Block, Option<Block>>::filled(None, count);
    let mut edges = Vec::with_capacity(2 * targets.len());
    for (&from, span) in order.iter().zip(spans) {
        let exit = exit(body, from, span.len());
        let block = function.blocks.push(new_block(from, false, exit));
        blocks[from] = Some(block);
        for &to in &targets[span] {
            let is_split = exit == Exit::Call || (exit != Exit::Jump && is_join[to]);
            let between = is_split.then(|| function.blocks.push(new_block(to, true, Exit::Jump)));
            edges.push((block, between, to));
        }
    }

    let mut pairs = Vec::with_capacity(2 * edges.len());
    for (from, between, to) in edges {
        pairs.extend(between.map(|between| (from, between)));
        pairs.push((between.unwrap_or(from), blocks[to].expect("a successor is reachable")));
    }
    function.successors = Lists::group(function.blocks.len(), &pairs);
    pairs.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
    function.predecessors = Lists::group(function.blocks.len(), &pairs);
}

fn exit(body: &Body, block: ir::Block, successor_count: usize) -> Exit {
    match (body.terminator(block).map(|terminator| body.op(terminator)), successor_count) {
        (_, 0) => Exit::Leave,
        (Some(Op::Invoke(_) | Op::CallBr(_)), _) => Exit::Call,
        (_, 1) => Exit::Jump,
        (Some(Op::Switch), _) => Exit::Switch,
        (Some(Op::IndirectBr), _) => Exit::Indirect,
        _ => Exit::Branch,
    }
}

fn new_block(origin: ir::Block, is_edge: bool, exit: Exit) -> BlockData {
    let empty = Span::default();
    BlockData {
        origin,
        is_edge,
        unwinds: false,
        exit,
        instructions: empty,
        parameters: empty,
        arguments: empty,
        frequency: 1.0,
    }
}
