//! Internal to bezoar: reading and writing bitcode.

pub mod codes;
pub mod debug_layout;
mod read;

pub use read::{Member, ReadOptions, archive_members, is_archive, is_bitcode, read};
