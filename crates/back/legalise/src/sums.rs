//! Narrows the vector sums that a target has an idiom for, such as a dot product.
//!
//! If a sum is only added to, passed through phis, and reduced, then it does not matter which lane holds what. So it
//! becomes one register, and each addend joins it by `llvm.vector.partial.reduce.add`, which the target expands.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{BinaryOp, Body, Builder, Context, Inst, Intrinsic, Op, Replacements, SideTable, Type, Value};
use bezoar_target::{Lanes, Matcher};
use rustc_hash::FxHashMap;

use crate::legality::Legality;

/// The additions and phis of which only the total of all lanes matters.
struct Sums {
    members: Vec<Inst>,
    is_member: SideTable<Inst, bool>,
}

pub(crate) fn narrow(legality: Legality<'_>, body: &mut Body) {
    let context = legality.context;
    let reductions: Vec<Inst> = body.all_insts().filter(|&inst| is_reduction(context, body, inst)).collect();
    if reductions.is_empty() {
        return;
    }
    let sums = Sums::find(context, body, &reductions);
    let types = narrow_types(legality, body, &sums);
    if !types.is_empty() {
        Rewrite { context, body, sums: &sums, types, narrowed: SideTable::default() }.run(&reductions);
    }
}

fn is_reduction(context: &Context, body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Call(..)) && body.intrinsic(context, inst) == Some(Intrinsic::VectorReduceAdd)
}

fn operand_insts(body: &Body, inst: Inst) -> impl Iterator<Item = Inst> {
    body.operands(inst).iter().filter_map(|operand| operand.as_inst())
}

impl Sums {
    /// Takes all that leads to a reduction, and then drops what has another use, and what leads to that.
    fn find(context: &Context, body: &Body, reductions: &[Inst]) -> Self {
        let (mut members, mut is_member) = (Vec::new(), SideTable::<Inst, bool>::default());
        let mut pending: Vec<Inst> = reductions.iter().flat_map(|&inst| operand_insts(body, inst)).collect();
        while let Some(inst) = pending.pop() {
            // There is no room for code between a terminator's result and a phi of it.
            let fits = matches!(body.op(inst), Op::Phi | Op::Binary(BinaryOp::Add))
                && !operand_insts(body, inst).any(|operand| body.op(operand).is_terminator());
            if fits && !is_member[inst] {
                is_member[inst] = true;
                members.push(inst);
                pending.extend(operand_insts(body, inst));
            }
        }
        let others = body.all_insts().filter(|&inst| !is_member[inst] && !is_reduction(context, body, inst));
        pending.extend(others.flat_map(|inst| operand_insts(body, inst)).filter(|&used| is_member[used]));
        while let Some(inst) = pending.pop() {
            if std::mem::take(&mut is_member[inst]) {
                pending.extend(operand_insts(body, inst));
            }
        }
        members.retain(|&inst| is_member[inst]);
        Self { members, is_member }
    }

    fn member(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.is_member[inst])
    }
}

/// For each type of sum that has an idiom among its addends, the type to keep it in: a register as wide as that of the
/// idiom's narrow lanes.
fn narrow_types(legality: Legality<'_>, body: &Body, sums: &Sums) -> FxHashMap<Type, Type> {
    let (context, matcher) = (legality.context, Matcher::new(legality.context, body));
    let narrowed = |sum: Type, addend: Value| {
        let vector = context.as_vector(sum).filter(|it| it.lanes.is_power_of_two())?;
        legality.register_type(sum)?;
        let wide = Lanes { lane: vector.element, width: vector.element.int_width()?, count: vector.lanes };
        let found = matcher.addend(addend)?;
        let width = if found.width == 1 { matcher.mask_width(found.operands[0])? } else { found.width };
        let narrow = wide.of_integers(width);
        legality.target.idiom(found.idiom, narrow, wide)?;
        let bits = narrow.bits().clamp(legality.registers.vector, legality.registers.widest_vector);
        Some(context.vector_type(wide.lane, wide.count.min(bits / wide.width)))
    };
    let mut types = FxHashMap::default();
    for &inst in &sums.members {
        let sum = body[inst].ty;
        for ty in operand_insts(body, inst).filter_map(|addend| narrowed(sum, addend.into())) {
            let widest = types.entry(sum).or_insert(ty);
            *widest = std::cmp::max_by_key(*widest, ty, |&ty| context.element_count(ty));
        }
    }
    types
}

