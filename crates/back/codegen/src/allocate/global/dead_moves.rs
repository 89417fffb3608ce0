//! Removes the moves and reloads whose register is not read before it is overwritten, and then the spills to slots that
//! are never read. A join asks for a value in a register without knowing whether a use or an eviction comes next.
//!
//! This is a backward liveness analysis of the registers, in which only a move that is needed counts as a use.

use bezoar_ir::Table;

use super::coalesce::Bundle;
use super::draft::{Draft, DraftLocation};
use crate::machine::{Block, Function};
use crate::registers::RegisterSet;

pub fn remove(draft: &mut Draft, function: &Function) {
    let mut is_needed = needed_moves(draft, function).into_iter();
    draft.moves.retain(|_| is_needed.next() == Some(true));
    let mut is_read = Table::<Bundle, bool>::filled(false, function.classes.len());
    let sources = draft.moves.iter().map(|copy| copy.from).chain(draft.locations.iter().copied());
    sources.filter_map(DraftLocation::spilled_bundle).for_each(|bundle| is_read[bundle] = true);
    draft.moves.retain(|copy| copy.to.spilled_bundle().is_none_or(|bundle| is_read[bundle]));
}

/// A block's live registers only grow, which bounds how often it is visited.
fn needed_moves(draft: &Draft, function: &Function) -> Vec<bool> {
    let mut is_needed = vec![false; draft.moves.len()];
    let mut live_in = Table::<Block, RegisterSet>::filled(RegisterSet::EMPTY, function.blocks.len());
    let mut is_pending = Table::<Block, bool>::filled(true, function.blocks.len());
    let mut pending: Vec<Block> = function.blocks.ids().collect();
    while let Some(block) = pending.pop() {
        is_pending[block] = false;
        let live_out = function.successors[block].iter().fold(RegisterSet::EMPTY, |set, &next| set | live_in[next]);
        let live = scan_backwards(draft, function, block, live_out, &mut is_needed);
        if live == live_in[block] {
            continue;
        }
        live_in[block] = live;
        for &from in &function.predecessors[block] {
            if !is_pending[from] {
                is_pending[from] = true;
                pending.push(from);
            }
        }
    }
    is_needed
}

/// Marks the block's moves that are needed. Returns the registers that are live at its start.
fn scan_backwards(
    draft: &Draft,
    function: &Function,
    block: Block,
    mut live: RegisterSet,
    is_needed: &mut [bool],
) -> RegisterSet {
    let instructions = function.blocks[block].instructions;
    let mut moves = draft.moves.partition_point(|copy| copy.before < instructions.end);
    for index in instructions.range().rev() {
        let instruction = &function.instructions[index];
        let mut read = RegisterSet::EMPTY;
        live -= instruction.clobbers;
        for (operand, location) in function.operands(index).iter().zip(&draft.locations[instruction.operands.range()]) {
            match location.register() {
                Some(register) if operand.is_read() => read |= register,
                Some(register) => live -= register,
                None => {}
            }
        }
        live |= read;
        while moves > 0 && draft.moves[moves - 1].before as usize == index {
            moves -= 1;
            let [from, to] = [draft.moves[moves].from, draft.moves[moves].to].map(DraftLocation::register);
            if to.is_none_or(|to| live.contains(to)) {
                is_needed[moves] = true;
                live = to.map_or(live, |to| live - to);
                live = from.map_or(live, |from| live | from);
            }
        }
    }
    live
}
