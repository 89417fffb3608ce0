//! What a module holds besides its functions.

pub(crate) mod notes;
pub(crate) mod variables;
