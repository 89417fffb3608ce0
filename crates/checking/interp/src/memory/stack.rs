//! One thread's stack: the objects that `alloca` makes.

use std::ops::Range;

use super::record::{Record, Records};
use crate::value::{Site, Slot};

pub struct Stack {
    /// The first free address. The stack grows upward.
    top: u64,
    area: Range<u64>,
    /// The indices of records, in order of address.
    objects: Vec<u32>,
}

impl Stack {
    /// `area` is part of [`super::space::STACK`].
    pub fn new(area: Range<u64>) -> Self {
        Self { top: area.start, area, objects: Vec::new() }
    }

    pub fn contains(&self, address: u64) -> bool {
        self.area.contains(&address)
    }

    #[inline(always)]
    pub fn top(&self) -> u64 {
        self.top
    }

    /// Leaves a byte to spare, so that the address just past the end belongs to no other object.
    #[inline]
    pub fn push(&mut self, records: &mut Records, size: u64, align: u64, site: Site) -> Option<Slot> {
        let start = (self.top + align - 1) & !(align - 1);
        let top = start.checked_add(size).filter(|&end| end < self.area.end)? + 1;
        let pointer = records.open_on_stack(start, size, site)?;
        self.top = top;
        self.objects.push(pointer.provenance().index() as u32);
        Some(pointer)
    }

    /// Ends the objects that were made since the stack had this `top`.
    pub fn restore(&mut self, records: &mut Records, top: u64, site: Site) {
        while let Some(index) = self.objects.pop_if(|index| Record::of((*index).into()).start >= top) {
            records.retire(index, site);
        }
        self.top = top;
    }

    /// Whether the stack once had this `top`, and has not shrunk below it.
    pub fn has_had(&self, top: u64) -> bool {
        top == self.area.start || self.owner(top.wrapping_sub(1)).is_some_and(|below| below.end + 1 == top)
    }

    /// The last object that starts at or before `address`.
    pub fn owner(&self, address: u64) -> Option<Record> {
        let after = self.objects.partition_point(|&index| Record::of(index.into()).start <= address);
        Some(Record::of(self.objects[after.checked_sub(1)?].into()))
    }
}
