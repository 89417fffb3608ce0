//! `coro-cleanup`: lowers the coroutine intrinsics that were kept for the sake of elision, and removes what only they
//! needed. Every frame that has not been elided by now is allocated.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::abi::{self, Part};
use super::{calls, handles};
use crate::analysis::ReferenceWalker;
use crate::context::ModulePassContext;
use crate::utility::globals;

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let mut changed = handles::lower(pass);
    let outcomes = pass.module.map_bodies(|context, function, body| {
        if calls::is_presplit(context, function) { Ok(false) } else { lower_in_body(context, body) }
    });
    for outcome in outcomes {
        match outcome {
            Ok(has_lowered) => changed |= has_lowered,
            Err(error) => pass.errors.push(error),
        }
    }
    remove_leftovers(pass.module) || changed
}

fn lower_in_body(context: &Context, body: &mut Body) -> Result<bool> {
    let found = calls::all(context, body);
    if found.is_empty() {
        return Ok(false);
    }
    // A ramp chooses between the parts that destroy and that clean up. Only the first is needed now.
    let is_allocated =
        |it: Value| it.as_inst().and_then(|it| body.intrinsic(context, it)) == Some(Intrinsic::CoroAlloc);
    let choices = body.all_insts().filter(|&inst| body.op(inst) == Op::Select && is_allocated(body.operands(inst)[0]));
    let mut values: Vec<(Inst, Value)> = choices.map(|choice| (choice, body.operands(choice)[1])).collect();
    for (call, intrinsic) in found {
        values.push((call, lower_call(context, body, call, intrinsic)?));
    }
    calls::replace(body, values);
    Ok(true)
}

fn lower_call(context: &Context, body: &mut Body, call: Inst, intrinsic: Intrinsic) -> Result<Value> {
    use Intrinsic::*;
    let position = body[call].position;
    Ok(match intrinsic {
        CoroId => context.zero(Type::TOKEN).into(),
        CoroAlloc => Constant::TRUE.into(),
        CoroBegin | CoroFree => body.operands(call)[2],
        CoroPrepareAsync | CoroPrepareRetcon => body.operands(call)[1],
        CoroSubfnAddr => {
            let part = Part::requested_by(context, body, call);
            let part = part.ok_or_else(|| Error::new(position, "llvm.coro.subfn.addr takes the index 0 or 1"))?;
            let frame = body.operands(call)[1];
            part.load(&mut Builder::before(context, body, call), frame)
        }
        _ => {
            calls::refuse_other_form(body, call, intrinsic)?;
            return Err(Error::new(
                position,
                format!("{} is outside a coroutine, or before it begins", intrinsic.name()),
            ));
        }
    })
}

/// Removes the intrinsics' declarations, the tables of parts and the parts that clean up, where nothing uses them.
fn remove_leftovers(module: &mut Module) -> bool {
    let context = &module.context;
    let all = context.globals.in_order();
    let named_by = |&(_, body): &(Global, &Body)| {
        let mut named = FxHashSet::default();
        ReferenceWalker::new(context).in_body(body, &mut |global| _ = named.insert(global));
        named
    };
    let mut used: FxHashSet<Global> = module.definitions().par_iter().flat_map_iter(named_by).collect();
    let mut walker = ReferenceWalker::new(context);
    let is_unused_table = |global| abi::is_table_of_parts(context, global) && !used.contains(&global);
    let (tables, others): (Vec<Global>, Vec<Global>) = all.iter().partition(|&&global| is_unused_table(global));
    others.into_iter().for_each(|global| walker.in_definition(global, &mut |named| _ = used.insert(named)));
    if tables.iter().any(|table| used.contains(table)) {
        return false; // data names a table, so its parts must stay
    }
    let cleanups = tables.iter().filter_map(|&table| Some(abi::parts_in(context, table)?[Part::Cleanup as usize]));
    let cleanups = cleanups.filter(|&part| context.globals[part].linkage.is_local());
    let intrinsics = all.into_iter().filter(|&global| calls::is_intrinsic(context, global));
    let mut unused: Vec<Global> = cleanups.chain(intrinsics).filter(|global| !used.contains(global)).collect();
    unused.extend(tables);
    globals::remove_globals(module, &unused);
    !unused.is_empty()
}
