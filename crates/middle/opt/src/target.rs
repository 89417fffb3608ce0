//! What passes know about the target machine.

use bezoar_ir::{Attributes, Error, Module};

/// The few facts about the machine that passes need beyond the data layout.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Whether the C library is there to be called.
    pub has_library: bool,
    /// Whether a `switch` may become a load from a new constant.
    pub has_lookup_tables: bool,
    /// Replaces those of its intrinsics that passes would misunderstand, and says whether there were any.
    pub lower_intrinsics: fn(&mut Module) -> Result<bool, Error>,
    /// Whether a function with the first attributes may hold all the instructions that one with the second may.
    pub has_features_of: fn(&Attributes, &Attributes) -> bool,
    /// The widest vector that a function with these attributes passes in one register.
    pub vector_bits: fn(&Attributes) -> u64,
}

impl Target {
    /// What is safe to say of features without knowing what implies what: the processor is the same, and each is listed.
    pub fn lists_features_of(caller: &Attributes, callee: &Attributes) -> bool {
        let [own, needed] = [caller, callee].map(|side| {
            let list = side.string("target-features").unwrap_or_default();
            list.split(|&byte| byte == b',').filter(|item| !item.is_empty())
        });
        callee.string("target-cpu").is_none_or(|cpu| caller.string("target-cpu") == Some(cpu))
            && needed.into_iter().all(|feature| own.clone().any(|other| other == feature))
    }
}

impl Default for Target {
    fn default() -> Self {
        Self {
            has_library: true,
            has_lookup_tables: true,
            lower_intrinsics: |_| Ok(false),
            has_features_of: Self::lists_features_of,
            vector_bits: |_| 0,
        }
    }
}
