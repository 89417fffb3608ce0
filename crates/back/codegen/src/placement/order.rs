//! Orders the pieces of a function so that frequent edges fall through, and cold code goes last.
//!
//! Pieces are merged into chains bottom-up, hottest edge first (Pettis and Hansen, "Profile Guided Code Positioning",
//! 1990). Ours keeps the chains in reverse postorder, and only moves the cold ones to the end.

use bezoar_ir::Table;

use super::{Piece, Placement};
use crate::machine::{Exit, Function, SIZE_WEIGHT};

/// Below this frequency a chain goes to the end of the function.
const COLD: f32 = 1.0 / 256.0;

pub(super) struct Edge {
    pub from: Piece,
    pub to: Piece,
    pub frequency: f32,
    /// What falling through saves.
    gain: f32,
}

/// Returns the edges that could have fallen through.
pub(super) fn run(placement: &mut Placement, function: &Function) -> Vec<Edge> {
    let mut edges = edges(placement, function);
    edges.sort_by(|left, right| right.gain.total_cmp(&left.gain));
    placement.order = chain(placement, function, &edges);
    edges
}

/// The edges that could fall through.
fn edges(placement: &Placement, function: &Function) -> Vec<Edge> {
    let mut edges = Vec::with_capacity(2 * placement.pieces.len());
    for (from, piece) in placement.pieces.iter() {
        let mut add = |to: Piece, frequency: f32, is_jump: bool| {
            // Falling through saves a jump its whole instruction, and a branch only its being taken.
            let gain = if is_jump { 1.5 * frequency + SIZE_WEIGHT } else { frequency };
            edges.push(Edge { from, to, frequency, gain: gain * if to > from { 1.01 } else { 1.0 } });
        };
        let (data, successors) = (&function.blocks[piece.block], &function.successors[piece.block]);
        match (piece.next, data.exit) {
            (Some(next), _) => add(next, piece.frequency, true),
            (None, Exit::Call) => {
                add(placement.destinations[successors[0]], function.blocks[successors[0]].frequency, true)
            }
            (None, Exit::Branch) => {
                for &next in successors {
                    let probability = function.blocks[next].frequency / data.frequency;
                    add(placement.destinations[next], piece.frequency * probability, false);
                }
            }
            _ => {}
        }
    }
    edges
}

/// Joins pieces into chains along `edges`, as far as the earlier ones allow.
fn chain(placement: &Placement, function: &Function, edges: &[Edge]) -> Vec<Piece> {
    let pieces = &placement.pieces;
    let mut next = Table::<Piece, Option<Piece>>::filled(None, pieces.len());
    let mut is_head = Table::<Piece, bool>::filled(true, pieces.len());
    // For the first and the last piece of a chain, the other one.
    let mut other_end: Table<Piece, Piece> = pieces.ids().collect::<Vec<_>>().into();
    for &Edge { from, to, .. } in edges {
        if next[from].is_none() && is_head[to] && other_end[from] != to {
            next[from] = Some(to);
            is_head[to] = false;
            let (head, tail) = (other_end[from], other_end[to]);
            (other_end[head], other_end[tail]) = (tail, head);
        }
    }
    let chain = |head: Piece| std::iter::successors(Some(head), |&piece| next[piece]);
    let mut heads: Vec<Piece> = pieces.ids().filter(|&piece| is_head[piece]).collect();
    let is_cold = |piece: Piece| pieces[piece].frequency < COLD || function.is_cold[pieces[piece].block];
    // The entry stays first.
    heads[1..].sort_by_cached_key(|&head| chain(head).all(is_cold));
    heads.into_iter().flat_map(chain).collect()
}
