//! What a function's attributes add to its entry and its exits: hardening, and no-ops for tracers and live patching.

use std::ops::Range;

use crate::asm::X86;
use bezoar_asm::{Section, SectionFlags, Unit};
use bezoar_codegen::registers::RegisterSet;
use bezoar_ir::{AttributeKind, Attributes, Error, Result};

use crate::Features;
use crate::convention::SYSTEM_V;
use crate::registers::{ALL, GENERAL};
use crate::settings::Settings;

/// The most bytes that a function may ask to have for patching.
const MAX_PATCH_BYTES: u32 = u16::MAX as u32;

pub struct Hardening {
    pub features: Features,
    /// Whether an indirect call may go to the function's entry, where branches are tracked.
    pub marks_entry: bool,
    /// The no-ops before and after the entry.
    pub patch_bytes: [u32; 2],
    /// The section that lists where they are, if it is not the usual one.
    pub patch_section: Option<Box<[u8]>>,
    pub calls_fentry: bool,
    pub returns_by_thunk: bool,
    /// The registers that hold zero on the way out, unless they carry something.
    pub zeroed: RegisterSet,
    /// How many of the x87's registers do.
    pub zeroed_x87: usize,
    /// The mask registers that do, and the vector registers after the first 16.
    pub zeroed_masks: Range<u8>,
    pub zeroed_high_vectors: Range<u8>,
}

/// What a function does with the registers, for `zero-call-used-regs`.
pub struct Usage {
    pub used: RegisterSet,
    pub preserved: RegisterSet,
    pub uses_x87: bool,
    pub x87_results: usize,
}

impl Hardening {
    pub fn of(
        attributes: &Attributes,
        settings: &Settings,
        features: Features,
        usage: impl FnOnce() -> Usage,
    ) -> Result<Self> {
        let choice = attributes.string("zero-call-used-regs");
        let (zeroed_masks, zeroed_high_vectors) = match choice {
            Some(b"all") if features.contains(Features::AVX512) => (0..8, 16..32),
            // Any machine instruction may use `k1` and `k2`.
            Some(b"used") if features.contains(Features::AVX512) => (1..3, 0..0),
            _ => (0..0, 0..0),
        };
        let (zeroed, zeroed_x87) = match choice {
            None | Some(b"skip") => (RegisterSet::EMPTY, 0),
            Some(choice) => zeroed(choice, &usage())?,
        };
        let patch_bytes = |key| number(attributes, key, MAX_PATCH_BYTES).map(Option::unwrap_or_default);
        Ok(Self {
            features,
            marks_entry: settings.tracks_branches && !attributes.has(AttributeKind::NoCfCheck),
            patch_bytes: [patch_bytes("patchable-function-prefix")?, patch_bytes("patchable-function-entry")?],
            patch_section: attributes.string("patchable-function-entry-section").map(Box::from),
            calls_fentry: attributes.string("fentry-call") == Some(b"true"),
            returns_by_thunk: attributes.has(AttributeKind::FnRetThunkExtern),
            zeroed,
            zeroed_x87,
            zeroed_masks,
            zeroed_high_vectors,
        })
    }
}

/// The value of a string attribute that is a number.
pub fn number(attributes: &Attributes, key: &str, most: u32) -> Result<Option<u32>> {
    let Some(text) = attributes.string(key) else { return Ok(None) };
    match str::from_utf8(text).ok().and_then(|text| text.parse().ok()) {
        Some(number) if number <= most => Ok(Some(number)),
        _ => Err(Error::unplaced(format!("the attribute `{key}` must be a number up to {most}"))),
    }
}

/// `choice` is `used` or `all`, and then words that narrow it down.
fn zeroed(choice: &[u8], usage: &Usage) -> Result<(RegisterSet, usize)> {
    const X87_REGISTERS: usize = 8;
    let unknown = || Error::unplaced(format!("`zero-call-used-regs` has no choice `{}`", choice.escape_ascii()));
    let (registers, with_x87, rest) = match choice {
        [b'u', b's', b'e', b'd', rest @ ..] => (usage.used, usage.uses_x87, rest),
        [b'a', b'l', b'l', rest @ ..] => (ALL, true, rest),
        _ => return Err(unknown()),
    };
    let arguments = RegisterSet::of(SYSTEM_V.arguments.integer) | RegisterSet::of(SYSTEM_V.arguments.float);
    let among = match rest {
        b"" => ALL,
        b"-gpr" => GENERAL,
        b"-arg" => arguments,
        b"-gpr-arg" => GENERAL & arguments,
        _ => return Err(unknown()),
    };
    let x87 = if with_x87 && rest.is_empty() { X87_REGISTERS - usage.x87_results } else { 0 };
    Ok(((registers & among) - usage.preserved, x87))
}

/// Tells the linker which defences the code is fit for. A program gets those that all of its objects name.
pub fn write_property_note(settings: &Settings, unit: &mut Unit<X86>) {
    const NT_GNU_PROPERTY_TYPE_0: u64 = 5;
    const GNU_PROPERTY_X86_FEATURE_1_AND: u64 = 0xc000_0002;
    let features = u64::from(settings.tracks_branches) | u64::from(settings.has_shadow_stack) << 1;
    if features == 0 {
        return;
    }
    let (owner, property) = (b"GNU\0", [GNU_PROPERTY_X86_FEATURE_1_AND, 4, features, 0]);
    unit.section(&Section { flags: SectionFlags::ALLOC, ..Section::named(b".note.gnu.property") });
    unit.align(8);
    for word in [owner.len() as u64, 4 * property.len() as u64, NT_GNU_PROPERTY_TYPE_0] {
        unit.integer(4, word);
    }
    unit.bytes(owner);
    property.into_iter().for_each(|word| unit.integer(4, word));
}
