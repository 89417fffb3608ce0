//! The standard pipelines.

/// How hard to optimise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

impl Level {
    /// The level spelled as in `default<O2>`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "O0" => Self::O0,
            "O1" => Self::O1,
            "O2" => Self::O2,
            "O3" => Self::O3,
            "Os" => Self::Os,
            "Oz" => Self::Oz,
            _ => return None,
        })
    }

    /// The passes, as `-passes` would list them.
    pub fn passes(self) -> String {
        match self {
            Self::O0 => "always-inline".to_owned(),
            _ => "always-inline,function(mem2reg,dce)".to_owned(),
        }
    }
}
