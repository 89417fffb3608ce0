//! The inputs of a session. They share one range of positions, so a position also tells its file.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bezoar_ir::Position;
use memmap2::{Mmap, UncheckedAdvice};

#[derive(Default)]
pub(crate) struct Sources(Vec<Arc<Source>>);

pub(crate) struct Source {
    pub name: String,
    /// `None` for standard input, and for an input in memory.
    pub path: Option<PathBuf>,
    /// The position of the first byte.
    pub base: u32,
    contents: Contents,
    line_ends: OnceLock<Vec<usize>>,
}

enum Contents {
    Mapped(Mmap),
    Held(Box<dyn AsRef<[u8]> + Send + Sync>),
}

/// A byte of one input.
#[derive(Clone)]
pub struct Location {
    source: Arc<Source>,
    pub offset: usize,
}

/// The line of text that holds a [`Location`].
pub struct Line {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
    /// The location's offset in `text`.
    pub mark: usize,
}

impl Location {
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line and the byte in it, both counted from 1. `None` in a file that is not text.
    pub fn line_and_byte(&self) -> Option<(usize, usize)> {
        let (number, range) = self.source.line_at(self.offset)?;
        Some((number, self.offset - range.start + 1))
    }

    /// `None` in a file that is not text.
    pub fn line(&self) -> Option<Line> {
        let (number, range) = self.source.line_at(self.offset)?;
        let bytes = self.source.bytes();
        let before = String::from_utf8_lossy(&bytes[range.start..self.offset]);
        let before = before.trim_start_matches('\u{feff}');
        let after = String::from_utf8_lossy(&bytes[self.offset..range.end]);
        Some(Line { number, text: [before, after.trim_end()].concat(), mark: before.len() })
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line_and_byte() {
            Some((line, byte)) => write!(out, "{}:{line}:{byte}", self.file()),
            None => write!(out, "{} at byte {}", self.file(), self.offset),
        }
    }
}

impl Line {
    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        self.text[..self.mark].chars().count() + 1
    }
}

/// Whether a path stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Sources {
    pub fn open(&mut self, path: &Path) -> io::Result<Arc<Source>> {
        if is_standard_stream(path) {
            return self.push("<stdin>".into(), None, Contents::read(io::stdin())?);
        }
        self.push(path.display().to_string(), Some(path.into()), Contents::of_file(File::open(path)?)?)
    }

    pub fn add(&mut self, name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> io::Result<Arc<Source>> {
        self.push(name.into(), None, Contents::Held(Box::new(bytes)))
    }

    fn push(&mut self, name: String, path: Option<PathBuf>, contents: Contents) -> io::Result<Arc<Source>> {
        // The end of a file is a position too.
        let base = self.0.last().map_or(0, |last| last.base + last.bytes().len() as u32 + 1);
        let source = Arc::new(Source { name, path, base, contents, line_ends: OnceLock::new() });
        if source.bytes().len() >= (u32::MAX - base) as usize {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, "the input is larger than the limit of 4 GiB"));
        }
        self.0.push(source.clone());
        Ok(source)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().map(Arc::as_ref)
    }

    pub fn locate(&self, position: Position) -> Option<Location> {
        let position = position.offset()?;
        let source = self.0.iter().rfind(|source| source.base <= position)?.clone();
        let offset = source.bytes().len().min((position - source.base) as usize);
        Some(Location { source, offset })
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
        Ok(Self::Held(Box::new(bytes)))
    }
}

impl Source {
    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Mapped(map) => map,
            Contents::Held(bytes) => (**bytes).as_ref(),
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

    /// The number of the line that holds a byte, and the line's own bytes.
    fn line_at(&self, offset: usize) -> Option<(usize, Range<usize>)> {
        if !self.is_text() {
            return None;
        }
        let bytes = self.bytes();
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]).collect());
        let index = ends.partition_point(|&end| end < offset);
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous] + 1);
        Some((index + 1, start..ends[index]))
    }
}
