//! Whether we can read a rustc's bitcode.
//!
//! Asking rustc before each build would make a small one a twentieth longer. So a build's folder keeps the answer, and
//! the wrapper checks again whenever cargo asks, which cargo does when rustc has changed.

use std::fs;
use std::path::Path;
use std::process::Command;

use bezoar_driver::{Error, ErrorKind, LLVM_RELEASES, Result};

use super::plan::check_target;
use crate::process;

const RECORD: &str = "rustc-version";

/// What `rustc -vV` prints.
pub struct Version(pub String);

impl Version {
    /// Whether the rustc that was last asked for this folder passes the check.
    pub fn is_known_to_suit(folder: &Path) -> bool {
        fs::read_to_string(folder.join(RECORD)).is_ok_and(|text| Self(text).check().is_ok())
    }

    /// Runs `query`, checks its answer, and records it if the folder is there.
    pub fn ask(query: &mut Command, folder: &Path) -> Result<Self> {
        let version = Self(process::answer(query)?);
        _ = fs::write(folder.join(RECORD), &version.0);
        version.check().map(|()| version)
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn check(&self) -> Result<()> {
        let name = format!("rustc {}", self.field("release").unwrap_or("?"));
        let llvm = self.field("LLVM version").and_then(|number| number.split('.').next()?.parse::<u32>().ok());
        let (Some(llvm), Some(host)) = (llvm, self.field("host")) else {
            return Err(Error::new(ErrorKind::Unsupported, format!("{name} does not say which LLVM it uses")));
        };
        let (oldest, newest) = LLVM_RELEASES.into_inner();
        let help = match llvm {
            _ if llvm > newest => "update bezoar, or pick an older toolchain, as in `cargo +1.95 bezoar build`",
            _ if llvm < oldest => "pick a newer toolchain, as in `cargo +1.95 bezoar build`",
            _ => return check_target(host),
        };
        let message = format!("{name} writes the bitcode of LLVM {llvm}, but bezoar reads LLVM {oldest} to {newest}");
        Err(Error::new(ErrorKind::Unsupported, message).with_help(help))
    }
}
