//! A set of registers for each point of a function.

use bezoar_ir::Table;

use super::liveness::{SegmentData, clobbers_at, reads_at};
use crate::machine::{Block, Constraint, Function};
use crate::registers::{Physical, RegisterSet};

pub struct Occupancy {
    points: Vec<RegisterSet>,
    /// What holds at all points of a block, and is not entered for each.
    throughout: Table<Block, RegisterSet>,
    somewhere: Table<Block, RegisterSet>,
}

impl Occupancy {
    pub fn empty(function: &Function) -> Self {
        let blocks = Table::filled(RegisterSet::EMPTY, function.blocks.len());
        Self {
            points: vec![RegisterSet::EMPTY; reads_at(function.instructions.len()) as usize],
            throughout: blocks.clone(),
            somewhere: blocks,
        }
    }

    /// The registers that instructions take for themselves.
    pub fn of_instructions(function: &Function) -> Self {
        let mut occupancy = Self::empty(function);
        for (block, data) in function.blocks.iter() {
            for index in data.instructions.range() {
                let set =
                    function.operands(index).iter().fold(function.instructions[index].clobbers, |set, operand| {
                        match operand.constraint {
                            Constraint::Fixed(register) => set | register,
                            _ => set,
                        }
                    });
                occupancy.points[clobbers_at(index) as usize] = set;
                occupancy.somewhere[block] |= set;
            }
        }
        occupancy
    }

    #[inline]
    pub fn during(&self, segment: &SegmentData) -> RegisterSet {
        if (segment.is_live_in && segment.is_live_out) || self.somewhere[segment.block].is_empty() {
            return self.somewhere[segment.block];
        }
        self.between(segment.block, segment.start, segment.end)
    }

    #[inline]
    pub fn between(&self, block: Block, start: u32, end: u32) -> RegisterSet {
        self.points[start.min(end) as usize..end as usize].iter().fold(self.throughout[block], |set, &more| set | more)
    }

    #[inline]
    pub fn add(&mut self, segment: &SegmentData, register: Physical) {
        self.somewhere[segment.block] |= register;
        if segment.is_live_in && segment.is_live_out {
            self.throughout[segment.block] |= register;
        } else {
            self.points[segment.start as usize..segment.end as usize].iter_mut().for_each(|set| *set |= register);
        }
    }
}
