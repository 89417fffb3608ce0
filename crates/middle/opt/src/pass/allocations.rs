//! `elide-allocations`: removes heap allocations that are only written, compared with null and freed. The allocation is
//! taken to succeed if its alignment is valid. Allocators are known by their `allockind` and `"alloc-family"`
//! attributes.
//!
//! Needs the def-use chains, but only in a function that allocates. Preserves the control-flow graph.

use bezoar_ir::*;

use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses, Use, Uses, effects};
use crate::context::PassContext;

// Bits of the `allockind` attribute.
const ALLOCATES: u64 = 1;
const FREES: u64 = 4;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let function = pass.function();
    let mut doomed = Vec::new();
    let mut count = 0;
    for inst in function.body.all_insts().filter(|&inst| function.body[inst].ty == Type::PTR) {
        if let Some(family) = family(function, inst, ALLOCATES)
            && !function.null_is_valid(Type::PTR)
            && has_valid_alignment(function, inst)
            && let Some(users) = removable_users(function, &pass.analysis::<Uses>(), inst, family)
        {
            doomed.extend(users);
            count += 1;
        }
    }
    let mut replacements = Replacements::default();
    for inst in doomed {
        if let Op::ICmp(predicate) = pass.body.op(inst) {
            replacements.insert(inst, Constant::from(predicate == IntPredicate::Ne).into());
        }
        pass.body.remove_inst(inst);
    }
    replacements.apply(pass.body);
    pass.counters.add("allocations removed", count);
    PreservedAnalyses::only::<Cfg>().if_changed(count > 0)
}

/// The allocator that a call belongs to, if it does the `kind` of thing.
fn family<'a>(function: FunctionRef<'a>, inst: Inst, kind: u64) -> Option<&'a [u8]> {
    let (context, call) = (function.context, function.call(inst)?);
    let attributes = context.function_attributes(call.callee_attributes(context));
    let is_kind = attributes.number(AttributeKind::AllocKind)? & kind != 0;
    let is_plain = matches!(function.body.op(inst), Op::Call(_, TailKind::None | TailKind::Tail))
        && call.site.bundles.is_empty()
        && !call.has(context, AttributeKind::NoBuiltin);
    if is_kind && is_plain { attributes.string("alloc-family") } else { None }
}

/// An allocator must give null for an alignment that is no power of two.
fn has_valid_alignment(function: FunctionRef<'_>, allocation: Inst) -> bool {
    let context = function.context;
    function.call(allocation).is_some_and(|call| {
        call.arguments.iter().enumerate().all(|(index, &argument)| {
            !effects::argument_has(context, &call, index, AttributeKind::AllocAlign)
                || context.as_u64(argument).is_some_and(u64::is_power_of_two)
        })
    })
}

/// The allocation and all that uses it, if none of that can tell whether it took place.
fn removable_users(function: FunctionRef<'_>, uses: &Uses, allocation: Inst, own_family: &[u8]) -> Option<Vec<Inst>> {
    let (context, body) = (function.context, function.body);
    let (mut found, mut pointers) = (vec![allocation], vec![allocation]);
    while let Some(pointer) = pointers.pop() {
        for Use { user, index } in uses.of(pointer) {
            let is_removable = match (body.op(user), index as usize) {
                (Op::GetElementPtr { .. }, 0) => {
                    pointers.push(user);
                    true
                }
                (Op::Store(access), 1) => access.is_plain(),
                (Op::ICmp(predicate), 0) => {
                    pointer == allocation && predicate.is_equality() && body.operands(user)[1] == Constant::NULL.into()
                }
                (Op::Call(..), 1) if is_fill_or_copy(function, user) => !effects::is_volatile(context, body, user),
                (Op::Call(..), operand @ 1..) => {
                    let is_freed = |call| effects::argument_has(context, &call, operand - 1, AttributeKind::AllocPtr);
                    body[user].ty == Type::VOID
                        && family(function, user, FREES) == Some(own_family)
                        && function.call(user).is_some_and(is_freed)
                }
                _ => false,
            };
            if !is_removable {
                return None;
            }
            found.push(user);
        }
    }
    Some(found)
}

fn is_fill_or_copy(function: FunctionRef<'_>, inst: Inst) -> bool {
    matches!(function.intrinsic(inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset))
}
