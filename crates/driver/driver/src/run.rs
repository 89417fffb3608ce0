//! Running a module in the interpreter.

use bezoar_interp::{Options, Outcome};
use bezoar_ir::{Module, Stage};

use crate::error::Result;
use crate::session::Session;
use crate::targets;

impl Session {
    /// Turns coroutines, `llvm.gcroot`, `llvm.gcread` and `llvm.gcwrite` into code that can be interpreted.
    pub fn lower_for_interpreter(&self, module: &mut Module) -> Result<()> {
        self.stage("optimise", module, |module| targets::lower_to_ordinary_code(module).map_err(|error| vec![error]))
    }

    /// Interprets the module. Its inline assembly is compiled into memory. This is no sandbox: the program calls the
    /// host's libraries.
    pub fn interpret(&self, module: &Module, options: Options<'_>) -> Result<Outcome> {
        let options = Options { assembler: Some(&bezoar_jit::Snippets), ..options };
        self.guard(Stage::on_module("interpret"), || bezoar_interp::run(module, &options))
    }
}
