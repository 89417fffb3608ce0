//! The fast paths, as threaded code: each handler ends with a tail call of the next operation's handler. A handler that
//! meets a tainted value or a doubtful access bails out to the general path.
//!
//! Every handler here is safe only under one contract: its operation is part of the code of the running thread's top
//! frame, as `decode` made it, and the registers are that frame's. So sources lie in the frame or the pool, and targets
//! lead to operations.

pub mod arithmetic;
pub mod control;
pub mod memory;

use crate::machine::{Machine, Op, Pause};
use crate::registers::Registers;
use crate::value::Slot;

impl Op {
    /// # Safety
    /// There is an operation that far away in the same code.
    #[inline(always)]
    unsafe fn beyond(&self, distance: i32) -> &Self {
        // SAFETY: as the caller promises.
        unsafe { &*(std::ptr::from_ref(self).expose_provenance() as *const Self).offset(distance as isize) }
    }

    #[inline(always)]
    fn bail_out(&self, fuel: i64) -> Pause {
        Pause::new(self, true, fuel)
    }

    /// Takes this operation's cost from the fuel and goes on at `target`, unless the fuel is used up.
    #[inline(always)]
    unsafe fn go<'m>(&self, target: &'m Op, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
        let fuel = fuel - i64::from(self.cost);
        if fuel < 0 {
            Pause::new(target, false, fuel)
        } else {
            // SAFETY: the module's contract.
            unsafe { target.start(registers, machine, fuel) }
        }
    }

    #[inline(always)]
    fn mask(&self) -> u64 {
        u64::MAX >> self.spare
    }

    #[inline(always)]
    fn signed(&self, bits: u64) -> i64 {
        (bits << self.spare) as i64 >> self.spare
    }
}

/// Defines handlers that go on to the next operation. A body gives `None` to ask for the general path, and must not
/// have changed anything but its result by then.
macro_rules! steps {
    ($($(#[$meta:meta])* fn $name:ident$(<$(const $constant:ident: $ty:ty),*>)?($op:ident, $registers:ident, $machine:pat_param) $body:block)*) => {$(
        $(#[$meta])*
        pub unsafe fn $name<'m $($(, const $constant: $ty)*)?>($op: &'m Op, $registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
            // SAFETY: the module's contract. No code ends in a step, so there is a next operation.
            unsafe {
                let $machine = &mut *machine;
                #[allow(clippy::redundant_closure_call)]
                let done: Option<()> = (|| $body)();
                if done.is_some() { $op.beyond(1).start($registers, machine, fuel) } else { $op.bail_out(fuel) }
            }
        }
    )*};
}
use steps;

/// # Safety
/// The module's contract.
#[inline(always)]
unsafe fn clean<const N: usize>(op: &Op, registers: Registers) -> Option<[Slot; N]> {
    // SAFETY: as the caller promises.
    let slots: [Slot; N] = std::array::from_fn(|index| unsafe { registers.any(op.sources[index]) });
    Slot { bits: 0, mark: slots.iter().fold(0, |marks, slot| marks | slot.mark) }.is_clean().then_some(slots)
}

#[inline(always)]
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
