//! The globals of a module, grouped by kind in the order in which they are printed.

use bezoar_ir::{Context, Global, GlobalKind};

#[derive(Default)]
pub(super) struct SortedGlobals {
    pub variables: Vec<Global>,
    pub aliases: Vec<Global>,
    pub indirect_functions: Vec<Global>,
    pub functions: Vec<Global>,
}

impl SortedGlobals {
    pub fn new(context: &Context) -> Self {
        let mut sorted = Self::default();
        for global in context.globals.in_order() {
            match context.globals[global].kind {
                GlobalKind::Variable(_) => sorted.variables.push(global),
                GlobalKind::Alias(_) => sorted.aliases.push(global),
                GlobalKind::IndirectFunction(_) => sorted.indirect_functions.push(global),
                GlobalKind::Function(_) => sorted.functions.push(global),
            }
        }
        sorted
    }

    pub fn by_kind(&self) -> [&[Global]; 4] {
        [&self.variables, &self.aliases, &self.indirect_functions, &self.functions]
    }
}
