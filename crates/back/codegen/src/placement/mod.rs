//! Block placement: decides which code a function consists of after register allocation, and in what order.
//!
//! By then it is known which split edges got no moves, and jumps are threaded through those empty blocks. For a target
//! that can describe its [machine ops](MachineOps), [`wrapping`] finds the blocks that need no frame, and [`tails`]
//! merges blocks that end alike. That cuts the blocks into *pieces*, which [`order`] lines up. Last,
//! [`alignment`] marks the tops of loops.

mod alignment;
mod order;
mod steps;
mod tails;
mod wrapping;

use std::hash::Hash;

use bezoar_ir::{Body, Context, Id, SideTable, Table, id};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::steps::Position;
use self::steps::{Code, Place};
use self::tails::Tails;
pub use self::wrapping::{FrameState, Prologue};
use crate::allocate::Allocation;
use crate::machine::{Block, Exit, Function};

/// A block of at most this many instructions may be duplicated.
const MAX_DUPLICATED_INSTRUCTIONS: usize = 6;
/// How many shared pieces in a row are credited with the frequency of a block that jumps to the first.
const MAX_CREDITED_PIECES: usize = 8;

/// What placement may ask of a target's machine ops, which are given by their indices.
pub trait MachineOps {
    type Shape: Hash + Eq;

    /// Whether the code for each step is the same on whatever way it is reached, so that tails may be merged.
    fn allow_merging(&self) -> bool;

    /// Two ops with the same shape, and with their operands in the same locations, do the same. `None` for an op that
    /// must not be merged with another.
    fn shape(&self, op: usize) -> Option<Self::Shape>;

    /// Whether the op needs the prologue to have run, wherever its operands are.
    fn needs_frame(&self, op: usize) -> bool;
}

id! {
    pub(crate) struct Piece;
}

/// A block's code, or a part of it.
#[derive(Clone, Copy)]
pub(crate) struct PieceData {
    pub block: Block,
    pub start: Position,
    pub end: Position,
    /// Where it goes on, unless it ends with a terminator that is no jump.
    pub next: Option<Piece>,
    pub frequency: f32,
    pub frame: FrameState,
    /// Whether it stands for the code of other blocks too.
    pub is_shared: bool,
    pub alignment: Alignment,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alignment {
    None,
    Loop,
    /// The top of a loop of so few steps that its speed depends on how many lines of code are fetched for it.
    ShortLoop(u32),
}

pub struct Placement {
    pub(crate) pieces: Table<Piece, PieceData>,
    pub(crate) order: Vec<Piece>,
    /// For each block, the first piece from there on that does more than jump.
    pub(crate) destinations: Table<Block, Piece>,
    /// The shared instructions that stand for several places in the source.
    pub(crate) ambiguous: FxHashSet<u32>,
}

impl Placement {
    pub(crate) fn has_short_loop(&self) -> bool {
        self.pieces.values().iter().any(|piece| matches!(piece.alignment, Alignment::ShortLoop(_)))
    }

    /// Keeps each block whole, and the prologue at the entry.
    pub fn new(function: &Function, allocation: &Allocation, optimise: bool) -> Self {
        let code = Code::new(function, allocation);
        let frames = SideTable::default();
        Self::of(&code, &frames, Tails::unmerged(&code, &frames), optimise)
    }

    /// Merges tails, and moves the `prologue` off the paths that need none, if it may be moved.
    pub fn rearranged(
        (context, body): (&Context, &Body),
        function: &Function,
        allocation: &Allocation,
        ops: &impl MachineOps,
        prologue: Option<Prologue>,
    ) -> Self {
        let code = Code::new(function, allocation);
        let frames = prologue.and_then(|it| wrapping::run(body, &code, ops, it)).unwrap_or_default();
        let mut tails = Tails::unmerged(&code, &frames);
        if ops.allow_merging() {
            tails.merge(context, body, &code, &frames, ops);
        }
        Self::of(&code, &frames, tails, true)
    }

