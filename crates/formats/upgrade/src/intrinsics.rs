//! Intrinsics under older names or with older signatures. Each gets a new declaration at the end of the module.

use bezoar_ir::{
    AttributeKind, AttributeList, AttributeSet, AttributeValue, BinaryOp, Body, Builder, CallSiteData, CastOp,
    Constant, Context, Function, Global, GlobalData, GlobalKind, Id, Inst, Intrinsic, Module, Op, TailKind, Type,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::is_debug_intrinsic;

/// How the arguments of a call change.
#[derive(Clone)]
enum Edit {
    None,
    /// These arguments follow the old ones.
    Append(Vec<Constant>),
    /// This argument becomes the `align` attribute of those others.
    Alignment {
        argument: usize,
        pointers: &'static [usize],
    },
    /// The size goes, and the pointer must be a stack slot.
    Lifetime,
    /// A missing token becomes `none`. The result goes: it was the opposite of `llvm.coro.is_in_ramp`.
    CoroutineEnd,
}

struct Upgrade {
    old_type: Type,
    new: Global,
    edit: Edit,
}

/// What LLVM 22 declares, and never calls, when it upgrades a lifetime marker. Files that it wrote have these, and so
/// that ours compare equal to them, we declare them too.
const LEFTOVERS: [&[u8]; 2] = [b"llvm.lifetime.start.i64", b"llvm.lifetime.end.i64"];

pub(crate) fn upgrade(module: &mut Module) {
    let context = &mut module.context;
    let (stated_count, leftover_type) =
        (context.globals.id_count(), context.function_type(Type::VOID, &[Type::I64], false));
    let mut order = Vec::new();
    let mut outdated = Vec::new();
    for global in context.globals.in_order() {
        let data = &context.globals[global];
        let intrinsic = data.as_function().filter(|function| !function.defined).and_then(|function| function.intrinsic);
        match intrinsic.map(|intrinsic| (intrinsic, modern_form(context, intrinsic, data))) {
            Some(_) if is_debug_intrinsic(data.name()) => retire(context, global),
            Some((_, Some(form))) => {
                retire(context, global);
                outdated.push((global, form));
            }
            _ => order.push(global),
        }
    }
    let mut upgrades = FxHashMap::default();
    let mut on_demand = Vec::new();
    for (old, (name, ty, edit)) in outdated {
        let (old_type, position) = (context.globals[old].ty, context.globals[old].position);
        let mut declare = |name: &[u8], ty| {
            context.globals.find(name).unwrap_or_else(|| {
                let mut data = GlobalData::new(name, ty, GlobalKind::Function(Function::default()));
                data.position = position;
                order.push(context.globals.add(data));
                order[order.len() - 1]
            })
        };
        if let Edit::Lifetime = edit {
            let leftover = LEFTOVERS[usize::from(name.starts_with(b"llvm.lifetime.end"))];
            declare(leftover, leftover_type);
        }
        let new = declare(&name, ty);
        if matches!(edit, Edit::Lifetime) && new.index() >= stated_count {
            on_demand.push(new);
        }
        upgrades.insert(old, Upgrade { old_type, new, edit });
    }
    order.iter().for_each(|&global| restore_attributes(context, global));
    LEFTOVERS
        .iter()
        .filter_map(|name| context.globals.find(name))
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|global| mark_unknown(context, global));
    context.globals.set_order(order);
    if !upgrades.is_empty() {
        let called: FxHashSet<Global> = module
            .map_bodies(|context, _, body| upgrade_calls(context, body, &upgrades))
            .into_iter()
            .flatten()
            .collect();
        let globals = &mut module.context.globals;
        globals.set_order(
            globals
                .in_order()
                .into_iter()
                .filter(|global| called.contains(global) || !on_demand.contains(global))
                .collect(),
        );
    }
}

/// Frees a declaration's name. It still counts as an intrinsic, so that the verifier refuses any use that is left.
fn retire(context: &mut Context, global: Global) {
    context.globals.rename(global, b"");
    mark_unknown(context, global);
}

/// Makes a declaration stand for no intrinsic that we know.
fn mark_unknown(context: &mut Context, global: Global) {
    if let Some(function) = context.globals[global].as_function_mut() {
        function.intrinsic = Some(Intrinsic::Other);
    }
}

/// An intrinsic has its own attributes, whatever its declaration says.
fn restore_attributes(context: &mut Context, global: Global) {
    let data = &context.globals[global];
    let attributes = data.as_function().and_then(|function| function.intrinsic?.attributes(context, data.ty));
    if let (Some(attributes), Some(function)) = (attributes, context.globals[global].as_function_mut()) {
        function.attributes = attributes;
    }
}

