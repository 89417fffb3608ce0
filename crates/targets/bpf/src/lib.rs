//! Internal to bezoar: the eBPF back end.
//!
//! Its code has to satisfy the kernel's verifier as well as the processor, so it is always selected and allocated with
//! care, whatever level is asked for.

mod asm;
mod btf;
mod capabilities;
mod cpu;
mod emit;
mod extension;
mod function;
mod portable;
mod prepare;
mod select;

use std::sync::{Mutex, PoisonError};

use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::registers::Physical;
use bezoar_codegen::{Linker, Options, Relocation, Target};
use bezoar_ir::{Body, Error, Global, Module, Result};
pub use portable::lower_intrinsics;

use self::asm::Bpf;
use self::btf::Compiled;

/// Whether `triple` names this target.
pub fn serves(triple: &str) -> bool {
    matches!(triple.split('-').next(), Some("bpf" | "bpfel" | "bpfeb"))
}

/// Compiles a verified module, which loses its bodies.
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u8>> {
    let is_big_endian = match module.context.triple.split('-').next() {
        Some("bpf") => cfg!(target_endian = "big"),
        architecture => architecture == Some("bpfeb"),
    };
    if module.context.data_layout().big_endian != is_big_endian {
        return Err(Error::unplaced(format!(
            "the module's data layout does not have the byte order of `{}`",
            module.context.triple
        )));
    }
    lower_intrinsics(module)?;
    prepare::module(module)?;
    let options = &Options { relocation: Relocation::Static, ..options.clone() };
    match is_big_endian {
        true => bezoar_codegen::compile(module, &Backend::<true>::default(), options),
        false => bezoar_codegen::compile(module, &Backend::<false>::default(), options),
    }
}

#[derive(Default)]
struct Backend<const BIG_ENDIAN: bool> {
    compiled: Mutex<Vec<Compiled>>,
}

impl<const BIG_ENDIAN: bool> Target for Backend<BIG_ENDIAN> {
    type Isa = Bpf<BIG_ENDIAN>;

    fn data_layout(&self) -> &str {
        "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
    }

    fn function(
        &self,
        linker: &Linker,
        function: Global,
        body: &mut Body,
        unit: &mut Unit<Self::Isa>,
    ) -> Result<Option<DebugInfo>> {
        let (compiled, trace) = function::compile(linker, function, body, unit)?;
        self.compiled.lock().unwrap_or_else(PoisonError::into_inner).push(compiled);
        Ok(trace)
    }

    fn dwarf_number(register: Physical) -> u16 {
        register.number().into()
    }

    fn finish(&self, linker: &Linker, traces: &[DebugInfo], unit: &mut Unit<Self::Isa>) -> Result<()> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.sort_by_key(|function| linker.ordinal(function.global));
        btf::write(linker, &compiled, traces, unit)
    }

    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.assemble_module(text).map_err(|error| Error::unplaced(error.message))
    }
}
