//! Chooses the pieces to align: those that are mostly reached by jumping back.
//!
//! A processor fetches code a line at a time. A short loop that straddles two lines can take twice as long as within one.

use bezoar_ir::Table;

use super::order::Edge;
use super::{Alignment, Piece, PieceData, Placement};
use crate::machine::Function;

/// How often a jump back has to be taken, for each call of the function.
const HOT: f32 = 4.0;
/// Likewise in a short loop of one piece. The tests that guard an unrolled or vectorised loop make it look rare.
const WARM: f32 = 0.1;
/// The most steps of a short loop, with and without branches inside.
const MAX_BRANCHING_STEPS: u32 = 14;
const MAX_STRAIGHT_STEPS: u32 = 32;

pub(super) fn run(placement: &mut Placement, function: &Function, edges: &[Edge]) {
    let mut positions = Table::<Piece, usize>::filled(0, placement.pieces.len());
    placement.order.iter().enumerate().for_each(|(position, &piece)| positions[piece] = position);
    // The hottest edge comes last, and decides.
    for edge in edges.iter().rev().filter(|edge| positions[edge.to] <= positions[edge.from]) {
        let span = &placement.order[positions[edge.to]..=positions[edge.from]];
        let is_frequent = |least: f32| edge.frequency >= least.max(placement.pieces[edge.to].frequency * 0.6);
        let alignment = match short_loop(placement, function, span) {
            Some(steps) if is_frequent(if span.len() == 1 { WARM } else { HOT }) => Alignment::ShortLoop(steps),
            _ if is_frequent(HOT) => Alignment::Loop,
            _ => continue,
        };
        placement.pieces[edge.to].alignment = alignment;
    }
}

/// The steps in `span`, if they are few, and all in one tight loop or on its edges.
fn short_loop(placement: &Placement, function: &Function, span: &[Piece]) -> Option<u32> {
    let limit = if span.len() == 1 { MAX_STRAIGHT_STEPS } else { MAX_BRANCHING_STEPS };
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
