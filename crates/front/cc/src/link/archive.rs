//! Reads the inputs of a link.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Archive,
    Bitcode,
    Object,
    /// An ELF file that has been linked.
    Linked,
    /// As far as a linker can tell, a script.
    Text,
}

/// Tells from its first bytes what a file is.
pub fn kind(path: &Path) -> Option<Kind> {
    // Opening a named pipe would wait for its writer.
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    File::open(path).ok()?.take(18).read_to_end(&mut start).ok()?;
    Some(kind_of(&start))
}

fn kind_of(bytes: &[u8]) -> Kind {
    if bytes.starts_with(&object::archive::MAGIC) || bytes.starts_with(&object::archive::THIN_MAGIC) {
        Kind::Archive
    } else if bytes.starts_with(b"BC\xc0\xde") {
        Kind::Bitcode
    } else if !bytes.starts_with(&object::elf::ELFMAG) {
        Kind::Text
    } else if matches!(bytes.get(16..18), Some([1, 0] | [0, 1])) {
        Kind::Object
    } else {
        Kind::Linked
    }
}

pub struct Archive {
    bytes: Vec<u8>,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: Vec<u8>,
    pub contents: Contents,
}

pub enum Contents {
    Inside(Range<usize>),
    /// A thin archive only names its members' files.
    Outside(PathBuf),
}

impl Archive {
    pub fn open(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let mut members = Vec::new();
        for member in ArchiveFile::parse(&*bytes).ok()?.members() {
            let member = member.ok()?;
            let contents = if member.is_thin() {
                Contents::Outside(path.parent()?.join(OsStr::from_bytes(member.name())))
            } else {
                let start = member.file_range().0 as usize;
                Contents::Inside(start..start + member.data(&*bytes).ok()?.len())
            };
            members.push(Member { name: member.name().to_vec(), contents });
        }
        Some(Self { bytes, members })
    }

    pub fn bytes(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }

    pub fn holds_bitcode(&self) -> bool {
        self.members.iter().any(|member| match &member.contents {
            Contents::Inside(range) => kind_of(self.bytes(range)) == Kind::Bitcode,
            Contents::Outside(path) => kind(path) == Some(Kind::Bitcode),
        })
    }
}
