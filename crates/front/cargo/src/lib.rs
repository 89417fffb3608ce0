//! Internal to bezoar: `cargo bezoar`, which is cargo with our optimiser and code generator in place of LLVM's.
//!
//! Stable rustc can be asked to write unoptimised bitcode wherever it would write an object. So one executable plays
//! several parts in a build:
//!
//! ```text
//! launch --> cargo --> wrapper --> rustc --> linker shim --> the real linker
//!              |          '-- compiles the bitcode in libraries   '-- compiles the bitcode of programs
//!              '-----> rustdoc wrapper --> rustdoc --> rustc --> linker shim
//! ```
//!
//! [`launch`] makes a link to the executable for each other [`Role`], and hands them its settings in the environment.

mod build;
mod compile;
mod launch;
mod linker;
mod process;
mod report;
mod rustc;
mod rustdoc;
mod tools;
mod wrapper;

use std::ffi::OsString;
use std::process::ExitStatus;

use bezoar_driver::Result;
pub use launch::launch;
pub use report::Render;
pub use tools::Role;

/// Does the job of one of the programs that cargo or rustc start. Messages reach the user through cargo.
pub fn play(role: Role, arguments: Vec<OsString>, render: Render) -> Result<ExitStatus> {
    let build = build::Build::from_environment()?;
    match role {
        Role::Rustc => wrapper::run(&build, arguments, render),
        Role::Rustdoc => rustdoc::run(&build, arguments),
        Role::Linker => linker::run(&build, arguments, render),
    }
}
