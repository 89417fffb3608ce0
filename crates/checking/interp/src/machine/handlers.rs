//! The functions that a program registers with the C library, to be called at exit or on a signal.

use crate::value::Slot;

#[derive(Default)]
pub struct ExitHandler {
    pub function: Slot,
    pub argument: Slot,
    /// Whether the exit status comes before the argument.
    pub takes_status: bool,
}

#[derive(Clone, Copy, Default)]
pub struct SignalAction {
    pub handler: Slot,
    /// The first word of the set, which holds all signals that there are.
    pub mask: Slot,
    pub flags: i32,
}

impl SignalAction {
    pub fn has_handler(&self) -> bool {
        self.handler.bits > libc::SIG_IGN as u64
    }
}
