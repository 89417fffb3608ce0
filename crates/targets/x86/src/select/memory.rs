//! Loads and stores.

use bezoar_ir::{Access, Ordering};

use super::prelude::*;

impl Selector<'_> {
    /// An integer comes extended with zeros.
    pub(super) fn load(&mut self, ty: Type, address: Address) -> Virtual {
        let (class, size) = (Class::of(ty), self.size_of(ty));
        let mnemonic = match (class, size) {
            (Class::Integer, Byte | Word) => Mnemonic::Movzx,
            (Class::Integer, _) => Mnemonic::Mov,
            (_, Word) => {
                let zero = self.vector_number(0, Xmmword);
                return self.insert_word(zero, address, 0);
            }
            (_, Tbyte) => {
                let significand = self.load(Type::DOUBLE, address);
                return self.insert_word(significand, address.plus(8), 4);
            }
            (_, size) => vector_move(size),
        };
        self.produce(mnemonic, class, widened(size), Memory(address, size))
    }

    fn insert_word(&mut self, vector: Virtual, address: Address, lane: i64) -> Virtual {
        let result = self.temporary(Class::Float);
        self.emit(Mnemonic::Pinsrw, [Modify(result, vector, Xmmword), Memory(address, Word), Immediate(lane)]);
        result
    }

    pub(super) fn store(&mut self, register: Virtual, size: Size, address: Address) {
        match (self.class(register), size) {
            (Class::Integer, _) => self.emit(Mnemonic::Mov, [Memory(address, size), Read(register, size)]),
            (_, Word) => self.extract_word(register, address, 0),
            (_, Tbyte) => {
                self.store(register, Qword, address);
                self.extract_word(register, address.plus(8), 4);
            }
            _ => self.emit(vector_move(size), [Memory(address, size), Read(register, size)]),
        }
    }

    fn extract_word(&mut self, vector: Virtual, address: Address, lane: i64) {
        let word = self.temporary(Class::Integer);
        self.emit(Mnemonic::Pextrw, [Write(word, Dword), Read(vector, Xmmword), Immediate(lane)]);
        self.store(word, Word, address);
    }

    pub(super) fn store_instruction(&mut self, value: Value, pointer: Value, access: Access) {
        let size = self.size(value);
        if access.ordering == Some(Ordering::SequentiallyConsistent) {
            self.exchange(Mnemonic::Xchg, pointer, value);
        } else if access.is_plain() && value.as_constant().is_some_and(|it| self.context.is_undef_or_poison(it)) {
            // What the memory holds already is as good as any value.
        } else if let Some(bits) = self.immediate(value) {
            let address = self.address(pointer);
            self.emit(Mnemonic::Mov, [Memory(address, size), Immediate(bits)]);
        } else if access.is_plain()
            && let Some((mnemonic, operand)) = self.update_in_place(value, pointer)
        {
            let (operand, address) = (self.direct(operand, size), self.address(pointer));
            self.emit(mnemonic, [Memory(address, size), operand]);
        } else if let Some(original) = self.unswapped(value) {
            let (register, address) = (self.register(original), self.address(pointer));
            self.emit(Mnemonic::Movbe, [Memory(address, size), Read(register, size)]);
        } else if let Some((vector, index)) = self.storable_lane(value) {
            self.store_lane(vector, index, size, pointer);
        } else {
            let (register, address) = (self.register(value), self.address(pointer));
            self.store(register, size, address);
        }
    }

    /// If `value` is what `pointer` points to now, combined with something else: the instruction, and that operand.
    fn update_in_place(&self, value: Value, pointer: Value) -> Option<(Mnemonic, Value)> {
        let (inst, Op::Binary(op)) = self.exclusive(value)? else { return None };
        if !self.type_of(value).is_int() {
            return None;
        }
        let [left, right] = self.body.first_operands(inst);
        let is_old = |side| self.foldable_load(side).is_some_and(|(load, _)| self.body.operands(load)[0] == pointer);
        let mnemonic = super::arithmetic::simple(op)?;
        if is_old(left) {
            Some((mnemonic, right))
        } else {
            (op.is_commutative() && is_old(right)).then_some((mnemonic, left))
        }
    }
}

fn vector_move(size: Size) -> Mnemonic {
    match size {
        Dword => Mnemonic::Movss,
        Qword => Mnemonic::Movsd,
        _ => Mnemonic::Movups,
    }
}
