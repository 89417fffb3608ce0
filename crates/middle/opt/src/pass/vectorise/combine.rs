//! `vector-combine`: the folds of shuffles and extractions that only pay at some costs.
//!
//! A shuffle is traced lane by lane, through other shuffles and through lane-wise operations. Often the lanes then turn
//! out to be in order, as when a loop reverses what it loads and again what it stores.
//!
//! Preserves the control-flow graph.

use bezoar_ir::*;
use bezoar_target::{Cost, CostModel, mask_index};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lanewise::{Lanewise, common_flags, shuffle};
use crate::analysis::effects::is_arithmetic;
use crate::analysis::{Cfg, PreservedAnalyses, count_uses};
use crate::context::PassContext;

const MAX_LANES: u32 = 128;
/// How many shuffles in a row a lane is traced through.
const MAX_SHUFFLES: usize = 8;
/// How many operations one shuffle may be moved past.
const MAX_OPERATIONS: u32 = 24;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let is_candidate = |body: &Body, inst| matches!(body.op(inst), Op::ShuffleVector | Op::ExtractElement);
    if !pass.body.all_insts().any(|inst| is_candidate(pass.body, inst)) {
        return PreservedAnalyses::all();
    }
    let (cfg, costs, uses) = (pass.analysis::<Cfg>(), pass.costs(), count_uses(pass.body));
    if costs.vector_bits() == 0 {
        return PreservedAnalyses::all();
    }
    let mut folder =
        Folder { context: pass.context, body: pass.body, costs, uses, replacements: Replacements::default() };
    let folded = cfg.reverse_postorder().iter().map(|&block| folder.block(block)).sum();
    folder.replacements.apply(pass.body);
    pass.counters.add("vector instructions combined", folded);
    PreservedAnalyses::only::<Cfg>().if_changed(folded > 0)
}

struct Folder<'a> {
    context: &'a Context,
    body: &'a mut Body,
    costs: CostModel<'a>,
    uses: SideTable<Inst, u32>,
    replacements: Replacements,
}

/// A vector, and a lane of it.
type Pick = (Value, u32);
type Picks = SmallVec<[Pick; 16]>;

/// Another way to make a value.
enum Recipe {
    Existing(Value),
    Shuffle { first: Value, second: Option<Value>, mask: Vec<Option<u32>> },
    Extract { vector: Box<Recipe>, lane: u32 },
    Operation { operation: Lanewise, flags: Flags, ty: Type, operands: Vec<Recipe>, cost: Cost },
}