struct Rewrite<'a> {
    context: &'a Context,
    body: &'a mut Body,
    sums: &'a Sums,
    types: FxHashMap<Type, Type>,
    narrowed: SideTable<Inst, Option<Value>>,
}

impl Rewrite<'_> {
    fn run(mut self, reductions: &[Inst]) {
        let (context, flow) = (self.context, Flow::new(self.body));
        let is_narrowed = |&inst: &Inst| self.sums.is_member[inst] && self.types.contains_key(&self.body[inst].ty);
        let old: Vec<Inst> = self.sums.members.iter().copied().filter(is_narrowed).collect();
        let in_order = flow.reverse_postorder().iter().flat_map(|&block| self.body.insts(block));
        let reachable: Vec<Inst> = in_order.filter(is_narrowed).collect();
        for &inst in &reachable {
            self.narrowed[inst] = Some(self.counterpart(inst));
        }
        for inst in reachable {
            if self.body.op(inst) == Op::Phi {
                self.fill(inst);
            }
        }
        let mut replacements = Replacements::default();
        for &reduction in reductions {
            let Some(sum) = self.body.operands(reduction)[1].as_inst().and_then(|sum| self.narrowed[sum]) else {
                continue;
            };
            let ty = self.body[reduction].ty;
            let total =
                Builder::before(context, self.body, reduction).intrinsic(Intrinsic::VectorReduceAdd, ty, &[sum]);
            replacements.insert(reduction, total);
            self.body.remove_inst(reduction);
        }
        for inst in old {
            replacements.insert(inst, context.poison(self.body[inst].ty).into());
            self.body.remove_inst(inst);
        }
        replacements.apply(self.body);
    }

    /// A phi has no operands yet.
    fn counterpart(&mut self, inst: Inst) -> Value {
        let ty = self.types[&self.body[inst].ty];
        if self.body.op(inst) == Op::Phi {
            return Builder::before(self.context, self.body, inst).phi(ty, &[]).into();
        }
        let mut addends = self.body.first_operands::<2>(inst);
        addends.sort_by_key(|&addend| self.sums.member(addend).is_none());
        addends.into_iter().fold(self.context.zero(ty).into(), |sum, addend| self.plus(sum, addend, inst))
    }

    fn fill(&mut self, phi: Inst) {
        let zero = self.context.zero(self.types[&self.body[phi].ty]).into();
        let new = self.narrowed[phi].and_then(Value::as_inst).expect("each phi has its counterpart");
        let mut done = FxHashMap::default();
        for (value, from) in self.body.incoming(phi).collect::<Vec<_>>() {
            let end = self.body.terminator(from).expect("a block has a terminator");
            let value = *done.entry(from).or_insert_with(|| self.plus(zero, value, end));
            self.body.push_operands(new, &[value, from.into()]);
        }
    }

    /// Adds a wide `addend` to a narrow `sum`.
    fn plus(&mut self, sum: Value, addend: Value, before: Inst) -> Value {
        let (context, mut builder) = (self.context, Builder::before(self.context, self.body, before));
        match self.sums.member(addend).map(|member| self.narrowed[member]) {
            Some(Some(narrow)) if context.is_zero(sum) => narrow,
            Some(Some(narrow)) => builder.binary(BinaryOp::Add, sum, narrow),
            // It is in a block that nothing reaches.
            Some(None) => sum,
            None if context.is_zero(addend) => sum,
            None => builder.intrinsic(Intrinsic::VectorPartialReduceAdd, builder.type_of(sum), &[sum, addend]),
        }
    }
}
