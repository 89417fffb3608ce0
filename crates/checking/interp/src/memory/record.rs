//! The record of each allocation: its bounds, and its story.

use super::space::RECORDS;
use crate::value::{Provenance, Site, Slot, low_bits};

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
    Dormant,
    Dead,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Record {
    /// The provenance of pointers to it, with [`Provenance::CLOSED`] unless it is live.
    pub key: u64,
    pub start: u64,
    pub end: u64,
    pub birth: Site,
    pub family: Family,
    pub state: State,
    /// Whether a library was given its address, and so may have stored that.
    pub is_seen: bool,
    /// Whether a library may have written anywhere in it.
    pub is_lent: bool,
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

/// The right to change records.
pub struct Records {
    count: u64,
    /// Where each allocation ended, by the index of its record.
    deaths: Vec<Site>,
}

impl Records {
    /// Expects the address space to be reserved.
    pub fn new() -> Self {
        let mut records = Self { count: 1, deaths: vec![Site::NONE] };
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
    pub fn open(&mut self, reused: u32, start: u64, size: u64, family: Family, birth: Site) -> Option<Slot> {
        let numbered = low_bits(Provenance::INDEX_BITS + Provenance::GENERATION_BITS);
        let mut key = (Record::of(reused.into()).key & numbered) + (1 << Provenance::INDEX_BITS);
        if reused == 0 || key > numbered {
            key = Some(self.count).filter(|index| index >> Provenance::INDEX_BITS == 0)?;
            self.count += 1;
            self.deaths.push(Site::NONE);
        }
        let (end, state) = (start + size, State::Live);
        *self.get_mut(Provenance(key)) =
            Record { key, start, end, birth, family, state, is_seen: false, is_lent: false };
        Some(Slot::pointer(start, Provenance(key)))
    }

    #[inline]
    pub fn set_state(&mut self, provenance: Provenance, state: State, site: Site) {
        let record = self.get_mut(provenance);
        record.state = state;
        record.key = record.provenance().0 | if state == State::Live { 0 } else { Provenance::CLOSED };
        self.deaths[provenance.index()] = site;
    }

    pub fn death(&self, provenance: Provenance) -> Site {
        self.deaths[provenance.index()]
    }
}
