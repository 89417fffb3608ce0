//! The macros, constants and numbered labels that one assembly text leaves for later ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Error, Expression, Label, Symbol};

/// The names that stand for values or text.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    pub values: FxHashMap<Symbol, Expression>,
    pub macros: FxHashMap<String, Arc<Macro>>,
}

/// What the texts of one unit share.
#[derive(Default)]
pub(crate) struct Scope {
    pub definitions: Definitions,
    pub inheritance: Inheritance,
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

/// What the texts of earlier units have defined, for a file whose texts depend on each other. Such units have to be
/// filled one after the other.
#[derive(Clone, Default)]
pub struct Inheritance {
    // Shared, so that a copy for a trial run costs nothing.
    pub(crate) definitions: Arc<Definitions>,
    pub(crate) defined: Arc<FxHashSet<Symbol>>,
}

impl Inheritance {
    /// Whether `text` may define a macro or a constant for later texts, or ask what earlier ones have defined.
    pub fn is_needed_for(text: &[u8]) -> bool {
        const MARKS: [&str; 8] = [".ifdef", ".ifndef", ".ifnotdef", ".macro", ".purgem", ".set", ".equ", "="];
        MARKS.iter().any(|mark| text.windows(mark.len()).any(|window| window.eq_ignore_ascii_case(mark.as_bytes())))
    }

    /// Notes a symbol that no text defines, such as a function's.
    pub fn define(&mut self, symbol: Symbol) {
        Arc::make_mut(&mut self.defined).insert(symbol);
    }

    /// What `scope` has inherited, together with what it has defined itself.
    pub(crate) fn take_from(scope: &mut Scope) -> Self {
        let mut all = std::mem::take(&mut scope.inheritance);
        let definitions = Arc::make_mut(&mut all.definitions);
        let defined = Arc::make_mut(&mut all.defined);
        definitions.macros.extend(scope.definitions.macros.drain());
        defined.extend(scope.defined.drain());
        for (symbol, value) in scope.definitions.values.drain() {
            defined.insert(symbol);
            // An address may be relative to a label, which only its own unit knows.
            match value.constant() {
                Some(_) => definitions.values.insert(symbol, value),
                None => definitions.values.remove(&symbol),
            };
        }
        all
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
