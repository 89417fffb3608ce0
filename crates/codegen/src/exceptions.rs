//! The table that tells a personality routine where a function's exceptions land, in the Itanium C++ ABI's format.

use bezoar_asm::{Isa, Label, PointerEncoding, Section, Unit, leb128};
use bezoar_ir::{Constant, Context, Global, Result, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::Linker;

const OMITTED: u64 = 0xff;
const ULEB128: u64 = 0x01;

/// The types that a function catches, and what each of its landing pads does with them.
#[derive(Clone, Default)]
pub struct TypeTable {
    types: Vec<Constant>,
    numbers: FxHashMap<Constant, u32>,
    /// Lists of type numbers that end in zero.
    filters: Vec<u8>,
    /// Records of a selector and the distance to the next record.
    actions: Vec<u8>,
    /// One more than the offset of the record for a selector, followed by the record that is given likewise or 0.
    records: FxHashMap<(i64, u32), u32>,
}

impl TypeTable {
    /// The selector that a landing pad gets when it catches `ty`.
    pub fn selector(&mut self, ty: Constant) -> u32 {
        *self.numbers.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as u32
        })
    }

    /// The action of a landing pad, as a call site names it.
    pub(crate) fn action(&mut self, context: &Context, clauses: &[Value], cleanup: bool) -> u32 {
        let mut next = if cleanup && !clauses.is_empty() { self.record(0, 0) } else { 0 };
        for clause in clauses.iter().rev().filter_map(|clause| clause.as_constant()) {
            let selector = match context.type_kind(context.constant_type(clause)) {
                TypeKind::Array { .. } => self.filter(context, clause),
                _ => self.selector(clause).into(),
            };
            next = self.record(selector, next);
        }
        next
    }

    fn filter(&mut self, context: &Context, allowed: Constant) -> i64 {
        let selector = -1 - self.filters.len() as i64;
        for ty in (0..).map_while(|index| context.element(allowed, index)) {
            let number = self.selector(ty);
            leb128::write_unsigned(&mut self.filters, number.into());
        }
        self.filters.push(0);
        selector
    }

    fn record(&mut self, selector: i64, next: u32) -> u32 {
        *self.records.entry((selector, next)).or_insert_with(|| {
            let start = self.actions.len() as u32;
            leb128::write_signed(&mut self.actions, selector);
            let distance = if next == 0 { 0 } else { i64::from(next - 1) - self.actions.len() as i64 };
            leb128::write_signed(&mut self.actions, distance);
            start + 1
        })
    }
}

/// Code whose exceptions have a landing pad.
pub(crate) struct CallSite {
    pub start: Label,
    pub end: Label,
    pub pad: Label,
    pub action: u32,
}

pub(crate) struct ExceptionTable {
    pub function: Global,
    pub label: Label,
    /// The bounds of the function's code.
    pub code: [Label; 2],
    /// In the order of their addresses.
    pub sites: Vec<CallSite>,
    pub types: TypeTable,
}

impl ExceptionTable {
    pub fn write<I: Isa>(&self, linker: &Linker, unit: &mut Unit<I>) -> Result<()> {
        let cells = self.type_cells(linker, unit)?;
        unit.section(&linker.table_section(self.function, Section::EXCEPTION_TABLE));
        unit.bind(self.label);
        // Landing pads are given relative to the function's start.
        unit.integer(1, OMITTED);
        let types_end = unit.new_label();
        let has_types = !cells.is_empty() || !self.types.filters.is_empty();
        if has_types {
            unit.integer(1, PointerEncoding::INDIRECT_RELATIVE_32.0.into());
            distance_to(types_end, unit);
        } else {
            unit.integer(1, OMITTED);
        }
        self.write_sites(unit);
        unit.bytes(&self.types.actions);
        for cell in cells.into_iter().rev() {
            match cell {
                Some(cell) => unit.relative_address(4, cell),
                None => unit.integer(4, 0),
            }
        }
        unit.bind(types_end);
        unit.bytes(&self.types.filters);
        Ok(())
    }

    /// A word with the address of each type's description; none for the clause that catches everything.
    fn type_cells<I: Isa>(&self, linker: &Linker, unit: &mut Unit<I>) -> Result<Vec<Option<Label>>> {
        let cell = |&ty: &Constant| {
            if linker.context.is_zero(ty) {
                return Ok(None);
            }
            unit.section(&linker.table_section(self.function, Section::RELRO));
            unit.align(I::MACHINE.pointer_size.into());
            let cell = unit.here();
            linker.write_constant(ty, unit).map(|()| Some(cell))
        };
        self.types.types.iter().map(cell).collect()
    }

    /// An exception from code that no entry covers ends the program, so the gaps get entries without a pad.
    fn write_sites<I: Isa>(&self, unit: &mut Unit<I>) {
        let [first, last] = self.code;
        let sites_end = unit.new_label();
        unit.integer(1, ULEB128);
        distance_to(sites_end, unit);
        let mut entry = |start, end, pad, action: u32| {
            unit.uleb128_distance(first, start);
            unit.uleb128_distance(start, end);
            unit.uleb128_distance(first, pad);
            unit.uleb128(action.into());
        };
        let mut covered = first;
        for site in &self.sites {
            if covered != site.start {
                entry(covered, site.start, first, 0);
            }
            entry(site.start, site.end, site.pad, site.action);
            covered = site.end;
        }
        entry(covered, last, first, 0);
        unit.bind(sites_end);
    }
}

/// Appends the distance from the end of the number itself to `end`.
fn distance_to<I: Isa>(end: Label, unit: &mut Unit<I>) {
    let start = unit.new_label();
    unit.uleb128_distance(start, end);
    unit.bind(start);
}
