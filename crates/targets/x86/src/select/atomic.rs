//! Atomic operations. Every locked instruction is sequentially consistent, and plain moves acquire and release.

use crate::asm::Prefix;
use bezoar_ir::{AtomicOp, Ordering, SyncScope};

use super::prelude::*;
use crate::registers::RAX;

impl Selector<'_> {
    pub(super) fn read_modify_write(&mut self, inst: Inst, op: AtomicOp) -> Option<Virtual> {
        let [pointer, value] = self.body.first_operands(inst);
        let (size, is_used) = (self.size(value), self.is_demanded(self.result(inst)));
        let mnemonic = match op {
            AtomicOp::Xchg => return Some(self.exchange(Mnemonic::Xchg, pointer, value)),
            AtomicOp::Add if is_used => return Some(self.exchange(Mnemonic::Xadd, pointer, value)),
            AtomicOp::Sub if is_used => {
                let negated = match self.bits(value) {
                    Some(amount) => self.number(amount.wrapping_neg()),
                    None => {
                        let value = self.register(value);
                        self.change(Mnemonic::Neg, widened(size), value)
                    }
                };
                return Some(self.exchange_register(Mnemonic::Xadd, pointer, negated, size));
            }
            AtomicOp::Add => Mnemonic::Add,
            AtomicOp::Sub => Mnemonic::Sub,
            AtomicOp::And => Mnemonic::And,
            AtomicOp::Or => Mnemonic::Or,
            AtomicOp::Xor => Mnemonic::Xor,
            _ => unreachable!("the other operations are legalised into loops"),
        };
        let arguments = [Memory(self.address(pointer), size), self.direct(value, size)];
        self.emit_with(Some(Prefix::Lock), mnemonic, &arguments);
        None
    }

    /// `xchg` or `xadd`, which give the old contents.
    pub(super) fn exchange(&mut self, mnemonic: Mnemonic, pointer: Value, value: Value) -> Virtual {
        let register = self.register(value);
        self.exchange_register(mnemonic, pointer, register, self.size(value))
    }

    fn exchange_register(&mut self, mnemonic: Mnemonic, pointer: Value, value: Virtual, size: Size) -> Virtual {
        let (address, old) = (self.address(pointer), self.temporary(Class::Integer));
        let prefix = (mnemonic != Mnemonic::Xchg).then_some(Prefix::Lock);
        self.emit_with(prefix, mnemonic, &[Memory(address, size), Modify(old, value, size)]);
        old
    }

    pub(super) fn compare_exchange(&mut self, inst: Inst) {
        let [pointer, expected, replacement] = self.body.first_operands(inst);
        let (size, old) = (self.size(expected), self.temporary(Class::Integer));
        let arguments = [
            Memory(self.address(pointer), size),
            Read(self.register(replacement), size),
            ImpliedRead(self.register(expected), RAX),
            ImpliedWrite(old, RAX),
        ];
        self.emit_with(Some(Prefix::Lock), Mnemonic::Cmpxchg, &arguments);
        self.give_value_and_flag(inst, old, Condition::Equal);
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: SyncScope) {
        if ordering == Ordering::SequentiallyConsistent && scope != SyncScope::SINGLE_THREAD {
            self.emit(Mnemonic::Mfence, []);
        }
    }
}
