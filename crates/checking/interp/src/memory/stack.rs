//! The objects that `alloca` makes.

use std::collections::VecDeque;

use super::record::{Family, Record, Records, State};
use super::space::STACK;
use crate::value::{Provenance, Site, Slot};

/// How many objects keep their records, and so their story, after their frames have ended.
const REMEMBERED: usize = 256;

pub struct Stack {
    /// The first free address. The stack grows upward.
    top: u64,
    /// The indices of records, in order of address.
    objects: Vec<u32>,
    ended: VecDeque<u32>,
}

impl Stack {
    pub fn new() -> Self {
        Self { top: STACK.start, objects: Vec::new(), ended: VecDeque::new() }
    }

    #[inline(always)]
    pub fn top(&self) -> u64 {
        self.top
    }

    /// Leaves a byte to spare, so that the address just past the end belongs to no other object.
    #[inline]
    pub fn push(&mut self, records: &mut Records, size: u64, align: u64, site: Site) -> Option<Slot> {
        let start = (self.top + align - 1) & !(align - 1);
        let top = start.checked_add(size).filter(|&end| end < STACK.end)? + 1;
        let reused = if self.ended.len() > REMEMBERED { self.ended.pop_front()? } else { 0 };
        let pointer = records.open(reused, start, size, Family::Stack, site)?;
        self.top = top;
        self.objects.push(pointer.provenance().index() as u32);
        Some(pointer)
    }

    /// Ends the objects that were made since the stack had this `top`.
    pub fn restore(&mut self, records: &mut Records, top: u64, site: Site) {
        while let Some(index) = self.objects.pop_if(|index| Record::of((*index).into()).start >= top) {
            records.set_state(Provenance(index.into()), State::Dead, site);
            self.ended.push_back(index);
        }
        self.top = top;
    }

    /// Whether the stack once had this `top`, and has not shrunk below it.
    pub fn has_had(&self, top: u64) -> bool {
        top == STACK.start || self.owner(top.wrapping_sub(1)).is_some_and(|below| below.end + 1 == top)
    }

    /// The last object that starts at or before `address`.
    pub fn owner(&self, address: u64) -> Option<Record> {
        let after = self.objects.partition_point(|&index| Record::of(index.into()).start <= address);
        Some(Record::of(self.objects[after.checked_sub(1)?].into()))
    }
}
