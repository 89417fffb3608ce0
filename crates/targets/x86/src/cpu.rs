//! The features of a subtarget that code generation asks about, as bits. SSE2 is always there.

use bezoar_target::FeatureSet;

macro_rules! features {
    ($($flag:ident = $name:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag),* }

        bitflags::bitflags! {
            /// The extensions that code generation asks about. Code runs as well where there are more.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Features: u32 {
                $(const $flag = 1 << Bit::$flag as u32;)*
            }
        }

        const NAMES: &[(Features, &str)] = &[$((Features::$flag, $name)),*];
    };
}

features! {
    X87 = "x87",
    SSSE3 = "ssse3",
    SSE41 = "sse4.1",
    SSE42 = "sse4.2",
    AVX = "avx",
    AVX512 = "avx512f",
    FMA = "fma",
    FMA4 = "fma4",
    POPCNT = "popcnt",
    CX16 = "cx16",
    LZCNT = "lzcnt",
    BMI = "bmi",
    BMI2 = "bmi2",
    HARDEN_JUMPS = "harden-sls-ijmp",
    HARDEN_RETURNS = "harden-sls-ret",
}

impl Features {
    pub fn of(features: &FeatureSet) -> Self {
        NAMES.iter().filter(|(_, name)| features.has(name)).map(|&(feature, _)| feature).collect()
    }
}
