//! What the triple says about the system, and what the processor can do.

use bezoar_codegen::Options;
use bezoar_ir::{Attributes, Error, Result};

#[derive(Clone, Copy)]
pub struct Platform {
    pub is_apple: bool,
    /// Whether floats are passed in their own registers.
    pub is_hard_float: bool,
    /// Cortex-M, which has no exclusive access to pairs and no thread register.
    pub is_microcontroller: bool,
    pub has_signal_processing: bool,
    divides: bool,
}

impl Platform {
    /// `None` unless the triple is one of this target's.
    pub fn of(triple: &str) -> Option<Self> {
        let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
        let variant = architecture.strip_prefix("thumbv7").or(architecture.strip_prefix("armv7"))?;
        let is_apple = system.contains("ios") || system.contains("darwin");
        let is_known = ["", "a", "l", "neon", "ve", "s", "m", "em"].contains(&variant)
            && (is_apple || !system.contains("apple"))
            && !system.contains("windows");
        let is_microcontroller = variant.ends_with('m');
        let divides = is_microcontroller || matches!(variant, "ve" | "s");
        is_known.then_some(Self {
            is_apple,
            is_hard_float: system.ends_with("hf"),
            is_microcontroller,
            has_signal_processing: variant != "m",
            divides,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    None,
    Single,
    Double,
}

#[derive(Clone, Copy)]
pub struct Cpu {
    pub platform: Platform,
    pub divides: bool,
    /// What the floating-point unit computes in. One for single precision can still move doubles.
    pub precision: Precision,
    pub fuses: bool,
    /// We use none of its instructions, but it decides how vectors are passed.
    pub has_neon: bool,
    pub misaligned_access: bool,
    pub keeps_r9: bool,
}

/// Each processor with whether it divides, and its floating-point unit. Those that divide also fuse.
const PROCESSORS: [(&str, bool, Precision); 14] = [
    ("cortex-m3", true, Precision::None),
    ("cortex-m4", true, Precision::Single),
    ("cortex-m7", true, Precision::Double),
    ("cortex-m33", true, Precision::Single),
    ("cortex-a5", false, Precision::Double),
    ("cortex-a7", true, Precision::Double),
    ("cortex-a8", false, Precision::Double),
    ("cortex-a9", false, Precision::Double),
    ("cortex-a12", true, Precision::Double),
    ("cortex-a15", true, Precision::Double),
    ("cortex-a17", true, Precision::Double),
    ("cortex-a53", true, Precision::Double),
    ("cortex-a72", true, Precision::Double),
    ("swift", true, Precision::Double),
];

impl Cpu {
    /// What the function says goes before the options.
    pub fn new(platform: Platform, options: &Options, attributes: &Attributes) -> Result<Self> {
        let stated = |key| attributes.string(key).map(String::from_utf8_lossy);
        let precision = match (platform.is_hard_float || platform.is_apple, platform.is_microcontroller) {
            (false, _) => Precision::None,
            (true, true) => Precision::Single,
            (true, false) => Precision::Double,
        };
        let fuses = platform.is_microcontroller;
        let mut cpu = Self {
            platform,
            divides: platform.divides,
            precision,
            fuses,
            has_neon: !platform.is_microcontroller,
            misaligned_access: true,
            keeps_r9: false,
        };
        match &*stated("target-cpu").filter(|name| name != "generic").unwrap_or(options.cpu.as_str().into()) {
            "" | "generic" => {}
            name if name.starts_with("cortex-m") && !platform.is_microcontroller => {
                return Err(Error::unplaced(format!(
                    "`{name}` needs a triple that starts with `thumbv7m` or `thumbv7em`"
                )));
            }
            name => {
                let unknown = || {
                    Error::unplaced(format!("there is no ARMv7 processor `{name}`"))
                        .with_help("leave out `-mcpu`, and name its features with `-mattr`")
                };
                let &(_, divides, precision) = PROCESSORS.iter().find(|known| known.0 == name).ok_or_else(unknown)?;
                (cpu.divides, cpu.fuses, cpu.precision) = (divides, divides, precision);
            }
        }
        let own = stated("target-features").unwrap_or_default();
        options.features.split(',').chain(own.split(',')).try_for_each(|feature| cpu.apply(feature))?;
        if stated("use-soft-float").is_some_and(|value| value == "true") {
            cpu.precision = Precision::None;
        }
        cpu.has_neon &= cpu.precision == Precision::Double;
        if platform.is_hard_float && cpu.precision == Precision::None {
            return Err(Error::unplaced("the triple passes floats in registers, which this processor does not have"));
        }
        Ok(cpu)
    }

    /// A feature that is not named here only adds what we do not use.
    fn apply(&mut self, feature: &str) -> Result<()> {
        let (is_on, name) = (!feature.starts_with('-'), feature.trim_start_matches(['+', '-']));
        match (is_on, name) {
            (_, "hwdiv") => self.divides = is_on,
            (_, "strict-align") => self.misaligned_access = !is_on,
            (_, "reserve-r9") => self.keeps_r9 = is_on,
            (true, "execute-only" | "long-calls" | "rwpi" | "ropi") => {
                return Err(Error::unplaced(format!("the feature `{name}` is not supported on ARM")));
            }
            (true, "soft-float") | (false, "vfp2sp" | "fpregs") => self.precision = Precision::None,
            (false, "vfp2" | "fp64") => self.precision = self.precision.min(Precision::Single),
            (false, "neon" | "d32" | "vfp3") => self.has_neon = false,
            (false, "vfp4d16sp") => self.fuses = false,
            (true, _) if ["vfp", "fp-armv8", "neon"].iter().any(|stem| name.starts_with(stem)) => {
                self.precision =
                    self.precision.max(if name.ends_with("sp") { Precision::Single } else { Precision::Double });
                self.has_neon |= name == "neon";
                self.fuses |= name.starts_with("vfp4") || name.starts_with("fp-armv8");
            }
            _ => {}
        }
        Ok(())
    }
}
