//! The registers that the allocator hands out.
//!
//! To the allocator, a double-precision register and its two single-precision halves are one register. A `float` is in
//! the lower half.

use bezoar_codegen::registers::{Class, Physical, RegisterSet};

pub const fn core(number: u8) -> Physical {
    Physical::new(Class::Integer, number)
}

pub const fn double(number: u8) -> Physical {
    Physical::new(Class::Float, number)
}

pub const FRAME_POINTER: Physical = core(7);
pub const PLATFORM: Physical = core(9);
pub const LINK: Physical = core(14);

pub const DOUBLES: RegisterSet = RegisterSet::first(Class::Float, 16);
/// `ip` is left out, for any instruction to use within itself.
pub const CORE: RegisterSet = RegisterSet::first(Class::Integer, 12).union(RegisterSet::of(&[LINK]));
pub const ALL: RegisterSet = CORE.union(DOUBLES);
/// What a function need not preserve. The link register is not among these: it has to be saved for the return.
pub const SCRATCH: RegisterSet = RegisterSet::first(Class::Integer, 4).union(RegisterSet::first(Class::Float, 8));

/// A bit for each core register.
pub fn list(registers: RegisterSet) -> i32 {
    (registers & CORE).iter().fold(0, |list, register| list | 1 << register.number())
}
