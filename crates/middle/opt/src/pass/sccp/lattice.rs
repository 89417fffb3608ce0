//! The lattice of sparse conditional constant propagation: unknown, a constant, a range, or overdefined.

use bezoar_ir::{Constant, Context, Type, Value};

use crate::analysis::known_bits::KnownBits;

/// How often a range may grow before it is given up.
const MAX_WIDENINGS: u8 = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LatticeValue {
    /// No value has arrived yet.
    #[default]
    Unknown,
    /// Never undef or poison itself. The value will be replaced by it, so that it stays true.
    Constant(Constant),
    /// It holds of each value but poison. Only one that `is_defined` keeps it through a `freeze`.
    Range {
        known: KnownBits,
        is_defined: bool,
    },
    Overdefined,
}

impl LatticeValue {
    pub fn of_constant(context: &Context, constant: Constant) -> Self {
        if context.is_undef_or_poison(constant) { Self::Overdefined } else { Self::Constant(constant) }
    }

    pub fn of_known(context: &Context, known: KnownBits, is_defined: bool) -> Self {
        match known.as_constant() {
            Some(bits) => Self::Constant(context.int(Type::int(known.width), bits as i64)),
            None if known.is_unknown() && !is_defined => Self::Overdefined,
            None => Self::Range { known, is_defined },
        }
    }

    /// `None` unless `ty` is an integer of up to 64 bits.
    pub fn known(self, context: &Context, ty: Type) -> Option<KnownBits> {
        let width = ty.int_width().filter(|&width| width <= 64)?;
        Some(match self {
            Self::Range { known, .. } => known,
            Self::Constant(constant) if let Some(bits) = context.as_u64(constant) => KnownBits::constant(width, bits),
            _ => KnownBits::unknown(width),
        })
    }

    pub fn is_defined(self, context: &Context) -> bool {
        match self {
            Self::Constant(constant) => context.as_int(constant).is_some(),
            _ => matches!(self, Self::Range { is_defined: true, .. }),
        }
    }

    pub fn value(self) -> Option<Value> {
        if let Self::Constant(constant) = self { Some(constant.into()) } else { None }
    }

    pub fn join(self, other: Self, context: &Context, ty: Type) -> Self {
        match (self, other) {
            (Self::Unknown, only) | (only, Self::Unknown) => only,
            _ if self == other => self,
            _ => match self.known(context, ty).zip(other.known(context, ty)) {
                Some((first, second)) => {
                    Self::of_known(context, first.union(&second), self.is_defined(context) && other.is_defined(context))
                }
                None => Self::Overdefined,
            },
        }
    }
}

/// A lattice value that only moves towards overdefined. Widening bounds the number of steps.
#[derive(Clone, Copy, Default)]
pub struct LatticeCell {
    pub fact: LatticeValue,
    widenings: u8,
}

impl LatticeCell {
    /// Says whether it changed.
    pub fn merge_in(&mut self, more: LatticeValue, context: &Context, ty: Type) -> bool {
        let grown = self.fact.join(more, context, ty);
        if grown == self.fact {
            return false;
        }
        self.widenings += 1;
        self.fact = if self.widenings > MAX_WIDENINGS { LatticeValue::Overdefined } else { grown };
        true
    }
}
