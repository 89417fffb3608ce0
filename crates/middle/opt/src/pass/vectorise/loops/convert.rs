//! Turns a loop into a plan, by if-conversion (Allen, Kennedy, Porterfield and Warren, "Conversion of Control
//! Dependence to Data Dependence", 1983).
//!
//! The work starts from the exit test, the stores and the values that leave the loop, and converts only what those
//! need. So the arithmetic of addresses and of counted exits is never looked at. An instruction runs in all lanes and
//! keeps its flags: where its block would not have run it may give poison, which a `select` or a mask then discards.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::iterations::{Iterations, exit_targets};
use super::memory::{Cell, Guard, Memory, Shape};
use super::obstacle::Obstacle;
use super::plan::{Input, Operands, Plan, Recipe};
use crate::analysis::evolution::{Affine, Expr};
use crate::analysis::{Use, Uses, effects};
use crate::pass::vectorise::lanewise::{Lanewise, is_lane_type};
use crate::utility::edges;

type Result<T = Value> = std::result::Result<T, Obstacle>;

const ALL: Value = Value::constant(Constant::TRUE);
const NONE: Value = Value::constant(Constant::FALSE);

/// Each phi of the header that is no induction becomes a [`Recipe::Recurrence`], even if it depends on itself.
pub fn convert<'a>(
    context: &'a Context,
    candidate: &Candidate<'_>,
    iterations: &Iterations,
    memory: &Memory<'_>,
    uses: &Uses,
) -> Result<Plan<'a>> {
    let plan = Plan::new(context, memory.steps.clone(), iterations.ty);
    let has_early_exits = !iterations.early_exits.is_empty();
    let (values, masks, carried) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
    let mut converter = Converter { candidate, cells: &memory.cells, has_early_exits, plan, values, masks, carried };
    let mut outputs = converter.header_phis()?;
    converter.cell_phis();
    converter.carry()?;
    converter.exit_test(&iterations.early_exits)?;
    converter.stores()?;
    if iterations.end.is_some() {
        for inst in candidate.loop_.insts(candidate.body).filter(|&inst| is_needed_after(candidate, uses, inst)) {
            let value = converter.final_value(inst)?;
            if !outputs.contains(&value) {
                outputs.push(value);
            }
            converter.plan.finals.extend(outputs.iter().position(|&output| output == value).map(|index| (inst, index)));
        }
    }
    let mut plan = converter.plan;
    let root = plan.add(Recipe::Outputs, Type::VOID, &outputs);
    plan.roots.push(root);
    Ok(plan)
}

/// Whether an instruction may be used after the loop has left from its latch.
fn is_needed_after(candidate: &Candidate<'_>, uses: &Uses, inst: Inst) -> bool {
    let Candidate { body, loop_, latch, .. } = *candidate;
    let is_side_exit = |block| loop_.cfg.predecessors(block).iter().all(|&from| from != latch && loop_.contains(from));
    let follows_latch = |site: Use| match site.block(body) {
        block if loop_.contains(block) => block == latch && !loop_.contains(body.block_of(site.user)),
        block => !loop_.exits().any(|(_, exit)| loop_.dominators.dominates(exit, block) && is_side_exit(exit)),
    };
    loop_.dominates_latch(body.block_of(inst)) && uses.of(inst).any(follows_latch)
}

struct Converter<'a, 'c> {
    candidate: &'c Candidate<'c>,
    cells: &'c [Cell],
    has_early_exits: bool,
    plan: Plan<'a>,
    values: FxHashMap<Inst, Value>,
    masks: FxHashMap<(Block, Block), Value>,
    /// The plan's phis: first one for each phi of the header that is no induction, and then one for each cell.
    carried: Vec<Inst>,
}

