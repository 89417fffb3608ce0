//! `licm`: what is the same in every iteration is done once, and memory that a loop keeps changing stays in a register.

use bezoar_ir::*;

use super::{Nest, Shape};
use crate::analysis::alias::{Aliases, Location, ObjectKind, Touch};
use crate::analysis::{View, is_readable};
use crate::utility::cfg::Cfg;
use crate::utility::ssa::Ssa;
use crate::utility::{debug, edges, effects, merge};
use crate::{Changed, Subject};

/// The most accesses in a loop that a load is held against.
const MAX_TOUCHES: usize = 160;
/// In a larger loop, only what runs in every iteration is worth a register.
const MAX_SPECULATING_SIZE: usize = 200;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let (context, global) = (subject.context, subject.global);
    let aliases = Aliases::new(View { context, global, body: subject.body }, &nest.cfg.flow);
    let speculates = subject.options.flag("allowspeculation") != Some(false);
    let (mut hoisted, mut promotions) = (0, Vec::new());
    for shape in nest.shapes() {
        let view = View { context, global, body: subject.body };
        let touches: Vec<_> = shape
            .insts(view.body)
            .filter_map(|inst| Some((inst, aliases.touch(view, inst)?)))
            .take(MAX_TOUCHES + 1)
            .collect();
        let mut mover = Mover { context, global, shape: &shape, aliases: &aliases, touches, speculates };
        hoisted += mover.hoist(subject.body);
        if shape.is_innermost() {
            promotions.extend(mover.promote(subject.body));
        }
    }
    let count = promotions.len();
    if count > 0 {
        subject.forget_cfg();
        let cfg = subject.cfg();
        finish_promotions(context, subject.body, &cfg, promotions);
    }
    subject.counters.add("instructions hoisted", hoisted);
    subject.counters.add("locations kept in registers", count);
    nest.changed | Changed::instructions_if(hoisted > 0) | Changed::control_flow_if(count > 0)
}

struct Mover<'a> {
    context: &'a Context,
    global: Global,
    shape: &'a Shape<'a>,
    aliases: &'a Aliases,
    touches: Vec<(Inst, Touch)>,
    speculates: bool,
}

/// A location's load before its loop, its accesses inside, and a store in each exit that has yet to get its value.
struct Promotion {
    accesses: Vec<Inst>,
    /// `None` if the stores stay in the loop.
    stores: Option<Vec<Inst>>,
}

