//! The plan: one iteration as straight-line scalar code, in which each instruction has a recipe for its vector form.
//!
//! A plan has a body of its own, so that the cost model and the IR's tools work on it. Its parameters stand for what is
//! known before the loop. Its instructions have no order until they are scheduled, and those that no root needs are
//! dead.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Shape, Step};
use crate::analysis::evolution::Expr;
use crate::analysis::known_bits::KnownBits;
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::reduction::ReductionKind;

pub type Operands = SmallVec<[Value; 4]>;
pub type Slots = SmallVec<[u32; 4]>;

/// What a parameter stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Value(Value),
    Expr(Expr),
    /// What the output with this index is when a vector loop starts.
    Carried(usize),
}

/// Each variant's comment lists the operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// An operation that works lane by lane, or a `getelementptr`.
    Plain,
    /// `[start, step]`
    Induction,
    /// `[initial, next]`: what `next` was in the iteration before.
    Recurrence,
    /// `[initial, next]`: each lane carries a value of its own.
    Accumulator,
    /// `[initial, operand]`: one scalar, with which all lanes are combined in their order.
    Ordered(ReductionKind),
    /// `[address, mask]` or `[value, address, mask]`, for the step with this index. A contiguous one has its first
    /// address.
    Access(usize),
    /// `[group]`: some of the slots of each iteration.
    Pick(Slots),
    /// `[value+]`, as the slots of each iteration.
    Interleave,
    /// `[mask]`: if any lane is set, the scalar loop takes over.
    ExitTest,
    /// `[]`: how many iterations have been done.
    Completed,
    /// `[recurrence]`: what it carries into the next iteration.
    Last,
    /// `[accumulator]`: all its lanes, combined.
    Reduce(ReductionKind),
    /// `[accumulator, time?, key?]`: its lane with the best key, by this comparison of a new key with an old one.
    /// Without keys, the lane that was set last.
    Winner(Option<Op>),
    /// `[value*]`: what a vector loop hands on. First come the phis of the header, for the iteration after its last.
    Outputs,
}

/// When an instruction runs. Outside the loop it runs once, on scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Before,
    Loop,
    After,
}

#[derive(Clone)]
pub struct Plan<'a> {
    pub context: &'a Context,
    pub body: Body,
    pub inputs: Vec<Input>,
    /// What the phis of the header start as.
    pub starts: Vec<Value>,
    /// The instructions that are used after the loop, each with the index of the output that has its last value.
    pub finals: Vec<(Inst, usize)>,
    pub steps: Vec<Step>,
    /// The exit test, the stores in their order, and the outputs.
    pub roots: Vec<Inst>,
    /// What is known of integers that the plan does not compute.
    pub ranges: FxHashMap<Value, KnownBits>,
    /// The type of [`Recipe::Completed`].
    pub count_type: Type,
    /// Whether the number of iterations has to fit an `i32`.
    pub counts_in_32_bits: bool,
    /// What new instructions give as their place.
    pub place: (Position, Option<Metadata>),
    recipes: Table<Inst, (Recipe, Phase)>,
    known: FxHashMap<(Recipe, Lanewise, Type, Flags, Operands), Inst>,
}

/// Reading.
impl<'a> Plan<'a> {
    pub fn new(context: &'a Context, steps: Vec<Step>, count_type: Type) -> Self {
        let mut body = Body::new(&[]);
        let block = body.new_block();
        body.append_block(block);
        Self {
            context,
            body,
            inputs: Vec::new(),
            starts: Vec::new(),
            finals: Vec::new(),
            steps,
            roots: Vec::new(),
            ranges: FxHashMap::default(),
            count_type,
            counts_in_32_bits: false,
            place: (Position::UNKNOWN, None),
            recipes: Table::default(),
            known: FxHashMap::default(),
        }
    }

    pub fn recipe(&self, inst: Inst) -> &Recipe {
        &self.recipes[inst].0
    }

