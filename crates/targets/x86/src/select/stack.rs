//! What moves or looks at the stack: `alloca`s without a plain slot, frame addresses and the guard.

use crate::asm::Register;
use bezoar_ir::{Align, AttributeKind, Attributes};

use super::prelude::*;
use crate::registers::{R11, RAX};
use crate::settings::{Guard, STACK_ALIGN, Settings};

/// What a function may assume about the stack pointer, and what it owes its callees.
///
/// Slots lie at fixed distances from the caller's stack pointer, so none is more aligned than that. What needs more
/// takes a larger slot, and the stack pointer is rounded down below them all.
pub struct StackAlignment {
    pub entry: Align,
    pub calls: Align,
    /// Whether the stack is aligned as for a call even if there is none.
    pub is_forced: bool,
}

impl StackAlignment {
    pub fn of(attributes: &Attributes, settings: &Settings) -> Self {
        let forced = attributes.number(AttributeKind::AlignStack).map(Align::at_least);
        let distrusts_caller = forced.is_some() || attributes.string("stackrealign").is_some();
        Self {
            entry: settings.abi.stack_align.min(if distrusts_caller { Align::at_least(8) } else { STACK_ALIGN }),
            calls: settings.abi.stack_align.max(forced.unwrap_or(Align::ONE)),
            is_forced: forced.is_some(),
        }
    }
}

impl Selector<'_> {
    /// More alignment than the stack has comes from taking more bytes, and rounding the address up.
    pub(super) fn alloca(&mut self, inst: Inst, allocated: Type, align: Align) -> Virtual {
        let (count, element) = (self.body.operands(inst)[0], self.context.alloc_size(allocated));
        let entry_align = self.needs.entry_align;
        let slack = align.bytes().saturating_sub(entry_align.bytes());
        let slot = self.padded_slot(inst, allocated, slack, entry_align);
        let base = slot.map_or_else(|| self.allocate(count, element, slack), Base::Slot);
        let start = self.lea(base.into());
        if slack == 0 { start } else { self.round(start, slack, align) }
    }

    fn allocate(&mut self, count: Value, element: u64, slack: u64) -> Base {
        let count = self.zero_extended(count, true);
        let bytes = self.times(count, element as i64, Qword);
        let bytes = self.round(bytes, slack + Self::STACK_ALIGN.bytes() - 1, Self::STACK_ALIGN);
        let destroyed = self.temporary(Class::Integer);
        if crate::emit::probe_function(self.attributes).is_some() {
            self.operand(Operand::write(destroyed, Constraint::Fixed(RAX)));
            self.read_bindings(&[(bytes, RAX)]);
            self.push(MachineOp::DynamicAlloca, R11.into());
        } else {
            self.tie(destroyed, bytes);
            self.push(MachineOp::DynamicAlloca, RegisterSet::EMPTY);
        }
        self.needs.moves_stack = true;
        Base::Allocated
    }

    /// `value + more`, rounded down to `align`.
    pub(super) fn round(&mut self, value: Virtual, more: u64, align: Align) -> Virtual {
        let raised = self.combine_with_number(Mnemonic::Add, value, more as i64);
        self.combine_with_number(Mnemonic::And, raised, -(align.bytes() as i64))
    }

    fn combine_with_number(&mut self, mnemonic: Mnemonic, value: Virtual, number: i64) -> Virtual {
        let operand = if i32::try_from(number).is_ok() { Immediate(number) } else { Read(self.number(number), Qword) };
        self.combine(mnemonic, Qword, value, operand)
    }

    pub(super) fn save_stack(&mut self) -> Virtual {
        self.produce(Mnemonic::Mov, Class::Integer, Qword, Named(Register::RSP))
    }

    pub(super) fn restore_stack(&mut self, saved: Value) {
        let saved = self.register_or_memory(saved, Qword);
        self.emit(Mnemonic::Mov, [Named(Register::RSP), saved]);
        self.needs.moves_stack = true;
    }

    pub(super) fn frame_address(&mut self, depth: Value) -> Virtual {
        let (depth, own) = (self.frame_depth(depth), self.frame_pointer());
        (0..depth).fold(own, |frame, _| self.load(Type::PTR, frame.into()))
    }

    /// Where the return address is kept, `depth` frames up.
    pub(super) fn return_address_slot(&mut self, depth: Option<Value>) -> Address {
        match depth.filter(|&depth| !self.context.is_zero(depth)) {
            None => Address::from(Base::Incoming).plus(-8),
            Some(depth) => Address::from(self.frame_address(depth)).plus(8),
        }
    }

    pub(super) fn stack_guard(&mut self) -> Virtual {
        let Guard { segment, ref symbol, offset } = self.settings.guard;
        let base = symbol.as_ref().map_or(Base::None.into(), |name| self.guard_address(name));
        self.load(Type::PTR, Address { segment, ..base }.plus(offset))
    }

    fn guard_address(&mut self, name: &[u8]) -> Address {
        let symbol = self.module_info.symbols.intern(name);
        match self.context.globals.find(name) {
            Some(global) => self.global_address(global),
            None if self.module_info.is_position_independent() => self.foreign_address(symbol).into(),
            None => self.local_address(symbol, self.is_large_model()),
        }
    }

    pub(super) fn store_guard(&mut self, guard: Value, pointer: Value) {
        self.mark_guard(pointer);
        let (guard, address) = (self.register(guard), self.address(pointer));
        self.store(guard, Qword, address);
    }
}
