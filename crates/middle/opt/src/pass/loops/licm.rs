//! `licm`: loop-invariant code motion and scalar promotion. Invariant instructions are hoisted to the preheader. A
//! location that an innermost loop keeps loading and storing is held in a register while the loop runs. Its
//! stores move to the exits if nothing could tell, and otherwise stay.
//!
//! Needs the loops and alias analysis. If it adds exit blocks it recomputes the control-flow graph, and so always
//! leaves a current one.

use bezoar_ir::*;

use super::{CanonicalLoop, LoopNest};
use crate::analysis::alias::{AliasAnalysis, Location, MemoryOp, ObjectKind};
use crate::analysis::{Analyses, FunctionRef, PreservedAnalyses, effects, is_safe_to_load};
use crate::context::PassContext;
use crate::utility::ssa::SsaUpdater;
use crate::utility::{debug, edges, merge};

/// The most accesses in a loop that a load is checked against.
const MAX_MEMORY_OPS: usize = 160;
/// In a larger loop, only what runs in every iteration is worth a register.
const MAX_SPECULATING_SIZE: usize = 200;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    // What is hoisted over a suspend point takes room in the frame, and may belong to another thread.
    if pass.has_attribute(AttributeKind::PresplitCoroutine) {
        return PreservedAnalyses::all();
    }
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let (context, global) = (pass.context, pass.global);
    let aliases = pass.analysis::<AliasAnalysis>();
    let speculates = pass.options.flag("allowspeculation") != Some(false);
    let (mut hoisted, mut promotions) = (0, Vec::new());
    for loop_ in nest.canonical_loops() {
        let function = FunctionRef { context, global, body: pass.body };
        let memory_ops: Vec<_> = loop_
            .insts(function.body)
            .filter_map(|inst| Some((inst, aliases.memory_op(function, inst)?)))
            .take(MAX_MEMORY_OPS + 1)
            .collect();
        let mut licm = Licm { context, global, loop_: &loop_, aliases: &aliases, memory_ops, speculates };
        hoisted += licm.hoist(pass.body);
        if loop_.is_innermost() {
            promotions.extend(licm.promote(pass.body));
        }
    }
    let count = promotions.len();
    if count > 0 {
        pass.analyses.clear();
        finish_promotions(context, pass.body, &pass.analyses, promotions);
    }
    pass.counters.add("instructions hoisted", hoisted);
    pass.counters.add("locations kept in registers", count);
    nest.preserve_cfg(hoisted + count > 0)
}

struct Licm<'a> {
    context: &'a Context,
    global: Global,
    loop_: &'a CanonicalLoop<'a>,
    aliases: &'a AliasAnalysis,
    memory_ops: Vec<(Inst, MemoryOp)>,
    speculates: bool,
}

/// The loads and stores of one location in a loop.
struct Group {
    accesses: Vec<Inst>,
    pointer: Value,
    ty: Type,
    /// The least aligned of them.
    access: Access,
    may_sink_stores: bool,
}

/// A location's load before its loop, its accesses inside, and a store in each exit that has yet to get its value.
struct Promotion {
    accesses: Vec<Inst>,
    /// `None` if the stores stay in the loop.
    stores: Option<Vec<Inst>>,
}

