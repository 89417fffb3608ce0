//! The little that we need to know of a linker's arguments.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bezoar_driver::{Error, ErrorKind, Level, Options, Regex, Relocation, Result};

use crate::job::Job;
use crate::table::{matches, remark_filters};

/// What LLVM's plugin may be told that only steers its work, or that is a hint for a compiler's job too.
#[rustfmt::skip]
const PLUGIN_HINTS: [&str; 21] = [
    "jobs=*", "cache-*", "fat-lto-objects", "unified-lto*", "new-pass-manager", "dwo_dir=*", "sample-profile=*",
    "cs-profile-path=*", "-*-sections=0", "-emulated-tls=0", "-enable-tlsdesc", "-debugger-tune=*", "-crel",
    "-generate-arange-section", "-split-machine-functions", "-vector-library=*", "-align-loops=*",
    "-enable-machine-outliner*", "-x86-branches-within-32B-boundaries", "-x86-align-branch*", "-x86-pad-max-prefix-size=*",
];

pub struct LinkCommand {
    /// Without what was meant for LLVM's plugin.
    pub job: Job,
    /// For the code that is generated at the link.
    pub options: Options,
    pub is_thin: bool,
}

impl LinkCommand {
    pub fn read(job: &Job) -> Result<Self> {
        let mut command = Self { job: job.with_arguments(Vec::new()), options: Options::default(), is_thin: false };
        let mut words = job.arguments.iter();
        while let Some(word) = words.next() {
            if word == "-plugin"
                && words.as_slice().first().is_some_and(|file| file.as_bytes().ends_with(b"LLVMgold.so"))
            {
                words.next();
            } else if let Some(option) = word.to_string_lossy().strip_prefix("-plugin-opt=") {
                command.read_plugin_option(option)?;
            } else {
                command.job.arguments.push(word.clone());
            }
        }
        if command.has_option(&["shared", "Bshareable", "pie", "pic-executable", "r", "relocatable"]) {
            command.options.relocation = Relocation::PositionIndependent;
        }
        // Often only the compiler was told of separate sections.
        if command.has_option(&["gc-sections"]) {
            (command.options.function_sections, command.options.data_sections) = (true, true);
        }
        Ok(command)
    }

    fn read_plugin_option(&mut self, option: &str) -> Result<()> {
        if PLUGIN_HINTS.iter().any(|pattern| matches(pattern, option).is_some()) {
            return Ok(());
        }
        if let Some(level) = Level::from_name(option) {
            self.options.level = level;
        } else if let Some(cpu) = option.strip_prefix("mcpu=") {
            self.options.cpu = cpu.into();
        } else if let Some((kind, pattern)) = option.strip_prefix("-pass-remarks").and_then(|it| it.split_once('=')) {
            let pattern = Regex::new(pattern)
                .map_err(|cause| Error::new(ErrorKind::BadInput, format!("cannot link with `{option}`: {cause}")))?;
            let group = format!("pass{kind}");
            remark_filters(&mut self.options.remarks, &group).for_each(|filter| *filter = Some(pattern.clone()));
        } else if option == "thinlto" {
            self.is_thin = true;
        } else if option.starts_with("-function-sections") {
            self.options.function_sections = true;
        } else if option.starts_with("-data-sections") {
            self.options.data_sections = true;
        } else {
            let message = format!("cannot link with `-plugin-opt={option}`: it is an option of LLVM's own");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(())
    }

    /// Whether one of the options is given, with one dash or two, and with or without `=` and a value.
    pub fn has_option(&self, names: &[&str]) -> bool {
        self.job.arguments.iter().any(|word| is_option(word, names))
    }

    /// The files that are named, directly or by `-l`, each with the index of its argument. Not all need be inputs.
    pub fn files(&self) -> Vec<(usize, PathBuf)> {
        let words = &self.job.arguments;
        let folders: Vec<&Path> =
            (0..words.len()).filter_map(|index| value(words, index, "-L")).map(Path::new).collect();
        let output = self.job.output_index();
        let (mut files, mut is_static) = (Vec::new(), false);
        for (index, word) in words.iter().enumerate() {
            if is_option(word, &["static", "Bstatic", "dn", "non_shared"]) {
                is_static = true;
            } else if is_option(word, &["Bdynamic", "dy", "call_shared"]) {
                is_static = false;
            } else if let Some(name) = word.as_bytes().strip_prefix(b"-l") {
                files.extend(find_library(OsStr::from_bytes(name), &folders, is_static).map(|path| (index, path)));
            } else if Some(index) != output && Path::new(word).is_file() {
                files.push((index, word.into()));
            }
        }
        files
    }
}

pub fn is_option(word: &OsStr, names: &[&str]) -> bool {
    let word = word.to_string_lossy();
    word.starts_with('-') && word.trim_start_matches('-').split('=').next().is_some_and(|name| names.contains(&name))
}

/// The value of a short option, if that is the word at `index`.
pub fn value<'a>(words: &'a [OsString], index: usize, option: &str) -> Option<&'a OsStr> {
    match words[index].as_bytes().strip_prefix(option.as_bytes())? {
        [] => words.get(index + 1).map(OsString::as_os_str),
        joined => Some(OsStr::from_bytes(joined)),
    }
}

fn find_library(name: &OsStr, folders: &[&Path], is_static: bool) -> Option<PathBuf> {
    let with_ending = |ending: &[u8]| [b"lib", name.as_bytes(), ending].concat();
    let names = match name.as_bytes().strip_prefix(b":") {
        Some(exact) => vec![exact.to_vec()],
        None if is_static => vec![with_ending(b".a")],
        None => vec![with_ending(b".so"), with_ending(b".a")],
    };
    let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(OsStr::from_bytes(name))));
    paths.find(|path| path.is_file())
}
