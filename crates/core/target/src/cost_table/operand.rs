//! What the cost of an operation depends on, besides its type.

use bezoar_ir::{Context, Value};

use crate::Bounds;

/// What is known of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Any,
    /// The same in each lane.
    Uniform,
    /// This integer in each lane.
    Constant(i64),
    /// Another constant.
    Constants,
    /// Integers within these bounds. That matters for the factors of a product.
    Within(Bounds),
}

impl Operand {
    /// What `value` is known to be from being a constant.
    pub fn of(context: &Context, value: Value) -> Self {
        match crate::uniform_int(context, value).and_then(|int| int.to_i64()) {
            Some(number) => Self::Constant(number),
            None if value.as_constant().is_some() => Self::Constants,
            None => Self::Any,
        }
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Uniform | Self::Constant(_))
    }

    pub fn is_power_of_two(self) -> bool {
        matches!(self, Self::Constant(number) if number.unsigned_abs().is_power_of_two())
    }

    pub fn bounds(self) -> Bounds {
        match self {
            Self::Constant(number) => Bounds::only(number.into()),
            Self::Within(bounds) => bounds,
            _ => Bounds::ANY,
        }
    }
}
