//! Trampolines for nested functions. The program's memory is not executable, so each buffer is given a thunk, which
//! the program and the libraries call as they call any host function.

use bezoar_ir::{Context, Intrinsic};

use crate::Kind;
use crate::machine::{Machine, Trampoline};
use crate::stop::Result;
use crate::value::Slot;

/// At how many addresses a program may make trampolines.
const MAX_TRAMPOLINES: usize = 1 << 14;
/// The bytes that compiled code writes.
const SIZE: u64 = 23;

pub(super) fn most_trampolines(context: &Context) -> usize {
    let makes_one = |global| {
        context.globals[global].as_function().is_some_and(|it| it.intrinsic == Some(Intrinsic::InitTrampoline))
    };
    if context.globals.in_order().into_iter().any(makes_one) { MAX_TRAMPOLINES } else { 0 }
}

impl Machine<'_> {
    pub fn init_trampoline(&mut self, buffer: Slot, function: Slot, chain: Slot) -> Result {
        self.fill(buffer, Slot::default(), SIZE)?;
        let is_defined = |&global: &_| self.process.module.bodies[global].is_some();
        let Some(function) = self.process.host.function_at(function.bits).filter(is_defined) else {
            return Err(self.cannot_run("a trampoline can only lead to a function of the program"));
        };
        let count = self.process.trampolines.len();
        let number = *self.process.trampoline_numbers.entry(buffer.bits).or_insert(count);
        if number == MAX_TRAMPOLINES {
            return Err(self.cannot_run(format!("the program makes trampolines at more than {number} addresses")));
        }
        let trampoline = Trampoline { function, chain };
        match self.process.trampolines.get_mut(number) {
            Some(earlier) => *earlier = trampoline,
            None => self.process.trampolines.push(trampoline),
        }
        Ok(())
    }

    pub fn adjust_trampoline(&mut self, buffer: Slot) -> Result<Slot> {
        match self.process.trampoline_numbers.get(&buffer.bits) {
            Some(&number) => Ok(Slot::number(self.process.host.trampoline_thunk(number))),
            None => Err(self.fatal(Kind::Call, "`llvm.adjust.trampoline` of memory that holds no trampoline")),
        }
    }
}
