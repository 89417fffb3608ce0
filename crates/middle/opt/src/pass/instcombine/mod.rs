//! `instcombine`, `instsimplify` and `correlated-propagation`: peephole optimisation.
//!
//! LLVM's pass drains a worklist. This one makes a single walk down the dominator tree, tracks known bits along the
//! way, and simplifies each new instruction as soon as it is built. Algebraic identities are in `rules/*.rules`, where
//! they are proved. The folds that have to look further are in the modules here. `instsimplify` is the same walk, but
//! makes no new instructions. Nor does `correlated-propagation`, but like `instcombine` it drops the cases of a `switch`
//! that cannot occur.
//!
//! Needs the dominator tree. Preserves the control-flow graph, unless it drops such cases.

mod aggregates;
mod bytes;
mod calls;
mod comparisons;
mod edges;
mod floats;
mod library;
mod matcher;
mod number;
mod phis;
mod pointers;
mod selects;
mod switches;
mod truncations;
mod vectors;

use bezoar_ir::*;
use bezoar_semantics::fold;
use bezoar_target::Target;
use smallvec::SmallVec;

use self::edges::Exit;
use self::switches::Pruning;
use crate::analysis::effects::{is_removable, may_write};
use crate::analysis::known_bits::{Facts, KnownBits};
use crate::analysis::{Cfg, DominatorTree, Dominators, FunctionRef, PreservedAnalyses, Visit, count_uses, is_defined};
use crate::context::PassContext;
use crate::utility::{constants, weights};

/// How many instructions may be built on behalf of one.
const MAX_BUILT: u32 = 48;
/// How many instructions a read of memory may be moved past.
const MAX_PASSED: usize = 48;
/// The most walks that `max-iterations` can ask for. Real code settles in a few.
const MAX_ITERATIONS: i64 = 1000;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let rounds = pass.options.number("max-iterations").unwrap_or(1).clamp(1, MAX_ITERATIONS);
    let mut changed = false;
    for _ in 0..rounds {
        let changes = combine(pass, MAX_BUILT, true);
        if changes == 0 {
            break;
        }
        changed = true;
    }
    PreservedAnalyses::only::<Cfg>().if_changed(changed)
}

pub fn simplify(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    PreservedAnalyses::only::<Cfg>().if_changed(combine(pass, 0, false) > 0)
}

pub fn propagate(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    PreservedAnalyses::only::<Cfg>().if_changed(combine(pass, 0, true) > 0)
}

/// Uses are counted like references. A method that returns a value hands one use of it to the caller, and a method that
/// builds an instruction takes over one use of each operand.
struct Combiner<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    target: &'a Target,
    facts: Facts,
    uses: SideTable<Inst, u32>,
    replacements: Replacements,
    exits: SideTable<Block, Exit>,
    /// They wait for the end of the walk, since they change the control-flow graph.
    prunings: Vec<Pruning>,
    /// New instructions go before it, and take its location.
    cursor: Inst,
    fuel: u32,
    changes: usize,
}

/// Makes one walk, and returns the number of changes.
fn combine(pass: &mut PassContext<'_>, fuel: u32, prunes_switches: bool) -> usize {
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let tree = pass.analysis::<DominatorTree>();
    let (context, body) = (pass.context, &mut *pass.body);
    let uses = count_uses(body);
    let (global, entry) = (pass.global, body.entry());
    let facts = Facts::new(FunctionRef { context, global, body });
    let mut combiner = Combiner {
        context,
        global,
        body,
        cfg: &cfg,
        dominators: &dominators,
        target: pass.target,
        facts,
        uses,
        replacements: Replacements::default(),
        exits: SideTable::default(),
        prunings: Vec::new(),
        cursor: Inst::new(0),
        fuel,
        changes: 0,
    };
    let mut checkpoints = Vec::new();
    for visit in tree.walk(entry) {
        match visit {
            Visit::Enter(block) => {
                checkpoints.push(combiner.facts.checkpoint());
                combiner.block(block, fuel);
            }
            Visit::Leave => combiner.facts.roll_back(checkpoints.pop().unwrap_or(0)),
        }
    }
    let Combiner { replacements, prunings, mut changes, .. } = combiner;
    if !replacements.is_empty() {
        replacements.apply(pass.body);
    }
    if prunes_switches && !prunings.is_empty() {
        changes += prunings.len();
        prunings.into_iter().for_each(|pruning| pruning.apply(context, pass.body));
        pass.analyses.clear();
    }
    pass.counters.add("instructions simplified", changes);
    changes
}

