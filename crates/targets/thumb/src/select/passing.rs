//! Moving values to and from the registers of a calling convention.

use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::registers::Physical;
use bezoar_ir::{Align, AttributeKind, Attributes};
use smallvec::{SmallVec, smallvec};

use super::prelude::*;
use crate::convention::{CORE_ARGUMENTS, Place, Rules, stack_offset, words};
use crate::registers::{core, double};

/// Values, each with the register that it is passed in.
pub type Bindings = SmallVec<[(Virtual, Physical); 8]>;

/// The registers that a value of type `ty` takes.
pub fn registers(place: Place, ty: Type) -> impl Iterator<Item = Physical> {
    let (row, float) = match place {
        Place::Word(first) => (first..CORE_ARGUMENTS.min(first + words(ty)), None),
        Place::Floating(single) => (0..0, Some(double(single / 2))),
        Place::Copy(..) => (0..0, None),
    };
    row.map(|word| core(word as u8)).chain(float)
}

pub fn bound(bindings: &Bindings, register: Physical) -> Option<Virtual> {
    bindings.iter().find(|binding| binding.1 == register).map(|binding| binding.0)
}

impl Selector<'_> {
    /// A value as core registers hold it.
    pub(super) fn words_of(&mut self, value: Virtual, ty: Type) -> SmallVec<[Virtual; 2]> {
        match ty {
            Type::FLOAT => smallvec![self.produce(Form::SingleToWord, [Read(value)])],
            Type::DOUBLE => self.words_of_double(value).into(),
            _ => smallvec![value],
        }
    }

    /// A register with `value` in the form that another function expects.
    pub(super) fn passed(&mut self, value: Value, attributes: &Attributes) -> Virtual {
        match (attributes.has(AttributeKind::SignExt), attributes.has(AttributeKind::ZeroExt)) {
            (false, false) => self.register(value),
            (is_signed, _) => self.extended(value, is_signed),
        }
    }

    /// Stores what goes on the stack at `area`, and binds the rest.
    pub(super) fn give(&mut self, value: Virtual, ty: Type, place: Place, area: Base, bindings: &mut Bindings) {
        let at = |word| Address::from(area).plus(stack_offset(word));
        match place {
            Place::Word(word @ CORE_ARGUMENTS..) => {
                self.store(value, if ty.is_float() { ty } else { Type::I32 }, at(word))
            }
            Place::Word(first) => (first..).zip(self.words_of(value, ty)).for_each(|(word, value)| match word {
                CORE_ARGUMENTS => self.store(value, Type::I32, at(word)),
                _ => bindings.push((value, core(word as u8))),
            }),
            // The lower half of a register is always taken before the upper.
            Place::Floating(single) => match bindings.iter().position(|binding| binding.1 == double(single / 2)) {
                None => bindings.push((value, double(single / 2))),
                Some(lower) => {
                    let (both, mut code) = (self.temporary(Class::Float), Code::default());
                    code.field(Update(both, std::mem::replace(&mut bindings[lower].0, both)));
                    code.put(Form::MoveSingle, [Upper(both), Read(value)]);
                    self.emit(code);
                }
            },
            Place::Copy(..) => {}
        }
    }

    /// Makes the next instruction define those of `wanted` that `bindings` lacks.
    pub(super) fn bind_results(&mut self, wanted: impl Iterator<Item = Physical>, bindings: &mut Bindings) {
        for register in wanted {
            if bound(bindings, register).is_none() {
                let value = self.temporary(register.class());
                bindings.push((value, register));
                self.operand(Operand::write(value, Constraint::Fixed(register)));
            }
        }
    }

    pub(super) fn read_bindings(&mut self, bindings: &Bindings) {
        bindings.iter().for_each(|&(value, register)| self.operand(Operand::read(value, Constraint::Fixed(register))));
    }

    /// The most that a caller aligns an argument to.
    fn incoming_align(&self) -> Align {
        if self.rules == Rules::Apple { Align::at_least(4) } else { Self::STACK_ALIGN }
    }

    /// The address of a copy that is aligned further than the stack.
    fn realigned(&mut self, source: Address, size: u32, align: Align) -> Virtual {
        let slack = align.bytes() - 1;
        let slot = self.function.frame.new_slot(u64::from(size) + slack, Self::STACK_ALIGN, SlotKind::Array);
        let end = self.address_value(Address::from(Base::Slot(slot)).plus(slack as i32));
        let copy = self.round_down(end, align);
        self.copy_block(copy.into(), source, size);
        copy
    }

    /// The reverse of [`Self::give`], for a parameter or a result.
    pub(super) fn take(&mut self, ty: Type, place: Place, attributes: &Attributes, bindings: &Bindings) -> Virtual {
        let at = |word| Address::from(Base::Incoming).plus(stack_offset(word));
        let mut word = |word: u32| {
            bound(bindings, core(word as u8))
                .filter(|_| word < CORE_ARGUMENTS)
                .unwrap_or_else(|| self.load(Type::I32, at(word)))
        };
        let value = match (place, ty) {
            (Place::Word(first @ CORE_ARGUMENTS..), Type::FLOAT | Type::DOUBLE) => self.load(ty, at(first)),
            (Place::Word(first), Type::FLOAT) => {
                let bits = word(first);
                self.produce(Form::WordToSingle, [Read(bits)])
            }
            (Place::Word(first), Type::DOUBLE) => {
                let halves = [Read(word(first)), Read(word(first + 1))];
                self.produce(Form::WordsToDouble, halves)
            }
            (Place::Word(first), _) => word(first),
            (Place::Copy(first, size), _) => {
                self.needs.pushes_arguments |= first < CORE_ARGUMENTS;
                match attributes.align() {
                    Some(align) if align > self.incoming_align() => self.realigned(at(first), size, align),
                    _ => self.address_value(at(first)),
                }
            }
            (Place::Floating(single), _) => {
                let whole = bound(bindings, double(single / 2)).expect("its register was bound");
                if single % 2 == 0 { whole } else { self.produce(Form::MoveSingle, [Upper(whole)]) }
            }
        };
        let is_loose = ty == Type::I1 && !attributes.has(AttributeKind::ZeroExt);
        if is_loose { self.produce(Form::AndImmediate, [Read(value), Is(1)]) } else { value }
    }
}
