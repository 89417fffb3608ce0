//! The user's cargo and rustc, and whether we can work with them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use bezoar_driver::{Error, ErrorKind, Result};

use crate::process;
use crate::rustc::Version;

pub struct Toolchain {
    /// What followed a `+` on the command line.
    name: Option<OsString>,
    rustc: OsString,
}

impl Toolchain {
    pub fn new(name: Option<OsString>, rustc: Option<OsString>) -> Self {
        Self { name, rustc: rustc.unwrap_or_else(|| "rustc".into()) }
    }

    fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        command.envs(self.name.iter().map(|name| ("RUSTUP_TOOLCHAIN", name)));
        command
    }

    /// The cargo that started us as its subcommand, unless another toolchain is asked for.
    pub fn cargo(&self) -> Command {
        let own = if self.name.is_none() { env::var_os("CARGO") } else { None };
        self.command(own.as_deref().unwrap_or("cargo".as_ref()))
    }

    pub fn check(&self, folder: &Path) -> Result<()> {
        if !Version::is_known_to_suit(folder) {
            Version::ask(self.command(&self.rustc).arg("-vV"), folder)?;
        }
        Ok(())
    }

    /// The linker that comes with rustc.
    pub fn lld(&self) -> Result<PathBuf> {
        let libraries = process::answer(self.command(&self.rustc).args(["--print", "target-libdir"]))?;
        let lld = Path::new(libraries.trim_end()).with_file_name("bin/rust-lld");
        if lld.is_file() {
            return Ok(lld);
        }
        let message = format!("`--fallback` reaches LLVM through `{}`, which is missing", lld.display());
        Err(Error::new(ErrorKind::Io, message).with_help("the toolchains that rustup installs have it"))
    }
}
