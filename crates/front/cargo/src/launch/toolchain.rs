//! The user's cargo and rustc, and whether we can work with them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use bezoar_driver::{Error, ErrorKind, LLVM_RELEASES, Result};

use crate::process;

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

    /// Checks that we can read this rustc's bitcode, and gives the target that it runs on.
    pub fn check(&self) -> Result<String> {
        let version = process::answer(self.command(&self.rustc).arg("-vV"))?;
        let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
        let name = format!("rustc {}", field("release: ").unwrap_or("?"));
        let llvm = field("LLVM version: ").and_then(|number| number.split('.').next()?.parse::<u32>().ok());
        let (Some(llvm), Some(host)) = (llvm, field("host: ")) else {
            return Err(Error::new(ErrorKind::Unsupported, format!("{name} does not say which LLVM it uses")));
        };
        let (oldest, newest) = (*LLVM_RELEASES.start(), *LLVM_RELEASES.end());
        let help = match llvm {
            _ if llvm > newest => "update bezoar, or pick an older toolchain, as in `cargo +1.95 bezoar build`",
            _ if llvm < oldest => "pick a newer toolchain, as in `cargo +1.95 bezoar build`",
            _ => return Ok(host.into()),
        };
        let message = format!("{name} writes the bitcode of LLVM {llvm}, but bezoar reads LLVM {oldest} to {newest}");
        Err(Error::new(ErrorKind::Unsupported, message).with_help(help))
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
