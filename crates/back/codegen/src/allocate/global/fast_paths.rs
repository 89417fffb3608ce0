//! Keeps callee-saved registers off the paths that may need no frame, so that shrink-wrapping can find them.

use bezoar_ir::{Id, Table};

use super::assign::Assignment;
use super::liveness::Liveness;
use crate::machine::{Block, Exit, Function};
use crate::registers::{Physical, RegisterFile, RegisterSet};

/// A path that runs less often than this is not worth keeping free of a frame.
const MIN_FAST_PATH_FREQUENCY: f32 = 0.1;

/// The blocks that lie on a likely path from the entry to an exit without a call or a loop. Such a path may need no frame.
pub fn find(function: &Function) -> Table<Block, bool> {
    let mut is_fast = Table::filled(false, function.blocks.len());
    for (block, data) in function.blocks.iter() {
        let calls = || function.instructions[data.instructions.range()].iter().any(|it| !it.clobbers.is_empty());
        let sources = &function.predecessors[block];
        let is_reached = sources.is_empty() || sources.iter().any(|&from| is_fast[from]);
        let is_loop = sources.iter().any(|&from| from >= block);
        is_fast[block] = is_reached && !is_loop && data.frequency >= MIN_FAST_PATH_FREQUENCY && !calls();
    }
    for (block, data) in function.blocks.iter().rev() {
        is_fast[block] &= data.exit == Exit::Leave || function.successors[block].iter().any(|&next| is_fast[next]);
    }
    is_fast
}

/// A value that needs a callee-saved register on the way to an exit keeps it there, where a fast path may join. So each
/// such register gives way to a free caller-saved one in the blocks from which only fast paths go on.
pub fn avoid_saved_registers(
    function: &Function,
    file: &RegisterFile,
    is_fast: &Table<Block, bool>,
    liveness: &mut Liveness,
    assignment: &mut Assignment,
) {
    if !is_fast[Block::new(0)] || (assignment.paid_for & file.preserved).is_empty() {
        return;
    }
    let mut is_tail = is_fast.clone();
    let mut used = RegisterSet::EMPTY;
    for block in function.blocks.ids().rev() {
        is_tail[block] &= function.successors[block].iter().all(|&next| is_tail[next]);
        if is_tail[block] {
            used |= assignment.assigned.in_block(block) | assignment.fixed.in_block(block);
        }
    }
    let mut free = file.allocatable - file.preserved - used;
    let mut substitutes = [None; Physical::COUNT];
    for saved in (used & file.preserved).iter() {
        substitutes[saved.index()] = (free & RegisterSet::class(saved.class())).lowest().inspect(|&it| free -= it);
    }
    for segment in liveness.segments.values_mut().iter_mut().filter(|segment| is_tail[segment.block]) {
        if let Some(substitute) = segment.assigned.and_then(|saved| substitutes[saved.index()]) {
            segment.assigned = Some(substitute);
            assignment.assigned.add(segment, substitute);
        }
    }
}
