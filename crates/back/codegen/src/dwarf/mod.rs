//! DWARF, written with `gimli` from the module's debug metadata and each function's [`DebugInfo`].
//!
//! Each compile unit is complete in itself, with its own copy of the types and inlined functions that it needs. So the
//! units are written in parallel. An *entry* is a debugging information entry (DIE).

#![allow(non_upper_case_globals, reason = "the constants are spelled as in the standard")]

mod attributes;
mod entries;
mod functions;
mod lines;
mod locations;
mod sections;
mod types;

use bezoar_asm::{Isa, Symbol, Unit};
use bezoar_ir::{AttachmentKind, Context, DebugKind, Error, Field, Global, Linkage, Metadata, Result};
use gimli::write::{Address, DwarfUnit, FileId, UnitEntryId};
use rustc_hash::FxHashMap;

use crate::ModuleInfo;
use crate::debug_info::{DebugInfo, Point};
use crate::registers::Physical;

const DEFAULT_VERSION: u64 = 4;
const FULL_DEBUG: u64 = 1;
/// Scopes that lie deeper than this are left out, and what they hold goes to one further out.
const MAX_SCOPE_DEPTH: usize = 200;

/// Gives the number by which DWARF knows a register.
pub type Numbering = fn(Physical) -> u16;

/// A `!DICompileUnit`, with the code and data that belong to it.
pub struct CompileUnit<'a> {
    node: Metadata,
    infos: Vec<&'a DebugInfo>,
    /// The global that each `!DIGlobalVariableExpression` of the module is attached to.
    globals: &'a FxHashMap<Metadata, Global>,
}

pub fn described_globals(context: &Context, globals: &[Global]) -> FxHashMap<Metadata, Global> {
    let data = globals.iter().map(|&global| (global, &context.globals[global]));
    let defined = data.filter(|(_, data)| !data.is_declaration() && data.linkage != Linkage::AvailableExternally);
    let attached = defined.flat_map(|(global, data)| data.attachments.iter().map(move |it| (it, global)));
    attached.filter(|(it, _)| it.kind == AttachmentKind::DBG).map(|(it, global)| (it.node, global)).collect()
}

/// The units that have anything to say.
pub fn compile_units<'a>(
    context: &Context,
    infos: &'a [DebugInfo],
    globals: &'a FxHashMap<Metadata, Global>,
) -> Vec<CompileUnit<'a>> {
    let metadata = &context.metadata;
    let has_data = |&node: &Metadata| {
        let unit = metadata.as_debug(node).filter(|unit| unit.kind() == DebugKind::CompileUnit);
        let lists = [Field::Globals, Field::Enums, Field::RetainedTypes];
        unit.is_some_and(|it| {
            it.number(Field::EmissionKind) == FULL_DEBUG && lists.iter().any(|&list| !it.list(list).is_empty())
        })
    };
    let listed = metadata.named_operands("llvm.dbg.cu").iter().copied().filter(has_data).map(|node| (node, None));
    let owners =
        infos.iter().filter_map(|it| Some((metadata.as_debug(it.subprogram)?.reference(Field::Unit)?, Some(it))));
    let mut units = Vec::new();
    let mut indices = FxHashMap::default();
    for (node, info) in listed.chain(owners) {
        let index = *indices.entry(node).or_insert(units.len());
        if index == units.len() {
            units.push(CompileUnit { node, infos: Vec::new(), globals });
        }
        units[index].infos.extend(info);
    }
    units
}

/// One compile unit in the making.
struct Writer<'a> {
    module_info: &'a ModuleInfo<'a>,
    context: &'a Context,
    numbering: Numbering,
    dwarf: DwarfUnit,
    /// Whether more than lines and functions is wanted.
    is_full: bool,
    files: FxHashMap<Metadata, FileId>,
    /// The entries for what has no code of its own: types, declarations, and the abstract instances of inlined
    /// functions.
    entries: FxHashMap<Metadata, UnitEntryId>,
    /// The entries of the functions that are defined here, and of their blocks.
    definitions: FxHashMap<Metadata, UnitEntryId>,
    /// Those of `entries` that have no attributes yet. Types refer to each other too deeply for recursion.
    pending: Vec<(Metadata, UnitEntryId)>,
    index_type: Option<UnitEntryId>,
}

impl CompileUnit<'_> {
    pub fn write<I: Isa>(&self, module_info: &ModuleInfo, numbering: Numbering, unit: &mut Unit<I>) -> Result<()> {
        let context = module_info.context;
        let node = context.metadata.as_debug(self.node).expect("only compile units were gathered");
        let version = match module_info.context.module_level("Dwarf Version") {
            0 => DEFAULT_VERSION,
            version @ 2..=5 => version,
            version => return Err(Error::unsupported(format!("there is no DWARF version {version}"))),
        };
        let address_size = I::MACHINE.pointer_size;
        let dwarf =
            DwarfUnit::new(gimli::Encoding { format: gimli::Format::Dwarf32, version: version as u16, address_size });
        let is_full = node.number(Field::EmissionKind) == FULL_DEBUG;
        let mut writer = Writer {
            module_info,
            context,
            numbering,
            dwarf,
            is_full,
            files: FxHashMap::default(),
            entries: FxHashMap::default(),
            definitions: FxHashMap::default(),
            pending: Vec::new(),
            index_type: None,
        };
        writer.start_lines(node);
        self.infos.iter().for_each(|info| writer.lines(info));
        writer.describe_unit(node, &self.infos);
        writer.functions(&self.infos);
        if is_full {
            writer.unit_contents(node, self.globals);
        }
        writer.fill_pending();
        let written = sections::write(writer.dwarf, context.data_layout().big_endian, unit);
        written.map_err(|error| {
            Error::unsupported(format!("cannot write DWARF: {error}")).or_at(context.metadata.position(self.node))
        })
    }
}

/// `gimli` knows a symbol by a number. Its lowest bit asks for the offset in a thread's storage.
fn symbol_address(symbol: Symbol, addend: i64, is_thread_local: bool) -> Address {
    Address::Symbol { symbol: symbol.index() << 1 | usize::from(is_thread_local), addend }
}

fn address(info: &DebugInfo, point: Point) -> Address {
    let (symbol, addend) = info.address(point);
    symbol_address(symbol, addend.into(), false)
}

/// DWARF ends its strings with a zero, and so cannot hold one.
fn without_zeros(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != 0).collect()
}
