//! Internal to bezoar: the ARM Thumb-2 back end.

pub mod asm;
mod attributes;
mod capabilities;
mod convention;
mod cpu;
mod emit;
mod expand;
mod features;
mod function;
mod payload;
mod registers;
mod select;

use crate::asm::Thumb;
use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::registers::{Class, Physical};
use bezoar_codegen::{Linker, Options, Relocation, Target};
use bezoar_ir::{AttributeSet, Attributes, Body, Context, Error, Global, Module, Result};
use rustc_hash::FxHashMap;

use self::cpu::Cpu;
pub use self::cpu::Platform;

/// Compiles a verified module, which loses its bodies. For setjmp/longjmp exceptions it must have been prepared.
pub fn compile(module: &mut Module, platform: Platform, options: &Options) -> Result<Vec<u8>> {
    let layout = module.context.data_layout();
    if !layout.text().is_empty() && (layout.big_endian || layout.pointer(0).width != 32) {
        return Err(Error::unplaced(format!("the module's data layout is not one for `{}`", module.context.triple)));
    }
    let cpus = features::survey(module, platform, options)?;
    if !platform.is_apple {
        return bezoar_codegen::compile(module, &Backend::<false> { platform, cpus }, options);
    } else if options.jumps_for_exceptions == Some(false) {
        return Err(Error::unplaced("iOS has only setjmp/longjmp exceptions"));
    }
    bezoar_codegen::compile(
        module,
        &Backend::<true> { platform, cpus },
        &Options { relocation: Relocation::PositionIndependent, ..options.clone() },
    )
}

struct Backend<const APPLE: bool> {
    platform: Platform,
    /// For the attributes of each function that has a body.
    cpus: FxHashMap<AttributeSet, Cpu>,
}

impl<const APPLE: bool> Backend<APPLE> {
    fn cpu(&self, context: &Context, function: Global) -> Option<Cpu> {
        self.cpus
            .get(&context.attribute_list_data(context.globals[function].as_function()?.attributes).function)
            .copied()
    }
}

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
    ) -> Result<Option<DebugInfo>> {
        let cpu = self.cpu(linker.context, function).expect("all bodies were surveyed");
        function::compile(linker, cpu, function, body, unit)
    }

    fn dwarf_number(register: Physical) -> u16 {
        u16::from(register.number()) + if register.class() == Class::Float { 256 } else { 0 }
    }

    fn start(&self, linker: &Linker, unit: &mut Unit<Self::Isa>) -> Result<()> {
        let context = linker.context;
        let mut defined = context.globals.in_order().into_iter().filter(|&it| !context.globals[it].is_declaration());
        // The build attributes describe the processor of the first function.
        let cpu = match defined.find_map(|function| self.cpu(context, function)) {
            Some(cpu) => cpu,
            None => Cpu::new(self.platform, linker.options, &Attributes::default(), &mut |_| {})?,
        };
        if !APPLE {
            attributes::write(cpu, unit);
        }
        Ok(())
    }

    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.align(emit::INSTRUCTION_ALIGN);
        unit.assemble_module(text).map_err(|error| Error::unplaced(error.message))
    }
}
