//! Reads, builds, optimises, compiles, runs and checks LLVM IR, with no LLVM inside.
//!
//! Everything starts from a [`Module`], which is [parsed](Module::parse) or [built](Module::define). Nothing here prints,
//! exits or panics: what goes wrong comes back as an [`Error`], even if it is a bug in bezoar.
//!
//! ```
//! use bezoar::{Level, Module};
//!
//! let mut module = Module::parse("square.ll", "
//!     define i64 @square(i64 %x) {
//!       %product = mul i64 %x, %x
//!       ret i64 %product
//!     }")?;
//! module.optimise(Level::O2)?;
//! // SAFETY: the module has no constructors, and the function has this type.
//! let (code, square);
//! unsafe {
//!     code = module.jit(Level::O2, &[])?;
//!     square = code.function::<extern "C" fn(i64) -> i64>("square")?;
//! }
//! assert_eq!(square(12), 144);
//! # Ok::<(), bezoar::Error>(())
//! ```

#![warn(missing_docs)]

mod builder;
mod check;
mod error;
mod history;
mod jit;
mod module;
mod owner;
mod run;
mod types;

pub use builder::{Block, Builder, Function, Value};
pub use check::Verdict;
pub use error::{Error, ErrorKind, Result};
pub use jit::Jit;
pub use module::{Level, Module};
pub use run::Outcome;
pub use types::{Cast, Comparison, Operator, Type};
