//! Live ranges. A value's live range is a list of segments, one in each block where it is live.
//!
//! They are found by path exploration, one value at a time, from its uses back to its definition (Brandner and others,
//! "Computing Liveness Sets for SSA-Form Programs", 2011). That needs no bit sets, and copes with irreducible loops.

use bezoar_ir::{Id, Lists, Table, id};

use crate::machine::{Block, Constraint, Function, Role, Virtual};
use crate::registers::Physical;

/// How many segments there may be for each instruction.
const MAX_SEGMENTS_PER_INSTRUCTION: usize = 48;
/// How many points those segments that do not fill their block may cover, for each instruction.
const MAX_POINTS_PER_INSTRUCTION: usize = 1024;
/// The weight of a use that can take its operand from memory, beside any other's 1.
const OPTIONAL_USE: f32 = 0.6;

/// Each instruction has three program points: where it reads, where it clobbers and where it writes.
pub fn read_point(instruction: usize) -> u32 {
    3 * instruction as u32
}

pub fn clobber_point(instruction: usize) -> u32 {
    read_point(instruction) + 1
}

pub fn write_point(instruction: usize) -> u32 {
    read_point(instruction) + 2
}

id! {
    pub struct Segment;
}

/// The part of a live range that lies in one block: the program points `start..end`.
#[derive(Clone, Copy)]
pub struct SegmentData {
    pub value: Virtual,
    pub block: Block,
    pub start: u32,
    pub end: u32,
    /// How many memory accesses a register saves each time that the block runs.
    pub use_weight: f32,
    /// Also true of a parameter.
    pub is_live_in: bool,
    /// Also true of an argument.
    pub is_live_out: bool,
    /// `None` until registers are assigned, and afterwards if the segment is spilled.
    pub assigned: Option<Physical>,
    /// The value's segment that was made before this one.
    previous: Option<Segment>,
}

impl SegmentData {
    #[inline]
    pub fn is_live_through(&self) -> bool {
        self.is_live_in && self.is_live_out
    }

    /// Whether it is a parameter that nothing reads.
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.use_weight == 0.0 && !self.is_live_out
    }
}

#[derive(Default)]
pub struct Liveness {
    pub segments: Table<Segment, SegmentData>,
    /// The segment of each of the function's operands.
    pub of_operand: Vec<Segment>,
    /// The segment of each block parameter, and of each argument that is not undefined.
    pub of_edge_value: Vec<Segment>,
    /// The segments that are live into each block, but for its parameters.
    pub live_in: Lists<Block, Segment>,
    latest: Table<Virtual, Option<Segment>>,
}

impl Liveness {
    /// `None` if so much is live at once that allocation would take more than linear time.
    pub fn new(function: &Function) -> Option<Self> {
        let mut liveness = Self {
            of_operand: vec![Segment::new(0); function.operands.len()],
            of_edge_value: vec![Segment::new(0); function.edge_values.len()],
            latest: Table::filled(None, function.classes.len()),
            ..Self::default()
        };
        liveness.segments.reserve(2 * function.instructions.len());
        for block in function.blocks.ids() {
            liveness.scan_block(function, block);
        }
        let size = function.instructions.len() + 256;
        liveness.propagate(function, MAX_SEGMENTS_PER_INSTRUCTION * size)?;
        let partial = liveness.segments.values().iter().filter(|data| !data.is_live_through());
        let points: usize = partial.map(|data| (data.end - data.start) as usize).sum();
        (points <= MAX_POINTS_PER_INSTRUCTION * size).then_some(liveness)
    }

    /// A value's segments. The one with its definition comes last.
    pub fn live_range(&self, value: Virtual) -> impl Iterator<Item = Segment> {
        std::iter::successors(self.latest[value], |&segment| self.segments[segment].previous)
    }

