//! What sparse conditional constant propagation knows of one scalar.

use bezoar_ir::{Constant, Context, Type, Value};

use crate::analysis::known::Known;

/// How often a range may grow before it is given up.
const MAX_WIDENINGS: u8 = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fact {
    /// No value has arrived yet.
    #[default]
    Unreached,
    /// Never undef or poison itself. The value will be replaced by it, so that it stays true.
    Constant(Constant),
    /// It holds of each value but poison. Only one that `is_defined` keeps it through a `freeze`.
    Range {
        known: Known,
        is_defined: bool,
    },
    Anything,
}

impl Fact {
    pub fn of_constant(context: &Context, constant: Constant) -> Self {
        if context.is_undef_or_poison(constant) { Self::Anything } else { Self::Constant(constant) }
    }

    pub fn of_known(context: &Context, known: Known, is_defined: bool) -> Self {
        match known.as_constant() {
            Some(bits) => Self::Constant(context.int(Type::int(known.width), bits as i64)),
            None if known.is_nothing() && !is_defined => Self::Anything,
            None => Self::Range { known, is_defined },
        }
    }

    /// `None` unless `ty` is an integer of up to 64 bits.
    pub fn known(self, context: &Context, ty: Type) -> Option<Known> {
        let width = ty.int_width().filter(|&width| width <= 64)?;
        Some(match self {
            Self::Range { known, .. } => known,
            Self::Constant(constant) if let Some(bits) = context.as_u64(constant) => Known::constant(width, bits),
            _ => Known::nothing(width),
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

    pub fn either(self, other: Self, context: &Context, ty: Type) -> Self {
        match (self, other) {
            (Self::Unreached, only) | (only, Self::Unreached) => only,
            _ if self == other => self,
            _ => match self.known(context, ty).zip(other.known(context, ty)) {
                Some((first, second)) => Self::of_known(
                    context,
                    first.either(&second),
                    self.is_defined(context) && other.is_defined(context),
                ),
                None => Self::Anything,
            },
        }
    }
}

/// A fact that only ever grows, and does so a bounded number of times.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub fact: Fact,
    widenings: u8,
}

impl Cell {
    /// Says whether it changed.
    pub fn grow(&mut self, more: Fact, context: &Context, ty: Type) -> bool {
        let grown = self.fact.either(more, context, ty);
        if grown == self.fact {
            return false;
        }
        self.widenings += 1;
        self.fact = if self.widenings > MAX_WIDENINGS { Fact::Anything } else { grown };
        true
    }
}
