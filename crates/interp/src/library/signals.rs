//! Signals. The host's handler only takes note, and the program's runs between two of its instructions.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bezoar_ir::Type;

use super::Arguments;
use crate::general::Typed;
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::Slot;

/// The signals that an instruction raises. The program's own never do, so these keep the host's handling.
const FAULTS: [i32; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

static PENDING: AtomicU64 = AtomicU64::new(0);

extern "C" fn take_note(signal: i32) {
    PENDING.fetch_or(1 << (signal - 1), Relaxed);
}

/// Gives the handler that there was.
fn install(machine: &mut Machine<'_>, signal: u64, handler: Slot) -> Slot {
    if !FAULTS.contains(&(signal as i32)) {
        let own = if handler.bits <= libc::SIG_IGN as u64 { handler.bits as usize } else { take_note as *const () as usize };
        // SAFETY: our handler only changes an atomic.
        unsafe { libc::signal(signal as i32, own) };
    }
    machine.library.signal_handlers.insert(signal, handler).unwrap_or_default()
}

pub fn signal(machine: &mut Machine<'_>, arguments: Arguments<'_>) -> Result<Slot> {
    Ok(install(machine, arguments.number(0), arguments.at(1)))
}

pub fn sigaction(machine: &mut Machine<'_>, arguments: Arguments<'_>) -> Result<Slot> {
    let (signal, new, old, pointer) = (arguments.number(0), arguments.at(1), arguments.at(2), machine.shapes.of(Type::PTR));
    let previous = machine.library.signal_handlers.get(&signal).copied().unwrap_or_default();
    if new.bits != 0 {
        let handler = machine.load(new, pointer, 1)?[0];
        install(machine, signal, handler);
    }
    if old.bits != 0 {
        machine.fill(old, Slot::default(), size_of::<libc::sigaction>() as u64)?;
        machine.store(old, pointer, 1, &[previous])?;
    }
    Ok(Slot::default())
}

impl Machine<'_> {
    #[inline]
    pub fn deliver_signals(&mut self) -> Result {
        while let pending @ 1.. = PENDING.load(Relaxed) {
            PENDING.fetch_and(!(1 << pending.trailing_zeros()), Relaxed);
            let signal = u64::from(pending.trailing_zeros()) + 1;
            if let Some(&handler) = self.library.signal_handlers.get(&signal).filter(|handler| handler.bits > libc::SIG_IGN as u64) {
                self.call_back(handler, Type::VOID, &[Typed::scalar(Type::I32, Slot::number(signal))])?;
            }
        }
        Ok(())
    }
}
