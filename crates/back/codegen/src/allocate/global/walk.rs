//! Places every operand, in one walk forwards. A live value that no register holds is in its web's slot.

use bezoar_ir::{Id, Result, Table};
use smallvec::SmallVec;

use super::homes::{FIRST_USE, Plan};
use super::liveness::{Liveness, Segment, SegmentData, reads_at};
use super::shuffle::{self, Copy};
use super::stores::{Draft, Need, Place};
use super::webs::Webs;
use crate::allocate::{Reserved, out_of_registers};
use crate::machine::{Block, Constraint, Exit, Function, Operand, Role, Span, Virtual};
use crate::registers::{Physical, RegisterFile, RegisterSet};

/// How many instructions ahead the walk looks for a value's next use, or for a register's.
const LOOKAHEAD: usize = 24;

struct Walk<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    liveness: &'a Liveness,
    webs: &'a Webs,
    plan: Plan,
    draft: Draft,
    /// For each value, its segment in the current block, and the register that holds it.
    values: Table<Virtual, (Segment, Option<Physical>)>,
    holders: [Virtual; Physical::COUNT],
    occupied: RegisterSet,
    /// The registers whose values may not be in their slots.
    dirty: RegisterSet,
    /// For a join, which registers are dirty at its start.
    dirty_at_start: Table<Block, RegisterSet>,
    /// What the registers hold at the end of each block, as a span of `held`, and which of them are dirty.
    exits: Table<Block, (Span, RegisterSet)>,
    held: Vec<(Physical, Virtual)>,
    block: Block,
}

pub fn run(function: &Function, file: &RegisterFile, liveness: &Liveness, webs: &Webs, plan: Plan) -> Result<Draft> {
    let mut walk = Walk {
        function,
        file,
        liveness,
        webs,
        plan,
        draft: Draft::new(function),
        values: Table::filled((Segment::new(0), None), function.classes.len()),
        holders: [Virtual::new(0); Physical::COUNT],
        occupied: RegisterSet::EMPTY,
        dirty: RegisterSet::EMPTY,
        dirty_at_start: Table::filled(RegisterSet::EMPTY, function.blocks.len()),
        exits: Table::filled(Default::default(), function.blocks.len()),
        held: Vec::new(),
        block: Block::new(0),
    };
    for (block, data) in function.blocks.iter() {
        (walk.block, walk.draft.here, walk.draft.frequency) = (block, data.instructions.start, data.frequency);
        walk.enter();
        for index in data.instructions.range() {
            walk.instruction(index)?;
        }
        walk.leave();
    }
    Ok(walk.draft)
}

