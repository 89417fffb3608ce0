//! Scalar promotion: holds a location in a register while a loop runs, if nothing else in the loop writes it.
//!
//! Its stores move to the exits if nothing could tell, and otherwise stay. A store that the program would not have made
//! could race with another thread, or fault. Even a stack slot may be outside its lifetime, or hold bytes that the type
//! cannot carry. So where an exit may be reached without a store, a flag says whether there was one. A location goes to
//! the outermost loop that needs no such flag.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::Licm;
use super::entry::Entry;
use crate::analysis::alias::{Location, MemoryOp, ObjectKind};
use crate::analysis::{CanonicalLoop, Cfg, LoopNest, is_safe_to_load};
use crate::context::PassContext;
use crate::pass::loops::dedicate_exits;
use crate::utility::ssa::SsaUpdater;
use crate::utility::{aliasing, edges};

/// How many locations of one loop are tried.
const MAX_LOCATIONS: usize = 32;
/// Flags cost registers, and code at each exit. These limit them to loops that gain much.
const MAX_FLAGS: usize = 3;
const MAX_FLAGGED_SIZE: usize = 64;
const MAX_FLAGGED_EXITS: usize = 4;
/// A loop that holds others gains little, so it must be small and have few exits.
const MAX_OUTER_SIZE: usize = 128;
const MAX_OUTER_EXITS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Stores {
    Stay,
    /// They move to the exits, each of which is only reached after one of them.
    Move,
    MoveUnderFlag,
}

/// The loads and stores of one location in a loop.
struct Group {
    /// In reverse postorder.
    accesses: Vec<Inst>,
    pointer: Value,
    ty: Type,
    /// The least aligned of them.
    access: Access,
    /// With only the promises that they all make.
    location: Location,
    is_loaded: bool,
    stores: Stores,
}

/// A location's accesses in a loop, with a store in each exit that has yet to get its value.
pub(super) struct Promotion {
    accesses: Vec<Inst>,
    preheader: Block,
    initial: Value,
    stores: Stores,
    exit_stores: Vec<Inst>,
}

/// A loop that has a store to an invariant address.
struct Candidate<'a> {
    loop_: CanonicalLoop<'a>,
    /// In reverse postorder.
    memory_ops: Vec<(Inst, MemoryOp)>,
    exits: Vec<(Block, Block)>,
    entry: Entry,
}

