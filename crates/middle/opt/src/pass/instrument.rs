//! `ee-instrument`: inserts the calls at a function's entry and exits that `-finstrument-functions` and `-pg` ask for.

use bezoar_ir::*;

use crate::context::ModulePassContext;
use crate::utility::edges;

/// The attributes that name the hooks, for before inlining and for after it.
const KEYS: [[&str; 2]; 2] = [
    ["instrument-function-entry", "instrument-function-exit"],
    ["instrument-function-entry-inlined", "instrument-function-exit-inlined"],
];
/// These are given the function and its return address.
const WITH_ADDRESSES: [&str; 2] = ["__cyg_profile_func_enter", "__cyg_profile_func_exit"];
const WITHOUT_ARGUMENTS: [&str; 7] =
    ["__cyg_profile_func_enter_bare", "mcount", ".mcount", "_mcount", "__mcount", "\x01mcount", "\x01_mcount"];

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let [entry_key, exit_key] = KEYS[usize::from(pass.options.flag("post-inline") == Some(true))];
    let Module { context, bodies } = &mut *pass.module;
    let mut changed = false;
    for global in context.globals.in_order() {
        let Some(body) = &mut bodies[global] else { continue };
        let list = context.attribute_list_data(context.function(global).attributes).clone();
        let stated = context.attributes(list.function);
        if stated.string(entry_key).or(stated.string(exit_key)).is_none() {
            continue;
        }
        let mut attributes = stated.clone();
        let hooks = [entry_key, exit_key].map(|key| attributes.remove_string(key).unwrap_or_default());
        // A naked function has no frame to call from, and an `available_externally` one may have no address.
        if !attributes.has(AttributeKind::Naked) && context.globals[global].linkage != Linkage::AvailableExternally {
            pass.errors.extend(instrument(context, global, body, &hooks).err());
        }
        let list = context.attribute_list(context.attribute_set(&attributes), list.result, &list.parameters);
        context.globals[global].as_function_mut().expect("it has a body").attributes = list;
        changed = true;
    }
    changed
}

fn instrument(context: &Context, function: Global, body: &mut Body, [entry, exit]: &[Box<[u8]>; 2]) -> Result<()> {
    let start = body.insts(body.entry()).find(|&inst| !matches!(body.op(inst), Op::Alloca { .. }));
    call_hook(context, function, body, entry, start.expect("a block has a terminator"))?;
    for last in body.blocks().map(|block| edges::terminator(body, block)).collect::<Vec<_>>() {
        if body.op(last) == Op::Ret {
            let tail_call =
                body.previous_inst(last).filter(|&it| matches!(body.op(it), Op::Call(_, TailKind::MustTail)));
            call_hook(context, function, body, exit, tail_call.unwrap_or(last))?;
        }
    }
    Ok(())
}

fn call_hook(context: &Context, function: Global, body: &mut Body, name: &[u8], next: Inst) -> Result<()> {
    let (name, data) = (String::from_utf8_lossy(name), &context.globals[function]);
    let mut builder = Builder::before(context, body, next);
    builder.location = builder.location.or_else(|| opening_location(context, data));
    if WITH_ADDRESSES.contains(&&*name) {
        let caller = builder.intrinsic(Intrinsic::Returnaddress, Type::PTR, &[builder.int(Type::I32, 0)]);
        builder.call_named(&name, Type::VOID, &[function.into(), caller]);
    } else if WITHOUT_ARGUMENTS.contains(&&*name) {
        builder.call_named(&name, Type::VOID, &[]);
    } else if !name.is_empty() {
        return Err(Error::unsupported(format!("the `instrument-function` hook `{name}` is not supported"))
            .or_at(data.position));
    }
    Ok(())
}

fn opening_location(context: &Context, function: &GlobalData) -> Option<Metadata> {
    let subprogram = function.attachments.iter().find(|it| it.kind == AttachmentKind::DBG)?.node;
    let line = context.metadata.as_debug(subprogram)?.number(Field::ScopeLine);
    Some(context.metadata.build(DebugKind::Location).set(Field::Line, line).set(Field::Scope, subprogram).intern())
}
