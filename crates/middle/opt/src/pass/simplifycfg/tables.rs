//! `switch-to-lookup`: turns a `switch` that only picks constants into arithmetic, into shifts of a constant that holds
//! them all, or into loads from tables. It adds globals, and so is a module pass.

use bezoar_ir::*;

use crate::analysis::known_bits::low_mask;
use crate::context::ModulePassContext;
use crate::utility::edges;

const MIN_CASES: usize = 3;
const MAX_ENTRIES: u64 = 1024;
/// How many phis may be computed in place of one `switch`.
const MAX_LOOKUPS: usize = 3;
/// A table has to replace this many cases, and may have this many entries for each.
const MIN_TABLE_CASES: usize = 4;
const MAX_ENTRIES_PER_CASE: u64 = 3;

struct Plan {
    switch: Inst,
    join: Block,
    first: i64,
    length: u64,
    /// For each phi of the join.
    lookups: Vec<(Inst, Lookup)>,
}

/// How a phi's value follows from the index, which counts from the first case.
#[derive(Clone, Copy)]
enum Lookup {
    Same(Value),
    Linear {
        start: i64,
        step: i64,
    },
    /// The entries lie side by side in one integer.
    Packed {
        entries: Constant,
        entry_width: u32,
    },
    /// An array, and later the global that holds it.
    Table(Constant),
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
    for (function, mut plan) in
        plans.into_iter().flat_map(|(function, plans)| plans.into_iter().map(move |plan| (function, plan)))
    {
        for (_, lookup) in &mut plan.lookups {
            if let Lookup::Table(contents) = lookup {
                *contents = add_table(context, *contents, &mut numbers).into();
            }
        }
        plan.apply(context, bodies[function].as_mut().expect("the function is defined"));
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
    if cases.len() < MIN_CASES || length > MAX_ENTRIES || width > 64 || !edges::has_phis(body, join) {
        return None;
    }
    let mut targets = vec![body.operands(switch)[1].as_block()?; length as usize];
    cases.iter().for_each(|&(case, target)| targets[case.abs_diff(first) as usize] = target);
    let allows_tables = cases.len() >= MIN_TABLE_CASES && length <= MAX_ENTRIES_PER_CASE * cases.len() as u64;
    let mut lookups = Vec::new();
    for phi in body.phis(join) {
        if body.operands(phi).len() > 4 * MAX_ENTRIES as usize {
            return None;
        }
        let entry = |&target: &Block| match arrival(body, block, target) {
            (to, from) if to == join => Some(Some(edges::incoming_value(body, phi, from))),
            _ => edges::is_unreachable(body, target).then_some(None),
        };
        let entries: Vec<Option<Value>> = targets.iter().map(entry).collect::<Option<_>>()?;
        lookups.push((phi, Lookup::of(context, body[phi].ty, &entries, allows_tables)?));
    }
    let computed = lookups.iter().filter(|(_, lookup)| !matches!(lookup, Lookup::Same(_))).count();
    (1..=MAX_LOOKUPS).contains(&computed).then_some(Plan { switch, join, first, length, lookups })
}

impl Lookup {
    /// An entry is `None` if its index cannot occur.
    fn of(context: &Context, ty: Type, entries: &[Option<Value>], allows_tables: bool) -> Option<Self> {
        let &first = entries.iter().flatten().next()?;
        if entries.iter().flatten().all(|&entry| entry == first) {
            return Some(Self::Same(first));
        }
        let constant = |entry: &Option<Value>| match entry {
            Some(value) => value.as_constant().filter(|&constant| is_static(context, constant)),
            None => Some(context.poison(ty)),
        };
        let constants: Vec<Constant> = entries.iter().map(constant).collect::<Option<_>>()?;
        if ty.int_width().is_some_and(|width| width <= 64) {
            let numbers: Vec<Option<u64>> = constants.iter().map(|&entry| context.as_u64(entry)).collect();
            if let Some(lookup) = Self::linear(context, ty, &numbers).or_else(|| Self::packed(context, &numbers)) {
                return Some(lookup);
            }
        }
        let array = || context.aggregate(context.array_type(ty, constants.len() as u64), &constants);
        (allows_tables && !ty.is_composite()).then(|| Self::Table(array()))
    }

    fn linear(context: &Context, ty: Type, numbers: &[Option<u64>]) -> Option<Self> {
        let (start, step) = (numbers[0]? as i64, numbers[1]?.wrapping_sub(numbers[0]?) as i64);
        let expected = |index: i64| context.as_u64(context.int(ty, start.wrapping_add(index.wrapping_mul(step))));
        let fits = (0..).zip(numbers).all(|(index, &number)| number.is_none() || number == expected(index));
        fits.then_some(Self::Linear { start, step })
    }

    fn packed(context: &Context, numbers: &[Option<u64>]) -> Option<Self> {
        let entry_width = (numbers.iter().flatten().max()?.checked_ilog2()? + 1).next_power_of_two();
        let width = (entry_width * numbers.len() as u32).next_power_of_two().max(32);
        if width > context.index_width(Type::PTR).min(64) {
            return None;
        }
        let bits = (0..).zip(numbers).map(|(index, number)| number.unwrap_or(0) << (index * entry_width)).sum::<u64>();
        Some(Self::Packed { entries: context.int(Type::int(width), bits as i64), entry_width })
    }

    fn build(self, builder: &mut Builder<'_>, ty: Type, index: Value) -> Value {
        let context = builder.context;
        match self {
            Self::Same(value) => value,
            Self::Linear { start, step } => {
                let index = builder.resize(index, ty, false);
                let distance = builder.binary_int(BinaryOp::Mul, index, step);
                builder.binary_int(BinaryOp::Add, distance, start)
            }
            Self::Packed { entries, entry_width } => {
                let index = builder.resize(index, context.constant_type(entries), false);
                let distance = builder.binary_int(BinaryOp::Mul, index, entry_width.into());
                let shifted = builder.lshr(entries.into(), distance);
                let entry = builder.binary_int(BinaryOp::And, shifted, low_mask(entry_width) as i64);
                builder.resize(entry, ty, false)
            }
            Self::Table(table) => {
                let index = builder.resize(index, Type::int(context.index_width(Type::PTR)), false);
                let entry = builder.value(Op::GetElementPtr { source: ty }, Type::PTR, &[table.into(), index]);
                builder.load(ty, entry, Access::plain(context.abi_align(ty)))
            }
        }
    }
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

impl Plan {
    fn apply(&self, context: &Context, body: &mut Body) {
        let (block, [value, default]) = (body.block_of(self.switch), body.first_operands(self.switch));
        edges::detach_successors(body, block, default.as_block());
        let inside = body.new_block_after(block);
        let mut builder = Builder::before(context, body, self.switch);
        let index = builder.binary_int(BinaryOp::Add, value, self.first.wrapping_neg());
        let is_inside = builder.icmp(IntPredicate::Ule, index, builder.int_like(index, self.length as i64 - 1));
        builder.cursor = Cursor::End(inside);
        for &(phi, lookup) in &self.lookups {
            let ty = builder.body[phi].ty;
            let entry = lookup.build(&mut builder, ty, index);
            builder.body.push_operands(phi, &[entry, inside.into()]);
        }
        builder.br(self.join);
        edges::set_terminator(body, self.switch, Op::CondBr, &[is_inside, inside.into(), default]);
    }
}
