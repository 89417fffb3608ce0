//! Addresses, loads, stores and the stack.

use crate::asm::SP;
use bezoar_codegen::call::CallLowering;
use bezoar_codegen::select::GepOffset;
use bezoar_ir::{Access, Align, Ordering};

use super::prelude::*;

/// The offsets that a load or a store of an integer has room for.
const OFFSETS: std::ops::Range<i32> = -255..4096;
/// How many `getelementptr`s are folded into one address.
const MAX_CHAIN: usize = 16;

/// The forms with an offset and with an index.
fn loads(ty: Type, is_signed: bool) -> [Form; 2] {
    match (ty, is_signed) {
        (Type::I1 | Type::I8, false) => [Form::LoadByte, Form::LoadByteIndexed],
        (Type::I8, true) => [Form::LoadByteSigned, Form::LoadByteSignedIndexed],
        (Type::I16, false) => [Form::LoadHalf, Form::LoadHalfIndexed],
        (Type::I16, true) => [Form::LoadHalfSigned, Form::LoadHalfSignedIndexed],
        (Type::FLOAT, _) => [Form::LoadSingle; 2],
        (Type::DOUBLE, _) => [Form::LoadDouble; 2],
        _ => [Form::Load, Form::LoadIndexed],
    }
}

fn stores(ty: Type) -> [Form; 2] {
    match ty {
        Type::I1 | Type::I8 => [Form::StoreByte, Form::StoreByteIndexed],
        Type::I16 => [Form::StoreHalf, Form::StoreHalfIndexed],
        Type::FLOAT => [Form::StoreSingle; 2],
        Type::DOUBLE => [Form::StoreDouble; 2],
        _ => [Form::Store, Form::StoreIndexed],
    }
}

