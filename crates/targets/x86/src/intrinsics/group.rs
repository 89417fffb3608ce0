//! What the table is made of.

use bezoar_ir::Type;

use super::slot::Slot;
use crate::Features;
use crate::asm::Mnemonic;

/// What a call does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Reads,
    Writes,
    /// It depends on the processor's state, or changes it.
    System,
}

/// Intrinsics with one signature.
pub struct Group {
    pub effect: Effect,
    pub spellings: &'static [Spelling],
    pub parameters: &'static [Slot],
    pub results: &'static [Slot],
    pub rows: &'static [Row],
}

pub struct Spelling {
    pub widths: &'static [u32],
    pub features: Features,
    pub pattern: &'static str,
}

pub struct Row {
    pub mnemonic: Mnemonic,
    pub lanes: &'static [Type],
    pub stems: &'static str,
}
