//! What is known, at one point of a function, about memory that a guest and its host would share.
//!
//! A byte of one of them is *stale* if the other has overwritten it. They interfere if a stale byte may be read.

use std::ops::BitOr;

use crate::analysis::alias::Capture;

pub(super) const GUEST: usize = 0;
pub(super) const HOST: usize = 1;

/// The two objects cannot share their memory.
pub(super) struct Interference;

/// Each field says what holds on some path to the point. The masks are over the guest's bytes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Side {
    /// The bytes that have been given a value. The others may read as anything, and so are never stale.
    pub defined: u64,
    pub stale: u64,
    pub is_alive: bool,
    pub is_dead: bool,
    /// Whether its address has been seen, so that it must differ from other addresses that are seen.
    pub is_observed: bool,
    pub escaped_for_reading: bool,
    pub escaped_for_writing: bool,
}

impl BitOr for Side {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            defined: self.defined | other.defined,
            stale: self.stale | other.stale,
            is_alive: self.is_alive | other.is_alive,
            is_dead: self.is_dead | other.is_dead,
            is_observed: self.is_observed | other.is_observed,
            escaped_for_reading: self.escaped_for_reading | other.escaped_for_reading,
            escaped_for_writing: self.escaped_for_writing | other.escaped_for_writing,
        }
    }
}

/// Indexed by [`GUEST`] and [`HOST`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sharing(pub [Side; 2]);

impl Sharing {
    pub fn join(self, other: Self) -> Self {
        Self([GUEST, HOST].map(|side| self.0[side] | other.0[side]))
    }

    pub fn other(&self, side: usize) -> &Side {
        &self.0[1 - side]
    }

    pub fn mark_lifetime(&mut self, side: usize, starts: bool) {
        self.0[side] = Side { defined: 0, stale: 0, is_alive: starts, is_dead: !starts, ..self.0[side] };
    }

    pub fn read(&self, side: usize, bytes: u64) -> Result<(), Interference> {
        if self.0[side].stale & bytes == 0 { Ok(()) } else { Err(Interference) }
    }

    /// A write that may change the bytes `touched`, and is sure to set those `covered`.
    pub fn write(&mut self, side: usize, touched: u64, covered: u64) {
        self.0[side].defined |= touched;
        self.0[side].stale &= !covered;
        self.0[1 - side].stale |= touched & self.other(side).defined;
    }

    /// A copy to `side` from the same bytes of the other, which would do nothing.
    pub fn copy(&mut self, side: usize, touched: u64, covered: u64) {
        let (from, to) = (*self.other(side), &mut self.0[side]);
        to.defined = to.defined & !covered | from.defined & touched;
        to.stale = to.stale & !covered | from.stale & touched;
    }

    pub fn capture(&mut self, side: usize, capture: Capture) -> Result<(), Interference> {
        let own = &mut self.0[side];
        own.is_observed = true;
        own.escaped_for_reading |= capture.allows_reading();
        own.escaped_for_writing |= capture.allows_writing();
        if self.other(side).is_observed { Err(Interference) } else { Ok(()) }
    }

    /// Code runs that may access `all` of whatever has escaped.
    pub fn access_escaped(&mut self, all: u64) -> Result<(), Interference> {
        for side in [GUEST, HOST] {
            let own = self.0[side];
            if own.is_alive && own.escaped_for_reading {
                self.read(side, all)?;
            }
            if own.is_alive && own.escaped_for_writing {
                self.write(side, all, 0);
            }
        }
        Ok(())
    }
}