/// The roots.
impl Converter<'_, '_> {
    /// Gives the values that the scalar loop resumes with.
    fn header_phis(&mut self) -> Result<Vec<Value>> {
        let Candidate { body, loop_, .. } = *self.candidate;
        let mut outputs = Vec::new();
        for (index, phi) in body.phis(loop_.header).enumerate() {
            self.plan.starts.push(self.candidate.start_and_next(phi)[0]);
            self.move_to(phi);
            if let Some(affine) = self.candidate.affine(phi) {
                let (induction, completed) = (self.start_and_step(affine), self.plan.completed());
                outputs.push(self.plan.induction_at(induction, completed));
            } else if is_lane_type(body[phi].ty) {
                let initial = self.plan.input(Input::Carried(index), body[phi].ty);
                let carrier = self.plan.phi(Recipe::Recurrence, initial);
                self.values.insert(phi, carrier.into());
                self.carried.push(carrier);
                outputs.push(self.plan.last(carrier).into());
            } else {
                return Err(Obstacle::LaneType);
            }
        }
        Ok(outputs)
    }

    fn cell_phis(&mut self) {
        for cell in self.cells {
            let first = cell.accesses[0];
            self.move_to(first.inst);
            let initial = match cell.load {
                Some(step) => {
                    let address = self.expression(first.start.expect("an invariant address is known"));
                    self.plan.add(Recipe::Access(step), first.ty, &[address, ALL]).into()
                }
                None => self.plan.context.poison(first.ty).into(),
            };
            let carrier = self.plan.phi(Recipe::Recurrence, initial);
            self.carried.push(carrier);
        }
    }

    fn cell_phi(&self, cell: usize) -> Inst {
        self.carried[self.carried.len() - self.cells.len() + cell]
    }

    fn carry(&mut self) -> Result<()> {
        let candidate = self.candidate;
        let phis = candidate.body.phis(candidate.loop_.header).filter(|&phi| candidate.affine(phi).is_none());
        for (index, phi) in phis.enumerate() {
            let next = self.value(candidate.start_and_next(phi)[1])?;
            self.plan.carry(self.carried[index], next);
        }
        for (index, cell) in self.cells.iter().enumerate() {
            let next = self.cell_contents(index, cell.accesses.len())?;
            self.plan.carry(self.cell_phi(index), next);
        }
        Ok(())
    }

    fn exit_test(&mut self, early_exits: &[Block]) -> Result<()> {
        let mut leaving = NONE;
        for &from in early_exits {
            let targets: Vec<Block> = exit_targets(self.candidate, from).collect();
            let (mask, condition) = (self.mask(from, self.candidate.loop_.header)?, self.goes_to(from, &targets)?);
            self.move_to(edges::terminator(self.candidate.body, from));
            // After an exit that is taken, anything may be poison.
            let leaves = self.plan.both(mask, condition);
            let leaves = self.plan.op(Op::Freeze, Type::I1, &[leaves]);
            leaving = self.plan.binary(BinaryOp::Or, leaving, leaves);
        }
        if !early_exits.is_empty() {
            let test = self.plan.add(Recipe::ExitTest, Type::VOID, &[leaving]);
            self.plan.roots.push(test);
        }
        Ok(())
    }

    fn stores(&mut self) -> Result<()> {
        for index in 0..self.plan.steps.len() {
            let step = self.plan.steps[index].clone();
            if !step.first.is_store {
                continue;
            }
            let value = match self.cells.iter().position(|cell| cell.store == index) {
                Some(cell) => self.last_of(self.plan.operands(self.cell_phi(cell))[1]),
                None => {
                    let in_slot = |slot| step.members.iter().filter(move |member| member.1 == slot).map(|it| it.0);
                    let slots = (0..step.factor()).map(|slot| self.stored(None, in_slot(slot)));
                    match slots.collect::<Result<Operands>>()?[..] {
                        [only] => only,
                        ref slots => self.plan.add(Recipe::Interleave, step.first.ty, slots).into(),
                    }
                }
            };
            let [address, mask] = self.address_and_mask(index)?;
            let store = self.plan.add(Recipe::Access(index), Type::VOID, &[value, address, mask]);
            self.plan.roots.push(store);
        }
        Ok(())
    }

