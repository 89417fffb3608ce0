//! The arguments of an intrinsic that have to be constants, and the masking and rounding that its arguments ask for.

use bezoar_ir::{Error, Result};

use super::Call;
use crate::Features;
use crate::asm::Rounding;
use crate::intrinsics::{Immediate, Role, Slot};
use crate::machine_op::Evex;
use crate::registers::K1;
use crate::select::prelude::*;

/// The bits of a rounding argument, besides the two lowest for a mode.
const CURRENT_MODE: u64 = 4;
const NO_EXCEPTIONS: u64 = 8;
const MODES: [Rounding; 4] = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];
/// How many comparisons of floats there are before AVX.
const SSE_PREDICATES: u64 = 8;

impl Selector<'_> {
    /// Checks all constants, before any instruction is pushed.
    pub(super) fn controls(&self, call: &Call) -> Result<Evex> {
        let mut evex = Evex { encoding: call.entry.encoding(), ..Evex::NONE };
        for (index, &(slot, value)) in call.arguments.iter().enumerate() {
            match slot.role {
                Role::Mask { zeroing } if !self.needs_no_mask(call, slot, value) => {
                    let merged = call.argument(|role| matches!(role, Role::Merge));
                    let is_blank = |value| self.context.is_zero(value) || self.context.is_undef_or_poison(value);
                    (evex.mask, evex.zeroing) = (Some(K1), zeroing || merged.is_some_and(|(_, it)| is_blank(it)));
                }
                Role::Immediate(_) | Role::Scale | Role::Rounding | Role::Exceptions => {
                    let rounding = self.check_constant(call, slot.role, value).map_err(|wanted| {
                        Error::unplaced(format!("argument {} of `@{}` must be {wanted}", index + 1, call.entry.name()))
                    })?;
                    evex.rounding = evex.rounding.or(rounding);
                }
                _ => {}
            }
        }
        Ok(evex)
    }

    /// A gather or scatter always has a mask.
    fn needs_no_mask(&self, call: &Call, slot: Slot, mask: Value) -> bool {
        let is_full = self.bits(mask).is_some_and(|bits| bits.trailing_ones() >= call.entry.bits(slot.shape));
        is_full && !call.has(|role| matches!(role, Role::Indices))
    }

    /// The rounding that the constant asks for, or else what it should have been.
    fn check_constant(&self, call: &Call, role: Role, value: Value) -> Result<Option<Rounding>, &'static str> {
        let number = self.context.as_u64(value).ok_or("a constant number")?;
        match role {
            Role::Scale if !matches!(number, 1 | 2 | 4 | 8) => Err("1, 2, 4 or 8"),
            Role::Rounding | Role::Exceptions if number == CURRENT_MODE => Ok(None),
            Role::Rounding if !call.entry.can_round() => Err("4"),
            Role::Rounding if number & !3 == NO_EXCEPTIONS => Ok(Some(MODES[number as usize & 3])),
            Role::Rounding => Err("4, or from 8 to 11"),
            Role::Exceptions if number & !CURRENT_MODE == NO_EXCEPTIONS => Ok(Some(Rounding::Current)),
            Role::Exceptions => Err("4, 8 or 12"),
            Role::Immediate(Immediate::HalfRounding) if number & NO_EXCEPTIONS != 0 => Ok(Some(Rounding::Current)),
            Role::Immediate(Immediate::Predicate)
                if number >= SSE_PREDICATES && !self.features.contains(Features::AVX) =>
            {
                Err("below 8 without the feature `avx`")
            }
            _ => Ok(None),
        }
    }
}
