//! What the triple says about the system, and what the processor can do.

use bezoar_codegen::Options;
use bezoar_ir::{Attributes, Error, Result};

use crate::features;

#[derive(Clone, Copy)]
pub struct Platform {
    pub is_apple: bool,
    /// Whether floats are passed in their own registers.
    pub is_hard_float: bool,
    /// Cortex-M, which has no exclusive access to pairs and no thread register.
    pub is_microcontroller: bool,
    pub has_signal_processing: bool,
    /// Whether the triple names the plain EABI, and no system's variant of it.
    pub is_plain_eabi: bool,
    divides: bool,
    has_neon: bool,
    /// Whether the system is known to keep the thread pointer in its register.
    has_thread_register: bool,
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
            is_hard_float: system.split('-').any(|part| part.ends_with("hf")),
            is_microcontroller,
            has_signal_processing: variant != "m",
            is_plain_eabi: system.split('-').any(|part| matches!(part, "eabi" | "eabihf")),
            divides,
            has_neon: !is_microcontroller && (is_apple || matches!(variant, "neon" | "ve")),
            has_thread_register: !is_microcontroller && (is_apple || system.contains("linux")),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    None,
    Single,
    Double,
}

/// The versions of the floating-point unit. The third adds immediates, the fourth `vfma` and the fifth `vrint`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FloatUnit {
    V2,
    V3,
    V4,
    V5,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadPointer {
    /// `__aeabi_read_tp`
    Routine,
    /// With the number that `mrc` knows it by.
    Register(u8),
}

impl ThreadPointer {
    /// The one that user code can only read.
    pub const USUAL: Self = Self::Register(3);
}

#[derive(Clone, Copy)]
pub struct Cpu {
    pub platform: Platform,
    pub divides: bool,
    /// What the floating-point unit computes in. One for single precision can still move doubles.
    pub precision: Precision,
    pub float_unit: FloatUnit,
    pub is_soft_float: bool,
    /// We use none of its instructions, but it decides how vectors are passed.
    pub has_neon: bool,
    pub misaligned_access: bool,
    pub keeps_r9: bool,
    pub thread_pointer: ThreadPointer,
}

/// Each with whether it divides, and its floating-point unit.
type Processor = (&'static str, bool, Precision, FloatUnit);

const PROCESSORS: [Processor; 14] = [
    ("cortex-m3", true, Precision::None, FloatUnit::V2),
    ("cortex-m4", true, Precision::Single, FloatUnit::V4),
    ("cortex-m7", true, Precision::Double, FloatUnit::V5),
    ("cortex-m33", true, Precision::Single, FloatUnit::V5),
    ("cortex-a5", false, Precision::Double, FloatUnit::V4),
    ("cortex-a7", true, Precision::Double, FloatUnit::V4),
    ("cortex-a8", false, Precision::Double, FloatUnit::V3),
    ("cortex-a9", false, Precision::Double, FloatUnit::V3),
    ("cortex-a12", true, Precision::Double, FloatUnit::V4),
    ("cortex-a15", true, Precision::Double, FloatUnit::V4),
    ("cortex-a17", true, Precision::Double, FloatUnit::V4),
    ("cortex-a53", true, Precision::Double, FloatUnit::V5),
    ("cortex-a72", true, Precision::Double, FloatUnit::V5),
    ("swift", true, Precision::Double, FloatUnit::V4),
];

/// `None` for the triple's baseline.
fn processor(platform: Platform, name: &str) -> Result<Option<Processor>> {
    if matches!(name, "" | "generic") {
        return Ok(None);
    }
    let Some(&processor) = PROCESSORS.iter().find(|known| known.0 == name) else {
        return Err(Error::unplaced(format!("the ARMv7 processor `{name}` is not known"))
            .with_help("leave out `-mcpu`, and name its features with `-mattr`"));
    };
    match (name.starts_with("cortex-m"), platform.is_microcontroller) {
        (true, false) => {
            Err(Error::unplaced(format!("`{name}` needs a triple that starts with `thumbv7m` or `thumbv7em`")))
        }
        (false, true) => Err(Error::unplaced(format!("`{name}` needs a triple that is not for Cortex-M"))),
        _ => Ok(Some(processor)),
    }
}

impl Cpu {
    fn baseline(platform: Platform) -> Self {
        let (precision, float_unit) = match (platform.is_hard_float || platform.is_apple, platform.is_microcontroller) {
            (false, _) => (Precision::None, FloatUnit::V2),
            (true, true) => (Precision::Single, FloatUnit::V4),
            (true, false) => (Precision::Double, FloatUnit::V3),
        };
        Self {
            platform,
            divides: platform.divides,
            precision,
            float_unit,
            is_soft_float: false,
            has_neon: platform.has_neon,
            misaligned_access: true,
            keeps_r9: false,
            thread_pointer: if platform.has_thread_register { ThreadPointer::USUAL } else { ThreadPointer::Routine },
        }
    }

    /// The function's own processor goes before the options'. `unknown` is told of the names that are no features.
    pub fn new(
        platform: Platform,
        options: &Options,
        attributes: &Attributes,
        unknown: &mut dyn FnMut(&str),
    ) -> Result<Self> {
        let mut cpu = Self::baseline(platform);
        let own = String::from_utf8_lossy(attributes.string("target-cpu").unwrap_or_default());
        if let Some((_, divides, precision, unit)) = processor(platform, &own)?.or(processor(platform, &options.cpu)?) {
            (cpu.divides, cpu.precision, cpu.float_unit) = (divides, precision, unit);
            cpu.has_neon = !platform.is_microcontroller;
        }
        for feature in features::stated(attributes, options) {
            if !cpu.apply(feature)? {
                unknown(feature);
            }
        }
        if cpu.is_soft_float || attributes.string("use-soft-float") == Some(b"true") {
            cpu.precision = Precision::None;
        }
        cpu.has_neon &= cpu.precision == Precision::Double;
        if platform.is_hard_float && cpu.precision == Precision::None {
            return Err(Error::unplaced("the triple passes floats in registers, which this processor does not have"));
        }
        Ok(cpu)
    }
}
