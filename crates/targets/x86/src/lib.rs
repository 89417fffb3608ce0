//! Internal to bezoar: the x86-64 back end.

pub mod asm;
mod capabilities;
mod code_model;
mod constraints;
mod convention;
mod emit;
mod expand;
mod features;
mod function;
mod hardening;
mod packed;
mod payload;
mod pin;
mod processors;
mod registers;
mod select;
mod settings;
mod vector_passing;

use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::registers::Physical;
use bezoar_codegen::{Linker, Options, Target};
use bezoar_ir::{Body, Error, Global, Module, Result};
pub use processors::Extensions;

use self::features::Features;
use self::settings::Settings;

/// Compiles a verified module, which loses its bodies.
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u8>> {
    let settings = Settings::of(module, options)?;
    code_model::mark_large_variables(&mut module.context, settings.code_model, options);
    bezoar_codegen::compile(module, &X86 { settings }, options)
}

/// x86-64 with the System V ABI and ELF objects.
pub struct X86 {
    settings: Settings,
}

impl X86 {
    /// Whether `triple` names this target. Other systems need other object files or conventions.
    pub fn serves(triple: &str) -> bool {
        const SYSTEMS: [&str; 7] = ["", "unknown", "none", "elf", "linux", "gnu", "musl"];
        let mut parts = triple.split('-');
        let is_architecture = matches!(parts.next(), Some("x86_64" | "amd64"));
        // The vendor may be anything, and may be left out.
        let is_vendor =
            |(index, part): &(usize, &str)| *index == 0 && triple.matches('-').count() > 1 && *part != "apple";
        is_architecture
            && parts
                .enumerate()
                .filter(|part| !is_vendor(part))
                .all(|(_, part)| SYSTEMS.contains(&part) || part == "pc")
    }
}

impl Target for X86 {
    type Isa = crate::asm::X86;

    fn data_layout(&self) -> &str {
        "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
    }

    fn function(
        &self,
        linker: &Linker,
        function: Global,
        body: &mut Body,
        unit: &mut Unit<Self::Isa>,
    ) -> Result<Option<DebugInfo>> {
        function::compile(linker, &self.settings, function, body, unit)
    }

    fn dwarf_number(register: Physical) -> u16 {
        registers::named(register, crate::asm::Size::Qword).dwarf_number()
    }

    fn finish(&self, _: &Linker, _: &[DebugInfo], unit: &mut Unit<Self::Isa>) -> Result<()> {
        hardening::write_property_note(&self.settings, unit);
        Ok(())
    }

    fn assembly(&self, text: &[u8], unit: &mut Unit<Self::Isa>) -> Result<()> {
        unit.assemble_module(text).map_err(|error| Error::unplaced(error.message))
    }
}
