//! Additions and subtractions with a carry. The carry is a byte between them, until [`keep_in_flags`] links up a chain.

use bezoar_codegen::machine::{Function, Span};
use bezoar_ir::Table;

use super::Call;
use crate::select::prelude::*;

impl Selector<'_> {
    pub(super) fn with_carry(&mut self, inst: Inst, call: &Call) {
        let [carry, left, right] = [0, 1, 2].map(|index| call.arguments[index].1);
        let (adds, size) = (call.entry.mnemonic() == Mnemonic::Adc, self.size(left));
        let (left, right) = if adds { self.commuted(left, right) } else { (left, right) };
        let (left, right) = (self.register(left), self.source(right, size));
        let mnemonic = if self.bits(carry) == Some(0) {
            if adds { Mnemonic::Add } else { Mnemonic::Sub }
        } else {
            let carry = self.register(carry);
            self.carry_restores.push(self.ops.len() as u32);
            self.combine(Mnemonic::Add, Byte, carry, Immediate(-1));
            call.entry.mnemonic()
        };
        let result = self.combine(mnemonic, size, left, right);
        let [carry, sum] = [0, 1].map(|index| self.field_result(inst, index));
        self.alias(sum, result);
        if self.is_demanded(carry) {
            self.emit(Mnemonic::Setcc(Condition::Below), [Write(carry, Byte)]);
        }
    }
}

/// Removes each instruction that restores a carry which the flag still holds, and then the `setb` that saved it, unless
/// that has other readers. `restores` are the numbers of their machine ops, in order.
pub fn keep_in_flags(function: &mut Function, ops: &mut [MachineOp], restores: &[u32]) {
    let mut readers = Table::<Virtual, u32>::filled(0, function.classes.len());
    let read = function.operands.iter().filter(|operand| operand.is_read()).map(|operand| operand.register);
    read.chain(function.edge_values.iter().copied()).for_each(|register| readers[register] += 1);
    // The `setb` since which the flags have not changed. A terminator ends that.
    let mut saver = None;
    for index in 0..function.instructions.len() {
        let op = function.instructions[index].op;
        if let Some(saver) = saver
            && restores.binary_search(&op).is_ok()
            && let carry = function.operands(saver)[0].register
            && function.operands(index)[1].register == carry
        {
            remove(function, ops, index);
            if readers[carry] == 1 {
                remove(function, ops, saver);
            }
        }
        saver = match &ops[op as usize] {
            MachineOp::Plain(plain) if plain.mnemonic == Mnemonic::Setcc(Condition::Below) => Some(index),
            MachineOp::Plain(plain) if keeps_flags(plain.mnemonic) => saver,
            _ => None,
        };
    }
}

/// Not `lea`, which emission may turn into `add`.
fn keeps_flags(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, Mnemonic::Mov | Mnemonic::Movzx | Mnemonic::Not | Mnemonic::Mulx)
}

fn remove(function: &mut Function, ops: &mut [MachineOp], index: usize) {
    let instruction = &mut function.instructions[index];
    instruction.operands = Span::default();
    ops[instruction.op as usize] = MachineOp::Nothing;
}
