//! Internal to bezoar: reading and writing bitcode.

pub mod codes;
pub mod debug_layout;
mod read;
mod write;

pub use read::{LLVM_RELEASES, Member, ReadOptions, archive_members, is_archive, is_bitcode, read};
pub use write::write;
