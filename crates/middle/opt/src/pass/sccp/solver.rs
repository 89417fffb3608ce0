//! Finds the facts of a function's values and the edges that can be taken, starting from the hope that none can.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bezoar_ir::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Summaries;
use super::lattice::{Cell, Fact};
use crate::analysis::known::Known;
use crate::analysis::{View, is_defined, load_constant, may_create_poison};
use crate::utility::uses::Uses;

/// The most fields of a struct that are followed one by one.
const MAX_FIELDS: usize = 4;
/// A phi with more edges is not looked into.
const MAX_EDGES: usize = 256;

pub type Facts = SmallVec<[Fact; 1]>;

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
    cells: Vec<Cell>,
    pub parameters: Vec<Fact>,
    pub is_reached: SideTable<Block, bool>,
    pub edges: FxHashSet<(Block, Block)>,
}

impl Solution {
    pub fn fact(&self, context: &Context, value: Value, part: usize) -> Fact {
        match value.kind() {
            ValueKind::Inst(inst) => self.cells[self.first_cells[inst] as usize + part].fact,
            ValueKind::Parameter(index) => self.parameters[index as usize],
            ValueKind::Constant(constant) => {
                let ty = context.constant_type(constant);
                let own =
                    if parts(context, &ty) == [ty] { Some(constant) } else { context.element(constant, part as u64) };
                own.map_or(Fact::Anything, |own| Fact::of_constant(context, own))
            }
            _ => Fact::Anything,
        }
    }
}

struct Solver<'a> {
    view: View<'a>,
    summaries: &'a Summaries,
    uses: Uses,
    solution: Solution,
    /// Instructions by their places in reverse postorder.
    order: Vec<Inst>,
    pending: BinaryHeap<Reverse<u32>>,
    places: SideTable<Inst, (u32, bool)>,
    /// Those that were reached since all was last settled.
    new_phis: Vec<Inst>,
}

pub fn solve(view: View<'_>, flow: &analysis::Flow, summaries: &Summaries) -> Solution {
    let (context, body) = (view.context, view.body);
    let order: Vec<Inst> = flow.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect();
    let mut solver = Solver {
        view,
        summaries,
        uses: Uses::new(body),
        solution: Solution::default(),
        order,
        pending: BinaryHeap::new(),
        places: SideTable::default(),
        new_phis: Vec::new(),
    };
    solver.solution.cells = vec![Cell::default(); MAX_FIELDS];
    for (place, &inst) in (0..).zip(&solver.order) {
        (solver.places[inst].0, solver.solution.first_cells[inst]) = (place, solver.solution.cells.len() as u32);
        solver.solution.cells.extend(parts(context, &body[inst].ty).iter().map(|_| Cell::default()));
    }
    solver.solution.parameters = (0..body.parameters.len() as u32).map(|index| solver.parameter(index)).collect();
    solver.reach(body.entry());
    loop {
        while let Some(Reverse(place)) = solver.pending.pop() {
            solver.places[solver.order[place as usize]].1 = false;
            solver.visit(solver.order[place as usize]);
        }
        // A phi that only undef has reached may be anything.
        let mut stuck = std::mem::take(&mut solver.new_phis);
        stuck.retain(|&phi| solver.facts(phi.into()).contains(&Fact::Unreached));
        if stuck.is_empty() {
            return solver.solution;
        }
        stuck.into_iter().for_each(|phi| solver.update(phi, None));
    }
}