impl Licm<'_> {
    fn function<'b>(&'b self, body: &'b Body) -> FunctionRef<'b> {
        FunctionRef { context: self.context, global: self.global, body }
    }

    /// The instructions that run whenever the loop is entered.
    fn guaranteed(&self, body: &Body) -> Vec<Inst> {
        let loop_ = self.loop_;
        let blocks = std::iter::successors(Some(loop_.header), |&block| match loop_.cfg.successors(block) {
            &[next] if next != loop_.header && loop_.contains(next) => Some(next),
            _ => None,
        });
        let insts = blocks.take(loop_.blocks.len()).flat_map(|block| body.insts(block));
        insts
            .take(MAX_SPECULATING_SIZE)
            .take_while(|&inst| effects::always_continues(self.context, body, inst))
            .collect()
    }

    fn hoist(&mut self, body: &mut Body) -> usize {
        let (context, loop_) = (self.context, self.loop_);
        let guaranteed = self.guaranteed(body);
        let last = edges::terminator(body, loop_.preheader);
        let is_small = loop_.insts(body).nth(MAX_SPECULATING_SIZE).is_none();
        let runs_every_iteration =
            |block| block == loop_.header || loop_.latch.is_some_and(|latch| loop_.dominators.dominates(block, latch));
        let mut count = 0;
        for &block in loop_.blocks {
            if loop_.loops.innermost(block) != Some(loop_.id) || !(is_small || runs_every_iteration(block)) {
                continue;
            }
            for inst in body.insts(block).collect::<Vec<_>>() {
                if !body.operands(inst).iter().all(|&operand| loop_.is_invariant(body, operand)) {
                    continue;
                }
                let is_guaranteed = guaranteed.contains(&inst);
                if !self.can_hoist(body, inst, is_guaranteed) {
                    continue;
                }
                body.remove_inst(inst);
                body.insert_before(last, inst);
                if !is_guaranteed {
                    merge::prepare_to_speculate(context, body, inst);
                }
                body.set_location(inst, body.location(inst).map(|location| debug::without_line(context, location)));
                if self.memory_ops.len() <= MAX_MEMORY_OPS {
                    self.memory_ops.retain(|memory_op| memory_op.0 != inst);
                }
                count += 1;
            }
        }
        count
    }

    /// For an instruction whose operands are invariant.
    fn can_hoist(&self, body: &Body, inst: Inst, is_guaranteed: bool) -> bool {
        if !is_guaranteed && !self.speculates {
            return false;
        }
        match body.op(inst) {
            Op::Load(access) => {
                let is_safe =
                    || is_safe_to_load(self.function(body), body.operands(inst)[0], body[inst].ty, access.align);
                self.is_invariant_load(body, inst) && (is_guaranteed || is_safe())
            }
            op => effects::is_speculatable(self.context, body, inst) || (is_guaranteed && effects::is_arithmetic(op)),
        }
    }

    /// Whether nothing in the loop changes what `load` reads.
    fn is_invariant_load(&self, body: &Body, load: Inst) -> bool {
        let function = self.function(body);
        let Some(MemoryOp::Load(location)) = self.aliases.memory_op(function, load) else { return false };
        let is_unmodified = || {
            self.memory_ops.len() <= MAX_MEMORY_OPS
                && !self
                    .memory_ops
                    .iter()
                    .any(|(inst, memory_op)| self.aliases.may_write(function, *inst, memory_op, &location))
        };
        location.is_invariant || is_unmodified()
    }

    fn promote(&self, body: &mut Body) -> Vec<Promotion> {
        if self.memory_ops.len() > MAX_MEMORY_OPS {
            return Vec::new();
        }
        let guaranteed = self.guaranteed(body);
        let (mut seen, mut groups) = (Vec::<Location>::new(), Vec::new());
        for &(store, memory_op) in &self.memory_ops {
            if let MemoryOp::Store(location) = memory_op
                && !seen.iter().any(|other| other.is_same_as(&location))
            {
                seen.push(location);
                groups.extend(self.group(body, store, &location, &guaranteed));
            }
        }
        let has_room = |(from, to)| !edges::is_pad(body, to) && edges::can_retarget(body, from);
        let needs_exits = groups.iter().any(|group| group.may_sink_stores) && self.loop_.exits().all(has_room);
        let exits = if needs_exits { super::dedicate_exits(self.context, body, self.loop_) } else { None };
        groups.into_iter().filter_map(|group| self.begin_promotion(body, group, exits.as_deref())).collect()
    }

    /// Adds the load before the loop, and the stores in its `exits`. `None` if that would gain nothing.
    fn begin_promotion(&self, body: &mut Body, group: Group, exits: Option<&[Block]>) -> Option<Promotion> {
        let Group { mut accesses, pointer, ty, access, may_sink_stores } = group;
        let exits = if may_sink_stores { exits } else { None };
        if exits.is_none() && accesses.iter().all(|&inst| matches!(body.op(inst), Op::Store(_))) {
            return None;
        }
        let last = edges::terminator(body, self.loop_.preheader);
        accesses.insert(0, Builder::before(self.context, body, last).inst(Op::Load(access), ty, &[pointer]));
        let mut leave = |exit| {
            let first = edges::insertion_point(body, exit).expect("an exit is no pad");
            Builder::before(self.context, body, first).store(self.context.poison(ty).into(), pointer, access)
        };
        Some(Promotion { accesses, stores: exits.map(|exits| exits.iter().map(|&exit| leave(exit)).collect()) })
    }

    /// All the accesses of the location that `store` writes, if it may live in a register while the loop runs.
    fn group(&self, body: &Body, store: Inst, location: &Location, guaranteed: &[Inst]) -> Option<Group> {
        let function = self.function(body);
        let [value, pointer] = body.first_operands(store);
        let ty = function.type_of(value);
        if !self.loop_.is_invariant(body, pointer) || self.context.is_aggregate(ty) {
            return None;
        }
        let is_member = |&&(inst, memory_op): &&(Inst, MemoryOp)| {
            let (other, other_type) = match memory_op {
                MemoryOp::Load(other) => (other, body[inst].ty),
                MemoryOp::Store(other) => (other, function.type_of(body.operands(inst)[0])),
                _ => return false,
            };
            other.is_same_as(location) && other.has_same_type_as(location) && other_type == ty
        };
        let mut others = self.memory_ops.iter().filter(|it| !is_member(it));
        if others.clone().any(|(inst, memory_op)| self.aliases.may_write(function, *inst, memory_op, location)) {
            return None;
        }
        let accesses: Vec<Inst> = self.memory_ops.iter().filter(is_member).map(|&(inst, _)| inst).collect();
        let access_of = |&inst: &Inst| if let Op::Load(it) | Op::Store(it) = body.op(inst) { Some(it) } else { None };
        let access = accesses.iter().filter_map(access_of).min_by_key(|access| access.align)?;
        let is_safe = is_safe_to_load(function, pointer, ty, access.align);
        if !is_safe && !accesses.iter().any(|inst| guaranteed.contains(inst)) {
            return None;
        }
        // A store that the program would not have made could race with another thread.
        let is_private = is_safe && location.kind == ObjectKind::Stack && self.aliases.is_unescaped_at(location, store);
        // A store of another type may be to the same address, and must then be the one that memory is left with.
        let could_tell = |(inst, memory_op): &(Inst, MemoryOp)| {
            !(is_private || memory_op.continues())
                || self.aliases.may_read(function, *inst, memory_op, location)
                || self.aliases.may_write(function, *inst, memory_op, &location.of_any_type())
        };
        let may_sink_stores = (is_private || guaranteed.contains(&store)) && !others.any(could_tell);
        Some(Group { accesses, pointer, ty, access, may_sink_stores })
    }
}