    fn of(code: &Code, frames: &SideTable<Block, FrameState>, tails: Tails, optimise: bool) -> Self {
        let mut placement = Self {
            pieces: Table::default(),
            order: Vec::new(),
            destinations: Table::filled(Piece::new(0), code.function.blocks.len()),
            ambiguous: FxHashSet::default(),
        };
        placement.cut(code, frames, &tails);
        placement.connect(code, frames, &tails);
        placement.ambiguous = tails.ambiguous;
        placement.order = placement.pieces.ids().collect();
        if optimise && placement.order.len() > 2 {
            let edges = order::run(&mut placement, code.function);
            alignment::run(&mut placement, code.function, &edges);
        }
        placement
    }

    /// Makes the pieces, each of which goes on in the next of its block.
    fn cut(&mut self, code: &Code, frames: &SideTable<Block, FrameState>, tails: &Tails) {
        let mut entrances = tails.entrances().into_iter().peekable();
        self.pieces.reserve(code.function.blocks.len());
        for block in code.function.blocks.ids().filter(|&block| tails.has_code(block)) {
            let mut piece = PieceData { end: tails.end(code, block), ..whole(code, block, frames[block]) };
            self.destinations[block] = Piece::new(self.pieces.len());
            while let Some(Place { position, .. }) = entrances.next_if(|place| place.block == block) {
                if position != piece.start {
                    let next = Some(Piece::new(self.pieces.len() + 1));
                    self.pieces.push(PieceData { end: position, next, ..piece });
                    piece.frame = piece.frame.at_end();
                }
                (piece.start, piece.is_shared) = (position, true);
            }
            self.pieces.push(piece);
        }
    }

    /// Finds the destination of each block, and where the last piece of each goes on.
    fn connect(&mut self, code: &Code, frames: &SideTable<Block, FrameState>, tails: &Tails) {
        let function = code.function;
        for block in function.blocks.ids().filter(|&block| !tails.has_code(block)) {
            self.destinations[block] = self.piece_at(tails.destination(code, block));
        }
        let mut frameless_exits = FxHashMap::default();
        for piece in self.pieces.ids() {
            let PieceData { block, next: None, frame, .. } = self.pieces[piece] else { continue };
            self.pieces[piece].next = match (tails.continuation(block), &function.successors[block]) {
                (Some(place), _) => Some(self.piece_at(place)),
                (None, &[exit]) if frame == FrameState::Absent && frames[exit] == FrameState::Present => {
                    let copy = || self.pieces.push(whole(code, exit, FrameState::Absent));
                    Some(*frameless_exits.entry(exit).or_insert_with(copy))
                }
                (None, &[next]) if function.blocks[block].exit == Exit::Jump => Some(self.destinations[next]),
                _ => None,
            };
        }
        for (block, place) in tails.merged() {
            self.credit(self.piece_at(place), function.blocks[block].frequency);
        }
    }

    /// Adds the frequency of a block to the pieces that stand for its tail.
    fn credit(&mut self, mut piece: Piece, frequency: f32) {
        for _ in 0..MAX_CREDITED_PIECES {
            self.pieces[piece].frequency += frequency;
            match self.pieces[piece].next {
                Some(next) if self.pieces[next].is_shared => piece = next,
                _ => break,
            }
        }
    }

    /// The piece that starts at `place`.
    fn piece_at(&self, place: Place) -> Piece {
        let first = self.destinations[place.block].index();
        let rest = &self.pieces.values()[first..];
        let is_earlier = |piece: &PieceData| piece.block == place.block && piece.start < place.position;
        Piece::new(first + rest.iter().take_while(|piece| is_earlier(piece)).count())
    }
}

fn whole(code: &Code, block: Block, frame: FrameState) -> PieceData {
    let (start, end, frequency) = (code.start(block), code.end(block), code.function.blocks[block].frequency);
    PieceData { block, start, end, next: None, frequency, frame, is_shared: false, alignment: Alignment::None }
}

/// Whether a block is short and makes no call. Inline assembly, which may define labels, counts as one.
pub(crate) fn may_duplicate(body: &Body, function: &Function, block: Block) -> bool {
    let instructions = &function.instructions[function.blocks[block].instructions.range()];
    let is_call = |origin| body.op(origin).call_site().is_some();
    instructions.len() <= MAX_DUPLICATED_INSTRUCTIONS && !instructions.iter().filter_map(|it| it.origin).any(is_call)
}
