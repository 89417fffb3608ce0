//! The callee's side of a call: parameters, variadic arguments and the result.

use bezoar_codegen::frame::{Slot, SlotKind};
use bezoar_codegen::registers::Physical;
use bezoar_ir::{AttributeKind, Attributes, Context, Result};
use bezoar_legalise::Legalised;
use smallvec::SmallVec;

use super::call::Bindings;
use super::prelude::*;
use crate::convention::{Place, Placer, Rules, VECTOR_ARGUMENTS, result_types, va_list};
use crate::registers::{RAX, xmm};

pub struct Incoming {
    places: SmallVec<[Place; 8]>,
    /// As the named parameters left it.
    pub placer: Placer,
    /// The argument registers that no named parameter took, once something needs them.
    unnamed: Bindings,
    save_area: Option<Slot>,
}

impl Incoming {
    pub fn new(context: &Context, signature: Legalised, rules: Rules) -> Result<Self> {
        let mut placer = Placer::new(rules);
        let place = |(index, &ty)| placer.place(context, ty, context.parameter_attributes(signature.attributes, index));
        let places = context.signature(signature.ty).parameters.iter().enumerate().map(place).collect::<Result<_>>()?;
        Ok(Self { places, placer, unnamed: Bindings::new(), save_area: None })
    }
}

