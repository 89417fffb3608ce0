//! The steps that one function goes through.

use bezoar_asm::Unit;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::machine::Constraint;
use bezoar_codegen::registers::RegisterFile;
use bezoar_codegen::trace::Trace;
use bezoar_codegen::{Linker, allocate, inline_asm, prepare};
use bezoar_ir::{AttributeKind, Attributes, Body, Error, Global, Result};

use crate::Features;
use crate::constraints::Constraints;
use crate::convention::{Rules, result_registers, result_types};
use crate::emit::{self, Layout};
use crate::registers::{ALL, RBP, RSP};
use crate::select::{self, Selected};

pub fn compile(
    linker: &Linker,
    global: Global,
    body: &mut Body,
    unit: &mut Unit<bezoar_x86_asm::X86>,
) -> Result<Option<Trace>> {
    let (context, options) = (linker.context, linker.options);
    let declaration = context.function(global);
    let attributes = context.function_attributes(declaration.attributes);
    refuse_instrumentation(attributes)?;
    let rules = Rules::of(declaration.convention)?;
    let features = Features::new(&options.cpu, &options.features).refined(attributes);
    let optimise = options.level > 0 && !attributes.has(AttributeKind::OptNone);

    inline_asm::simplify(context, body, &Constraints)?;
    let signature = bezoar_legalise::legalise(context, global, body, &features, optimise)?;
    prepare::run(context, body, attributes, prepare::Abilities::ALL, optimise);
    let Selected { mut function, payloads, needs } =
        select::run(linker, body, signature, declaration.convention, features, optimise)?;

    if needs.frame_pointer && function.operands.iter().any(|operand| operand.constraint == Constraint::Fixed(RBP)) {
        return Err(Error::unplaced("inline assembly cannot have `rbp` in a function with a frame pointer"));
    }
    let results = result_registers(result_types(context, &context.signature(signature.ty).result));
    let file = RegisterFile {
        allocatable: if needs.frame_pointer { ALL - RSP - RBP } else { ALL - RSP },
        preserved: ALL - rules.clobbers(results),
        spill_sizes: [8, 16],
    };
    let allocation = allocate::run(&mut function, &file, optimise)?;
    let saved = allocation.written(&function) & file.preserved & file.allocatable;
    let layout = Layout::new(&mut function.frame, saved, &needs, attributes)?;
    let emission = Emission::new(linker, unit, (global, body), &function, &allocation, optimise);
    emit::run(emission, &payloads, &needs, layout)
}

/// Attributes that ask for code that we do not generate.
fn refuse_instrumentation(attributes: &Attributes) -> Result<()> {
    use AttributeKind::*;
    const STRINGS: [&str; 7] = [
        "fentry-call",
        "function-instrument",
        "instrument-function-entry-inlined",
        "patchable-function-entry",
        "split-stack",
        "use-soft-float",
        "zero-call-used-regs",
    ];
    let kind = [SafeStack, ShadowCallStack, SpeculativeLoadHardening, FnRetThunkExtern]
        .into_iter()
        .find(|&kind| attributes.has(kind));
    let is_on = |value: &[u8]| !matches!(value, b"false" | b"0" | b"skip" | b"xray-never");
    let string = || STRINGS.into_iter().find(|key| attributes.string(key).is_some_and(is_on));
    match kind.map(AttributeKind::keyword).or_else(string) {
        Some(name) => Err(Error::unplaced(format!("the attribute `{name}` is not supported on x86-64"))),
        None => Ok(()),
    }
}
