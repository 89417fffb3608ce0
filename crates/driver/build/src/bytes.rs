//! The contents of files, which are shared and never copied.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::Mmap;

/// A shorter file is read in less time than it is mapped.
const MIN_MAPPED_SIZE: u64 = 32 << 10;

#[derive(Clone)]
pub struct Bytes {
    whole: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    pub fn new(whole: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..whole.as_ref().len(), whole: Arc::new(whole) }
    }

    pub fn of_file(mut file: &File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        if size >= MIN_MAPPED_SIZE {
            // SAFETY: as every compiler does, we take it that nobody changes an input during the run. We ourselves
            // only ever replace a file by another.
            return unsafe { Mmap::map(file) }.map(Self::new);
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes)?;
        Ok(Self::new(bytes))
    }

    /// Shares `part`, which was borrowed from these bytes.
    pub fn share(&self, part: &[u8]) -> Self {
        let offset = if part.is_empty() { 0 } else { part.as_ptr().addr() - self.as_ptr().addr() };
        let start = self.range.start + offset;
        Self { whole: self.whole.clone(), range: start..start + part.len() }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.whole).as_ref()[self.range.clone()]
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
