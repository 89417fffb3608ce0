//! The steps that one function goes through.

use bezoar_asm::Unit;
use bezoar_ir::{AttributeKind, Body, Global, Result, Stage};
use bezoar_legalise::{Legalised, legalise};

use super::{Allocated, Backend, Job, Selected};
use crate::debug_info::DebugInfo;
use crate::registers::RegisterFile;
use crate::{ModuleInfo, allocate, inline_asm, prepare, stack_map};

/// Up to this many instructions, a debug build verifies each allocation unasked.
const MAX_SELF_CHECKED_INSTRUCTIONS: usize = 2000;
const ALLOCATION: &str = "register-allocation";

/// Appends a function's code and tables to `unit`. The body is used up.
pub(super) fn compile<B: Backend>(
    backend: &B,
    module_info: &ModuleInfo,
    global: Global,
    cpu: B::Cpu,
    body: &mut Body,
    unit: &mut Unit<B::Isa>,
) -> Result<Option<DebugInfo>> {
    let context = module_info.context;
    let signature = Legalised { ty: context.globals[global].ty, attributes: context.function(global).attributes };
    let attributes = context.function_attributes(signature.attributes);
    let optimise = B::ALWAYS_OPTIMISES || (module_info.options.optimises && !attributes.has(AttributeKind::OptNone));
    let mut job = Job { module_info, context, global, attributes, signature, cpu, optimise };
    let stage = |name| Stage::on_function(name, context, global);

    stage("codegen-prepare").guard(|| {
        unit.section(&module_info.code_section(global)?);
        module_info.support.check_body(body)?;
        if B::HAS_STACK_MAPS && module_info.has_stack_maps {
            stack_map::lower(context, body)?;
        }
        backend.prepare(&job, body)?;
        prepare::merge_indirect_branches(context, body);
        inline_asm::simplify(context, body, &B::constraints(cpu))
    })??;
    let for_speed = optimise && B::EXPANDS_FOR_SPEED;
    job.signature = stage("legalise").guard(|| legalise(context, global, body, &cpu, for_speed))??;
    stage("selection-prepare").guard(|| {
        prepare::run(context, body, attributes, B::abilities(cpu), optimise);
        backend.before_selection(&job, body);
    })?;
    let mut code = stage("instruction-selection").guard(|| backend.select(&job, body))??;
    let registers = stage(ALLOCATION).guard(|| allocate_registers(backend, &job, body, &mut code))??;
    let frame = stage("frame-layout").guard(|| backend.lay_out_frame(&job, body, &mut code, &registers))??;
    stage("emission").guard(|| backend.emit(&job, body, &code, &registers.allocation, frame, unit))?
}

fn allocate_registers<B: Backend>(
    backend: &B,
    job: &Job<B::Cpu>,
    body: &Body,
    code: &mut Selected<B::MachineOp, B::Needs>,
) -> Result<Allocated> {
    let file = backend.register_file(job, body, code)?;
    let promoted = backend.promote_slots(job, body, code, &file);
    let remaining = RegisterFile { allocatable: file.allocatable - promoted, ..file };
    let allocation = allocate::run(&mut code.function, &remaining, job.optimise)?;
    let is_small = code.function.instructions.len() <= MAX_SELF_CHECKED_INSTRUCTIONS;
    if (cfg!(debug_assertions) && is_small) || job.module_info.options.verify_each {
        let stage = Stage::on_function(ALLOCATION, job.context, job.global);
        allocate::verify(&code.function, &allocation).map_err(|reason| stage.internal_error(&reason.to_string()))?;
    }
    Ok(Allocated { file, written: allocation.written(&code.function) | promoted, allocation })
}
