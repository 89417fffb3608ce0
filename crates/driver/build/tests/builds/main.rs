//! Builds small projects, links them with the system's C compiler, and runs them.

mod archives;
mod cache;
mod errors;
mod fat;
mod jobs;
mod project;
mod thin;
mod units;
