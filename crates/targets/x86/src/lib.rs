//! Internal to bezoar: the x86-64 back end.

pub mod asm;
mod backend;
mod capabilities;
mod code_model;
mod constraints;
mod convention;
mod costs;
mod cpu;
mod description;
mod emit;
mod expand;
mod hardening;
#[cfg(target_arch = "x86_64")]
mod host;
pub mod intrinsics;
mod machine_op;
mod packed;
mod promote;
mod registers;
mod select;
mod settings;

use bezoar_codegen::ExceptionModel;
use bezoar_codegen::pipeline::{self, TargetEntry};

use self::cpu::Features;

/// x86-64 with the System V ABI and ELF objects.
pub static TARGET: TargetEntry = TargetEntry {
    description: &description::DESCRIPTION,
    systems: "x86-64 Linux",
    serves,
    exception_models: |_| &[ExceptionModel::Tables],
    run_pipeline: pipeline::compile::<backend::X86Backend>,
};

/// Other systems need other object files or calling conventions.
fn serves(triple: &str) -> bool {
    const SYSTEMS: [&str; 8] = ["", "pc", "unknown", "none", "elf", "linux", "gnu", "musl"];
    let parts: Vec<&str> = bezoar_ir::system_parts(triple).collect();
    // The vendor may be left out.
    let system = match (triple.split('-').next(), &parts[..]) {
        (Some("x86_64" | "amd64"), [vendor, _, ..]) if *vendor != "apple" => &parts[1..],
        (Some("x86_64" | "amd64"), all) => all,
        _ => return false,
    };
    system.iter().all(|part| SYSTEMS.contains(part))
}
