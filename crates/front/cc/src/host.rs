//! What this crate leaves to the program around it: the terminal, output files and signals.

use std::any::Any;
use std::path::Path;

use bezoar_driver::{Diagnostic, Error, Result};

pub trait Host: Sync {
    /// Shows a warning or a remark.
    fn report(&self, diagnostic: &Diagnostic);

    /// Shows an error, and gives its exit status.
    fn fail(&self, error: Error) -> u8;

    /// Passes on what another program wrote to its standard error.
    fn relay(&self, text: &[u8]);

    /// Writes all of a file, or nothing. `-` is standard output.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// While the result lives, a signal that ends the process first removes the file.
    fn remove_on_signal(&self, file: &Path) -> Box<dyn Any>;

    /// The same for a folder, with all that it holds.
    fn remove_folder_on_signal(&self, folder: &Path) -> Box<dyn Any>;
}
