//! Decides how each load and store is done for several iterations.
//!
//! The accesses become a list of *steps*, at first one each. Stores to one address on different paths are then merged,
//! and strided accesses are joined into interleave groups (Nuzman, Rosen and Zaks, "Auto-Vectorization of Interleaved
//! Data for SIMD", 2006). Loads move up to the first of them, and stores down to the last.

use bezoar_ir::{Align, Inst, Op};
use bezoar_target::{CostModel, Masked};

use super::candidate::Candidate;
use super::extent::Extent;
use super::obstacle::Obstacle;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::dependence::{self, Dependences, LoopAccess, LoopAccesses, MAX_WIDTH, Stride};

const MAX_FACTOR: u64 = 8;
/// With a longer stride, a group that is mostly gaps is better loaded by lane.
const MAX_SPARSE_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One scalar access: a load before the loop, or a store after it.
    Fixed,
    /// One vector, of which each iteration has `factor` neighbouring *slots*.
    Contiguous {
        factor: u32,
        is_reversed: bool,
    },
    ByLane,
    /// A gather or a scatter.
    Indexed,
}

/// What keeps an access from touching memory that it must not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// Each whole iteration touches those bytes.
    None,
    /// It reads a gap that lies before bytes which the next iteration touches.
    NextIteration,
    /// It is a load that has to stay within its [`Extent`].
    Extent,
    Mask,
}

#[derive(Clone)]
pub struct Step {
    /// Its access of slot 0, which the program need not have.
    pub first: LoopAccess,
    /// The instructions that it stands for, each with its slot. Those of one slot are in the program's order.
    pub members: Vec<(Inst, u32)>,
    pub shape: Shape,
    pub guard: Guard,
    pub align: Align,
}

impl Step {
    pub fn factor(&self) -> u32 {
        if let Shape::Contiguous { factor, .. } = self.shape { factor } else { 1 }
    }

    pub fn is_reversed(&self) -> bool {
        matches!(self.shape, Shape::Contiguous { is_reversed: true, .. })
    }

    pub fn insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.members.iter().map(|member| member.0)
    }

    pub fn extent(&self, candidate: &Candidate<'_>) -> Option<Extent> {
        let LoopAccess { ty, start, stride, size, .. } = self.first;
        Extent::of(candidate, ty, start?, stride.bytes()?, size * self.factor())
    }
}

/// An invariant address that each iteration stores to. It is kept in a register, so its accesses are no steps of the
/// loop.
pub struct Cell {
    /// In the program's order.
    pub accesses: Vec<LoopAccess>,
    /// The steps before and after the loop.
    pub load: Option<usize>,
    pub store: usize,
}

pub struct Memory<'a> {
    candidate: &'a Candidate<'a>,
    accesses: &'a [LoopAccess],
    has_early_exits: bool,
    /// The most lanes for which the order of the steps is right.
    pub lane_limit: u32,
    pub dependences: Dependences<'a>,
    /// In the order in which they are done.
    pub steps: Vec<Step>,
    pub cells: Vec<Cell>,
}

impl<'a> Memory<'a> {
    pub fn new(
        candidate: &'a Candidate<'a>,
        aliases: &AliasAnalysis,
        accesses: &'a LoopAccesses,
        has_early_exits: bool,
        lane_limit: u32,
    ) -> Result<Self, Obstacle> {
        let cells = if has_early_exits { Vec::new() } else { find_cells(candidate, &accesses.all) };
        let exempt: Vec<_> = cells.iter().flat_map(|cell| pairs(cell, cell)).collect();
        let Candidate { evolution, body, loop_, .. } = candidate;
        let dependences = Dependences::of(evolution, aliases, body, loop_, accesses, &exempt)?;
        let (accesses, lane_limit) = (&accesses.all[..], lane_limit.min(dependences.max_width));
        let (steps, no_cells) = (Vec::new(), Vec::new());
        let mut memory = Self { candidate, accesses, has_early_exits, lane_limit, dependences, steps, cells: no_cells };
        for access in accesses.iter().filter(|access| !cells.iter().flatten().any(|it| it.inst == access.inst)) {
            let step = memory.lone_step(access);
            memory.steps.push(step);
        }
        memory.merge_stores();
        memory.form_groups();
        cells.into_iter().try_for_each(|cell| memory.add_cell(cell))?;
        Ok(memory)
    }

