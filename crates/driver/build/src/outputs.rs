//! Writes objects and archives. No file is ever written through, since other names may be hard links to it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ar_archive_writer::{DEFAULT_OBJECT_READER, NewArchiveMember};
use bezoar_driver::{Error, Result};
use object::read::archive::ArchiveKind;

use crate::inputs::{Fate, InputFile, Inputs, Member};

/// Leaves room for a number in a file's name.
const MAX_NAME_BYTES: usize = 200;

/// Puts an archive of `members` in place of the one at `path`, in one step.
pub fn replace_archive(path: &Path, kind: ArchiveKind, members: &[Member]) -> Result<()> {
    let replace = || {
        let folder = path.parent().unwrap_or(path);
        let file = tempfile::Builder::new().prefix(".bezoar-").tempfile_in(Path::new(".").join(folder))?;
        file.as_file().set_permissions(fs::metadata(path)?.permissions())?;
        write_archive(file.as_file(), kind, members.iter())?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(|cause| Error::of_file("write", path, &cause))
}

/// For each of `paths`, what the linker gets in its place.
pub fn for_linker(paths: &[PathBuf], inputs: &Inputs, scratch: &Path) -> Result<Vec<Vec<PathBuf>>> {
    let members = &inputs.members;
    // For each file, the objects that the linker must take, and the archive that it may search.
    let mut outputs = Vec::<(Vec<PathBuf>, Option<PathBuf>)>::new();
    for (number, (path, file)) in paths.iter().zip(&inputs.files).enumerate() {
        let objects = |indices: std::ops::Range<usize>| -> Result<Vec<_>> {
            let taken = indices.filter(|&index| !members[index].is_lazy);
            taken.filter_map(|index| object(scratch, index, &members[index]).transpose()).collect()
        };
        outputs.push(match file {
            &InputFile::Single(index) if members[index].is_kept() => (vec![path.clone()], None),
            &InputFile::Single(index) => (objects(index..index + 1)?, None),
            InputFile::Archive(kind, range) => {
                let folder = scratch.join(number.to_string());
                (objects(range.clone())?, remainder(path, *kind, &members[range.clone()], &folder)?)
            }
            &InputFile::Repeated(first) => (Vec::new(), outputs[first].1.clone()),
        });
    }
    Ok(outputs.into_iter().map(|(objects, archive)| objects.into_iter().chain(archive).collect()).collect())
}

fn object(scratch: &Path, index: usize, member: &Member) -> Result<Option<PathBuf>> {
    let Some(bytes) = member.contents() else { return Ok(None) };
    let name = file_name(member);
    let start = name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES));
    let path = scratch.join(format!("{index}-{}", &name[start..]));
    let entry = if let Fate::Compiled(object) = &member.fate { object.entry.as_ref() } else { None };
    if entry.is_none_or(|entry| fs::hard_link(entry, &path).is_err()) {
        let written = create(&path).and_then(|mut file| file.write_all(bytes));
        written.map_err(|cause| Error::of_file("write", &path, &cause))?;
    }
    Ok(Some(path))
}

/// An archive of the members that are still left to the linker. It keeps its name, which linker options may mention.
fn remainder(original: &Path, kind: ArchiveKind, members: &[Member], folder: &Path) -> Result<Option<PathBuf>> {
    if members.iter().all(|member| member.is_lazy && member.is_kept()) {
        return Ok(Some(original.into()));
    }
    // rustc's metadata is large, and holds no code.
    let left: Vec<_> = members.iter().filter(|it| it.is_lazy && !it.name.starts_with("lib.rmeta")).collect();
    if left.is_empty() {
        return Ok(None);
    }
    let path = folder.join(original.file_name().unwrap_or_default());
    let written = fs::create_dir_all(folder).and_then(|()| write_archive(&create(&path)?, kind, left.into_iter()));
    written.map_err(|cause| Error::of_file("write", &path, &cause))?;
    Ok(Some(path))
}

fn write_archive<'a>(file: &File, kind: ArchiveKind, members: impl Iterator<Item = &'a Member>) -> io::Result<()> {
    let kind = match kind {
        ArchiveKind::Bsd | ArchiveKind::Bsd64 => ar_archive_writer::ArchiveKind::Darwin,
        _ => ar_archive_writer::ArchiveKind::Gnu,
    };
    let describe = |member: &'a Member| {
        Some(NewArchiveMember::new(member.contents()?, &DEFAULT_OBJECT_READER, file_name(member).to_owned()))
    };
    let members: Vec<_> = members.filter_map(describe).collect();
    let mut writer = BufWriter::new(file);
    ar_archive_writer::write_archive_to_stream(&mut writer, &members, kind, false, None)?;
    writer.flush()
}

fn file_name(member: &Member) -> &str {
    member.name.rsplit('/').next().unwrap_or_default()
}

fn create(path: &Path) -> io::Result<File> {
    _ = fs::remove_file(path);
    File::create_new(path)
}
