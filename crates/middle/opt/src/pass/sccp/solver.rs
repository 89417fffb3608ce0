//! The solver. It starts from the optimistic assumption that no edge is executable, and takes instructions from a
//! worklist in reverse postorder until nothing changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bezoar_ir::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Summaries;
use super::lattice::{LatticeCell, LatticeValue};
use crate::analysis::known_bits::KnownBits;
use crate::analysis::{Analyses, Cfg, FunctionRef, Uses, is_defined, load_constant, may_create_poison};
use crate::utility::constants;

/// The most fields of a struct that are followed one by one.
const MAX_FIELDS: usize = 4;
/// A phi with more edges is not looked into.
const MAX_EDGES: usize = 256;

pub type LatticeValues = SmallVec<[LatticeValue; 1]>;

/// The types of the parts of a value that have facts of their own.
pub fn parts<'a>(context: &'a Context, ty: &'a Type) -> &'a [Type] {
    context
        .as_struct(*ty)
        .map(|structure| structure.fields())
        .filter(|fields| (1..=MAX_FIELDS).contains(&fields.len()))
        .unwrap_or(std::slice::from_ref(ty))
}

#[derive(Default)]
pub struct Solution {
    /// For each instruction, the index of its first part's cell.
    first_cells: SideTable<Inst, u32>,
    cells: Vec<LatticeCell>,
    pub parameters: Vec<LatticeValue>,
    pub is_executable: SideTable<Block, bool>,
    pub executable_edges: FxHashSet<(Block, Block)>,
}

impl Solution {
    pub fn fact(&self, context: &Context, value: Value, part: usize) -> LatticeValue {
        match value.kind() {
            ValueKind::Inst(inst) => self.cells[self.first_cells[inst] as usize + part].fact,
            ValueKind::Parameter(index) => self.parameters[index as usize],
            ValueKind::Constant(constant) => {
                let ty = context.constant_type(constant);
                let own =
                    if parts(context, &ty) == [ty] { Some(constant) } else { context.element(constant, part as u64) };
                own.map_or(LatticeValue::Overdefined, |own| LatticeValue::of_constant(context, own))
            }
            _ => LatticeValue::Overdefined,
        }
    }
}

struct Solver<'a> {
    function: FunctionRef<'a>,
    summaries: &'a Summaries,
    uses: &'a Uses,
    solution: Solution,
    /// The instructions in reverse postorder.
    order: Vec<Inst>,
    pending: BinaryHeap<Reverse<u32>>,
    /// Each instruction's index in `order`, and whether it is in `pending`.
    positions: SideTable<Inst, (u32, bool)>,
    /// Those that were reached since all was last settled.
    new_phis: Vec<Inst>,
}

pub fn solve(function: FunctionRef<'_>, analyses: &Analyses<'_>, summaries: &Summaries) -> Solution {
    let (context, body) = (function.context, function.body);
    let cfg = analyses.get::<Cfg>(body);
    let uses = analyses.get::<Uses>(body);
    let order: Vec<Inst> = cfg.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect();
    let mut solver = Solver {
        function,
        summaries,
        uses: &uses,
        solution: Solution::default(),
        order,
        pending: BinaryHeap::new(),
        positions: SideTable::default(),
        new_phis: Vec::new(),
    };
    solver.solution.cells = vec![LatticeCell::default(); MAX_FIELDS];
    for (position, &inst) in (0..).zip(&solver.order) {
        (solver.positions[inst].0, solver.solution.first_cells[inst]) = (position, solver.solution.cells.len() as u32);
        solver.solution.cells.extend(parts(context, &body[inst].ty).iter().map(|_| LatticeCell::default()));
    }
    solver.solution.parameters = (0..body.parameters.len() as u32).map(|index| solver.parameter(index)).collect();
    solver.mark_executable(body.entry());
    loop {
        while let Some(Reverse(position)) = solver.pending.pop() {
            solver.positions[solver.order[position as usize]].1 = false;
            solver.visit(solver.order[position as usize]);
        }
        // A phi that only undef has reached is overdefined.
        let mut stuck = std::mem::take(&mut solver.new_phis);
        stuck.retain(|&phi| solver.facts(phi.into()).contains(&LatticeValue::Unknown));
        if stuck.is_empty() {
            return solver.solution;
        }
        stuck.into_iter().for_each(|phi| solver.update(phi, None));
    }
}