impl Licm<'_> {
    pub(super) fn plan_promotions(&mut self, nest: &LoopNest) -> Vec<Promotion> {
        let mut taken = FxHashSet::default();
        let mut planned = Vec::new();
        for loop_ in super::allowed_loops(self.context, self.body, nest).into_iter().rev() {
            let Some(candidate) = self.candidate(loop_) else { continue };
            let groups = self.groups(&candidate, &mut taken);
            let initial: Vec<Option<Value>> = groups.iter().map(|group| self.stored_before(&loop_, group)).collect();
            planned.push((candidate, groups, initial));
        }
        let mut promotions = Vec::new();
        for (candidate, groups, initial) in planned {
            let needs_exits = groups.iter().any(|group| group.stores != Stores::Stay);
            let exits =
                if needs_exits { dedicate_exits(self.context, self.body, &candidate.loop_) } else { Some(Vec::new()) };
            let exits = exits.expect("stores only move to exits that can be split");
            for (group, initial) in groups.into_iter().zip(initial) {
                promotions.push(self.begin(&candidate, group, initial, &exits));
            }
        }
        promotions
    }

    fn candidate<'a>(&self, loop_: CanonicalLoop<'a>) -> Option<Candidate<'a>> {
        let (function, body) = (self.function(), &*self.body);
        let is_invariant_store =
            |inst| matches!(body.op(inst), Op::Store(_)) && loop_.is_invariant(body, body.operands(inst)[1]);
        let is_small =
            || loop_.exits().nth(MAX_OUTER_EXITS).is_none() && loop_.insts(body).nth(MAX_OUTER_SIZE).is_none();
        if !(loop_.is_innermost() || is_small()) || !loop_.insts(body).any(is_invariant_store) {
            return None;
        }
        let aliases = self.aliases();
        let memory_ops = loop_.insts(body).filter_map(|it| Some((it, aliases.memory_op(function, it)?))).collect();
        Some(Candidate { loop_, memory_ops, exits: loop_.exits().collect(), entry: Entry::of(function, &loop_) })
    }

    /// `taken` holds the accesses that the loops around this one have promoted.
    fn groups(&self, candidate: &Candidate<'_>, taken: &mut FxHashSet<Inst>) -> Vec<Group> {
        let body = &*self.body;
        let (mut tried, mut groups) = (Vec::<Location>::new(), Vec::<Group>::new());
        for &(store, memory_op) in &candidate.memory_ops {
            let MemoryOp::Store(location) = memory_op else { continue };
            let is_new = !taken.contains(&store) && !tried.iter().any(|other| other.is_same_as(&location));
            if !is_new || !candidate.loop_.is_invariant(body, body.operands(store)[1]) || tried.len() == MAX_LOCATIONS {
                continue;
            }
            tried.push(location);
            let Some(mut group) = self.group(candidate, store, location) else { continue };
            let flags = groups.iter().filter(|group| group.stores == Stores::MoveUnderFlag).count();
            if group.stores == Stores::MoveUnderFlag && (flags == MAX_FLAGS || !self.can_afford_flags(candidate)) {
                group.stores = Stores::Stay;
            }
            if group.stores != Stores::Stay || self.saves_loads(candidate, &group) {
                taken.extend(&group.accesses);
                groups.push(group);
            }
        }
        groups
    }

    fn can_afford_flags(&self, Candidate { loop_, memory_ops, exits, .. }: &Candidate<'_>) -> bool {
        !self.prefers_size
            && exits.len() <= MAX_FLAGGED_EXITS
            && loop_.is_innermost()
            && loop_.insts(self.body).nth(MAX_FLAGGED_SIZE).is_none()
            && memory_ops.iter().all(|(_, memory_op)| matches!(memory_op, MemoryOp::Load(_) | MemoryOp::Store(_)))
    }

    /// All the accesses of the location that `store` writes, if it may live in a register while the loop runs.
    fn group(&self, candidate: &Candidate<'_>, store: Inst, mut location: Location) -> Option<Group> {
        let (function, body) = (self.function(), &*self.body);
        let [value, pointer] = body.first_operands(store);
        let ty = function.type_of(value);
        if self.context.is_aggregate(ty) || location.size.is_none() {
            return None;
        }
        let (mut accesses, mut others) = (Vec::new(), Vec::new());
        for entry @ (inst, memory_op) in &candidate.memory_ops {
            let (own, own_type) = match memory_op {
                MemoryOp::Load(own) => (Some(own), body[*inst].ty),
                MemoryOp::Store(own) => (Some(own), function.type_of(body.operands(*inst)[0])),
                _ => (None, Type::VOID),
            };
            match own {
                Some(own) if own.is_same_as(&location) && own_type == ty => {
                    location = location.with_promises_of(own, body);
                    accesses.push(*inst);
                }
                _ => others.push(entry),
            }
        }
        if others.iter().any(|other| self.may_write(candidate, other, &location)) {
            return None;
        }
        let access_of = |&inst: &Inst| if let Op::Load(it) | Op::Store(it) = body.op(inst) { Some(it) } else { None };
        let access = accesses.iter().filter_map(access_of).min_by_key(|access| access.align)?;
        let is_loaded = accesses.iter().any(|&inst| matches!(body.op(inst), Op::Load(_)));
        let is_sure = accesses.iter().any(|&inst| candidate.entry.guarantees(inst));
        if is_loaded && !is_sure && !candidate.entry.is_safe_to_load(function, pointer, ty, access.align) {
            return None;
        }
        let group = Group { accesses, pointer, ty, access, location, is_loaded, stores: Stores::Stay };
        Some(Group { stores: self.place_of_stores(candidate, &group, &others), ..group })
    }

    /// Whether promotion pays although the stores stay.
    fn saves_loads(&self, candidate: &Candidate<'_>, group: &Group) -> bool {
        let is_cheap = || {
            group.accesses.iter().any(|&inst| candidate.entry.guarantees(inst))
                || is_safe_to_load(self.function(), group.pointer, group.ty, group.access.align)
        };
        group.is_loaded && candidate.loop_.is_innermost() && is_cheap()
    }

    fn may_write(&self, candidate: &Candidate<'_>, (inst, memory_op): &(Inst, MemoryOp), location: &Location) -> bool {
        self.aliases().may_write(self.function(), *inst, memory_op, location)
            && (matches!(memory_op, MemoryOp::Barrier) || !self.is_scoped_apart(candidate, *inst, location))
    }

    fn is_scoped_apart(&self, candidate: &Candidate<'_>, inst: Inst, location: &Location) -> bool {
        let are_apart = |own| self.aliases().are_scoped_apart(self.function(), [own, inst], candidate.loop_.blocks);
        location.scoped_access.is_some_and(are_apart)
    }

    fn place_of_stores(&self, candidate: &Candidate<'_>, group: &Group, others: &[&(Inst, MemoryOp)]) -> Stores {
        let (function, body, aliases) = (self.function(), &*self.body, self.aliases());
        let Candidate { loop_, exits, .. } = candidate;
        if exits.iter().any(|&(from, to)| edges::is_pad(body, to) || !edges::can_retarget(body, from)) {
            return Stores::Stay;
        }
        let precedes_exits = |&&inst: &&Inst| {
            matches!(body.op(inst), Op::Store(_))
                && exits.iter().all(|exit| loop_.dominators.dominates(body.block_of(inst), exit.0))
        };
        let last_store = group.accesses.iter().rev().take(MAX_LOCATIONS).find(precedes_exits).copied();
        let stores = if last_store.is_some() { Stores::Move } else { Stores::MoveUnderFlag };
        let is_private =
            group.location.kind == ObjectKind::Stack && aliases.is_unescaped_at(&group.location, group.accesses[0]);
        // A store of another type may be to the same address, and must then be the one that memory is left with. That
        // cannot be if `last_store` follows it in each iteration.
        let overwritten = match last_store {
            Some(last) if loop_.has_one_cycle() => {
                let position = candidate.memory_ops.iter().take_while(|it| it.0 != last).count();
                position - group.accesses.iter().take_while(|&&it| it != last).count()
            }
            _ => 0,
        };
        let could_tell = |&&(inst, ref memory_op): &&(Inst, MemoryOp)| {
            let reads = aliases.may_read(function, inst, memory_op, &group.location);
            !(is_private || memory_op.continues()) || (reads && !self.is_scoped_apart(candidate, inst, &group.location))
        };
        let written = group.location.of_any_type();
        let is_blocked = others.iter().any(could_tell)
            || others[overwritten..].iter().any(|other| self.may_write(candidate, other, &written));
        if is_blocked { Stores::Stay } else { stores }
    }

    /// What the location holds when the loop is entered, if a store shows it.
    fn stored_before(&mut self, loop_: &CanonicalLoop<'_>, group: &Group) -> Option<Value> {
        if !group.is_loaded {
            return None;
        }
        let (walker, function, aliases) = self.walker();
        let location = group.location.without_promises();
        let clobbers = |inst, memory_op: &MemoryOp| aliases.may_write(function, inst, memory_op, &location);
        let version = walker.clobber(walker.ssa.at_end(loop_.preheader)?, |_| true, clobbers);
        let (store, MemoryOp::Store(written)) = walker.ssa.write(version)? else { return None };
        let value = function.body.operands(store)[0];
        (written.is_same_as(&location) && function.type_of(value) == group.ty).then_some(value)
    }

    /// Adds the load before the loop, unless the value is `known`, and the stores in its `exits`.
    fn begin(&mut self, candidate: &Candidate<'_>, group: Group, known: Option<Value>, exits: &[Block]) -> Promotion {
        let needs_load = known.is_none() && group.is_loaded;
        let Group { accesses, pointer, ty, access, stores, .. } = group;
        let (context, preheader) = (self.context, candidate.loop_.preheader);
        let keeps_scopes = !self.aliases().declares_scopes(candidate.loop_.blocks);
        let body = &mut *self.body;
        let inherit = |body: &mut Body, new: Inst| {
            aliasing::inherit_common(context, body, new, &accesses);
            if !keeps_scopes {
                aliasing::forget_scopes(body, new);
            }
        };
        let mut initial = known.unwrap_or(context.poison(ty).into());
        if needs_load {
            let last = edges::terminator(body, preheader);
            let load = Builder::before(context, body, last).inst(Op::Load(access), ty, &[pointer]);
            // Only a load says what type memory has.
            if matches!(body.op(accesses[0]), Op::Load(_)) && candidate.entry.guarantees(accesses[0]) {
                inherit(body, load);
            }
            initial = load.into();
        }
        let mut exit_stores = Vec::new();
        for &exit in if stores == Stores::Stay { &[] } else { exits } {
            let first = edges::insertion_point(body, exit).expect("an exit is no pad");
            let store = Builder::before(context, body, first).store(context.poison(ty).into(), pointer, access);
            inherit(body, store);
            exit_stores.push(store);
        }
        Promotion { accesses, preheader, initial, stores, exit_stores }
    }
}

