//! The record of each allocation: its bounds, its state, and where it was made and ended.

use std::collections::VecDeque;

use super::shadow;
use super::space::RECORDS;
use crate::value::{Provenance, Site, Slot, low_bits};

/// How many stack objects keep their records after their frames have ended, so that a report can still describe them.
const REMEMBERED: usize = 256;

/// Who made an allocation, and so what may end it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Family {
    Global,
    Stack,
    Malloc,
    New,
    NewArray,
    /// Made by a library for its own reasons. Any function may free it.
    Library,
    /// Stands for an external variable that no library has.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    Live,
    /// On the stack, but outside its lifetime.
    OutOfScope,
    Dead,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Record {
    /// The provenance of pointers to it, with [`Provenance::CLOSED`] unless it is live.
    pub key: u64,
    pub start: u64,
    pub end: u64,
    pub allocated_at: Site,
    pub family: Family,
    pub state: State,
    /// Whether a library was given its address, and so may have stored that.
    pub is_exposed: bool,
    /// Whether a library may have written anywhere in it.
    pub is_host_writable: bool,
}

const _: () = assert!((size_of::<Record>() as u64) << Provenance::INDEX_BITS <= RECORDS.end - RECORDS.start);

impl Record {
    /// The record that the index in `mark` names, whatever it is in use for by now.
    #[inline(always)]
    pub fn of(mark: u64) -> Self {
        // SAFETY: a machine has reserved the table, which has room for any index, and zeros are a valid record.
        unsafe { *Self::address(Provenance(mark)) }
    }

    #[inline(always)]
    fn address(provenance: Provenance) -> *mut Self {
        (RECORDS.start as *mut Self).wrapping_add(provenance.index())
    }

    /// The record of `provenance`, unless it has been reused or stands for no one allocation.
    pub fn find(provenance: Provenance) -> Option<Self> {
        Some(Self::of(provenance.0)).filter(|record| record.provenance() == provenance && provenance.index() != 0)
    }

    #[inline(always)]
    pub fn provenance(&self) -> Provenance {
        Provenance(self.key & !Provenance::CLOSED)
    }

    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    /// Whether `size` bytes at `address` are within bounds. Holds for none at the very end.
    #[inline(always)]
    pub fn spans(&self, address: u64, size: u64) -> bool {
        address >= self.start && address.checked_add(size).is_some_and(|end| end <= self.end)
    }
}

/// The table of records. Anyone may read it, through [`Record::of`]; only this changes it.
pub struct Records {
    count: u64,
    /// Where each allocation ended, by the index of its record.
    ended_at: Vec<Site>,
    /// The indices of the records of dead stack objects, the oldest first.
    retired: VecDeque<u32>,
}

impl Records {
    /// Expects the address space to be reserved.
    pub fn new() -> Self {
        let mut records = Self { count: 1, ended_at: vec![Site::NONE], retired: VecDeque::new() };
        // Pointers without a provenance are in bounds anywhere but at null, and are never accessed on a fast path.
        let anywhere = records.get_mut(Provenance::UNKNOWN);
        (anywhere.key, anywhere.start, anywhere.end) = (Provenance::CLOSED, 1, i64::MAX as u64);
        records
    }

    #[inline(always)]
    pub fn get_mut(&mut self, provenance: Provenance) -> &mut Record {
        // SAFETY: as in `Record::of`. Others only copy records, on this thread.
        unsafe { &mut *Record::address(provenance) }
    }

    /// Makes a live record, in place of the dead one with index `reused` if that has a generation left.
    #[inline]
    pub fn open(&mut self, reused: u32, start: u64, size: u64, family: Family, allocated_at: Site) -> Option<Slot> {
        let numbered = low_bits(Provenance::INDEX_BITS + Provenance::GENERATION_BITS);
        let mut key = (Record::of(reused.into()).key & numbered) + (1 << Provenance::INDEX_BITS);
        if reused == 0 || key > numbered {
            if self.count >> Provenance::INDEX_BITS != 0 {
                return None;
            }
            key = self.count;
            self.count += 1;
            self.ended_at.push(Site::NONE);
        }
        let (end, state) = (start + size, State::Live);
        *self.get_mut(Provenance(key)) =
            Record { key, start, end, allocated_at, family, state, is_exposed: false, is_host_writable: false };
        Some(Slot::pointer(start, Provenance(key)))
    }

    #[inline]
    pub fn set_state(&mut self, provenance: Provenance, state: State, site: Site) {
        let record = self.get_mut(provenance);
        record.state = state;
        record.key = record.provenance().0 | if state == State::Live { 0 } else { Provenance::CLOSED };
        self.ended_at[provenance.index()] = site;
    }

    /// Starts or ends the lifetime of an object that is on a stack.
    #[inline]
    pub fn set_lifetime(&mut self, object: Provenance, state: State, site: Site) {
        self.set_state(object, state, site);
        if state == State::Live {
            let record = self.get_mut(object);
            record.is_host_writable = false;
            // SAFETY: every record is of a part of the arena.
            unsafe { shadow::fill(record.start, record.size(), shadow::FILLER, shadow::UNDEFINED) };
        }
    }

    /// Makes a live record for a stack object.
    #[inline]
    pub fn open_on_stack(&mut self, start: u64, size: u64, site: Site) -> Option<Slot> {
        let reused = if self.retired.len() > REMEMBERED { self.retired.pop_front()? } else { 0 };
        self.open(reused, start, size, Family::Stack, site)
    }

    /// Ends the stack object with this index. In time its record is reused.
    #[inline]
    pub fn retire(&mut self, index: u32, site: Site) {
        self.set_state(Provenance(index.into()), State::Dead, site);
        self.retired.push_back(index);
    }

    pub fn ended_at(&self, provenance: Provenance) -> Site {
        self.ended_at[provenance.index()]
    }
}
