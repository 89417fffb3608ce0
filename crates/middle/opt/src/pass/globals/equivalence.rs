//! Decides whether two functions do the same, and makes one of them fit to stand for both.
//!
//! Bodies are compared instruction by instruction, and must be [compact](crate::utility::clone::compact) so that equal
//! ones have equal ids. They may differ in promises (flags, metadata and most attributes), of which the survivor keeps
//! those that both make. So copies of a generic function for different types are often equivalent.

use std::hash::{Hash, Hasher};

use bezoar_ir::*;
use rustc_hash::FxHasher;

use crate::analysis::FunctionRef;
use crate::analysis::alias::declared_scopes;
use crate::utility::aliasing;
use crate::utility::merge::{common_attribute_list, common_op};

/// What a function looks like apart from the globals that it names.
pub(super) struct Shape {
    /// The same for equivalent functions.
    pub hash: u64,
    /// The globals among its operands, in order. The function itself is left out unless it is preemptible.
    pub references: Vec<Global>,
}

impl Shape {
    pub fn of(function: FunctionRef<'_>) -> Self {
        let (context, body) = (function.context, function.body);
        let (mut hasher, mut references) = (FxHasher::default(), Vec::new());
        let data = &context.globals[function.global];
        data.ty.hash(&mut hasher);
        for inst in body.all_insts() {
            match (body.op(inst), stride(function, inst)) {
                (_, Some(stride)) => stride.hash(&mut hasher),
                (op, _) if op.call_site().is_some() => std::mem::discriminant(&op).hash(&mut hasher),
                (op, _) => op.hash(&mut hasher),
            }
            body[inst].ty.hash(&mut hasher);
            for operand in body.operands(inst) {
                match operand.as_global() {
                    Some(global) if global == function.global && data.is_dso_local() => {}
                    Some(global) => references.push(global),
                    None if declared_scopes(context, body, inst).is_some() => {}
                    None => operand.hash(&mut hasher),
                }
            }
        }
        Self { hash: hasher.finish(), references }
    }
}

/// What naming a global leads to.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Referent {
    /// The definition of this global, which those that are merged into it share.
    Definition(Global),
    /// Whatever the loader binds this name to.
    Preemptible(Global),
}

/// For a `getelementptr` with one index, the size of its type, which is all that matters of it.
fn stride(function: FunctionRef<'_>, inst: Inst) -> Option<u64> {
    let Op::GetElementPtr { source } = function.body.op(inst) else { return None };
    let is_simple = function.body.operands(inst).len() == 2 && !function.is_scalable(source);
    is_simple.then(|| function.context.alloc_size(source))
}

/// The two must have the same [`Shape::references`], by their `referent`s.
pub(super) fn are_equivalent([first, second]: [FunctionRef<'_>; 2], referent: impl Fn(Global) -> Referent) -> bool {
    let context = first.context;
    let header = |function: FunctionRef<'_>| {
        let (data, properties) = (&context.globals[function.global], context.function(function.global));
        let counts = (function.body.inst_id_count(), function.body.block_id_count());
        (data.ty, data.address_space, properties.convention, properties.personality, counts)
    };
    let is_same_value = |(own, other): (&Value, &Value)| match (own.as_global(), other.as_global()) {
        (Some(own), Some(other)) => (own, other) == (first.global, second.global) || referent(own) == referent(other),
        _ => own == other,
    };
    let is_same_inst = |inst: Inst| {
        let [own, other] = [first, second].map(|function| function.body.operands(inst));
        first.body[inst].ty == second.body[inst].ty
            && own.len() == other.len()
            && (own.iter().zip(other).all(is_same_value) || declare_scopes([first, second], inst))
            && is_same_operation([first, second], inst)
    };
    let [own, other] = [first, second].map(|function| context.function(function.global).attributes);
    header(first) == header(second)
        && first.body.all_insts().all(is_same_inst)
        && common_attribute_list(context, own, other).is_some()
}

/// Which scopes they declare is only a promise.
fn declare_scopes(functions: [FunctionRef<'_>; 2], inst: Inst) -> bool {
    functions.iter().all(|function| declared_scopes(function.context, function.body, inst).is_some())
}

fn is_same_operation([first, second]: [FunctionRef<'_>; 2], inst: Inst) -> bool {
    match (first.body.op(inst), second.body.op(inst)) {
        (own, other) if own == other => true,
        (own, other) if own.call_site().is_some() => common_op(first.context, own, other).is_some(),
        _ => stride(first, inst).is_some_and(|own| stride(second, inst) == Some(own)),
    }
}

/// Drops from `kept` the promises that the equivalent function `other` does not make.
pub(super) fn stand_for(module: &mut Module, kept: Global, other: Global) {
    let context = &mut module.context;
    let [own, theirs] = [kept, other].map(|function| context.function(function).attributes);
    let attributes = common_attribute_list(context, own, theirs).expect("the two are equivalent");
    context.globals[kept].as_function_mut().expect("it has a body").attributes = attributes;
    let [Some(body), Some(source)] =
        module.bodies.values_mut().get_disjoint_mut([kept.index(), other.index()]).expect("they are two functions")
    else {
        unreachable!("both have bodies")
    };
    let has_same_scopes =
        source.all_insts().all(|inst| declared_scopes(context, body, inst) == declared_scopes(context, source, inst));
    for inst in source.all_insts() {
        if !has_same_scopes {
            aliasing::forget_scopes(body, inst);
        }
        body[inst].flags &= source[inst].flags;
        body[inst].op = common_op(context, body.op(inst), source.op(inst)).unwrap_or(body.op(inst));
        if body.attachments(inst) != source.attachments(inst) {
            let is_shared = |it: &Attachment| source.attachments(inst).contains(it);
            body.retain_attachments(inst, |it| it.kind == AttachmentKind::ASSIGN_ID || is_shared(it));
        }
    }
}
