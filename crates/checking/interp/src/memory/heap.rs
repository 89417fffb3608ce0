//! The allocator for the heap and for globals. Each size class has its own region, so an address tells its block at
//! once. Freed blocks wait in a quarantine before they are reused, as in AddressSanitizer.

use std::collections::VecDeque;

use super::record::{Family, Record, Records, State};
use super::space::{self, HEAP, REGION_SIZE};
use crate::value::{Provenance, Site, Slot};

/// The bytes of each size that stay unused after they are freed, so that a report can still describe them.
const QUARANTINE: u64 = 64 << 10;

/// Blocks from this size on are whole pages, and go back to the system when they are freed.
const LARGE: u64 = 1 << 20;

struct Region {
    block_size: u64,
    /// The index of the latest record of each block.
    owners: Vec<u32>,
    freed: VecDeque<u32>,
}

pub struct Heap {
    regions: Vec<Region>,
}

pub struct Block {
    pub pointer: Slot,
    /// Whether the bytes and their shadows are all zero.
    pub is_blank: bool,
}

impl Heap {
    pub fn new() -> Self {
        let next = |&size: &u64| Some(size + (1 << size.ilog2() >> 2).max(16)).filter(|&size| size <= REGION_SIZE);
        let region = |block_size| Region { block_size, owners: Vec::new(), freed: VecDeque::new() };
        Self { regions: std::iter::successors(Some(16), next).map(region).collect() }
    }

    /// Leaves a byte to spare, so that the address just past the end belongs to no other allocation.
    pub fn allocate(
        &mut self,
        records: &mut Records,
        size: u64,
        align: u64,
        family: Family,
        site: Site,
    ) -> Option<Block> {
        let least = self.regions.partition_point(|region| region.block_size <= size);
        let index = least + self.regions[least..].iter().position(|region| region.block_size & (align - 1) == 0)?;
        let region = &mut self.regions[index];
        let is_reused = (region.freed.len() as u64).saturating_sub(1) * region.block_size > QUARANTINE;
        let block = if is_reused { region.freed.pop_front()? as usize } else { region.owners.len() };
        if !is_reused {
            (block as u64 + 1).checked_mul(region.block_size).filter(|&end| end <= REGION_SIZE)?;
            region.owners.push(0);
        }
        let start = HEAP.start + index as u64 * REGION_SIZE + block as u64 * region.block_size;
        let pointer = records.open(region.owners[block], start, size, family, site)?;
        region.owners[block] = pointer.provenance().index() as u32;
        Some(Block { pointer, is_blank: region.block_size >= LARGE })
    }

    pub fn free(&mut self, records: &mut Records, record: &Record, site: Site) {
        records.set_state(record.provenance(), State::Dead, site);
        let (index, block) = self.locate(record.start).expect("a block of the heap");
        let region = &mut self.regions[index];
        region.freed.push_back(block as u32);
        if region.block_size >= LARGE {
            space::discard(record.start, region.block_size);
        }
    }

    fn locate(&self, address: u64) -> Option<(usize, usize)> {
        let index = (address.checked_sub(HEAP.start)? / REGION_SIZE) as usize;
        Some((index, (address % REGION_SIZE / self.regions.get(index)?.block_size) as usize))
    }

    /// The latest allocation in the block that holds `address`.
    pub fn owner(&self, address: u64) -> Option<Record> {
        let (index, block) = self.locate(address)?;
        let owner = Record::of((*self.regions[index].owners.get(block)?).into());
        Some(owner).filter(|owner| owner.provenance() != Provenance::UNKNOWN)
    }
}
