//! What code generation keeps of a subtarget.

use bezoar_target::FeatureSet;

#[derive(Clone, Copy)]
pub struct Cpu {
    /// 2 adds the "less" comparisons, 3 those of 32 bits and the atomics that fetch, and 4 the signed operations.
    pub version: u8,
    /// Whether to compute in the lower halves of registers.
    pub alu32: bool,
    pub misaligned_access: bool,
}

impl Cpu {
    pub fn new(processor: Option<&str>, features: &FeatureSet) -> Self {
        let version = match processor {
            Some("generic" | "v1") => 1,
            Some("v2") => 2,
            Some("v4") => 4,
            _ => 3,
        };
        Self {
            version,
            // From version 3 on it cannot be turned off.
            alu32: version >= 3 || features.has("alu32"),
            misaligned_access: features.has("allows-misaligned-mem-access"),
        }
    }

    /// The fewest bits that a comparison looks at.
    pub fn compared_width(self) -> u32 {
        if self.version >= 3 { 32 } else { 64 }
    }
}