    pub fn phase(&self, value: impl Into<Value>) -> Phase {
        value.into().as_inst().map_or(Phase::Before, |inst| self.recipes[inst].1)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.phase(value) == Phase::Before
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.context, value)
    }

    /// Without the callee of an intrinsic.
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.body.operands(inst)[usize::from(matches!(self.body.op(inst), Op::Call(..)))..]
    }

    pub fn operation(&self, inst: Inst) -> Lanewise {
        self.body.intrinsic(self.context, inst).map_or(Lanewise::Op(self.body.op(inst)), Lanewise::Intrinsic)
    }

    /// The operands of a value that is made by `op`.
    pub fn made_by<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = value.as_inst().filter(|&inst| self.body.op(inst) == op)?;
        self.operands(inst).try_into().ok()
    }

    pub fn step(&self, inst: Inst) -> Option<&Step> {
        if let Recipe::Access(index) = *self.recipe(inst) { Some(&self.steps[index]) } else { None }
    }

    /// For a phi that carries a value from one iteration to the next, the operand that each iteration computes.
    pub fn next(&self, inst: Inst) -> Option<Value> {
        let is_carried = matches!(self.recipe(inst), Recipe::Recurrence | Recipe::Accumulator | Recipe::Ordered(_));
        is_carried.then(|| self.operands(inst)[1])
    }

    pub fn outputs(&self) -> &[Value] {
        self.operands(*self.roots.last().expect("the outputs are a root"))
    }

    pub fn exit_test(&self) -> Option<Inst> {
        self.roots.first().copied().filter(|&root| *self.recipe(root) == Recipe::ExitTest)
    }

    /// The instructions that the roots need. Each comes after its operands, except for what a phi carries.
    pub fn live(&self) -> Vec<Inst> {
        let (mut order, mut is_seen) = (Vec::new(), Table::<Inst, bool>::filled(false, self.body.inst_id_count()));
        // An instruction is on the stack twice: to be looked at, and to be listed.
        let mut stack: Vec<(Inst, bool)> = self.roots.iter().rev().map(|&root| (root, false)).collect();
        let mut carried = Vec::new();
        while let Some((inst, is_ready)) = stack.pop().or_else(|| Some((carried.pop()?, false))) {
            if is_ready {
                order.push(inst);
            } else if !std::mem::replace(&mut is_seen[inst], true) {
                let (operands, next) = (self.operands(inst), self.next(inst));
                stack.push((inst, true));
                let needed = &operands[..operands.len() - usize::from(next.is_some())];
                stack.extend(needed.iter().rev().filter_map(|operand| Some((operand.as_inst()?, false))));
                carried.extend(next.and_then(Value::as_inst));
            }
        }
        order
    }
}

/// Adding. An instruction that is there already is used again.
impl Plan<'_> {
    pub fn input(&mut self, input: Input, ty: Type) -> Value {
        let index = self.inputs.iter().position(|&other| other == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.body.parameters.push(ty);
            self.inputs.len() - 1
        });
        Value::parameter(index as u32)
    }

    pub fn plain(&mut self, operation: Lanewise, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.shared(Recipe::Plain, operation, flags, ty, operands).into()
    }

    /// An instruction with any other recipe than that of a carried phi.
    pub fn add(&mut self, recipe: Recipe, ty: Type, operands: &[Value]) -> Inst {
        let op = match recipe {
            Recipe::Access(index) if self.steps[index].first.is_store => {
                Op::Store(Access::plain(self.steps[index].align))
            }
            Recipe::Access(index) => Op::Load(Access::plain(self.steps[index].align)),
            // The cost model looks no further than a phi.
            _ => Op::Phi,
        };
        self.shared(recipe, Lanewise::Op(op), Flags::empty(), ty, operands)
    }

    /// A phi that carries `initial`, until [`Self::carry`] is called.
    pub fn phi(&mut self, recipe: Recipe, initial: Value) -> Inst {
        self.append(recipe, Lanewise::Op(Op::Phi), Flags::empty(), self.type_of(initial), &[initial, initial])
    }

    pub fn carry(&mut self, phi: Inst, next: Value) {
        self.body.operands_mut(phi)[1] = next;
    }

    /// Changes the operands of an instruction to others that give the same result.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let all = self.body.operands_mut(inst);
        let callees = all.len() - operands.len();
        all[callees..].copy_from_slice(operands);
    }

    /// Makes new instructions take the place in the source of one of this plan.
    pub fn move_to(&mut self, inst: Inst) {
        self.place = (self.body[inst].position, self.body.location(inst));
    }

    fn shared(&mut self, recipe: Recipe, operation: Lanewise, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let key = (recipe.clone(), operation, ty, flags, Operands::from_slice(operands));
        self.known.get(&key).copied().unwrap_or_else(|| {
            let inst = self.append(recipe, operation, flags, ty, operands);
            self.known.insert(key, inst);
            inst
        })
    }

    fn append(&mut self, recipe: Recipe, operation: Lanewise, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let latest = operands.iter().map(|&operand| self.phase(operand)).max().unwrap_or(Phase::Before);
        let phase =
            match recipe {
                Recipe::Plain | Recipe::Interleave => latest,
                Recipe::Access(index) if self.steps[index].shape == Shape::Fixed => {
                    if self.steps[index].first.is_store { Phase::After } else { Phase::Before }
                }
                Recipe::Completed | Recipe::Last | Recipe::Reduce(_) | Recipe::Winner(_) | Recipe::Outputs => {
                    Phase::After
                }
                _ => Phase::Loop,
            };
        let (block, (position, location)) = (self.body.entry(), self.place);
        let mut builder = Builder { position, location, ..Builder::at_end(self.context, &mut self.body, block) };
        let inst = operation.build(&mut builder, flags, ty, operands);
        self.recipes.push((recipe, phase));
        inst
    }
}

