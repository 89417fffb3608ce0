//! Signals. Our handler on the host only marks a signal as pending. The program's handler runs later, between two of
//! its instructions.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bezoar_ir::Type;

use crate::Ending;
use crate::machine::{Arguments, Machine, SignalAction};
use crate::memory::{Contents, Family};
use crate::stop::{Result, Stop};
use crate::value::{Slot, TypedValue};

/// The signals that an instruction raises. The program's own never do, so these keep the host's handling.
const FAULTS: [i32; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
const SIGNAL_COUNT: usize = 64;
const FLAGS: u64 = offset_of!(libc::sigaction, sa_flags) as u64;
const MASK: u64 = offset_of!(libc::sigaction, sa_mask) as u64;

/// A `siginfo_t`.
type Details<Word> = [Word; size_of::<libc::siginfo_t>() / 8];

static PENDING: AtomicU64 = AtomicU64::new(0);
static DETAILS: [Details<AtomicU64>; SIGNAL_COUNT] = [const { [const { AtomicU64::new(0) }; _] }; _];

extern "C" fn mark_pending(signal: i32, details: &Details<u64>, _: *const libc::c_void) {
    DETAILS[signal as usize - 1].iter().zip(details).for_each(|(kept, &word)| kept.store(word, Relaxed));
    PENDING.fetch_or(1 << (signal - 1), Relaxed);
}

/// Gives the action that there was, or `None` if the host refuses the signal.
fn install(machine: &mut Machine<'_>, signal: i32, action: SignalAction) -> Option<SignalAction> {
    if !FAULTS.contains(&signal) {
        // SAFETY: zeros are a valid action.
        let mut own: libc::sigaction = unsafe { std::mem::zeroed() };
        own.sa_sigaction =
            if action.has_handler() { mark_pending as *const () as usize } else { action.handler.bits as usize };
        own.sa_flags = action.flags & !libc::SA_ONSTACK | libc::SA_SIGINFO;
        // SAFETY: our handler only changes atomics.
        let status = unsafe { libc::sigaction(signal, &own, std::ptr::null_mut()) };
        if status != 0 {
            return None;
        }
    }
    Some(machine.process.signal_actions.insert(signal, action).unwrap_or_default())
}

pub fn signal(machine: &mut Machine<'_>, arguments: Arguments<'_>) -> Result<Slot> {
    let action = SignalAction { handler: arguments.at(1), flags: libc::SA_RESTART, ..SignalAction::default() };
    Ok(install(machine, arguments.number(0) as i32, action)
        .map_or(Slot::number(libc::SIG_ERR as u64), |old| old.handler))
}

pub fn sigaction(machine: &mut Machine<'_>, arguments: Arguments<'_>) -> Result<Slot> {
    let (signal, new, old) = (arguments.number(0) as i32, arguments.at(1), arguments.at(2));
    let [pointer, word, int] = [Type::PTR, Type::I64, Type::I32].map(|ty| machine.process.shapes.of(ty));
    let previous = machine.process.signal_action(signal);
    if new.bits != 0 {
        let (handler, mask) = (machine.load(new, pointer, 1)?[0], machine.load(new.offset(MASK), word, 1)?[0]);
        let flags = machine.load(new.offset(FLAGS), int, 1)?[0].bits as i32;
        let installed = install(machine, signal, SignalAction { handler, mask, flags });
        if installed.is_none() {
            return Ok(Slot::number(u64::MAX));
        }
    }
    if old.bits != 0 {
        machine.fill(old, Slot::default(), size_of::<libc::sigaction>() as u64)?;
        machine.store(old, pointer, 1, &[previous.handler])?;
        machine.store(old.offset(MASK), word, 1, &[previous.mask])?;
        machine.write_bytes(old.offset(FLAGS), &previous.flags.to_le_bytes())?;
    }
    Ok(Slot::default())
}

impl Machine<'_> {
    #[inline]
    pub fn deliver_signals(&mut self) -> Result {
        while let pending @ 1.. = PENDING.load(Relaxed) {
            let index = pending.trailing_zeros() as usize;
            PENDING.fetch_and(!(1 << index), Relaxed);
            self.handle(index as i32 + 1, DETAILS[index].each_ref().map(|word| word.load(Relaxed)))?;
        }
        Ok(())
    }

    /// A signal that the program brings on itself. It ends the run unless a handler leaves, or returns and `resumes`.
    pub fn raise(&mut self, signal: i32, resumes: bool) -> Result {
        let details = std::array::from_fn(|index| if index == 0 { signal as u64 } else { 0 });
        let has_handler = self.handle(signal, details)?;
        if has_handler && resumes { Ok(()) } else { Err(Stop::End(Ending::Killed(signal).into())) }
    }

    /// Runs the program's handler, and says whether it has one.
    #[cold]
    fn handle(&mut self, signal: i32, details: Details<u64>) -> Result<bool> {
        let action = self.process.signal_action(signal);
        if !action.has_handler() {
            return Ok(false);
        }
        if action.flags & libc::SA_RESETHAND != 0 {
            self.process.signal_actions.remove(&signal);
        }
        let mut arguments = vec![TypedValue::scalar(Type::I32, Slot::number(signal as u64))];
        if action.flags & libc::SA_SIGINFO != 0 {
            let sizes = [size_of::<libc::siginfo_t>(), size_of::<libc::ucontext_t>()];
            let records = sizes.map(|size| self.allocate(size as u64, 16, Family::Global, Contents::Zeros));
            self.write_bytes(records[0], details.map(u64::to_le_bytes).as_flattened())?;
            arguments.extend(records.map(|record| TypedValue::scalar(Type::PTR, record)));
        }
        self.call_back(action.handler, Type::VOID, &arguments).map(|_| true)
    }
}
