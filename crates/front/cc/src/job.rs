//! One command that clang's driver wants run.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use bezoar_driver::{Error, ErrorKind, Result};

use crate::scratch::Scratch;
use crate::stop::{Outcome, Stop};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

/// By default a job shares our streams.
#[derive(Clone, Copy, Default)]
pub struct Streams<'a> {
    pub input: Option<&'a Path>,
    pub captures_output: bool,
    pub captures_errors: bool,
}

impl Job {
    /// Reads a job from the start of `text`, as the driver prints it, and gives what follows. Each word comes after a
    /// space and in quotes, and may hold a line break.
    pub fn parse(mut text: &[u8]) -> Option<(Self, &[u8])> {
        let mut words = Vec::new();
        while let Some(rest) = text.strip_prefix(b" \"") {
            let (word, rest) = unquote(rest)?;
            words.push(word);
            text = rest;
        }
        let mut words = words.into_iter();
        Some((Self { program: words.next()?.into(), arguments: words.collect() }, text.strip_prefix(b"\n")?))
    }

    /// The line that `-v` shows. CMake and libtool learn the system's libraries from it.
    pub fn echo(&self) -> Vec<u8> {
        let mut line = [&b" "[..], &quote(self.program.as_os_str())].concat();
        for word in &self.arguments {
            let is_plain = !word.as_bytes().iter().any(|byte| b" \"\\$".contains(byte));
            line.push(b' ');
            line.extend(if is_plain { word.as_bytes().to_vec() } else { quote(word) });
        }
        line.push(b'\n');
        line
    }

    pub fn with_arguments(&self, arguments: Vec<OsString>) -> Self {
        Self { program: self.program.clone(), arguments }
    }

    pub fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|given| given == word)
    }

    /// Whether this is clang's own compiler or assembler.
    pub fn is_clang(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-cc1" || first == "-cc1as")
    }

    /// The index of the argument that names the output.
    pub fn output_index(&self) -> Option<usize> {
        Some(self.arguments.windows(2).rposition(|pair| pair[0] == "-o")? + 1)
    }

    pub fn output(&self) -> Option<&Path> {
        Some(Path::new(&self.arguments[self.output_index()?]))
    }

    /// Whether the file may be an input. One of clang's jobs has only its last argument.
    pub fn reads(&self, file: &Path) -> bool {
        let first = if self.is_clang() { self.arguments.len() - 1 } else { 0 };
        let output = self.output_index();
        let mut inputs = (first..self.arguments.len()).filter(|&index| Some(index) != output);
        !bezoar_driver::is_standard_stream(file) && inputs.any(|index| self.arguments[index] == file)
    }

    /// Runs the job, and fails if it does.
    pub fn run(&self, streams: Streams<'_>, scratch: &Scratch) -> Outcome<Output> {
        let output = self.attempt(streams, scratch)?;
        match output.status.code() {
            Some(status @ 1..) if !self.is_clang() => {
                let message = format!("`{}` failed with exit status {status}", self.program.display());
                Err(Error::new(ErrorKind::Io, message).with_help("`-v` shows the command").into())
            }
            _ => check_status(&self.program, output.status).map(|()| output),
        }
    }

    /// Runs the job. Arguments that are too many for the system go into a response file.
    pub fn attempt(&self, streams: Streams<'_>, scratch: &Scratch) -> Result<Output> {
        let outcome = match self.start(&self.arguments, streams) {
            Err(cause) if cause.kind() == io::ErrorKind::ArgumentListTooLong => {
                let words: Vec<_> = self.arguments.iter().map(|word| quote(word)).collect();
                let mut reference = OsString::from("@");
                reference.push(scratch.write("arguments", &words.join(&b'\n'))?);
                self.start(&[reference], streams)
            }
            outcome => outcome,
        };
        outcome.map_err(|cause| Error::of_file("run", &self.program, &cause))
    }

    fn start(&self, arguments: &[OsString], streams: Streams<'_>) -> io::Result<Output> {
        let stream = |is_captured| if is_captured { Stdio::piped() } else { Stdio::inherit() };
        let input = streams.input.map(File::open).transpose()?.map_or_else(Stdio::inherit, Stdio::from);
        let mut command = Command::new(&self.program);
        command.args(arguments).stdin(input);
        command.stdout(stream(streams.captures_output)).stderr(stream(streams.captures_errors)).output()
    }
}

/// For a program that has given its own reasons if it failed.
pub fn check_status(program: &Path, status: ExitStatus) -> Outcome {
    const SIGINT: i32 = 2;
    const SIGPIPE: i32 = 13;
    match (status.code(), status.signal()) {
        (Some(0), _) => Ok(()),
        (Some(status), _) => Err(Stop::Status(status as u8)),
        (_, Some(signal @ (SIGINT | SIGPIPE))) => Err(Stop::Status(128 + signal as u8)),
        _ => Err(Error::new(ErrorKind::Io, format!("`{}` was ended by {status}", program.display())).into()),
    }
}

/// Reads up to the closing quote.
fn unquote(text: &[u8]) -> Option<(OsString, &[u8])> {
    let (mut word, mut bytes) = (Vec::new(), text.iter());
    loop {
        match *bytes.next()? {
            b'"' => return Some((OsString::from_vec(word), bytes.as_slice())),
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
}

fn quote(word: &OsStr) -> Vec<u8> {
    let mut quoted = vec![b'"'];
    for &byte in word.as_bytes() {
        if b"\"\\$".contains(&byte) {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted.push(b'"');
    quoted
}
