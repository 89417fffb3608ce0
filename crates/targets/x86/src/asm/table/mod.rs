//! The table of instructions, which the build script compiles from the crate's `instructions` folder.

pub(crate) mod form;

use std::fmt;

use form::{Form, Role};

use crate::asm::Condition;

// Defines `Mnemonic`, `Mnemonic::PLAIN`, `Mnemonic::with_vex`, `NAMES`, `STARTS` and `FORM_COUNT`.
include!(concat!(env!("OUT_DIR"), "/mnemonics.rs"));

/// Thousands of forms would take the compiler seconds to read as source text.
const FORM_BYTES: &[u8; size_of::<[Form; FORM_COUNT]>()] = include_bytes!(concat!(env!("OUT_DIR"), "/forms"));

// SAFETY: the build script has written the fields of `Form` in their order and in the target's byte order. The compiler
// checks the size, and that each `Role` is valid.
static FORMS: [Form; FORM_COUNT] = unsafe { std::mem::transmute(*FORM_BYTES) };

impl Mnemonic {
    #[inline]
    fn row(self) -> usize {
        // SAFETY: an enum with `repr(u16)` starts with its discriminant, as a `u16`.
        usize::from(unsafe { *std::ptr::from_ref(&self).cast::<u16>() })
    }

    #[inline]
    pub(crate) fn forms(self) -> &'static [Form] {
        let row = self.row();
        &FORMS[STARTS[row].0.into()..STARTS[row + 1].0.into()]
    }

    /// The name in Intel syntax, without any condition.
    pub(crate) fn stem(self) -> &'static str {
        let row = self.row();
        &NAMES[STARTS[row].1.into()..STARTS[row + 1].1.into()]
    }

    #[inline]
    pub fn condition(self) -> Option<Condition> {
        match self {
            Self::Jcc(condition) | Self::Setcc(condition) | Self::Cmovcc(condition) => Some(condition),
            _ => None,
        }
    }

    /// All that test `condition`.
    pub fn testing(condition: Condition) -> impl Iterator<Item = Self> {
        [Self::Jcc(condition), Self::Setcc(condition), Self::Cmovcc(condition)].into_iter()
    }

    /// Whether the VEX twin of this SSE instruction takes, as its second operand, the source that the destination
    /// stands for here. `movss` and `movsd` do so only between registers, and `movlps` and its like only to load.
    pub fn takes_extra_source(self) -> bool {
        self.with_vex().is_some_and(|twin| twin.forms()[0].roles.contains(&Role::Vvvv))
    }
}

impl Form {
    pub fn suffix(&self) -> &str {
        str::from_utf8(&self.suffix).expect("suffixes are ASCII").trim_end_matches('\0')
    }

    /// How many lanes a broadcast fills. The form must be able to broadcast.
    pub fn broadcast_lanes(&self) -> u8 {
        self.displacement_scale / self.broadcast_lane
    }
}

impl fmt::Display for Mnemonic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.stem(), self.condition().map_or("", Condition::name))
    }
}

impl fmt::Debug for Mnemonic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