impl Selector<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let wanted: SmallVec<[_; 8]> =
            (0..self.incoming.places.len()).filter(|&index| self.is_demanded(self.parameter(index))).collect();
        let mut bindings = std::mem::take(&mut self.incoming.unnamed);
        let unnamed_count = bindings.len();
        for &index in &wanted {
            if let Place::Register(register) = self.incoming.places[index] {
                bindings.push((self.temporary(register.class()), register));
            }
        }
        bindings.iter().for_each(|&(value, register)| self.operand(Operand::write(value, Constraint::Fixed(register))));
        self.push(Payload::Nothing, RegisterSet::EMPTY);
        self.save_unnamed(&bindings[..unnamed_count]);

        let mut received = bindings[unnamed_count..].iter();
        for index in wanted {
            let (ty, incoming) = (self.body.parameters[index], Address::from(Base::Incoming));
            let value = match self.incoming.places[index] {
                Place::Register(_) => received.next().expect("each was bound").0,
                Place::Stack(offset) => self.load(ty, incoming.plus(offset)),
                Place::Copy { offset, .. } => self.lea(incoming.plus(offset)),
            };
            let value = self.received(value, ty, self.context.parameter_attributes(self.signature.attributes, index));
            let parameter = self.parameter(index);
            self.alias(parameter, value);
        }
    }

    /// Brings a value from another function into our form.
    pub(super) fn received(&mut self, value: Virtual, ty: Type, attributes: &Attributes) -> Virtual {
        let is_loose = ty == Type::I1 && !attributes.has(AttributeKind::ZeroExt);
        if is_loose { self.combine(Mnemonic::And, Dword, value, Immediate(1)) } else { value }
    }

    /// A register with `value` in the form that another function expects.
    pub(super) fn passed(&mut self, value: Value, attributes: &Attributes) -> Virtual {
        match self.type_of(value).int_width() {
            Some(..32) if attributes.has(AttributeKind::SignExt) => self.sign_extended(value, Dword, false),
            Some(..32) if attributes.has(AttributeKind::ZeroExt) => self.zero_extended(value, false),
            _ => self.register(value),
        }
    }

    /// The registers that may hold variadic arguments, and the one that counts the vectors among them.
    pub(super) fn unnamed_registers(&mut self) -> Bindings {
        if self.incoming.unnamed.is_empty() {
            let placer = &self.incoming.placer;
            let general = placer.unused(self.rules).filter(|&register| register != RAX);
            for register in general.chain((placer.vectors_used..VECTOR_ARGUMENTS).map(xmm)).chain([RAX]) {
                let value = self.temporary(register.class());
                self.incoming.unnamed.push((value, register));
            }
        }
        self.incoming.unnamed.clone()
    }

    /// Front ends read vectors from it with aligned loads.
    fn save_area(&mut self) -> Address {
        let slack = Self::STACK_ALIGN.bytes() - self.needs.entry_align.bytes();
        let (frame, size) = (&mut self.selection.function.frame, va_list::SAVE_AREA_SIZE as u64 + slack);
        let slot =
            *self.incoming.save_area.get_or_insert_with(|| frame.new_slot(size, Self::STACK_ALIGN, SlotKind::Spill));
        if slack == 0 {
            return Base::Slot(slot).into();
        }
        let start = self.lea(Base::Slot(slot).into());
        self.round(start, slack, Self::STACK_ALIGN).into()
    }

    fn save_unnamed(&mut self, unnamed: &[(Virtual, Physical)]) {
        if self.incoming.save_area.is_none() {
            return;
        }
        let area = self.save_area();
        for &(value, register) in unnamed {
            match Rules::SYSTEM_V.arguments.iter().position(|&other| other == register) {
                Some(index) => self.store(value, Qword, area.plus(8 * index as i32)),
                None if register.class() == Class::Integer => {}
                None => {
                    self.store(value, Xmmword, area.plus(va_list::SAVED_VECTORS + 16 * i32::from(register.number())))
                }
            }
        }
    }

    pub(super) fn start_variadic(&mut self, list: Value) {
        if self.rules.arguments != Rules::SYSTEM_V.arguments {
            self.refuse("this calling convention has no variadic arguments".into());
        }
        self.unnamed_registers();
        let area = self.save_area();
        let Placer { general_used, vectors_used, stack_size, .. } = self.incoming.placer;
        let list = self.address(list);
        let offsets = [8 * general_used.iter().count() as i32, va_list::SAVED_VECTORS + 16 * i32::from(vectors_used)];
        for (field, offset) in [va_list::GENERAL_OFFSET, va_list::VECTOR_OFFSET].into_iter().zip(offsets) {
            self.emit(Mnemonic::Mov, [Memory(list.plus(field), Dword), Immediate(offset.into())]);
        }
        for (field, target) in
            [(va_list::STACK_AREA, Address::from(Base::Incoming).plus(stack_size as i32)), (va_list::SAVE_AREA, area)]
        {
            let pointer = self.lea(target);
            self.store(pointer, Qword, list.plus(field));
        }
    }

    pub(super) fn result_pointer(&self) -> Option<Value> {
        let is_result = |&index: &usize| {
            self.context.parameter_attributes(self.signature.attributes, index).has(AttributeKind::StructRet)
        };
        (0..self.body.parameters.len().min(2)).find(is_result).map(|index| Value::parameter(index as u32))
    }

    pub(super) fn leave(&mut self, ret: Inst) -> Result<()> {
        if self.leave_by_tail_call(ret)? {
            return Ok(());
        }
        let mut bindings = Bindings::new();
        if let Some(value) = self.body.operands(ret).first().copied().or_else(|| self.result_pointer()) {
            let ty = self.type_of(value);
            let types = result_types(self.context, &ty);
            let mut stacked = SmallVec::<[_; 2]>::new();
            for (index, register) in (0..).zip(self.rules.result_registers(types)) {
                let part = match self.context.as_struct(ty) {
                    Some(_) => self.field(value, index),
                    None => self.passed(value, self.context.result_attributes(self.signature.attributes)),
                };
                match register {
                    Some(register) => bindings.push((part, register)),
                    None => stacked.push((part, types[index as usize])),
                }
            }
            stacked.into_iter().rev().for_each(|(part, ty)| self.x87_push(part, ty));
        }
        self.read_bindings(&bindings);
        self.push(Payload::Return, RegisterSet::EMPTY);
        Ok(())
    }
}