/// Puts the promoted locations into SSA form.
pub(super) fn finish(pass: &mut PassContext<'_>, promotions: Vec<Promotion>) {
    if pass.analysis::<Cfg>().block_id_count() != pass.body.block_id_count() {
        pass.analyses.clear();
    }
    let (context, body) = (pass.context, &mut *pass.body);
    let mut ssa = SsaUpdater::new(context, &pass.analyses, body);
    let mut replacements = Replacements::default();
    let mut flagged = Vec::new();
    for promotion in &promotions {
        if promotion.stores == Stores::MoveUnderFlag {
            promotion.make_flags(body, &mut ssa, &mut flagged);
        }
        promotion.replace_accesses(context, body, &mut ssa, &mut replacements);
    }
    ssa.finish(body, &mut replacements);
    flagged.iter_mut().for_each(|(_, flag)| *flag = replacements.resolve(*flag));
    replacements.apply(body);
    for (store, flag) in flagged.into_iter().filter(|&(_, flag)| flag != Constant::TRUE.into()) {
        let head = body.block_of(store);
        let (then, rest) = (edges::split_before(context, body, store), edges::split_after(context, body, store));
        edges::set_terminator(body, edges::terminator(body, head), Op::CondBr, &[flag, then.into(), rest.into()]);
        pass.analyses.clear();
    }
}

