//! Where each value is live.

use bezoar_ir::{Id, Lists, Table, id};

use crate::machine::{Block, Constraint, Function, Role, Virtual};
use crate::registers::Physical;

/// How many segments there may be for each instruction.
const MAX_SEGMENTS_PER_INSTRUCTION: usize = 48;
/// How many points those segments that do not fill their block may cover, for each instruction.
const MAX_POINTS_PER_INSTRUCTION: usize = 1024;
/// What a use that can take its operand from memory gains from a register, beside any other's 1.
const OPTIONAL_USE: f32 = 0.6;

/// Each instruction has three points: where it reads, where it clobbers and where it writes.
pub fn reads_at(instruction: usize) -> u32 {
    3 * instruction as u32
}

pub fn clobbers_at(instruction: usize) -> u32 {
    reads_at(instruction) + 1
}

id! {
    pub struct Segment;
}

/// The part of a value's life that lies in one block.
#[derive(Clone, Copy)]
pub struct SegmentData {
    pub value: Virtual,
    pub block: Block,
    pub start: u32,
    pub end: u32,
    /// How many accesses to memory a register saves each time that the block runs.
    pub uses: f32,
    /// Also true of a parameter.
    pub is_live_in: bool,
    /// Also true of an argument.
    pub is_live_out: bool,
    pub home: Option<Physical>,
    /// Another segment of the value.
    earlier: Option<Segment>,
}

#[derive(Default)]
pub struct Liveness {
    pub segments: Table<Segment, SegmentData>,
    /// The segment of each of the function's operands, and of each of its parameters and arguments.
    pub of_operand: Vec<Segment>,
    pub of_passed: Vec<Segment>,
    /// The segments that come into each block, but for its parameters.
    pub entering: Lists<Block, Segment>,
    latest: Table<Virtual, Option<Segment>>,
}

impl Liveness {
    pub fn new(function: &Function) -> Option<Self> {
        let mut liveness = Self {
            of_operand: vec![Segment::new(0); function.operands.len()],
            of_passed: vec![Segment::new(0); function.passed.len()],
            latest: Table::filled(None, function.classes.len()),
            ..Self::default()
        };
        liveness.segments.reserve(2 * function.instructions.len());
        function.blocks.ids().for_each(|block| liveness.scan(function, block));
        let size = function.instructions.len() + 256;
        liveness.spread(function, MAX_SEGMENTS_PER_INSTRUCTION * size)?;
        let partial = liveness.segments.values().iter().filter(|data| !(data.is_live_in && data.is_live_out));
        (partial.map(|data| (data.end - data.start) as usize).sum::<usize>() <= MAX_POINTS_PER_INSTRUCTION * size)
            .then_some(liveness)
    }

    pub fn of_value(&self, value: Virtual) -> impl Iterator<Item = Segment> {
        std::iter::successors(self.latest[value], |&segment| self.segments[segment].earlier)
    }

    fn scan(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        for place in data.parameters.range() {
            self.of_passed[place] = self.segment(function, function.passed[place], block);
        }
        for index in data.instructions.range() {
            let (operands, first) = (function.operands(index), function.instructions[index].operands.start as usize);
            let tied = operands.iter().find_map(|operand| match operand.constraint {
                Constraint::Tied(input) => Some(operands[usize::from(input)].register),
                _ => None,
            });
            for (place, operand) in (first..).zip(operands) {
                let segment = self.segment(function, operand.register, block);
                let (own, point) = (&mut self.segments[segment], reads_at(index));
                own.uses += if operand.constraint == Constraint::Anywhere { OPTIONAL_USE } else { 1.0 };
                // The input that is overwritten may first be copied to the result's register.
                let is_early = operand.role == Role::Read && tied.is_none_or(|tied| tied == operand.register);
                own.end = own.end.max(point + if is_early { 1 } else { 3 });
                if !operand.is_read() {
                    (own.start, own.is_live_in) = (if operand.role == Role::Write { point + 2 } else { point }, false);
                }
                self.of_operand[place] = segment;
            }
        }
        for place in data.arguments.range() {
            self.of_passed[place] = self.segment(function, function.passed[place], block);
            self.extend(function, self.of_passed[place]);
        }
    }

    #[inline]
    fn segment(&mut self, function: &Function, value: Virtual, block: Block) -> Segment {
        self.latest[value]
            .filter(|&latest| self.segments[latest].block == block)
            .unwrap_or_else(|| self.add(function, value, block))
    }

    fn add(&mut self, function: &Function, value: Virtual, block: Block) -> Segment {
        let (start, earlier) = (reads_at(function.blocks[block].instructions.start as usize), self.latest[value]);
        let data = SegmentData {
            value,
            block,
            start,
            end: start + 1,
            uses: 0.0,
            is_live_in: true,
            is_live_out: false,
            home: None,
            earlier,
        };
        *self.latest[value].insert(self.segments.push(data))
    }

    fn extend(&mut self, function: &Function, segment: Segment) {
        let own = &mut self.segments[segment];
        (own.end, own.is_live_out) = (reads_at(function.blocks[own.block].instructions.end as usize), true);
    }

    /// Makes each value live on all paths from its definition, which is in its first segment, to its uses.
    fn spread(&mut self, function: &Function, limit: usize) -> Option<()> {
        let mut in_block = Table::<Block, Option<Segment>>::filled(None, function.blocks.len());
        let (mut pending, mut entering) = (Vec::new(), Vec::new());
        for value in self.latest.ids() {
            pending.extend(self.of_value(value));
            pending.iter().for_each(|&segment| in_block[self.segments[segment].block] = Some(segment));
            pending.pop();
            while let Some(segment) = pending.pop() {
                let block = self.segments[segment].block;
                entering.push((block, segment));
                for &from in &function.predecessors[block] {
                    let known = in_block[from].filter(|&other| self.segments[other].value == value);
                    let before = known.unwrap_or_else(|| self.add(function, value, from));
                    pending.extend(known.is_none().then_some(before));
                    in_block[from] = Some(before);
                    self.extend(function, before);
                }
            }
            if self.segments.len() > limit {
                return None;
            }
        }
        self.entering = Lists::group(function.blocks.len(), &entering);
        Some(())
    }
}
