//! `switch-to-lookup`: turns a `switch` that only picks constants into loads from tables. It adds globals, and so is a
//! module pass.

use bezoar_ir::*;

use crate::context::ModulePassContext;
use crate::utility::edges;

const MIN_CASES: usize = 4;
const MAX_ENTRIES: u64 = 1024;
/// A table may have this many entries for each case.
const MAX_ENTRIES_PER_CASE: u64 = 3;
const MAX_TABLES: usize = 3;

struct Plan {
    switch: Inst,
    join: Block,
    first: i64,
    /// For each phi of the join, its values from the first case to the last.
    tables: Vec<(Inst, Constant)>,
}

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let is_wanted = |context: &Context, function| {
        let attributes = context.function_attributes(context.function(function).attributes);
        pass.target.description().has_lookup_tables
            && !attributes.has(AttributeKind::OptNone)
            && attributes.string("no-jump-tables") != Some(b"true")
    };
    let plans = pass.module.map_bodies(|context, function, body| {
        let switches = body
            .blocks()
            .map(|block| edges::terminator(body, block))
            .filter(|&last| body.op(last) == Op::Switch && is_wanted(context, function));
        (function, switches.filter_map(|switch| plan(context, body, switch)).collect::<Vec<_>>())
    });
    let Module { context, bodies } = &mut *pass.module;
    let mut count = 0;
    let mut numbers = 0..;
    for (function, plan) in
        plans.into_iter().flat_map(|(function, plans)| plans.into_iter().map(move |plan| (function, plan)))
    {
        let body = bodies[function].as_mut().expect("the function is defined");
        let tables: Vec<_> =
            plan.tables.iter().map(|&(phi, contents)| (phi, add_table(context, contents, &mut numbers))).collect();
        look_up(context, body, &plan, &tables);
        count += 1;
    }
    pass.counters.add("switches made tables", count);
    count > 0
}

/// The block that an edge from `from` to `target` ends up in, and the block that it gets there from.
fn arrival(body: &Body, from: Block, target: Block) -> (Block, Block) {
    match body.first_inst(target).filter(|&first| body.op(first) == Op::Br) {
        Some(jump) => (body.operands(jump)[0].as_block().unwrap_or(target), target),
        None => (target, from),
    }
}

fn plan(context: &Context, body: &Body, switch: Inst) -> Option<Plan> {
    let block = body.block_of(switch);
    let cases: Vec<(i64, Block)> =
        body.cases(switch).map(|(case, target)| Some((context.as_i64(case)?, target))).collect::<Option<_>>()?;
    let (first, last) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
    let (length, join) = (last.abs_diff(first).saturating_add(1), arrival(body, block, cases[0].1).0);
    let width = body.type_of(context, body.operands(switch)[0]).int_width()?;
    let is_dense = length <= MAX_ENTRIES.min(MAX_ENTRIES_PER_CASE * cases.len() as u64);
    if cases.len() < MIN_CASES || !is_dense || width > 64 || !(1..=MAX_TABLES).contains(&body.phis(join).count()) {
        return None;
    }
    let mut targets = vec![body.operands(switch)[1].as_block()?; length as usize];
    cases.iter().for_each(|&(case, target)| targets[case.abs_diff(first) as usize] = target);
    let table = |phi: Inst| {
        let ty = body[phi].ty;
        if ty.is_composite() || body.operands(phi).len() > 4 * MAX_ENTRIES as usize {
            return None;
        }
        let entry = |&target: &Block| match arrival(body, block, target) {
            (to, from) if to == join => {
                edges::incoming_value(body, phi, from).as_constant().filter(|&constant| is_static(context, constant))
            }
            _ => (body.op(body.first_inst(target)?) == Op::Unreachable).then(|| context.zero(ty)),
        };
        Some((
            phi,
            context.aggregate(context.array_type(ty, length), &targets.iter().map(entry).collect::<Option<Vec<_>>>()?),
        ))
    };
    Some(Plan { switch, join, first, tables: body.phis(join).map(table).collect::<Option<_>>()? })
}

fn is_static(context: &Context, constant: Constant) -> bool {
    match context.constant_kind(constant) {
        ConstantKind::Global(global) => {
            context.globals[global].thread_local.is_none() && context.globals[global].dll_storage.is_none()
        }
        kind => matches!(
            kind,
            ConstantKind::Int(_)
                | ConstantKind::Float(_)
                | ConstantKind::Zero
                | ConstantKind::Undef
                | ConstantKind::Poison
        ),
    }
}

fn add_table(context: &mut Context, contents: Constant, numbers: &mut std::ops::RangeFrom<u32>) -> Global {
    let is_free = |name: &String| context.globals.find(name.as_bytes()).is_none();
    let name = numbers.map(|number| format!("switch.table.{number}")).find(is_free).unwrap_or_default();
    let variable = Variable { initialiser: Some(contents), constant: true, ..Variable::default() };
    let mut data = GlobalData::new(name.as_bytes(), context.constant_type(contents), GlobalKind::Variable(variable));
    (data.linkage, data.unnamed_address, data.align) =
        (Linkage::Private, Some(UnnamedAddress::Global), Some(context.abi_align(data.ty)));
    context.globals.add(data)
}

fn look_up(context: &Context, body: &mut Body, plan: &Plan, tables: &[(Inst, Global)]) {
    let (block, [value, default]) = (body.block_of(plan.switch), body.first_operands(plan.switch));
    edges::detach_successors(body, block, default.as_block());
    let inside = body.new_block_after(block);
    let mut builder = Builder::before(context, body, plan.switch);
    let index = builder.binary_int(BinaryOp::Add, value, plan.first.wrapping_neg());
    let last = builder.int_like(index, context.element_count(context.globals[tables[0].1].ty) as i64 - 1);
    let is_inside = builder.icmp(IntPredicate::Ule, index, last);
    builder.cursor = Cursor::End(inside);
    let index = builder.resize(index, Type::int(context.index_width(Type::PTR)), false);
    for &(phi, table) in tables {
        let ty = builder.body[phi].ty;
        let entry = builder.value(Op::GetElementPtr { source: ty }, Type::PTR, &[table.into(), index]);
        let loaded = builder.load(ty, entry, Access::plain(context.abi_align(ty)));
        builder.body.push_operands(phi, &[loaded, inside.into()]);
    }
    builder.br(plan.join);
    body.retain_attachments(plan.switch, |it| it.kind != AttachmentKind::PROF);
    edges::set_terminator(body, plan.switch, Op::CondBr, &[is_inside, inside.into(), default]);
}