impl Promotion {
    /// Each store's block and value.
    fn assignments<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = (Block, Value)> {
        let stores = self.accesses.iter().filter(|&&inst| matches!(body.op(inst), Op::Store(_)));
        stores.map(|&store| (body.block_of(store), body.operands(store)[0]))
    }

    /// Lists each exit's store with whether the loop has stored by then.
    fn make_flags(&self, body: &mut Body, ssa: &mut SsaUpdater<'_>, flagged: &mut Vec<(Inst, Value)>) {
        let raised = self.assignments(body).map(|(block, _)| (block, Constant::TRUE.into()));
        let lowered = Constant::FALSE.into();
        ssa.begin(Type::I1, lowered, [(self.preheader, lowered)].into_iter().chain(raised));
        flagged.extend(self.exit_stores.iter().map(|&store| (store, ssa.at_start(body, body.block_of(store)))));
    }

    fn replace_accesses(&self, context: &Context, body: &mut Body, ssa: &mut SsaUpdater<'_>, done: &mut Replacements) {
        let mut current = (self.preheader, self.initial);
        let ty = body.type_of(context, self.initial);
        ssa.begin(ty, context.poison(ty).into(), [current].into_iter().chain(self.assignments(body)));
        for &inst in &self.accesses {
            let (block, is_store) = (body.block_of(inst), matches!(body.op(inst), Op::Store(_)));
            if is_store {
                current = (block, body.operands(inst)[0]);
            } else {
                current = (block, if current.0 == block { current.1 } else { ssa.at_start(body, block) });
                done.insert(inst, current.1);
            }
            if !is_store || self.stores != Stores::Stay {
                body.remove_inst(inst);
            }
        }
        for &store in &self.exit_stores {
            body.operands_mut(store)[0] = ssa.at_start(body, body.block_of(store));
        }
    }
}
