//! The x86-64 processors and extensions that LLVM has names for, and what each implies.

use std::sync::LazyLock;

use bezoar_ir::Attributes;

/// A set of extensions that holds, with each, all that it builds on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions(u128);

impl Extensions {
    /// `None` if there is no such processor. The empty name stands for the first x86-64.
    pub fn of_processor(name: &str) -> Option<Self> {
        let name = if name.is_empty() { "x86-64" } else { name };
        let &(_, base, added) = PROCESSORS.iter().find(|(names, ..)| names.split(' ').any(|it| it == name))?;
        let base = if base.is_empty() { 0 } else { Self::of_processor(base)?.0 };
        Some(Self(added.split(' ').filter_map(index_of).fold(base, |all, index| all | CLOSURES[index])))
    }

    /// What a function may use by its own attributes. `None` if its processor is not known.
    pub fn of_function(attributes: &Attributes) -> Option<Self> {
        let text = |key| String::from_utf8_lossy(attributes.string(key).unwrap_or_default());
        let mut extensions = Self::of_processor(&text("target-cpu"))?;
        for item in text("target-features").split(',') {
            extensions.set(item.trim_start_matches(['+', '-']), !item.starts_with('-'));
        }
        Some(extensions)
    }

    /// Adds an extension with all that it builds on, or removes it with all that build on it. Says whether `name` is one.
    pub fn set(&mut self, name: &str, is_on: bool) -> bool {
        // `avx10.1-256` and `avx10.1-512` are older names.
        let name = name.strip_suffix("-256").or(name.strip_suffix("-512")).unwrap_or(name);
        let Some(index) = index_of(name) else { return false };
        if is_on {
            self.0 |= CLOSURES[index];
        } else {
            for dependent in (0..EXTENSIONS.len()).filter(|&other| CLOSURES[other] >> index & 1 != 0) {
                self.0 &= !(1 << dependent);
            }
        }
        true
    }

    pub fn has(self, name: &str) -> bool {
        index_of(name).is_some_and(|index| self.0 >> index & 1 != 0)
    }

    pub fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// The widest vector that is passed in one register.
    pub fn vector_bits(self) -> u64 {
        [("avx512f", 512), ("avx", 256), ("sse", 128)].into_iter().find(|it| self.has(it.0)).map_or(0, |it| it.1)
    }
}

fn index_of(name: &str) -> Option<usize> {
    EXTENSIONS.binary_search_by_key(&name, |extension| extension.0).ok()
}

/// Each extension with all that it builds on, directly or not.
static CLOSURES: LazyLock<Vec<u128>> = LazyLock::new(|| (0..EXTENSIONS.len()).map(closure).collect());

fn closure(index: usize) -> u128 {
    EXTENSIONS[index].1.split(' ').filter_map(index_of).fold(1 << index, |all, base| all | closure(base))
}

