//! Tracks how many bytes of the vector registers are in use, by a forward dataflow analysis.
//!
//! While the upper halves are in use, SSE code runs slowly, so `vzeroupper` clears them before a call or a return that
//! passes nothing there. And a copy between registers has to move what is in use, but should touch no more.

use bezoar_codegen::allocate::Location;
use bezoar_codegen::call::CallKind;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::frame::Frame;
use bezoar_codegen::machine::{Block, Function};
use bezoar_ir::Table;

use crate::asm::X86;
use crate::convention::preserves_upper_halves;
use crate::machine_op::MachineOp;
use crate::registers::VECTOR;

/// The bytes in use when the upper halves are clear.
const CLEAR: u8 = 16;

/// What an instruction does to the bytes in use.
#[derive(Clone, Copy, Default)]
struct Effect {
    /// Whether the upper halves are cleared before it.
    clears: bool,
    /// The size of its widest operand, or after clearing, of its widest result.
    widest: u8,
}

pub struct UpperHalves {
    /// For each machine op.
    effects: Vec<Effect>,
    at_start: Table<Block, u8>,
    in_use: u8,
}

impl UpperHalves {
    /// `None` if the function has only vectors of 16 bytes.
    pub fn of(emission: &Emission<'_, '_, X86>, ops: &[MachineOp]) -> Option<Box<Self>> {
        let function = emission.function;
        if function.wide_sizes.is_empty() {
            return None;
        }
        let preserves_all = preserves_upper_halves(emission.module_info.context.function(emission.global).convention);
        let mut effects = vec![Effect::default(); ops.len()];
        for (index, instruction) in function.instructions.iter().enumerate() {
            let clears = match ops[instruction.op as usize] {
                MachineOp::Call(call) => !call.passes_wide && (call.kind != CallKind::Tail || !preserves_all),
                MachineOp::TlsGetAddr(_) => instruction.clobbers & VECTOR == VECTOR,
                MachineOp::Return => !preserves_all && !returns_wide(emission, instruction.origin),
                _ => false,
            };
            effects[instruction.op as usize] = Effect { clears, widest: widest_operand(function, index, clears) };
        }
        let mut upper_halves = Self { effects, at_start: Table::filled(CLEAR, function.blocks.len()), in_use: CLEAR };
        upper_halves.solve(emission);
        Some(Box::new(upper_halves))
    }

    /// A block's start only ever rises, and at most twice.
    fn solve(&mut self, emission: &Emission<'_, '_, X86>) {
        let function = emission.function;
        let mut pending: Vec<Block> = function.blocks.ids().rev().collect();
        while let Some(block) = pending.pop() {
            let instructions = function.blocks[block].instructions;
            let mut moves = emission.allocation.moves_in(instructions).iter().peekable();
            self.enter(block);
            for index in instructions.range() {
                while let Some(copy) = moves.next_if(|copy| copy.before as usize == index) {
                    self.copy(&function.frame, copy.from, copy.to);
                }
                self.run(function.instructions[index].op as usize);
            }
            for &next in &function.successors[block] {
                if self.at_start[next] < self.in_use {
                    self.at_start[next] = self.in_use;
                    pending.push(next);
                }
            }
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.in_use = self.at_start[block];
    }

    /// Returns whether the machine op needs a `vzeroupper` before it.
    pub fn run(&mut self, op: usize) -> bool {
        let Effect { clears, widest } = self.effects[op];
        let must_clear = clears && self.in_use > CLEAR;
        self.in_use = widest.max(if clears { CLEAR } else { self.in_use });
        must_clear
    }

    /// Returns how many bytes a move of a vector register has to take.
    pub fn copy(&mut self, frame: &Frame, from: Location, to: Location) -> u8 {
        let ((Location::Slot(slot), _) | (_, Location::Slot(slot))) = (from, to) else { return self.in_use };
        let bytes = frame.slots[slot].size as u8;
        self.in_use = self.in_use.max(bytes);
        bytes
    }
}

fn widest_operand(function: &Function, index: usize, only_results: bool) -> u8 {
    let operands = function.operands(index).iter().filter(|operand| !(only_results && operand.is_read()));
    operands.filter_map(|operand| function.wide_sizes.get(&operand.register).copied()).max().unwrap_or(CLEAR)
}

/// A wide register may be returned for its first lanes alone, so this goes by the type.
fn returns_wide(emission: &Emission<'_, '_, X86>, ret: Option<bezoar_ir::Inst>) -> bool {
    let (context, body) = (emission.module_info.context, emission.body);
    let Some(&result) = ret.and_then(|ret| body.operands(ret).first()) else { return false };
    let ty = body.type_of(context, result);
    bezoar_codegen::call::result_types(context, &ty).iter().any(|&piece| context.bit_size(piece) > 128)
}
