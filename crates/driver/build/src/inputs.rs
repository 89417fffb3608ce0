//! A link's files as one list of members, each of which is kept, compiled or merged into another.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bezoar_driver::{Error, ErrorKind, Module, Result, Session};
use object::read::archive::{ArchiveFile, ArchiveKind};
use rustc_hash::FxHashMap;

use crate::bytes::Bytes;
use crate::key::Key;
use crate::messages::Warning;

#[derive(Default)]
pub struct Inputs {
    pub files: Vec<InputFile>,
    /// In the order of the link.
    pub members: Vec<Member>,
}

pub enum InputFile {
    /// An object, a shared library, or whatever else a linker takes, as this member.
    Single(usize),
    Archive(ArchiveKind, Range<usize>),
    /// The same archive as this earlier file.
    Repeated(usize),
}

/// A member of an archive, or a file on its own.
pub struct Member {
    /// Its name in the archive, or its path.
    pub name: String,
    pub bytes: Bytes,
    /// Whether it is left to the linker to take it out of an archive, or not.
    pub is_lazy: bool,
    pub fate: Fate,
}

pub enum Fate {
    Kept,
    Compiled(Object),
    /// Another member's object holds its code.
    Merged,
}

pub struct Object {
    pub bytes: Bytes,
    /// The cache's entry, which a linker can read in its place. It may be gone by now.
    pub entry: Option<PathBuf>,
    pub warnings: Vec<Warning>,
}

/// A module that has yet to be read.
#[derive(Clone)]
pub struct Unit {
    /// The member that it is, or is embedded in.
    pub member: usize,
    pub name: String,
    pub bytes: Bytes,
    pub hash: Key,
}

impl Unit {
    pub fn new(member: usize, name: &str, bytes: Bytes) -> Self {
        Self { member, name: name.into(), hash: Key::of(&bytes), bytes }
    }

    pub fn read(&self, session: &mut Session) -> Result<Module> {
        let input = session.add_input(&self.name, self.bytes.clone())?;
        session.read_input(&input)
    }
}

impl Member {
    /// What the linker is to get.
    pub fn contents(&self) -> Option<&Bytes> {
        match &self.fate {
            Fate::Kept => Some(&self.bytes),
            Fate::Compiled(object) => Some(&object.bytes),
            Fate::Merged => None,
        }
    }

    pub fn is_kept(&self) -> bool {
        matches!(self.fate, Fate::Kept)
    }

    /// Whether it is bitcode that has yet to be compiled.
    pub fn is_bitcode(&self) -> bool {
        self.is_kept() && bezoar_bitcode::is_bitcode(&self.bytes)
    }
}

/// The bitcode among some members.
pub fn units(members: &[Member], indices: impl IntoIterator<Item = usize>) -> Vec<Unit> {
    let indices = indices.into_iter().filter(|&index| members[index].is_bitcode());
    indices.map(|index| Unit::new(index, &members[index].name, members[index].bytes.clone())).collect()
}

/// The name of each member of an archive, or of any other file itself, and whether that is bitcode.
pub fn list_members(path: &Path) -> Result<Vec<(String, bool)>> {
    let members = Inputs::open(&[path.into()])?.members;
    Ok(members.iter().map(|member| (member.name.clone(), member.is_bitcode())).collect())
}

impl Inputs {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut inputs = Self::default();
        let mut archives = FxHashMap::default();
        for (index, path) in paths.iter().enumerate() {
            let file = match archives.get(path) {
                Some(&first) => InputFile::Repeated(first),
                None => inputs.add_members(path)?,
            };
            if let InputFile::Archive(..) = file {
                archives.insert(path, index);
            }
            inputs.files.push(file);
        }
        Ok(inputs)
    }

    fn add_members(&mut self, path: &Path) -> Result<InputFile> {
        let (bytes, first) = (read(path)?, self.members.len());
        if !bytes.starts_with(&object::archive::MAGIC) && !bytes.starts_with(&object::archive::THIN_MAGIC) {
            self.members.push(Member { name: path.display().to_string(), bytes, is_lazy: false, fate: Fate::Kept });
            return Ok(InputFile::Single(first));
        }
        let damaged = |cause| Error::new(ErrorKind::BadInput, format!("`{}` is damaged: {cause}", path.display()));
        let archive = ArchiveFile::parse(&*bytes).map_err(damaged)?;
        for member in archive.members() {
            let member = member.map_err(damaged)?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            // A thin archive holds only paths, which start from its own folder.
            let bytes = match member.is_thin() {
                true => read(&path.with_file_name("").join(&name))?,
                false => bytes.share(member.data(&*bytes).map_err(damaged)?),
            };
            self.members.push(Member { name, bytes, is_lazy: true, fate: Fate::Kept });
        }
        Ok(InputFile::Archive(archive.kind(), first..self.members.len()))
    }
}

fn read(path: &Path) -> Result<Bytes> {
    File::open(path).and_then(|file| Bytes::of_file(&file)).map_err(|cause| Error::of_file("read", path, &cause))
}