/// The name and type that a declaration has today, and what its calls need; `None` if it stays as it is.
fn modern_form(context: &Context, stated: Intrinsic, data: &GlobalData) -> Option<(Vec<u8>, Type, Edit)> {
    let intrinsic = renamed(data.name()).unwrap_or(stated);
    let signature = context.signature(data.ty);
    let edit = edit_for(context, intrinsic, signature.result, &signature.parameters);
    let (mut result, mut parameters) = (signature.result, signature.parameters.to_vec());
    match &edit {
        Edit::None => {}
        Edit::Append(more) => parameters.extend(more.iter().map(|&constant| context.constant_type(constant))),
        Edit::Alignment { argument, .. } => drop(parameters.remove(*argument)),
        Edit::Lifetime => drop(parameters.remove(0)),
        Edit::CoroutineEnd => {
            result = Type::VOID;
            parameters.resize(3, Type::TOKEN);
        }
    }
    let ty = context.function_type(result, &parameters, signature.variadic);
    let name = intrinsic.mangled_name(context, ty)?;
    (name != data.name() || ty != data.ty).then_some((name, ty, edit))
}

/// The intrinsic that an older name stands for.
fn renamed(name: &[u8]) -> Option<Intrinsic> {
    const PREFIXES: &[(&str, &str)] = &[
        ("experimental.vector.reduce.v2.", "vector.reduce."),
        ("experimental.vector.partial.reduce.", "vector.partial.reduce."),
        ("experimental.vector.", "vector."),
        ("experimental.stepvector", "stepvector"),
        ("invariant.group.barrier", "launder.invariant.group"),
        ("flt.rounds", "get.rounding"),
        ("aarch64.thread.pointer", "thread.pointer"),
        ("arm.thread.pointer", "thread.pointer"),
    ];
    PREFIXES.iter().find_map(|(old, new)| {
        let rest = name.strip_prefix(b"llvm.")?.strip_prefix(old.as_bytes())?;
        Intrinsic::from_name(&[b"llvm.", new.as_bytes(), rest].concat()).filter(|&found| found != Intrinsic::Other)
    })
}

fn edit_for(context: &Context, intrinsic: Intrinsic, result: Type, parameters: &[Type]) -> Edit {
    use Intrinsic::*;
    match (intrinsic, parameters.len()) {
        (Ctlz | Cttz, 1) | (Objectsize, 3) => Edit::Append(vec![Constant::FALSE]),
        (Objectsize, 4) => Edit::Append(Vec::new()),
        (Objectsize, 2) => Edit::Append(vec![Constant::FALSE; 2]),
        (Prefetch, 3) => Edit::Append(vec![context.int(Type::I32, 1)]),
        (PtrAnnotation | VarAnnotation, 4) => Edit::Append(vec![context.zero(parameters[1])]),
        (Memcpy | Memmove, 5) => Edit::Alignment { argument: 3, pointers: &[0, 1] },
        (Memset, 5) => Edit::Alignment { argument: 3, pointers: &[0] },
        (MaskedLoad | MaskedGather, 4) => Edit::Alignment { argument: 1, pointers: &[0] },
        (MaskedStore | MaskedScatter, 4) => Edit::Alignment { argument: 2, pointers: &[1] },
        (LifetimeStart | LifetimeEnd, 2) => Edit::Lifetime,
        (CoroEnd, 2 | 3) if result == Type::I1 => Edit::CoroutineEnd,
        _ => Edit::None,
    }
}

/// Returns the new callees.
fn upgrade_calls(context: &Context, body: &mut Body, upgrades: &FxHashMap<Global, Upgrade>) -> FxHashSet<Global> {
    let upgrade_of = |inst| Some((inst, upgrades.get(&body.as_call(context, inst)?.callee.as_global()?)?));
    let calls: Vec<_> = body.all_insts().filter_map(upgrade_of).collect();
    let ends_coroutine = calls.iter().any(|(_, upgrade)| matches!(upgrade.edit, Edit::CoroutineEnd));
    let used = if ends_coroutine { used_results(body) } else { FxHashSet::default() };
    for &(inst, upgrade) in &calls {
        body.operands_mut(inst)[0] = upgrade.new.into();
        let Op::Call(site, _) = body.op(inst) else { continue };
        let site = context.call_site_data(site);
        let is_complete = body.operands(inst).len() == 1 + context.signature(site.ty).parameters.len();
        if site.ty == upgrade.old_type && is_complete {
            upgrade_call(context, body, inst, site.attributes, upgrade, &used);
        }
    }
    calls.into_iter().filter_map(|(inst, _)| body.parent(inst).and(body.operands(inst)[0].as_global())).collect()
}

