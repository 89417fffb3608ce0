//! The modules in an `ar` archive, such as a static library or a Rust `.rlib`.

use bezoar_ir::{Error, Result};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::is_bitcode;

/// A member of an archive that is bitcode, or is an object file with bitcode embedded.
pub struct Member<'a> {
    pub name: String,
    /// Where the bitcode starts in the archive.
    pub offset: usize,
    pub bitcode: &'a [u8],
}

/// An ELF file counts as an archive with itself as the only member.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::elf::ELFMAG)
        || bytes.starts_with(&object::archive::MAGIC)
        || bytes.starts_with(&object::archive::THIN_MAGIC)
}

/// The members that hold bitcode, in order. Others, such as native objects and Rust's metadata, are left out.
pub fn archive_members(bytes: &[u8]) -> Result<Vec<Member<'_>>> {
    if bytes.starts_with(&object::elf::ELFMAG) {
        return Ok(bitcode_in(bytes)
            .map(|(offset, bitcode)| Member { name: ".llvmbc".into(), offset, bitcode })
            .into_iter()
            .collect());
    }
    let damaged = |error: object::Error| Error::unplaced(format!("the archive is damaged: {error}"));
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    if archive.is_thin() {
        return Err(Error::unsupported("a thin archive only names its members").with_help("give those files instead"));
    }
    let mut members = Vec::new();
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        if let Some((offset, bitcode)) = bitcode_in(member.data(bytes).map_err(damaged)?) {
            let name = String::from_utf8_lossy(member.name()).into_owned();
            members.push(Member { name, offset: member.file_range().0 as usize + offset, bitcode });
        }
    }
    Ok(members)
}

fn bitcode_in(member: &[u8]) -> Option<(usize, &[u8])> {
    if is_bitcode(member) {
        return Some((0, member));
    }
    let object = object::File::parse(member).ok()?;
    let section = [".llvmbc", ".llvm.lto"].iter().find_map(|name| object.section_by_name(name))?;
    Some((section.file_range()?.0 as usize, section.data().ok().filter(|data| is_bitcode(data))?))
}
