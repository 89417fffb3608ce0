//! What rustc starts in place of the linker. It compiles the bitcode among the inputs, and then runs the real linker.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use bezoar_build::Jobs;
use bezoar_driver::{Error, ErrorKind, Result};

use crate::build::{self, Build};
use crate::compile::{self, Crate};
use crate::process;
use crate::report::{Render, Report};
use crate::rustc::{Arguments, Plan};

/// The user's options of rustc, one on a line.
const OPTIONS: &str = "BEZOAR_CRATE_OPTIONS";
const REPORT: &str = "BEZOAR_CRATE_REPORT";

/// Tells the shim that `rustc` will start about the crate. `arguments` are as the user gave them.
pub fn prepare(rustc: &mut Command, arguments: &Arguments, report: &Report) {
    let options: Vec<_> = arguments.words(Plan::reads).cloned().collect();
    rustc.env(OPTIONS, options.join(OsStr::new("\n"))).env(REPORT, &report.path);
}

pub fn run(build: &Build, words: Vec<OsString>, render: Render) -> Result<ExitStatus> {
    let jobs = Jobs::from_environment();
    let options: Vec<_> =
        lines(build::required(OPTIONS)?.as_bytes()).map(|line| OsStr::from_bytes(line).into()).collect();
    let plan = Plan::for_link(&Arguments::parse(&options)?)?;
    let report = Report { path: build::required(REPORT)?.into() };
    let this = Crate { build, plan: &plan, jobs: &jobs, report: &report, render };
    link(&this, words).inspect_err(|error| report.add_error(error, render))
}

fn link(this: &Crate<'_>, words: Vec<OsString>) -> Result<ExitStatus> {
    let mut line = Line::read(words)?;
    line.words.retain(|word| !is_for_plugin(word));
    let scratch = Scratch::beside(line.output()?)?;
    let places = line.inputs();
    let inputs: Vec<PathBuf> = places.iter().map(|&place| line.words[place].clone().into()).collect();
    if let Some(own) = inputs.iter().find(|path| path.to_string_lossy().ends_with(compile::MODULE_ENDING)) {
        this.check_for_bitcode(own)?;
    }
    let compiled =
        this.compile(this.plan.lto, |compiler| compiler.compile_for_link(&inputs, &compile::is_exported, &scratch.0))?;
    let mut replaced: Vec<Vec<OsString>> = line.words.into_iter().map(|word| vec![word]).collect();
    for (place, files) in places.into_iter().zip(compiled) {
        replaced[place] = files.into_iter().map(Into::into).collect();
    }
    line.words = replaced.concat();
    process::run(Command::new(&this.plan.linker).args(line.for_command(&scratch.0.join("arguments"))?))
}

/// rustc tells LLVM's plug-in for linkers how to compile the bitcode, which none is left for.
fn is_for_plugin(word: &OsStr) -> bool {
    let word = word.as_bytes();
    word.strip_prefix(b"-Wl,").unwrap_or(word).starts_with(b"-plugin-opt=")
}

/// The linker's command line.
struct Line {
    words: Vec<OsString>,
    /// Whether rustc found it too long, and put it into an `@file`.
    is_long: bool,
}

impl Line {
    fn read(mut words: Vec<OsString>) -> Result<Self> {
        // rustc's own file comes last, and has at most the flavour of `lld` before it.
        let file = words.last().and_then(|last| last.as_bytes().strip_prefix(b"@")).map(OsStr::from_bytes);
        let Some(file) = file.filter(|file| Path::new(file).ends_with("linker-arguments")) else {
            return Ok(Self { words, is_long: false });
        };
        let text = fs::read(file).map_err(|cause| Error::of_file("read", file.as_ref(), &cause))?;
        words.pop();
        words.extend(lines(&text).map(unescaped));
        Ok(Self { words, is_long: true })
    }

    fn output(&self) -> Result<&Path> {
        let output = self.words.windows(2).find(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]));
        output.ok_or_else(|| Error::new(ErrorKind::BadInput, "the linker's command line names no output"))
    }

    /// Where the objects and archives are.
    fn inputs(&self) -> Vec<usize> {
        let is_input = |&place: &usize| {
            let path = Path::new(&self.words[place]);
            let is_option = self.words[place].as_bytes().starts_with(b"-");
            let is_output = place > 0 && self.words[place - 1] == "-o";
            let is_code =
                path.extension().is_some_and(|extension| ["o", "a", "rlib"].map(OsStr::new).contains(&extension));
            is_code && !is_option && !is_output && path.is_file()
        };
        (0..self.words.len()).filter(is_input).collect()
    }

    fn for_command(mut self, file: &Path) -> Result<Vec<OsString>> {
        if self.is_long {
            let flavour = if self.words.first().is_some_and(|first| first == "-flavor") { 2 } else { 0 };
            let text: Vec<u8> = self.words.drain(flavour..).flat_map(|word| escaped_line(&word)).collect();
            fs::write(file, text).map_err(|cause| Error::of_file("write", file, &cause))?;
            self.words.push([OsStr::new("@"), file.as_os_str()].join(OsStr::new("")));
        }
        Ok(self.words)
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}

fn unescaped(line: &[u8]) -> OsString {
    let mut bytes = line.iter().copied();
    let next = || bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) });
    OsString::from_vec(std::iter::from_fn(next).collect())
}

fn escaped_line(word: &OsStr) -> Vec<u8> {
    let escaped = |&byte: &u8| b"\\ \t\n'\"".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    word.as_bytes().iter().flat_map(escaped).chain([b'\n']).collect()
}

/// A folder for the objects of one link. Its name is always the same, so a killed build leaves only one behind.
struct Scratch(PathBuf);

impl Scratch {
    fn beside(output: &Path) -> Result<Self> {
        let folder = output.with_added_extension("bezoar-objects");
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).map_err(|cause| Error::of_file("make", &folder, &cause))?;
        Ok(Self(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