    /// What an instruction was in the last iteration.
    fn final_value(&mut self, inst: Inst) -> Result {
        if let Some(affine) = self.candidate.affine(inst) {
            let (induction, completed) = (self.start_and_step(affine), self.plan.completed());
            let last = self.plan.binary(BinaryOp::Add, completed, self.plan.int(self.plan.count_type, -1));
            return Ok(self.plan.induction_at(induction, last));
        }
        let value = self.value(inst.into())?;
        Ok(self.last_of(value))
    }

    /// A phi that carries the value already may turn out to be a reduction, whose result it then is.
    fn last_of(&mut self, value: Value) -> Value {
        let carrier =
            self.carried.iter().copied().find(|&phi| self.plan.next(phi) == Some(value)).unwrap_or_else(|| {
                let carrier =
                    self.plan.phi(Recipe::Recurrence, self.plan.context.poison(self.plan.type_of(value)).into());
                self.plan.carry(carrier, value);
                carrier
            });
        self.plan.last(carrier).into()
    }
}

/// Values.
impl Converter<'_, '_> {
    fn move_to(&mut self, inst: Inst) {
        let body = self.candidate.body;
        self.plan.place = (body[inst].position, body.location(inst));
    }

    fn value(&mut self, value: Value) -> Result {
        let Candidate { body, loop_, .. } = *self.candidate;
        let Some(inst) = value.as_inst().filter(|&inst| !loop_.is_invariant(body, inst.into())) else {
            return Ok(self.invariant(value));
        };
        if let Some(&known) = self.values.get(&inst) {
            return Ok(known);
        } else if !is_lane_type(body[inst].ty) {
            return Err(Obstacle::LaneType);
        }
        let converted = match body.op(inst) {
            _ if let Some(affine) = self.candidate.affine(inst) => self.induction_for(inst, affine),
            Op::Phi => self.blend(inst)?,
            Op::Load(_) => self.load(inst)?,
            _ => self.operation(inst)?,
        };
        self.values.insert(inst, converted);
        Ok(converted)
    }

    fn invariant(&mut self, value: Value) -> Value {
        let Candidate { context, evolution, body, loop_, .. } = *self.candidate;
        let ty = body.type_of(context, value);
        if value.as_constant().is_some() {
            return value;
        }
        // The cost model has to see that a factor is narrow.
        if let Some(inst) = value.as_inst()
            && let op @ Op::Cast(CastOp::ZExt | CastOp::SExt) = body.op(inst)
            && loop_.loops.innermost(body.block_of(inst)).is_none_or(|id| loop_.loops.contains(id, loop_.header))
        {
            let narrow = body.operands(inst)[0];
            let narrow = self.plan.input(Input::Value(narrow), body.type_of(context, narrow));
            return self.plan.op(op, ty, &[narrow]);
        }
        let input = self.plan.input(Input::Value(value), ty);
        if let Some(expr) = evolution.of_use(body, value, loop_.header) {
            self.plan.ranges.insert(input, evolution.known_bits(expr));
        }
        input
    }

    fn expression(&mut self, expr: Expr) -> Value {
        let (evolution, ty) = (self.candidate.evolution, self.candidate.evolution.type_of(expr));
        match evolution.as_constant(expr) {
            Some(number) => self.plan.int(ty, number),
            None => self.plan.input(Input::Expr(expr), ty),
        }
    }

    /// The step is frozen, since the first iteration does not depend on it and zero times poison is poison.
    fn start_and_step(&mut self, affine: Affine) -> [Value; 2] {
        let [start, step] = [affine.start, affine.step].map(|expr| self.expression(expr));
        match step.as_constant() {
            Some(_) => [start, step],
            None => [start, self.plan.op(Op::Freeze, self.plan.type_of(step), &[step])],
        }
    }

    fn induction(&mut self, affine: Affine) -> Value {
        let [start, step] = self.start_and_step(affine);
        if self.plan.context.is_zero(step) {
            return start;
        }
        self.plan.add(Recipe::Induction, self.plan.type_of(start), &[start, step]).into()
    }

