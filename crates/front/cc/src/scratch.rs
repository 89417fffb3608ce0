//! The folder for one command's temporary files.

use std::any::Any;
use std::cell::Cell;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bezoar_driver::{Error, Result};
use tempfile::TempDir;

use crate::host::Host;

/// Only the user can open it, and it is removed again, even after a signal.
pub struct Scratch {
    folder: TempDir,
    files: Cell<usize>,
    _removal: Box<dyn Any>,
}

impl Scratch {
    pub fn new(host: &dyn Host) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("bezoar-cc-").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.map_err(|cause| Error::of_file("write in", &std::env::temp_dir(), &cause.kind().into()))?;
        Ok(Self { _removal: host.remove_folder_on_signal(folder.path()), folder, files: Cell::new(0) })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes a new file, whose name ends with the last part of `name`.
    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.new_path(name.as_ref());
        fs::write(&path, bytes).map_err(|cause| Error::of_file("write", &path, &cause))?;
        Ok(path)
    }

    /// Makes a new, empty folder.
    pub fn folder(&self) -> Result<PathBuf> {
        let path = self.new_path("objects".as_ref());
        fs::create_dir(&path).map_err(|cause| Error::of_file("make", &path, &cause))?;
        Ok(path)
    }

    fn new_path(&self, name: &Path) -> PathBuf {
        let number = self.files.replace(self.files.get() + 1);
        self.path().join(format!("{number}-{}", name.file_name().unwrap_or_default().display()))
    }
}
