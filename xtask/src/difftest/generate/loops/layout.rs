//! A kernel's arrays, and where they lie in one call: alone, or overlapping at a distance that matters to a vectoriser.

use std::ops::Range;

use super::super::Random;
use super::super::types::{Type, Value};
use super::traced::Traced;

/// In elements. Each is also taken with one more and one less, and in both directions.
const DISTANCES: [i64; 10] = [0, 0, 0, 2, 4, 8, 16, 32, 64, 128];

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// It may overlap the others of its class. Classes are what `!tbaa` and the scopes tell apart.
    Class(u32),
    /// It overlaps nothing, and says so.
    NoAlias,
    /// It overlaps nothing, although the optimiser cannot know.
    Alone,
}

pub struct Array {
    pub base: Value,
    pub element: Type,
    pub sharing: Sharing,
    /// How many elements its subscripts usually advance for each step of a counter.
    pub scale: Traced,
    /// For each call, the subscripts that have to exist. The range always touches zero.
    pub extents: Vec<Range<i64>>,
    /// What the caller stores before a call: the call, the subscript and the value.
    pub sentinels: Vec<(usize, i64, Value)>,
}

impl Array {
    /// With padding.
    pub fn element_size(&self) -> i64 {
        (self.element.width() / 8).next_power_of_two().into()
    }

    pub fn include(&mut self, call: usize, subscripts: Range<i64>) {
        let extent = &mut self.extents[call];
        *extent = extent.start.min(subscripts.start)..extent.end.max(subscripts.end);
    }

    /// Relative to its base.
    pub fn bytes(&self, call: usize) -> Range<i64> {
        self.extents[call].start * self.element_size()..self.extents[call].end * self.element_size()
    }
}

/// One allocation.
pub struct Object {
    /// Each array's number, and where its base lies. Places count from the base of the first.
    pub members: Vec<(usize, i64)>,
    pub bytes: Range<i64>,
}

/// Under `is_packed` no access is aligned, so elements may overlap in part.
pub fn place(random: &Random, arrays: &[Array], call: usize, is_packed: bool) -> Vec<Object> {
    let mut objects: Vec<Object> = Vec::new();
    let overlaps = random.one_in(2);
    for (number, array) in arrays.iter().enumerate() {
        let (bytes, align) = (array.bytes(call), if is_packed { 1 } else { array.element_size() });
        let may_join = |object: &&mut Object| {
            matches!(array.sharing, Sharing::Class(_)) && arrays[object.members[0].0].sharing == array.sharing
        };
        match random.pick_any(objects.iter_mut().filter(may_join)) {
            Some(object) if overlaps && !random.one_in(4) => {
                let (other, other_base) = random.pick(&object.members);
                let base = other_base + distance(random, array, &bytes, &arrays[other].bytes(call), align);
                let base = base - base.rem_euclid(align);
                object.members.push((number, base));
                object.bytes = object.bytes.start.min(base + bytes.start)..object.bytes.end.max(base + bytes.end);
            }
            _ => objects.push(Object { members: vec![(number, 0)], bytes }),
        }
    }
    if !is_packed {
        for Object { members, bytes } in &mut objects {
            let align = members.iter().map(|&(number, _)| arrays[number].element_size()).fold(1, i64::max);
            bytes.start -= bytes.start.rem_euclid(align);
        }
    }
    objects
}

/// From the base of another array to that of this one, in bytes.
fn distance(random: &Random, array: &Array, bytes: &Range<i64>, other: &Range<i64>, align: i64) -> i64 {
    let rough = match random.below(6) {
        0 => other.end - bytes.start,
        1 => other.start - bytes.end,
        _ => random.pick(&DISTANCES) * random.pick(&[-1, 1]) * array.element_size(),
    };
    rough + random.pick(&[-1, 0, 1]) * align
}
