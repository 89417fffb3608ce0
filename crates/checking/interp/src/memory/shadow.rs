//! Shadow memory. For each byte of the arena it records which bits are defined, as Memcheck does (Seward and
//! Nethercote, 2005), and for each stored pointer its provenance.
//!
//! Unlike in Memcheck, host code writes to the arena unseen, so a shadow is believed only while the bytes still agree
//! with it. Undefined bytes hold [`FILLER`], and a provenance is recorded scrambled with the bits of its pointer.

use super::space::{DEFINEDNESS_OFFSET, PROVENANCE_OFFSET};
use crate::value::{Provenance, Slot};

/// A byte's shadow is the mask of its undefined bits, except for [`POISON`].
pub const DEFINED: u8 = 0;
pub const UNDEFINED: u8 = 0xff;
pub const POISON: u8 = 0x5b;

/// What wholly undefined bytes hold: no text has it, and few numbers.
pub const FILLER: u8 = 0xf6;

/// The shadow for a mask of undefined bits. The mask that looks like poison loses one bit.
pub fn of_mask(mask: u8) -> u8 {
    if mask == POISON { mask & (mask - 1) } else { mask }
}

#[inline(always)]
pub fn definedness(address: u64) -> *mut u8 {
    address.wrapping_add(DEFINEDNESS_OFFSET) as *mut u8
}

#[inline(always)]
fn record(address: u64) -> *mut u64 {
    address.wrapping_add(PROVENANCE_OFFSET) as *mut u64
}

/// Two odd numbers whose product is 1. A mark is recorded times the first, so that a record which was copied or
/// overwritten in part gives no mark at all, and not another allocation's.
const SPREAD: [u64; 2] = [0xd6e8_feb8_6659_fd93, 0xcfee_444d_8b59_a89b];
const _: () = assert!(SPREAD[0].wrapping_mul(SPREAD[1]) == 1);

#[inline(always)]
fn scramble(bits: u64) -> u64 {
    bits.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The provenance that was stored with `bits`, unless other bits have been written since.
///
/// # Safety
/// The eight bytes at `address` are in the arena.
#[inline(always)]
pub unsafe fn provenance(address: u64, bits: u64) -> Option<Provenance> {
    // SAFETY: the arena's shadow is mapped.
    let mark = (unsafe { record(address).read_unaligned() } ^ scramble(bits)).wrapping_mul(SPREAD[1]);
    (mark >> Provenance::BITS == 0).then_some(Provenance(mark))
}

/// # Safety
/// The eight bytes at `address` are in the arena, and `slot` is clean.
#[inline(always)]
pub unsafe fn set_provenance(address: u64, slot: Slot) {
    // SAFETY: the arena's shadow is mapped.
    unsafe { record(address).write_unaligned(slot.mark.wrapping_mul(SPREAD[0]) ^ scramble(slot.bits)) }
}

/// Sets bytes and their definedness, and forgets the pointers that they held.
///
/// # Safety
/// The bytes are in the arena.
#[inline]
pub unsafe fn fill(address: u64, size: u64, byte: u8, state: u8) {
    for (start, byte) in [(address as *mut u8, byte), (definedness(address), state), (record(address).cast(), 0)] {
        // SAFETY: the arena and its shadows are mapped.
        unsafe { start.write_bytes(byte, size as usize) };
    }
}

/// Notes that host code has written these bytes.
///
/// # Safety
/// The bytes are in the arena.
pub unsafe fn define(address: u64, size: u64) {
    // SAFETY: the arena's shadows are mapped.
    unsafe {
        definedness(address).write_bytes(DEFINED, size as usize);
        record(address).cast::<u8>().write_bytes(0, size as usize);
    }
}

/// Copies bytes with both their shadows.
///
/// # Safety
/// Both ranges are in the arena.
#[inline]
pub unsafe fn copy(target: u64, source: u64, size: u64) {
    for offset in [0, DEFINEDNESS_OFFSET, PROVENANCE_OFFSET] {
        // SAFETY: the arena and its shadows are mapped.
        unsafe { std::ptr::copy((source + offset) as *const u8, (target + offset) as *mut u8, size as usize) };
    }
}

/// The definedness of these bytes.
///
/// # Safety
/// The bytes are in the arena, and nothing writes their shadow while the slice is in use.
#[inline]
pub unsafe fn states<'a>(address: u64, size: u64) -> &'a [u8] {
    // SAFETY: the arena's shadow is mapped.
    unsafe { std::slice::from_raw_parts(definedness(address), size as usize) }
}
