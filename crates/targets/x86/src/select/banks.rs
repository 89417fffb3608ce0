//! The operands of inline assembly on the x87 stack, and in MMX, mask and upper vector registers.
//!
//! The allocator never touches those, so ordinary instructions fill them before the statement and empty them after it.

use bezoar_codegen::inline_asm::{OperandKind, Unallocated};
use bezoar_ir::{Error, Result};

use super::prelude::*;
use crate::Features;
use crate::constraints::{self, Bank};
use crate::machine_op::Evex;

/// How many registers each bank has that a constraint may leave the choice among.
const BANK_SIZE: u8 = 8;

impl Selector<'_> {
    /// Chooses the registers, and moves the inputs there.
    pub(super) fn fill_banks(&mut self, operands: &mut [Unallocated], clobbers: &[&[u8]]) -> Result<()> {
        for index in 0..operands.len() {
            operands[index].number = match operands[index] {
                Unallocated { named: Some(number), .. } => number,
                Unallocated { tie: Some(output), .. } => operands[output].number,
                _ => free_register(operands, index, clobbers)?,
            };
        }
        x87_stack(operands, true)?;
        for input in x87_stack(operands, false)?.iter().rev() {
            self.x87_push(input.register, input.ty);
        }
        for input in operands.iter().filter(|it| !it.is_output && bank(it) != Bank::X87) {
            let (mnemonic, size) = self.bank_move(input)?;
            let register = bank(input).register(input.number, size);
            self.emit_evex(mnemonic, &[Named(register), Read(input.register, size)], Evex::NONE);
        }
        Ok(())
    }

    /// Takes the outputs that are used, and leaves the x87 stack empty.
    pub(super) fn empty_banks(&mut self, inst: Inst, operands: &[Unallocated], clobbers: &[&[u8]]) -> Result<()> {
        let ends_block = matches!(self.body.op(inst), Op::CallBr(_) | Op::Invoke(_));
        // The phis on the statement's own edges have yet to ask for a sole result.
        let is_sole = self.context.as_struct(self.body[inst].ty).is_none();
        let is_used = |it: &&Unallocated| it.is_output && (self.is_demanded(it.register) || (ends_block && is_sole));
        let outputs: Vec<_> = operands.iter().filter(|it| bank(it) != Bank::X87).filter(is_used).collect();
        if ends_block && (!outputs.is_empty() || operands.iter().any(|it| bank(it) == Bank::X87)) {
            return Err(Error::unsupported(
                "inline assembly that jumps cannot use the x87 stack, or give MMX, mask or upper vector registers",
            ));
        }
        for output in outputs {
            let (mnemonic, size) = self.bank_move(output)?;
            let register = bank(output).register(output.number, size);
            self.emit_evex(mnemonic, &[Write(output.register, size), Named(register)], Evex::NONE);
        }
        let results = x87_stack(operands, true)?;
        for result in &results {
            let value = self.x87_pop(result.ty);
            self.alias(result.register, value);
        }
        // The statement pops an input if it names that register as an output or as a clobber too.
        let is_popped = |depth: u8| usize::from(depth) < results.len() || is_clobbered(clobbers, Bank::X87, depth);
        for _ in x87_stack(operands, false)?.iter().filter(|input| !input.named.is_some_and(is_popped)) {
            self.emit(Mnemonic::Fstp, [Named(Bank::X87.register(0, Tbyte))]);
        }
        Ok(())
    }

    /// The instruction that moves an operand either way, and the size at which it takes the allocated register. It
    /// has to be emitted as it is: those of MMX have no VEX twins.
    fn bank_move(&self, operand: &Unallocated) -> Result<(Mnemonic, Size)> {
        Ok(match (bank(operand), self.size_of(operand.ty)) {
            (Bank::Mmx, Qword) => (Mnemonic::Movq, Qword),
            (Bank::Mmx, _) => (Mnemonic::Movd, Dword),
            (Bank::Mask, Byte | Word) => (Mnemonic::Kmovw, Dword),
            (Bank::Mask, _) if !self.features.contains(Features::AVX512BW) => {
                return Err(Error::unplaced("a mask of more than 16 bits needs the feature `avx512bw`"));
            }
            (Bank::Mask, Dword) => (Mnemonic::Kmovd, Dword),
            (Bank::Mask, _) => (Mnemonic::Kmovq, Qword),
            _ if !self.features.contains(Features::AVX512VL) => (Mnemonic::Vmovaps, Zmmword),
            (_, size @ (Ymmword | Zmmword)) => (Mnemonic::Vmovaps, size),
            _ => (Mnemonic::Vmovaps, Xmmword),
        })
    }
}

fn bank(operand: &Unallocated) -> Bank {
    Bank::numbered(operand.bank)
}

fn is_clobbered(clobbers: &[&[u8]], wanted: Bank, number: u8) -> bool {
    clobbers.iter().filter_map(|name| constraints::named(name)).any(|kind| {
        matches!(kind, OperandKind::Unallocated { bank, named, .. } if (bank, named) == (wanted as u8, Some(number)))
    })
}

/// A register for the operand at `index`, once those before it have theirs.
fn free_register(operands: &[Unallocated], index: usize, clobbers: &[&[u8]]) -> Result<u8> {
    let own = &operands[index];
    let is_x87 = bank(own) == Bank::X87;
    if is_x87 && own.is_output {
        return Err(Error::unplaced("an output on the x87 stack has to name its register, as `t` and `u` do"));
    }
    let is_read = |position: usize| {
        let operand = &operands[position];
        !operand.is_output || operand.is_early_clobber || operands.iter().any(|other| other.tie == Some(position))
    };
    // Outputs are pushed on top of the x87 inputs that stay.
    let conflicts = |other: usize| match operands[other].is_output {
        is_output if is_x87 => !is_output,
        is_output => (is_output && own.is_output) || (is_read(other) && is_read(index)),
    };
    let is_taken = |number: u8| {
        let holds = |other: usize| operands[other].named.or((other < index).then_some(operands[other].number));
        (0..operands.len())
            .any(|other| operands[other].bank == own.bank && holds(other) == Some(number) && conflicts(other))
    };
    let is_free = |&number: &u8| !is_taken(number) && (is_x87 || !is_clobbered(clobbers, bank(own), number));
    // `k0` cannot mask an instruction.
    let lowest = u8::from(bank(own) == Bank::Mask);
    (lowest..BANK_SIZE)
        .find(is_free)
        .ok_or_else(|| Error::unplaced("inline assembly needs more registers than the machine has"))
}

/// The inputs or the outputs on the x87 stack, from its top.
fn x87_stack(operands: &[Unallocated], is_output: bool) -> Result<Vec<Unallocated>> {
    let mut stack: Vec<_> =
        operands.iter().filter(|it| bank(it) == Bank::X87 && it.is_output == is_output).copied().collect();
    stack.sort_by_key(|operand| operand.number);
    if !stack.iter().zip(0..).all(|(operand, depth)| operand.number == depth) {
        return Err(Error::unplaced(
            "the operands of inline assembly have to fill the x87 stack from its top, one to a register",
        ));
    }
    Ok(stack)
}
