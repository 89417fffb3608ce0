//! ARM build attributes (`.ARM.attributes`), by which the linker tells whether objects can be linked together.

use bezoar_asm::{Isa, Section, SectionKind, Unit};

use crate::cpu::{Cpu, FloatUnit, Precision};

const ARCHITECTURE: u8 = 6;
const PROFILE: u8 = 7;
const THUMB: u8 = 9;
const FLOATING_POINT_UNIT: u8 = 10;
const R9_USE: u8 = 14;
const SUBNORMALS: u8 = 20;
const NUMBER_MODEL: u8 = 23;
const ALIGNMENT_NEEDED: u8 = 24;
const ALIGNMENT_PRESERVED: u8 = 25;
const SINGLE_PRECISION_ONLY: u8 = 27;
const FLOAT_ARGUMENTS: u8 = 28;
const MISALIGNED_ACCESS: u8 = 34;
const DIVISION: u8 = 44;

const R9_UNUSED: u8 = 3;

pub fn write<I: Isa>(cpu: Cpu, unit: &mut Unit<I>) {
    let platform = cpu.platform;
    let is_extended = platform.is_microcontroller && platform.has_signal_processing;
    let all = [
        (ARCHITECTURE, if is_extended { 13 } else { 10 }),
        (PROFILE, if platform.is_microcontroller { b'M' } else { b'A' }),
        (THUMB, 2),
        (FLOATING_POINT_UNIT, float_unit(cpu).map_or(0, |unit| unit.0)),
        (R9_USE, if cpu.keeps_r9 { R9_UNUSED } else { 0 }),
        (SUBNORMALS, 1),
        (NUMBER_MODEL, 3),
        (ALIGNMENT_NEEDED, 1),
        (ALIGNMENT_PRESERVED, 1),
        (SINGLE_PRECISION_ONLY, (cpu.precision == Precision::Single).into()),
        (FLOAT_ARGUMENTS, platform.is_hard_float.into()),
        (MISALIGNED_ACCESS, cpu.misaligned_access.into()),
        (DIVISION, if cpu.divides && !platform.is_microcontroller { 2 } else { 0 }),
    ];
    let stated = all.into_iter().filter(|attribute| attribute.1 != 0);
    if unit.is_listing() {
        let architecture = if is_extended {
            "armv7e-m"
        } else if platform.is_microcontroller {
            "armv7-m"
        } else {
            "armv7-a"
        };
        unit.directive(&format!(".arch\t{architecture}"), None);
        allow(cpu, unit);
        stated.for_each(|(tag, value)| unit.directive(&format!(".eabi_attribute\t{tag}, {value}"), None));
        return;
    }
    // A version, then a vendor's part, and in that the part about the whole file. Each part counts its own header.
    let bytes: Vec<u8> = stated.flat_map(|(tag, value)| [tag, value]).collect();
    let size = |header: u32| (header + bytes.len() as u32).to_le_bytes();
    unit.section(&Section { kind: SectionKind::ARM_ATTRIBUTES, ..Section::named(b".ARM.attributes") });
    unit.bytes(&[&b"A"[..], &size(15), b"aeabi\0\x01", &size(5), &bytes].concat());
    unit.section(&Section::TEXT);
}

/// Tells the assembler of a listing which instructions may follow.
pub fn allow<I: Isa>(cpu: Cpu, unit: &mut Unit<I>) {
    if let Some((_, name)) = float_unit(cpu) {
        unit.directive(&format!(".fpu\t{name}"), None);
    }
    if cpu.divides && !cpu.platform.is_microcontroller {
        unit.directive(".arch_extension\tidiv", None);
    }
}

/// Its value in the attribute, and its name for the assembler.
fn float_unit(cpu: Cpu) -> Option<(u8, &'static str)> {
    Some(match (cpu.float_unit, cpu.precision) {
        (_, Precision::None) => return None,
        (FloatUnit::V2, _) => (2, "vfpv2"),
        (FloatUnit::V3, Precision::Single) => (4, "vfpv3xd"),
        (FloatUnit::V3, Precision::Double) => (4, "vfpv3-d16"),
        (FloatUnit::V4, Precision::Single) => (6, "fpv4-sp-d16"),
        (FloatUnit::V4, Precision::Double) => (6, "vfpv4-d16"),
        (FloatUnit::V5, Precision::Single) => (8, "fpv5-sp-d16"),
        (FloatUnit::V5, Precision::Double) => (8, "fpv5-d16"),
    })
}
