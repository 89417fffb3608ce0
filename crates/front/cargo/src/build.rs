//! The settings of one build, which travel in the environment from the launch to the wrappers and the linker shim.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use bezoar_build::Cache;
use bezoar_driver::{Error, ErrorKind, Result};

const FOLDER: &str = "BEZOAR_FOLDER";
const WRAPPER: &str = "BEZOAR_RUSTC_WRAPPER";
const RUSTDOC: &str = "BEZOAR_RUSTDOC";
const CARGO_PROCESS: &str = "BEZOAR_CARGO_PROCESS";
/// Each crate depends on this variable, so cargo builds it again when bezoar changes.
pub const IDENTITY: &str = "BEZOAR_IDENTITY";
/// A crate that LLVM had a hand in depends on this one too.
pub const FALLBACK: &str = "BEZOAR_FALLBACK";

/// The user's setting, in MiB.
const CACHE_LIMIT: &str = "BEZOAR_CACHE_LIMIT";
const DEFAULT_CACHE_LIMIT: u64 = 1024;

pub struct Build {
    /// Where cargo keeps this build's intermediate files. We touch no output elsewhere.
    pub folder: PathBuf,
    /// The user's own wrapper of rustc, such as sccache.
    pub wrapper: Option<OsString>,
    pub rustdoc: OsString,
    /// The toolchain's `rust-lld`, if the user asked for `--fallback`.
    pub fallback: Option<PathBuf>,
    /// In bytes.
    pub cache_limit: u64,
}

impl Build {
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            folder: required(FOLDER)?.into(),
            wrapper: env::var_os(WRAPPER),
            rustdoc: required(RUSTDOC)?,
            fallback: env::var_os(FALLBACK).map(Into::into),
            cache_limit: cache_limit()?,
        })
    }

    pub fn pass_to(&self, cargo: &mut Command) {
        cargo.env(FOLDER, &self.folder).env(RUSTDOC, &self.rustdoc).env(CARGO_PROCESS, std::process::id().to_string());
        cargo.env(IDENTITY, bezoar_build::identity());
        for (name, value) in [(WRAPPER, self.wrapper.clone()), (FALLBACK, self.fallback.clone().map(Into::into))] {
            match value {
                Some(value) => cargo.env(name, value),
                None => cargo.env_remove(name),
            };
        }
    }

    pub fn cache(&self) -> Option<Cache> {
        (self.cache_limit > 0).then(|| Cache::new(self.folder.join("cache"), self.cache_limit))
    }
}

/// Whether this process was started by the cargo that took the launch's place, and not by one that a test or script runs.
pub fn is_child_of_cargo() -> bool {
    env::var(CARGO_PROCESS).is_ok_and(|id| id == std::os::unix::process::parent_id().to_string())
}

pub fn cache_limit() -> Result<u64> {
    let Some(text) = env::var_os(CACHE_LIMIT) else { return Ok(DEFAULT_CACHE_LIMIT << 20) };
    let limit = text.to_str().and_then(|text| text.parse::<u64>().ok()?.checked_mul(1 << 20));
    limit.ok_or_else(|| {
        let message = format!("`{CACHE_LIMIT}` must be a number of MiB, but it is `{}`", text.display());
        Error::new(ErrorKind::BadInput, message)
    })
}

pub fn required(name: &str) -> Result<OsString> {
    env::var_os(name).ok_or_else(|| {
        Error::new(ErrorKind::BadInput, format!("this program is a part of `cargo bezoar`, which sets `{name}` for it"))
    })
}
