//! The steps that one function goes through.

use bezoar_asm::Unit;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::registers::{RegisterFile, RegisterSet};
use bezoar_codegen::trace::Trace;
use bezoar_codegen::{Linker, allocate, inline_asm, prepare};
use bezoar_ir::{AttributeKind, Body, Error, Global, Result};

use crate::constraints::Constraints;
use crate::convention::{Rules, refuse_wide_vectors, result_registers, result_types};
use crate::emit::{self, Layout};
use crate::registers::{ALL, R11, RBP, RSP};
use crate::select::{self, Selected};
use crate::{Features, pin};

pub fn compile(
    linker: &Linker,
    global: Global,
    body: &mut Body,
    unit: &mut Unit<bezoar_x86_asm::X86>,
) -> Result<Option<Trace>> {
    let (context, options) = (linker.context, linker.options);
    let declaration = context.function(global);
    let attributes = context.function_attributes(declaration.attributes);
    let rules = Rules::of(declaration.convention)?;
    let features = Features::new(&options.cpu, &options.features)?.refined(attributes)?;
    if features.contains(Features::AVX) {
        refuse_wide_vectors(context, global, body)?;
    }
    let optimise = options.optimises && !attributes.has(AttributeKind::OptNone);

    prepare::merge_indirect_branches(context, body);
    inline_asm::simplify(context, body, &Constraints)?;
    let signature = bezoar_legalise::legalise(context, global, body, &features, optimise)?;
    prepare::run(context, body, attributes, prepare::Abilities::ALL, optimise);
    let Selected { mut function, mut payloads, needs } =
        select::run(linker, body, signature, declaration.convention, features, optimise)?;

    if needs.frame_pointer && inline_asm::claimed(context, body, &function).contains(RBP) {
        return Err(Error::unplaced("inline assembly cannot have `rbp` in a function with a frame pointer"));
    }
    let results = result_registers(result_types(context, &context.signature(signature.ty).result));
    let file = RegisterFile {
        allocatable: if needs.frame_pointer { ALL - RSP - RBP } else { ALL - RSP },
        preserved: ALL - rules.clobbers(results),
        spill_sizes: [8, 16],
    };
    // A debugger looks for variables in their slots.
    let pins = !optimise && !linker.wants_debug_information();
    let pinned = if pins { pin::run(body, &function, &mut payloads, &file) } else { RegisterSet::EMPTY };
    let allocation =
        allocate::run(&mut function, &RegisterFile { allocatable: file.allocatable - pinned, ..file }, optimise)?;
    let saved = (allocation.written(&function) | pinned) & file.preserved & file.allocatable;
    let layout = Layout::new(&mut function.frame, saved, &needs, attributes)?;
    let is_r11_free =
        !file.preserved.contains(R11) && !rules.arguments.iter().take(body.parameters.len()).any(|&it| it == R11);
    if layout.probes_pages() && !is_r11_free {
        return Err(Error::unplaced("a large frame cannot be probed with this calling convention"));
    }
    let emission = Emission::new(linker, unit, (global, body), &function, &allocation, optimise);
    emit::run(emission, &payloads, &needs, layout)
}
