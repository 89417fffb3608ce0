//! Chooses the pieces to align: those that are mostly reached by jumping back.
//!
//! A processor fetches code a line at a time. A short loop that straddles two lines can take twice as long as within one.

use bezoar_ir::Table;

use super::order::Edge;
use super::{Alignment, Piece, PieceData, Placement};
use crate::machine::{Block, Function};
use crate::registers::Class;

/// How often a jump back has to be taken, for each call of the function.
const HOT: f32 = 4.0;
/// Likewise in a short loop on vectors or floats. The tests that guard a vectorised loop make it look rare.
const WARM: f32 = 0.1;
/// The most steps of a short loop, of that kind and of any other. Padding longer ones costs more room than it saves time.
const MAX_VECTOR_STEPS: u32 = 20;
const MAX_SCALAR_STEPS: u32 = 14;

pub(super) fn run(placement: &mut Placement, function: &Function, edges: &[Edge]) {
    let mut positions = Table::<Piece, usize>::filled(0, placement.pieces.len());
    placement.order.iter().enumerate().for_each(|(position, &piece)| positions[piece] = position);
    let back_edges = || edges.iter().filter(|edge| positions[edge.to] <= positions[edge.from]);
    if back_edges().next().is_none() {
        return;
    }
    let mut returning = Table::<Piece, f32>::filled(0.0, placement.pieces.len());
    back_edges().for_each(|edge| returning[edge.to] += edge.frequency);
    // The hottest edge comes last, and decides.
    for edge in back_edges().rev() {
        let span = &placement.order[positions[edge.to]..=positions[edge.from]];
        let is_frequent = |least: f32| returning[edge.to] >= least.max(placement.pieces[edge.to].frequency * 0.6);
        let is_vector = matches!(*span, [only] if has_vectors(function, placement.pieces[only].block));
        let (limit, least) = if is_vector { (MAX_VECTOR_STEPS, WARM) } else { (MAX_SCALAR_STEPS, HOT / 2.0) };
        let alignment = match short_loop(placement, function, span, limit) {
            Some(steps) if is_frequent(least) => Alignment::ShortLoop(steps),
            _ if edge.frequency >= HOT && is_frequent(HOT) => Alignment::Loop,
            _ => continue,
        };
        placement.pieces[edge.to].alignment = alignment;
    }
}

fn has_vectors(function: &Function, block: Block) -> bool {
    let mut operands = function.blocks[block].instructions.range().flat_map(|index| function.operands(index));
    operands.any(|operand| function.classes[operand.register] == Class::Float)
}

/// The steps in `span`, if they are within the limit, and all in one tight loop or on its edges.
fn short_loop(placement: &Placement, function: &Function, span: &[Piece], limit: u32) -> Option<u32> {
    let (mut steps, mut own) = (0, None);
    for &piece in span {
        let PieceData { block, start, end, .. } = placement.pieces[piece];
        steps += ((end.instructions - start.instructions) + (end.moves - start.moves)).max(1);
        if steps > limit {
            return None;
        }
        if !function.blocks[block].is_edge {
            let tight = function.tight_loops[block]?;
            if *own.get_or_insert(tight) != tight {
                return None;
            }
        }
    }
    Some(steps)
}
