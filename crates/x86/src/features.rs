//! Which extensions of x86-64 the code may use. SSE2 is always there.

use bezoar_ir::{Attributes, Error, Result};

bitflags::bitflags! {
    /// The extensions that selection asks about. Code runs as well where there are more.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u16 {
        const SSE3 = 1;
        const SSSE3 = 1 << 1;
        const SSE41 = 1 << 2;
        const SSE42 = 1 << 3;
        const AVX = 1 << 4;
        const POPCNT = 1 << 5;
        const CX16 = 1 << 6;
        const LZCNT = 1 << 7;
        const BMI = 1 << 8;
        const BMI2 = 1 << 9;
    }
}

/// Each of these needs those before it.
const VECTOR_LEVELS: [Features; 5] = [Features::SSE3, Features::SSSE3, Features::SSE41, Features::SSE42, Features::AVX];

/// How the features begin that would take something from the code or add a defence to it, and so cannot be passed over.
const UNSUPPORTED: [&str; 9] =
    ["+soft-float", "+retpoline", "+lvi-", "+seses", "+harden-sls", "+tagged-globals", "+16bit", "+32bit", "+x32"];

impl Features {
    const CORE2: Self = Self::SSE3.union(Self::SSSE3).union(Self::CX16);
    const LEVEL_2: Self = Self::CORE2.union(Self::SSE41).union(Self::SSE42).union(Self::POPCNT);

    /// The features of `cpu`, changed by a list such as `+popcnt,-sse4.1`.
    pub fn new(cpu: &str, features: &str) -> Result<Self> {
        Self::of_cpu(cpu)?.changed_by(features)
    }

    /// The features in a function with these attributes.
    pub fn refined(self, attributes: &Attributes) -> Result<Self> {
        let text = |key| attributes.string(key).and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or("");
        (self | Self::of_cpu(text("target-cpu"))?).changed_by(text("target-features"))
    }

    fn of_cpu(cpu: &str) -> Result<Self> {
        Ok(match cpu {
            "" | "generic" | "x86-64" | "k8" | "opteron" | "athlon64" | "athlon-fx" => Self::empty(),
            "k8-sse3" | "opteron-sse3" | "athlon64-sse3" | "nocona" | "amdfam10" | "barcelona" => {
                Self::SSE3 | Self::CX16
            }
            "core2" | "atom" | "bonnell" | "btver1" => Self::CORE2,
            "penryn" => Self::CORE2 | Self::SSE41,
            "x86-64-v2" | "nehalem" | "corei7" | "westmere" | "silvermont" | "slm" => Self::LEVEL_2,
            "goldmont" | "goldmont-plus" | "tremont" => Self::LEVEL_2,
            "sandybridge" | "ivybridge" | "corei7-avx" | "core-avx-i" | "btver2" => Self::LEVEL_2 | Self::AVX,
            "x86-64-v3" | "x86-64-v4" | "core-avx2" | "haswell" | "broadwell" | "skx" | "knl" | "knm" => Self::all(),
            _ if cpu.starts_with("bdver") => Self::LEVEL_2 | Self::AVX,
            _ if ["znver", "lake", "rapids", "forest", "gracemont", "grandridge"]
                .iter()
                .any(|family| cpu.contains(family)) =>
            {
                Self::all()
            }
            _ => {
                let error = Error::unplaced(format!("the x86-64 processor `{cpu}` is not known"));
                return Err(error.with_help("name a level: `x86-64`, or `x86-64-v2` to `x86-64-v4`"));
            }
        })
    }

    fn changed_by(mut self, list: &str) -> Result<Self> {
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            if UNSUPPORTED.iter().any(|start| item.starts_with(start)) || matches!(item, "-sse" | "-sse2") {
                return Err(Error::unplaced(format!("the feature `{item}` is not supported on x86-64")));
            }
            let is_on = !item.starts_with('-');
            let Some(feature) = Self::named(item.trim_start_matches(['+', '-']), is_on) else { continue };
            let affected = match VECTOR_LEVELS.iter().position(|&level| level == feature) {
                Some(level) if is_on => &VECTOR_LEVELS[..=level],
                Some(level) => &VECTOR_LEVELS[level..],
                None => &[feature],
            };
            self.set(affected.iter().copied().collect(), is_on);
        }
        Ok(self)
    }

    fn named(name: &str, enabled: bool) -> Option<Self> {
        Some(match name {
            "sse3" => Self::SSE3,
            "ssse3" => Self::SSSE3,
            "sse4.1" => Self::SSE41,
            "sse4.2" => Self::SSE42,
            "avx" => Self::AVX,
            _ if enabled
                && ["avx", "fma", "f16c", "xop", "vaes", "vpclmul"].iter().any(|start| name.starts_with(start)) =>
            {
                Self::AVX
            }
            "popcnt" => Self::POPCNT,
            "cx16" => Self::CX16,
            "lzcnt" => Self::LZCNT,
            "bmi" => Self::BMI,
            "bmi2" => Self::BMI2,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_level_brings_the_lower_ones_and_takes_away_the_higher() {
        assert_eq!(
            Features::new("x86-64", "+sse4.1,+cmov").unwrap(),
            Features::SSE3 | Features::SSSE3 | Features::SSE41
        );
        assert_eq!(
            Features::new("x86-64-v2", "-ssse3,-avx2").unwrap(),
            Features::SSE3 | Features::POPCNT | Features::CX16
        );
    }
}
