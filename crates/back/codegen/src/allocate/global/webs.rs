//! Webs: sets of values that are copied to each other and are never live at once.

use bezoar_ir::{Lists, Table};
use smallvec::SmallVec;

use super::liveness::{Liveness, Segment};
use crate::machine::{Constraint, Function, Virtual};
use crate::registers::Physical;

/// A register that would save a segment a move.
#[derive(Clone, Copy)]
pub enum Wish {
    Register(Physical),
    HomeOf(Segment),
}

/// In the order of their points.
pub type Segments = SmallVec<[Segment; 4]>;

/// A web is known by one of its values.
pub struct Webs {
    pub of_value: Table<Virtual, Virtual>,
    pub segments: Table<Virtual, Segments>,
    /// Each with the frequency of its move.
    pub wishes: Lists<Segment, (Wish, f32)>,
}

impl Webs {
    pub fn new(function: &Function, liveness: &Liveness) -> Self {
        let sorted = |value| {
            let mut segments: Segments = liveness.of_value(value).collect();
            segments.sort_unstable_by_key(|&segment| liveness.segments[segment].start);
            segments
        };
        let values: Vec<Virtual> = function.classes.ids().collect();
        let segments = values.iter().copied().map(sorted).collect::<Vec<_>>().into();
        let mut webs = Self { of_value: values.into(), segments, wishes: Lists::default() };
        let mut wishes = Vec::new();
        let mut copies = copies(function, liveness, &mut wishes);
        copies.sort_by(|left, right| right.1.total_cmp(&left.1));
        for ([first, second], frequency) in copies {
            if !webs.join(liveness, [first, second].map(|segment| liveness.segments[segment].value)) {
                wishes.extend([(first, (Wish::HomeOf(second), frequency)), (second, (Wish::HomeOf(first), frequency))]);
            }
        }
        function.classes.ids().for_each(|value| webs.of_value[value] = webs.find(value));
        webs.wishes = Lists::group(liveness.segments.len(), &wishes);
        webs
    }

    fn find(&self, mut value: Virtual) -> Virtual {
        while self.of_value[value] != value {
            value = self.of_value[value];
        }
        value
    }

    fn join(&mut self, liveness: &Liveness, values: [Virtual; 2]) -> bool {
        let mut webs = values.map(|value| self.find(value));
        webs.sort_by_key(|&web| self.segments[web].len());
        let [small, large] = webs;
        let place = |list: &Segments, segment: Segment| {
            list.partition_point(|&other| liveness.segments[other].end <= liveness.segments[segment].start)
        };
        let overlaps = |&segment: &Segment| {
            let next = self.segments[large].get(place(&self.segments[large], segment));
            next.is_some_and(|&next| liveness.segments[next].start < liveness.segments[segment].end)
        };
        if small == large || self.segments[small].iter().any(overlaps) {
            return small == large;
        }
        let (added, list) = (std::mem::take(&mut self.segments[small]), &mut self.segments[large]);
        if added.len() <= 8 {
            added.into_iter().for_each(|segment| list.insert(place(list, segment), segment));
        } else {
            list.extend(added);
            list.sort_by_key(|&segment| liveness.segments[segment].start);
        }
        self.of_value[small] = large;
        true
    }
}

/// The pairs that a move joins unless they share a register. Notes the moves to and from fixed registers in `wishes`.
fn copies(
    function: &Function,
    liveness: &Liveness,
    wishes: &mut Vec<(Segment, (Wish, f32))>,
) -> Vec<([Segment; 2], f32)> {
    let mut copies = Vec::new();
    for (block, data) in function.blocks.iter() {
        for operands in data.instructions.range().map(|index| function.instructions[index].operands.range()) {
            let segments = &liveness.of_operand[operands.clone()];
            for (operand, &segment) in function.operands[operands].iter().zip(segments) {
                match operand.constraint {
                    Constraint::Fixed(register) => wishes.push((segment, (Wish::Register(register), data.frequency))),
                    Constraint::Tied(input) => copies.push(([segment, segments[usize::from(input)]], data.frequency)),
                    Constraint::Register | Constraint::Anywhere => {}
                }
            }
        }
        if let &[target] = &function.successors[block] {
            // A move on an edge also costs a jump.
            let frequency = data.frequency * if data.is_edge { 2.0 } else { 1.0 };
            let pairs = data.arguments.range().zip(function.blocks[target].parameters.range());
            copies.extend(pairs.map(|(from, to)| ([liveness.of_passed[from], liveness.of_passed[to]], frequency)));
        }
    }
    copies
}
