//! The macros, constants and numbered labels that one assembly text leaves for later ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Expression, Label, Symbol};

/// The names that stand for values or text.
#[derive(Default)]
pub(crate) struct Definitions {
    pub values: FxHashMap<Symbol, Expression>,
    pub macros: FxHashMap<String, Arc<Macro>>,
}

/// What the texts of one unit share.
#[derive(Default)]
pub(crate) struct Scope {
    pub definitions: Definitions,
    /// For each number, the labels that `Nb` and `Nf` mean.
    pub numbered: BTreeMap<u64, [Option<Label>; 2]>,
    /// The named labels so far.
    pub defined: FxHashSet<Symbol>,
    /// How many macros have been called.
    pub calls: u64,
}

impl Scope {
    pub(crate) fn check_labels(&self) -> Result<(), Error> {
        match self.numbered.iter().find(|(_, [_, forward])| forward.is_some()) {
            Some((number, _)) => Err(Error::new(format!("no label `{number}:` follows the use of `{number}f`"))),
            None => Ok(()),
        }
    }
}

pub(crate) struct Macro {
    pub parameters: Vec<Parameter>,
    pub body: Vec<u8>,
}

pub(crate) struct Parameter {
    pub name: Vec<u8>,
    pub default: Vec<u8>,
    pub is_required: bool,
    pub takes_rest: bool,
}
