//! Internal to bezoar: the x86-64 back end.

mod capabilities;
mod convention;
mod emit;
mod features;
mod function;
mod payload;
mod registers;
mod select;

use bezoar_asm::Unit;
use bezoar_codegen::{Linker, Target};
use bezoar_ir::{Body, Error, Global, Result};
pub use features::Features;

/// x86-64 with the System V ABI and ELF objects.
pub struct X86;

impl Target for X86 {
    type Isa = bezoar_x86_asm::X86;

    const DATA_LAYOUT: &'static str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

    fn function(&self, linker: &Linker, function: Global, body: &mut Body, unit: &mut Unit<Self::Isa>) -> Result<()> {
        function::compile(linker, function, body, unit)
    }

    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.assemble_module(text).map_err(|error| Error::unplaced(error.message))
    }
}