impl Mover<'_> {
    fn view<'b>(&'b self, body: &'b Body) -> View<'b> {
        View { context: self.context, global: self.global, body }
    }

    /// The instructions that run whenever the loop is entered.
    fn certain(&self, body: &Body) -> Vec<Inst> {
        let (flow, shape) = (&self.shape.cfg.flow, self.shape);
        let blocks = std::iter::successors(Some(shape.header), |&block| match flow.successors(block) {
            &[next] if next != shape.header && shape.contains(next) => Some(next),
            _ => None,
        });
        let insts = blocks.take(shape.blocks.len()).flat_map(|block| body.insts(block));
        insts
            .take(MAX_SPECULATING_SIZE)
            .take_while(|&inst| effects::always_continues(self.context, body, inst))
            .collect()
    }

    fn hoist(&mut self, body: &mut Body) -> usize {
        let (context, shape, mut count) = (self.context, self.shape, 0);
        let (certain, last) = (self.certain(body), edges::terminator(body, shape.preheader));
        let is_small = shape.insts(body).nth(MAX_SPECULATING_SIZE).is_none();
        let is_regular = |block| {
            shape.latch.is_some_and(|latch| shape.cfg.dominators().dominates(block, latch)) || block == shape.header
        };
        for &block in shape
            .blocks
            .iter()
            .filter(|&&block| shape.cfg.loops().innermost(block) == Some(shape.id) && (is_small || is_regular(block)))
        {
            for inst in body.insts(block).collect::<Vec<_>>() {
                if !body.operands(inst).iter().all(|&operand| shape.is_invariant(body, operand)) {
                    continue;
                }
                let is_certain = certain.contains(&inst);
                let may_move = match body.op(inst) {
                    Op::Load(access) => {
                        self.is_steady(body, inst)
                            && (is_certain
                                || is_readable(self.view(body), body.operands(inst)[0], body[inst].ty, access.align))
                    }
                    op => effects::is_speculatable(context, body, inst) || (is_certain && effects::is_arithmetic(op)),
                };
                if may_move && (is_certain || self.speculates) {
                    body.remove_inst(inst);
                    body.insert_before(last, inst);
                    if !is_certain {
                        merge::prepare_to_speculate(context, body, inst);
                    }
                    body.set_location(inst, body.location(inst).map(|location| debug::without_line(context, location)));
                    if self.touches.len() <= MAX_TOUCHES {
                        self.touches.retain(|touch| touch.0 != inst);
                    }
                    count += 1;
                }
            }
        }
        count
    }

    /// Whether nothing in the loop changes what `load` reads.
    fn is_steady(&self, body: &Body, load: Inst) -> bool {
        let view = self.view(body);
        let Some(Touch::Load(location)) = self.aliases.touch(view, load) else { return false };
        let is_spared = || {
            self.touches.len() <= MAX_TOUCHES
                && !self.touches.iter().any(|(inst, touch)| self.aliases.may_write(view, *inst, touch, &location))
        };
        location.kind == ObjectKind::Constant || is_spared()
    }

    fn promote(&self, body: &mut Body) -> Vec<Promotion> {
        let certain = self.certain(body);
        let mut groups: Vec<(Location, Vec<Inst>)> = Vec::new();
        for &(store, touch) in self.touches.iter().take_while(|_| self.touches.len() <= MAX_TOUCHES) {
            if let Touch::Store(location) = touch
                && !groups.iter().any(|group| group.0.is_same_as(&location))
            {
                groups.extend(self.accesses(body, store, &location, &certain).map(|accesses| (location, accesses)));
            }
        }
        groups.retain(|(location, accesses)| {
            self.may_sink_stores(body, location, accesses) || accesses.iter().any(|&it| body[it].ty != Type::VOID)
        });
        let has_room = |(from, to)| !edges::is_pad(body, to) && edges::can_retarget(body, from);
        let exits = (!groups.is_empty() && self.shape.exits().all(has_room))
            .then(|| super::dedicate_exits(self.context, body, self.shape))
            .flatten();
        let Some(exits) = exits else { return Vec::new() };
        let promotion = |(location, mut accesses): (Location, Vec<Inst>)| {
            let sinks = self.may_sink_stores(body, &location, &accesses);
            let access = accesses
                .iter()
                .filter_map(
                    |&inst| if let Op::Load(access) | Op::Store(access) = body.op(inst) { Some(access) } else { None },
                )
                .min_by_key(|access| access.align)
                .expect("there is a store");
            let store =
                *accesses.iter().find(|&&inst| matches!(body.op(inst), Op::Store(_))).expect("there is a store");
            let ([value, pointer], last) = (body.first_operands(store), edges::terminator(body, self.shape.preheader));
            let ty = body.type_of(self.context, value);
            accesses.insert(0, Builder::before(self.context, body, last).inst(Op::Load(access), ty, &[pointer]));
            let leave = |&exit| {
                let first = edges::insertion_point(body, exit).expect("an exit is no pad");
                Builder::before(self.context, body, first).store(self.context.poison(ty).into(), pointer, access)
            };
            Promotion { accesses, stores: sinks.then(|| exits.iter().map(leave).collect()) }
        };
        groups.into_iter().map(promotion).collect()
    }

    /// A store of another type may be to the same place, and must then be the one that memory is left with.
    fn may_sink_stores(&self, body: &Body, location: &Location, accesses: &[Inst]) -> bool {
        let mut others = self.touches.iter().filter(|(inst, _)| !accesses.contains(inst));
        !others.any(|(inst, touch)| self.aliases.may_write(self.view(body), *inst, touch, &location.of_any_type()))
    }

    /// All the accesses of the location that `store` writes, if it may live in a register while the loop runs.
    fn accesses(&self, body: &Body, store: Inst, location: &Location, certain: &[Inst]) -> Option<Vec<Inst>> {
        let (view, [value, pointer]) = (self.view(body), body.first_operands(store));
        let (ty, Op::Store(access)) = (view.type_of(value), body.op(store)) else { return None };
        let is_own = location.kind == ObjectKind::Stack
            && self.aliases.is_private(location)
            && is_readable(view, pointer, ty, access.align);
        // A store that the program would not have made could race with another thread.
        if !self.shape.is_invariant(body, pointer)
            || !(is_own || certain.contains(&store))
            || self.context.is_aggregate(ty)
        {
            return None;
        }
        let mut accesses = Vec::new();
        for &(inst, touch) in &self.touches {
            match touch {
                Touch::Load(other)
                    if other.is_same_as(location) && other.has_same_type_as(location) && body[inst].ty == ty =>
                {
                    accesses.push(inst)
                }
                Touch::Store(other)
                    if other.is_same_as(location)
                        && other.has_same_type_as(location)
                        && view.type_of(body.operands(inst)[0]) == ty =>
                {
                    accesses.push(inst)
                }
                _ if self.aliases.may_access(view, inst, &touch, location) || !(is_own || touch.continues()) => {
                    return None;
                }
                _ => {}
            }
        }
        Some(accesses)
    }
}

fn finish_promotions(context: &Context, body: &mut Body, cfg: &Cfg, promotions: Vec<Promotion>) {
    let (mut ssa, mut replacements) = (Ssa::new(context, cfg), Replacements::default());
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