    /// Takes gathers and scatters where there is a mask, or where they beat accesses by lane.
    pub fn choose_indexed(&mut self, costs: &CostModel<'_>) {
        let context = self.candidate.context;
        for step in self.steps.iter_mut().filter(|step| step.shape == Shape::ByLane) {
            let LoopAccess { ty, size, is_store, .. } = step.first;
            let lanes = (costs.vector_bits() / (8 * size)).max(2);
            let vector = context.vector_type(ty, lanes);
            let (kind, moves) = match is_store {
                true => (Masked::Scatter, costs.extract_all(vector)),
                false => (Masked::Gather, costs.insert_all(vector)),
            };
            if step.guard == Guard::Mask || costs.masked(kind, vector) < costs.access(ty) * lanes + moves {
                step.shape = Shape::Indexed;
            }
        }
    }

    /// Whether two steps have to stay in their order.
    pub fn conflict(&self, first: usize, second: usize) -> bool {
        let [first, second] = [first, second].map(|index| &self.steps[index]);
        let depends = |one| second.insts().any(|other| !self.dependences.are_independent(one, other, self.lane_limit));
        (first.first.is_store || second.first.is_store) && first.insts().any(depends)
    }

    /// The dependences with checks that no load reads what is stored within `lanes` iterations, if any can show that.
    pub fn with_loads_apart(&self, lanes: u32) -> Option<Dependences<'a>> {
        let mut dependences = self.dependences.clone();
        let (stores, loads): (Vec<LoopAccess>, _) = self.accesses.iter().partition(|access| access.is_store);
        let is_possible = pairs(&stores, &loads).all(|[store, load]| dependences.separate(store, load, lanes));
        is_possible.then_some(dependences)
    }

    fn lone_step(&mut self, access: &LoopAccess) -> Step {
        let candidate = self.candidate;
        let shape = match access.stride {
            Stride::Constant(bytes) if bytes.unsigned_abs() == access.size.into() => {
                Shape::Contiguous { factor: 1, is_reversed: bytes < 0 }
            }
            _ => Shape::ByLane,
        };
        let is_sure = candidate.always_runs([access.inst]);
        let align = if is_sure && !self.has_early_exits { align_of(candidate, access) } else { Align::ONE };
        let mut step = Step { first: *access, members: vec![(access.inst, 0)], shape, guard: Guard::None, align };
        if access.is_store {
            return Step { guard: if is_sure { Guard::None } else { Guard::Mask }, ..step };
        }
        let covering =
            self.accesses.iter().filter(|other| has_same_address(access, other) && other.size >= access.size);
        if !is_sure && !candidate.always_runs(covering.map(|other| other.inst)) {
            step.guard = if step.extent(candidate).is_some() { Guard::Extent } else { Guard::Mask };
        }
        let may_go_first = || step.guard != Guard::Mask && (!self.has_early_exits || step.extent(candidate).is_some());
        if access.stride == Stride::Invariant && may_go_first() && self.isolate(access, &[]) {
            step.shape = Shape::Fixed;
        }
        step
    }

    /// Makes an access of an invariant address independent of all that are not `spared`, for the whole loop.
    fn isolate(&mut self, access: &LoopAccess, spared: &[LoopAccess]) -> bool {
        let mut others = self.accesses.iter().filter(|other| spared.iter().all(|it| it.inst != other.inst));
        others.all(|other| {
            !(access.is_store || other.is_store) || self.dependences.separate(access.inst, other.inst, MAX_WIDTH)
        })
    }

    fn add_cell(&mut self, accesses: Vec<LoopAccess>) -> Result<(), Obstacle> {
        if !accesses.iter().all(|access| self.isolate(access, &accesses)) {
            return Err(dependence::Obstacle::InvariantAddress.into());
        }
        let align = accesses.iter().map(|access| align_of(self.candidate, access)).min().unwrap_or(Align::ONE);
        let [load, store] = [false, true].map(|is_store| {
            let own = || accesses.iter().filter(|access| access.is_store == is_store);
            let (first, members) = (*own().next()?, own().map(|access| (access.inst, 0)).collect());
            self.steps.push(Step { first, members, shape: Shape::Fixed, guard: Guard::None, align });
            Some(self.steps.len() - 1)
        });
        self.cells.push(Cell { accesses, load, store: store.expect("a cell is stored to") });
        Ok(())
    }
}

