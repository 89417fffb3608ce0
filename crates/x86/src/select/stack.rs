//! What moves or looks at the stack: `alloca`s without a plain slot, frame addresses and the guard.

use bezoar_ir::Align;
use bezoar_x86_asm::Register;

use super::prelude::*;

/// Where the C library keeps the stack guard in the thread's control block.
const GUARD_OFFSET: i32 = 0x28;

impl Selector<'_> {
    /// More alignment than the stack has comes from taking more bytes, and rounding the address up.
    pub(super) fn alloca(&mut self, inst: Inst, allocated: Type, align: Align) -> Virtual {
        let (count, element) = (self.body.operands(inst)[0], self.context.alloc_size(allocated));
        let slack = align.bytes().saturating_sub(Self::STACK_ALIGN.bytes());
        let slot = self.padded_slot(inst, allocated, slack, Self::STACK_ALIGN);
        let base = slot.map_or_else(|| self.allocate(count, element, slack), Base::Slot);
        let start = self.lea(base.into());
        if slack == 0 { start } else { self.round(start, slack, align) }
    }

    fn allocate(&mut self, count: Value, element: u64, slack: u64) -> Base {
        let count = self.zero_extended(count, true);
        let bytes = self.times(count, element as i64, Qword);
        let bytes = self.round(bytes, slack + Self::STACK_ALIGN.bytes() - 1, Self::STACK_ALIGN);
        let destroyed = self.temporary(Class::Integer);
        self.tie(destroyed, bytes);
        self.push(Payload::Allocate, RegisterSet::EMPTY);
        self.needs.moves_stack = true;
        Base::Allocated
    }

    /// `value + more`, rounded down to `align`.
    fn round(&mut self, value: Virtual, more: u64, align: Align) -> Virtual {
        [(Mnemonic::Add, more as i64), (Mnemonic::And, -(align.bytes() as i64))].into_iter().fold(
            value,
            |value, (mnemonic, number)| {
                let operand =
                    if i32::try_from(number).is_ok() { Immediate(number) } else { Read(self.number(number), Qword) };
                self.combine(mnemonic, Qword, value, operand)
            },
        )
    }

    pub(super) fn save_stack(&mut self) -> Virtual {
        self.produce(Mnemonic::Mov, Class::Integer, Qword, Named(Register::RSP))
    }

    pub(super) fn restore_stack(&mut self, saved: Value) {
        let saved = self.place(saved, Qword);
        self.emit(Mnemonic::Mov, [Named(Register::RSP), saved]);
        self.needs.moves_stack = true;
    }

    pub(super) fn frame_address(&mut self, depth: Value) -> Virtual {
        self.needs.frame_pointer = true;
        let depth = self.frame_depth(depth);
        let own = self.produce(Mnemonic::Mov, Class::Integer, Qword, Named(Register::RBP));
        (0..depth).fold(own, |frame, _| self.load(Type::PTR, frame.into()))
    }

    /// Where the return address is kept, `depth` frames up.
    pub(super) fn return_address_place(&mut self, depth: Option<Value>) -> Address {
        match depth.filter(|&depth| !self.context.is_zero(depth)) {
            None => Address::from(Base::Incoming).plus(-8),
            Some(depth) => Address::from(self.frame_address(depth)).plus(8),
        }
    }

    pub(super) fn stack_guard(&mut self) -> Virtual {
        self.thread_word(GUARD_OFFSET)
    }

    pub(super) fn place_guard(&mut self, guard: Value, pointer: Value) {
        self.mark_guard(pointer);
        let (guard, address) = (self.register(guard), self.address(pointer));
        self.store(guard, Qword, address);
    }
}
