//! The steps that one function goes through.

use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::registers::{RegisterFile, RegisterSet};
use bezoar_codegen::{Linker, allocate, inline_asm, prepare};
use bezoar_ir::{AttributeKind, Body, Convention, Error, Global, Result};

use crate::constraints::Constraints;
use crate::convention::{Rules, result_types};
use crate::emit::{self, Layout};
use crate::hardening::{Hardening, Usage};
use crate::registers::{ALL, R11, RBP, RSP};
use crate::select::{self, Selected};
use crate::settings::Settings;
use crate::vector_passing::refuse_wide_vectors;
use crate::{Features, pin};

pub fn compile(
    linker: &Linker,
    settings: &Settings,
    global: Global,
    body: &mut Body,
    unit: &mut Unit<crate::asm::X86>,
) -> Result<Option<DebugInfo>> {
    let (context, options) = (linker.context, linker.options);
    let declaration = context.function(global);
    let attributes = context.function_attributes(declaration.attributes);
    let rules = Rules::of(declaration.convention)?;
    let features = settings.features(context, global);
    if features.contains(Features::AVX) {
        refuse_wide_vectors(context, (global, body), features, &settings.exposed)?;
    }
    let optimise = options.optimises && !attributes.has(AttributeKind::OptNone);

    prepare::merge_indirect_branches(context, body);
    inline_asm::simplify(context, body, &Constraints)?;
    let signature = bezoar_legalise::legalise(context, global, body, &features, optimise)?;
    prepare::run(context, body, attributes, prepare::Abilities::ALL, optimise);
    let Selected { mut function, mut payloads, needs } =
        select::run(linker, settings, (global, body), signature, features, optimise)?;

    if needs.uses_x87 && !features.contains(Features::X87) {
        return Err(Error::unplaced("this function needs the x87, which the feature `-x87` takes away"));
    }
    if needs.frame_pointer && inline_asm::named_registers(context, body, &function).contains(RBP) {
        return Err(Error::unplaced("inline assembly cannot have `rbp` in a function with a frame pointer"));
    }
    let results = || rules.result_registers(result_types(context, &context.signature(signature.ty).result));
    // A profiler that interrupts a leaf follows `rbp` to the caller's frame.
    let reserves_rbp = needs.frame_pointer || attributes.string("frame-pointer") == Some(b"non-leaf");
    let file = RegisterFile {
        allocatable: if reserves_rbp { ALL - RSP - RBP } else { ALL - RSP },
        preserved: ALL - rules.clobbers(results()),
        spill_sizes: [8, 16],
    };
    // A debugger looks for variables in their slots.
    let pins = !optimise && !linker.wants_debug_information();
    let pinned = if pins { pin::run(body, &function, &mut payloads, &file) } else { RegisterSet::EMPTY };
    let allocation =
        allocate::run(&mut function, &RegisterFile { allocatable: file.allocatable - pinned, ..file }, optimise)?;
    let written = allocation.written(&function) | pinned;
    let saved = written & file.preserved & if needs.frame_pointer { file.allocatable } else { ALL - RSP };
    let saves_ymm = declaration.convention == Convention::PRESERVE_ALL && features.contains(Features::AVX);
    let layout = Layout::new(&mut function.frame, (saved, saves_ymm), &needs, attributes)?;
    let is_r11_free =
        !file.preserved.contains(R11) && !rules.arguments.iter().take(body.parameters.len()).any(|&it| it == R11);
    if layout.probes_pages() && !is_r11_free {
        return Err(Error::unplaced("a large frame cannot be probed with this calling convention"));
    }
    let hardening = Hardening::of(attributes, settings, features, || Usage {
        used: written | emit::registers_among(&allocation.locations),
        preserved: file.preserved,
        uses_x87: needs.uses_x87,
        x87_results: results().filter(Option::is_none).count(),
    })?;
    let emission = Emission::new(linker, unit, (global, body), &function, &allocation, optimise);
    emit::run(emission, &payloads, &needs, layout, (settings, hardening))
}
