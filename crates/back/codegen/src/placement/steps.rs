//! The allocated code as a row of *steps*: instructions, and the moves between them.

use bezoar_ir::{Id, Table};

use crate::allocate::{Allocation, Move};
use crate::machine::{Block, Exit, Function};

/// A point between two steps, given by how many instructions and how many moves come before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position {
    pub instructions: u32,
    pub moves: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub block: Block,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Move(Move),
    Instruction(usize),
}

pub(super) struct Code<'a> {
    pub function: &'a Function,
    pub allocation: &'a Allocation,
    /// How many moves come before each block, and before the end.
    moves: Table<Block, u32>,
}

impl<'a> Code<'a> {
    pub fn new(function: &'a Function, allocation: &'a Allocation) -> Self {
        let mut moves = Vec::with_capacity(function.blocks.len() + 1);
        let mut count = 0;
        for data in function.blocks.values() {
            count += allocation.moves[count..].iter().take_while(|copy| copy.before < data.instructions.start).count();
            moves.push(count as u32);
        }
        moves.push(allocation.moves.len() as u32);
        Self { function, allocation, moves: moves.into() }
    }

    pub fn start(&self, block: Block) -> Position {
        Position { instructions: self.function.blocks[block].instructions.start, moves: self.moves[block] }
    }

    /// A jump is no step, as placement decides whether there is one.
    pub fn end(&self, block: Block) -> Position {
        let data = &self.function.blocks[block];
        let instructions = data.instructions.end - u32::from(data.exit == Exit::Jump);
        Position { instructions, moves: self.moves[Block::new(block.index() + 1)] }
    }

    pub fn moves(&self, block: Block) -> &'a [Move] {
        &self.allocation.moves[self.start(block).moves as usize..self.end(block).moves as usize]
    }

    /// The step of the same block that ends at `place`, and where it starts.
    pub fn step_before(&self, Place { block, mut position }: Place) -> Option<(Step, Place)> {
        let start = self.start(block);
        let step = match self.allocation.moves[start.moves as usize..position.moves as usize] {
            [.., copy] if copy.before == position.instructions => {
                position.moves -= 1;
                Step::Move(copy)
            }
            _ if position == start => return None,
            _ => {
                position.instructions -= 1;
                Step::Instruction(position.instructions as usize)
            }
        };
        Some((step, Place { block, position }))
    }
}
