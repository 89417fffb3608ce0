//! Tests that run the command from a shell. They share one binary, which saves linking.

mod internal_errors;
mod mishaps;
mod outputs;
#[path = "../support/mod.rs"]
mod support;