/// Shorthands, which fold what is trivial.
impl Plan<'_> {
    pub fn int(&self, ty: Type, number: i64) -> Value {
        self.context.int(ty, number).into()
    }

    pub fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.plain(Lanewise::Op(op), Flags::empty(), ty, operands)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        match (op, self.context.as_i64(left), self.context.as_i64(right)) {
            (BinaryOp::Add | BinaryOp::Or, Some(0), _) => right,
            (BinaryOp::Add | BinaryOp::Or, _, Some(0)) | (BinaryOp::Mul, _, Some(1)) => left,
            _ => self.op(Op::Binary(op), self.type_of(left), &[left, right]),
        }
    }

    /// The condition that `condition` is the negation of.
    pub fn negated(&self, condition: Value) -> Option<Value> {
        let [inner, other] = self.made_by(condition, Op::Binary(BinaryOp::Xor))?;
        (other == Constant::TRUE.into()).then_some(inner)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.negated(condition).unwrap_or_else(|| self.binary(BinaryOp::Xor, condition, Constant::TRUE.into()))
    }

    /// The second condition may be poison where the first is false.
    pub fn both(&mut self, first: Value, second: Value) -> Value {
        self.select(first, second, Constant::FALSE.into())
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let ty = self.type_of(if_true);
        if if_true == if_false || condition == Constant::TRUE.into() {
            return if_true;
        } else if let Some(inner) = self.negated(condition) {
            return self.select(inner, if_false, if_true);
        }
        match [if_true, if_false].map(|arm| self.context.as_u64(arm)) {
            [Some(1), Some(0)] => self.resize(condition, ty, false),
            [Some(0), Some(1)] => {
                let opposite = self.not(condition);
                self.resize(opposite, ty, false)
            }
            [_, Some(0)]
                if let Some([inner]) = self.made_by(if_true, Op::Cast(CastOp::ZExt))
                    && self.type_of(inner) == Type::I1 =>
            {
                let both = self.both(condition, inner);
                self.resize(both, ty, false)
            }
            _ => self.op(Op::Select, ty, &[condition, if_true, if_false]),
        }
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        let (from, to) = (self.type_of(value).int_width(), ty.int_width());
        if from == to {
            return value;
        } else if let (Some(int), Some(to)) = (self.context.as_int(value), to) {
            return self.context.big_int(if is_signed { int.resize_signed(to) } else { int.resize(to) }).into();
        } else if from < to {
            return self.op(Op::Cast(if is_signed { CastOp::SExt } else { CastOp::ZExt }), ty, &[value]);
        }
        match self.as_induction(value) {
            Some(both) => {
                let both = both.map(|part| self.resize(part, ty, false));
                self.add(Recipe::Induction, ty, &both).into()
            }
            None => self.op(Op::Cast(CastOp::Trunc), ty, &[value]),
        }
    }

    /// Its start and its step.
    pub fn as_induction(&self, value: Value) -> Option<[Value; 2]> {
        let inst = value.as_inst().filter(|&inst| *self.recipe(inst) == Recipe::Induction)?;
        Some(self.body.first_operands(inst))
    }

    /// What an induction is in an iteration, which is an unsigned integer of any type.
    pub fn induction_at(&mut self, [start, step]: [Value; 2], iteration: Value) -> Value {
        let iteration = self.resize(iteration, self.type_of(step), false);
        let (ty, distance) = (self.type_of(start), self.binary(BinaryOp::Mul, iteration, step));
        match ty.is_pointer() {
            true => self.op(Op::GetElementPtr { source: Type::I8 }, ty, &[start, distance]),
            false => self.binary(BinaryOp::Add, start, distance),
        }
    }

    pub fn completed(&mut self) -> Value {
        self.add(Recipe::Completed, self.count_type, &[]).into()
    }

    pub fn last(&mut self, phi: Inst) -> Inst {
        self.add(Recipe::Last, self.body[phi].ty, &[phi.into()])
    }

    /// The number of the iteration as an `i32`, counted from `first`.
    pub fn iteration_number(&mut self, first: i64) -> Value {
        self.counts_in_32_bits = true;
        self.add(Recipe::Induction, Type::I32, &[self.int(Type::I32, first), self.int(Type::I32, 1)]).into()
    }
}
