//! Finds the *tight* loops: those that seldom call, so that a value can stay in any register all through them.

use bezoar_ir::analysis::{Dominators, Loop, Loops};
use bezoar_ir::{self as ir, Body, Context, SideTable, Table};

use crate::machine::{Block, Exit, Function, TightLoop};

/// The share of a tight loop's iterations that may make a call.
const MAX_CALLING_SHARE: f32 = 0.2;

/// Sets [`Function::tight_loops`], once the frequencies are known.
pub(crate) fn find(context: &Context, body: &Body, dominators: &Dominators, loops: &Loops, function: &mut Function) {
    let mut blocks = Table::<ir::Block, Option<Block>>::filled(None, body.block_id_count());
    let mut calls = Table::<Loop, f32>::filled(0.0, loops.loops.len());
    let is_call = |inst| body.op(inst).call_site().is_some() && body.intrinsic(context, inst).is_none();
    for (block, data) in function.blocks.iter().filter(|(_, data)| !data.is_edge) {
        blocks[data.origin] = Some(block);
        if let Some(id) = loops.innermost(data.origin)
            && body.insts(data.origin).any(is_call)
        {
            calls[id] += data.frequency;
        }
    }
    let mut tight = SideTable::<Loop, Option<TightLoop>>::default();
    for (id, data) in loops.loops.iter() {
        if let Some(parent) = data.parent {
            calls[parent] += calls[id];
        }
        let header = blocks[data.header].expect("a loop is reachable");
        if calls[id] <= MAX_CALLING_SHARE * function.blocks[header].frequency {
            let dominator = dominators.immediate(data.header).and_then(|it| blocks[it]);
            let is_inside = |block| loops.contains(id, source_of(function, block));
            tight[id] = block_before(function, header, dominator, is_inside).map(|before| TightLoop { header, before });
        }
    }
    for (block, data) in function.blocks.iter().filter(|(_, data)| !data.is_edge) {
        if let Some(id) = loops.innermost(data.origin) {
            function.tight_loops[block] = tight[id];
        }
    }
}

/// The block of the IR that a block was made from, or that an edge leaves.
fn source_of(function: &Function, block: Block) -> ir::Block {
    let block = if function.blocks[block].is_edge { function.predecessors[block][0] } else { block };
    function.blocks[block].origin
}

/// The only block that enters a loop, or else the `dominator` of its header, if code can be added at the end of that.
/// Within an irreducible cycle, a loop may also be entered from a block that comes after it.
fn block_before(
    function: &Function,
    header: Block,
    dominator: Option<Block>,
    is_inside: impl Fn(Block) -> bool,
) -> Option<Block> {
    let mut entering = function.predecessors[header].iter().filter(|&&from| !is_inside(from));
    match (entering.next(), entering.next()) {
        (Some(&only), None) => Some(only),
        _ => dominator.filter(|&block| function.blocks[block].exit == Exit::Branch),
    }
}