    fn induction_for(&mut self, inst: Inst, affine: Affine) -> Value {
        let Candidate { evolution, body, loop_, .. } = *self.candidate;
        self.move_to(inst);
        let induction = self.induction(affine);
        if let Some(expr) = evolution.of(body, inst) {
            self.plan.ranges.insert(induction, evolution.range(body, expr, loop_.header));
        }
        induction
    }

    fn operation(&mut self, inst: Inst) -> Result {
        let Candidate { context, body, loop_, .. } = *self.candidate;
        let op = body.op(inst);
        let operation = match Lanewise::of(context, body, inst) {
            Some(operation) => operation,
            None if matches!(op, Op::GetElementPtr { .. }) => Lanewise::Op(op),
            None if Lanewise::of_any_type(context, body, inst).is_some() => return Err(Obstacle::LaneType),
            None => return Err(Obstacle::Operation(op.keyword())),
        };
        let operands = operation.operands(body, inst).iter().map(|&operand| self.value(operand));
        let mut operands = operands.collect::<Result<Operands>>()?;
        let must_stay_scalar =
            |(index, &operand)| operation.is_scalar_operand(index) && !self.plan.is_invariant(operand);
        let may_trap = matches!(op, Op::Binary(_)) && !effects::is_speculatable(context, body, inst);
        if operands.iter().enumerate().any(must_stay_scalar) || (may_trap && self.has_early_exits) {
            return Err(Obstacle::Operation(op.keyword()));
        }
        let mask = if may_trap { self.mask(body.block_of(inst), loop_.header)? } else { ALL };
        self.move_to(inst);
        if mask != ALL {
            operands[1] = self.plan.select(mask, operands[1], self.plan.int(body[inst].ty, 1));
        }
        Ok(self.plan.plain(operation, body[inst].flags, body[inst].ty, &operands))
    }

    fn blend(&mut self, phi: Inst) -> Result {
        let Candidate { body, loop_, .. } = *self.candidate;
        let block = body.block_of(phi);
        let fork = loop_.dominators.immediate(block).expect("the header dominates the block");
        let mut blended = None;
        for (value, from) in body.incoming(phi).filter(|&(_, from)| loop_.contains(from)) {
            let value = self.value(value)?;
            let Some(others) = blended.replace(value) else { continue };
            let mask = self.edge_mask(from, block, fork)?;
            self.move_to(phi);
            blended = Some(self.plan.select(mask, value, others));
        }
        Ok(blended.expect("a block of a loop has a predecessor in it"))
    }
}

/// Memory.
impl Converter<'_, '_> {
    fn load(&mut self, load: Inst) -> Result {
        for (index, cell) in self.cells.iter().enumerate() {
            if let Some(place) = cell.accesses.iter().position(|access| access.inst == load) {
                return self.cell_contents(index, place);
            }
        }
        let slot_in = |members: &[(Inst, u32)]| members.iter().find(|member| member.0 == load).map(|member| member.1);
        let mut steps = self.plan.steps.iter().enumerate();
        let (index, slot) =
            steps.find_map(|(at, step)| Some((at, slot_in(&step.members)?))).expect("a load has a step");
        let (operands, ty) = (self.address_and_mask(index)?, self.candidate.body[load].ty);
        let whole = self.plan.add(Recipe::Access(index), ty, &operands).into();
        let is_group = self.plan.steps[index].factor() > 1;
        Ok(if is_group {
            self.plan.add(Recipe::Pick([slot].into_iter().collect()), ty, &[whole]).into()
        } else {
            whole
        })
    }

    /// What a cell holds after its first `count` accesses.
    fn cell_contents(&mut self, cell: usize, count: usize) -> Result {
        let stores = self.cells[cell].accesses[..count].iter().filter(|access| access.is_store);
        self.stored(Some(self.cell_phi(cell).into()), stores.map(|access| access.inst))
    }

