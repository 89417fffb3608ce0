//! Emission for x86-64: payloads and their allocated operands become instructions.

mod assembly;
mod flags;
mod frame;
mod operands;

use std::ops::{Deref, DerefMut};

use bezoar_asm::{Expression, Label, Modifier, Reference, Section};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::{Emission, Emit};
use bezoar_codegen::frame::Slot;
use bezoar_codegen::machine::Block;
use bezoar_codegen::registers::Class;
use bezoar_codegen::trace::Trace;
use bezoar_ir::{Result, SideTable};
use bezoar_x86_asm::Size::{Qword, Xmmword};
use bezoar_x86_asm::{Condition, Instruction, Memory, Mnemonic, Operand, X86};
pub use frame::Layout;

use self::flags::Flags;
use crate::payload::{CallKind, Callee, Needs, Payload, Test};

struct Emitter<'a, 'u> {
    emission: Emission<'a, 'u, X86>,
    payloads: &'a [Payload],
    needs: &'a Needs,
    layout: Layout,
    describes_frame: bool,
    first_literal: Label,
    first_jump_table: Label,
    flags: Flags,
    /// For the blocks that only a branch leads to.
    flags_at_start: SideTable<Block, Flags>,
}

pub fn run<'a>(
    emission: Emission<'a, '_, X86>,
    payloads: &'a [Payload],
    needs: &'a Needs,
    layout: Layout,
) -> Result<Option<Trace>> {
    bezoar_codegen::emit::run(&mut Emitter {
        describes_frame: emission.may_be_unwound() || emission.is_described(),
        first_literal: emission.unit.new_labels(needs.literals.len() as u32),
        first_jump_table: emission.unit.new_labels(needs.jump_tables.len() as u32),
        emission,
        payloads,
        needs,
        layout,
        flags: Flags::Unknown,
        flags_at_start: SideTable::default(),
    })
}

impl<'a, 'u: 'a> Emit<'a, 'u> for Emitter<'a, 'u> {
    type Isa = X86;

    const CODE_ALIGN: u64 = 16;

    fn prologue(&mut self) {
        self.build_frame();
    }

    #[inline]
    fn slot_offset(&self, slot: Slot) -> i32 {
        self.function.frame.slots[slot].offset as i32 - self.layout.slots_depth
    }

    #[inline]
    fn enter_block(&mut self) {
        self.flags = self.flags_at_start[self.block];
    }

    #[inline]
    fn instruction(&mut self, payload: usize, locations: &[Location]) -> Result<()> {
        match self.payloads[payload] {
            Payload::Plain(ref plain) => {
                self.plain(plain, locations, payload);
                return Ok(());
            }
            Payload::Nothing => {}
            Payload::Assembly(ref assembly) => self.assembly(assembly, locations)?,
            Payload::MoveIf(condition) => {
                let done = self.unit.new_label();
                self.jump_if(condition.negated(), done);
                self.copy(locations[2], locations[0]);
                self.unit.bind(done);
            }
            Payload::Allocate => self.allocate(self.operand(locations[0], Qword)),
            Payload::FindThreadLocal(variable) => bezoar_x86_asm::general_dynamic_tls(self.unit, variable),
            Payload::Call(callee, kind) => self.call(callee, kind, locations),
            Payload::Branch { test, if_true, if_false } => {
                if self.optimise {
                    (self.flags_at_start[if_true], self.flags_at_start[if_false]) = (self.flags, self.flags);
                }
                self.branch(test, if_true, if_false);
            }
            Payload::Return => self.leave(Mnemonic::Ret, []),
        }
        self.flags = Flags::Unknown;
        Ok(())
    }

    #[inline]
    fn copy(&mut self, from: Location, to: Location) {
        let is_vector = [from, to]
            .iter()
            .any(|side| matches!(side, Location::Register(register) if register.class() == Class::Float));
        let (mnemonic, size) = if is_vector { (Mnemonic::Movaps, Xmmword) } else { (Mnemonic::Mov, Qword) };
        self.put(mnemonic, [self.operand(to, size), self.operand(from, size)]);
    }

    fn jump(&mut self, target: Label) {
        self.put(Mnemonic::Jmp, [Operand::Branch(target.into())]);
    }

    fn tables(&mut self) -> Result<()> {
        let (needs, emission) = (self.needs, &mut self.emission);
        for (number, &(bits, size)) in (0..).zip(&needs.literals) {
            emission.unit.section(&Section::constants(size.into()));
            emission.unit.align(size.into());
            emission.unit.bind(self.first_literal.nth(number));
            emission.unit.bytes(&bits.to_le_bytes()[..size.into()]);
        }
        for (number, entries) in (0..).zip(&needs.jump_tables) {
            let table = self.first_jump_table.nth(number);
            emission.unit.section(&emission.linker.table_section(emission.global, Section::RODATA));
            emission.unit.align(4);
            emission.unit.bind(table);
            entries
                .iter()
                .for_each(|&entry| emission.unit.address(4, Expression::from(emission.label(entry)).minus(table)));
        }
        Ok(())
    }
}

impl Emitter<'_, '_> {
    #[inline]
    fn put<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [Operand; N]) {
        self.flags = self.flags.after(mnemonic, &operands);
        self.unit.instruction(&Instruction::new(mnemonic, operands));
    }

    fn jump_if(&mut self, condition: Condition, target: Label) {
        self.put(Mnemonic::Jcc(condition), [Operand::Branch(target.into())]);
    }

    fn branch(&mut self, test: Test, if_true: Block, if_false: Block) {
        match test {
            Test::Both(..) => self.branch(test.negated(), if_false, if_true),
            Test::Either(first, second) => {
                self.jump_if(first, self.label(if_true));
                self.branch(Test::One(second), if_true, if_false);
            }
            Test::One(condition) => {
                let (condition, taken, other) = if self.prefers_turning(if_true, if_false) {
                    (condition.negated(), if_false, if_true)
                } else {
                    (condition, if_true, if_false)
                };
                self.jump_if(condition, self.label(taken));
                self.continue_in(other);
            }
        }
    }

    fn call(&mut self, callee: Option<Callee>, kind: CallKind, locations: &[Location]) {
        let target = match callee {
            Some(Callee::Direct(reference)) => Operand::Branch(reference),
            Some(Callee::Table(symbol)) => Memory::relative(Qword, Reference::new(symbol, Modifier::GotPcRel)).into(),
            None => self.operand(locations[0], Qword),
        };
        match kind {
            CallKind::Tail => self.leave(Mnemonic::Jmp, [target]),
            CallKind::Plain => {
                self.put(Mnemonic::Call, [target]);
                self.note_call();
            }
            CallKind::Invoke => {
                let start = self.unit.here();
                self.put(Mnemonic::Call, [target]);
                self.note_invoke(start);
                self.continue_in(self.function.successors[self.block][0]);
            }
        }
    }
}

impl<'a, 'u> Deref for Emitter<'a, 'u> {
    type Target = Emission<'a, 'u, X86>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.emission
    }
}

impl DerefMut for Emitter<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emission
    }
}
