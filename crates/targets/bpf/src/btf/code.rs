//! `.BTF.ext`, which ties instructions to their functions, their source lines and their relocations.

use std::collections::BTreeMap;
use std::path::Path;

use bezoar_asm::{Expression, Isa, Unit};
use bezoar_codegen::ModuleInfo;
use bezoar_codegen::debug_info::{DebugInfo, Point};
use bezoar_ir::{DebugNode, Field, Metadata, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiled;
use super::types::Types;
use crate::co_re::Relocation;

/// A line and a column share a word.
const COLUMN_BITS: u32 = 10;
/// No more of a source file than this is read, nor of one line kept.
const MAX_SOURCE_BYTES: u64 = 64 << 20;
const MAX_LINE_BYTES: usize = 512;

/// For each section, by its name's offset: an instruction, and what is said about it.
type Records<const WORDS: usize> = BTreeMap<u32, Vec<(Expression, [u32; WORDS])>>;

pub(super) fn write<'f, I: Isa>(
    module_info: &ModuleInfo,
    types: &mut Types<'_>,
    functions: impl Iterator<Item = (&'f Compiled, u32)>,
    debug_infos: &[DebugInfo],
    unit: &mut Unit<I>,
) -> Result<()> {
    let debug_infos: FxHashMap<_, _> = debug_infos.iter().map(|debug_info| (debug_info.global, debug_info)).collect();
    let (mut starts, mut lines, mut relocations) = (Records::default(), Records::default(), Records::default());
    let (mut sources, mut numbered) = (Sources { module_info, files: FxHashMap::default() }, FxHashSet::default());
    for (function, number) in functions {
        let section = types.table.string(&module_info.code_section(function.global)?.name);
        starts.entry(section).or_default().push((function.start.into(), [number]));
        let unknown = || vec![(function.start.into(), [0; 3])];
        lines.entry(section).or_default().extend(
            debug_infos.get(&function.global).map_or_else(unknown, |debug_info| sources.lines(debug_info, types)),
        );
        for &(instruction, global) in &function.relocations {
            let relocation = Relocation::of(module_info.context, global).expect("the selector has seen it");
            let ty = types.number(Some(relocation.ty));
            let record = [ty, types.table.string(relocation.access.as_bytes()), relocation.kind];
            relocations.entry(section).or_default().push((instruction.into(), record));
            let is_first = numbered.insert(global);
            if is_first && let Some(symbol) = relocation.type_id(module_info, global) {
                unit.alias(symbol, i64::from(ty));
            }
        }
    }
    let [first, second, third] = [size(&starts), size(&lines), size(&relocations)];
    if first > 0 {
        super::start(b".BTF.ext", &[0, first, first, second, first + second, third], unit);
        write_records(&starts, unit);
        write_records(&lines, unit);
        write_records(&relocations, unit);
    }
    Ok(())
}

fn size<const WORDS: usize>(records: &Records<WORDS>) -> u32 {
    4 * (usize::from(!records.is_empty()) + records.values().map(|list| 2 + list.len() * (1 + WORDS)).sum::<usize>())
        as u32
}

fn write_records<I: Isa, const WORDS: usize>(records: &Records<WORDS>, unit: &mut Unit<I>) {
    if !records.is_empty() {
        unit.integer(4, 4 + 4 * WORDS as u64);
    }
    for (&section, list) in records {
        unit.integer(4, section.into());
        unit.integer(4, list.len() as u64);
        for (instruction, words) in list {
            unit.address(4, *instruction);
            words.iter().for_each(|&word| unit.integer(4, word.into()));
        }
    }
}

/// The verifier quotes the source in its log, so the files are read where they can be.
struct Sources<'a> {
    module_info: &'a ModuleInfo<'a>,
    /// The offset of each file's path, and its lines.
    files: FxHashMap<Option<Metadata>, (u32, Vec<Vec<u8>>)>,
}

fn read(file: DebugNode<'_>, path: &Path) -> Vec<u8> {
    let is_source = || path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES);
    match file.string(Field::Source) {
        [] if is_source() => std::fs::read(path).unwrap_or_default(),
        text => text.into(),
    }
}

impl Sources<'_> {
    fn lines(&mut self, debug_info: &DebugInfo, types: &mut Types<'_>) -> Vec<(Expression, [u32; 3])> {
        let (metadata, mut records) = (&self.module_info.context.metadata, Vec::<(_, [u32; 3])>::new());
        for row in debug_info.rows.iter().filter(|row| !debug_info.is_empty(row.point, debug_info.end)) {
            let location = row.location.and_then(|it| metadata.as_debug(it)).filter(|it| it.number(Field::Line) != 0);
            // The first instruction needs a line, if only the function's own.
            let function = if row.point == Point::START { metadata.as_debug(debug_info.subprogram) } else { None };
            let Some(source) = location.or(function) else { continue };
            let file = location.and_then(|it| it.node(Field::Scope)).unwrap_or(source).reference(Field::File);
            let (path, lines) = self.files.entry(file).or_insert_with(|| {
                let Some(file) = file.and_then(|file| metadata.as_debug(file)) else { return Default::default() };
                let [folder, name] =
                    [Field::Directory, Field::Filename].map(|field| String::from_utf8_lossy(file.string(field)));
                let path = Path::new(&*folder).join(&*name);
                let lines = read(file, &path)
                    .split(|&byte| byte == b'\n')
                    .map(|line| line[..line.len().min(MAX_LINE_BYTES)].trim_ascii_end().into())
                    .collect();
                (types.table.string(path.as_os_str().as_encoded_bytes()), lines)
            });
            let (line, column) =
                (source.number(Field::Line) as u32, source.number(Field::Column).min((1 << COLUMN_BITS) - 1) as u32);
            let text = types.table.string(lines.get((line as usize).wrapping_sub(1)).map_or(&[], |text| text));
            let (record, (symbol, offset)) =
                ([*path, text, line << COLUMN_BITS | column], debug_info.address(row.point));
            if records.last().is_none_or(|last| last.1 != record) {
                records.push((Expression::from(symbol).plus(offset.into()), record));
            }
        }
        records
    }
}
