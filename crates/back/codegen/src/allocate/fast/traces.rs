//! Divides a function into traces: runs of blocks in which each but the first is reached only from the one before.

use bezoar_ir::{Id, Table};
use smallvec::SmallVec;

use crate::machine::{Block, Constraint, Function, Virtual};
use crate::registers::Physical;

/// What the registers hold at the start of a block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Nothing: a trace starts here.
    Empty,
    /// What they did at the end of the last block that was not passed over.
    Continued,
    /// Its parameters, which the unwinder has left there. A trace starts here too.
    Landing,
    /// The block only leads from a call to such a landing pad. It needs no code, and is passed over.
    Passage,
}

pub(super) fn starts(function: &Function) -> Table<Block, Start> {
    let mut starts = Table::filled(Start::Empty, function.blocks.len());
    for block in function.blocks.ids() {
        let Some((&first, others)) = function.predecessors[block].split_first() else { continue };
        let Some(registers) = passed_registers(function, first) else { continue };
        if others.iter().all(|&edge| passed_registers(function, edge).as_ref() == Some(&registers)) {
            starts[block] = Start::Landing;
            function.predecessors[block].iter().for_each(|&edge| starts[edge] = Start::Passage);
        }
    }
    let mut previous = Block::new(0);
    for block in function.blocks.ids().skip(1) {
        if starts[block] == Start::Empty && function.predecessors[block] == [previous] {
            starts[block] = Start::Continued;
        }
        if starts[block] != Start::Passage {
            previous = block;
        }
    }
    starts
}

/// If `edge` does nothing but pass distinct results of a call to its landing pad, the registers that they are in.
pub(super) fn passed_registers(function: &Function, edge: Block) -> Option<SmallVec<[Physical; 2]>> {
    let data = &function.blocks[edge];
    if !data.unwinds || data.instructions.range().len() != 1 {
        return None;
    }
    let operands = function.operands(function.terminator(function.predecessors[edge][0]));
    let register_of =
        |value: Virtual| match operands.iter().find(|it| it.register == value && !it.is_read())?.constraint {
            Constraint::Fixed(register) => Some(register),
            _ => None,
        };
    let mut registers = SmallVec::new();
    for &argument in function.arguments(edge) {
        registers.push(register_of(argument).filter(|register| !registers.contains(register))?);
    }
    Some(registers)
}
