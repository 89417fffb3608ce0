//! The options of a session, which all front ends share.

use bezoar_codegen::{ExceptionModel, Output, Relocation};
use bezoar_ir::CodeModel;
use bezoar_opt::{Level, Tuning};
use bezoar_text::ReadOptions;

use crate::remarks::RemarkFilter;

#[derive(Clone, Debug)]
pub struct Options {
    /// A triple that takes the place of each module's own.
    pub triple: Option<String>,
    /// The triple for a module that states none.
    pub default_triple: Option<String>,
    /// Whether a module that states no data layout gets that of its triple.
    pub infers_data_layout: bool,
    /// Whether a module is verified as it is read. Only what a compiler has just written should go without.
    pub verifies_input: bool,
    /// Chooses the optimiser's pipeline. The code generator only tells `O0` from the rest.
    pub level: Level,
    /// Changes to that pipeline.
    pub tuning: Tuning,
    pub remarks: RemarkFilter,
    /// Whether to verify the result of each pass, and of register allocation.
    pub verify_each: bool,
    pub output: Output,
    pub relocation: Relocation,
    /// Empty for the target's baseline, and `native` for the processor that runs bezoar.
    pub cpu: String,
    /// As `-mattr` takes them, such as `+avx2,-bmi`.
    pub features: String,
    /// In place of the module's flag `Code Model`.
    pub code_model: Option<CodeModel>,
    /// In place of the module's flag `Large Data Threshold`.
    pub large_data_threshold: Option<u64>,
    /// In bytes, in place of the module's flag `override-stack-alignment`.
    pub stack_alignment: Option<u32>,
    /// `None` leaves it to the triple.
    pub exception_model: Option<ExceptionModel>,
    /// Whether each function gets a section of its own, so that the linker can drop it.
    pub function_sections: bool,
    /// The same for each variable.
    pub data_sections: bool,
    /// Whether those sections keep the usual names, such as `.text`, which saves room.
    pub shares_section_names: bool,
    /// Whether variables that start as zeros go to `.data` too, and not to `.bss`.
    pub keeps_zeros_in_data: bool,
    /// Whether ELF's constructors and destructors are listed in `.ctors` and `.dtors`, as before `.init_array`.
    pub uses_ctors: bool,
    /// Whether `fastcc` guarantees tail calls as `tailcc` does, which changes the convention.
    pub guarantees_tail_calls: bool,
    /// Whether the module's debug information goes into the object.
    pub debug_information: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            triple: None,
            default_triple: None,
            infers_data_layout: true,
            verifies_input: true,
            level: Level::O2,
            tuning: Tuning::default(),
            remarks: RemarkFilter::default(),
            verify_each: false,
            output: Output::Object,
            relocation: Relocation::Static,
            cpu: String::new(),
            features: String::new(),
            code_model: None,
            large_data_threshold: None,
            stack_alignment: None,
            exception_model: None,
            function_sections: false,
            data_sections: false,
            shares_section_names: false,
            keeps_zeros_in_data: false,
            uses_ctors: false,
            guarantees_tail_calls: false,
            debug_information: true,
        }
    }
}

impl Options {
    /// `base` is the position of the input's first byte.
    pub(crate) fn for_reader(&self, identifier: String, base: u32) -> ReadOptions {
        ReadOptions {
            identifier,
            base,
            triple: self.triple.clone(),
            default_triple: self.default_triple.clone(),
            infers_no_layout: !self.infers_data_layout,
        }
    }

    pub(crate) fn for_back_end(&self) -> bezoar_codegen::Options {
        bezoar_codegen::Options {
            optimises: self.level != Level::O0,
            output: self.output,
            relocation: self.relocation,
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            shares_section_names: self.shares_section_names,
            keeps_zeros_in_data: self.keeps_zeros_in_data,
            uses_ctors: self.uses_ctors,
            code_model: self.code_model,
            large_data_threshold: self.large_data_threshold,
            guarantees_tail_calls: self.guarantees_tail_calls,
            omits_debug_information: !self.debug_information,
            exception_model: self.exception_model,
            verify_each: self.verify_each,
        }
    }
}
