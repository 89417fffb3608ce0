//! Which registers are in use at each program point. This stands in for an interference graph: one scan over a segment
//! finds all the registers that it interferes with.

use bezoar_ir::Table;

use super::liveness::{SegmentData, clobber_point, read_point};
use crate::machine::{Block, Constraint, Function};
use crate::registers::{Physical, RegisterSet};

pub struct Interference {
    at_point: Vec<RegisterSet>,
    /// The registers that are in use at all points of a block. They are not entered for each point.
    throughout: Table<Block, RegisterSet>,
    /// The registers that are in use at any point of a block.
    somewhere: Table<Block, RegisterSet>,
}

impl Interference {
    pub fn empty(function: &Function) -> Self {
        let blocks = Table::filled(RegisterSet::EMPTY, function.blocks.len());
        Self {
            at_point: vec![RegisterSet::EMPTY; read_point(function.instructions.len()) as usize],
            throughout: blocks.clone(),
            somewhere: blocks,
        }
    }

    /// The clobbers and the fixed operands of all instructions.
    pub fn of_fixed_registers(function: &Function) -> Self {
        let mut interference = Self::empty(function);
        for (block, data) in function.blocks.iter() {
            for index in data.instructions.range() {
                let mut fixed = function.instructions[index].clobbers;
                for operand in function.operands(index) {
                    if let Constraint::Fixed(register) = operand.constraint {
                        fixed |= register;
                    }
                }
                interference.at_point[clobber_point(index) as usize] = fixed;
                interference.somewhere[block] |= fixed;
            }
        }
        interference
    }

    pub fn in_block(&self, block: Block) -> RegisterSet {
        self.somewhere[block]
    }

    #[inline]
    pub fn during(&self, segment: &SegmentData) -> RegisterSet {
        if segment.is_live_through() || self.somewhere[segment.block].is_empty() {
            return self.somewhere[segment.block];
        }
        self.between(segment.block, segment.start, segment.end)
    }

    #[inline]
    pub fn between(&self, block: Block, start: u32, end: u32) -> RegisterSet {
        let points = &self.at_point[start.min(end) as usize..end as usize];
        points.iter().fold(self.throughout[block], |set, &more| set | more)
    }

    #[inline]
    pub fn add(&mut self, segment: &SegmentData, register: Physical) {
        self.somewhere[segment.block] |= register;
        if segment.is_live_through() {
            self.throughout[segment.block] |= register;
        } else {
            self.at_point[segment.start as usize..segment.end as usize].iter_mut().for_each(|set| *set |= register);
        }
    }
}
