//! The steps that one function goes through.

use std::cmp::Reverse;

use bezoar_asm::Unit;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::frame::{Frame, Slot, SlotKind};
use bezoar_codegen::prepare::Abilities;
use bezoar_codegen::registers::{Class, RegisterFile, RegisterSet};
use bezoar_codegen::{Linker, allocate, inline_asm};
use bezoar_ir::{Align, AttributeKind, Body, Constant, Error, Global, Inst, Result};

use crate::asm::Bpf;
use crate::btf::Compiled;
use crate::cpu::Cpu;
use crate::select::{self, ARGUMENT_REGISTERS, Constraints};
use crate::{emit, extension, portable, prepare};

/// What the kernel gives a program.
const MAX_FRAME_BYTES: u32 = 512;
const LISTED_SLOTS: usize = 5;

pub fn compile<const BIG_ENDIAN: bool>(
    linker: &Linker,
    global: Global,
    body: &mut Body,
    unit: &mut Unit<Bpf<BIG_ENDIAN>>,
) -> Result<(Compiled, Option<DebugInfo>)> {
    let context = linker.context;
    let attributes = context.function_attributes(context.function(global).attributes);
    let cpu = Cpu::new(linker.options, attributes)?;
    if context.signature(context.globals[global].ty).variadic {
        return Err(Error::unplaced("a BPF function cannot be variadic"));
    }
    prepare::body(context, body);
    inline_asm::simplify(context, body, &Constraints)?;
    let signature = bezoar_legalise::legalise(context, global, body, &cpu, false)?;
    let abilities = Abilities { jump_tables: false, tail_calls: false, misaligned_access: cpu.misaligned_access };
    bezoar_codegen::prepare::run(context, body, &Default::default(), abilities, true);
    bezoar_codegen::prepare::share_edges(body);
    extension::share(context, body, signature, cpu);
    let is_costly = |constant: Constant| match constant.as_global() {
        Some(global) => portable::Relocation::of(context, global).is_none(),
        None => {
            context.constant_type(constant) == bezoar_ir::Type::I64
                && context.as_i64(constant).is_some_and(|it| i32::try_from(it).is_err())
        }
    };
    bezoar_codegen::prepare::share_constants(context, body, &is_costly);

    let select::Selected { mut function, payloads, variables } = select::run(linker, body, signature, cpu)?;
    let all = RegisterSet::first(Class::Integer, 10);
    // The kernel saves what a callee preserves, at no cost in instructions.
    let allocation = allocate::run(
        &mut function,
        &RegisterFile { allocatable: all, preserved: RegisterSet::EMPTY, spill_sizes: [8, 8] },
        true,
    )?;
    let align = function.frame.slots.values().iter().map(|slot| slot.align).fold(Align::at_least(8), Align::max);
    let depth = align.round_up(function.frame.lay_out()?.into()) as u32;
    if depth > MAX_FRAME_BYTES {
        return Err(too_deep(depth, &function.frame, &variables, body));
    }

    let emission = Emission::new(linker, unit, (global, body), &function, &allocation, true);
    let (start, relocations, trace) = emit::run(emission, &payloads, cpu, depth, attributes.has(AttributeKind::Naked))?;
    let is_altered = signature.ty != context.globals[global].ty
        || body.parameters.len() > ARGUMENT_REGISTERS
        || context.parameter_attributes(signature.attributes, 0).has(AttributeKind::StructRet);
    Ok((Compiled { global, start, relocations, is_altered }, trace))
}

fn too_deep(depth: u32, frame: &Frame, variables: &[(Slot, Inst)], body: &Body) -> Error {
    let mut error = Error::unplaced(format!("the stack frame takes {depth} bytes, and BPF allows {MAX_FRAME_BYTES}"));
    let mut largest = variables.to_vec();
    largest.sort_by_key(|&(slot, _)| (Reverse(frame.slots[slot].size), slot));
    largest.dedup_by_key(|variable| variable.0);
    for (slot, alloca) in largest.into_iter().take(LISTED_SLOTS) {
        error = error.with_note(body[alloca].position, format!("this takes {} bytes", frame.slots[slot].size));
    }
    let spilled: u64 =
        frame.slots.values().iter().filter(|slot| slot.kind == SlotKind::Spill).map(|slot| slot.size).sum();
    let error = if spilled > 0 {
        error.with_note(Default::default(), format!("values that found no register take {spilled} bytes"))
    } else {
        error
    };
    error.with_help("keep large variables in a per-CPU array map, and optimise the module with `opt -O2` first")
}
