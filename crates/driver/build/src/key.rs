//! Keys: hashes of all that a result depends on.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;
use std::time::SystemTime;

use borsh::BorshSerialize;
use xxhash_rust::xxh3::xxh3_128;

/// Our version and this very executable, so that one build of bezoar never takes another's results for its own.
pub fn identity() -> String {
    static IDENTITY: LazyLock<String> = LazyLock::new(|| {
        // The first finds the running file even after it was replaced.
        let executable = match fs::metadata("/proc/self/exe").or_else(|_| fs::metadata(std::env::current_exe()?)) {
            Ok(about) => Key::of(&encode(&(about.ino(), about.len(), about.mtime(), about.mtime_nsec()))),
            Err(_) => Key::of(format!("{:?}", SystemTime::now()).as_bytes()),
        };
        format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), executable.short())
    });
    IDENTITY.clone()
}

/// A 128-bit XXH3 hash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub u128);

impl Key {
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes))
    }

    /// A key that depends on `more` too.
    pub fn and(self, more: &impl BorshSerialize) -> Self {
        Self::of(&encode(&(self.0, more)))
    }

    pub fn short(self) -> u64 {
        self.0 as u64
    }
}

pub fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("no list has 2^32 items")
}
