//! Builds one machine instruction: a short sequence of Thumb instructions with the operands that the allocator sees.

use bezoar_codegen::machine::Role;
use smallvec::SmallVec;

use bezoar_codegen::machine::Function;

use super::prelude::*;
use crate::machine_op::{Instructions, OPERAND, UPPER};

#[derive(Clone, Copy)]
pub enum Argument {
    /// Also what the same code has written.
    Read(Virtual),
    Write(Virtual),
    /// Written while inputs are still needed.
    Early(Virtual),
    /// The first takes the register, and at first the value, of the second.
    Update(Virtual, Virtual),
    /// The upper half of what is read, written or updated.
    Upper(Virtual),
    /// An immediate, or a register by its own number.
    Is(i32),
}

#[derive(Default)]
pub struct Code {
    pub instructions: Instructions,
    operands: SmallVec<[Operand; 4]>,
}

impl Code {
    pub fn of<const N: usize>(form: Form, arguments: [Argument; N]) -> Self {
        let mut code = Self::default();
        code.put(form, arguments);
        code
    }

    /// What stands for an argument in an instruction.
    pub fn field(&mut self, argument: Argument) -> i32 {
        let (register, role, constraint) = match argument {
            Is(number) => return number,
            Upper(register) => return self.field(Read(register)) + UPPER,
            Read(register) => (register, Role::Read, Constraint::Register),
            Write(register) => (register, Role::Write, Constraint::Register),
            Early(register) => (register, Role::EarlyWrite, Constraint::Register),
            Update(new, old) => (new, Role::Write, Constraint::Tied((self.field(Read(old)) - OPERAND) as u8)),
        };
        let known = self.operands.iter().position(|operand| operand.register == register);
        if known.is_none() {
            self.operands.push(Operand { register, role, constraint });
        }
        OPERAND + known.unwrap_or(self.operands.len() - 1) as i32
    }

    /// Appends an instruction, which the caller may go on to change.
    pub fn put<const N: usize>(&mut self, form: Form, arguments: [Argument; N]) -> &mut Instruction {
        let instruction = Instruction::new(form, arguments.map(|argument| self.field(argument)));
        self.instructions.push(instruction);
        self.instructions.last_mut().expect("it was just added")
    }

    /// Appends an instruction in an IT block of its own.
    pub fn put_if<const N: usize>(&mut self, condition: Condition, form: Form, arguments: [Argument; N]) {
        self.instructions.push(Instruction::block(&[condition]));
        self.put(form, arguments).condition = condition;
    }

    pub fn put_setting<const N: usize>(&mut self, form: Form, arguments: [Argument; N]) {
        self.put(form, arguments).flags = Flags::Set;
    }
}

impl Selector<'_> {
    pub(super) fn word(&mut self) -> Virtual {
        self.temporary(Class::Integer)
    }

    pub(super) fn emit_as(&mut self, code: Code, machine_op: impl FnOnce(Instructions) -> MachineOp) {
        code.operands.into_iter().for_each(|operand| self.operand(operand));
        self.push(machine_op(code.instructions), RegisterSet::EMPTY);
    }

    pub(super) fn emit(&mut self, code: Code) {
        self.emit_as(code, MachineOp::Code);
    }

    pub(super) fn put<const N: usize>(&mut self, form: Form, arguments: [Argument; N]) {
        self.emit(Code::of(form, arguments));
    }

    /// An instruction whose first operand is its result, in a register of the kind that its form says.
    pub(super) fn produce<const N: usize>(&mut self, form: Form, arguments: [Argument; N]) -> Virtual {
        let is_core = form.kinds().next() == Some(crate::asm::Kind::Register);
        let result = self.temporary(if is_core { Class::Integer } else { Class::Float });
        let mut all = [Is(0); 5];
        all[0] = Write(result);
        all[1..=N].copy_from_slice(&arguments);
        self.put(form, all);
        result
    }

    /// The same in the register of `old`, which the short encodings of most operations need.
    pub(super) fn update<const N: usize>(&mut self, form: Form, old: Virtual, arguments: [Argument; N]) -> Virtual {
        let class = self.class(old);
        let (result, mut all) = (self.temporary(class), [Is(0); 5]);
        all[0] = Update(result, old);
        all[1..=N].copy_from_slice(&arguments);
        self.put(form, all);
        result
    }
}

/// Two operands may turn out to be one value, once all is selected. Updating the one must not spoil the other.
pub fn protect_aliased_inputs(function: &mut Function) {
    for instruction in &function.instructions {
        let operands = &mut function.operands[instruction.operands.range()];
        for index in 0..operands.len() {
            let Constraint::Tied(input) = operands[index].constraint else { continue };
            let (input, updated) = (usize::from(input), operands[usize::from(input)].register);
            for (_, alias) in
                operands.iter_mut().enumerate().filter(|(other, it)| *other != input && it.register == updated)
            {
                alias.role = Role::LateRead;
            }
        }
    }
}
