//! Addresses, and accesses that are valid and defined.
//!
//! An address is the first source, plus the second times `numbers[1]` if it is `INDEXED`, plus `numbers[0]`.

use super::{clean, require, steps};
use crate::machine::{Handler, Machine, Op, Pause};
use crate::memory::{AccessKind, Record, State, shadow};
use crate::registers::Registers;
use crate::value::{Provenance, Slot};

/// The pointer and the address. `targets[1]` has the bits that an index may not have.
#[inline(always)]
unsafe fn locate<const INDEXED: bool>(op: &Op, registers: Registers) -> Option<(Slot, u64)> {
    // SAFETY: the module's contract.
    let base = unsafe { registers.any(op.sources[0]) };
    if !INDEXED {
        return Some((base, base.bits.wrapping_add(op.numbers[0])));
    }
    // SAFETY: the module's contract.
    let index = unsafe { registers.any(op.sources[1]) };
    let steps = op.signed(index.bits);
    require(index.is_clean() && (steps & i64::from(op.targets[1]) >= 0 || op.ignores_poison.get()))?;
    Some((base, base.bits.checked_add_signed(steps.checked_mul(op.numbers[1] as i64)?)?.wrapping_add(op.numbers[0])))
}

/// Whether `size` bytes at `address` may be accessed through `base`. `targets[0]` has the bits that an aligned address
/// lacks.
#[inline(always)]
fn is_accessible<const WRITES: bool>(op: &Op, base: Slot, address: u64, size: u64) -> bool {
    let record = Record::of(base.mark);
    let is_based = base.bits.wrapping_sub(record.start) <= record.size() || op.ignores_poison.get();
    record.key == if WRITES { base.mark & !Provenance::READ_ONLY } else { base.mark }
        && record.spans(address, size)
        && address & op.targets[0] as u64 == 0
        && is_based
}

/// The same outside the arena, where there is no shadow.
#[inline(never)]
fn is_foreign(op: &Op, machine: &Machine<'_>, base: Slot, address: u64, size: u64, usage: AccessKind) -> bool {
    base.mark == 0
        && address & op.targets[0] as u64 == 0
        && machine.process.memory.foreign.is_known_to_allow(address, size, usage)
}

/// # Safety
/// `SIZE` bytes are readable at `address`.
#[inline(always)]
unsafe fn read<const SIZE: usize>(address: *const u8) -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: as the caller promises.
    bytes[..SIZE].copy_from_slice(&unsafe { address.cast::<[u8; SIZE]>().read() });
    u64::from_le_bytes(bytes)
}

/// # Safety
/// `SIZE` bytes are writable at `address`.
#[inline(always)]
unsafe fn write<const SIZE: usize>(address: *mut u8, bits: u64) {
    // SAFETY: as the caller promises.
    unsafe { address.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), SIZE) }
}

#[inline(never)]
fn recover(machine: &Machine<'_>, address: u64) -> Slot {
    machine.pointer_to(address)
}

/// Loads what the first attempt could not. Being a handler of its own keeps that one free of calls.
#[inline(never)]
unsafe fn load_slowly<'m, const SIZE: usize, const POINTER: bool, const INDEXED: bool>(
    op: &'m Op,
    registers: Registers,
    machine: &mut Machine<'m>,
    fuel: i64,
) -> Pause {
    // SAFETY: the module's contract, and the bytes are read only once they are known to be accessible or mapped.
    unsafe {
        let Some((base, address)) = locate::<INDEXED>(op, registers) else { return op.bail_out(fuel) };
        let is_own =
            is_accessible::<false>(op, base, address, SIZE as u64) && read::<SIZE>(shadow::definedness(address)) == 0;
        if !is_own && !is_foreign(op, machine, base, address, SIZE as u64, AccessKind::Read) {
            return op.bail_out(fuel);
        }
        let bits = read::<SIZE>(address as *const u8);
        registers.set(op.out, if POINTER { recover(machine, bits) } else { Slot::number(bits) });
        op.beyond(1).start(registers, machine, fuel)
    }
}

unsafe fn load<'m, const SIZE: usize, const POINTER: bool, const INDEXED: bool>(
    op: &'m Op,
    registers: Registers,
    machine: &mut Machine<'m>,
    fuel: i64,
) -> Pause {
    // SAFETY: the module's contract, and accessible bytes are in the arena.
    unsafe {
        if let Some((base, address)) = locate::<INDEXED>(op, registers)
            && is_accessible::<false>(op, base, address, SIZE as u64)
            && read::<SIZE>(shadow::definedness(address)) == 0
            && let bits = read::<SIZE>(address as *const u8)
            && let provenance =
                if SIZE == 8 { shadow::provenance(address, bits).unwrap_or_default() } else { Provenance::UNKNOWN }
            && !(POINTER && provenance == Provenance::UNKNOWN && bits != 0)
        {
            registers.set(op.out, Slot::pointer(bits, provenance));
            return op.beyond(1).start(registers, machine, fuel);
        }
        load_slowly::<SIZE, POINTER, INDEXED>(op, registers, machine, fuel)
    }
}

