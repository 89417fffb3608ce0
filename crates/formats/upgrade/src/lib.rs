//! Internal to bezoar: what the text and bitcode readers share to bring older modules up to date.
//!
//! A reader builds the module as the input states it, with the help of the small functions here, and then hands it to
//! [`finish`]. The module is not verified yet, so an upgrade leaves alone whatever it does not recognise.

mod attributes;
mod bitcode;
mod expressions;
mod intrinsics;
mod layout;
mod metadata;
mod records;
mod removed;
mod target;
mod types;

use bezoar_ir::{Module, Result};

pub use attributes::{old_memory_attribute, upgrade_string_attributes};
pub use bitcode::{relax_strict_calls, rename_use_marker};
pub use expressions::{checked_expression, checked_signed_pointer, numbered_label, result_type};
pub use layout::upgraded_layout;
pub use records::{DebugCall, is_debug_intrinsic};
pub use target::{layout_of_triple, settle_target};
pub use types::{Nesting, checked_vector};

/// What a reader needs to know besides its input.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What the module is called, and its source file if it names none: usually the input's path.
    pub identifier: String,
    /// The offset of the input's first byte among the positions of all files of the run.
    pub base: u32,
    /// A triple that takes the place of the module's own.
    pub triple: Option<String>,
    /// The triple for a module that states none.
    pub default_triple: Option<String>,
    /// Whether a module without a data layout stays so, and does not get that of its triple.
    pub infers_no_layout: bool,
}

/// Upgrades a module that has been read in full, and makes its equal metadata one.
///
/// `has_removed_expressions` says whether the reader made a constant expression that the language no longer has.
pub fn finish(module: &mut Module, has_removed_expressions: bool) -> Result<()> {
    if has_removed_expressions {
        removed::replace_expressions(module)?;
    }
    module.unique_metadata();
    intrinsics::upgrade(module);
    metadata::upgrade(module);
    Ok(())
}
