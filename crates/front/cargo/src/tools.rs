//! The links through which cargo and rustc start this executable. A link's path tells its role.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bezoar_driver::{Error, ErrorKind, Result};

const RUSTC: &str = "bezoar-rustc";
const RUSTDOC: &str = "bezoar-rustdoc";
/// A folder. rustc guesses a linker's kind from its name, so the shim has the name of the linker that it stands for.
const LINKERS: &str = "bezoar-linker";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Rustc,
    Rustdoc,
    Linker,
}

impl Role {
    pub fn of_program(program: &Path) -> Option<Self> {
        match program.file_name()?.to_str() {
            _ if program.parent()?.ends_with(LINKERS) => Some(Self::Linker),
            Some(RUSTC) => Some(Self::Rustc),
            Some(RUSTDOC) => Some(Self::Rustdoc),
            _ => None,
        }
    }
}

pub fn rustc_wrapper(folder: &Path) -> Result<PathBuf> {
    link(folder, RUSTC.as_ref())
}

pub fn rustdoc_wrapper(folder: &Path) -> Result<PathBuf> {
    link(folder, RUSTDOC.as_ref())
}

pub fn linker_shim(folder: &Path, linker: &OsStr) -> Result<PathBuf> {
    link(folder, &Path::new(LINKERS).join(Path::new(linker).file_name().unwrap_or(linker)))
}

fn link(folder: &Path, name: &Path) -> Result<PathBuf> {
    let executable =
        env::current_exe().map_err(|cause| Error::new(ErrorKind::Io, format!("cannot find bezoar itself: {cause}")))?;
    let link = folder.join("tools").join(name);
    if !link.read_link().is_ok_and(|target| target == executable) {
        replace_link(&link, &executable).map_err(|cause| Error::of_file("make", &link, &cause))?;
    }
    Ok(link)
}

/// Another process may be making or starting the same link.
fn replace_link(link: &Path, target: &Path) -> io::Result<()> {
    let folder = link.parent().expect("a link is in the folder of tools");
    fs::create_dir_all(folder)?;
    let made = tempfile::Builder::new().make_in(folder, |path| std::os::unix::fs::symlink(target, path))?;
    Ok(made.persist(link)?)
}
