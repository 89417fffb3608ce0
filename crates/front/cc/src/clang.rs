//! Finds a clang whose bitcode we read.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bezoar_driver::{Error, ErrorKind, LLVM_RELEASES, Result};

/// Names the clang to use.
const CHOICE: &str = "BEZOAR_CLANG";
/// Is set for clang's driver, so that we notice a script or a compiler cache that leads back to us.
const CALLER: &str = "BEZOAR_CALLED_CLANG";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub struct Clang {
    program: PathBuf,
    /// The major version, if a file name tells it.
    version: Option<u32>,
    language: Language,
}

impl Clang {
    pub fn find(language: Language) -> Result<Self> {
        if let Some(program) = env::var_os(CALLER) {
            return Err(advise(
                ErrorKind::Io,
                format!("`{}` is not clang, but leads back to bezoar", program.display()),
            ));
        }
        let program = match env::var_os(CHOICE).filter(|name| !name.is_empty()) {
            Some(name) => search(&name).ok_or_else(|| {
                advise(ErrorKind::Io, format!("{CHOICE} names `{}`, but there is no such clang", name.display()))
            })?,
            None => newest()
                .ok_or_else(|| advise(ErrorKind::Io, "clang is needed to read C and C++, and is not installed"))?,
        };
        let version = version_in_name(&program).or_else(|| version_in_name(&program.canonicalize().ok()?));
        let clang = Self { program, version, language };
        version.map_or(Ok(()), |version| clang.check_version(version))?;
        Ok(clang)
    }

    pub fn is_version_known(&self) -> bool {
        self.version.is_some()
    }

    pub fn check_version(&self, version: u32) -> Result<()> {
        if LLVM_RELEASES.contains(&version) {
            return Ok(());
        }
        let age = if version < *LLVM_RELEASES.start() { "old" } else { "new" };
        let message = format!("`{}` is clang {version}, which is too {age} for this bezoar", self.program.display());
        Err(advise(ErrorKind::Unsupported, message))
    }

    /// The command that starts clang's driver.
    pub fn driver(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env(CALLER, &self.program);
        if self.language == Language::Cxx {
            command.arg("--driver-mode=g++");
        }
        command
    }

    /// Replaces this process by clang, and returns only if that fails.
    pub fn take_over(&self, words: &[OsString]) -> Error {
        self.cannot_run(&self.driver().args(words).exec())
    }

    pub fn cannot_run(&self, cause: &io::Error) -> Error {
        Error::of_file("run", &self.program, cause)
    }
}

fn advise(kind: ErrorKind, message: impl Into<String>) -> Error {
    let (oldest, newest) = LLVM_RELEASES.into_inner();
    Error::new(kind, message).with_help(format!(
        "install a clang from {oldest} to {newest}, as with `apt install clang-{newest}`; \
         if it is not on the PATH, name it in {CHOICE}"
    ))
}

/// The newest clang that we read. Failing that, one that we do not read, for the sake of the message.
fn newest() -> Option<PathBuf> {
    let numbered = |version| search(format!("clang-{version}").as_ref());
    LLVM_RELEASES.rev().find_map(numbered).or_else(|| search("clang".as_ref())).or_else(|| {
        let entries = folders().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| version_in_name(path).is_some() && is_other_program(path)).max()
    })
}

fn folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

/// Finds a program as a shell does.
fn search(name: &OsStr) -> Option<PathBuf> {
    let folders = if name.as_encoded_bytes().contains(&b'/') { vec![PathBuf::new()] } else { folders() };
    folders.iter().map(|folder| folder.join(name)).find(|path| is_other_program(path))
}

/// Whether a file can be run, and is no link to bezoar.
fn is_other_program(path: &Path) -> bool {
    let Ok(about) = path.metadata() else { return false };
    let own = env::current_exe().and_then(|path| path.metadata());
    let is_own = own.is_ok_and(|own| (own.dev(), own.ino()) == (about.dev(), about.ino()));
    about.is_file() && about.permissions().mode() & 0o111 != 0 && !is_own
}

fn version_in_name(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.strip_prefix("clang-")?.parse().ok()
}