    /// Makes a segment for each value that the block defines or uses.
    fn scan_block(&mut self, function: &Function, block: Block) {
        let data = &function.blocks[block];
        for index in data.parameters.range() {
            self.of_edge_value[index] = self.segment_in(function, function.edge_values[index], block);
        }
        for index in data.instructions.range() {
            self.scan_instruction(function, block, index);
        }
        for index in data.arguments.range().filter(|&index| Some(function.edge_values[index]) != function.undefined) {
            self.of_edge_value[index] = self.segment_in(function, function.edge_values[index], block);
            self.make_live_out(function, self.of_edge_value[index]);
        }
    }

    #[inline]
    fn scan_instruction(&mut self, function: &Function, block: Block, index: usize) {
        let operands = function.operands(index);
        let tied_input = operands.iter().find_map(|operand| match operand.constraint {
            Constraint::Tied(input) => Some(operands[usize::from(input)].register),
            _ => None,
        });
        for (position, operand) in function.instructions[index].operands.range().zip(operands) {
            let segment = self.segment_in(function, operand.register, block);
            self.of_operand[position] = segment;
            let data = &mut self.segments[segment];
            data.use_weight += if operand.constraint == Constraint::Anywhere { OPTIONAL_USE } else { 1.0 };
            // A tied input may first be copied to the result's register, so the other inputs interfere with the result.
            let ends_early = operand.role == Role::Read && tied_input.is_none_or(|tied| tied == operand.register);
            data.end = data.end.max(if ends_early { clobber_point(index) } else { read_point(index + 1) });
            if !operand.is_read() {
                data.start = if operand.role == Role::Write { write_point(index) } else { read_point(index) };
                data.is_live_in = false;
            }
        }
    }

    /// The value's segment in the block that is being scanned.
    #[inline]
    fn segment_in(&mut self, function: &Function, value: Virtual, block: Block) -> Segment {
        match self.latest[value] {
            Some(latest) if self.segments[latest].block == block => latest,
            _ => self.add_segment(function, value, block),
        }
    }

    fn add_segment(&mut self, function: &Function, value: Virtual, block: Block) -> Segment {
        let start = read_point(function.blocks[block].instructions.start as usize);
        let segment = self.segments.push(SegmentData {
            value,
            block,
            start,
            end: start + 1,
            use_weight: 0.0,
            is_live_in: true,
            is_live_out: false,
            assigned: None,
            previous: self.latest[value],
        });
        self.latest[value] = Some(segment);
        segment
    }

    fn make_live_out(&mut self, function: &Function, segment: Segment) {
        let data = &mut self.segments[segment];
        data.end = read_point(function.blocks[data.block].instructions.end as usize);
        data.is_live_out = true;
    }

    /// Makes each value live on all paths from its definition to its uses. Gives up past `limit` segments.
    fn propagate(&mut self, function: &Function, limit: usize) -> Option<()> {
        // Never cleared: an entry counts only if it is a segment of the current value.
        let mut in_block = Table::<Block, Option<Segment>>::filled(None, function.blocks.len());
        let mut pending = Vec::new();
        let mut live_in = Vec::new();
        for value in self.latest.ids() {
            pending.extend(self.live_range(value));
            for &segment in &pending {
                in_block[self.segments[segment].block] = Some(segment);
            }
            // The search ends at the definition.
            pending.pop();
            while let Some(segment) = pending.pop() {
                let block = self.segments[segment].block;
                live_in.push((block, segment));
                for &from in &function.predecessors[block] {
                    let before = match in_block[from] {
                        Some(known) if self.segments[known].value == value => known,
                        _ => {
                            let new = self.add_segment(function, value, from);
                            in_block[from] = Some(new);
                            pending.push(new);
                            new
                        }
                    };
                    self.make_live_out(function, before);
                }
            }
            if self.segments.len() > limit {
                return None;
            }
        }
        self.live_in = Lists::group(function.blocks.len(), &live_in);
        Some(())
    }
}
