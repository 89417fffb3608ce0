//! Why a step ended early.

use bezoar_driver::Error;

use crate::host::Host;

pub type Outcome<T = ()> = Result<T, Stop>;

pub enum Stop {
    /// The user has been told, and only the exit status remains.
    Status(u8),
    Error(Error),
}

impl Stop {
    /// Gives the exit status.
    pub fn report(self, host: &dyn Host) -> u8 {
        match self {
            Self::Status(status) => status,
            Self::Error(error) => host.fail(error),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