/// Blocks.
impl Walk<'_> {
    fn is_join(&self, block: Block) -> bool {
        self.function.predecessors[block].len() != 1 || !self.function.parameters(block).is_empty()
    }

    /// At a join, each value is in its home. Elsewhere, all is as the one predecessor left it.
    fn enter(&mut self) {
        let (block, liveness) = (self.block, self.liveness);
        self.occupied.iter().for_each(|register| self.release(register));
        let parameters = &liveness.of_passed[self.function.blocks[block].parameters.range()];
        let is_join = self.is_join(block);
        for &segment in liveness.entering[block].iter().chain(parameters) {
            let SegmentData { value, home, .. } = liveness.segments[segment];
            self.values[value].0 = segment;
            home.filter(|_| is_join).into_iter().for_each(|home| self.hold(home, value));
        }
        if !is_join {
            let (held, dirty) = self.exits[self.function.predecessors[block][0]];
            for (register, value) in held.range().map(|index| self.held[index]).collect::<SmallVec<[_; 32]>>() {
                if self.segment(value).block == block {
                    self.hold(register, value);
                }
            }
            self.dirty = dirty & self.occupied;
            return;
        }
        self.dirty = self.dirty_at_start[block] & self.occupied;
        for data in parameters.iter().map(|&segment| &liveness.segments[segment]) {
            let Some(home) = data.home else { continue };
            self.dirty |= home;
            self.draft.store(home, self.webs.of_value[data.value], Need::Parameter(data.value));
            if data.uses == 0.0 && !data.is_live_out {
                self.release(home);
            }
        }
    }

    fn leave(&mut self) {
        match self.function.successors[self.block] {
            [target] if self.function.blocks[self.block].exit == Exit::Jump && self.is_join(target) => {
                self.jump(target)
            }
            [] => {}
            _ => {
                let start = self.held.len();
                self.held.extend(self.occupied.iter().map(|register| (register, self.holders[register.index()])));
                self.exits[self.block] = (Span::new(start, self.held.len()), self.dirty);
            }
        }
    }

    fn jump(&mut self, target: Block) {
        let (function, liveness) = (self.function, self.liveness);
        let mut copies = shuffle::Copies::new();
        for &SegmentData { value, home, .. } in
            liveness.entering[target].iter().map(|&segment| &liveness.segments[segment])
        {
            let is_dirty = self.values[value].1.is_some_and(|register| self.dirty.contains(register));
            match home {
                Some(home) if is_dirty && target > self.block => self.dirty_at_start[target] |= home,
                Some(home) if self.dirty_at_start[target].contains(home) => {}
                _ => self.save(value),
            }
            copies.extend(home.map(|home| self.copy_of(value, Place::Register(home))));
        }
        let mut inflows = SmallVec::<[_; 8]>::new();
        for (&argument, place) in function.arguments(self.block).iter().zip(function.blocks[target].parameters.range())
        {
            let parameter = &liveness.segments[liveness.of_passed[place]];
            let web = self.webs.of_value[parameter.value];
            let is_foreign = self.webs.of_value[argument] != web;
            match parameter.home {
                Some(home) => copies.push(self.copy_of(argument, Place::Register(home))),
                None if is_foreign => copies.push(self.copy_of(argument, Place::Slot(web))),
                None => self.save(argument),
            }
            inflows.extend(parameter.home.filter(|_| is_foreign).map(|home| (home, web)));
        }
        shuffle::run(&mut self.draft, copies, self.plan.usable - self.occupied, self.file);
        inflows.into_iter().for_each(|(home, web)| self.draft.store(home, web, Need::Inflow));
    }
}

