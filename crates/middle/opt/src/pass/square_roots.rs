//! `partially-inline-libcalls`: takes square roots with the machine's instruction. The C library is then called only for
//! a negative number, to set `errno`.

use bezoar_ir::*;
use bezoar_target::Cost;

use crate::analysis::{FunctionRef, PreservedAnalyses, effects, is_defined};
use crate::context::PassContext;
use crate::utility::weights;

/// A square root that costs more than this is no instruction.
const MAX_COST: Cost = Cost::of(16);
const ROOTS: [(&[u8], Type); 2] = [(b"sqrt", Type::DOUBLE), (b"sqrtf", Type::FLOAT)];

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let has_library = pass.target.description().has_library;
    let is_declared = has_library && ROOTS.iter().any(|(name, _)| pass.context.globals.find(name).is_some());
    if !is_declared || pass.prefers_size() || pass.has_attribute(AttributeKind::StrictFp) {
        return PreservedAnalyses::all();
    }
    let mut calls: Vec<Inst> = pass.body.all_insts().filter(|&inst| is_root(pass.function(), inst)).collect();
    calls.retain(|&call| pass.costs().operation(Intrinsic::Sqrt, pass.body[call].ty, &[]) <= MAX_COST);
    if let Some(&first) = calls.first().filter(|&&call| pass.body.block_of(call) == pass.body.entry()) {
        move_slots_before(pass.body, first);
    }
    // From the last one on, so that splitting a block moves each instruction once.
    let merges: Vec<(Inst, Inst)> = calls.iter().rev().map(|&call| (call, guard(pass, call))).collect();
    let mut replacements = Replacements::default();
    merges.iter().for_each(|&(call, phi)| replacements.insert(call, phi.into()));
    replacements.apply(pass.body);
    merges.iter().for_each(|&(call, phi)| pass.body.operands_mut(phi)[0] = call.into());
    pass.counters.add("square roots inlined", merges.len());
    PreservedAnalyses::none().if_changed(!merges.is_empty())
}

fn is_root(function: FunctionRef<'_>, inst: Inst) -> bool {
    let (context, ty) = (function.context, function.body[inst].ty);
    if !ty.is_float() || !matches!(function.body.op(inst), Op::Call(_, TailKind::None | TailKind::Tail)) {
        return false;
    }
    let Some(call) = function.call(inst) else { return false };
    let Some(callee) = call.callee.as_global().map(|global| &context.globals[global]) else { return false };
    ROOTS.contains(&(callee.name(), ty))
        && callee.is_declaration()
        && matches!(*call.arguments, [argument] if function.type_of(argument) == ty)
        && call.site.bundles.is_empty()
        && !call.has(context, AttributeKind::NoBuiltin)
        && function.allows_builtin(callee.name())
}

/// Keeps the slots of a fixed size in the entry block, which is to be split at `call`.
fn move_slots_before(body: &mut Body, call: Inst) {
    let later = std::iter::successors(Some(call), |&inst| body.next_inst(inst));
    for slot in later.filter(|&inst| effects::is_static_alloca(body, inst)).collect::<Vec<_>>() {
        body.remove_inst(slot);
        body.insert_before(call, slot);
    }
}

/// Moves the call into a block of its own. Returns the phi that merges the results, with the call's first.
fn guard(pass: &mut PassContext<'_>, call: Inst) -> Inst {
    let (context, ty, [_, argument]) = (pass.context, pass.body[call].ty, pass.body.first_operands(call));
    let is_defined = is_defined(pass.function(), argument);
    let before = pass.body.block_of(call);
    let after = pass.body.split_block(pass.body.next_inst(call).expect("a call is no terminator"));
    let library = pass.body.split_block(call);

    let mut builder = Builder::before(context, pass.body, call);
    builder.cursor = Cursor::End(before);
    let argument = if is_defined { argument } else { builder.freeze(argument) };
    let root = builder.intrinsic(Intrinsic::Sqrt, ty, &[argument]);
    let is_negative = builder.fcmp(FloatPredicate::Olt, argument, context.zero(ty).into());
    let branch = builder.cond_br(is_negative, library, after);
    weights::set(context, builder.body, branch, Some([1, 2000]));
    builder.body.operands_mut(call)[1] = argument;

    builder.cursor = Cursor::End(library);
    builder.br(after);
    builder.cursor = Cursor::Before(builder.body.first_inst(after).expect("a block has a terminator"));
    builder.phi(ty, &[(call.into(), library), (root, before)])
}
