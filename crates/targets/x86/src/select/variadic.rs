//! `va_start`, and where it has the argument registers saved: in System V's save area, or in Microsoft's homes.

use bezoar_codegen::call::{Binding, CallKind, CallSite, keep_variadic_registers};
use bezoar_codegen::frame::SlotKind;

use super::prelude::*;
use crate::Features;
use crate::convention::{SYSTEM_V, va_list};

impl Selector<'_> {
    pub(super) fn start_variadic(&mut self, list: Value) {
        if self.calls.convention.is_positional {
            return self.start_variadic_at_homes(list);
        }
        if self.calls.convention.arguments != SYSTEM_V.arguments {
            self.refuse("this calling convention has no variadic arguments".into());
        }
        keep_variadic_registers(self);
        let save_area = self.save_area();
        let list = self.address(list);
        let named = &self.calls.parameters;
        let general_offset = 8 * named.used_count(Class::Integer) as i32;
        let vector_offset = va_list::SAVED_VECTORS + 16 * named.used_count(Class::Float) as i32;
        let stack_area = Address::from(Base::Incoming).plus(named.stack_size as i32);
        for (field, offset) in [(va_list::GENERAL_OFFSET, general_offset), (va_list::VECTOR_OFFSET, vector_offset)] {
            self.emit(Mnemonic::Mov, [Memory(list.plus(field), Dword), Immediate(offset.into())]);
        }
        for (field, area) in [(va_list::STACK_AREA, stack_area), (va_list::SAVE_AREA, save_area)] {
            let pointer = self.lea(area);
            self.store(pointer, Qword, list.plus(field));
        }
    }

    /// Once the registers are in their homes, all arguments are in a row, and the list just points to the next.
    fn start_variadic_at_homes(&mut self, list: Value) {
        keep_variadic_registers(self);
        let (convention, named) = (self.calls.convention, &self.calls.parameters);
        let mut first = named.stack_size as i32;
        for (value, register) in self.calls.variadic_registers.clone() {
            if let Some(position) = convention.arguments.integer.iter().position(|&other| other == register) {
                let home = 8 * position as i32;
                self.store(value, Qword, Address::from(Base::Incoming).plus(home));
                first = first.min(home);
            }
        }
        let (next, list) = (self.lea(Address::from(Base::Incoming).plus(first)), self.address(list));
        self.store(next, Qword, list);
    }

    /// A variadic thunk cannot know what is in the vector registers that it forwards, so all their bytes matter. Returns
    /// whether any of the `arguments` is such a register, and wide.
    pub(super) fn forward_whole_vectors(&mut self, site: &CallSite<'_>, arguments: &[Binding]) -> bool {
        if site.kind != CallKind::Tail || !self.features.contains(Features::AVX) {
            return false;
        }
        let mut forwarded = self.calls.variadic_registers.clone();
        forwarded.retain(|binding| binding.1.class() == Class::Float && arguments.contains(binding));
        let bytes = (self.features.vector_bits() / 8) as u8;
        for &(value, _) in &forwarded {
            self.selection.function.widen(value, bytes);
        }
        !forwarded.is_empty()
    }

    /// On entry, stores the registers that may hold variadic arguments, if there is a `va_start`.
    pub(super) fn fill_save_area(&mut self) {
        if self.save_area.is_none() {
            return;
        }
        let area = self.save_area();
        for (value, register) in self.calls.variadic_registers.clone() {
            if let Some(index) = SYSTEM_V.arguments.integer.iter().position(|&other| other == register) {
                self.store(value, Qword, area.plus(8 * index as i32));
            } else if register.class() == Class::Float {
                self.store(value, Xmmword, area.plus(va_list::SAVED_VECTORS + 16 * i32::from(register.number())));
            }
        }
    }

    /// Front ends read vectors from it with aligned loads.
    fn save_area(&mut self) -> Address {
        let slack = Self::STACK_ALIGN.bytes() - self.needs.entry_align.bytes();
        let size = va_list::SAVE_AREA_SIZE as u64 + slack;
        let frame = &mut self.selection.function.frame;
        let slot = *self.save_area.get_or_insert_with(|| frame.new_slot(size, Self::STACK_ALIGN, SlotKind::Spill));
        if slack == 0 {
            return Base::Slot(slot).into();
        }
        let start = self.lea(Base::Slot(slot).into());
        self.round(start, slack, Self::STACK_ALIGN).into()
    }
}
