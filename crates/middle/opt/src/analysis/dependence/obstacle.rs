//! Why a loop's iterations may not run at once.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Call,
    OrderedAccess,
    Lifetime,
    UnusualSize,
    TooManyAccesses,
    PreviousIteration,
    InvariantAddress,
    UnknownAddress,
    UnknownDistance,
    IncomparableAddresses,
}

/// Completes a remark such as "not vectorised: ".
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Call => "it has a call that may access memory or not return",
            Self::OrderedAccess => "it has a volatile or atomic operation",
            Self::Lifetime => "each iteration has a stack slot of its own",
            Self::UnusualSize => "it accesses a scalable or enormous value",
            Self::TooManyAccesses => "it has too many loads and stores to compare",
            Self::PreviousIteration => "an iteration depends on the one before it through memory",
            Self::InvariantAddress => "all iterations write one address, which is also accessed elsewhere in the loop",
            Self::UnknownAddress => {
                "a store may overlap another access, and one of their addresses has no fixed stride"
            }
            Self::UnknownDistance => "two accesses to one array meet at no fixed distance",
            Self::IncomparableAddresses => "a store may overlap another access, and their addresses cannot be compared",
        })
    }
}
