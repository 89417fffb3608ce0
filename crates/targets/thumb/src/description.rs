//! The ARMv7 processors and features that LLVM has names for, and what each implies.

use bezoar_target::{Baseline, Description, Feature, Processor};

use crate::cpu::{Cpu, Platform};

pub static DESCRIPTION: Description = Description {
    name: "ARM",
    baseline: |triple| Platform::of(triple).map(baseline),
    processors: PROCESSORS,
    placeholder_processor: Some("generic"),
    features: FEATURES,
    required: "db thumb2 v4t v5t v5te v6 v6k v6m v6t2 v7",
    refused: "aapcs-frame-chain bf16 big-endian-instructions execute-only fp16fml fullfp16 harden-sls-blr \
        harden-sls-retbr long-calls mve mve.fp no-movt ropi rwpi",
    alternatives: &["read-tp-tpidrprw read-tp-tpidruro read-tp-tpidrurw"],
    hints: HINTS,
    vector_widths: &[("neon", 128)],
    legal_operations: |triple, processor, features, _| {
        let platform = Platform::of(triple).expect("the triple has a baseline");
        Ok(Box::new(Cpu::new(platform, processor, features)?))
    },
    ..Description::GENERIC
};

fn baseline(platform: Platform) -> Baseline {
    let mut baseline = Baseline::default();
    if platform.implies_division {
        baseline.processor.push("hwdiv");
    }
    if platform.is_hard_float || platform.is_apple {
        baseline.processor.push(if platform.is_microcontroller { "vfp4d16sp" } else { "vfp3d16" });
    }
    if platform.implies_neon {
        baseline.processor.push("neon");
    }
    if platform.has_thread_register {
        baseline.system.push("read-tp-tpidruro");
    }
    baseline
}

const PROCESSORS: &[Processor] = &[
    ("cortex-m3", "", "hwdiv"),
    ("cortex-m4", "", "hwdiv vfp4d16sp"),
    ("cortex-m7", "", "hwdiv fp-armv8d16"),
    ("cortex-m33", "", "hwdiv fp-armv8d16sp"),
    ("cortex-a8 cortex-a9", "", "neon"),
    ("cortex-a5", "", "neon vfp4"),
    ("cortex-a7 cortex-a12 cortex-a15 cortex-a17 swift", "cortex-a5", "hwdiv"),
    ("cortex-a53 cortex-a72", "cortex-a7", "fp-armv8"),
];

#[rustfmt::skip]
const FEATURES: &[Feature] = &[
    ("hwdiv", ""), ("reserve-r9", ""), ("soft-float", ""), ("strict-align", ""),
    ("read-tp-tpidrprw", ""), ("read-tp-tpidruro", ""), ("read-tp-tpidrurw", ""),
    // The floating-point units. With `sp` in its name one lacks doubles, and with `d16` half of its registers.
    ("fpregs", ""), ("fp64", "fpregs"), ("fp16", ""), ("d32", ""),
    ("vfp2sp", "fpregs"), ("vfp2", "vfp2sp fp64"),
    ("vfp3d16sp", "vfp2sp"), ("vfp3d16", "vfp3d16sp vfp2"),
    ("vfp3sp", "vfp3d16sp d32"), ("vfp3", "vfp3d16 vfp3sp"),
    ("vfp4d16sp", "vfp3d16sp fp16"), ("vfp4d16", "vfp4d16sp vfp3d16"),
    ("vfp4sp", "vfp4d16sp vfp3sp"), ("vfp4", "vfp4d16 vfp4sp vfp3"),
    ("fp-armv8d16sp", "vfp4d16sp"), ("fp-armv8d16", "fp-armv8d16sp vfp4d16"),
    ("fp-armv8sp", "fp-armv8d16sp vfp4sp"), ("fp-armv8", "fp-armv8d16 fp-armv8sp vfp4"),
    ("neon", "vfp3"), ("aes", "neon"), ("sha2", "neon"), ("crypto", "aes sha2"), ("dotprod", "neon"), ("i8mm", "neon"),
    // Required.
    ("db", ""), ("thumb2", ""), ("v4t", ""), ("v5t", ""), ("v5te", ""), ("v6", ""), ("v6k", ""), ("v6m", ""),
    ("v6t2", ""), ("v7", ""),
    // Refused.
    ("aapcs-frame-chain", ""), ("bf16", ""), ("big-endian-instructions", ""), ("execute-only", ""), ("fp16fml", ""),
    ("fullfp16", ""), ("harden-sls-blr", ""), ("harden-sls-retbr", ""), ("long-calls", ""), ("mve", ""), ("mve.fp", ""),
    ("no-movt", ""), ("ropi", ""), ("rwpi", ""),
];

/// These add instructions that we do not use, or choose among those that give the same result.
const HINTS: &str = "\
    32bit 8msecext a12 a15 a17 a32 a35 a5 a53 a55 a57 a7 a72 a73 a75 a76 a77 a78c a8 a9 aclass acquire-release armv4 \
    armv4t armv5t armv5te armv5tej armv6 armv6-m armv6j armv6k armv6kz armv6s-m armv6t2 armv7-a armv7-m armv7-r \
    armv7e-m armv7k armv7s armv7ve armv8-a armv8-m.base armv8-m.main armv8-r armv8.1-a armv8.1-m.main armv8.2-a \
    armv8.3-a armv8.4-a armv8.5-a armv8.6-a armv8.7-a armv8.8-a armv8.9-a armv9-a armv9.1-a armv9.2-a armv9.3-a \
    armv9.4-a armv9.5-a armv9.6-a armv9.7-a atomics-32 avoid-movs-shop avoid-muls avoid-partial-cpsr branch-align-64 \
    cde cdecp0 cdecp1 cdecp2 cdecp3 cdecp4 cdecp5 cdecp6 cdecp7 cheap-predicable-cpsr clrbhb cortex-a510 cortex-a710 \
    cortex-a78 cortex-a78ae cortex-x1 cortex-x1c crc dfb disable-postra-scheduler dont-widen-vmovs dsp expand-fp-mlx \
    exynos fix-cmse-cve-2021-35465 fix-cortex-a57-aes-1742098 fpao fpregs16 fpregs64 fuse-aes fuse-literals \
    harden-sls-nocomdat hwdiv-arm iwmmxt iwmmxt2 krait kryo lob loop-align m3 m55 m7 m85 mclass mp muxed-units \
    mve1beat mve2beat mve4beat neon-fpmovs neonfp neoverse-v1 no-branch-predictor no-bti-at-return-twice \
    no-neg-immediates noarm nonpipelined-vfp pacbti perfmon prefer-ishst prefer-vmovsr prof-unpr r4 r5 r52 r52plus \
    r7 ras rclass ret-addr-stack sb slow-fp-brcc slow-load-D-subreg slow-odd-reg slow-vdup32 slow-vgetlni32 \
    slowfpvfmx slowfpvmlx splat-vfp-neon swift thumb-mode trustzone use-mipipeliner use-misched v7clrex v8 v8.1a \
    v8.1m.main v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v8m v8m.main v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a \
    v9.7a v9a virtualization vldn-align vmlx-forwarding vmlx-hazards wide-stride-vfp xscale zcz";

#[cfg(test)]
mod tests {
    #[test]
    fn the_tables_name_only_what_they_list() {
        assert_eq!(super::DESCRIPTION.defect(), None);
    }
}