impl Solver<'_> {
    fn parameter(&self, index: u32) -> LatticeValue {
        let (function, value) = (self.function, Value::parameter(index));
        match (
            self.summaries.arguments.get(&function.global).map(|facts| facts[index as usize]),
            LatticeValue::Overdefined.known(function.context, function.type_of(value)),
        ) {
            (Some(fact @ (LatticeValue::Constant(_) | LatticeValue::Range { .. })), _) => fact,
            (_, Some(known)) => LatticeValue::of_known(function.context, known, is_defined(function, value)),
            _ => LatticeValue::Overdefined,
        }
    }

    fn fact(&self, value: Value) -> LatticeValue {
        self.solution.fact(self.function.context, value, 0)
    }

    fn facts(&self, value: Value) -> LatticeValues {
        (0..parts(self.function.context, &self.function.type_of(value)).len())
            .map(|part| self.solution.fact(self.function.context, value, part))
            .collect()
    }

    fn schedule(&mut self, inst: Inst) {
        let (position, is_pending) = self.positions[inst];
        if !is_pending && self.solution.is_executable[self.function.body.block_of(inst)] {
            self.positions[inst].1 = true;
            self.pending.push(Reverse(position));
        }
    }

    fn mark_executable(&mut self, block: Block) {
        let body = self.function.body;
        if self.solution.is_executable[block] {
            body.phis(block).for_each(|phi| self.schedule(phi));
        } else {
            self.solution.is_executable[block] = true;
            self.new_phis.extend(body.phis(block));
            body.insts(block).for_each(|inst| self.schedule(inst));
        }
    }

    /// `None` makes the value overdefined.
    fn update(&mut self, inst: Inst, facts: Option<LatticeValues>) {
        let context = self.function.context;
        let first = self.solution.first_cells[inst] as usize;
        let mut changed = false;
        for (part, &ty) in parts(context, &self.function.body[inst].ty).iter().enumerate() {
            let fact = facts.as_ref().and_then(|facts| facts.get(part).copied()).unwrap_or(LatticeValue::Overdefined);
            changed |= self.solution.cells[first + part].merge_in(fact, context, ty);
        }
        if changed {
            for user in self.uses.users(inst) {
                self.schedule(user);
            }
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (body, op) = (self.function.body, self.function.body.op(inst));
        if op.is_terminator() {
            self.visit_terminator(inst);
        }
        let is_waiting = || {
            op != Op::Phi
                && op != Op::Select
                && body.operands(inst).iter().any(|&operand| self.fact(operand) == LatticeValue::Unknown)
        };
        let is_settled = || self.facts(inst.into()).iter().all(|&fact| fact == LatticeValue::Overdefined);
        if body[inst].ty != Type::VOID && !(op == Op::Phi && is_settled()) && !is_waiting() {
            self.update(inst, self.evaluate(inst));
        }
    }

    fn visit_terminator(&mut self, last: Inst) {
        let (context, body) = (self.function.context, self.function.body);
        let (block, operands) = (body.block_of(last), body.operands(last));
        let is_choice = matches!(body.op(last), Op::CondBr | Op::Switch);
        let known =
            if is_choice { self.fact(operands[0]).known(context, self.function.type_of(operands[0])) } else { None };
        let targets: Vec<Block> = match (body.op(last), known) {
            _ if is_choice && self.fact(operands[0]) == LatticeValue::Unknown => return,
            (Op::CondBr, Some(known)) => {
                body.successors(block).zip([1, 0]).filter(|&(_, bit)| known.contains(bit)).map(|way| way.0).collect()
            }
            (Op::Switch, Some(known)) => {
                let mut taken: Vec<Block> = body
                    .cases(last)
                    .filter(|&(case, _)| context.as_u64(case).is_some_and(|bits| known.contains(bits)))
                    .map(|case| case.1)
                    .collect();
                // The default is taken unless the cases cover the whole range.
                if taken.len() as u64 <= known.umax - known.umin {
                    taken.extend(operands[1].as_block());
                }
                taken
            }
            _ => body.successors(block).collect(),
        };
        for target in targets {
            if self.solution.executable_edges.insert((block, target)) {
                self.mark_executable(target);
            }
        }
    }

    fn join(&self, ty: Type, values: impl Iterator<Item = Value> + Clone) -> LatticeValues {
        let context = self.function.context;
        let part = |(part, &ty)| {
            values.clone().fold(LatticeValue::Unknown, |fact, value| {
                fact.join(self.solution.fact(context, value, part), context, ty)
            })
        };
        parts(context, &ty).iter().enumerate().map(part).collect()
    }

    fn merged(&self, phi: Inst) -> LatticeValues {
        let (context, body) = (self.function.context, self.function.body);
        let (block, ty) = (body.block_of(phi), body[phi].ty);
        // An undef is passed over, and later replaced by a value that agrees with the result.
        let counts = |&(value, from): &(Value, Block)| {
            self.solution.executable_edges.contains(&(from, block))
                && !(parts(context, &ty) == [ty] && context.is_undef_or_poison(value))
        };
        let values: SmallVec<[Value; 8]> = body.incoming(phi).filter(counts).map(|edge| edge.0).collect();
        self.join(ty, values.into_iter())
    }

    fn chosen(&self, ty: Type, condition: Value, arms: [Value; 2]) -> LatticeValues {
        let (context, condition_value) = (self.function.context, self.fact(condition));
        let with_condition = |fact| match fact {
            LatticeValue::Range { known, is_defined } => {
                LatticeValue::of_known(context, known, is_defined && condition_value.is_defined(context))
            }
            other => other,
        };
        match condition_value {
            LatticeValue::Unknown => self.join(ty, std::iter::empty()),
            LatticeValue::Constant(Constant::TRUE) => self.facts(arms[0]),
            LatticeValue::Constant(Constant::FALSE) => self.facts(arms[1]),
            _ => self.join(ty, arms.into_iter()).into_iter().map(with_condition).collect(),
        }
    }

    fn evaluate(&self, inst: Inst) -> Option<LatticeValues> {
        let (function, context) = (self.function, self.function.context);
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let is_whole = |ty| parts(context, &ty) == [ty];
        let single = |fact| Some(smallvec::smallvec![fact]);
        match (data.op, operands) {
            (Op::Phi, _) if operands.len() > 2 * MAX_EDGES => None,
            (Op::Phi, _) => Some(self.merged(inst)),
            (Op::Select, &[condition, if_true, if_false]) => Some(self.chosen(data.ty, condition, [if_true, if_false])),
            (Op::Freeze, &[value]) => {
                let fact = self.fact(value);
                let passes =
                    fact.is_defined(context) || fact.value().is_some_and(|constant| is_defined(function, constant));
                single(if passes && is_whole(data.ty) {
                    fact
                } else {
                    LatticeValue::of_known(context, LatticeValue::Overdefined.known(context, data.ty)?, true)
                })
            }
            (Op::ExtractValue, &[whole, index]) if !is_whole(function.type_of(whole)) && is_whole(data.ty) => {
                single(self.solution.fact(context, whole, context.as_u64(index)? as usize))
            }
            (Op::InsertValue, &[whole, field, index]) if !is_whole(data.ty) && is_whole(function.type_of(field)) => {
                let mut facts = self.facts(whole);
                facts[context.as_u64(index)? as usize] = self.fact(field);
                Some(facts)
            }
            (Op::Call(..) | Op::Invoke(_), _) if function.intrinsic(inst).is_none() => {
                let callee = operands[0].as_global().filter(|&callee| {
                    function.call(inst).is_some_and(|call| call.site.ty == context.globals[callee].ty)
                });
                callee
                    .and_then(|callee| self.summaries.results.get(&callee).cloned())
                    .or_else(|| single(self.unknown(inst)?))
            }
            _ if !is_whole(data.ty) || !operands.iter().all(|&operand| is_whole(function.type_of(operand))) => None,
            (Op::Load(access), &[pointer]) if access.is_plain() => {
                let stored = pointer.as_global().and_then(|global| self.summaries.variables.get(&global).copied());
                let loaded = || {
                    Some(LatticeValue::of_constant(
                        context,
                        load_constant(function, data.ty, self.fact(pointer).value()?)?,
                    ))
                };
                single(stored.or_else(loaded).or_else(|| self.unknown(inst))?)
            }
            _ => single(self.folded(inst).or_else(|| self.computed(inst))?),
        }
    }

    fn unknown(&self, inst: Inst) -> Option<LatticeValue> {
        let context = self.function.context;
        Some(LatticeValue::of_known(
            context,
            LatticeValue::Overdefined.known(context, self.function.body[inst].ty)?,
            is_defined(self.function, inst.into()),
        ))
    }

    fn folded(&self, inst: Inst) -> Option<LatticeValue> {
        let (context, known) = (self.function.context, |operand| self.fact(operand).value()?.as_constant());
        Some(LatticeValue::of_constant(context, constants::folded(self.function, inst, known)?))
    }

    fn computed(&self, inst: Inst) -> Option<LatticeValue> {
        let (function, context) = (self.function, self.function.context);
        let (data, operands) = (&function.body[inst], function.body.operands(inst));
        let operand = |index: usize| self.fact(operands[index]).known(context, function.type_of(operands[index]));
        let width = data.ty.int_width().filter(|&width| width <= 64)?;
        let known = match data.op {
            Op::Binary(op) => KnownBits::binary(op, data.flags, &operand(0)?, &operand(1)?),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => operand(0)?.cast(op, data.flags, width),
            Op::ICmp(predicate) => operand(0)?
                .compare(predicate, &operand(1)?)
                .map_or(KnownBits::unknown(1), |holds| KnownBits::constant(1, holds.into())),
            _ => return None,
        };
        let is_defined = operands.iter().all(|&operand| self.fact(operand).is_defined(context))
            && !may_create_poison(function, inst);
        Some(LatticeValue::of_known(context, known, is_defined))
    }
}
