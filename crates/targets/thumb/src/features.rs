//! What each of LLVM's names for a feature means for the code.

use std::collections::hash_map::Entry;

use bezoar_codegen::Options;
use bezoar_ir::{AttributeSet, Attributes, Error, Linkage, Module, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cpu::{Cpu, FloatUnit, Platform, Precision, ThreadPointer};

/// These would take something from the code, add a defence to it or change how values are passed.
const UNSUPPORTED: &str = "aapcs-frame-chain bf16 big-endian-instructions execute-only fp16fml fullfp16 \
    harden-sls-blr harden-sls-retbr long-calls mve mve.fp no-movt ropi rwpi";

/// The code cannot do without these.
const NEEDED: &str = "db thumb2 v4t v5t v5te v6 v6k v6m v6t2 v7";

/// The other names. They add instructions that we do not use, or choose among those that give the same result.
const HARMLESS: &str = "32bit 8msecext a12 a15 a17 a32 a35 a5 a53 a55 a57 a7 a72 a73 a75 a76 a77 a78c a8 a9 \
    aclass acquire-release armv4 armv4t armv5t armv5te armv5tej armv6 armv6-m armv6j armv6k armv6kz armv6s-m \
    armv6t2 armv7-a armv7-m armv7-r armv7e-m armv7k armv7s armv7ve armv8-a armv8-m.base armv8-m.main armv8-r \
    armv8.1-a armv8.1-m.main armv8.2-a armv8.3-a armv8.4-a armv8.5-a armv8.6-a armv8.7-a armv8.8-a armv8.9-a \
    armv9-a armv9.1-a armv9.2-a armv9.3-a armv9.4-a armv9.5-a armv9.6-a armv9.7-a atomics-32 avoid-movs-shop \
    avoid-muls avoid-partial-cpsr branch-align-64 cde cdecp0 cdecp1 cdecp2 cdecp3 cdecp4 cdecp5 cdecp6 cdecp7 \
    cheap-predicable-cpsr clrbhb cortex-a510 cortex-a710 cortex-a78 cortex-a78ae cortex-x1 cortex-x1c crc dfb \
    disable-postra-scheduler dont-widen-vmovs dsp expand-fp-mlx exynos fix-cmse-cve-2021-35465 \
    fix-cortex-a57-aes-1742098 fpao fpregs16 fpregs64 fuse-aes fuse-literals harden-sls-nocomdat hwdiv-arm iwmmxt \
    iwmmxt2 krait kryo lob loop-align m3 m55 m7 m85 mclass mp muxed-units mve1beat mve2beat mve4beat neon-fpmovs \
    neonfp neoverse-v1 no-branch-predictor no-bti-at-return-twice no-neg-immediates noarm nonpipelined-vfp pacbti \
    perfmon prefer-ishst prefer-vmovsr prof-unpr r4 r5 r52 r52plus r7 ras rclass ret-addr-stack sb slow-fp-brcc \
    slow-load-D-subreg slow-odd-reg slow-vdup32 slow-vgetlni32 slowfpvfmx slowfpvmlx splat-vfp-neon swift \
    thumb-mode trustzone use-mipipeliner use-misched v7clrex v8 v8.1a v8.1m.main v8.2a v8.3a v8.4a v8.5a v8.6a \
    v8.7a v8.8a v8.9a v8m v8m.main v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a v9a virtualization vldn-align \
    vmlx-forwarding vmlx-hazards wide-stride-vfp xscale zcz";

/// What each floating-point unit is called. With `sp` at the end it lacks doubles, and with `d16` half its registers.
const FLOAT_UNITS: [(&str, FloatUnit); 4] =
    [("vfp2", FloatUnit::V2), ("vfp3", FloatUnit::V3), ("vfp4", FloatUnit::V4), ("fp-armv8", FloatUnit::V5)];

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// As in `llc`, the options have the last word.
pub fn stated<'a>(attributes: &'a Attributes, options: &'a Options) -> impl Iterator<Item = &'a str> {
    let own = attributes.string("target-features").and_then(|list| str::from_utf8(list).ok()).unwrap_or_default();
    own.split(',').chain(options.features.split(',')).map(str::trim).filter(|feature| !feature.is_empty())
}

/// The processor that each function is compiled for, by its attributes.
pub fn survey(module: &Module, platform: Platform, options: &Options) -> Result<FxHashMap<AttributeSet, Cpu>> {
    let (context, mut cpus, mut reported) = (&module.context, FxHashMap::default(), FxHashSet::default());
    for function in context.globals.in_order() {
        let data = &context.globals[function];
        if module.bodies[function].is_none() || data.linkage == Linkage::AvailableExternally {
            continue;
        }
        let set = context.attribute_list_data(context.function(function).attributes).function;
        let Entry::Vacant(entry) = cpus.entry(set) else { continue };
        let mut warn = |feature: &str| {
            if reported.insert(feature.to_owned()) {
                context.warn(Error::new(data.position, format!("ARM has no feature `{feature}`, so it is ignored")));
            }
        };
        let cpu = Cpu::new(platform, options, context.attributes(set), &mut warn);
        entry.insert(cpu.map_err(|error| error.or_at(data.position))?);
    }
    Ok(cpus)
}

impl Cpu {
    /// Takes `+name` or `-name`, and says whether it knows the name.
    pub fn apply(&mut self, feature: &str) -> Result<bool> {
        let (is_on, name) = (!feature.starts_with('-'), feature.trim_start_matches(['+', '-']));
        if is_among(if is_on { UNSUPPORTED } else { NEEDED }, name) {
            return Err(Error::unplaced(format!("the feature `{feature}` is not supported on ARM")));
        }
        match (is_on, name) {
            (_, "hwdiv") => self.divides = is_on,
            (_, "strict-align") => self.misaligned_access = !is_on,
            (_, "reserve-r9") => self.keeps_r9 = is_on,
            (_, "soft-float") => self.is_soft_float = is_on,
            (_, "read-tp-tpidrurw") => self.read_thread_pointer(ThreadPointer::Register(2), is_on),
            (_, "read-tp-tpidruro") => self.read_thread_pointer(ThreadPointer::USUAL, is_on),
            (_, "read-tp-tpidrprw") => self.read_thread_pointer(ThreadPointer::Register(4), is_on),
            (true, "neon" | "aes" | "sha2" | "crypto" | "dotprod" | "i8mm") => {
                self.add_float_unit(FloatUnit::V3, Precision::Double);
                self.has_neon = true;
            }
            (true, "fp64") if self.precision == Precision::Single => self.precision = Precision::Double,
            (false, "fpregs") => self.precision = Precision::None,
            (false, "fp64") => self.precision = self.precision.min(Precision::Single),
            (false, "fp16") => self.float_unit = self.float_unit.min(FloatUnit::V3),
            (false, "neon" | "d32") => self.has_neon = false,
            (_, "fpregs" | "fp64" | "fp16" | "d32" | "aes" | "sha2" | "crypto" | "dotprod" | "i8mm") => {}
            _ => {
                let is_listed = [HARMLESS, NEEDED, UNSUPPORTED].iter().any(|list| is_among(list, name));
                return Ok(self.apply_float_unit(name, is_on) || is_listed);
            }
        }
        Ok(true)
    }

    fn read_thread_pointer(&mut self, source: ThreadPointer, is_on: bool) {
        if is_on {
            self.thread_pointer = source;
        } else if self.thread_pointer == source {
            self.thread_pointer = ThreadPointer::Routine;
        }
    }

    fn add_float_unit(&mut self, unit: FloatUnit, precision: Precision) {
        self.float_unit = if self.precision == Precision::None { unit } else { self.float_unit.max(unit) };
        self.precision = self.precision.max(precision);
    }

    /// Taking a unit away leaves its lesser variants. NEON needs the whole of version 3.
    fn apply_float_unit(&mut self, name: &str, is_on: bool) -> bool {
        let named = FLOAT_UNITS.iter().find_map(|&(stem, unit)| Some((unit, name.strip_prefix(stem)?)));
        let Some((unit, variant @ ("" | "sp" | "d16" | "d16sp"))) = named else { return false };
        if is_on {
            self.add_float_unit(unit, if variant.ends_with("sp") { Precision::Single } else { Precision::Double });
            return true;
        }
        self.has_neon &= unit > FloatUnit::V3;
        match (unit, variant) {
            (FloatUnit::V2, "sp") => self.precision = Precision::None,
            (FloatUnit::V2, _) => self.precision = self.precision.min(Precision::Single),
            (FloatUnit::V3, "d16sp") => self.float_unit = FloatUnit::V2,
            (FloatUnit::V4, "d16sp") => self.float_unit = self.float_unit.min(FloatUnit::V3),
            (FloatUnit::V5, "d16sp") => self.float_unit = self.float_unit.min(FloatUnit::V4),
            _ => {}
        }
        true
    }
}
