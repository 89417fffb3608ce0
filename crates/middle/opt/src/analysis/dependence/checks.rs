//! Run-time overlap checks, with one check for all the pairs between two groups.
//!
//! Groups with the same stride stay equally far apart, so one subtraction and one comparison show that they are not too
//! close. That needs no trip count, and lets a loop work in place. Other groups have their whole ranges compared.
//!
//! Addresses are only subtracted, and never ordered, so a range may wrap. An expression is poison only if one of the
//! two addresses is. That access then never runs, and either outcome of the check is right.

use std::collections::BTreeMap;

use bezoar_ir::IntPredicate::{Uge, Ugt, Ule};

use super::accesses::{Group, LoopAccess, LoopAccesses, Stride};
use crate::analysis::evolution::{Comparison, Expr, ScalarEvolution, Sign};

/// What a check has to show about a pair of accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// There is no backward dependence within the width.
    LockStep,
    /// There is no dependence within the width at all.
    Apart,
}

/// Both ends belong to it.
#[derive(Clone, Copy)]
struct Interval(i64, i64);

impl Interval {
    fn of(access: &LoopAccess) -> Self {
        Self(access.offset, access.offset + i64::from(access.size.max(1)) - 1)
    }

    fn hull(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// Each check is filed under its two groups, the lower index first.
pub(super) struct Checks<'a> {
    groups: &'a [Group],
    /// What the second group's address minus the first one's must not be. The intervals that lie above zero are filed
    /// apart from the others, so that merging them does not forbid equal addresses.
    differences: BTreeMap<([usize; 2], bool), Interval>,
    /// The offsets within each group that are concerned.
    ranges: BTreeMap<[usize; 2], [Interval; 2]>,
}

impl<'a> Checks<'a> {
    pub fn new(accesses: &'a LoopAccesses, demands: &BTreeMap<[usize; 2], Demand>, width: u32) -> Self {
        let mut checks = Self { groups: &accesses.groups, differences: BTreeMap::new(), ranges: BTreeMap::new() };
        for (pair, &demand) in demands {
            let [earlier, later] = pair.map(|index| &accesses.all[index]);
            let mut groups = [earlier, later].map(|access| access.group.expect("a checked access has a stride"));
            let is_swapped = groups[0] > groups[1];
            groups.sort_unstable();
            if let Some(stride) = earlier.stride.bytes()
                && later.stride == earlier.stride
            {
                let Interval(low, high) = unsafe_differences(stride, [earlier, later].map(Interval::of), demand, width);
                let new = if is_swapped { Interval(-high, -low) } else { Interval(low, high) };
                checks.differences.entry((groups, new.0 > 0)).and_modify(|old| *old = old.hull(new)).or_insert(new);
            } else {
                let new = if is_swapped { [later, earlier] } else { [earlier, later] }.map(Interval::of);
                let merge = |old: &mut [Interval; 2]| *old = [old[0].hull(new[0]), old[1].hull(new[1])];
                checks.ranges.entry(groups).and_modify(merge).or_insert(new);
            }
        }
        checks.merge_differences_around_zero();
        checks
    }

    /// Two intervals are worth two comparisons only if they leave out zero.
    fn merge_differences_around_zero(&mut self) {
        let covering: Vec<_> =
            self.differences.iter().filter(|(key, it)| !key.1 && it.1 >= 0).map(|(key, _)| key.0).collect();
        for groups in covering {
            if let Some(above) = self.differences.remove(&(groups, true)) {
                self.differences.entry((groups, false)).and_modify(|rest| *rest = rest.hull(above));
            }
        }
    }

    pub fn comparison_count(&self) -> usize {
        self.differences.len() + 2 * self.ranges.len()
    }

