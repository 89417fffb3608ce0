//! `argpromotion`: a pointer that a function only loads a few scalars from is replaced by those scalars. The callers
//! load them instead, and may then keep them in registers all along.

use bezoar_ir::*;
use rayon::prelude::*;

use super::changeable_functions;
use super::rewrite::{self, Change, Part, Passing};
use crate::analysis::{FunctionRef, Uses, effects, is_safe_to_load};
use crate::context::ModulePassContext;
use crate::utility::aliasing;

/// How many scalars may take the place of one pointer.
const MAX_PARTS: usize = 2;

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let (context, is_changeable) = (&pass.module.context, changeable_functions(pass.module));
    let mut functions: Vec<FunctionRef<'_>> =
        pass.module.definitions().into_iter().map(|(global, body)| FunctionRef { context, global, body }).collect();
    // A load that may be from null cannot move to a caller in which that is undefined.
    let all_allow_null = functions.iter().all(|function| function.null_is_valid(Type::PTR));
    functions.retain(|it| is_changeable[it.global] && (all_allow_null || !it.null_is_valid(Type::PTR)));
    let registers = pass.target.description().argument_registers;
    let changes = functions.into_par_iter().filter_map(|it| Some((it.global, change(it, registers)?))).collect();
    rewrite::apply(pass, &changes)
}

/// A function gains no parameters beyond those that fit in the `registers`.
fn change(function: FunctionRef<'_>, registers: usize) -> Option<Change> {
    let (context, body) = (function.context, function.body);
    if !body.parameters.contains(&Type::PTR) {
        return None;
    }
    if function.parameter_attributes(1).has(AttributeKind::StructRet) {
        return None; // it may come no later than second
    }
    let uses = Uses::new(body);
    let mut is_early = SideTable::default();
    let opening = body.insts(body.entry()).take_while(|&inst| !effects::has_side_effects(context, body, inst));
    opening.for_each(|inst| is_early[inst] = true);
    let mut count = body.parameters.len();
    let passing = |index| match parts(function, &uses, &is_early, index) {
        Some(parts) if parts.len() <= 1 || count + parts.len() - 1 <= registers => {
            count = count + parts.len() - 1;
            Passing::Loaded(parts)
        }
        _ => Passing::Kept,
    };
    Change::new((0..body.parameters.len() as u32).map(passing).collect(), false)
}

/// What is loaded through a parameter, if that is all that happens to it and it could as well be loaded before the
/// call. An instruction `is_early` if it runs in every call, before anything is written.
fn parts(function: FunctionRef<'_>, uses: &Uses, is_early: &SideTable<Inst, bool>, index: u32) -> Option<Vec<Part>> {
    let (body, attributes) = (function.body, function.parameter_attributes(index));
    if body.parameters[index as usize] != Type::PTR || attributes.iter().any(|(kind, _)| kind.takes_type()) {
        return None;
    }
    let is_unmodified = attributes.has(AttributeKind::NoAlias) || !function.attributes().memory().may_write();
    let mut parts: Vec<Part> = Vec::new();
    for (load, offset) in loads(function, uses, Value::parameter(index))? {
        let (Op::Load(Access { align, .. }), ty) = (body.op(load), body[load].ty) else { return None };
        let is_scalar = ty == Type::PTR || ty.int_width().is_some_and(|width| width <= 64);
        let may_move =
            is_early[load] || (is_unmodified && is_safe_to_load(function, body.operands(load)[0], ty, align));
        if !is_scalar || !may_move {
            return None;
        }
        let tag = body.attachments(load).iter().copied().find(|it| it.kind == AttachmentKind::TBAA && is_early[load]);
        let tag = tag.map(|it| Attachment { node: aliasing::tag_beyond_call(function.context, it.node), ..it });
        match parts.iter().position(|part| (part.offset, part.ty) == (offset, ty)) {
            Some(known) => parts[known].loads.push(load),
            None if parts.len() == MAX_PARTS => return None,
            None => parts.push(Part { offset, ty, align, tag, loads: vec![load] }),
        }
    }
    parts.sort_by_key(|part| part.offset);
    Some(parts)
}

/// The plain loads at constant offsets from a pointer, if it has no other use.
fn loads(function: FunctionRef<'_>, uses: &Uses, pointer: Value) -> Option<Vec<(Inst, i64)>> {
    let (mut loads, mut pending) = (Vec::new(), vec![(pointer, 0i64)]);
    while let Some((pointer, offset)) = pending.pop() {
        for user in uses.users(pointer) {
            match function.body.op(user) {
                Op::Load(access) if access.is_plain() => loads.push((user, offset)),
                _ => pending.push((user.into(), offset.checked_add(function.constant_step(user.into())?.1)?)),
            }
        }
    }
    Some(loads)
}
