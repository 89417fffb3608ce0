//! What the triple says about the system, and what the processor can do.

use bezoar_ir::{Error, Result};
use bezoar_target::FeatureSet;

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
    /// What a processor is taken to have if none is named.
    pub implies_division: bool,
    pub implies_neon: bool,
    /// Whether the system is known to keep the thread pointer in its register.
    pub has_thread_register: bool,
}

impl Platform {
    /// `None` unless the triple is one of this target's.
    pub fn of(triple: &str) -> Option<Self> {
        let (architecture, system) = triple.split_once('-').unwrap_or((triple, ""));
        let variant = architecture.strip_prefix("thumbv7").or(architecture.strip_prefix("armv7"))?;
        let is_apple = system.contains("ios") || system.contains("darwin");
        if !["", "a", "l", "neon", "ve", "s", "m", "em"].contains(&variant) {
            return None;
        }
        // These have other object files or calling conventions.
        if system.contains("windows") || (system.contains("apple") && !is_apple) {
            return None;
        }
        let is_microcontroller = variant.ends_with('m');
        let is_hard_float = bezoar_ir::system_parts(triple).any(|part| part.ends_with("hf"));
        Some(Self {
            is_apple,
            is_hard_float,
            is_microcontroller,
            has_signal_processing: variant != "m",
            is_plain_eabi: bezoar_ir::system_parts(triple).any(|part| matches!(part, "eabi" | "eabihf")),
            implies_division: is_microcontroller || matches!(variant, "ve" | "s"),
            implies_neon: !is_microcontroller && (is_apple || variant == "ve" || (variant == "neon" && is_hard_float)),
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

/// What code generation keeps of a subtarget.
#[derive(Clone, Copy)]
pub struct Cpu {
    pub platform: Platform,
    pub divides: bool,
    /// What the floating-point unit computes in. One for single precision can still move doubles.
    pub precision: Precision,
    pub float_unit: FloatUnit,
    /// We use none of its instructions, but it decides how vectors are passed.
    pub has_neon: bool,
    pub misaligned_access: bool,
    pub keeps_r9: bool,
    pub thread_pointer: ThreadPointer,
}

/// The newest first.
const FLOAT_UNITS: [(&str, FloatUnit); 3] =
    [("fp-armv8d16sp", FloatUnit::V5), ("vfp4d16sp", FloatUnit::V4), ("vfp3d16sp", FloatUnit::V3)];

const THREAD_REGISTERS: [(&str, u8); 3] = [("read-tp-tpidrurw", 2), ("read-tp-tpidruro", 3), ("read-tp-tpidrprw", 4)];

impl Cpu {
    pub fn new(platform: Platform, processor: Option<&str>, features: &FeatureSet) -> Result<Self> {
        if let Some(name) = processor {
            check_profile(platform, name)?;
        }
        let precision = if features.has("soft-float") || !features.has("vfp2sp") {
            Precision::None
        } else if features.has("fp64") {
            Precision::Double
        } else {
            Precision::Single
        };
        if platform.is_hard_float && precision == Precision::None {
            return Err(Error::unplaced("the triple passes floats in registers, which this processor does not have"));
        }
        let float_unit = FLOAT_UNITS.into_iter().find(|(name, _)| features.has(name));
        let thread_register = THREAD_REGISTERS.into_iter().find(|(name, _)| features.has(name));
        Ok(Self {
            platform,
            divides: features.has("hwdiv"),
            precision,
            float_unit: float_unit.map_or(FloatUnit::V2, |(_, unit)| unit),
            has_neon: features.has("neon") && precision == Precision::Double,
            misaligned_access: !features.has("strict-align"),
            keeps_r9: features.has("reserve-r9"),
            thread_pointer: thread_register
                .map_or(ThreadPointer::Routine, |(_, number)| ThreadPointer::Register(number)),
        })
    }
}

/// The processor and the triple have to agree on whether this is a Cortex-M.
fn check_profile(platform: Platform, name: &str) -> Result<()> {
    let wanted = match (name.starts_with("cortex-m"), platform.is_microcontroller) {
        (true, false) => "starts with `thumbv7m` or `thumbv7em`",
        (false, true) => "is not for Cortex-M",
        _ => return Ok(()),
    };
    Err(Error::unplaced(format!("`{name}` needs a triple that {wanted}")))
}
