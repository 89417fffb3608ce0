//! Internal to bezoar: the parts of code generation that all targets share.
//!
//! [`compile`] writes a module's data and hands each function, in parallel, to a [`Target`]. The target takes it
//! through the steps offered here: [`prepare`], [`select`], [`allocate`] and [`emit`].

pub mod allocate;
pub mod debug_info;
mod dwarf;
pub mod emit;
pub mod exceptions;
pub mod frame;
pub mod frequency;
pub mod inline_asm;
mod linker;
pub mod machine;
mod module;
mod placement;
pub mod prepare;
pub mod registers;
pub mod select;
mod source;
pub mod support;

use bezoar_asm::{Isa, Unit};
use bezoar_ir::{Body, CodeModel, Global, Result};
pub use linker::{Linker, Offset};
pub use module::compile;
pub use source::with_inlined_calls;

use self::debug_info::DebugInfo;
use self::registers::Physical;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to work for good code, and not for the quickest compilation.
    pub optimises: bool,
    pub output: Output,
    pub relocation: Relocation,
    /// Empty for the target's baseline.
    pub cpu: String,
    /// As `-mattr` takes them.
    pub features: String,
    /// Whether each function, and each variable, gets a section of its own, so that the linker can drop it.
    pub function_sections: bool,
    pub data_sections: bool,
    /// In place of the module's flags `Code Model` and `Large Data Threshold`.
    pub code_model: Option<CodeModel>,
    pub large_data_threshold: Option<u64>,
    pub omits_debug_information: bool,
    /// Whether exceptions go by setjmp/longjmp; `None` leaves that to the triple.
    pub jumps_for_exceptions: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Object,
    Assembly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relocation {
    /// The code will be linked into an executable at a fixed address.
    #[default]
    Static,
    PositionIndependent,
    /// Like a shared library, whatever the module was meant for.
    Loaded,
}

/// A machine that code is generated for.
pub trait Target: Sync {
    type Isa: Isa;

    /// What a module that states no data layout is compiled with.
    fn data_layout(&self) -> &str;

    /// Appends a function's code and tables to `unit`, which is in the function's section. The body is used up.
    fn function(
        &self,
        linker: &Linker,
        function: Global,
        body: &mut Body,
        unit: &mut Unit<Self::Isa>,
    ) -> Result<Option<DebugInfo>>;

    /// The number by which DWARF knows a register.
    fn dwarf_number(register: Physical) -> u16;

    /// Appends what has to come before all else.
    fn start(&self, _: &Linker, _: &mut Unit<Self::Isa>) -> Result<()> {
        Ok(())
    }

    /// Appends what the target says about the module as a whole, once all functions are done.
    fn finish(&self, _: &Linker, _: &[DebugInfo], _: &mut Unit<Self::Isa>) -> Result<()> {
        Ok(())
    }

    /// Appends module-level assembly to `unit`.
    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()>;
}
