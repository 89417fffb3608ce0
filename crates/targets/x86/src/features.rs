//! Which extensions of x86-64 a function's code may use. SSE2 is always there.

use bezoar_codegen::Options;
use bezoar_ir::{Attributes, Error, Result};

use crate::Extensions;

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

/// These would take something from the code or add a defence to it, and so cannot be passed over.
const UNSUPPORTED: &str = "lvi-cfi lvi-load-hardening retpoline retpoline-indirect-branches retpoline-indirect-calls \
    seses soft-float tagged-globals";

/// The same for what is no extension.
const OTHER_MODES: [&str; 5] = ["+16bit-mode", "+32bit-mode", "+x32", "-64bit", "-64bit-mode"];

/// The other names that LLVM knows. They only choose between instructions that give the same result.
const TUNINGS: &str = "16bit-mode 32bit-mode 64bit 64bit-mode allow-light-256-bit branch-hint branchfusion ermsb \
    evex512 false-deps-getmant false-deps-lzcnt-tzcnt false-deps-mulc false-deps-mullq false-deps-perm \
    false-deps-popcnt false-deps-range fast-11bytenop fast-15bytenop fast-7bytenop fast-bextr fast-dpwssd fast-gather \
    fast-hops fast-imm16 fast-lzcnt fast-movbe fast-scalar-fsqrt fast-scalar-shift-masks fast-shld-rotate \
    fast-variable-crosslane-shuffle fast-variable-perlane-shuffle fast-vector-fsqrt fast-vector-shift-masks \
    faster-shift-than-shuffle fsrm idivl-to-divb idivq-to-divl inline-asm-use-gpr32 lea-sp lea-uses-ag macrofusion \
    no-bypass-delay no-bypass-delay-blend no-bypass-delay-mov no-bypass-delay-shuffle nopl pad-short-functions \
    prefer-128-bit prefer-256-bit prefer-legacy-setcc prefer-mask-registers prefer-movmsk-over-vtest prefer-no-gather \
    prefer-no-scatter sbb-dep-breaking slow-3ops-lea slow-incdec slow-lea slow-pmaddwd slow-pmulld slow-pmullq \
    slow-shld slow-two-mem-ops slow-unaligned-mem-16 slow-unaligned-mem-32 sse-unaligned-mem \
    tuning-fast-imm-vector-shift use-glm-div-sqrt-costs use-slm-arith-costs vzeroupper x32";

/// What earlier versions of LLVM knew. Their front ends list these for `-march=native`, and no code needs them.
const RETIRED: &str = "3dnow 3dnowa amx-transpose avx512er avx512pf mpx prefetchwt1";

impl Features {
    /// The features of a function. As in `llc`, its own processor goes before the options', and their list after its own.
    ///
    /// Names that are no features are added to `unknown`.
    pub fn of(attributes: &Attributes, options: &Options, unknown: &mut Vec<String>) -> Result<Self> {
        let text = |key| String::from_utf8_lossy(attributes.string(key).unwrap_or_default());
        let (own_processor, own_list) = (text("target-cpu"), text("target-features"));
        let mut extensions = processor(if own_processor.is_empty() { &options.cpu } else { &own_processor })?;
        let refuse = |item: &str| Err(Error::unplaced(format!("the feature `{item}` is not supported on x86-64")));
        for item in own_list.split(',').chain(options.features.split(',')).map(str::trim) {
            let name = item.trim_start_matches(['+', '-']);
            if OTHER_MODES.contains(&item) {
                return refuse(item);
            }
            let is_extension = extensions.set(name, !item.starts_with('-'));
            if !is_extension && !is_harmless(name) {
                unknown.push(item.to_owned());
            }
        }
        if let Some(name) = UNSUPPORTED.split(' ').find(|name| extensions.has(name)) {
            return refuse(&format!("+{name}"));
        }
        if let Some(name) = ["sse", "sse2"].into_iter().find(|name| !extensions.has(name)) {
            return refuse(&format!("-{name}"));
        }
        Ok(NAMES.iter().filter(|(_, name)| extensions.has(name)).map(|&(feature, _)| feature).collect())
    }
}

fn is_harmless(name: &str) -> bool {
    name.is_empty() || TUNINGS.split(' ').chain(RETIRED.split(' ')).any(|it| it == name)
}

pub fn processor(name: &str) -> Result<Extensions> {
    Extensions::of_processor(name).ok_or_else(|| {
        Error::unplaced(format!("the x86-64 processor `{name}` is not known"))
            .with_help("name a level: `x86-64`, or `x86-64-v2` to `x86-64-v4`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(own: &str, cpu: &str, features: &str) -> Features {
        let mut attributes = Attributes::default();
        attributes.set_string(b"target-features", own.as_bytes());
        let options = Options { cpu: cpu.into(), features: features.into(), ..Options::default() };
        Features::of(&attributes, &options, &mut Vec::new()).unwrap() - Features::X87
    }

    #[test]
    fn a_vector_level_brings_the_lower_ones_and_takes_away_the_higher() {
        assert_eq!(of("", "x86-64", "+sse4.1,+cmov"), Features::SSSE3 | Features::SSE41);
        assert_eq!(of("", "x86-64-v2", "-ssse3,-avx2"), Features::POPCNT | Features::CX16);
    }

    #[test]
    fn the_command_line_has_the_last_word() {
        assert_eq!(of("+popcnt,-cx16", "", "-popcnt,+cx16"), Features::CX16);
    }
}