impl Selector<'_> {
    pub(super) fn address(&mut self, mut pointer: Value, takes_index: bool) -> Address {
        let mut offset = 0i32;
        for _ in 0..MAX_CHAIN {
            let Some((inst, Op::GetElementPtr { .. })) = self.definition(pointer) else { break };
            let (base, GepOffset { bytes, terms }) = (self.body.operands(inst)[0], self.gep_offset(inst));
            let (sum, in_slot) = (offset.wrapping_add(bytes as i32), self.slot_of(base).is_some());
            match terms[..] {
                [] if in_slot || OFFSETS.contains(&sum) => (pointer, offset) = (base, sum),
                [(index, stride @ (1 | 2 | 4 | 8))]
                    if takes_index && sum == 0 && self.is_only_an_address(inst) && self.is_local(inst) =>
                {
                    let (base, index) = (self.register(base), self.extended(index, true));
                    return Address { index: Some((index, stride.ilog2() as i32)), ..base.into() };
                }
                _ => break,
            }
        }
        let base = self.slot_of(pointer).map_or_else(|| Base::Register(self.register(pointer)), Base::Slot);
        Address::from(base).plus(offset)
    }

    pub(super) fn element_pointer(&mut self, inst: Inst) -> Virtual {
        let GepOffset { bytes, terms } = self.gep_offset(inst);
        let start = self.address(self.body.operands(inst)[0], false).plus(bytes as i32);
        let mut pointer = self.address_value(start);
        for (index, stride) in terms {
            let (index, stride) = (Read(self.extended(index, true)), stride as u32);
            pointer = match stride.is_power_of_two() {
                true => self.produce(Form::Add, [Read(pointer), index, Is(Shift::Left.by(stride.ilog2()))]),
                false => {
                    let stride = self.number(stride);
                    self.produce(Form::MultiplyAdd, [index, Read(stride), Read(pointer)])
                }
            };
        }
        pointer
    }

    /// The value of an address without an index.
    pub(super) fn address_value(&mut self, address: Address) -> Virtual {
        if let Base::Register(base) = address.base {
            return self.plus(base, address.offset);
        }
        let result = self.word();
        self.access([Form::AddImmediate; 2], Write(result), address);
        result
    }

    fn access(&mut self, [by_offset, by_index]: [Form; 2], value: Argument, address: Address) {
        let base = if let Base::Register(base) = address.base { Read(base) } else { Is(SP) };
        match address.index {
            Some((index, scale)) => self.put(by_index, [value, base, Read(index), Is(scale)]),
            None => self.emit_as(Code::of(by_offset, [value, base, Is(address.offset)]), |code| {
                MachineOp::BaseOffset(code[0], address.base)
            }),
        }
    }

    pub(super) fn load(&mut self, ty: Type, address: Address) -> Virtual {
        let result = self.temporary(Class::of(ty));
        self.access(loads(ty, false), Write(result), address);
        result
    }

    pub(super) fn store(&mut self, value: Virtual, ty: Type, address: Address) {
        self.access(stores(ty), Read(value), address);
    }

    pub(super) fn load_instruction(&mut self, inst: Inst, access: Access, is_signed: bool) -> Virtual {
        let ty = self.body[inst].ty;
        let address = self.address(self.body.operands(inst)[0], !ty.is_float());
        // The floating-point unit accesses only aligned words.
        if ty.is_float() && access.align.bytes() < 4 {
            let low = Read(self.load_word(address));
            let high = (ty == Type::DOUBLE).then(|| Read(self.load_word(address.plus(4))));
            return self
                .produce(high.map_or(Form::WordToSingle, |_| Form::WordsToDouble), [low, high.unwrap_or(Is(0))]);
        }
        let result = self.temporary(Class::of(ty));
        self.access(loads(ty, is_signed), Write(result), address);
        self.barrier(access.scope, access.ordering >= Some(Ordering::Acquire));
        result
    }

    /// At any alignment.
    pub(super) fn load_word(&mut self, address: Address) -> Virtual {
        if self.cpu.misaligned_access {
            return self.load(Type::I32, address);
        }
        let first = self.load(Type::I8, address);
        (1..4).fold(first, |sum, index| {
            let byte = self.load(Type::I8, address.plus(index));
            self.produce(Form::Or, [Read(sum), Read(byte), Is(Shift::Left.by(8 * index as u32))])
        })
    }

    fn store_word(&mut self, mut word: Virtual, address: Address) {
        if self.cpu.misaligned_access {
            return self.store(word, Type::I32, address);
        }
        for index in 0..4 {
            word = if index == 0 { word } else { self.produce(Form::ShiftRightImmediate, [Read(word), Is(8)]) };
            self.store(word, Type::I8, address.plus(index));
        }
    }

    pub(super) fn store_instruction(&mut self, value: Value, pointer: Value, access: Access) {
        let (ty, register) = (self.type_of(value), self.register(value));
        let address = self.address(pointer, !ty.is_float());
        if ty.is_float() && access.align.bytes() < 4 {
            for (word, offset) in self.float_to_words(register, ty).into_iter().zip([0, 4]) {
                self.store_word(word, address.plus(offset));
            }
            return;
        }
        self.barrier(access.scope, access.ordering >= Some(Ordering::Release));
        self.store(register, ty, address);
        self.barrier(access.scope, access.ordering == Some(Ordering::SequentiallyConsistent));
    }

    /// More alignment than the stack has comes from taking more bytes, and rounding the address up.
    pub(super) fn alloca(&mut self, inst: Inst, allocated: Type, align: Align) -> Virtual {
        let (count, element) = (self.body.operands(inst)[0], self.context.alloc_size(allocated));
        let slack = align.bytes().saturating_sub(Self::STACK_ALIGN.bytes());
        let slot = self.padded_slot(inst, allocated, slack, Self::STACK_ALIGN);
        let base = slot.map_or_else(|| self.allocate(count, element as u32, slack as i32), Base::Slot);
        let start = self.address_value(Address::from(base).plus(slack as i32));
        if slack == 0 { start } else { self.round_down(start, align) }
    }

    pub(super) fn round_down(&mut self, value: Virtual, align: Align) -> Virtual {
        let mask = self.number((align.bytes() - 1) as u32);
        self.produce(Form::Clear, [Read(value), Read(mask)])
    }

    fn allocate(&mut self, count: Value, element: u32, slack: i32) -> Base {
        let count = self.extended(count, false);
        let bytes = self.times(count, element);
        let bytes = self.plus(bytes, slack.wrapping_add(Self::STACK_ALIGN.bytes() as i32 - 1));
        let bytes = self.round_down(bytes, Self::STACK_ALIGN);
        self.put(Form::Subtract, [Is(SP), Is(SP), Read(bytes)]);
        self.needs.moves_stack = true;
        Base::Allocated
    }
}
