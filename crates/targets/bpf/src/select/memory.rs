//! Addresses, loads, stores and atomic operations.
//!
//! A constant offset is always folded into the access, because the kernel's verifier requires that for a program's context.

use bezoar_codegen::select::GepOffset;
use bezoar_ir::{Access, AtomicOp, Global, Ordering};

use super::prelude::*;
use crate::co_re::Relocation;
use crate::machine_op::{Address, Base};

/// Leaves room for a slot's own offset.
const MAX_OFFSET: i64 = i16::MAX as i64 - 512;
/// How many instructions are folded into one address. The verifier wants all that lead into a program's context.
const MAX_CHAIN: usize = 64;

impl Selector<'_> {
    /// What a pointer is a constant distance from.
    fn origin(&self, mut pointer: Value) -> (Value, i64) {
        let mut offset = 0i64;
        for _ in 0..MAX_CHAIN {
            let Some((inst, op)) = self.definition(pointer) else { break };
            let operands = self.body.operands(inst);
            let (inner, more) = match op {
                Op::GetElementPtr { .. }
                    if let sum = self.gep_offset(inst)
                        && sum.terms.is_empty() =>
                {
                    (operands[0], sum.bytes)
                }
                Op::Cast(CastOp::IntToPtr | CastOp::PtrToInt)
                    if self.width(operands[0]) == 64 && self.width(pointer) == 64 =>
                {
                    (operands[0], 0)
                }
                Op::Binary(BinaryOp::Add) if let Some(more) = self.context.as_i64(operands[1]) => (operands[0], more),
                _ if let Some(inner) = crate::co_re::passed_through(self.context, self.body, inst) => (inner, 0),
                _ => break,
            };
            match offset.checked_add(more).filter(|sum| (-MAX_OFFSET..=MAX_OFFSET).contains(sum)) {
                Some(sum) => (pointer, offset) = (inner, sum),
                None => break,
            }
        }
        (pointer, offset)
    }

    pub(super) fn address(&mut self, pointer: Value) -> Address {
        self.refuse_other_spaces(pointer);
        let (origin, offset) = self.origin(pointer);
        let base = self.slot_of(origin).map_or_else(|| Base::Register(self.register(origin)), Base::Slot);
        Address { base, offset: offset as i16 }
    }

    /// Also takes a field's offset that the loader relocates.
    fn relocated_address(&mut self, pointer: Value) -> (Address, Option<Global>) {
        if let (origin, 0) = self.origin(pointer)
            && let Some((inst, Op::GetElementPtr { source: Type::I8 })) = self.definition(origin)
            && let [base, index] = *self.body.operands(inst)
            && let Some((load, Op::Load(_))) = self.definition(index)
            && let Some((global, relocation)) = self.relocation(load).filter(|it| it.1.is_field_offset())
            && let Ok(offset) = i16::try_from(relocation.value)
        {
            return (Address { base: Base::Register(self.register(base)), offset }, Some(global));
        }
        (self.address(pointer), None)
    }

    fn relocation(&self, load: Inst) -> Option<(Global, Relocation<'_>)> {
        let global = self.body.operands(load)[0].as_global()?;
        Some((global, Relocation::of(self.context, global)?))
    }

    pub(super) fn element_pointer(&mut self, inst: Inst) -> Virtual {
        let (operands, GepOffset { bytes: mut offset, terms }) = (self.body.operands(inst), self.gep_offset(inst));
        if terms.is_empty()
            && let (origin, offset) = self.origin(inst.into())
            && let Some(slot) = self.slot_of(origin)
        {
            return self.produce(MachineOp::SlotAddress(slot, offset));
        }
        let mut pointer = match self.slot_of(operands[0]) {
            Some(slot) if i16::try_from(offset).is_ok() => {
                self.produce(MachineOp::SlotAddress(slot, std::mem::take(&mut offset)))
            }
            _ => self.register(operands[0]),
        };
        for (index, stride) in terms {
            let index = self.extended(index, true);
            let scaled = self.scale(index, stride);
            pointer = self.apply(ALU64 | ADD, pointer, Source::Register(scaled));
        }
        if offset == 0 {
            return pointer;
        }
        let offset = self.constant(offset, false);
        self.apply(ALU64 | ADD, pointer, offset)
    }

    fn scale(&mut self, index: Virtual, stride: u64) -> Virtual {
        match stride {
            1 => index,
            _ if stride.is_power_of_two() => {
                self.apply(ALU64 | SHIFT_LEFT, index, Source::Immediate(stride.ilog2() as i32))
            }
            _ => {
                let stride = self.constant(stride as i64, false);
                self.apply(ALU64 | MULTIPLY, index, stride)
            }
        }
    }

    fn refuse_other_spaces(&mut self, pointer: Value) {
        if self.type_of(pointer) != Type::PTR {
            self.refuse("arenas and other address spaces are not supported on BPF".into());
        }
    }

    pub(super) fn load(&mut self, inst: Inst, mode: u8) -> Virtual {
        if let Some((global, relocation)) = self.relocation(inst) {
            let instruction = relocation.instruction(self.module_info, global, OPERAND);
            return self.produce(MachineOp::Relocated(instruction, global));
        }
        let ([pointer], size) = (self.body.first_operands(inst), size_code(self.width(inst.into())));
        self.refuse_other_spaces(pointer);
        if matches!(self.body.op(inst), Op::Load(access) if access.ordering >= Some(Ordering::Acquire)) {
            let address = self.address(pointer);
            return self.load_from(
                address,
                None,
                Instruction::with_immediate(STORE_REGISTER | ATOMIC | size, 0, LOAD_ACQUIRE),
            );
        }
        let (address, relocation) = self.relocated_address(pointer);
        self.load_from(address, relocation, Instruction::new(LOAD_REGISTER | mode | size, 0, 0))
    }

    pub(super) fn load_from(&mut self, address: Address, relocation: Option<Global>, load: Instruction) -> Virtual {
        let (result, load) =
            (self.temporary(Class::Integer), Instruction { destination: OPERAND, source: address.number(1), ..load });
        self.emit(
            address.machine_op(load, relocation),
            [write(result)].into_iter().chain(address.register().map(read)),
        );
        result
    }

    pub(super) fn store(&mut self, value: Value, pointer: Value, access: Access) {
        let (size, is_half) = (size_code(self.width(value)), self.width(value) <= 32);
        self.refuse_other_spaces(pointer);
        if access.ordering >= Some(Ordering::Release) {
            let (value, address) = (self.register(value), self.address(pointer));
            return self.store_to(
                address,
                None,
                Instruction::with_immediate(STORE_REGISTER | ATOMIC | size, 0, STORE_RELEASE),
                value,
            );
        }
        // Older kernels forget what an immediate has stored, and do not allow it in a context.
        let source =
            if self.cpu.version >= 4 { self.source(value, is_half) } else { Source::Register(self.register(value)) };
        let (address, relocation) = self.relocated_address(pointer);
        match source {
            Source::Register(value) => {
                self.store_to(address, relocation, Instruction::new(STORE_REGISTER | MEMORY | size, 0, 0), value)
            }
            Source::Immediate(number) => {
                let store = Instruction::with_immediate(STORE | MEMORY | size, address.number(0), number.into());
                self.emit(address.machine_op(store, relocation), address.register().map(read));
            }
        }
    }

    pub(super) fn store_to(
        &mut self,
        address: Address,
        relocation: Option<Global>,
        store: Instruction,
        value: Virtual,
    ) {
        let store = Instruction { destination: address.number(1), source: OPERAND, ..store };
        self.emit(address.machine_op(store, relocation), [value].into_iter().chain(address.register()).map(read));
    }

    pub(super) fn read_modify_write(&mut self, inst: Inst, op: AtomicOp, access: Access) -> Option<Virtual> {
        let [pointer, value] = self.body.first_operands(inst);
        let (opcode, mut register) = (STORE_REGISTER | ATOMIC | size_code(self.width(value)), self.register(value));
        let operation = match op {
            AtomicOp::Xchg => EXCHANGE,
            AtomicOp::And => AND.into(),
            AtomicOp::Or => OR.into(),
            AtomicOp::Xor => XOR.into(),
            _ => ADD.into(),
        };
        if op == AtomicOp::Sub {
            register = self.apply(ALU64 | NEGATE, register, Source::Immediate(0));
        }
        let address = self.address(pointer);
        // Only an operation that fetches is ordered.
        let is_ordered = self.cpu.version >= 3 && (access.ordering > Some(Ordering::Monotonic) || op == AtomicOp::Xchg);
        if !is_ordered && !self.is_demanded(self.result(inst)) {
            self.store_to(address, None, Instruction::with_immediate(opcode, 0, operation), register);
            return None;
        }
        let instruction =
            Instruction { immediate: operation | FETCH, ..Instruction::new(opcode, address.number(2), OPERAND) };
        Some(self.update(address.machine_op(instruction, None), register, address.register()))
    }

    pub(super) fn compare_exchange(&mut self, inst: Inst) {
        let [pointer, expected, new] = self.body.first_operands(inst);
        let (width, [old, succeeded]) = (self.width(new), [0, 1].map(|index| self.field_result(inst, index)));
        let (expected, new, address) = (self.register(expected), self.register(new), self.address(pointer));
        let instruction = Instruction::new(STORE_REGISTER | ATOMIC | size_code(width), address.number(3), OPERAND + 2);
        let operands = [Operand::read(expected, fixed(0)), Operand::write(old, fixed(0)), read(new)];
        let machine_op = address.machine_op(Instruction { immediate: COMPARE_EXCHANGE, ..instruction }, None);
        self.emit(machine_op, operands.into_iter().chain(address.register().map(read)));
        if self.is_demanded(succeeded) {
            let is_same = self.equality(old, expected, width == 32);
            self.alias(succeeded, is_same);
        }
    }
}