/// Instructions.
impl Walk<'_> {
    fn instruction(&mut self, index: usize) -> Result<()> {
        let instruction = &self.function.instructions[index];
        let (first, operands) = (instruction.operands.start as usize, self.function.operands(index));
        self.draft.here = index as u32;
        let mut reserved = Reserved::of(self.function, index);
        for (place, operand) in (first..).zip(operands) {
            self.values[operand.register].0 = self.liveness.of_operand[place];
            if let Constraint::Fixed(register) = operand.constraint {
                self.draft.places[place] = Place::Register(register);
            }
        }
        let destroyed = reserved.at_end;
        if !reserved.at_start.is_empty() {
            self.fixed_inputs(operands, reserved);
        }
        self.other_inputs(first, operands, &mut reserved)?;
        for (place, operand) in (first..).zip(operands) {
            match operand.constraint {
                Constraint::Tied(input) => self.tie(
                    operand.register,
                    operands[usize::from(input)].register,
                    [place, first + usize::from(input)],
                    &mut reserved,
                )?,
                Constraint::Register if operand.role == Role::EarlyWrite => {
                    let register = self.take(operand.register, reserved.all(), reserved)?;
                    (self.draft.places[place], reserved.at_end) =
                        (Place::Register(register), reserved.at_end | register);
                }
                _ => {}
            }
        }
        for operand in operands.iter().filter(|operand| operand.is_read()) {
            if let (Some(register), false) = (self.values[operand.register].1, self.survives(operand.register)) {
                self.release(register);
            }
        }
        (destroyed & self.occupied).iter().for_each(|register| self.displace(register, reserved.all()));
        self.results(first, operands, reserved)
    }

    fn fixed_inputs(&mut self, operands: &[Operand], reserved: Reserved) {
        let fixed = |operand: &Operand| match operand.constraint {
            Constraint::Fixed(register) if operand.is_read() => Some((operand.register, register)),
            _ => None,
        };
        let copies = operands
            .iter()
            .filter_map(fixed)
            .map(|(value, register)| self.copy_of(value, Place::Register(register)))
            .collect();
        for register in (reserved.at_start & self.occupied).iter() {
            let holder = self.holders[register.index()];
            let mut own = operands.iter().filter(|operand| operand.register == holder);
            if own.clone().any(|operand| fixed(operand) == Some((holder, register))) {
                continue;
            } else if self.survives(holder) || own.any(|operand| fixed(operand).is_none()) {
                self.displace(register, reserved.all());
            } else {
                self.release(register);
            }
        }
        shuffle::run(&mut self.draft, copies, self.plan.usable - self.occupied - reserved.at_start, self.file);
    }

    fn other_inputs(&mut self, first: usize, operands: &[Operand], reserved: &mut Reserved) -> Result<()> {
        for (index, operand) in operands.iter().enumerate() {
            let is_tied = || operands.iter().any(|other| other.constraint == Constraint::Tied(index as u8));
            if !operand.is_read() || matches!(operand.constraint, Constraint::Fixed(_)) || is_tied() {
                continue;
            }
            let (value, is_late) = (operand.register, operand.role == Role::LateRead);
            let unfit = if is_late { reserved.at_end } else { RegisterSet::EMPTY };
            let is_homed =
                || self.survives(value) && self.segment(value).home.is_some_and(|home| !reserved.all().contains(home));
            let register = match self.place(value) {
                Place::Register(register) if !unfit.contains(register) => register,
                from @ Place::Slot(_) if operand.constraint == Constraint::Anywhere && !is_homed() => {
                    self.draft.places[first + index] = from;
                    continue;
                }
                from => {
                    let register = self.take(value, unfit | reserved.at_start, *reserved)?;
                    self.draft.copy(from, Place::Register(register));
                    if self.values[value].1.is_none() {
                        self.hold(register, value);
                    }
                    register
                }
            };
            self.draft.places[first + index] = Place::Register(register);
            reserved.at_start |= register;
            if is_late {
                reserved.at_end |= register;
            }
        }
        Ok(())
    }

    /// Brings `input` to the register in which it will become `result`.
    fn tie(&mut self, result: Virtual, input: Virtual, places: [usize; 2], reserved: &mut Reserved) -> Result<()> {
        let (own, goal) = (self.values[input].1.filter(|&own| !reserved.at_end.contains(own)), self.segment(result));
        let ties = self
            .function
            .operands(self.draft.here as usize)
            .iter()
            .filter(|other| matches!(other.constraint, Constraint::Tied(_)));
        let is_as_good =
            |own| goal.home.is_none_or(|home| home == own || (!goal.is_live_out && !self.busy(result).contains(own)));
        let register = match own {
            Some(own) if !self.survives(input) && ties.count() == 1 && is_as_good(own) => own,
            Some(own) if goal.home == Some(own) => {
                self.displace(own, reserved.all());
                own
            }
            _ => {
                let register = self.take(result, own.map_or(reserved.all(), |own| reserved.all() | own), *reserved)?;
                self.draft.copy(self.place(input), Place::Register(register));
                register
            }
        };
        places.into_iter().for_each(|place| self.draft.places[place] = Place::Register(register));
        (reserved.at_start, reserved.at_end) = (reserved.at_start | register, reserved.at_end | register);
        Ok(())
    }

    fn results(&mut self, first: usize, operands: &[Operand], mut reserved: Reserved) -> Result<()> {
        let results = || (first..).zip(operands).filter(|(_, operand)| !operand.is_read());
        for (place, operand) in
            results().filter(|(_, operand)| (operand.role, operand.constraint) == (Role::Write, Constraint::Register))
        {
            let register = self.take(operand.register, reserved.at_end, reserved)?;
            (self.draft.places[place], reserved.at_end) = (Place::Register(register), reserved.at_end | register);
        }
        let is_last = self.draft.here as usize == self.function.terminator(self.block);
        for (place, &Operand { register: value, .. }) in results() {
            let Place::Register(register) = self.draft.places[place] else { unreachable!("a result is in a register") };
            if self.survives(value) {
                self.hold(register, value);
                self.dirty |= register;
                self.draft.define(register, value, self.webs.of_value[value], is_last);
            }
        }
        Ok(())
    }
}

