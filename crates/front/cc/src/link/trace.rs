//! Reads what a linker prints for `-t -t`: each file and each archive member that it takes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::archive::{self, Archive, Contents, Kind, Member};

pub struct Object {
    pub name: String,
    pub bytes: Vec<u8>,
    /// The real path of its file, or of the archive that it lies in. `None` if it only may have been taken, since its
    /// archive has several members of that name.
    pub file: Option<PathBuf>,
}

#[derive(Default)]
pub struct Trace {
    /// In the order in which they were taken.
    pub objects: Vec<Object>,
    pub scripts: Vec<PathBuf>,
}

/// An archive, with the indices of the members of each name.
type Indexed = (Archive, HashMap<Vec<u8>, Vec<usize>>);

impl Trace {
    /// `None` unless every line is understood.
    pub fn read(text: &[u8]) -> Option<Self> {
        let (mut trace, mut archives) = (Self::default(), HashMap::new());
        for line in text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            let line = line.strip_prefix(b"trace: ").unwrap_or(line);
            match archive::kind(path(line)) {
                Some(Kind::Object) => trace.add_file(path(line))?,
                Some(Kind::Text) => trace.scripts.push(path(line).into()),
                Some(Kind::Archive | Kind::Linked) => {}
                Some(Kind::Bitcode) => return None,
                None => {
                    let (file, name) = split_member(line)?;
                    let archive = match archives.entry(file) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(index(Archive::open(file)?)),
                    };
                    trace.add_member(file, archive, name)?;
                }
            }
        }
        Some(trace)
    }

    fn add_file(&mut self, file: &Path) -> Option<()> {
        let (name, bytes) = (file.display().to_string(), fs::read(file).ok()?);
        self.objects.push(Object { name, bytes, file: Some(file.canonicalize().ok()?) });
        Some(())
    }

    fn add_member(&mut self, file: &Path, (archive, indices): &Indexed, name: &[u8]) -> Option<()> {
        // For a thin archive, gold gives the path of the member's file.
        let Some(namesakes) = indices.get(name) else { return self.add_file(path(name)) };
        for &index in namesakes {
            match &archive.members[index].contents {
                Contents::Outside(file) => self.add_file(file)?,
                Contents::Inside(range) => self.objects.push(Object {
                    name: path(name).display().to_string(),
                    bytes: archive.bytes(range).to_vec(),
                    file: if namesakes.len() == 1 { Some(file.canonicalize().ok()?) } else { None },
                }),
            }
        }
        Some(())
    }
}

fn path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

fn index(archive: Archive) -> Indexed {
    let mut indices: HashMap<_, Vec<_>> = HashMap::new();
    for (index, Member { name, .. }) in archive.members.iter().enumerate() {
        indices.entry(name.clone()).or_default().push(index);
    }
    (archive, indices)
}

/// GNU ld writes `(ARCHIVE)MEMBER`, and other linkers `ARCHIVE(MEMBER)`. Either name may hold brackets too.
fn split_member(line: &[u8]) -> Option<(&Path, &[u8])> {
    let (inner, separator) = match line.strip_prefix(b"(") {
        Some(inner) => (inner, b')'),
        None => (line.strip_suffix(b")")?, b'('),
    };
    let splits = (0..inner.len()).filter(|&index| inner[index] == separator);
    splits.map(|index| (path(&inner[..index]), &inner[index + 1..])).find(|(file, _)| file.is_file())
}
