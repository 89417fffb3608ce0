//! The target-independent intrinsics that the legaliser leaves to us.

use bezoar_ir::{Error, Intrinsic, Result};

use super::arithmetic::overflow_flag;
use super::prelude::*;
use crate::packed::rounding_control;

impl Selector<'_> {
    pub(super) fn intrinsic(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        arguments: &[Value],
    ) -> Result<Option<Virtual>> {
        use Intrinsic::*;
        Ok(Some(match (intrinsic, arguments) {
            (Smax, &[left, right]) => self.min_max(left, right, Condition::Less),
            (Smin, &[left, right]) => self.min_max(left, right, Condition::Greater),
            (Umax, &[left, right]) => self.min_max(left, right, Condition::Below),
            (Umin, &[left, right]) => self.min_max(left, right, Condition::AboveOrEqual),
            (Abs, &[value, _]) => self.absolute(value),
            (UmulHigh, &[left, right]) => self.high_product(left, right),
            (SmulHigh, &[left, right]) => self.wide_product(Mnemonic::Imul, left, right)[1],
            (Bswap, &[value]) => self.swap_bytes(value),
            (Ctpop, &[value]) => self.count(Mnemonic::Popcnt, value),
            (Ctlz, &[value, poison]) => self.leading_zeros(value, self.bits(poison) == Some(1)),
            (Cttz, &[value, poison]) => self.trailing_zeros(value, self.bits(poison) == Some(1)),
            (Fshl | Fshr, &[high, low, amount]) => self.funnel_shift(intrinsic == Fshl, [high, low, amount]),
            (VectorReduceOr, &[vector]) => self.or_of_lanes(vector),
            (Sqrt, &[value]) => self.square_root(value),
            (Fabs, &[value]) => self.float_magnitude(value),
            (Fma | Fmuladd, &[left, right, addend]) => self.fused([left, right, addend]),
            (Lrint | Llrint, &[value]) => self.round_to_integer(value, self.body[inst].ty),
            (_, &[value]) if let Some(control) = rounding_control(intrinsic) => self.round_float(value, control),
            (EhSjljSetjmp, &[buffer]) => self.set_jump(buffer),
            (Expect | ThreadlocalAddress | AdjustTrampoline, &[value, ..]) => self.register(value),
            (ThreadPointer, []) => self.thread_pointer(),
            (Stacksave | Stackaddress, []) => self.save_stack(),
            (GetDynamicAreaOffset, []) => self.dynamic_area_offset(),
            (ReadRegister | ReadVolatileRegister, &[name]) => self.read_register(name, self.body[inst].ty),
            (EhDwarfCfa, &[offset]) => self.canonical_frame_address(offset),
            (Localaddress, []) => self.frame_pointer(),
            (Localrecover, &[function, frame, index]) => self.recover_slot([function, frame, index]),
            (Stackguard, []) => self.stack_guard(),
            (Frameaddress, &[depth]) => self.frame_address(depth),
            (Returnaddress, &[depth]) => {
                let slot = self.return_address_slot(Some(depth));
                self.load(Type::PTR, slot)
            }
            (Addressofreturnaddress, []) => {
                let slot = self.return_address_slot(None);
                self.lea(slot)
            }
            (SwiftAsyncContextAddr, []) => self.async_context_address(),
            (EhTypeidFor, &[ty]) if let Some(ty) = ty.as_constant() => {
                let selector = self.function.exception_types.selector(ty);
                self.number(selector.into())
            }
            _ => return self.intrinsic_statement(inst, intrinsic, arguments).map(|()| None),
        }))
    }

    fn intrinsic_statement(&mut self, inst: Inst, intrinsic: Intrinsic, arguments: &[Value]) -> Result<()> {
        use Intrinsic::*;
        match (intrinsic, arguments) {
            (LifetimeStart | LifetimeEnd | Assume | ExperimentalNoaliasScopeDecl | VaEnd, _) => {}
            (Memcpy | MemcpyInline | Memmove, &[to, from, size, is_volatile]) => {
                self.copy_intrinsic(intrinsic, [to, from, size, is_volatile]);
            }
            (Memset | MemsetInline, &[to, byte, size, _]) => self.fill_intrinsic(intrinsic, [to, byte, size]),
            (MaskedStore | MaskedScatter | MaskedCompressstore, &[value, pointer, mask]) => {
                self.masked_store(intrinsic, [value, pointer, mask]);
            }
            (VaStart, &[list]) => self.start_variadic(list),
            (Stackrestore, &[saved]) => self.restore_stack(saved),
            (Stackprotector, &[guard, slot]) => self.store_guard(guard, slot),
            (EhSjljLongjmp, &[buffer]) => self.long_jump(buffer),
            (EhUnwindInit, []) => self.save_all_registers(),
            (EhReturnI64, &[offset, handler]) => self.return_to_handler(offset, handler),
            (WriteRegister, &[name, value]) => self.write_register(name, value),
            (Localescape, allocas) => self.escape_slots(allocas),
            (InitTrampoline, &[buffer, function, chain]) => self.write_trampoline([buffer, function, chain]),
            // One that only `llvm.assume` uses is a promise. Any other is a check, which takes the whole program.
            (TypeTest | PublicTypeTest, _) if !self.is_demanded(self.result(inst)) => {}
            (Trap, _) => self.trap(),
            (Ubsantrap, &[kind]) if let Some(kind) = self.bits(kind) => {
                self.push(MachineOp::FailedCheck(kind as u8), RegisterSet::EMPTY);
            }
            (Debugtrap, []) => self.emit(Mnemonic::Int3, []),
            (Prefetch, &[pointer, _, locality, is_data]) => self.prefetch(pointer, locality, is_data),
            _ if let Some(flag) = overflow_flag(intrinsic) => self.with_overflow(inst, intrinsic, flag),
            _ => {
                let callee =
                    self.body.operands(inst)[0].as_global().map(|callee| self.context.globals[callee].display_name());
                return Err(Error::unsupported(format!("`{}` is not supported on x86-64", callee.unwrap_or_default())));
            }
        }
        Ok(())
    }

    fn prefetch(&mut self, pointer: Value, locality: Value, is_data: Value) {
        let mnemonic = match self.bits(locality) {
            Some(0) => Mnemonic::Prefetchnta,
            Some(1) => Mnemonic::Prefetcht2,
            Some(2) => Mnemonic::Prefetcht1,
            _ => Mnemonic::Prefetcht0,
        };
        if self.bits(is_data) == Some(1) {
            let address = self.address(pointer);
            self.emit(mnemonic, [Memory(address, Byte)]);
        }
    }
}
