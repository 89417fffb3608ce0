//! The steps that one function goes through.

use crate::asm::{Thumb, modified_immediate};
use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::prepare::{self, Abilities};
use bezoar_codegen::registers::{RegisterFile, RegisterSet};
use bezoar_codegen::{Linker, allocate, inline_asm};
use bezoar_ir::{AttributeKind, Body, Constant, Error, Global, Result};

use crate::cpu::{Cpu, Precision};
use crate::emit::{self, Layout};
use crate::registers::{ALL, CORE, FRAME_POINTER, PLATFORM, SCRATCH};
use crate::select::{self, Constraints, Selected};

pub fn compile<const APPLE: bool>(
    linker: &Linker,
    cpu: Cpu,
    global: Global,
    body: &mut Body,
    unit: &mut Unit<Thumb<APPLE>>,
) -> Result<Option<DebugInfo>> {
    let context = linker.context;
    let attributes = context.function_attributes(context.function(global).attributes);
    let is_handler = attributes.string("interrupt").is_some();
    // A Cortex-M aligns the stack for a handler itself.
    if attributes.has(AttributeKind::AlignStack) && !is_handler {
        return Err(Error::unplaced("the attribute `alignstack` is supported only on an interrupt handler"));
    }
    if is_handler && !cpu.platform.is_microcontroller {
        return Err(Error::unplaced("the attribute `interrupt` is supported only on Cortex-M"));
    }
    let optimise = linker.options.optimises && !attributes.has(AttributeKind::OptNone);
    prepare::merge_indirect_branches(context, body);
    inline_asm::simplify(context, body, &Constraints)?;
    let signature = bezoar_legalise::legalise(context, global, body, &cpu, optimise)?;
    prepare::run(
        context,
        body,
        attributes,
        Abilities { misaligned_access: cpu.misaligned_access, ..Abilities::ALL },
        optimise,
    );
    if optimise {
        let is_long =
            |number: u32| number > 0xffff && modified_immediate(number).or(modified_immediate(!number)).is_none();
        let is_costly = |constant: Constant| {
            constant.as_global().is_some()
                || context.as_i64(constant).is_some_and(|it| is_long(it as u32) && is_long(-it as u32))
        };
        prepare::share_edges(body);
        prepare::share_constants(context, body, &is_costly);
    }

    let Selected { mut function, payloads, needs } = select::run(linker, global, body, signature, cpu, optimise)?;
    let reserved = [(needs.frame_pointer, FRAME_POINTER), (cpu.keeps_r9, PLATFORM)]
        .into_iter()
        .filter(|it| it.0)
        .fold(RegisterSet::EMPTY, |set, it| set | it.1);
    if !(inline_asm::named_registers(context, body, &function) & reserved).is_empty() {
        return Err(Error::unplaced("inline assembly cannot have the frame pointer `r7`, or a reserved `r9`"));
    }
    let allocatable = if cpu.precision == Precision::None { CORE } else { ALL } - reserved;
    let file = RegisterFile { allocatable, preserved: ALL - SCRATCH, spill_sizes: [4, 8] };
    let allocation = allocate::run(&mut function, &file, optimise)?;
    let saved = allocation.written(&function) & file.preserved & allocatable;
    let layout = Layout::new(&mut function.frame, saved, &needs, attributes.has(AttributeKind::Naked))?;
    emit::run(
        linker,
        unit,
        &emit::Plan {
            global,
            body,
            function: &function,
            allocation: &allocation,
            payloads: &payloads,
            needs: &needs,
            layout,
            cpu,
            optimise,
        },
    )
}
