//! Internal to bezoar: the ARM Thumb-2 back end.

pub mod asm;
mod attributes;
mod backend;
mod capabilities;
mod constraints;
mod convention;
mod costs;
mod cpu;
mod description;
mod emit;
mod expand;
mod machine_op;
mod registers;
mod select;

use bezoar_codegen::ExceptionModel::{SetjmpLongjmp, Tables};
use bezoar_codegen::pipeline::{self, TargetEntry};

use self::backend::ThumbBackend;
use self::cpu::Platform;

/// ARMv7 in Thumb-2, with ELF objects or with Mach-O for iOS.
pub static TARGET: TargetEntry = TargetEntry {
    description: &description::DESCRIPTION,
    systems: "ARMv7",
    serves: |triple| Platform::of(triple).is_some(),
    exception_models: |triple| if is_apple(triple) { &[SetjmpLongjmp] } else { &[Tables, SetjmpLongjmp] },
    run_pipeline: |module, target, options| match is_apple(&module.context.triple) {
        true => pipeline::compile::<ThumbBackend<true>>(module, target, options),
        false => pipeline::compile::<ThumbBackend<false>>(module, target, options),
    },
};

fn is_apple(triple: &str) -> bool {
    Platform::of(triple).is_some_and(|platform| platform.is_apple)
}