impl Combiner<'_> {
    fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    fn with_facts<T>(&mut self, work: impl FnOnce(&mut Facts, FunctionRef<'_>) -> T) -> T {
        work(&mut self.facts, FunctionRef { context: self.context, global: self.global, body: self.body })
    }

    fn block(&mut self, block: Block, fuel: u32) {
        if self.is_never_entered(block) {
            self.exits[block] = Exit::Never;
            return;
        }
        let cfg = self.cfg;
        self.with_facts(|facts, function| facts.enter(function, cfg, block));
        let mut next = self.body.first_inst(block);
        while let Some(inst) = next {
            next = self.body.next_inst(inst);
            (self.cursor, self.fuel) = (inst, fuel);
            self.replacements.apply_to(self.body, inst);
            if self.uses[inst] == 0 && is_removable(self.context, self.body, inst) {
                self.delete(inst);
            } else if let Some(value) = self.simplified(inst) {
                self.replace(inst, value);
            }
        }
        self.leave(block);
    }

    fn replace(&mut self, inst: Inst, value: Value) {
        let count = std::mem::take(&mut self.uses[inst]);
        if let Some(new) = value.as_inst() {
            self.uses[new] += count;
            if self.body.name(new).is_empty() && new > inst && !self.body.name(inst).is_empty() {
                let name = self.body.name(inst).to_vec();
                self.body.set_name(new, &name);
            }
        }
        self.replacements.insert(inst, value);
        self.changes += usize::from(count > 0);
        if self.body.parent(inst).is_some() && is_removable(self.context, self.body, inst) {
            self.delete(inst);
        }
        self.release(value);
    }

    /// Removes an instruction, and whatever only it used. A phi's operands may lie ahead of the walk, and are left.
    fn delete(&mut self, inst: Inst) {
        let mut pending = SmallVec::<[Inst; 8]>::from_slice(&[inst]);
        while let Some(inst) = pending.pop() {
            self.replacements.apply_to(self.body, inst);
            for used in self.body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                self.uses[used] = self.uses[used].saturating_sub(1);
                if self.body.op(inst) != Op::Phi && self.is_dead(used) && !pending.contains(&used) {
                    pending.push(used);
                }
            }
            self.body.remove_inst(inst);
            self.changes += 1;
        }
    }

    fn is_dead(&self, inst: Inst) -> bool {
        self.uses[inst] == 0
            && inst != self.cursor
            && self.body.parent(inst).is_some()
            && is_removable(self.context, self.body, inst)
    }

    fn share(&mut self, value: Value) -> Value {
        if let Some(inst) = value.as_inst() {
            self.uses[inst] += 1;
        }
        value
    }

    fn release(&mut self, value: Value) {
        let Some(inst) = value.as_inst() else { return };
        self.uses[inst] = self.uses[inst].saturating_sub(1);
        if self.is_dead(inst) && self.body.op(self.cursor) != Op::Phi {
            self.delete(inst);
        }
    }

    fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        let old = std::mem::replace(&mut self.body.operands_mut(inst)[index], value);
        self.release(old);
        self.changes += 1;
    }

    fn has_one_use(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.uses[inst] == 1)
    }

    fn may_build(&self) -> bool {
        self.fuel > 0
    }

    /// The instruction that gives `value`, if it does `op`, by its first `N` operands.
    fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        value.as_inst().filter(|&inst| self.body.op(inst) == op).map(|inst| self.body.first_operands(inst))
    }

    /// Whether each of `reads` would give the same result at the cursor.
    fn are_still_current(&self, reads: &[Inst]) -> bool {
        let mut left = reads.len();
        let earlier = std::iter::successors(self.body.previous_inst(self.cursor), |&it| self.body.previous_inst(it));
        for inst in earlier.take(MAX_PASSED) {
            left -= reads.iter().filter(|&&read| read == inst).count();
            if left == 0 || may_write(self.context, self.body, inst) {
                break;
            }
        }
        left == 0
    }

    fn insert(&mut self, next: Inst, op: Op, ty: Type, operands: &[Value]) -> Inst {
        self.fuel = self.fuel.saturating_sub(1);
        self.changes += 1;
        let mut builder = Builder::before(self.context, self.body, self.cursor);
        builder.cursor = Cursor::Before(next);
        let inst = builder.inst(op, ty, operands);
        self.uses[inst] = u32::from(ty != Type::VOID);
        inst
    }

    fn build(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let is_among_phis = self.body.op(self.cursor) == Op::Phi;
        let next = if is_among_phis { self.body.first_non_phi(self.body.block_of(self.cursor)) } else { None };
        let inst = self.insert(next.unwrap_or(self.cursor), op, ty, operands);
        self.body[inst].flags = flags;
        // What is put after the phis is simplified when the walk gets there.
        if is_among_phis {
            return inst.into();
        }
        let Some(simpler) = self.simplified(inst) else { return inst.into() };
        self.release(inst.into());
        simpler
    }

    /// Builds from operands that the caller does not own.
    fn make(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        operands.iter().for_each(|&operand| _ = self.share(operand));
        self.build(op, Flags::empty(), ty, operands)
    }

    fn call(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        self.call_with_flags(intrinsic, Flags::empty(), ty, arguments)
    }

    fn call_with_flags(&mut self, intrinsic: Intrinsic, flags: Flags, ty: Type, arguments: &[Value]) -> Value {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.function().type_of(argument)).collect();
        let signature = self.context.function_type(ty, &types, false);
        let operands: SmallVec<[Value; 5]> = [self.context.declare_intrinsic(intrinsic, signature).into()]
            .into_iter()
            .chain(arguments.iter().copied())
            .collect();
        self.build(
            Op::Call(self.context.call_site(CallSiteData::plain(signature)), TailKind::None),
            flags,
            ty,
            &operands,
        )
    }

    /// A simpler value for an instruction. It may also be improved in place, or, if it has no value, be removed.
    fn simplified(&mut self, inst: Inst) -> Option<Value> {
        if matches!(self.body.op(inst), Op::Phi) {
            self.drop_dead_inputs(inst);
        } else {
            self.put_in_known_values(inst);
            if let Some(constant) = self.folded(inst) {
                return Some(constant.into());
            }
        }
        self.put_constant_last(inst);
        // Only now, since swapping a comparison's operands changes its predicate.
        let (op, ty) = (self.body.op(inst), self.body[inst].ty);
        let constant = self.with_facts(|facts, function| facts.evaluate(function, inst));
        if ty.is_int()
            && let Some(bits) = constant
        {
            return Some(self.context.int(ty, bits as i64).into());
        }
        let found = match op {
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Select | Op::FNeg => self
                .apply_rules(inst)
                .or_else(|| self.joined_comparisons(inst))
                .or_else(|| self.through_select(inst))
                .or_else(|| self.through_bytes(inst))
                .or_else(|| self.through_pointers(inst))
                .or_else(|| self.through_floats(inst))
                .or_else(|| self.through_bitcasts(inst))
                .or_else(|| self.through_truncation(inst))
                .or_else(|| self.of_splats(inst))
                .or_else(|| self.joined_reductions(inst))
                .or_else(|| self.through_merge(inst)),
            Op::FCmp(predicate) => self.decided_float_comparison(inst, predicate).or_else(|| self.through_floats(inst)),
            Op::Call(..) => self.apply_rules(inst).or_else(|| self.any_call(inst)),
            Op::GetElementPtr { source } => self.element_pointer(inst, source),
            Op::Load(access) => self.load(inst, access),
            Op::Phi => self.phi(inst),
            Op::Freeze => self.freeze(inst),
            Op::ExtractValue => self.extract_value(inst),
            Op::InsertValue => self.insert_value(inst),
            Op::ExtractElement => self.extract_element(inst),
            Op::InsertElement => self.insert_element(inst),
            Op::ShuffleVector => self.shuffle_vector(inst),
            _ => {
                self.statement(inst);
                return None;
            }
        };
        if found.is_none() && self.may_build() {
            self.add_flags(inst);
        }
        found
    }

    /// Replaces the operands that the conditions on the way here have pinned down.
    fn put_in_known_values(&mut self, inst: Inst) {
        for index in 0..self.body.operands(inst).len() {
            let operand = self.body.operands(inst)[index];
            let known = self.known_value(operand);
            if known != operand && !self.must_pass_on(inst) {
                let known = self.share(known);
                self.set_operand(inst, index, known);
            }
        }
    }

    #[inline]
    fn known_value(&self, operand: Value) -> Value {
        let (context, function) = (self.context, self.function());
        if let Some(constant) = operand.as_constant() {
            return as_number(context, constant).map_or(operand, Value::from);
        }
        let value = self.facts.chosen_arm(function, operand);
        let bits = |value| self.facts.entry(value).and_then(KnownBits::as_constant);
        let Some(bits) = bits(operand).or_else(|| bits(value)) else { return value };
        match function.type_of(operand) {
            ty if ty.is_int() => context.int(ty, bits as i64).into(),
            ty if bits == 0 && !function.null_is_valid(ty) => context.zero(ty).into(),
            _ => value,
        }
    }

    /// Whether `inst` cannot do with an operand that is only equal to the one it has.
    fn must_pass_on(&self, inst: Inst) -> bool {
        let is_required = |previous| matches!(self.body.op(previous), Op::Call(_, TailKind::MustTail));
        match self.body.op(inst) {
            Op::Ret => self.body.previous_inst(inst).is_some_and(is_required),
            _ => matches!(self.function().intrinsic(inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)),
        }
    }

    fn folded(&mut self, inst: Inst) -> Option<Constant> {
        let (context, data) = (self.context, &self.body[inst]);
        let is_poison = |operand: &Value| {
            operand
                .as_constant()
                .is_some_and(|it| it.table_index().is_some() && context.constant_kind(it) == ConstantKind::Poison)
        };
        let spreads_poison =
            matches!(data.op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::GetElementPtr { .. });
        if spreads_poison && self.body.operands(inst).iter().any(is_poison) {
            return Some(context.poison(data.ty));
        }
        constants::folded(self.function(), inst, Value::as_constant)
    }

    fn put_constant_last(&mut self, inst: Inst) {
        use Intrinsic::*;
        let (swapped, first) = match self.body.op(inst) {
            op @ Op::Binary(kind) if kind.is_commutative() => (op, 0),
            Op::ICmp(predicate) => (Op::ICmp(predicate.swapped()), 0),
            Op::FCmp(predicate) => (Op::FCmp(predicate.swapped()), 0),
            op if matches!(
                self.function().intrinsic(inst),
                Some(Umin | Umax | Smin | Smax | UaddSat | UaddWithOverflow | SaddWithOverflow | UmulWithOverflow)
            ) =>
            {
                (op, 1)
            }
            _ => return,
        };
        let operands = &mut self.body.operands_mut(inst)[first..];
        if operands[0].as_constant().is_some() && operands[1].as_constant().is_none() {
            operands.swap(0, 1);
            self.body[inst].op = swapped;
            self.changes += 1;
        }
    }

    fn add_flags(&mut self, inst: Inst) {
        let (function, data, operands) = (self.function(), &self.body[inst], self.body.operands(inst));
        let known = |index: usize| self.facts.of(function, operands[index]);
        let implied = match data.op {
            _ if !data.ty.is_int() || operands.iter().all(|&operand| self.facts.entry(operand).is_none()) => None,
            Op::Binary(op) => known(0).zip(known(1)).map(|(left, right)| KnownBits::implied_flags(op, &left, &right)),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt)) => {
                known(0).zip(data.ty.int_width()).map(|(from, width)| from.implied_cast_flags(op, width))
            }
            _ => None,
        };
        if let Some(flags) = implied.filter(|&flags| !data.flags.contains(flags)) {
            self.body[inst].flags |= flags;
            self.changes += 1;
        }
    }

    fn freeze(&mut self, inst: Inst) -> Option<Value> {
        let [operand] = self.body.first_operands(inst);
        if self.context.is_undef_or_poison(operand)
            && !matches!(self.context.type_kind(self.body[inst].ty), TypeKind::Target(_) | TypeKind::X86Amx)
        {
            return Some(self.context.zero(self.body[inst].ty).into());
        }
        if is_defined(self.function(), operand) { Some(self.share(operand)) } else { self.frozen_mask(operand) }
    }

    /// Improves, in place, an instruction that has no value.
    fn statement(&mut self, inst: Inst) {
        match self.body.op(inst) {
            Op::Switch => self.switch(inst),
            _ if !self.may_build() => {}
            Op::Store(access) if access.is_plain() => self.store(inst),
            Op::CondBr => self.branch_on_negation(inst),
            _ => {}
        }
    }

    fn branch_on_negation(&mut self, branch: Inst) {
        let [condition] = self.body.first_operands(branch);
        if let Some([inner, mask]) = self.operands_of(condition, Op::Binary(BinaryOp::Xor))
            && mask == Constant::TRUE.into()
        {
            let inner = self.share(inner);
            self.set_operand(branch, 0, inner);
            weights::swap_targets(self.context, self.body, branch);
        }
    }
}

/// The value of a difference of two addresses in one global. A front end cannot fold it, for want of the data layout.
#[inline]
fn as_number(context: &Context, constant: Constant) -> Option<Constant> {
    constant.table_index()?;
    let ConstantKind::Expression(Expression { op: Op::Binary(_), .. }) = context.constant_kind(constant) else {
        return None;
    };
    Some(context.big_int(fold::relocatable(context, constant)?.into_number()?))
}
