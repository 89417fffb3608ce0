//! Generating code, for a file or into this process's memory.

use std::ffi::CStr;

use bezoar_ir::Module;
use bezoar_jit::Image;
use bezoar_opt::Level;

use crate::error::Result;
use crate::session::Session;
use crate::targets;

impl Session {
    /// Gives an object file or an assembly listing for the module's target. The module loses its bodies.
    pub fn compile(&self, module: &mut Module) -> Result<Vec<u8>> {
        self.record_stack_alignment(&mut module.context);
        let options = self.options.for_back_end();
        self.stage("compile", module, |module| targets::compile(module, &options).map_err(|error| vec![error]))
    }

    /// Compiles the module into memory, and runs nothing yet. `bind` is asked for each symbol that the module lacks,
    /// before the process and its libraries are. The module loses its bodies.
    pub fn compile_in_memory(
        &self,
        module: &mut Module,
        bind: &(dyn Fn(&[u8]) -> Option<u64> + Sync),
    ) -> Result<Image> {
        self.stage("compile", module, |module| {
            targets::prepare(module).map_err(|error| vec![error])?;
            bezoar_jit::compile(module, self.options.level != Level::O0, bind).map_err(|error| vec![error])
        })
    }

    /// Makes a shared library's symbols available to all modules that are compiled into memory afterwards.
    pub fn open_library(&self, name: &CStr) -> Result<()> {
        bezoar_jit::open_library(name).map_err(|error| self.error(None, &[error]))
    }
}