/// Joining steps.
impl Memory<'_> {
    fn merge_stores(&mut self) {
        let mut index = 0;
        while let Some(step) = self.steps.get(index) {
            let is_twin = |other: &Step| {
                other.first.is_store && other.first.ty == step.first.ty && has_same_address(&step.first, &other.first)
            };
            let twin = self.steps[index + 1..].iter().position(is_twin).map(|distance| index + 1 + distance);
            let is_merged = match twin {
                Some(later) if step.first.is_store && is_disjoint(&step.first) => self.merge(index, later),
                _ => false,
            };
            index += usize::from(!is_merged);
        }
    }

    fn merge(&mut self, earlier: usize, later: usize) -> bool {
        let mut merged = self.steps[earlier].clone();
        merged.members.extend(&self.steps[later].members);
        merged.guard = if self.candidate.always_runs(merged.insts()) { Guard::None } else { Guard::Mask };
        let aligns = self.accesses.iter().filter(|access| merged.insts().any(|inst| inst == access.inst));
        merged.align = aligns.map(|access| align_of(self.candidate, access)).min().unwrap_or(Align::ONE);
        self.join(&[earlier, later], merged)
    }

    fn form_groups(&mut self) {
        // Each group starts with the access that the loop would get to first, if it walked through memory byte by byte.
        let mut leaders: Vec<&LoopAccess> = self.accesses.iter().filter(|access| factor_of(access).is_some()).collect();
        leaders.sort_by_key(|access| access.offset * access.stride.bytes().unwrap_or(0).signum());
        for leader in leaders {
            let found = self.steps.iter().find(|step| step.shape == Shape::ByLane && step.first.inst == leader.inst);
            if let Some((places, group)) = found.and_then(|step| self.group_from(step)) {
                self.join(&places, group);
            }
        }
    }

    /// The group that a step leads, with the places of its steps.
    fn group_from(&self, leader: &Step) -> Option<(Vec<usize>, Step)> {
        let LoopAccess { group, ty, is_store, size, .. } = leader.first;
        let (factor, is_reversed) = (factor_of(&leader.first)?, leader.first.stride.bytes()? < 0);
        let shift = if is_reversed { -i64::from((factor - 1) * size) } else { 0 };
        let start = self.candidate.evolution.add_constant(leader.first.start?, shift);
        let mut first = leader.first;
        (first.start, first.offset) = (Some(start), first.offset + shift);
        let slot_of = |step: &Step| {
            let is_alike = (step.first.group, step.first.ty, step.first.is_store) == (group, ty, is_store);
            let bytes = u32::try_from(step.first.offset - first.offset).ok()?;
            let fits = is_alike && step.shape == Shape::ByLane && bytes.is_multiple_of(size) && bytes / size < factor;
            fits.then_some(bytes / size)
        };
        let found: Vec<(usize, u32)> = (0..).zip(&self.steps).filter_map(|(at, it)| Some((at, slot_of(it)?))).collect();
        let is_sure = |slot| found.iter().any(|&(at, own)| own == slot && self.steps[at].guard == Guard::None);
        let members =
            found.iter().flat_map(|&(at, slot)| self.steps[at].insts().map(move |inst| (inst, slot))).collect();
        let guard = match (is_store, leader.guard) {
            (true, _) if found.len() == factor as usize && (0..factor).all(is_sure) => Guard::None,
            (true, _) | (false, Guard::Mask) => return None,
            (false, Guard::None) if is_sure(0) && is_sure(factor - 1) => Guard::None,
            (false, Guard::None) if !self.has_early_exits => Guard::NextIteration,
            (false, _) => Guard::Extent,
        };
        let step =
            Step { first, members, shape: Shape::Contiguous { factor, is_reversed }, guard, align: leader.align };
        let is_safe = guard != Guard::Extent || step.extent(self.candidate).is_some();
        let is_dense = 2 * found.len() as u32 >= factor || size * factor <= MAX_SPARSE_BYTES;
        (is_safe && is_dense).then(|| (found.iter().map(|entry| entry.0).collect(), step))
    }

    /// Puts `joined` in place of the steps at `places`, which rise, if they can be moved together.
    fn join(&mut self, places: &[usize], joined: Step) -> bool {
        let anchor = if joined.first.is_store { places[places.len() - 1] } else { places[0] };
        let crosses = |memory: &mut Self, place: usize| {
            let mut crossed = (place.min(anchor)..place.max(anchor)).filter(|other| !places.contains(other));
            crossed.all(|other| memory.separate(place, other))
        };
        if !places.iter().all(|&place| crosses(self, place)) {
            return false;
        }
        self.steps[anchor] = joined;
        places.iter().rev().filter(|&&place| place != anchor).for_each(|&place| _ = self.steps.remove(place));
        true
    }

    /// Lets two steps be done in either order, if need be by a run-time check.
    fn separate(&mut self, first: usize, second: usize) -> bool {
        let [first, second] = [first, second].map(|index| &self.steps[index]);
        let meet_only_in_one_iteration = first.factor() == 1
            && second.factor() == 1
            && has_same_address(&first.first, &second.first)
            && is_disjoint(&first.first)
            && is_disjoint(&second.first);
        let mut pairs = first.insts().flat_map(|one| second.insts().map(move |other| (one, other)));
        pairs.all(|(one, other)| {
            (meet_only_in_one_iteration && self.candidate.are_exclusive(one, other))
                || self.dependences.separate(one, other, self.lane_limit)
        })
    }
}