/// In order of name, each with those that it builds on. Defences count too, since code that has one must keep it.
#[rustfmt::skip]
const EXTENSIONS: [(&str, &str); 125] = [
    ("adx", ""), ("aes", "sse2"), ("amx-avx512", "amx-tile avx10.2"), ("amx-bf16", "amx-tile"),
    ("amx-complex", "amx-tile"), ("amx-fp16", "amx-tile"), ("amx-fp8", "amx-tile"), ("amx-int8", "amx-tile"),
    ("amx-movrs", "amx-tile"), ("amx-tf32", "amx-tile"), ("amx-tile", ""), ("avx", "sse4.2"),
    ("avx10.1", "avx512bf16 avx512bitalg avx512cd avx512dq avx512fp16 avx512ifma avx512vbmi avx512vbmi2 avx512vl \
        avx512vnni avx512vpopcntdq"),
    ("avx10.2", "avx10.1"), ("avx2", "avx"), ("avx512bf16", "avx512bw"), ("avx512bitalg", "avx512bw"),
    ("avx512bw", "avx512f"), ("avx512cd", "avx512f"), ("avx512dq", "avx512f"), ("avx512f", "avx2 f16c fma"),
    ("avx512fp16", "avx512bw"), ("avx512ifma", "avx512f"), ("avx512vbmi", "avx512bw"), ("avx512vbmi2", "avx512bw"),
    ("avx512vl", "avx512f"), ("avx512vnni", "avx512f"), ("avx512vp2intersect", "avx512f"),
    ("avx512vpopcntdq", "avx512f"), ("avxifma", "avx2"), ("avxneconvert", "avx2"), ("avxvnni", "avx2"),
    ("avxvnniint16", "avx2"), ("avxvnniint8", "avx2"), ("bmi", ""), ("bmi2", ""), ("ccmp", ""), ("cf", ""),
    ("cldemote", ""), ("clflushopt", ""), ("clwb", ""), ("clzero", ""), ("cmov", ""), ("cmpccxadd", ""), ("crc32", ""),
    ("cx16", ""), ("cx8", ""), ("egpr", ""), ("enqcmd", ""), ("f16c", "avx"), ("fma", "avx"), ("fma4", "avx sse4a"),
    ("fsgsbase", ""), ("fxsr", ""), ("gfni", "sse2"), ("harden-sls-ijmp", ""), ("harden-sls-ret", ""), ("hreset", ""),
    ("invpcid", ""), ("kl", "sse2"), ("lvi-cfi", ""), ("lvi-load-hardening", ""), ("lwp", ""), ("lzcnt", ""),
    ("mmx", ""), ("movbe", ""), ("movdir64b", ""), ("movdiri", ""), ("movrs", ""), ("mwaitx", ""), ("ndd", ""),
    ("nf", ""), ("pclmul", "sse2"), ("pconfig", ""), ("pku", ""), ("popcnt", ""), ("ppx", ""), ("prefetchi", ""),
    ("prfchw", ""), ("ptwrite", ""), ("push2pop2", ""), ("raoint", ""), ("rdpid", ""), ("rdpru", ""), ("rdrnd", ""),
    ("rdseed", ""), ("retpoline", ""), ("retpoline-external-thunk", ""), ("retpoline-indirect-branches", ""),
    ("retpoline-indirect-calls", ""), ("rtm", ""), ("sahf", ""), ("serialize", ""), ("seses", ""), ("sgx", ""),
    ("sha", "sse2"), ("sha512", "avx2"), ("shstk", ""), ("sm3", "avx"), ("sm4", "avx2"), ("soft-float", ""),
    ("sse", ""), ("sse2", "sse"), ("sse3", "sse2"), ("sse4.1", "ssse3"), ("sse4.2", "sse4.1"), ("sse4a", "sse3"),
    ("ssse3", "sse3"), ("tagged-globals", ""), ("tbm", ""), ("tsxldtrk", ""), ("uintr", ""), ("usermsr", ""),
    ("vaes", "aes avx2"), ("vpclmulqdq", "avx pclmul"), ("waitpkg", ""), ("wbnoinvd", ""), ("widekl", "kl"),
    ("x87", ""), ("xop", "fma4"), ("xsave", ""), ("xsavec", "xsave"), ("xsaveopt", "xsave"), ("xsaves", "xsave"),
    ("zu", ""),
];

const _: () = assert!(EXTENSIONS.len() <= u128::BITS as usize);