impl Solver<'_> {
    fn parameter(&self, index: u32) -> Fact {
        let (view, value) = (self.view, Value::parameter(index));
        match (
            self.summaries.arguments.get(&view.global).map(|facts| facts[index as usize]),
            Fact::Anything.known(view.context, view.type_of(value)),
        ) {
            (Some(fact @ (Fact::Constant(_) | Fact::Range { .. })), _) => fact,
            (_, Some(known)) => Fact::of_known(view.context, known, is_defined(view, value)),
            _ => Fact::Anything,
        }
    }

    fn fact(&self, value: Value) -> Fact {
        self.solution.fact(self.view.context, value, 0)
    }

    fn facts(&self, value: Value) -> Facts {
        (0..parts(self.view.context, &self.view.type_of(value)).len())
            .map(|part| self.solution.fact(self.view.context, value, part))
            .collect()
    }

    fn schedule(&mut self, inst: Inst) {
        if self.solution.is_reached[self.view.body.block_of(inst)] && !std::mem::replace(&mut self.places[inst].1, true)
        {
            self.pending.push(Reverse(self.places[inst].0));
        }
    }

    fn reach(&mut self, block: Block) {
        let body = self.view.body;
        if std::mem::replace(&mut self.solution.is_reached[block], true) {
            body.phis(block).for_each(|phi| self.schedule(phi));
        } else {
            self.new_phis.extend(body.phis(block));
            body.insts(block).for_each(|inst| self.schedule(inst));
        }
    }

    /// Without facts, the value may be anything.
    fn update(&mut self, inst: Inst, facts: Option<Facts>) {
        let (context, first, mut changed) = (self.view.context, self.solution.first_cells[inst] as usize, false);
        for (part, &ty) in parts(context, &self.view.body[inst].ty).iter().enumerate() {
            let fact = facts.as_ref().and_then(|facts| facts.get(part).copied()).unwrap_or(Fact::Anything);
            changed |= self.solution.cells[first + part].grow(fact, context, ty);
        }
        if changed {
            self.uses.users(inst).collect::<SmallVec<[_; 8]>>().into_iter().for_each(|user| self.schedule(user));
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (body, op) = (self.view.body, self.view.body.op(inst));
        if op.is_terminator() {
            self.leave(inst);
        }
        let is_waiting = || {
            op != Op::Phi
                && op != Op::Select
                && body.operands(inst).iter().any(|&operand| self.fact(operand) == Fact::Unreached)
        };
        let is_settled = || self.facts(inst.into()).iter().all(|&fact| fact == Fact::Anything);
        if body[inst].ty != Type::VOID && !(op == Op::Phi && is_settled()) && !is_waiting() {
            self.update(inst, self.evaluate(inst));
        }
    }

    fn leave(&mut self, last: Inst) {
        let (context, body) = (self.view.context, self.view.body);
        let (block, operands) = (body.block_of(last), body.operands(last));
        let is_choice = matches!(body.op(last), Op::CondBr | Op::Switch);
        let known = is_choice.then(|| self.fact(operands[0]).known(context, self.view.type_of(operands[0]))).flatten();
        let targets: Vec<Block> = match (body.op(last), known) {
            _ if is_choice && self.fact(operands[0]) == Fact::Unreached => return,
            (Op::CondBr, Some(known)) => {
                body.successors(block).zip([1, 0]).filter(|&(_, bit)| known.contains(bit)).map(|way| way.0).collect()
            }
            (Op::Switch, Some(known)) => {
                let mut taken: Vec<Block> = body
                    .cases(last)
                    .filter(|&(case, _)| context.as_u64(case).is_some_and(|bits| known.contains(bits)))
                    .map(|case| case.1)
                    .collect();
                taken.extend(operands[1].as_block().filter(|_| taken.len() as u64 <= known.most - known.least));
                taken
            }
            _ => body.successors(block).collect(),
        };
        for target in targets {
            if self.solution.edges.insert((block, target)) {
                self.reach(target);
            }
        }
    }

    fn either(&self, ty: Type, values: impl Iterator<Item = Value> + Clone) -> Facts {
        let context = self.view.context;
        let part = |(part, &ty)| {
            values
                .clone()
                .fold(Fact::Unreached, |fact, value| fact.either(self.solution.fact(context, value, part), context, ty))
        };
        parts(context, &ty).iter().enumerate().map(part).collect()
    }

    fn merged(&self, phi: Inst) -> Facts {
        let (context, body) = (self.view.context, self.view.body);
        let (block, ty) = (body.block_of(phi), body[phi].ty);
        // An undef is passed over, and later replaced by a value that agrees with the result.
        let counts = |&(value, from): &(Value, Block)| {
            self.solution.edges.contains(&(from, block))
                && !(parts(context, &ty) == [ty] && context.is_undef_or_poison(value))
        };
        let values: SmallVec<[Value; 8]> = body.incoming(phi).filter(counts).map(|edge| edge.0).collect();
        self.either(ty, values.into_iter())
    }

    fn chosen(&self, ty: Type, condition: Value, arms: [Value; 2]) -> Facts {
        let (context, steering) = (self.view.context, self.fact(condition));
        let steered = |fact| match fact {
            Fact::Range { known, is_defined } => {
                Fact::of_known(context, known, is_defined && steering.is_defined(context))
            }
            other => other,
        };
        match steering {
            Fact::Unreached => self.either(ty, std::iter::empty()),
            Fact::Constant(Constant::TRUE) => self.facts(arms[0]),
            Fact::Constant(Constant::FALSE) => self.facts(arms[1]),
            _ => self.either(ty, arms.into_iter()).into_iter().map(steered).collect(),
        }
    }

    fn evaluate(&self, inst: Inst) -> Option<Facts> {
        let (view, context) = (self.view, self.view.context);
        let (data, operands) = (&view.body[inst], view.body.operands(inst));
        let is_whole = |ty| parts(context, &ty) == [ty];
        let single = |fact| Some(smallvec::smallvec![fact]);
        match (data.op, operands) {
            (Op::Phi, _) if operands.len() > 2 * MAX_EDGES => None,
            (Op::Phi, _) => Some(self.merged(inst)),
            (Op::Select, &[condition, if_true, if_false]) => Some(self.chosen(data.ty, condition, [if_true, if_false])),
            (Op::Freeze, &[value]) => {
                let fact = self.fact(value);
                let passes =
                    fact.is_defined(context) || fact.value().is_some_and(|constant| is_defined(view, constant));
                single(if passes && is_whole(data.ty) {
                    fact
                } else {
                    Fact::of_known(context, Fact::Anything.known(context, data.ty)?, true)
                })
            }
            (Op::ExtractValue, &[whole, index]) if !is_whole(view.type_of(whole)) && is_whole(data.ty) => {
                single(self.solution.fact(context, whole, context.as_u64(index)? as usize))
            }
            (Op::InsertValue, &[whole, field, index]) if !is_whole(data.ty) && is_whole(view.type_of(field)) => {
                let mut facts = self.facts(whole);
                facts[context.as_u64(index)? as usize] = self.fact(field);
                Some(facts)
            }
            (Op::Call(..) | Op::Invoke(_), _) if view.intrinsic(inst).is_none() => {
                let callee = operands[0]
                    .as_global()
                    .filter(|&callee| view.call(inst).is_some_and(|call| call.site.ty == context.globals[callee].ty));
                callee
                    .and_then(|callee| self.summaries.results.get(&callee).cloned())
                    .or_else(|| single(self.unknown(inst)?))
            }
            _ if !is_whole(data.ty) || !operands.iter().all(|&operand| is_whole(view.type_of(operand))) => None,
            (Op::Load(access), &[pointer]) if access.is_plain() => {
                let stored = pointer.as_global().and_then(|global| self.summaries.variables.get(&global).copied());
                let loaded =
                    || Some(Fact::of_constant(context, load_constant(view, data.ty, self.fact(pointer).value()?)?));
                single(stored.or_else(loaded).or_else(|| self.unknown(inst))?)
            }
            _ => single(self.folded(inst).or_else(|| self.computed(inst))?),
        }
    }

    fn unknown(&self, inst: Inst) -> Option<Fact> {
        let context = self.view.context;
        Some(Fact::of_known(
            context,
            Fact::Anything.known(context, self.view.body[inst].ty)?,
            is_defined(self.view, inst.into()),
        ))
    }

    fn folded(&self, inst: Inst) -> Option<Fact> {
        let (context, known) = (self.view.context, |operand| self.fact(operand).value()?.as_constant());
        Some(Fact::of_constant(context, crate::utility::constants::folded(self.view, inst, known)?))
    }

    fn computed(&self, inst: Inst) -> Option<Fact> {
        let (view, context) = (self.view, self.view.context);
        let (data, operands) = (&view.body[inst], view.body.operands(inst));
        let operand = |index: usize| self.fact(operands[index]).known(context, view.type_of(operands[index]));
        let width = data.ty.int_width().filter(|&width| width <= 64)?;
        let known = match data.op {
            Op::Binary(op) => Known::binary(op, data.flags, &operand(0)?, &operand(1)?),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => operand(0)?.cast(op, data.flags, width),
            Op::ICmp(predicate) => operand(0)?
                .compare(predicate, &operand(1)?)
                .map_or(Known::nothing(1), |holds| Known::constant(1, holds.into())),
            _ => return None,
        };
        let is_defined =
            operands.iter().all(|&operand| self.fact(operand).is_defined(context)) && !may_create_poison(view, inst);
        Some(Fact::of_known(context, known, is_defined))
    }
}