impl Folder<'_> {
    /// Returns the number of folds.
    fn block(&mut self, block: Block) -> usize {
        let (mut next, mut folded) = (self.body.first_inst(block), 0);
        while let Some(inst) = next {
            next = self.body.next_inst(inst);
            self.replacements.apply_to(self.body, inst);
            let recipes = match self.body.op(inst) {
                Op::ShuffleVector => [MAX_OPERATIONS, 0].map(|budget| self.retraced(inst, budget)),
                Op::ExtractElement => [self.scalarised(inst), None],
                Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => [self.of_extractions(inst), None],
                _ => continue,
            };
            let gains = recipes.into_iter().flatten().map(|recipe| (self.gain(inst, &recipe), recipe));
            if let Some((_, recipe)) = gains.filter(|(gain, _)| *gain > Cost::FREE).max_by_key(|(gain, _)| *gain) {
                self.replace(inst, &recipe);
                folded += 1;
            }
        }
        folded
    }

    fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.context, value)
    }

    fn lane_count(&self, vector: Value) -> Option<u32> {
        let ty = self.context.as_vector(self.type_of(vector))?;
        (!ty.scalable && ty.lanes <= MAX_LANES).then_some(ty.lanes)
    }

    /// Only what is in the same block is computed anew, so that nothing moves into a loop.
    fn local(&self, value: Value, root: Inst) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.body.parent(inst) == self.body.parent(root))
    }

    /// The operation of an instruction, if each of its vector operands has as many lanes as its result.
    fn operation(&self, inst: Inst) -> Option<Lanewise> {
        let operation = Lanewise::of_any_type(self.context, self.body, inst)?;
        let (lanes, operands) = (self.lane_count(inst.into())?, operation.operands(self.body, inst));
        let agrees = |(index, &operand)| operation.is_scalar_operand(index) || self.lane_count(operand) == Some(lanes);
        (operation != Lanewise::Op(Op::Freeze) && operands.iter().enumerate().all(agrees)).then_some(operation)
    }

    fn retraced(&self, root: Inst, mut budget: u32) -> Option<Recipe> {
        let picks: Picks = (0..self.lane_count(root.into())?).map(|lane| (root.into(), lane)).collect();
        self.recipe(&picks, root, &mut budget)
    }

    /// Where a lane comes from before any shuffles, unless it is poison. A splat is kept, since it has any order.
    fn traced(&self, mut pick: Pick, root: Inst) -> Option<Pick> {
        for _ in 0..MAX_SHUFFLES {
            let is_shuffle = |&inst: &Inst| self.body.op(inst) == Op::ShuffleVector;
            let Some(inst) = self.local(pick.0, root).filter(is_shuffle) else { break };
            if inst != root && self.is_splat(pick.0) {
                break;
            }
            let [first, second, mask] = self.body.first_operands(inst);
            let (index, count) = (mask_index(self.context, mask, pick.1)?, self.lane_count(first)?);
            pick = (if index < count { first } else { second }, index % count);
        }
        Some(if self.is_splat(pick.0) { (pick.0, 0) } else { pick })
    }

    fn is_splat(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| {
            self.body.op(inst) == Op::ShuffleVector && self.context.is_zero(self.body.operands(inst)[2])
        })
    }

    fn recipe(&self, picks: &[Pick], root: Inst, budget: &mut u32) -> Option<Recipe> {
        let picks: Picks = picks.iter().map(|&pick| self.traced(pick, root)).collect::<Option<_>>()?;
        let (first, count) = (picks[0].0, self.lane_count(picks[0].0)?);
        let is_in_order =
            |(lane, &pick): (u32, &Pick)| pick == (first, lane) || (pick.0 == first && self.is_splat(first));
        if picks.len() == count as usize && (0..).zip(&picks).all(is_in_order) {
            return Some(Recipe::Existing(first));
        }
        let constant = |&(vector, lane): &Pick| self.context.element(vector.as_constant()?, lane.into());
        if let Some(lanes) = picks.iter().map(constant).collect::<Option<Vec<_>>>() {
            let ty = self.context.vector_type(self.context.constant_type(lanes[0]), lanes.len() as u32);
            return Some(Recipe::Existing(self.context.aggregate(ty, &lanes).into()));
        }
        self.operation_recipe(&picks, root, budget).or_else(|| {
            let second = picks.iter().map(|pick| pick.0).find(|&source| source != first);
            let index = |&(source, lane): &Pick| match source == first {
                true => Some(Some(lane)),
                false => (Some(source) == second && self.type_of(source) == self.type_of(first))
                    .then_some(Some(count + lane)),
            };
            Some(Recipe::Shuffle { first, second, mask: picks.iter().map(index).collect::<Option<_>>()? })
        })
    }

    /// Lanes that all come from one kind of operation, which is then done after the shuffle.
    fn operation_recipe(&self, picks: &[Pick], root: Inst, budget: &mut u32) -> Option<Recipe> {
        *budget = budget.checked_sub(1)?;
        let sources: SmallVec<[Inst; 16]> = picks.iter().map(|pick| self.local(pick.0, root)).collect::<Option<_>>()?;
        let (leader, operation) = (sources[0], self.operation(sources[0])?);
        let model = operation.operands(self.body, leader);
        // The cost of a shift or a division depends on its second operand being the same in all lanes.
        let has_amount = matches!(operation, Lanewise::Op(Op::Binary(op)) if op.is_shift() || op.is_division());
        let is_like = |&source: &Inst| {
            let agrees = |(index, (&own, &other)): (usize, (&Value, &Value))| match operation.is_scalar_operand(index)
                || (has_amount && index == 1)
            {
                true => own == other,
                false => self.type_of(own) == self.type_of(other),
            };
            self.operation(source) == Some(operation)
                && operation.operands(self.body, source).iter().zip(model).enumerate().all(agrees)
        };
        if !sources.iter().all(|source| *source == leader || is_like(source)) {
            return None;
        }
        let operand = |index: usize| {
            if operation.is_scalar_operand(index) {
                return Some(Recipe::Existing(model[index]));
            }
            let own = |(&source, pick): (&Inst, &Pick)| (operation.operands(self.body, source)[index], pick.1);
            self.recipe(&sources.iter().zip(picks).map(own).collect::<Picks>(), root, budget)
        };
        let operands = (0..model.len()).map(operand).collect::<Option<_>>()?;
        let old = self.body[leader].ty;
        let ty = self.context.vector_type(self.context.lane_type(old), picks.len() as u32);
        let times = picks.len().div_ceil(self.context.element_count(old) as usize) as u32;
        let cost = self.costs.widened(self.body, leader, times, |_| false);
        Some(Recipe::Operation { operation, flags: common_flags(self.body, &sources), ty, operands, cost })
    }

    /// The vector and the lane of an extraction.
    fn extraction(&self, value: Value) -> Option<Pick> {
        let inst = value.as_inst().filter(|&inst| self.body.op(inst) == Op::ExtractElement)?;
        let [vector, index] = self.body.first_operands(inst);
        let lane = u32::try_from(self.context.as_u64(index)?).ok()?;
        (lane < self.lane_count(vector)?).then_some((vector, lane))
    }

    /// One lane of a binary operation, as the operation on that lane.
    fn scalarised(&self, root: Inst) -> Option<Recipe> {
        let (vector, lane) = self.extraction(root.into())?;
        let source = self.local(vector, root)?;
        let op @ Op::Binary(_) = self.body.op(source) else { return None };
        let scalar = |&operand: &Value| match operand.as_constant().and_then(|it| self.context.element(it, lane.into()))
        {
            Some(constant) => Recipe::Existing(constant.into()),
            None => Recipe::Extract { vector: Recipe::Existing(operand).into(), lane },
        };
        let (flags, ty) = (self.body[source].flags, self.body[root].ty);
        let operands = self.body.operands(source).iter().map(scalar).collect();
        Some(Recipe::Operation {
            operation: Lanewise::Op(op),
            flags,
            ty,
            operands,
            cost: self.costs.operation(op, ty, &[]),
        })
    }

    /// An operation on one lane of two vectors, as that lane of the operation. The other lanes must not trap.
    fn of_extractions(&self, root: Inst) -> Option<Recipe> {
        let (op, [left, right]) = (self.body.op(root), self.body.first_operands(root));
        let ((left, lane), (right, other)) = (self.extraction(left)?, self.extraction(right)?);
        let source = self.type_of(left);
        if lane != other || source != self.type_of(right) || matches!(op, Op::Binary(op) if op.is_division()) {
            return None;
        }
        let (ty, cost) =
            (self.context.with_lane_type(source, self.body[root].ty), self.costs.operation(op, source, &[]));
        let operands = vec![Recipe::Existing(left), Recipe::Existing(right)];
        let vector =
            Recipe::Operation { operation: Lanewise::Op(op), flags: self.body[root].flags, ty, operands, cost };
        Some(Recipe::Extract { vector: vector.into(), lane })
    }

    /// The cost of the instructions that would die with `root`, less that of the recipe.
    fn gain(&self, root: Inst, recipe: &Recipe) -> Cost {
        let mut needed = Vec::new();
        let mut gain = -self.cost(recipe, &mut needed);
        let (mut lost_uses, mut dying) = (FxHashMap::<Inst, u32>::default(), vec![root]);
        for _ in 0..MAX_OPERATIONS * MAX_SHUFFLES as u32 {
            let Some(inst) = dying.pop() else { break };
            gain += self.costs.instruction(self.body, inst);
            for used in self.body.operands(inst).iter().filter_map(|&operand| self.local(operand, root)) {
                let lost = lost_uses.entry(used).or_default();
                *lost += 1;
                if *lost == self.uses[used] && self.is_pure(used) && !needed.contains(&used.into()) {
                    dying.push(used);
                }
            }
        }
        gain
    }

    fn is_pure(&self, inst: Inst) -> bool {
        is_arithmetic(self.body.op(inst)) || Lanewise::of_any_type(self.context, self.body, inst).is_some()
    }

    /// Adds the values that the recipe uses to `needed`.
    fn cost(&self, recipe: &Recipe, needed: &mut Vec<Value>) -> Cost {
        match recipe {
            Recipe::Existing(value) => {
                needed.push(*value);
                Cost::FREE
            }
            Recipe::Shuffle { first, second, mask } => {
                needed.extend(second.iter().chain([first]));
                self.costs.shuffle(self.type_of(*first), mask)
            }
            Recipe::Extract { vector, lane } => {
                let ty = match **vector {
                    Recipe::Existing(value) | Recipe::Shuffle { first: value, .. } => self.type_of(value),
                    Recipe::Operation { ty, .. } => ty,
                    Recipe::Extract { .. } => unreachable!("a scalar has no lanes"),
                };
                self.costs.extract(ty, Some(*lane)) + self.cost(vector, needed)
            }
            Recipe::Operation { operands, cost, .. } => *cost + operands.iter().map(|it| self.cost(it, needed)).sum(),
        }
    }

    fn replace(&mut self, root: Inst, recipe: &Recipe) {
        let first = self.body.inst_id_count();
        let value = build(&mut Builder::before(self.context, self.body, root), recipe);
        let operands = (first..self.body.inst_id_count()).flat_map(|index| self.body.operands(Inst::new(index)));
        operands.filter_map(|operand| operand.as_inst()).for_each(|used| self.uses[used] += 1);
        if let Some(new) = value.as_inst() {
            self.uses[new] += self.uses[root];
        }
        self.replacements.insert(root, value);
        let mut dying = vec![root];
        while let Some(inst) = dying.pop() {
            self.body.remove_inst(inst);
            for used in self.body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                self.uses[used] -= 1;
                if self.uses[used] == 0 && self.is_pure(used) {
                    dying.push(used);
                }
            }
        }
    }
}

fn build(builder: &mut Builder<'_>, recipe: &Recipe) -> Value {
    match recipe {
        Recipe::Existing(value) => *value,
        Recipe::Shuffle { first, second, mask } => shuffle(builder, *first, *second, mask.iter().copied()),
        Recipe::Extract { vector, lane } => {
            let vector = build(builder, vector);
            builder.extract_element(vector, *lane)
        }
        Recipe::Operation { operation, flags, ty, operands, .. } => {
            let operands: SmallVec<[Value; 3]> = operands.iter().map(|operand| build(builder, operand)).collect();
            operation.build(builder, *flags, *ty, &operands).into()
        }
    }
}
