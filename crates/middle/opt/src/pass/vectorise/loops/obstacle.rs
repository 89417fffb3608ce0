//! Why a loop is not vectorised.

use std::fmt;

use crate::analysis::dependence;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Forbidden,
    NoVectors,
    Cold,
    ControlFlow,
    TooLarge,
    Call,
    /// By its keyword.
    Operation(&'static str),
    LaneType,
    NonTemporal,
    Uncounted,
    Dependence(dependence::Obstacle),
    CarriedValue,
    ReadPastExit,
    StoreBeforeExit,
    EarlierLoop,
    ChecksFail,
    TooManyChecks,
    Short,
    Stalls,
    TotalsSideBySide,
    Unprofitable,
    Size,
}

impl From<dependence::Obstacle> for Obstacle {
    fn from(obstacle: dependence::Obstacle) -> Self {
        Self::Dependence(obstacle)
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Operation(keyword) => return write!(f, "it has a `{keyword}` that cannot be done for several lanes"),
            Self::Dependence(obstacle) => return obstacle.fmt(f),
            Self::Forbidden => "its hints forbid it",
            Self::NoVectors => "the function may use no vector registers",
            Self::Cold => "it hardly ever runs",
            Self::ControlFlow => "its control flow is more than branches and switches with one way back",
            Self::TooLarge => "it is too large",
            Self::Call => "it has a call",
            Self::LaneType => "it works on a type of which no vectors are made",
            Self::NonTemporal => "it has a non-temporal store, which an unaligned vector cannot replace",
            Self::Uncounted => "its iterations cannot be counted beforehand",
            Self::CarriedValue => "an iteration needs a value of the one before, which is no induction or reduction",
            Self::ReadPastExit => "it may leave early, and what the later iterations would read may not be there",
            Self::StoreBeforeExit => "whether it leaves early may depend on what it has just stored",
            Self::EarlierLoop => "its bounds would need a value that an earlier loop does not hand on",
            Self::ChecksFail => "its accesses overlap, or an index wraps",
            Self::TooManyChecks => "it would need too many run-time checks",
            Self::Short => "it has too few iterations",
            Self::Stalls => "each vector load would have to wait for recent stores",
            Self::TotalsSideBySide => {
                "it has a total for each of several neighbours, which suits `slp-vectorizer` better"
            }
            Self::Unprofitable => "vectors would be no faster",
            Self::Size => "the code would grow, and the function is optimised for size",
        })
    }
}