/// Registers.
impl Walk<'_> {
    #[inline]
    fn segment(&self, value: Virtual) -> &SegmentData {
        &self.liveness.segments[self.values[value].0]
    }

    /// Whether a value is still needed after the current instruction.
    #[inline]
    fn survives(&self, value: Virtual) -> bool {
        let segment = self.segment(value);
        segment.is_live_out || segment.end > reads_at(self.draft.here as usize + 1)
    }

    #[inline]
    fn place(&self, value: Virtual) -> Place {
        self.values[value].1.map_or(Place::Slot(self.webs.of_value[value]), Place::Register)
    }

    fn copy_of(&self, value: Virtual, to: Place) -> Copy {
        Copy { from: self.place(value), to, class: self.function.classes[value] }
    }

    /// The registers that the plan has other uses for while `value` is live, as far as the walk looks.
    fn busy(&self, value: Virtual) -> RegisterSet {
        let here = self.draft.here as usize;
        let (start, end) = (reads_at(here) + 2, self.segment(value).end.min(reads_at(here + LOOKAHEAD)));
        self.plan.taken.between(self.block, start, end) | self.plan.clobbered.between(self.block, start, end)
    }

    /// Empties a register for `value` that is not among `excluded`.
    #[inline]
    fn take(&mut self, value: Virtual, excluded: RegisterSet, reserved: Reserved) -> Result<Physical> {
        let register = self
            .segment(value)
            .home
            .filter(|&home| !excluded.contains(home))
            .map_or_else(|| self.choose(value, excluded), Ok)?;
        if self.occupied.contains(register) {
            self.displace(register, reserved.all());
        }
        Ok(register)
    }

    fn choose(&mut self, value: Virtual, excluded: RegisterSet) -> Result<Physical> {
        let candidates = (self.file.allocatable & RegisterSet::class(self.function.classes[value])) - excluded;
        let (free, usable) = (candidates - self.occupied, self.plan.usable);
        let is_hot = 2.0 * self.draft.frequency > FIRST_USE;
        let register = ((free & usable) - self.busy(value))
            .lowest()
            .or((free & usable).lowest())
            .or(free.lowest().filter(|_| is_hot));
        let register = register
            .or_else(|| self.victim(candidates & self.occupied))
            .or(free.lowest())
            .ok_or_else(out_of_registers)?;
        self.plan.usable |= register;
        Ok(register)
    }

    /// The register whose value will be missed least.
    fn victim(&self, candidates: RegisterSet) -> Option<Physical> {
        let ahead = (self.draft.here as usize..=self.function.terminator(self.block)).take(LOOKAHEAD);
        candidates.iter().max_by_key(|&register| {
            let holder = self.holders[register.index()];
            let distance = ahead
                .clone()
                .position(|index| self.function.operands(index).iter().any(|operand| operand.register == holder));
            (
                distance != Some(0),
                self.segment(holder).home != Some(register),
                distance.unwrap_or(LOOKAHEAD),
                !self.dirty.contains(register),
            )
        })
    }

    /// Moves a register's value to another that is free and not among `excluded`, or else leaves it to its slot.
    fn displace(&mut self, register: Physical, excluded: RegisterSet) {
        let (value, is_dirty) = (self.holders[register.index()], self.dirty.contains(register));
        let free = (self.plan.usable & RegisterSet::class(register.class())) - self.occupied - excluded;
        let home = self.segment(value).home;
        let is_worth_moving = !free.is_empty() && (home.is_some() || (is_dirty && !self.segment(value).is_live_out));
        let refuge = home
            .filter(|&home| free.contains(home))
            .or_else(|| is_worth_moving.then(|| (free - self.busy(value)).lowest())?);
        if refuge.is_none() {
            self.save(value);
        }
        self.release(register);
        if let Some(refuge) = refuge {
            self.draft.copy(Place::Register(register), Place::Register(refuge));
            self.hold(refuge, value);
            self.dirty |= if is_dirty { refuge.into() } else { RegisterSet::EMPTY };
        }
    }

    fn save(&mut self, value: Virtual) {
        if let Some(register) = self.values[value].1.filter(|&register| self.dirty.contains(register)) {
            self.draft.store(register, self.webs.of_value[value], Need::Eviction(value));
            self.dirty -= register;
        }
    }

    #[inline]
    fn hold(&mut self, register: Physical, value: Virtual) {
        (self.holders[register.index()], self.values[value].1) = (value, Some(register));
        self.occupied |= register;
    }

    #[inline]
    fn release(&mut self, register: Physical) {
        self.values[self.holders[register.index()]].1 = None;
        self.occupied -= register;
        self.dirty -= register;
    }
}
