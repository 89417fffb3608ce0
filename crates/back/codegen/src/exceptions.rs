//! The language-specific data area (LSDA) of the Itanium C++ ABI: the table that tells a personality routine where a
//! function's exceptions land.

use bezoar_asm::{Expression, Isa, Label, Modifier, PointerEncoding, Reference, Section, Unit, leb128};
use bezoar_ir::{Constant, Context, Global, Result, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::ModuleInfo;

/// The variants of the format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Itanium,
    /// ARM's own. The table goes where the unit is, after the function's unwinding instructions.
    Arm,
    /// For setjmp/longjmp, where calls are known by their numbers.
    Numbered,
}

const OMITTED: u64 = 0xff;
const ULEB128: u64 = 0x01;

/// The types that a function catches, and what each of its landing pads does with them.
#[derive(Clone, Default)]
pub struct TypeTable {
    types: Vec<Constant>,
    numbers: FxHashMap<Constant, u32>,
    /// Lists of type numbers that end in zero.
    filters: Vec<u32>,
    /// The size of those, in the units that selectors count.
    filter_size: i64,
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
    pub(crate) fn action(&mut self, context: &Context, clauses: &[Value], cleanup: bool, style: Style) -> u32 {
        let mut next = if cleanup && !clauses.is_empty() { self.record(0, 0) } else { 0 };
        for clause in clauses.iter().rev().filter_map(|clause| clause.as_constant()) {
            let selector = match context.type_kind(context.constant_type(clause)) {
                TypeKind::Array { .. } => self.filter(context, clause, style),
                _ => self.selector(clause).into(),
            };
            next = self.record(selector, next);
        }
        next
    }

    fn filter(&mut self, context: &Context, allowed: Constant, style: Style) -> i64 {
        let selector = -1 - self.filter_size;
        for ty in (0..).map_while(|index| context.element(allowed, index)).map(Some).chain([None]) {
            let number = ty.map_or(0, |ty| self.selector(ty));
            self.filters.push(number);
            self.filter_size += if style == Style::Arm { 1 } else { leb128::unsigned_size(number.into()) as i64 };
        }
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
    /// Whether a call that may unwind lies between it and the site before.
    pub follows_call: bool,
}

pub(crate) struct ExceptionTable {
    pub function: Global,
    pub style: Style,
    pub label: Label,
    /// The bounds of the function's code.
    pub code: [Label; 2],
    /// In the order of their addresses, or of their numbers.
    pub sites: Vec<CallSite>,
    /// Whether a call that may unwind lies after the last site.
    pub ends_with_call: bool,
    pub types: TypeTable,
}

impl ExceptionTable {
    pub fn write<I: Isa>(&self, module_info: &ModuleInfo, unit: &mut Unit<I>) -> Result<()> {
        let entries = self.type_entries(module_info, unit)?;
        if self.style != Style::Arm {
            unit.section(&module_info.table_section(self.function, Section::EXCEPTION_TABLE));
        }
        unit.bind(self.label);
        // Landing pads are given relative to the function's start.
        unit.integer(1, OMITTED);
        let types_end = unit.new_label();
        if entries.is_empty() && self.types.filters.is_empty() {
            unit.integer(1, OMITTED);
        } else {
            let encoding = if self.style == Style::Arm {
                PointerEncoding::ABSOLUTE
            } else {
                PointerEncoding::INDIRECT_RELATIVE_32
            };
            unit.integer(1, encoding.0.into());
            distance_to(types_end, unit);
        }
        self.write_sites(unit);
        unit.bytes(&self.types.actions);
        unit.align(if I::MACHINE.is_thumb { 4 } else { 1 });
        let write_entry = |entry: Option<Expression>, unit: &mut Unit<I>| match entry {
            Some(entry) if self.style != Style::Arm => unit.relative_address(4, entry),
            _ => unit.address(4, entry.unwrap_or(0.into())),
        };
        entries.iter().rev().for_each(|&entry| write_entry(entry, unit));
        unit.bind(types_end);
        for &number in &self.types.filters {
            match self.style {
                Style::Arm => write_entry(number.checked_sub(1).and_then(|index| entries[index as usize]), unit),
                _ => unit.uleb128(number.into()),
            }
        }
        Ok(())
    }

    /// What leads to each type's description; nothing for the clause that catches everything.
    fn type_entries<I: Isa>(&self, module_info: &ModuleInfo, unit: &mut Unit<I>) -> Result<Vec<Option<Expression>>> {
        let entry = |&ty: &Constant| {
            if module_info.context.is_zero(ty) {
                return Ok(None);
            } else if self.style == Style::Arm {
                return Ok(module_info
                    .address(ty)?
                    .reference
                    .map(|it| Reference::new(it.target, Modifier::TypeInformation).into()));
            }
            unit.section(&module_info.table_section(self.function, Section::RELRO));
            unit.align(I::MACHINE.pointer_size.into());
            let cell = unit.here();
            module_info.write_constant(ty, unit).map(|()| Some(cell.into()))
        };
        self.types.types.iter().map(entry).collect()
    }

    /// An exception from code that no entry covers ends the program, so gaps with calls get entries without a pad.
    fn write_sites<I: Isa>(&self, unit: &mut Unit<I>) {
        let [first, last] = self.code;
        let sites_end = unit.new_label();
        unit.integer(1, ULEB128);
        distance_to(sites_end, unit);
        if self.style == Style::Numbered {
            for (index, site) in (0..).zip(&self.sites) {
                unit.uleb128(index);
                unit.uleb128(site.action.into());
            }
            return unit.bind(sites_end);
        }
        let mut entry = |start, end, pad, action: u32| {
            unit.uleb128_distance(first, start);
            unit.uleb128_distance(start, end);
            unit.uleb128_distance(first, pad);
            unit.uleb128(action.into());
        };
        let mut covered = first;
        for site in &self.sites {
            if site.follows_call {
                entry(covered, site.start, first, 0);
            }
            entry(site.start, site.end, site.pad, site.action);
            covered = site.end;
        }
        if self.ends_with_call {
            entry(covered, last, first, 0);
        }
        unit.bind(sites_end);
    }
}

/// Appends the distance from the end of the number itself to `end`.
fn distance_to<I: Isa>(end: Label, unit: &mut Unit<I>) {
    let start = unit.new_label();
    unit.uleb128_distance(start, end);
    unit.bind(start);
}
