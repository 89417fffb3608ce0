//! Memory barriers, and atomic operations as loops of load-exclusive and store-exclusive.

use crate::asm::IP;
use bezoar_ir::{Access, AtomicOp, Ordering, SyncScope};

use super::prelude::*;
use crate::machine_op::{AGAIN, DONE};

const INNER_SHAREABLE: i32 = 11;
const SYSTEM: i32 = 15;

fn exclusives(width: u32) -> [Form; 2] {
    match width {
        ..=8 => [Form::LoadByteExclusive, Form::StoreByteExclusive],
        16 => [Form::LoadHalfExclusive, Form::StoreHalfExclusive],
        _ => [Form::LoadExclusive, Form::StoreExclusive],
    }
}

/// Ends a loop whose store has left its status in `ip`.
fn retry(code: &mut Code) {
    code.put(Form::CompareImmediate, [Is(IP), Is(0)]);
    code.put(Form::Branch, [Is(AGAIN)]).condition = Condition::NotEqual;
}

fn give_up_unless_equal(code: &mut Code, found: Virtual, expected: Virtual) {
    code.put(Form::Compare, [Read(found), Read(expected)]);
    code.put(Form::Branch, [Is(DONE)]).condition = Condition::NotEqual;
}

impl Selector<'_> {
    pub(super) fn barrier(&mut self, scope: SyncScope, is_wanted: bool) {
        if is_wanted && scope != SyncScope::SINGLE_THREAD {
            self.put(
                Form::MemoryBarrier,
                [Is(if self.cpu.platform.is_microcontroller { SYSTEM } else { INNER_SHAREABLE })],
            );
        }
    }

    fn ordered(&mut self, code: Code, scope: SyncScope, [success, failure]: [Option<Ordering>; 2]) {
        let acquires = |ordering| ordering >= Some(Ordering::Acquire) && ordering != Some(Ordering::Release);
        self.barrier(scope, success >= Some(Ordering::Release));
        self.emit(code);
        self.barrier(scope, acquires(success) || acquires(failure));
    }

    pub(super) fn read_modify_write(&mut self, inst: Inst, op: AtomicOp, access: Access) -> Virtual {
        let [pointer, value] = self.body.first_operands(inst);
        let [load, store] = exclusives(self.width(value));
        let [pointer, mut value] = [pointer, value].map(|it| self.register(it));
        let old = self.word();
        let mut code = Code::of(load, [Early(old), Read(pointer)]);
        let forms = [
            (AtomicOp::Add, Form::Add),
            (AtomicOp::Sub, Form::Subtract),
            (AtomicOp::And, Form::And),
            (AtomicOp::Or, Form::Or),
            (AtomicOp::Xor, Form::Xor),
        ];
        if let Some((_, form)) = forms.into_iter().find(|it| it.0 == op) {
            let operand = std::mem::replace(&mut value, self.word());
            code.put(form, [Early(value), Read(old), Read(operand)]);
        }
        code.put(store, [Is(IP), Read(value), Read(pointer)]);
        retry(&mut code);
        self.ordered(code, access.scope, [access.ordering; 2]);
        old
    }

    pub(super) fn compare_exchange(&mut self, inst: Inst, access: Access, failure: Ordering) {
        let [pointer, expected, new] = self.body.first_operands(inst);
        let ([load, store], [old, succeeded]) =
            (exclusives(self.width(new)), [0, 1].map(|index| self.field_result(inst, index)));
        let (pointer, expected, new) = (self.register(pointer), self.extended(expected, false), self.register(new));
        let mut code = Code::of(load, [Early(old), Read(pointer)]);
        give_up_unless_equal(&mut code, old, expected);
        code.put(store, [Is(IP), Read(new), Read(pointer)]);
        retry(&mut code);
        self.ordered(code, access.scope, [access.ordering, Some(failure)]);
        if self.is_demanded(succeeded) {
            let is_same = self.outcome((Code::of(Form::Compare, [Read(old), Read(expected)]), Condition::Equal));
            self.alias(succeeded, is_same);
        }
    }

    /// Only loads, unless there are the words of an expected and a new value.
    pub(super) fn access_pair(&mut self, [low, high]: [Virtual; 2], pointer: Virtual, values: &[Virtual]) {
        let mut code = Code::of(Form::LoadPairExclusive, [Early(low), Early(high), Read(pointer)]);
        if let [expected_low, expected_high, new_low, new_high] = *values {
            give_up_unless_equal(&mut code, low, expected_low);
            give_up_unless_equal(&mut code, high, expected_high);
            code.put(Form::StorePairExclusive, [Is(IP), Read(new_low), Read(new_high), Read(pointer)]);
            retry(&mut code);
        }
        self.ordered(code, SyncScope::SYSTEM, [Some(Ordering::SequentiallyConsistent); 2]);
    }
}
