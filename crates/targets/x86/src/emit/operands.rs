//! Turns the locations that the register allocator chose into the assembler's operands.

use crate::asm::{Instruction, Memory, Mnemonic, Operand, Register, Size};
use bezoar_asm::{Modifier, Reference};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::frame::Slot;

use super::Emitter;
use crate::machine_op::{Address, Base, Evex, Form, MachineOp, Plain, Test};
use crate::registers::named;

/// The locations that an instruction has not used yet.
pub type Locations<'a> = std::slice::Iter<'a, Location>;

impl Emitter<'_, '_> {
    #[inline]
    pub(super) fn plain(&mut self, plain: &Plain, locations: &[Location], index: usize) {
        let (operands, count) = self.operands(plain, locations);
        if plain.mnemonic == Mnemonic::Lea
            && let Some(addend) = addend(operands[0], operands[1])
        {
            return match addend {
                Operand::Immediate(1) if self.optimise => self.put(Mnemonic::Inc, [operands[0]]),
                Operand::Immediate(-1) if self.optimise => self.put(Mnemonic::Dec, [operands[0]]),
                _ => self.put(Mnemonic::Add, [operands[0], addend]),
            };
        }
        if plain.mnemonic == Mnemonic::Lea && operands[1] == Memory::based(Size::Unsized, Register::RSP, 0).into() {
            return self.put(Mnemonic::Mov, [operands[0], Register::RSP.into()]);
        }
        // The machine operations for one IR instruction are neighbours, and only they share flags.
        let only_reader = || match self.ops.get(index + 1) {
            Some(&MachineOp::Branch { test: Test::One(condition), .. }) => Some(condition),
            _ => None,
        };
        if self.flags.makes_redundant(plain.mnemonic, &operands[..count], only_reader) {
            return;
        }
        self.flags = self.flags.after(plain.mnemonic, &operands[..count]);
        let mut instruction = Instruction::from_slice(plain.mnemonic, &operands[..count]);
        instruction.prefix = plain.prefix;
        self.unit.instruction(&instruction);
    }

    pub(super) fn evex(&mut self, plain: &Plain, evex: Evex, locations: &[Location]) {
        let (operands, count) = self.operands(plain, locations);
        let mut instruction = Instruction::from_slice(plain.mnemonic, &operands[..count]);
        if let Some(mask) = evex.mask {
            instruction = instruction.masked(mask, evex.zeroing);
        }
        if let Some(rounding) = evex.rounding {
            instruction = instruction.with_rounding(rounding);
        }
        if let Some(encoding) = evex.encoding {
            instruction = instruction.with_encoding(encoding);
        }
        self.unit.instruction(&instruction);
    }

    /// The operands of an instruction, and how many of them it has.
    #[inline(always)]
    fn operands(&self, plain: &Plain, locations: &[Location]) -> ([Operand; 4], usize) {
        let mut operands = [Operand::Immediate(plain.immediate); 4];
        let (mut count, mut left) = (0, locations.iter());
        for form in plain.forms {
            operands[count] = match form {
                Form::None => break,
                Form::Operand(size) => self.operand(*left.next().expect("each operand has a location"), size),
                Form::Tied(size) => self.operand(*left.nth(1).expect("a tie has two operands"), size),
                Form::Again(size) => self.operand(locations[0], size),
                Form::Memory(size) => shortened(self.memory(&plain.address, size, &mut left)).into(),
                Form::Lanes(size, index_size) => {
                    let memory = self.memory(&plain.address, size, &mut left);
                    Memory { index: memory.index.map(|index| Register::vector(index.number(), index_size)), ..memory }
                        .into()
                }
                Form::Immediate => Operand::Immediate(plain.immediate),
                Form::Control(byte) => Operand::Immediate(byte.into()),
                Form::Register(register) => register.into(),
            };
            count += 1;
        }
        (operands, count)
    }

    #[inline]
    pub(super) fn operand(&self, location: Location, size: Size) -> Operand {
        match location {
            Location::Register(register) => named(register, size).into(),
            Location::Slot(slot) => self.slot_memory(slot, size).into(),
        }
    }

    #[inline]
    pub(super) fn slot_memory(&self, slot: Slot, size: Size) -> Memory {
        let (base, displacement) = self.frame_reference(self.slot_offset(slot));
        Memory::based(size, base, displacement)
    }

    /// Takes the locations of the address's registers from `left`.
    #[inline]
    pub(super) fn memory(&self, address: &Address, size: Size, left: &mut Locations) -> Memory {
        let mut next_register = || match left.next() {
            Some(&Location::Register(register)) => named(register, Size::Qword),
            _ => unreachable!("the parts of an address are in registers"),
        };
        let mut memory = match address.base {
            Base::None => Memory::absolute(size, 0),
            Base::Register(_) => Memory::based(size, next_register(), 0),
            Base::ThreadLocal(_, symbol) => Memory {
                target: Some(Reference::new(symbol, Modifier::TpOff)),
                ..Memory::based(size, next_register(), 0)
            },
            Base::Slot(slot) => self.slot_memory(slot, size),
            Base::Incoming => {
                let (base, displacement) = self.frame_reference(0);
                Memory::based(size, base, displacement)
            }
            Base::Outgoing => Memory::based(size, Register::RSP, 0),
            Base::Allocated => Memory::based(size, Register::RSP, self.outgoing_size()),
            Base::Symbol(symbol, modifier) => Memory::relative(size, Reference::new(symbol, modifier)),
            Base::Literal(number) => Memory::relative(size, self.first_literal.nth(number)),
            Base::JumpTable(number) => Memory::relative(size, self.first_jump_table.nth(number)),
        };
        (memory.index, memory.scale) = (address.index.map(|_| next_register()), address.scale);
        (memory.displacement, memory.segment) = (memory.displacement + address.displacement, address.segment);
        memory
    }
}

/// `rbp` and `r13` need a displacement as a base, but not as an index.
#[inline]
fn shortened(memory: Memory) -> Memory {
    match memory {
        Memory {
            base: base @ Some(Register::RBP | Register::R13),
            index: index @ Some(_),
            scale: 1,
            displacement: 0,
            ..
        } => Memory { base: index, index: base, ..memory },
        _ => memory,
    }
}

/// What `lea destination, source` adds to its destination, if that is all that it does.
#[inline]
fn addend(destination: Operand, source: Operand) -> Option<Operand> {
    let (
        Operand::Register(destination),
        Operand::Memory(Memory { base, index, scale: 1, displacement, target: None, .. }),
    ) = (destination, source)
    else {
        return None;
    };
    let (whole, size) = (destination.resized(Size::Qword), destination.size());
    match (base?, index) {
        (base, None) if base == whole => Some(i64::from(displacement).into()),
        (base, Some(other)) | (other, Some(base)) if base == whole && displacement == 0 => {
            Some(other.resized(size).into())
        }
        _ => None,
    }
}