unsafe fn store<'m, const SIZE: usize, const INDEXED: bool>(
    op: &'m Op,
    registers: Registers,
    machine: &mut Machine<'m>,
    fuel: i64,
) -> Pause {
    // SAFETY: the module's contract, and accessible bytes are in the arena.
    unsafe {
        let value = registers.any(op.sources[2]);
        let Some((_, address)) = locate::<INDEXED>(op, registers)
            .filter(|&(base, address)| value.is_clean() && is_accessible::<true>(op, base, address, SIZE as u64))
        else {
            return store_outside::<SIZE, INDEXED>(op, registers, machine, fuel);
        };
        write::<SIZE>(address as *mut u8, value.bits);
        write::<SIZE>(shadow::definedness(address), 0);
        if SIZE == 8 {
            shadow::set_provenance(address, value);
        }
        op.beyond(1).start(registers, machine, fuel)
    }
}

steps! {
    #[inline(never)]
    fn store_outside<const SIZE: usize, const INDEXED: bool>(op, registers, machine) {
        let value = registers.any(op.sources[2]);
        let (base, address) = locate::<INDEXED>(op, registers)?;
        require(value.is_clean() && is_foreign(op, machine, base, address, SIZE as u64, AccessKind::Write))?;
        write::<SIZE>(address as *mut u8, value.bits);
        Some(())
    }

    fn address<const INDEXED: bool, const IN_BOUNDS: bool>(op, registers, _) {
        let (base, address) = locate::<INDEXED>(op, registers)?;
        let record = Record::of(base.mark);
        let is_inside = |address: u64| address.wrapping_sub(record.start) <= record.size();
        let stays = record.provenance().0 == base.mark && is_inside(base.bits) && is_inside(address);
        require(base.is_clean() && (!IN_BOUNDS || stays || op.ignores_poison.get()))?;
        registers.set(op.out, Slot { bits: address, mark: base.mark });
        Some(())
    }

    /// The size is `numbers[0]` and the alignment `numbers[1]`.
    fn allocate<const OUT_OF_SCOPE: bool>(op, registers, machine) {
        let state = if OUT_OF_SCOPE { State::OutOfScope } else { State::Live };
        let pointer = machine.push_stack_object(op.numbers[0], op.numbers[1], state, op.site)?;
        registers.set(op.out, pointer);
        Some(())
    }

    fn mark_lifetime<const STARTS: bool>(op, registers, machine) {
        let [pointer] = clean(op, registers)?;
        require(Record::find(pointer.provenance())?.state != State::Dead)?;
        let state = if STARTS { State::Live } else { State::OutOfScope };
        machine.process.memory.records.set_lifetime(pointer.provenance(), state, op.site);
        Some(())
    }

    fn copy_block<const MAY_OVERLAP: bool>(op, registers, machine) {
        let [to, from, size] = clean(op, registers)?;
        require(MAY_OVERLAP || to.bits.abs_diff(from.bits) >= size.bits)?;
        require(is_accessible::<true>(op, to, to.bits, size.bits))?;
        require(is_accessible::<false>(op, from, from.bits, size.bits))?;
        // A library may have written the source, whose shadow then has to be brought up to date first.
        require(!Record::of(from.mark).is_host_writable)?;
        machine.process.memory.copy(to.bits, from.bits, size.bits);
        Some(())
    }

    fn fill_block(op, registers, _) {
        let [to, byte, size] = clean(op, registers)?;
        require(is_accessible::<true>(op, to, to.bits, size.bits))?;
        shadow::fill(to.bits, size.bits, byte.bits as u8, shadow::DEFINED);
        Some(())
    }
}

fn of_shape<const INDEXED: bool>(is_store: bool, size: u32, is_pointer: bool) -> Option<Handler> {
    let [loads, stores]: [Handler; 2] = match size {
        1 => [load::<1, false, INDEXED>, store::<1, INDEXED>],
        2 => [load::<2, false, INDEXED>, store::<2, INDEXED>],
        4 => [load::<4, false, INDEXED>, store::<4, INDEXED>],
        8 if is_pointer => [load::<8, true, INDEXED>, store::<8, INDEXED>],
        8 => [load::<8, false, INDEXED>, store::<8, INDEXED>],
        _ => return None,
    };
    Some(if is_store { stores } else { loads })
}

pub fn of_access(is_store: bool, size: u32, is_pointer: bool, is_indexed: bool) -> Option<Handler> {
    if is_indexed {
        of_shape::<true>(is_store, size, is_pointer)
    } else {
        of_shape::<false>(is_store, size, is_pointer)
    }
}