fn find_cells(candidate: &Candidate<'_>, accesses: &[LoopAccess]) -> Vec<Vec<LoopAccess>> {
    let mut cells: Vec<Vec<LoopAccess>> = Vec::new();
    for access in accesses.iter().filter(|access| access.stride == Stride::Invariant) {
        match cells.iter_mut().find(|cell| cell[0].ty == access.ty && has_same_address(&cell[0], access)) {
            Some(cell) => cell.push(*access),
            None => cells.push(vec![*access]),
        }
    }
    cells.retain(|cell| candidate.always_runs(cell.iter().filter(|it| it.is_store).map(|it| it.inst)));
    cells
}

fn pairs(first: &[LoopAccess], second: &[LoopAccess]) -> impl Iterator<Item = [Inst; 2]> {
    first.iter().flat_map(move |one| second.iter().map(move |other| [one.inst, other.inst]))
}

/// Without a constant stride an access uses its own pointer, which may be poison where another to that address is not.
fn has_same_address(first: &LoopAccess, second: &LoopAccess) -> bool {
    first.pointer == second.pointer
        || (first.stride.bytes().is_some() && (first.group, first.offset) == (second.group, second.offset))
}

/// Whether no two iterations touch the same byte.
fn is_disjoint(access: &LoopAccess) -> bool {
    access.stride.bytes().is_some_and(|bytes| bytes.unsigned_abs() >= access.size.into())
}

/// How many elements an access moves by, if it could be in an interleave group.
fn factor_of(access: &LoopAccess) -> Option<u32> {
    let (bytes, size) = (access.stride.bytes()?.unsigned_abs(), u64::from(access.size));
    (bytes.is_multiple_of(size) && (2..=MAX_FACTOR).contains(&(bytes / size))).then_some((bytes / size) as u32)
}

/// The alignment that holds for each element near an access.
fn align_of(candidate: &Candidate<'_>, access: &LoopAccess) -> Align {
    match candidate.body.op(access.inst) {
        Op::Load(own) | Op::Store(own) => own.align.at_offset(access.size.into()),
        _ => Align::ONE,
    }
}
