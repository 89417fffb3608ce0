//! The rows of the line table, and the files that it lists.

use bezoar_ir::{DebugKind, DebugNode, Field, Metadata, MetadataTable};
use rustc_hash::FxHashMap;

use super::buffer::{Buffer, Encoding, until_zero};
use super::line_program::{LineProgram, LineRow, SourcePosition};
use crate::debug_info::{DebugInfo, Point};

/// The folder and the name in a `!DIFile`.
fn path(file: Option<DebugNode<'_>>) -> (&[u8], &[u8]) {
    let part = |field| until_zero(file.map_or(&[], |file| file.string(field)));
    let name = part(Field::Filename);
    (part(Field::Directory), if name.is_empty() { b"<unknown>" } else { name })
}

pub(super) struct LineTable<'a> {
    metadata: &'a MetadataTable,
    program: LineProgram,
    folders: Vec<&'a [u8]>,
    folder_numbers: FxHashMap<&'a [u8], u64>,
    /// Each name with the number of its folder. Nothing refers to the first, which only version 5 has.
    files: Vec<(&'a [u8], u64)>,
    file_numbers: FxHashMap<Metadata, u64>,
}

impl<'a> LineTable<'a> {
    pub fn new(metadata: &'a MetadataTable, encoding: Encoding, unit: DebugNode<'a>) -> Self {
        let (folder, name) = path(unit.node(Field::File));
        Self {
            metadata,
            program: LineProgram::new(encoding),
            folders: vec![if folder.is_empty() { b"." } else { folder }],
            folder_numbers: [(folder, 0)].into_iter().collect(),
            files: vec![(name, 0)],
            file_numbers: FxHashMap::default(),
        }
    }

    /// The number of a `!DIFile`.
    #[inline]
    pub fn file(&mut self, file: Metadata) -> u64 {
        self.file_numbers.get(&file).copied().unwrap_or_else(|| self.add_file(file))
    }

    fn add_file(&mut self, file: Metadata) -> u64 {
        let (folder, name) = path(self.metadata.as_debug(file));
        let folder = if folder.is_empty() || name.starts_with(b"/") { 0 } else { self.folder(folder) };
        let number = self.files.len() as u64;
        self.files.push((name, folder));
        self.file_numbers.insert(file, number);
        number
    }

    fn folder(&mut self, name: &'a [u8]) -> u64 {
        *self.folder_numbers.entry(name).or_insert_with(|| {
            self.folders.push(name);
            self.folders.len() as u64 - 1
        })
    }

    pub fn add_function(&mut self, info: &DebugInfo) {
        let Some(function) = self.metadata.as_debug(info.subprogram) else { return };
        let mut file = self.file(function.reference(Field::File).unwrap_or(info.subprogram));
        let (mut latest, mut latest_statement, mut is_prologue) = (None, None, true);
        self.program.start_sequence(info);
        for (row, _) in info.rows_with_code() {
            let location = row.location.and_then(|location| self.metadata.as_debug(location));
            let scope = location.and_then(|location| location.node(Field::Scope));
            file = scope.and_then(|scope| scope.reference(Field::File)).map_or(file, |file| self.file(file));
            let (line, column) = match location {
                Some(location) => (location.number(Field::Line), location.number(Field::Column)),
                None if row.point == Point::START => {
                    (function.number(Field::ScopeLine).max(function.number(Field::Line)), 0)
                }
                None => (0, 0),
            };
            let position = SourcePosition { file, line, column };
            let ends_prologue = is_prologue && location.is_some() && line != 0;
            if latest == Some(position) && !ends_prologue {
                continue;
            }
            let is_statement = line != 0 && (latest_statement != Some((file, line)) || ends_prologue);
            let block = scope.filter(|scope| scope.kind() == DebugKind::LexicalBlockFile);
            let discriminator = block.map_or(0, |block| block.number(Field::Discriminator));
            self.program.row(info, &LineRow { point: row.point, position, discriminator, is_statement, ends_prologue });
            latest = Some(position);
            is_prologue &= !ends_prologue;
            if line != 0 {
                latest_statement = Some((file, line));
            }
        }
        self.program.end_sequence(info);
    }

    pub fn finish(self) -> Buffer {
        self.program.finish(&self.folders, &self.files)
    }
}