    /// What one address holds after some stores to it. If it matters what it held before, that is `contents`.
    fn stored(&mut self, mut contents: Option<Value>, stores: impl Iterator<Item = Inst>) -> Result {
        let Candidate { body, loop_, .. } = *self.candidate;
        for store in stores {
            let value = self.value(body.operands(store)[0])?;
            let Some(earlier) = contents.replace(value) else { continue };
            let mask = self.mask(body.block_of(store), loop_.header)?;
            self.move_to(store);
            contents = Some(self.plan.select(mask, value, earlier));
        }
        Ok(contents.expect("there is a store"))
    }

    fn address_and_mask(&mut self, index: usize) -> Result<[Value; 2]> {
        let (Candidate { evolution, body, loop_, .. }, step) = (self.candidate, self.plan.steps[index].clone());
        let mut mask = ALL;
        if step.guard == Guard::Mask {
            mask = NONE;
            for inst in step.insts() {
                let own = self.mask(body.block_of(inst), loop_.header)?;
                mask = self.plan.binary(BinaryOp::Or, mask, own);
            }
        }
        let address = match (step.shape, step.first.start, step.first.stride.bytes()) {
            (Shape::Fixed | Shape::Contiguous { .. }, Some(start), _) => self.expression(start),
            (_, Some(start), Some(bytes)) => {
                self.induction(Affine { start, step: evolution.constant_like(start, bytes) })
            }
            _ => self.value(step.first.pointer)?,
        };
        self.move_to(step.first.inst);
        Ok([address, mask])
    }
}

/// Masks. None of them takes account of exits.
impl Converter<'_, '_> {
    /// Which of the lanes that run `root` also run `block`, which it dominates. The other lanes may be anything.
    fn mask(&mut self, block: Block, root: Block) -> Result {
        let loop_ = self.candidate.loop_;
        if block == root {
            return Ok(ALL);
        } else if let Some(&known) = self.masks.get(&(block, root)) {
            return Ok(known);
        }
        let fork = loop_.dominators.immediate(block).expect("the root dominates the block");
        let mut mask = NONE;
        if self.candidate.always_passes(fork, [block]) {
            mask = self.mask(fork, root)?;
        } else {
            let predecessors = loop_.cfg.predecessors(block).chunk_by(Block::eq).map(|edges| edges[0]);
            for from in predecessors.filter(|&from| loop_.contains(from)) {
                let edge = self.edge_mask(from, block, root)?;
                mask = self.plan.binary(BinaryOp::Or, mask, edge);
            }
        }
        self.masks.insert((block, root), mask);
        Ok(mask)
    }

    fn edge_mask(&mut self, from: Block, to: Block, root: Block) -> Result {
        let (loop_, mask) = (self.candidate.loop_, self.mask(from, root)?);
        if loop_.cfg.successors(from).iter().all(|&next| next == to || !loop_.contains(next)) {
            return Ok(mask);
        }
        let condition = self.goes_to(from, &[to])?;
        Ok(self.plan.both(mask, condition))
    }

    /// Whether the branch or `switch` that ends `from` goes to one of `targets`, which are not all of its successors.
    fn goes_to(&mut self, from: Block, targets: &[Block]) -> Result {
        let body = self.candidate.body;
        let last = edges::terminator(body, from);
        let [tested, first] = body.first_operands(last);
        let has_first = first.as_block().is_some_and(|block| targets.contains(&block));
        if !is_lane_type(body.type_of(self.plan.context, tested)) {
            return Err(Obstacle::LaneType);
        }
        let tested = self.value(tested)?;
        self.move_to(last);
        if body.op(last) == Op::CondBr {
            return Ok(if has_first { tested } else { self.plan.not(tested) });
        }
        let mut differs = NONE;
        for (case, _) in body.cases(last).filter(|(_, to)| targets.contains(to) != has_first) {
            let matches = self.plan.op(Op::ICmp(IntPredicate::Eq), Type::I1, &[tested, case]);
            differs = self.plan.binary(BinaryOp::Or, differs, matches);
        }
        Ok(if has_first { self.plan.not(differs) } else { differs })
    }
}