fn finish_promotions(context: &Context, body: &mut Body, analyses: &Analyses<'_>, promotions: Vec<Promotion>) {
    let mut ssa = SsaUpdater::new(context, analyses, body);
    let mut replacements = Replacements::default();
    for Promotion { accesses, stores } in promotions {
        let (first, ty) = (accesses[0], body[accesses[0]].ty);
        let written = |body: &Body, inst| {
            if inst == first {
                Some(Value::from(first))
            } else {
                matches!(body.op(inst), Op::Store(_)).then(|| body.operands(inst)[0])
            }
        };
        ssa.begin(
            ty,
            context.poison(ty).into(),
            accesses.iter().filter_map(|&inst| Some((body.block_of(inst), written(body, inst)?))),
        );
        let mut current = (body.block_of(first), first.into());
        for &inst in &accesses[1..] {
            let block = body.block_of(inst);
            current = (
                block,
                written(body, inst)
                    .unwrap_or_else(|| if current.0 == block { current.1 } else { ssa.at_start(body, block) }),
            );
            let is_load = body[inst].ty != Type::VOID;
            if is_load {
                replacements.insert(inst, current.1);
            }
            if is_load || stores.is_some() {
                body.remove_inst(inst);
            }
        }
        for store in stores.into_iter().flatten() {
            body.operands_mut(store)[0] = ssa.at_start(body, body.block_of(store));
        }
    }
    ssa.finish(body, &mut replacements);
    replacements.apply(body);
}
