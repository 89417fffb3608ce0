//! The levels of the instruction set.

use bezoar_codegen::Options;
use bezoar_ir::{Attributes, Error, Result};

const DEFAULT: &str = "v3";

#[derive(Clone, Copy)]
pub struct Cpu {
    /// 2 adds the "less" comparisons, 3 those of 32 bits and the atomics that fetch, and 4 the signed operations.
    pub version: u8,
    /// Whether to compute in the lower halves of registers.
    pub alu32: bool,
    pub misaligned_access: bool,
}

impl Cpu {
    /// The options go before what the function says.
    pub fn new(options: &Options, attributes: &Attributes) -> Result<Self> {
        let stated = |key| String::from_utf8_lossy(attributes.string(key).unwrap_or_default());
        let (own, features) = (stated("target-cpu"), stated("target-features"));
        let version =
            match [&*options.cpu, &*own, DEFAULT].into_iter().find(|name| !name.is_empty()).unwrap_or_default() {
                "generic" | "v1" => 1,
                "v2" => 2,
                "v3" => 3,
                "v4" => 4,
                name => {
                    return Err(Error::unplaced(format!("BPF has no processor `{name}`"))
                        .with_help("`-mcpu` takes `v1` to `v4`"));
                }
            };
        let mut cpu = Self { version, alu32: version >= 3, misaligned_access: false };
        for feature in features.split(',').chain(options.features.split(',')).filter(|feature| !feature.is_empty()) {
            let is_on = !feature.starts_with('-');
            match feature.trim_start_matches(['+', '-']) {
                "alu32" => cpu.alu32 = is_on || version >= 3,
                "allows-misaligned-mem-access" => cpu.misaligned_access = is_on,
                // This only concerns how DWARF's sections refer to each other, and ours always do so by relocations.
                "dwarfris" => {}
                name => return Err(Error::unplaced(format!("BPF has no feature `{name}`"))),
            }
        }
        Ok(cpu)
    }

    /// The fewest bits that a comparison looks at.
    pub fn compared_width(self) -> u32 {
        if self.version >= 3 { 32 } else { 64 }
    }
}
