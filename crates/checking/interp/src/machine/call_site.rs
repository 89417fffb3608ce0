//! What a call instruction can reach, and the inline cache in which it remembers that.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::Machine;
use super::code::Code;
use crate::check::Check;
use crate::registers::{Registers, Source};
use crate::stop::Result;
use crate::value::Slot;

#[derive(Clone, Copy)]
pub enum Callee<'m> {
    /// A function of the program.
    Guest(&'m Code<'m>),
    Model(Model),
    /// The address of a function of the host's libraries.
    Host(u64),
}

/// Our own version of a library's function. A narrower result is cut to its type.
pub type Model = for<'m, 'a> fn(&mut Machine<'m>, Arguments<'a>) -> Result<Slot>;

/// The arguments of a [`Model`]. Those that a wrongly typed call has left out are zero.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Slot]);

impl Arguments<'_> {
    pub fn at(self, index: usize) -> Slot {
        self.0.get(index).copied().unwrap_or_default()
    }

    pub fn number(self, index: usize) -> u64 {
        self.at(index).bits
    }
}

/// What has been worked out for one call and one of its callees.
pub struct ResolvedCall<'m> {
    pub address: u64,
    pub callee: Callee<'m>,
    /// Whether the arguments' slots become the first of the callee's frame as they are.
    pub is_plain: bool,
    /// Whether the caller's frame ends first, so that a loop of tail calls takes no room.
    pub replaces_frame: bool,
    /// The slots that must be clean, each with what else it must pass.
    pub checks: Vec<(u32, Option<Check>)>,
}

impl ResolvedCall<'_> {
    /// Whether the arguments are sure to keep all promises.
    ///
    /// # Safety
    /// `registers` are those of the frame that the site is in.
    #[inline(always)]
    pub unsafe fn admits(&self, sources: &[Source], registers: Registers) -> bool {
        self.checks.iter().all(|(index, check)| {
            // SAFETY: as the caller promises.
            let slot = unsafe { registers.any(sources[*index as usize]) };
            slot.is_clean() && check.as_ref().is_none_or(|check| check.passes(slot))
        })
    }
}

/// One call instruction.
pub struct CallSite<'m> {
    /// The slots of all its arguments.
    pub sources: &'m [Source],
    latest: Cell<Option<&'m ResolvedCall<'m>>>,
    by_address: RefCell<FxHashMap<u64, &'m ResolvedCall<'m>>>,
}

impl<'m> CallSite<'m> {
    pub fn new(sources: &'m [Source]) -> Self {
        Self { sources, latest: Cell::new(None), by_address: RefCell::default() }
    }

    #[inline(always)]
    pub fn lookup(&self, address: u64) -> Option<&'m ResolvedCall<'m>> {
        self.latest.get().filter(|call| call.address == address).or_else(|| self.switch_to(address))
    }

    #[inline(never)]
    fn switch_to(&self, address: u64) -> Option<&'m ResolvedCall<'m>> {
        self.latest.set(self.by_address.borrow().get(&address).copied());
        self.latest.get()
    }

    pub fn remember(&self, call: &'m ResolvedCall<'m>) {
        self.by_address.borrow_mut().insert(call.address, call);
    }
}
