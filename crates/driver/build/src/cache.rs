//! A folder of results that any number of processes share without a lock.
//!
//! An entry is a file that is named by its key. It is written under another name and then renamed, and is never changed
//! afterwards. It starts with the result and ends with a checksum, so that a linker can read an object in place. The
//! least recently used entries go first. No failure here is an error: the result is just made again.

use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::bytes::Bytes;
use crate::key::Key;

/// A file that grows by a byte for each block that was stored since the last trim.
const LEDGER: &str = "ledger";
const BLOCK: u64 = 4096;
/// A trim frees this fraction of the limit, and the next is due when that is filled.
const SLACK: u64 = 8;

const TEMPORARY_PREFIX: &str = "unfinished-";
/// A temporary file of this age was left by a process that was killed.
const STALE: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

pub(crate) struct Entry {
    pub path: PathBuf,
    pub result: Bytes,
    /// What was stored with the result.
    pub remarks: Bytes,
}

impl Cache {
    /// The folder is made when it is first needed.
    pub fn new(folder: PathBuf, limit_in_bytes: u64) -> Self {
        Self { folder, limit: limit_in_bytes }
    }

    pub(crate) fn get(&self, key: Key) -> Option<Entry> {
        let path = self.path(key);
        let file = File::open(&path).ok()?;
        let bytes = Bytes::of_file(&file).ok()?;
        let (rest, stated) = bytes.split_last_chunk()?;
        let (rest, length) = rest.split_last_chunk()?;
        let (result, remarks) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        if checksum(key, result, remarks) != *stated {
            return None;
        }
        _ = file.set_modified(SystemTime::now());
        Some(Entry { path, result: bytes.share(result), remarks: bytes.share(remarks) })
    }

    /// Gives the path of the new entry.
    pub(crate) fn put(&self, key: Key, result: &[u8], remarks: &[u8]) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let trailer = [remarks, &(result.len() as u64).to_le_bytes(), &checksum(key, result, remarks)].concat();
        // It is counted first, so that what a killed process leaves counts too.
        let is_trim_due = self.count((result.len() + trailer.len()) as u64)? > self.limit / SLACK;
        let mut file = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&self.folder)?;
        let written = file.write_all(result).and_then(|()| file.write_all(&trailer));
        let stored = written.and_then(|()| Ok(file.persist(self.path(key))?));
        if is_trim_due {
            self.trim();
        }
        stored.map(|_| self.path(key))
    }

    /// Brings the cache under its limit, and removes stale temporary files. Storing does this whenever it is due.
    pub fn trim(&self) {
        _ = fs::remove_file(self.folder.join(LEDGER));
        let Ok(listing) = fs::read_dir(&self.folder) else { return };
        let mut entries = Vec::new();
        for file in listing.flatten() {
            let Ok((used, size)) = file.metadata().and_then(|about| Ok((about.modified()?, about.len()))) else {
                continue;
            };
            if is_entry(&file) {
                entries.push((used, size.next_multiple_of(BLOCK), file.path()));
            } else if is_temporary(&file) && used.elapsed().is_ok_and(|age| age > STALE) {
                _ = fs::remove_file(file.path());
            }
        }
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.limit - self.limit / SLACK {
                _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:032x}", key.0))
    }

    /// Adds to the bytes that were stored since the last trim, and gives their sum.
    fn count(&self, size: u64) -> io::Result<u64> {
        let mut ledger = File::options().append(true).create(true).open(self.folder.join(LEDGER))?;
        ledger.write_all(&vec![0; size.div_ceil(BLOCK) as usize])?;
        Ok(ledger.stream_position()? * BLOCK)
    }
}

fn checksum(key: Key, result: &[u8], remarks: &[u8]) -> [u8; 16] {
    key.and(&(Key::of(result).0, remarks)).0.to_le_bytes()
}

/// Whatever else is in the folder is not ours to remove.
fn is_entry(file: &DirEntry) -> bool {
    let name = file.file_name();
    name.len() == 32 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}

fn is_temporary(file: &DirEntry) -> bool {
    file.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
}
