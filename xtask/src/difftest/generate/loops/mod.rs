//! Parts for the loop passes and the vectorisers. Each is a *kernel*, which is a loop nest or a run of straight-line
//! code over arrays, and an entry that calls it with awkward trip counts and overlapping arrays.
//!
//! The calls are chosen first. Counters and subscripts are then [traced](traced): the generator knows their value in
//! every iteration of every call. So it can state each flag that is true, and give each array exactly the bytes that
//! are accessed. The interpreter then catches an optimised kernel that strays by a single element.

mod accesses;
mod body;
mod caller;
mod carried;
mod counter;
mod kernel;
mod layout;
mod nest;
mod traced;

pub use self::caller::runtime;
use self::kernel::Kernel;
use super::builder::Builder;
use super::part::Part;
use super::signature::Signature;
use super::{Dialect, Random};

pub fn generate_part(random: &Random, number: usize, entry: &str) -> String {
    let part = Part { dialect: Dialect::Portable, globals: Vec::new(), functions: Vec::new() };
    let signature = Signature::entry(format!("@kernel{number}"));
    let mut kernel = Kernel::new(Builder::new(random, &part, &signature), number);
    kernel.write_body();
    kernel.definition() + &kernel.caller(entry)
}
