//! The options of code generation.

use bezoar_ir::CodeModel;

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
    /// Whether those sections keep the usual names, such as `.text`, which saves room.
    pub shares_section_names: bool,
    /// Whether variables that start as zeros go to `.data` too, and not to `.bss`.
    pub keeps_zeros_in_data: bool,
    /// Whether ELF's constructors and destructors are listed in `.ctors` and `.dtors`, as before `.init_array`.
    pub uses_ctors: bool,
    /// In place of the module's flags `Code Model` and `Large Data Threshold`.
    pub code_model: Option<CodeModel>,
    pub large_data_threshold: Option<u64>,
    /// Whether `fastcc` guarantees tail calls as `tailcc` does, which changes the convention.
    pub guarantees_tail_calls: bool,
    pub omits_debug_information: bool,
    /// `None` leaves it to the triple.
    pub exception_model: Option<ExceptionModel>,
    /// Whether to check each register allocation. A debug build checks those of small functions anyway.
    pub verify_each: bool,
}

impl Options {
    pub fn uses_sjlj_exceptions(&self) -> bool {
        self.exception_model == Some(ExceptionModel::SetjmpLongjmp)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExceptionModel {
    /// The unwinder reads tables, and code that throws nothing pays nothing.
    Tables,
    /// Each function with a landing pad registers itself when it is entered, and the unwinder jumps there.
    SetjmpLongjmp,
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