/// The names of a processor, a processor that has no more than it, and what it adds to that one.
#[rustfmt::skip]
const PROCESSORS: &[(&str, &str, &str)] = &[
    ("x86-64 generic", "", "cmov cx8 fxsr mmx sse2 x87"),
    ("k8 athlon-fx athlon64 opteron", "x86-64", "prfchw"),
    ("k8-sse3 athlon64-sse3 opteron-sse3", "k8", "cx16 sse3"),
    ("nocona", "x86-64", "cx16 sse3"),
    ("core2 core_2_duo_ssse3", "nocona", "sahf ssse3"),
    ("atom bonnell", "core2", "movbe"),
    ("penryn core_2_duo_sse4_1", "core2", "sse4.1"),
    ("amdfam10 barcelona", "k8-sse3", "lzcnt popcnt sahf sse4a"),
    ("x86-64-v2 corei7 nehalem core_i7_sse4_2", "penryn", "crc32 popcnt sse4.2"),
    ("btver1", "amdfam10", "ssse3"),
    ("westmere core_aes_pclmulqdq", "x86-64-v2", "pclmul"),
    ("sandybridge corei7-avx core_2nd_gen_avx", "westmere", "avx xsaveopt"),
    ("silvermont slm atom_sse4_2", "westmere", "movbe prfchw rdrnd"),
    ("ivybridge core-avx-i core_3rd_gen_avx", "sandybridge", "f16c fsgsbase rdrnd"),
    ("x86-64-v3", "x86-64-v2", "avx2 bmi bmi2 f16c fma lzcnt movbe xsave"),
    ("bdver1", "westmere", "aes lwp lzcnt prfchw xop xsave"),
    ("btver2", "sandybridge", "aes bmi f16c lzcnt movbe prfchw sse4a"),
    ("goldmont atom_sse4_2_movbe", "silvermont", "aes clflushopt fsgsbase rdseed sha xsavec xsaveopt xsaves"),
    ("haswell core-avx2 core_4th_gen_avx core_4th_gen_avx_tsx", "x86-64-v3", "fsgsbase invpcid pclmul rdrnd xsaveopt"),
    ("bdver2", "bdver1", "bmi f16c fma tbm"),
    ("x86-64-v4", "x86-64-v3", "avx512bw avx512cd avx512dq avx512vl"),
    ("bdver3", "bdver2", "fsgsbase xsaveopt"),
    ("goldmont-plus goldmont_plus", "goldmont", "ptwrite rdpid sgx"),
    ("broadwell core_5th_gen_avx core_5th_gen_avx_tsx", "haswell", "adx prfchw rdseed"),
    ("tremont", "goldmont-plus", "clwb gfni"),
    ("knl mic_avx512", "broadwell", "aes avx512cd"),
    ("bdver4", "bdver3", "avx2 bmi2 movbe mwaitx rdrnd"),
    ("knm", "knl", "avx512vpopcntdq"),
    ("skylake", "broadwell", "aes clflushopt sgx xsavec xsaves"),
    ("znver1", "goldmont", "adx avx2 bmi bmi2 clzero f16c fma lzcnt mwaitx sse4a"),
    ("skylake-avx512 skx skylake_avx512", "knl", "avx512bw avx512dq avx512vl clflushopt clwb pku xsavec xsaves"),
    ("znver2", "znver1", "clwb rdpid rdpru wbnoinvd"),
    ("cascadelake", "skylake-avx512", "avx512vnni"),
    ("cooperlake", "cascadelake", "avx512bf16"),
    ("cannonlake", "skylake", "avx512cd avx512dq avx512ifma avx512vbmi avx512vl pku sha"),
    ("znver3", "znver2", "invpcid pku vaes vpclmulqdq"),
    ("rocketlake", "knm", "avx512bitalg avx512dq avx512ifma avx512vbmi avx512vbmi2 avx512vl avx512vnni clflushopt \
        gfni pku rdpid sha vaes vpclmulqdq xsavec xsaves"),
    ("icelake-client icelake_client", "rocketlake", "sgx"),
    ("alderlake gracemont meteorlake raptorlake", "skylake", "avxvnni clwb gfni hreset movdir64b movdiri pconfig pku \
        ptwrite rdpid serialize sha shstk vaes vpclmulqdq waitpkg widekl"),
    ("icelake-server icelake_server", "icelake-client", "clwb pconfig wbnoinvd"),
    ("arrowlake", "alderlake", "avxifma avxneconvert avxvnniint8 cmpccxadd enqcmd uintr"),
    ("tigerlake", "icelake-client", "avx512vp2intersect clwb movdir64b movdiri shstk widekl"),
    ("znver4", "rocketlake", "avx512bf16 clwb clzero mwaitx rdpru shstk sse4a wbnoinvd"),
    ("sierraforest grandridge", "arrowlake", "cldemote"),
    ("pantherlake wildcatlake", "skylake", "avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 clwb cmpccxadd \
        enqcmd gfni hreset movdir64b movdiri pconfig pku ptwrite rdpid serialize sha sha512 shstk sm3 sm4 uintr vaes \
        vpclmulqdq waitpkg"),
    ("arrowlake-s lunarlake arrowlake_s", "pantherlake", "widekl"),
    ("clearwaterforest", "pantherlake", "cldemote prefetchi usermsr"),
    ("znver5", "znver4", "avx512vp2intersect avxvnni movdir64b movdiri prefetchi"),
    ("sapphirerapids emeraldrapids", "icelake-server", "amx-bf16 amx-int8 avx512bf16 avx512fp16 avxvnni cldemote \
        enqcmd movdir64b movdiri ptwrite serialize shstk tsxldtrk uintr waitpkg"),
    ("graniterapids", "sapphirerapids", "amx-fp16 prefetchi"),
    ("graniterapids-d graniterapids_d", "graniterapids", "amx-complex"),
    ("novalake", "pantherlake", "avx10.2 ccmp egpr movrs ndd nf ppx prefetchi push2pop2 zu"),
    ("diamondrapids", "graniterapids-d", "amx-avx512 amx-fp8 amx-movrs amx-tf32 avxifma avxneconvert avxvnniint16 \
        avxvnniint8 ccmp cmpccxadd egpr movrs ndd nf ppx push2pop2 sha512 sm3 sm4 zu"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_name_only_what_they_list() {
        assert!(EXTENSIONS.is_sorted());
        let lists = EXTENSIONS.iter().map(|row| row.1).chain(PROCESSORS.iter().map(|row| row.2));
        lists.flat_map(str::split_whitespace).for_each(|name| assert!(index_of(name).is_some(), "{name}"));
        let mut processors = PROCESSORS.iter().flat_map(|row| row.0.split(' '));
        assert!(processors.all(|name| Extensions::of_processor(name).is_some_and(|it| it.has("sse2"))));
    }

    #[test]
    fn an_extension_goes_with_what_it_builds_on() {
        let mut extensions = Extensions::of_processor("x86-64-v4").unwrap();
        assert!(extensions.contains(Extensions::of_processor("x86-64-v3").unwrap()));
        extensions.set("sse4.1", false);
        assert!(extensions.has("ssse3") && extensions.has("bmi2") && !extensions.has("fma"));
    }
}
