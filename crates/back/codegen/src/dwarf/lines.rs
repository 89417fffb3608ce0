//! The line table, and the files that it lists.

use bezoar_ir::{DebugKind, DebugNode, Field, Metadata};
use gimli::write::{FileId, LineProgram, LineString};

use super::{Writer, address, without_zeros};
use crate::debug_info::{DebugInfo, Point};

/// The folder and the name in a `!DIFile`.
fn path(file: Option<DebugNode<'_>>) -> (Vec<u8>, Vec<u8>) {
    let part = |field| without_zeros(file.map_or(&[], |file| file.string(field)));
    let name = part(Field::Filename);
    (part(Field::Directory), if name.is_empty() { b"<unknown>".into() } else { name })
}

impl Writer<'_> {
    fn line_string(&mut self, text: Vec<u8>) -> LineString {
        LineString::new(text, self.dwarf.unit.encoding(), &mut self.dwarf.line_strings)
    }

    pub(super) fn start_lines(&mut self, unit: DebugNode<'_>) {
        let (folder, name) = path(unit.node(Field::File));
        let folder = self.line_string(if folder.is_empty() { b".".into() } else { folder });
        let name = self.line_string(name);
        let encoding = self.dwarf.unit.encoding();
        self.dwarf.unit.line_program = LineProgram::new(encoding, Default::default(), folder, None, name, None);
    }

    pub(super) fn file(&mut self, file: Metadata) -> FileId {
        if let Some(&id) = self.files.get(&file) {
            return id;
        }
        let (folder, name) = path(self.context.metadata.as_debug(file));
        let folder = (!folder.is_empty() && !name.starts_with(b"/")).then(|| self.line_string(folder));
        let name = self.line_string(name);
        let program = &mut self.dwarf.unit.line_program;
        let folder = folder.map_or(program.default_directory(), |folder| program.add_directory(folder));
        *self.files.entry(file).or_insert(program.add_file(name, folder, None))
    }

    pub(super) fn lines(&mut self, info: &DebugInfo) {
        let metadata = &self.context.metadata;
        let Some(function) = metadata.as_debug(info.subprogram) else { return };
        let mut file = self.file(function.reference(Field::File).unwrap_or(info.subprogram));
        self.dwarf.unit.line_program.begin_sequence(Some(address(info, Point::START)));
        let mut latest = None;
        let mut latest_statement = None;
        let mut is_prologue = true;
        let ends = info.rows.iter().skip(1).map(|row| row.point).chain([info.end]);
        for (row, _) in info.rows.iter().zip(ends).filter(|(row, end)| !info.is_empty(row.point, *end)) {
            let location = row.location.and_then(|location| metadata.as_debug(location));
            let scope = location.and_then(|location| location.node(Field::Scope));
            file = scope.and_then(|scope| scope.reference(Field::File)).map_or(file, |file| self.file(file));
            let (line, column) = match location {
                Some(location) => (location.number(Field::Line), location.number(Field::Column)),
                None if row.point == Point::START => {
                    (function.number(Field::ScopeLine).max(function.number(Field::Line)), 0)
                }
                None => (0, 0),
            };
            let ends_prologue = is_prologue && location.is_some() && line != 0;
            if latest == Some((file, line, column)) && !ends_prologue {
                continue;
            }
            latest = Some((file, line, column));
            is_prologue &= !ends_prologue;
            let new = self.move_to(info, row.point);
            (new.file, new.line, new.column) = (file, line, column);
            new.prologue_end = ends_prologue;
            new.is_statement = line != 0 && (latest_statement != Some((file, line)) || ends_prologue);
            if line != 0 {
                latest_statement = Some((file, line));
            }
            let block = scope.filter(|scope| scope.kind() == DebugKind::LexicalBlockFile);
            new.discriminator = block.map_or(0, |block| block.number(Field::Discriminator));
            self.dwarf.unit.line_program.generate_row();
        }
        let length = self.move_to(info, info.end).address_offset;
        self.dwarf.unit.line_program.end_sequence(length);
    }

    fn move_to(&mut self, info: &DebugInfo, point: Point) -> &mut gimli::write::LineRow {
        let program = &mut self.dwarf.unit.line_program;
        match info.offset(point) {
            Some(offset) => program.row().address_offset = offset.into(),
            None => program.set_address(address(info, point)),
        }
        program.row()
    }
}