/// The instructions that another one, or a debug record, has as an operand.
fn used_results(body: &Body) -> FxHashSet<Inst> {
    let operands = |inst| body.operands(inst).iter().chain(body.records(inst).flat_map(|it| body.record_operands(it)));
    body.all_insts().flat_map(operands).filter_map(|operand| operand.as_inst()).collect()
}

fn upgrade_call(
    context: &Context,
    body: &mut Body,
    inst: Inst,
    attributes: AttributeList,
    upgrade: &Upgrade,
    used: &FxHashSet<Inst>,
) {
    let mut callee = upgrade.new;
    let mut arguments = body.operands(inst)[1..].to_vec();
    let intrinsic = context.globals[callee].as_function().and_then(|function| function.intrinsic);
    let is_masked = !matches!(intrinsic, Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset));
    let mut new_attributes = AttributeList::EMPTY;
    match upgrade.edit {
        Edit::None => return,
        Edit::Append(ref more) => arguments.extend(more.iter().map(|&constant| Value::from(constant))),
        Edit::Alignment { argument, pointers } => {
            let Some(mut align) = context.as_u64(arguments.remove(argument)) else { return };
            if is_masked && align == 0 {
                let data = if argument == 1 { body[inst].ty } else { body.type_of(context, arguments[0]) };
                align = context.abi_align(context.lane_type(data)).bytes();
            }
            let kept = if is_masked { AttributeList::EMPTY } else { attributes };
            new_attributes = with_alignment(context, kept, argument, pointers, align);
        }
        Edit::CoroutineEnd => return upgrade_coroutine_end(context, body, inst, callee, used.contains(&inst)),
        Edit::Lifetime => {
            let (Some(slot), Some(intrinsic)) = (stack_slot(context, body, arguments[1]), intrinsic) else {
                return body.remove_inst(inst);
            };
            arguments = vec![slot.into()];
            callee = context.declare_intrinsic(intrinsic, context.function_type(Type::VOID, &[body[slot].ty], false));
        }
    }
    let tail = match body.op(inst) {
        Op::Call(_, tail) if is_masked && matches!(upgrade.edit, Edit::Alignment { .. }) => tail,
        _ => {
            body.set_attachments(inst, &[]);
            TailKind::None
        }
    };
    let site = CallSiteData { attributes: new_attributes, ..CallSiteData::plain(context.globals[callee].ty) };
    body[inst].op = Op::Call(context.call_site(site), tail);
    arguments.insert(0, callee.into());
    body.set_operands(inst, &arguments);
}

/// A new call does the work, and the old one becomes what its users are given.
fn upgrade_coroutine_end(context: &Context, body: &mut Body, old: Inst, callee: Global, is_used: bool) {
    let mut arguments = body.operands(old)[1..].to_vec();
    arguments.resize(3, context.zero(Type::TOKEN).into());
    let mut builder = Builder::before(context, body, old);
    builder.call(CallSiteData::plain(context.globals[callee].ty), callee.into(), &arguments);
    if !is_used {
        return body.remove_inst(old);
    }
    let is_in_ramp = builder.intrinsic(Intrinsic::CoroIsInRamp, Type::I1, &[]);
    body[old].op = Op::Binary(BinaryOp::Xor);
    body.set_operands(old, &[is_in_ramp, Constant::TRUE.into()]);
}

/// The attributes without those of parameter `removed`, and with `align` on the `pointers` unless it is zero.
fn with_alignment(
    context: &Context,
    old: AttributeList,
    removed: usize,
    pointers: &[usize],
    align: u64,
) -> AttributeList {
    let old = context.attribute_list_data(old);
    let mut sets: Vec<AttributeSet> =
        (0..5).filter(|&index| index != removed).map(|index| old.parameter(index)).collect();
    for &pointer in pointers {
        let mut attributes = context.attributes(sets[pointer]).clone();
        attributes.remove(AttributeKind::Align);
        if align != 0 {
            attributes.set(AttributeKind::Align, AttributeValue::Number(align));
        }
        sets[pointer] = context.attribute_set(&attributes);
    }
    context.attribute_list(old.function, old.result, &sets)
}

/// The `alloca` that a pointer is, under casts and offsets of zero.
fn stack_slot(context: &Context, body: &Body, mut pointer: Value) -> Option<Inst> {
    // Unreachable code may go round in a circle.
    for _ in 0..body.inst_id_count() {
        let inst = pointer.as_inst()?;
        let (&first, rest) = body.operands(inst).split_first()?;
        pointer = match body.op(inst) {
            Op::Alloca { .. } => return Some(inst),
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => first,
            Op::GetElementPtr { .. } if rest.iter().all(|&index| context.is_zero(index)) => first,
            _ => return None,
        };
    }
    None
}
