//! Saves what it takes to repeat an internal error: a copy of each input, and a script with the commands.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bezoar_ir::ErrorKind;

use crate::error::Error;

const SCRIPT: &str = "repeat.sh";

/// The name of the copy of an input that was no file.
const PIPED_INPUT: &str = "input";

pub struct SavedInput<'a> {
    /// How the commands name it. With `None`, it is the standard input of the first command.
    pub path: Option<&'a Path>,
    pub bytes: &'a [u8],
}

/// The arguments of one `bezoar` command.
pub type Command = Vec<OsString>;

impl Error {
    /// If this is an internal error, saves the inputs and a script that pipes each command into the next, and says where.
    /// The first reproducer stands, since whoever saved it was nearest to the fault.
    pub fn with_reproducer(mut self, inputs: &[SavedInput<'_>], commands: &[Command]) -> Self {
        if self.kind != ErrorKind::Internal || self.reproducer.is_some() {
            return self;
        }
        let saved = match save(inputs, commands) {
            Ok(folder) => {
                let folder = self.reproducer.insert(folder);
                format!("`{}` holds the input, and a `{SCRIPT}` that repeats it", folder.display())
            }
            Err(cause) => format!("the input could not be saved: {cause}"),
        };
        self.with_help(format!("this is a bug in bezoar, so please report it; {saved}"))
    }
}

/// Makes a folder among the temporary files. Only the user can open it, since the inputs may be private.
fn save(inputs: &[SavedInput<'_>], commands: &[Command]) -> io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("bezoar-bug-").permissions(Permissions::from_mode(0o700)).tempdir()?;
    let mut copies = Vec::new();
    let mut redirection = String::new();
    for (index, input) in inputs.iter().enumerate() {
        if let Some(path) = input.path {
            let name = format!("{index}-{}", path.file_name().unwrap_or_default().display());
            fs::write(folder.path().join(&name), input.bytes)?;
            copies.push((path, name));
        } else {
            fs::write(folder.path().join(PIPED_INPUT), input.bytes)?;
            redirection = format!(" < {PIPED_INPUT}");
        }
    }
    let pipeline = commands.iter().map(|command| command_line(command, &copies)).collect::<io::Result<Vec<_>>>()?;
    let head = format!("#!/bin/sh\n# bezoar {}\ncd \"$(dirname \"$0\")\" || exit\n(", env!("CARGO_PKG_VERSION"));
    let tail = format!("){redirection} > output\n");
    let script = folder.path().join(SCRIPT);
    fs::write(&script, [head.as_bytes(), &pipeline.join(&b" | "[..]), tail.as_bytes()].concat())?;
    fs::set_permissions(script, Permissions::from_mode(0o700))?;
    Ok(folder.keep())
}

/// The command for a shell, with the copies in place of the inputs.
fn command_line(command: &Command, copies: &[(&Path, String)]) -> io::Result<Vec<u8>> {
    let mut words = vec![&b"bezoar"[..]];
    for argument in command {
        let copy = copies.iter().find(|(path, _)| path == argument);
        words.push(copy.map_or(argument.as_bytes(), |(_, name)| name.as_bytes()));
    }
    shlex::bytes::try_join(words).map_err(io::Error::other)
}
