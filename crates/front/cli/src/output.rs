//! Output files. One is written beside its destination and then renamed, so a failed run leaves the old one.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use bezoar_driver::{Error, Module, Session, is_standard_stream};
use tempfile::TempPath;

use crate::failure::{Failure, Outcome};
use crate::signals::RemovalOnSignal;

/// A file that is removed again, even after a signal.
pub struct Temporary {
    pub path: TempPath,
    _removal: RemovalOnSignal,
}

impl Temporary {
    /// One that only the user can read.
    pub fn new(folder: &Path, suffix: &str) -> io::Result<(Self, File)> {
        Self::with_mode(folder, suffix, 0o600)
    }

    fn with_mode(folder: &Path, suffix: &str, mode: u32) -> io::Result<(Self, File)> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".bezoar-").suffix(suffix).permissions(Permissions::from_mode(mode));
        // The library's own message would name the temporary file, which the user has never heard of.
        let made = builder.tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?;
        let (file, path) = made.into_parts();
        Ok((Self { _removal: RemovalOnSignal::new(&path), path }, file))
    }
}

/// A file in the making.
pub struct Pending {
    pub file: File,
    destination: PathBuf,
    /// `None` where the destination is a stream or a device, and is written directly.
    temporary: Option<Temporary>,
    /// The file that it will replace.
    old: Option<Metadata>,
}

impl Pending {
    pub fn new(path: &Path) -> io::Result<Self> {
        let direct = |file| Self { file, destination: path.into(), temporary: None, old: None };
        if is_standard_stream(path) || path == Path::new("/dev/stdout") {
            return Ok(direct(io::stdout().as_fd().try_clone_to_owned()?.into()));
        }
        let old = path.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return File::options().write(true).open(path).map(direct);
        }
        let destination = follow_links(path)?;
        let mode = if old.is_some() { 0o600 } else { 0o666 };
        let (temporary, file) = Temporary::with_mode(destination.parent().unwrap_or(&destination), "", mode)?;
        Ok(Self { file, destination, temporary: Some(temporary), old })
    }

    /// Where another program may write the file instead.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.temporary.as_ref().map(|temporary| &*temporary.path)
    }

    pub fn finish(self) -> io::Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        if let Some(old) = &self.old {
            keep_access(old, &temporary.path)?;
        }
        Ok(temporary.path.persist(&self.destination)?)
    }
}

/// A link stays a link, also one to a file that is not there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

/// Gives a new file the owner, group and permissions of the old one, so that nobody gains the right to read it.
fn keep_access(old: &Metadata, path: &Path) -> io::Result<()> {
    let (new, mut mode) = (path.metadata()?, old.mode() & 0o777);
    // A program may be run by those who may read it.
    if new.mode() & 0o100 != 0 {
        mode |= (mode & 0o444) >> 2;
    }
    if new.gid() != old.gid() && chown(path, None, Some(old.gid())).is_err() {
        mode &= !0o070;
    }
    fs::set_permissions(path, Permissions::from_mode(mode))?;
    // Only the superuser can give a file away.
    if new.uid() != old.uid() {
        _ = chown(path, Some(old.uid()), None);
    }
    Ok(())
}

fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<(), Error>) -> Outcome<()> {
    let unwritable = |cause| Error::of_file("write", path, &cause);
    let mut pending = Pending::new(path).map_err(unwritable)?;
    fill(&mut pending.file)?;
    Ok(pending.finish().map_err(unwritable)?)
}

pub fn write_bytes(path: &Path, bytes: &[u8]) -> Outcome<()> {
    write(path, |file| file.write_all(bytes).map_err(|cause| Error::of_file("write", path, &cause)))
}

/// `remedy` says how to get text instead.
pub fn refuse_terminal(path: &Path, remedy: &str) -> Outcome<()> {
    if is_standard_stream(path) && io::stdout().is_terminal() {
        return Err(Failure::usage(format!("binary output is not written to a terminal: use `-o FILE`, or {remedy}")));
    }
    Ok(())
}

/// The output beside an input, where none is named.
pub fn beside(input: &Path, extension: &str) -> PathBuf {
    match input.extension() {
        _ if is_standard_stream(input) => input.into(),
        Some(old) if old != extension && (old == "ll" || old == "bc") => input.with_extension(extension),
        _ => input.with_added_extension(extension),
    }
}

pub fn write_module(session: &Session, path: &Path, module: &Module, as_text: bool) -> Outcome<()> {
    if as_text {
        return write(path, |file| session.write_text(module, path, file));
    }
    refuse_terminal(path, "`-S` for text")?;
    write_bytes(path, &session.to_bitcode(module)?)
}
