//! The input files of a run, which share one range of positions.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use bezoar_ir::Position;
use memmap2::{Mmap, UncheckedAdvice};

#[derive(Default)]
pub struct Sources(Vec<Source>);

pub struct Source {
    pub name: String,
    /// The position of the first byte.
    pub base: u32,
    contents: Contents,
    line_ends: OnceLock<Vec<usize>>,
}

enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

pub struct Place<'a> {
    pub file: &'a str,
    pub offset: usize,
    /// `None` in a file that is not text.
    pub line: Option<Line>,
}

pub struct Line {
    pub number: usize,
    pub text: String,
    /// The place's offset in `text`.
    pub mark: usize,
}

impl Line {
    pub fn column(&self) -> usize {
        self.text[..self.mark].chars().count() + 1
    }
}

/// Whether a path stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Sources {
    pub fn open(&mut self, path: &Path) -> io::Result<&Source> {
        let (name, contents) = if is_standard(path) {
            ("<stdin>".into(), Contents::read(io::stdin())?)
        } else {
            (path.display().to_string(), Contents::of_file(File::open(path)?)?)
        };
        // The end of a file is a position too.
        let base = self.0.last().map_or(0, |last| last.base + last.bytes().len() as u32 + 1);
        let source = Source { name, base, contents, line_ends: OnceLock::new() };
        if source.bytes().len() >= (u32::MAX - base) as usize {
            return Err(io::Error::other("the input is larger than the limit of 4 GiB"));
        }
        Ok(self.0.push_mut(source))
    }

    pub fn locate(&self, position: Position) -> Option<Place<'_>> {
        let position = position.offset()?;
        let source = self.0.iter().rfind(|source| source.base <= position)?;
        let offset = source.bytes().len().min((position - source.base) as usize);
        Some(Place { file: &source.name, offset, line: source.is_text().then(|| source.line(offset)) })
    }
}

impl Contents {
    fn of_file(file: File) -> io::Result<Self> {
        let about = file.metadata()?;
        if !about.is_file() || about.len() == 0 {
            return Self::read(file);
        }
        // SAFETY: as every compiler does, we take it that nobody changes an input during the run. We never write to
        // one ourselves: an output of the same name is a new file.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }

    fn read(stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        stream.take(u32::MAX.into()).read_to_end(&mut bytes)?;
        Ok(Self::Read(bytes))
    }
}

impl Source {
    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Mapped(map) => map,
            Contents::Read(bytes) => bytes,
        }
    }

    /// Gives a file's memory back, until a message needs one of its lines.
    pub fn release(&self) {
        if let Contents::Mapped(map) = &self.contents {
            // SAFETY: the mapping is shared and read-only, so its pages come back with the same bytes.
            _ = unsafe { map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }

    pub fn is_text(&self) -> bool {
        !bezoar_bitcode::is_bitcode(self.bytes()) && !bezoar_bitcode::is_archive(self.bytes())
    }

    fn line(&self, offset: usize) -> Line {
        let bytes = self.bytes();
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).collect());
        let index = ends.partition_point(|&end| end < offset);
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous] + 1);
        let [before, after] = [start..offset, offset..ends[index]].map(|part| String::from_utf8_lossy(&bytes[part]));
        let before = before.trim_start_matches('\u{feff}');
        Line { number: index + 1, text: [before, after.trim_end()].concat(), mark: before.len() }
    }
}
