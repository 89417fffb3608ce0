//! What each thread of a program has to itself.

use std::ops::Range;

use bezoar_ir::{Body, Global, Inst};
use rustc_hash::FxHashMap;

use super::code::{Code, Op};
use super::handlers::ExitHandler;
use crate::memory::Stack;
use crate::registers::{Registers, Source};
use crate::stop::Stop;
use crate::value::{Site, Slot, Slots};

pub struct Thread<'m> {
    pub frames: Vec<Frame<'m>>,
    /// The addresses that hold the registers of its frames.
    pub register_area: Range<u64>,
    /// The objects that its `alloca`s have made.
    pub stack: Stack,
    /// The operation that the general path is working on.
    pub op: Option<&'m Op>,
    /// The instruction that is to blame for what happens now.
    pub site: Site,
    /// What the latest entry frame returned, and the `ret` that did so.
    pub returned: Slots,
    pub last_return: Site,
    /// What the landing pad that is being entered gets: the exception in flight, and the selector.
    pub landing: [u64; 2],
    /// The address of its own instance of each thread-local variable.
    pub thread_locals: FxHashMap<Global, Slot>,
    /// The destructors of those variables, which run when the thread ends, the last first.
    pub exit_handlers: Vec<ExitHandler>,
    pub host_calls: HostCalls,
}

/// A call of one of the program's functions that is under way.
#[derive(Clone, Copy)]
pub struct Frame<'m> {
    pub code: &'m Code<'m>,
    pub registers: Registers,
    /// The operation, in the frame below, that is waiting for this one.
    pub caller: Option<&'m Op>,
    /// The top of the stack at entry.
    pub stack_top: u64,
    /// Tells this call from others at its depth, once it has called `setjmp`.
    pub serial: u32,
    /// Whether it returns to a library or to us, rather than straight to `caller`.
    pub is_entry: bool,
}

/// The calls of host functions that a thread has under way. They nest when a library calls back.
pub struct HostCalls {
    pub depth: usize,
    /// The way out of the innermost. Null if there is none.
    pub escape: *const Escape,
    /// Why the innermost was abandoned.
    pub stop: Option<Stop>,
}

/// How to leave a host function without returning from it: the trampoline's frame pointer, and where it goes on.
pub type Escape = [u64; 2];

impl<'m> Thread<'m> {
    /// No other thread may have any part of either area.
    pub fn new(stack_area: Range<u64>, register_area: Range<u64>) -> Self {
        Self {
            frames: Vec::new(),
            register_area,
            stack: Stack::new(stack_area),
            op: None,
            site: Site::NONE,
            returned: Slots::new(),
            last_return: Site::NONE,
            landing: [0; 2],
            thread_locals: FxHashMap::default(),
            exit_handlers: Vec::new(),
            host_calls: HostCalls { depth: 0, escape: std::ptr::null(), stop: None },
        }
    }

    pub fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("a function is running")
    }

    pub fn body(&self) -> &'m Body {
        self.frame().code.body
    }

    /// The registers for a call of `code`, if there is room for them.
    pub fn next_registers(&self, code: &Code<'_>) -> Option<Registers> {
        let start = match self.frames.last() {
            Some(outer) => outer.registers.0 + outer.code.frame_size,
            None => self.register_area.start,
        };
        (start + code.frame_size <= self.register_area.end).then_some(Registers(start))
    }

    /// Sets consecutive slots of the running function.
    pub fn write(&mut self, first: Source, slots: &[Slot]) {
        let registers = self.frame().registers;
        for (index, &slot) in slots.iter().enumerate() {
            // SAFETY: destinations come from the code of the running function, and have room for their values.
            unsafe { registers.set(first.at(index as u32), slot) };
        }
    }

    pub fn set_result(&mut self, inst: Inst, slots: &[Slot]) {
        self.write(self.frame().code.result_slot(inst), slots);
    }
}

impl<'m> Frame<'m> {
    /// The call that this frame returns straight to. An entry frame has none.
    pub fn return_to(&self) -> Option<&'m Op> {
        if self.is_entry { None } else { self.caller }
    }
}
