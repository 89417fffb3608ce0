//! Which extensions of x86-64 the code may use. SSE2 is always there.

use bezoar_ir::Attributes;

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

impl Features {
    const CORE2: Self = Self::SSE3.union(Self::SSSE3).union(Self::CX16);
    const LEVEL_2: Self = Self::CORE2.union(Self::SSE41).union(Self::SSE42).union(Self::POPCNT);

    /// The features of `cpu`, changed by a list such as `+popcnt,-sse4.1`.
    pub fn new(cpu: &str, features: &str) -> Self {
        Self::of_cpu(cpu).changed_by(features)
    }

    /// The features in a function with these attributes.
    pub fn refined(self, attributes: &Attributes) -> Self {
        let text = |key| attributes.string(key).and_then(|bytes| str::from_utf8(bytes).ok());
        (self | text("target-cpu").map_or(Self::empty(), Self::of_cpu))
            .changed_by(text("target-features").unwrap_or(""))
    }

    /// A processor that is not listed gets the baseline, which runs everywhere.
    fn of_cpu(cpu: &str) -> Self {
        match cpu {
            "x86-64" => Self::empty(),
            "nocona" => Self::SSE3 | Self::CX16,
            "core2" | "atom" | "bonnell" => Self::CORE2,
            "penryn" => Self::CORE2 | Self::SSE41,
            "x86-64-v2" | "nehalem" | "corei7" | "westmere" | "silvermont" | "goldmont" | "tremont" => Self::LEVEL_2,
            "sandybridge" | "ivybridge" | "corei7-avx" | "core-avx-i" | "btver2" => Self::LEVEL_2 | Self::AVX,
            "x86-64-v3" | "x86-64-v4" | "core-avx2" | "haswell" | "broadwell" => Self::all(),
            _ if cpu.starts_with("znver") || cpu.contains("lake") || cpu.contains("rapids") => Self::all(),
            _ => Self::empty(),
        }
    }

    fn changed_by(mut self, list: &str) -> Self {
        for (sign, name) in list.split(',').filter_map(|item| item.trim().split_at_checked(1)) {
            let Some(feature) = Self::named(name, sign == "+") else { continue };
            let affected = match VECTOR_LEVELS.iter().position(|&level| level == feature) {
                Some(level) if sign == "+" => &VECTOR_LEVELS[..=level],
                Some(level) => &VECTOR_LEVELS[level..],
                None => &[feature],
            };
            self.set(affected.iter().copied().collect(), sign == "+");
        }
        self
    }

    fn named(name: &str, enabled: bool) -> Option<Self> {
        Some(match name {
            "sse3" => Self::SSE3,
            "ssse3" => Self::SSSE3,
            "sse4.1" => Self::SSE41,
            "sse4.2" => Self::SSE42,
            "avx" => Self::AVX,
            "avx2" | "avx512f" | "fma" | "f16c" if enabled => Self::AVX,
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
        assert_eq!(Features::new("x86-64", "+sse4.1,+cmov"), Features::SSE3 | Features::SSSE3 | Features::SSE41);
        assert_eq!(Features::new("x86-64-v2", "-ssse3,-avx2"), Features::SSE3 | Features::POPCNT | Features::CX16);
    }
}
