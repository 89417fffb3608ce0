//! Arithmetic on addresses that has to wait for layout. Each operation is an equation, which gives a label its value.

use crate::{Error, Expression, Symbol};

/// A binary operator.
pub(crate) struct Operator {
    pub mark: &'static str,
    /// What Intel's dialect may write in place of the mark.
    pub word: Option<&'static str>,
    /// How tightly it binds in GNU's dialect and in Intel's.
    pub binding: [u8; 2],
    apply: fn(i64, i64) -> Option<i64>,
}

impl Operator {
    /// How tightly `*` binds, in both dialects.
    pub const PRODUCT: u8 = 9;
    const COMPARISON: [u8; 2] = [3, 6];

    pub const ADD: Self = Self::new("+", None, [4, 8], |left, right| Some(left.wrapping_add(right)));
    pub const AND: Self = Self::new("&", Some("and"), [5, 5], |left, right| Some(left & right));
    pub const XOR: Self = Self::new("^", Some("xor"), [5, 4], |left, right| Some(left ^ right));
    pub const EQUAL: Self = Self::new("==", Some("eq"), Self::COMPARISON, |left, right| truth(left == right));

    /// Longer marks come before their prefixes.
    pub const ALL: &[Self] = &[
        Self::new("||", None, [1, 1], |left, right| Some((left != 0 || right != 0).into())),
        Self::new("&&", None, [2, 2], |left, right| Some((left != 0 && right != 0).into())),
        Self::new("<<", Some("shl"), [Self::PRODUCT, 7], |left, right| left.checked_shl(right.try_into().ok()?)),
        Self::new(">>", Some("shr"), [Self::PRODUCT, 7], |left, right| {
            Some((left as u64).checked_shr(right.try_into().ok()?)? as i64)
        }),
        Self::EQUAL,
        Self::new("!=", Some("ne"), Self::COMPARISON, |left, right| truth(left != right)),
        Self::new("<>", None, Self::COMPARISON, |left, right| truth(left != right)),
        Self::new("<=", Some("le"), Self::COMPARISON, |left, right| truth(left <= right)),
        Self::new(">=", Some("ge"), Self::COMPARISON, |left, right| truth(left >= right)),
        Self::new("<", Some("lt"), Self::COMPARISON, |left, right| truth(left < right)),
        Self::new(">", Some("gt"), Self::COMPARISON, |left, right| truth(left > right)),
        Self::ADD,
        Self::new("-", None, [4, 8], |left, right| Some(left.wrapping_sub(right))),
        Self::new("|", Some("or"), [5, 3], |left, right| Some(left | right)),
        Self::new("!", None, [5, 3], |left, right| Some(left | !right)),
        Self::XOR,
        Self::AND,
        Self::new("*", None, [Self::PRODUCT; 2], |left, right| Some(left.wrapping_mul(right))),
        Self::new("/", None, [Self::PRODUCT; 2], i64::checked_div),
        Self::new("%", Some("mod"), [Self::PRODUCT; 2], i64::checked_rem),
    ];

    const fn new(
        mark: &'static str,
        word: Option<&'static str>,
        binding: [u8; 2],
        apply: fn(i64, i64) -> Option<i64>,
    ) -> Self {
        Self { mark, word, binding, apply }
    }

    pub fn is_comparison(&self) -> bool {
        self.binding == Self::COMPARISON
    }

    pub fn is_addition(&self) -> bool {
        self.mark == Self::ADD.mark
    }

    pub fn apply(&self, left: i64, right: i64) -> Result<i64, Error> {
        (self.apply)(left, right).ok_or_else(|| Error::new(format!("`{left} {} {right}` has no value", self.mark)))
    }
}

/// A comparison that holds is -1.
fn truth(holds: bool) -> Option<i64> {
    Some(-i64::from(holds))
}

/// What a label stands for, if it is not a place.
#[derive(Clone, Copy)]
pub(crate) enum Equation {
    Plain(Expression),
    Operation { operator: &'static Operator, operands: [Expression; 2], is_address: bool },
}

/// Where a value lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Absolute,
    Section(u32),
    /// At a symbol that the linker places.
    External(Symbol),
}

#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub origin: Origin,
    pub offset: i64,
}

impl Value {
    pub const ZERO: Self = Self { origin: Origin::Absolute, offset: 0 };

    pub fn external(symbol: Symbol) -> Self {
        Self { origin: Origin::External(symbol), offset: 0 }
    }

    pub fn number(self) -> Option<i64> {
        (self.origin == Origin::Absolute).then_some(self.offset)
    }
}

/// What is known of a symbol, or of a label without an equation.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Value(Value),
    Alias(Expression),
}
