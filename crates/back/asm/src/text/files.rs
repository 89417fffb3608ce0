//! Reads the files that `.include` and `.incbin` name, relative to the working directory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::error::quoted;
use crate::{Error, MAX_FILLED_SIZE};

/// The bytes of the file at `path` after the first `skip`, or at most `count` of those.
pub(super) fn read(path: &[u8], skip: u64, count: Option<u64>) -> Result<Vec<u8>, Error> {
    part(path, skip, count).map_err(|cause| Error::new(format!("cannot read {}: {cause}", quoted(path))))
}

fn part(path: &[u8], skip: u64, count: Option<u64>) -> io::Result<Vec<u8>> {
    let path = str::from_utf8(path).map_err(io::Error::other)?;
    let metadata = std::fs::metadata(path)?;
    // A device or a pipe may never end.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let left = metadata.len().checked_sub(skip).ok_or_else(|| io::Error::other("it ends before that offset"))?;
    let size = left.min(count.unwrap_or(left));
    if size > MAX_FILLED_SIZE {
        return Err(io::Error::other("it is larger than a section can be"));
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(skip))?;
    let mut bytes = vec![0; size as usize];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
