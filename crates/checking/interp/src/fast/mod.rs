//! The fast paths. Each operation ends by calling the next, or hands itself to the general path.
//!
//! Every handler here is safe only under one contract: its operation is part of the code of the top frame, as `decode`
//! made it, and the registers are that frame's. So sources lie in the frame or the pool, and ways lead to operations.

pub mod arithmetic;
pub mod control;
pub mod memory;

use std::cell::Cell;

use crate::machine::Machine;
use crate::memory::space::POOL;
use crate::value::{SLOT_SIZE, Site, Slot};

pub type Handler = for<'m> unsafe fn(&'m Op, Registers, &mut Machine<'m>, i64) -> Pause;

/// Where a slot is: an offset into the frame or, with the highest bit, into the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source(u32);

impl Source {
    const CONSTANT: u32 = 1 << 31;

    pub fn constant(offset: u32) -> Self {
        Self(Self::CONSTANT | offset)
    }

    pub fn at(self, index: u32) -> Self {
        Self(self.0 + index * SLOT_SIZE)
    }

    pub fn offset(self) -> u64 {
        self.0.into()
    }
}

/// The address of a frame's slots.
#[derive(Clone, Copy)]
pub struct Registers(pub u64);

impl Registers {
    #[inline(always)]
    pub fn locate(self, source: Source) -> *mut Slot {
        let base = std::hint::select_unpredictable(
            source.0 & Source::CONSTANT == 0,
            self.0,
            POOL.start - u64::from(Source::CONSTANT),
        );
        (base + source.offset()) as *mut Slot
    }

    /// # Safety
    /// `source` is of this frame's code.
    #[inline(always)]
    pub unsafe fn any(self, source: Source) -> Slot {
        let slot = self.locate(source);
        // SAFETY: as the caller promises. Reading by words lets the processor forward the stores that wrote them.
        unsafe { Slot { bits: (&raw const (*slot).bits).read_volatile(), mark: (*slot).mark } }
    }

    /// # Safety
    /// `home` is of this frame's code, and no constant.
    #[inline(always)]
    pub unsafe fn set(self, home: Source, slot: Slot) {
        // SAFETY: as the caller promises.
        unsafe { ((self.0 + home.offset()) as *mut Slot).write(slot) }
    }
}

pub struct Op {
    pub handler: Handler,
    pub out: Source,
    pub sources: [Source; 3],
    /// What these mean is up to the handler.
    pub numbers: [u64; 2],
    /// The distances, in operations, to where a branch goes.
    pub ways: [i32; 2],
    pub site: Site,
    /// How many instructions have run since the last operation that counted them.
    pub cost: u16,
    /// How many of a slot's bits lie above the operation's width.
    pub spare: u8,
    /// Whether the poison that it makes has been pardoned, so that it need not be looked for.
    pub is_lenient: Cell<bool>,
}

/// Why the fast paths have stopped, and where.
pub struct Pause {
    /// The address of an operation; its lowest bit asks for the general path.
    place: usize,
    pub fuel: i64,
}

impl Pause {
    pub fn op<'m>(&self) -> &'m Op {
        // SAFETY: a pause is made from an operation, and code lasts as long as its machine.
        unsafe { &*((self.place & !1) as *const Op) }
    }

    pub fn needs_general_path(&self) -> bool {
        self.place & 1 == 1
    }
}

impl Op {
    pub fn new(handler: Handler, site: Site) -> Self {
        let (out, sources, numbers, ways, cost, spare, is_lenient) = Default::default();
        Self { handler, out, sources, numbers, ways, site, cost, spare, is_lenient }
    }

    /// # Safety
    /// The module's contract.
    #[inline(always)]
    pub unsafe fn start<'m>(&'m self, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
        // SAFETY: as the caller promises.
        unsafe { (self.handler)(self, registers, machine, fuel) }
    }

    /// # Safety
    /// There is an operation that far away in the same code.
    #[inline(always)]
    pub unsafe fn beyond(&self, distance: i32) -> &Self {
        // SAFETY: as the caller promises.
        unsafe { &*(std::ptr::from_ref(self).expose_provenance() as *const Self).offset(distance as isize) }
    }

    #[inline(always)]
    fn give_up(&self, fuel: i64) -> Pause {
        Pause { place: std::ptr::from_ref(self).expose_provenance() | 1, fuel }
    }

    /// Pays for this operation and goes on at `target`, unless the fuel is used up.
    #[inline(always)]
    unsafe fn go<'m>(&self, target: &'m Op, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
        let fuel = fuel - i64::from(self.cost);
        if fuel < 0 {
            Pause { place: std::ptr::from_ref(target).expose_provenance(), fuel }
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
                if done.is_some() { $op.beyond(1).start($registers, machine, fuel) } else { $op.give_up(fuel) }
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
