//! Internal to bezoar: the ARM Thumb-2 back end.

mod attributes;
mod capabilities;
mod convention;
mod cpu;
mod emit;
mod expand;
mod function;
mod payload;
mod registers;
mod select;

use bezoar_asm::Unit;
use bezoar_codegen::registers::{Class, Physical};
use bezoar_codegen::trace::Trace;
use bezoar_codegen::{Linker, Options, Relocation, Target};
use bezoar_ir::{Body, Error, Global, Module, Result};
use bezoar_thumb_asm::Thumb;
pub use cpu::Platform;

/// Compiles a verified module, which loses its bodies. For setjmp/longjmp exceptions it must have been prepared.
pub fn compile(module: &mut Module, platform: Platform, options: &Options) -> Result<Vec<u8>> {
    let layout = module.context.data_layout();
    if !layout.text().is_empty() && (layout.big_endian || layout.pointer(0).width != 32) {
        return Err(Error::unplaced(format!("the module's data layout is not one for `{}`", module.context.triple)));
    }
    if !platform.is_apple {
        return bezoar_codegen::compile(module, &Backend::<false>(platform), options);
    } else if options.jumps_for_exceptions == Some(false) {
        return Err(Error::unplaced("iOS has only setjmp/longjmp exceptions"));
    }
    bezoar_codegen::compile(
        module,
        &Backend::<true>(platform),
        &Options { relocation: Relocation::PositionIndependent, ..options.clone() },
    )
}

struct Backend<const APPLE: bool>(Platform);

impl<const APPLE: bool> Target for Backend<APPLE> {
    type Isa = Thumb<APPLE>;

    fn data_layout(&self) -> &str {
        if APPLE {
            "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        } else {
            "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
        }
    }

    fn function(
        &self,
        linker: &Linker,
        function: Global,
        body: &mut Body,
        unit: &mut Unit<Self::Isa>,
    ) -> Result<Option<Trace>> {
        function::compile(linker, self.0, function, body, unit)
    }

    fn dwarf_number(register: Physical) -> u16 {
        u16::from(register.number()) + if register.class() == Class::Float { 256 } else { 0 }
    }

    fn start(&self, linker: &Linker, unit: &mut Unit<Self::Isa>) -> Result<()> {
        if APPLE { Ok(()) } else { attributes::write(linker, self.0, unit) }
    }

    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.assemble_module(text).map_err(|error| Error::unplaced(error.message))
    }
}
