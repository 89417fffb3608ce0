//! The stack frame. The kernel sets it up, so there is no prologue, but its size is limited.

use std::cmp::Reverse;

use bezoar_codegen::frame::{Frame, Slot, SlotKind};
use bezoar_ir::{Align, Body, Error, Inst, Position, Result};

/// What the kernel gives a program.
const MAX_FRAME_BYTES: u32 = 512;
/// How many variables the error for a larger frame lists.
const LISTED_SLOTS: usize = 5;

pub struct Layout {
    /// The distance from the frame pointer down to the first slot.
    pub(super) depth: u32,
}

impl Layout {
    /// `variables` has the slot of each `alloca`.
    pub fn new(frame: &mut Frame, variables: &[(Slot, Inst)], body: &Body) -> Result<Self> {
        let align = frame.slots.values().iter().map(|slot| slot.align).fold(Align::at_least(8), Align::max);
        let depth = align.round_up(frame.lay_out()?.into()) as u32;
        if depth > MAX_FRAME_BYTES {
            return Err(too_deep(depth, frame, variables, body));
        }
        Ok(Self { depth })
    }
}

fn too_deep(depth: u32, frame: &Frame, variables: &[(Slot, Inst)], body: &Body) -> Error {
    let mut error =
        Error::unsupported(format!("the stack frame takes {depth} bytes, and BPF allows {MAX_FRAME_BYTES}"));
    let mut largest = variables.to_vec();
    largest.sort_by_key(|&(slot, _)| (Reverse(frame.slots[slot].size), slot));
    largest.dedup_by_key(|variable| variable.0);
    for (slot, alloca) in largest.into_iter().take(LISTED_SLOTS) {
        error = error.with_note(body[alloca].position, format!("this takes {} bytes", frame.slots[slot].size));
    }
    let spill_slots = frame.slots.values().iter().filter(|slot| slot.kind == SlotKind::Spill);
    let spilled: u64 = spill_slots.map(|slot| slot.size).sum();
    if spilled > 0 {
        error = error.with_note(Position::UNKNOWN, format!("values that found no register take {spilled} bytes"));
    }
    error.with_help("keep large variables in a per-CPU array map, and optimise the module with `opt -O2` first")
}
