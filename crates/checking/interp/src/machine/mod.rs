//! The state of a running program: one [`Process`], and the [`Thread`] that runs in it.
//!
//! Both are held by value, so a fast handler reaches either at a fixed offset from the one pointer that it is given.
//! There is only the main thread so far. The split is made for threads that take turns, so that nothing needs a lock.
//! A scheduler would switch between two slices of [`Machine::run_from`], by swapping [`Machine::thread`] with a parked
//! thread. Three things would then have to know of the parked ones:
//!
//! - [`Machine::owner`] has to search their stacks too.
//! - The constant pool holds the running thread's addresses of thread-local variables, and has to be refreshed.
//! - A thread that is inside a host function has frames on the native stack, and so needs a native stack of its own.

mod call_site;
mod code;
mod handlers;
mod process;
mod thread;

use bezoar_ir::{Context, Type, Value, ValueKind};

pub use self::call_site::{Arguments, CallSite, Callee, Model, ResolvedCall};
pub use self::code::{Code, Handler, JumpTable, Op, Pause, Task};
pub use self::handlers::{ExitHandler, SignalAction};
pub use self::process::{Process, Trampoline};
pub use self::thread::{Escape, Frame, Thread};
use crate::memory::{Record, State};
use crate::registers::Source;
use crate::stop::{Result, Stop};
use crate::value::{Provenance, Site, Slot, Slots};

/// How many instructions the fast paths run before they come back to the loop. Each calls the next as its last act;
/// this bounds our own stack wherever the compiler does not make that a jump.
const SLICE: u64 = 4096;

pub struct Machine<'m> {
    /// The context of the process's module. It never changes, and nearly everything reads it.
    pub context: &'m Context,
    pub process: Process<'m>,
    /// The thread that is running.
    pub thread: Thread<'m>,
}

impl<'m> Machine<'m> {
    pub fn new(process: Process<'m>, thread: Thread<'m>) -> Self {
        Self { context: &process.module.context, process, thread }
    }

    /// Runs from `op`, in an entry frame, until that frame has ended.
    pub fn run_from(&mut self, mut op: &'m Op) -> Result {
        let floor = self.thread.frames.len();
        loop {
            let next = match self.run_slice(op) {
                Ok(Some(next)) => self.deliver_signals().map(|()| next),
                Ok(None) => return self.deliver_signals(),
                Err(stop) => Err(stop),
            };
            op = match next {
                Err(Stop::Unwind(exception)) => self.unwind(exception)?,
                Err(Stop::LongJump(jump)) => self.land(jump, floor)?,
                next => next?,
            };
        }
    }

    /// Runs the fast paths until they pause, and then the general path if they ask for it. Gives the next operation,
    /// unless an entry frame has returned.
    #[inline(always)]
    fn run_slice(&mut self, op: &'m Op) -> Result<Option<&'m Op>> {
        let fuel = self.process.steps_left().min(SLICE) as i64;
        // SAFETY: `op` belongs to the code of the top frame.
        let pause = unsafe { op.start(self.thread.frame().registers, self, fuel) };
        self.process.steps += (fuel - pause.fuel) as u64;
        let op = pause.op();
        self.thread.op = Some(op);
        self.thread.site = op.site;
        self.check_steps()?;
        if pause.needs_general_path() { self.execute(op) } else { Ok(Some(op)) }
    }

    pub fn check_steps(&self) -> Result {
        match self.process.options.max_steps {
            Some(most) if self.process.steps > most => {
                Err(self.cannot_run(format!("the program has run past the {most} instructions that it was given")))
            }
            _ => Ok(()),
        }
    }

    /// An operand of an instruction of the running function.
    pub fn operand(&mut self, value: Value) -> Result<Slots> {
        let code = self.thread.frame().code;
        let ty = code.body.type_of(self.context, value);
        let source = match value.kind() {
            ValueKind::Inst(inst) => code.result_slot(inst),
            ValueKind::Parameter(index) => code.parameter_slots[index as usize],
            ValueKind::Constant(constant) => self.constant_source(constant)?,
            ValueKind::Block(_) | ValueKind::Metadata(_) => return Ok(Slots::new()),
        };
        let count = self.slot_count(ty)?;
        Ok((0..count).map(|index| self.read(source.at(index))).collect())
    }

    /// The first slot of an operand: all of a scalar, or the low word of a wide one. Zero if the type is empty.
    pub fn scalar(&mut self, value: Value) -> Result<Slot> {
        Ok(self.operand(value)?.first().copied().unwrap_or_default())
    }

    pub fn slot_count(&mut self, ty: Type) -> Result<u32> {
        let count = self.process.shapes.slot_count(ty);
        count.ok_or_else(|| {
            self.cannot_run(format!("values of type `{}` are not supported", self.context.display_type(ty)))
        })
    }

    /// A slot of the running function. Suppressed poison is removed from it for good, so that fast paths take it again.
    pub fn read(&mut self, source: Source) -> Slot {
        let registers = self.thread.frame().registers;
        // SAFETY: sources come from the code of the running function.
        unsafe {
            let slot = registers.any(source);
            if slot.is_clean() {
                return slot;
            }
            let slot = self.process.taints.without_suppressed(slot);
            registers.locate(source).write(slot);
            slot
        }
    }

    /// A new object on the running thread's stack, which is out of scope if it waits for its `llvm.lifetime.start`.
    #[inline]
    pub fn push_stack_object(&mut self, size: u64, align: u64, state: State, site: Site) -> Option<Slot> {
        let records = &mut self.process.memory.records;
        let pointer = self.thread.stack.push(records, size, align, site)?;
        records.set_lifetime(pointer.provenance(), state, Site::NONE);
        Some(pointer)
    }

    /// Ends the objects that were made since the running thread's stack had this `top`.
    #[inline(always)]
    pub fn restore_stack(&mut self, top: u64, site: Site) {
        if top != self.thread.stack.top() {
            self.thread.stack.restore(&mut self.process.memory.records, top, site);
        }
    }

    /// The allocation, perhaps dead, that `address` is in or shortly behind.
    pub fn owner(&self, address: u64) -> Option<Record> {
        let stack = &self.thread.stack;
        if stack.contains(address) { stack.owner(address) } else { self.process.memory.heap_owner(address) }
    }

    /// The pointer for an address that came without a provenance.
    pub fn pointer_to(&self, address: u64) -> Slot {
        let owner = self.owner(address).filter(|owner| owner.state != State::Dead && address <= owner.end);
        Slot::pointer(address, owner.map_or(Provenance::UNKNOWN, |owner| owner.provenance()))
    }
}
