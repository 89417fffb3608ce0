//! The section `.llvm_stackmaps`, which holds the records of all functions.

use std::sync::{Mutex, PoisonError};

use bezoar_asm::{Expression, Isa, Section, SectionFlags, Symbol, Unit};
use rustc_hash::FxHashMap;

const VERSION: u64 = 3;

/// Registers are given by their DWARF numbers, and sizes in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Location {
    Register {
        register: u16,
        size: u16,
    },
    /// The value is `base + offset`.
    Direct {
        base: u16,
        offset: i32,
    },
    /// The value is in memory at `base + offset`.
    Indirect {
        base: u16,
        offset: i32,
        size: u16,
    },
    Constant(i64),
}

pub(crate) struct Record {
    pub id: u64,
    pub address: Symbol,
    pub locations: Vec<Location>,
    /// Registers with their sizes.
    pub live_outs: Vec<(u16, u8)>,
}

pub(crate) struct FunctionRecord {
    /// The function's position in the module.
    pub ordinal: u32,
    pub symbol: Symbol,
    /// The start of its code, by a name that the linker cannot give to another definition.
    pub start: Symbol,
    /// The distance from the stack pointer to the return address, if that is fixed.
    pub stack_size: Option<u64>,
    pub records: Vec<Record>,
}

/// What the functions of a module have recorded, in the order that they were finished.
#[derive(Default)]
pub(crate) struct StackMaps(Mutex<Vec<FunctionRecord>>);

impl StackMaps {
    pub fn add(&self, function: FunctionRecord) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(function);
    }

    /// The section holds addresses, so where the loader has to fill those in, it is writable.
    pub fn write<I: Isa>(&self, is_position_independent: bool, unit: &mut Unit<I>) {
        let mut functions = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if functions.is_empty() {
            return;
        }
        functions.sort_unstable_by_key(|function| function.ordinal);
        let flags = if is_position_independent { SectionFlags::DATA } else { SectionFlags::ALLOC };
        unit.section(&Section { flags, ..Section::named(b".llvm_stackmaps") });
        unit.align(8);
        unit.define(unit.symbols().intern(b"__LLVM_StackMaps"));

        let records = || functions.iter().flat_map(|function| &function.records);
        let constants = Constants::of(records());
        unit.integer(4, VERSION);
        for count in [functions.len(), constants.values.len(), records().count()] {
            unit.integer(4, count as u64);
        }
        for function in functions.iter() {
            unit.address(8, function.symbol);
            unit.integer(8, function.stack_size.unwrap_or(u64::MAX));
            unit.integer(8, function.records.len() as u64);
        }
        constants.values.iter().for_each(|&value| unit.integer(8, value as u64));
        for function in functions.iter() {
            function.records.iter().for_each(|record| record.write(function.start, &constants, unit));
        }
    }
}

/// The constants that are too large for a location.
#[derive(Default)]
struct Constants {
    values: Vec<i64>,
    indices: FxHashMap<i64, i32>,
}

impl Constants {
    fn of<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        let mut constants = Self::default();
        for location in records.flat_map(|record| &record.locations) {
            if let Location::Constant(value) = *location
                && i32::try_from(value).is_err()
                && !constants.indices.contains_key(&value)
            {
                constants.indices.insert(value, constants.values.len() as i32);
                constants.values.push(value);
            }
        }
        constants
    }
}

impl Record {
    fn write<I: Isa>(&self, function: Symbol, constants: &Constants, unit: &mut Unit<I>) {
        unit.integer(8, self.id);
        unit.address(4, Expression::from(self.address).minus(function));
        unit.integer(2, 0);
        unit.integer(2, self.locations.len() as u64);
        self.locations.iter().for_each(|location| location.write(constants, unit));
        unit.align(8);
        unit.integer(2, 0);
        unit.integer(2, self.live_outs.len() as u64);
        for &(register, size) in &self.live_outs {
            unit.integer(2, register.into());
            unit.integer(1, 0);
            unit.integer(1, size.into());
        }
        unit.align(8);
    }
}

impl Location {
    fn write<I: Isa>(self, constants: &Constants, unit: &mut Unit<I>) {
        let (kind, size, register, offset) = match self {
            Self::Register { register, size } => (1, size, register, 0),
            Self::Direct { base, offset } => (2, I::MACHINE.pointer_size.into(), base, offset),
            Self::Indirect { base, offset, size } => (3, size, base, offset),
            Self::Constant(value) => match constants.indices.get(&value) {
                None => (4, 8, 0, value as i32),
                Some(&index) => (5, 8, 0, index),
            },
        };
        unit.integer(1, kind);
        unit.integer(1, 0);
        [size, register, 0].into_iter().for_each(|field| unit.integer(2, field.into()));
        unit.integer(4, offset as u64);
    }
}
