//! Makes the instruction for an intrinsic: the destination first, then the sources in the order of the arguments.

use bezoar_ir::Result;
use smallvec::SmallVec;

use super::Call;
use crate::asm::{Prefix, Register};
use crate::intrinsics::{Immediate as Kind, Role, Shape, Slot};
use crate::machine_op::Evex;
use crate::registers::{K1, K2, RAX, RDX};
use crate::select::prelude::*;

/// Where the instruction has left a result.
#[derive(Clone, Copy)]
pub(super) enum Output {
    Register(Virtual),
    Flags(Test),
    /// With the number of its bits that may be set.
    Mask(Register, u32),
    Halves([Virtual; 2]),
    Mmx,
}

/// An instruction in the making.
#[derive(Default)]
struct Draft {
    destination: Option<Argument>,
    sources: SmallVec<[Argument; 4]>,
    implied: SmallVec<[Argument; 4]>,
    /// What the destination has to hold before.
    tied: Option<Virtual>,
    /// How many mask or MMX registers have been filled. Neither kind is allocated.
    filled: u8,
}

impl Selector<'_> {
    pub(super) fn table_instruction(&mut self, call: &Call) -> Result<SmallVec<[Output; 2]>> {
        let (entry, evex) = (call.entry, self.controls(call)?);
        let mut draft = Draft::default();
        self.add_inputs(call, evex, &mut draft);
        let mut outputs: SmallVec<_> =
            (0..entry.outputs().len()).map(|index| self.add_output(call, index, &mut draft)).collect();
        outputs.truncate(entry.results().count());
        if let (Some(_), Some((slot, mask))) = (evex.mask, call.argument(|role| matches!(role, Role::Mask { .. }))) {
            self.mask(mask, entry.bits(slot.shape));
        }
        let arguments: SmallVec<[_; 8]> =
            draft.destination.into_iter().chain(draft.sources).chain(draft.implied).collect();
        if entry.uses_mmx() {
            // As no value stays in an MMX register, the x87 can have them back at once.
            self.emit_evex(entry.mnemonic(), &arguments, Evex::NONE);
            if let Some(output @ Output::Mmx) = outputs.first_mut() {
                *output = Output::Register(self.produce_from_mmx());
            }
            self.emit(Mnemonic::Emms, []);
        } else if evex == Evex::NONE {
            let prefix = (entry.mnemonic() == Mnemonic::Cmpxchg16b).then_some(Prefix::Lock);
            self.emit_with(prefix, entry.mnemonic(), &arguments);
        } else {
            self.emit_evex(entry.mnemonic(), &arguments, evex);
        }
        Ok(outputs)
    }

    fn produce_from_mmx(&mut self) -> Virtual {
        let result = self.temporary(Class::Integer);
        self.emit_evex(Mnemonic::Movq, &[Write(result, Qword), Named(Register::mmx(0))], Evex::NONE);
        result
    }

    fn add_inputs(&mut self, call: &Call, evex: Evex, draft: &mut Draft) {
        // A rounding mode takes the bits that would describe memory.
        let has_room = evex.rounding.is_none() && !call.has(|role| matches!(role, Role::Memory(_)));
        let last_operand = call.arguments.iter().rposition(|(slot, _)| matches!(slot.role, Role::Operand));
        for (index, &(slot, value)) in call.arguments.iter().enumerate() {
            let size = call.entry.register_size(slot);
            let source = match slot.role {
                _ if matches!(slot.shape, Shape::Mmx | Shape::MaskRegister) => self.scratch_source(call, index, draft),
                Role::Operand if has_room && last_operand == Some(index) => {
                    Some(self.register_or_memory(value, call.entry.memory_size(slot)))
                }
                Role::Merge if evex.mask.is_none() || evex.zeroing => None,
                Role::Merge | Role::Tied | Role::InPlace => {
                    let old = self.register(value);
                    draft.tied = Some(old);
                    matches!(slot.role, Role::InPlace).then_some(Read(old, size))
                }
                Role::Implied(register) => {
                    draft.implied.push(ImpliedRead(self.register(value), register));
                    None
                }
                _ => self.explicit_source(call, slot, value),
            };
            if let Some(source) = source {
                draft.sources.insert(if slot.leads { 0 } else { draft.sources.len() }, source);
            }
        }
        for slot in call.entry.inputs().filter(|slot| slot.shape == Shape::Hidden) {
            let Role::Implied(register) = slot.role else { unreachable!("a hidden operand is implied") };
            draft.implied.push(ImpliedRead(self.number(0), register));
        }
    }

    /// `None` for what is no operand of its own.
    fn explicit_source(&mut self, call: &Call, slot: Slot, value: Value) -> Option<Argument> {
        let size = call.entry.register_size(slot);
        Some(match slot.role {
            Role::Register if slot.size.is_some() => Read(self.zero_extended(value, false), size),
            Role::Operand | Role::Register => Read(self.register(value), size),
            Role::Distinct => LateRead(self.register(value), size),
            Role::Consumed => Modify(self.temporary(Class::Float), self.register(value), size),
            Role::Memory(_) => self.memory_source(call, value, call.entry.memory_size(slot)),
            Role::Immediate(Kind::Dword) => Immediate((self.bits(value)? as i32).into()),
            Role::Immediate(_) => Control(self.bits(value)? as u8),
            Role::Count => self.count_source(call, value),
            _ => return None,
        })
    }

    fn memory_source(&mut self, call: &Call, pointer: Value, size: Size) -> Argument {
        let address = self.address(pointer);
        let Some((slot, indices)) = call.argument(|role| matches!(role, Role::Indices)) else {
            return Memory(address, size);
        };
        let scale = call.argument(|role| matches!(role, Role::Scale)).and_then(|(_, scale)| self.bits(scale));
        let base = if address.takes_index() { address } else { self.lea(address).into() };
        let (index, scale) = (Some(self.register(indices)), scale.expect("the scale is checked") as u8);
        Lanes(Address { index, scale, ..base }, size, call.entry.register_size(slot))
    }

    fn count_source(&mut self, call: &Call, count: Value) -> Argument {
        if let Some(count) = self.bits(count) {
            return Control((count as u32).min(u8::MAX.into()) as u8);
        }
        let count = Read(self.register(count), Dword);
        if call.entry.uses_mmx() {
            self.emit_evex(Mnemonic::Movd, &[Named(Register::mmx(1)), count], Evex::NONE);
            return Named(Register::mmx(1));
        }
        Read(self.produce(Mnemonic::Movd, Class::Float, Xmmword, count), Xmmword)
    }

    /// Puts an integer in the next mask or MMX register. A tied one is named as the destination.
    fn scratch_source(&mut self, call: &Call, index: usize, draft: &mut Draft) -> Option<Argument> {
        let (slot, value) = call.arguments[index];
        let bits = self.register(value);
        let register =
            if slot.shape == Shape::Mmx { Register::mmx(draft.filled) } else { [K1, K2][usize::from(draft.filled)] };
        draft.filled += 1;
        if slot.shape == Shape::Mmx {
            self.emit_evex(Mnemonic::Movq, &[Named(register), Read(bits, Qword)], Evex::NONE);
        } else {
            self.fill_mask(register, bits, call.entry.bits(slot.shape));
        }
        (!matches!(slot.role, Role::Tied)).then_some(Named(register))
    }

    fn add_output(&mut self, call: &Call, index: usize, draft: &mut Draft) -> Output {
        let (entry, slot) = (call.entry, call.entry.outputs()[index]);
        match (slot.role, slot.shape) {
            (Role::Flags(test), _) => Output::Flags(test),
            (Role::Halves, _) => {
                let halves = [(); 2].map(|()| self.temporary(Class::Integer));
                draft.implied.extend([ImpliedWrite(halves[0], RAX), ImpliedWrite(halves[1], RDX)]);
                Output::Halves(halves)
            }
            (Role::Implied(register), _) => {
                let result = self.temporary(register.class());
                draft.implied.push(ImpliedWrite(result, register));
                Output::Register(result)
            }
            (_, Shape::Mmx) => {
                draft.destination = Some(Named(Register::mmx(0)));
                Output::Mmx
            }
            (Role::Bit, _) | (_, Shape::Bits | Shape::Bools | Shape::MaskRegister) => {
                // Two masks go to an even register and the one after it.
                let first = if entry.outputs().len() == 2 { K2 } else { K1 };
                let bits = if let Role::Bit = slot.role { 1 } else { entry.bits(slot.shape) };
                draft.destination = Some(Named(first));
                Output::Mask(Register::mask(first.number() + index as u8), bits)
            }
            _ => {
                let class = Class::of(entry.type_of(self.context, slot));
                let (result, size) = (self.temporary(class), entry.register_size(slot));
                draft.destination = Some(draft.tied.map_or(Write(result, size), |old| Modify(result, old, size)));
                Output::Register(result)
            }
        }
    }

    /// A register with the result, which has the type `ty`.
    pub(super) fn collect(&mut self, output: Output, ty: Type) -> Virtual {
        match output {
            Output::Register(register) => register,
            Output::Mask(register, bits) => self.read_mask(register, bits),
            Output::Flags(test) if ty == Type::I8 => self.test_value(test),
            Output::Flags(test) => {
                let byte = self.test_value(test);
                self.produce(Mnemonic::Movzx, Class::Integer, Dword, Anywhere(byte, Byte))
            }
            Output::Halves([low, high]) => {
                let high = self.combine(Mnemonic::Shl, Qword, high, Immediate(32));
                self.combine(Mnemonic::Or, Qword, high, Read(low, Qword))
            }
            Output::Mmx => unreachable!("it has been moved to a general register"),
        }
    }
}
