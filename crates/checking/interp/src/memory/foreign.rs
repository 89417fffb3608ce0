//! The rest of the address space: what libraries and the system have mapped. It has no shadow, and counts as defined.

use std::ops::Range;

use super::space::{ARENA, POOL};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Execute,
}

#[derive(Default)]
pub struct Foreign {
    /// In order of address, each with the uses that it allows.
    mappings: Vec<(Range<u64>, [bool; 3])>,
}

impl Foreign {
    /// Whether the system would let the process use these bytes so.
    pub fn allows(&mut self, address: u64, size: u64, usage: AccessKind) -> bool {
        self.is_known_to_allow(address, size, usage) || {
            self.read_mappings();
            self.is_known_to_allow(address, size, usage)
        }
    }

    /// To be called when memory may have been unmapped or protected.
    pub fn forget(&mut self) {
        self.mappings.clear();
    }

    pub fn is_known_to_allow(&self, mut address: u64, size: u64, usage: AccessKind) -> bool {
        let Some(end) = address.checked_add(size) else { return false };
        for (range, uses) in &self.mappings[self.mappings.partition_point(|(range, _)| range.end <= address)..] {
            if range.start > address || !uses[usage as usize] {
                return false;
            }
            if end <= range.end {
                return true;
            }
            address = range.end;
        }
        false
    }

    fn read_mappings(&mut self) {
        let parse = |line: &str| {
            let (start, rest) = line.split_once('-')?;
            let (end, rest) = rest.split_once(' ')?;
            let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
            Some((range, rest.as_bytes().first_chunk()?.map(|letter| letter != b'-')))
        };
        let listing = std::fs::read("/proc/self/maps").unwrap_or_default();
        self.mappings = String::from_utf8_lossy(&listing).lines().filter_map(parse).collect();
        self.mappings.retain(|(range, _)| !(ARENA.start..POOL.end).contains(&range.start));
    }
}
