//! The conditions that jumps, `set` and `cmov` test.

/// A test of the flags, in the hardware's order. Above and below are unsigned, greater and less signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Overflow,
    NotOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NotSign,
    Parity,
    NotParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

/// Each condition with its usual spelling and then its others.
pub(crate) const SPELLINGS: [(Condition, &[&str]); 16] = [
    (Condition::Overflow, &["o"]),
    (Condition::NotOverflow, &["no"]),
    (Condition::Below, &["b", "c", "nae"]),
    (Condition::AboveOrEqual, &["ae", "nc", "nb"]),
    (Condition::Equal, &["e", "z"]),
    (Condition::NotEqual, &["ne", "nz"]),
    (Condition::BelowOrEqual, &["be", "na"]),
    (Condition::Above, &["a", "nbe"]),
    (Condition::Sign, &["s"]),
    (Condition::NotSign, &["ns"]),
    (Condition::Parity, &["p", "pe"]),
    (Condition::NotParity, &["np", "po"]),
    (Condition::Less, &["l", "nge"]),
    (Condition::GreaterOrEqual, &["ge", "nl"]),
    (Condition::LessOrEqual, &["le", "ng"]),
    (Condition::Greater, &["g", "nle"]),
];

impl Condition {
    /// The condition with this encoding.
    pub fn numbered(number: u8) -> Self {
        SPELLINGS[usize::from(number)].0
    }

    /// The condition spelled `name`, as in `jNAME`.
    pub fn named(name: &str) -> Option<Self> {
        SPELLINGS.iter().find(|entry| entry.1.contains(&name)).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        SPELLINGS[self as usize].1[0]
    }

    /// The condition that holds when this one does not.
    #[inline]
    pub fn negated(self) -> Self {
        SPELLINGS[self as usize ^ 1].0
    }

    /// The same test after a comparison with its operands exchanged. Tests of a single flag stay as they are.
    #[inline]
    pub fn swapped(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::BelowOrEqual => Self::AboveOrEqual,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::LessOrEqual => Self::GreaterOrEqual,
            other => other,
        }
    }
}
