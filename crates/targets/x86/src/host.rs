//! The features of the processor that runs bezoar, for `-mcpu=native`. Intel's and AMD's manuals give the bits of `cpuid`.

use std::arch::x86_64::{__cpuid_count, CpuidResult};

/// One register of one leaf and subleaf of `cpuid`, and the features that its bits stand for.
struct Word(u32, u32, fn(CpuidResult) -> u32, &'static [(u32, &'static str)]);

#[rustfmt::skip]
const WORDS: &[Word] = &[
    Word(1, 0, |result| result.ecx, &[
        (0, "sse3"), (1, "pclmul"), (9, "ssse3"), (12, "fma"), (13, "cx16"), (19, "sse4.1"), (20, "sse4.2"),
        (20, "crc32"), (22, "movbe"), (23, "popcnt"), (25, "aes"), (27, "xsave"), (28, "avx"), (29, "f16c"),
        (30, "rdrnd"),
    ]),
    Word(7, 0, |result| result.ebx, &[
        (0, "fsgsbase"), (2, "sgx"), (3, "bmi"), (5, "avx2"), (8, "bmi2"), (10, "invpcid"), (11, "rtm"),
        (16, "avx512f"), (17, "avx512dq"), (18, "rdseed"), (19, "adx"), (21, "avx512ifma"), (23, "clflushopt"),
        (24, "clwb"), (28, "avx512cd"), (29, "sha"), (30, "avx512bw"), (31, "avx512vl"),
    ]),
    Word(7, 0, |result| result.ecx, &[
        (1, "avx512vbmi"), (4, "pku"), (5, "waitpkg"), (6, "avx512vbmi2"), (7, "shstk"), (8, "gfni"), (9, "vaes"),
        (10, "vpclmulqdq"), (11, "avx512vnni"), (12, "avx512bitalg"), (14, "avx512vpopcntdq"), (22, "rdpid"),
        (23, "kl"), (25, "cldemote"), (27, "movdiri"), (28, "movdir64b"), (29, "enqcmd"),
    ]),
    Word(7, 0, |result| result.edx, &[
        (5, "uintr"), (8, "avx512vp2intersect"), (14, "serialize"), (16, "tsxldtrk"), (18, "pconfig"),
        (23, "avx512fp16"),
    ]),
    Word(7, 1, |result| result.eax, &[
        (0, "sha512"), (1, "sm3"), (2, "sm4"), (4, "avxvnni"), (5, "avx512bf16"), (7, "cmpccxadd"), (23, "avxifma"),
    ]),
    Word(7, 1, |result| result.edx, &[(4, "avxvnniint8"), (5, "avxneconvert"), (10, "avxvnniint16"), (14, "prefetchi")]),
    Word(0xd, 1, |result| result.eax, &[(0, "xsaveopt"), (1, "xsavec"), (3, "xsaves")]),
    Word(0x19, 0, |result| result.ebx, &[(2, "widekl")]),
    Word(0x8000_0001, 0, |result| result.ecx, &[
        (0, "sahf"), (5, "lzcnt"), (6, "sse4a"), (8, "prfchw"), (11, "xop"), (16, "fma4"), (21, "tbm"), (29, "mwaitx"),
    ]),
    Word(0x8000_0008, 0, |result| result.ebx, &[(0, "clzero"), (4, "rdpru"), (9, "wbnoinvd")]),
];

/// As `-mattr` takes them.
pub fn features() -> String {
    let mut items = Vec::new();
    for &Word(leaf, subleaf, register, names) in WORDS {
        let last_leaf = __cpuid_count(leaf & 0x8000_0000, 0).eax;
        let bits = if leaf <= last_leaf { register(__cpuid_count(leaf, subleaf)) } else { 0 };
        items.extend(names.iter().filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, name)| format!("+{name}")));
    }
    // The wide registers can only be used if the system saves them. Turning one off also turns off what builds on it.
    if !is_x86_feature_detected!("avx") {
        items.push("-avx".into());
    } else if !is_x86_feature_detected!("avx512f") {
        items.push("-avx512f".into());
    }
    items.join(",")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_standard_library_finds_the_same() {
        let features = super::features();
        let has = |name: &str| features.split(',').any(|item| item.strip_prefix('+') == Some(name));
        macro_rules! compare {
            ($($name:tt)*) => { $(assert_eq!(has($name), is_x86_feature_detected!($name), $name);)* };
        }
        compare!("sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "bmi2" "adx" "movbe" "aes" "sha" "tbm");
        if is_x86_feature_detected!("avx512f") {
            compare!("avx" "avx2" "fma" "f16c" "vaes" "gfni" "vpclmulqdq" "avxvnni" "avx512vl" "avx512bw" "avx512dq");
            compare!("avx512vbmi" "avx512vbmi2" "avx512vnni" "avx512bf16" "avx512fp16" "avx512ifma" "avx512bitalg");
        }
    }
}
