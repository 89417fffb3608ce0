//! What all steps of one command share.

use std::ffi::OsString;

use bezoar_build::Jobs;
use bezoar_driver::{Error, ErrorKind, Result};

use crate::clang::{Clang, Language};
use crate::host::Host;

pub struct Invocation {
    pub host: &'static dyn Host,
    pub clang: Clang,
    /// The arguments, without our own.
    pub words: Vec<OsString>,
    /// Whether clang compiles what we cannot.
    pub falls_back: bool,
    pub threads: Jobs,
}

impl Invocation {
    pub fn new(language: Language, mut words: Vec<OsString>, host: &'static dyn Host) -> Result<Self> {
        let threads = Jobs::from_environment();
        if words.iter().any(|word| word == "--interpret") {
            let error = Error::new(ErrorKind::Unsupported, "`--interpret` is not supported for C and C++");
            return Err(error.with_help("write bitcode with `-c -emit-llvm`, and give that to `bezoar run`"));
        }
        let falls_back = words.iter().any(|word| word == "--fallback");
        words.retain(|word| word != "--fallback");
        Ok(Self { host, clang: Clang::find(language)?, words, falls_back, threads })
    }

    /// For the few arguments that leave no trace in the jobs.
    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|given| given == word)
    }

    pub fn is_verbose(&self) -> bool {
        self.has_word("-v") || self.has_word("--verbose")
    }
}
