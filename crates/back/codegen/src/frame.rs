//! Stack slots, and where in the frame they go.

use bezoar_ir::{Align, Error, Result, Table, id};

id! {
    pub struct Slot;
}

/// What a slot holds. Slots lie in this order, from low addresses to high, so that an overflowing array meets the guard
/// before anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotKind {
    Spill,
    Variable,
    /// Under a stack protector: a variable whose address is taken, and an array that is shorter than a buffer.
    AddressTaken,
    SmallArray,
    Array,
    Guard,
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub size: u64,
    pub align: Align,
    pub kind: SlotKind,
    /// Its distance from the start of the slots, once they are laid out.
    pub offset: u32,
}

/// The most bytes that a frame's slots may take, which leaves room for the rest in a signed 32-bit offset.
const MAX_SLOT_BYTES: u64 = (1 << 31) - (1 << 24);

#[derive(Default)]
pub struct Frame {
    pub slots: Table<Slot, SlotData>,
}

impl Frame {
    pub fn new_slot(&mut self, size: u64, align: Align, kind: SlotKind) -> Slot {
        self.slots.push(SlotData { size, align, kind, offset: 0 })
    }

    /// The size of all slots, once they are laid out.
    pub fn size(&self) -> u64 {
        self.slots.values().iter().map(|slot| u64::from(slot.offset) + slot.size).max().unwrap_or(0)
    }

    /// Gives each slot its offset, small ones first so that most are in short reach. Returns the size of them all.
    pub fn lay_out(&mut self) -> Result<u32> {
        let mut order: Vec<Slot> = self.slots.ids().collect();
        order.sort_unstable_by_key(|&slot| (self.slots[slot].kind, self.slots[slot].size, slot));
        let mut end = 0;
        for slot in order {
            let slot = &mut self.slots[slot];
            let start = slot.align.round_up(end);
            end = start.saturating_add(slot.size);
            if end > MAX_SLOT_BYTES {
                return Err(Error::unplaced(format!("the stack frame exceeds the limit of {MAX_SLOT_BYTES} bytes")));
            }
            slot.offset = start as u32;
        }
        Ok(end as u32)
    }
}
