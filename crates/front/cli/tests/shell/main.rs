//! Tests that run the command from a shell. They share one binary, which saves linking.

mod internal_errors;
mod mishaps;
mod outputs;
mod stand_in;
#[path = "../support/mod.rs"]
mod support;