    /// Some may be repeats.
    pub fn comparisons(&self, evolution: &ScalarEvolution<'_>, last_iteration: Expr) -> Vec<Comparison> {
        let mut all = Vec::new();
        for (&(groups, _), &Interval(low, high)) in &self.differences {
            let [first, second] = groups.map(|group| start_address(evolution, &self.groups[group]));
            let shifted = evolution.add_constant(evolution.sub(second, first), -low);
            all.push(Comparison::new(shifted, Ugt, evolution.constant_like(shifted, high - low)));
        }
        for (groups, offsets) in &self.ranges {
            let [first, second] = [0, 1].map(|side| {
                let group = &self.groups[groups[side]];
                all.extend(limits(evolution, group, last_iteration));
                Span::of(evolution, group, offsets[side], last_iteration)
            });
            all.extend([first.ends_by(evolution, &second), second.ends_by(evolution, &first)]);
        }
        all
    }
}

/// The later access's group address minus the earlier one's, wherever the demand is not met.
fn unsafe_differences(stride: i64, [earlier, later]: [Interval; 2], demand: Demand, width: u32) -> Interval {
    let farthest = stride * i64::from(width.max(2) - 1);
    let nearest = if demand == Demand::LockStep { stride } else { -farthest };
    Interval(nearest.min(farthest) + earlier.0 - later.1, nearest.max(farthest) + earlier.1 - later.0)
}

fn start_address(evolution: &ScalarEvolution<'_>, group: &Group) -> Expr {
    evolution.address(group.address.start).expect("a checked access has an integral address")
}

/// What keeps a group's travel over the whole loop within a quarter of the address space, so that no length overflows.
fn limits(evolution: &ScalarEvolution<'_>, group: &Group, last_iteration: Expr) -> Vec<Comparison> {
    let (step, bits) = (group.address.step, evolution.width(group.address.step) - 2);
    let at_most = |number: Expr, limit: i64| {
        let [number, limit] = evolution.equally_wide([number, evolution.constant_like(step, limit)]);
        Comparison::new(number, Ule, limit)
    };
    match group.stride.bytes() {
        Some(0) => Vec::new(),
        // One limit for all small strides makes one comparison of them.
        Some(bytes) => vec![at_most(last_iteration, (1 << bits) / bytes.abs().max(16))],
        None => {
            let half = 1 << (bits / 2);
            vec![at_most(last_iteration, half), at_most(evolution.add_constant(step, half), 2 * half)]
        }
    }
}

/// The bytes that some accesses of a group may touch in the whole loop.
struct Span {
    start: Expr,
    length: Expr,
}

impl Span {
    fn of(evolution: &ScalarEvolution<'_>, group: &Group, Interval(low, high): Interval, last_iteration: Expr) -> Self {
        let step = group.address.step;
        let travel = evolution.mul(step, evolution.resize(last_iteration, Sign::Unsigned, evolution.type_of(step)));
        let zero = evolution.constant_like(step, 0);
        let (down, up) = match group.stride {
            Stride::Constant(..0) => (travel, zero),
            Stride::Constant(_) | Stride::Invariant => (zero, travel),
            _ => (evolution.min(Sign::Signed, travel, zero), evolution.max(Sign::Signed, travel, zero)),
        };
        Self {
            start: evolution.add_constant(evolution.add(start_address(evolution, group), down), low),
            length: evolution.add_constant(evolution.sub(up, down), high - low + 1),
        }
    }

    /// Going up from its start, and round the end of the address space if need be.
    fn ends_by(&self, evolution: &ScalarEvolution<'_>, other: &Self) -> Comparison {
        Comparison::new(evolution.sub(other.start, self.start), Uge, self.length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_are_unsafe_where_bytes_meet() {
        let intervals = [Interval(0, 3), Interval(4, 7), Interval(-2, -2), Interval(0, 7)];
        let pairs = intervals.into_iter().flat_map(|earlier| intervals.map(|later| [earlier, later]));
        for ([earlier, later], stride) in pairs.flat_map(|pair| [-8, -4, 0, 1, 4, 12].map(|stride| (pair, stride))) {
            for (demand, distances) in [(Demand::LockStep, 1..=3), (Demand::Apart, -3..=3)] {
                let meet = |difference: &i64| {
                    let mut moves = distances.clone().map(|distance| distance * stride);
                    moves.any(|moved| {
                        earlier.0 + moved <= later.1 + difference && later.0 + difference <= earlier.1 + moved
                    })
                };
                let expected: Vec<i64> = (-64..64).filter(meet).collect();
                let Interval(low, high) = unsafe_differences(stride, [earlier, later], demand, 4);
                assert_eq!((Some(&low), Some(&high)), (expected.first(), expected.last()));
            }
        }
    }
}
