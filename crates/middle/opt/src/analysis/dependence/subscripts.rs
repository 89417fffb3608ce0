//! What can be known of a pair of accesses without running the loop.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use bezoar_ir::Body;

use super::accesses::{LoopAccess, LoopAccesses};
use super::obstacle::Obstacle;
use crate::analysis::CanonicalLoop;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::evolution::ScalarEvolution;

/// No more iterations than this ever run at once. Dependences over a longer distance are not looked for.
pub const MAX_WIDTH: u32 = 1024;

/// How two accesses may come to touch the same bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relation {
    /// They do when the earlier one is so many iterations ahead of the later. A positive distance is backward.
    Distances(RangeInclusive<i64>),
    /// They stay the same number of bytes apart, which is known before the loop.
    SameStride,
    /// Each stays within a range that is known before the loop.
    Bounded,
    Unknown(Obstacle),
}

/// By the indices of the earlier and the later access. Pairs that are independent are left out.
pub fn relations(
    evolution: &ScalarEvolution<'_>,
    aliases: &AliasAnalysis,
    body: &Body,
    loop_: &CanonicalLoop<'_>,
    accesses: &LoopAccesses,
) -> BTreeMap<[usize; 2], Relation> {
    let function = evolution.function(body);
    let mut relations = BTreeMap::new();
    if !accesses.all.iter().any(|access| access.is_store) {
        return relations;
    }
    let last_iteration = evolution.constant_max_backedge_count(body, loop_.id).unwrap_or(u64::MAX);
    let reach = last_iteration.min((MAX_WIDTH - 1).into()) as i64;
    let may_alias = |first: &LoopAccess, second: &LoopAccess| {
        aliases.may_ever_overlap(function, &first.location, &second.location, loop_.blocks)
    };
    let is_unwritten = |access: &LoopAccess| !access.is_store && access.location.is_invariant;
    for (second, later) in accesses.all.iter().enumerate() {
        for (first, earlier) in accesses.all[..second].iter().enumerate() {
            let relation = match earlier.stride.bytes() {
                _ if !(earlier.is_store || later.is_store) || is_unwritten(earlier) || is_unwritten(later) => None,
                Some(stride) if earlier.group == later.group => {
                    distances(stride, later.offset - earlier.offset, [earlier.size, later.size], reach)
                        .map(Relation::Distances)
                }
                _ if may_alias(earlier, later) => across_groups(evolution, earlier, later),
                _ => None,
            };
            relations.extend(relation.map(|relation| ([first, second], relation)));
        }
    }
    relations
}

/// The ZIV and strong SIV tests. In any one iteration, the later access starts `gap` bytes after the earlier. Returns
/// the distances, of at most `reach` iterations either way, at which they overlap.
fn distances(stride: i64, gap: i64, [earlier_size, later_size]: [u32; 2], reach: i64) -> Option<RangeInclusive<i64>> {
    // They overlap if the earlier one has moved by this many bytes.
    let (low, high) = (gap - i64::from(earlier_size) + 1, gap + i64::from(later_size) - 1);
    let (low, high) = if stride < 0 { (-high, -low) } else { (low, high) };
    let (least, most) = match stride.abs() {
        _ if earlier_size == 0 || later_size == 0 => return None,
        0 if (low..=high).contains(&0) => (-reach, reach),
        0 => return None,
        pace => (-(-low).div_euclid(pace), high.div_euclid(pace)),
    };
    Some(least.max(-reach)..=most.min(reach)).filter(|distances| !distances.is_empty())
}

/// Also for two accesses of one group whose stride is symbolic.
fn across_groups(evolution: &ScalarEvolution<'_>, earlier: &LoopAccess, later: &LoopAccess) -> Option<Relation> {
    let (Some(first), Some(second)) = (earlier.start, later.start) else {
        return Some(Relation::Unknown(Obstacle::UnknownAddress));
    };
    if evolution.type_of(first) != evolution.type_of(second) || evolution.address(first).is_none() {
        return Some(Relation::Unknown(Obstacle::IncomparableAddresses));
    }
    let (strides, sizes) = (earlier.stride.bytes().zip(later.stride.bytes()), [earlier.size, later.size]);
    match (evolution.constant_difference(second, first), strides) {
        (_, Some((one, other))) if one == other => Some(Relation::SameStride),
        (Some(gap), Some((one, other))) if never_meet([one, other], gap, sizes) => None,
        // Their ranges would overlap whatever the count.
        (Some(gap), _)
            if earlier.group == later.group || (1 - i64::from(later.size)..earlier.size.into()).contains(&gap) =>
        {
            Some(Relation::Unknown(Obstacle::UnknownDistance))
        }
        _ => Some(Relation::Bounded),
    }
}

/// The GCD test, for strides that are not both zero. Only the powers of two count, as wrapping upsets other remainders.
fn never_meet(strides: [i64; 2], gap: i64, [earlier_size, later_size]: [u32; 2]) -> bool {
    let period = 1 << (strides[0] | strides[1]).trailing_zeros();
    let phase = gap.rem_euclid(period);
    phase >= earlier_size.into() && phase + i64::from(later_size) <= period
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(earlier: i64, later: i64, sizes: [u32; 2]) -> bool {
        (0..i64::from(sizes[0])).any(|byte| (later..later + i64::from(sizes[1])).contains(&(earlier + byte)))
    }

    fn cases() -> impl Iterator<Item = (i64, i64, [u32; 2])> {
        let sizes = [[1, 1], [4, 4], [1, 4], [8, 2], [3, 3], [0, 4]];
        (-9..=9).flat_map(move |stride| (-30..=30).flat_map(move |gap| sizes.map(|sizes| (stride, gap, sizes))))
    }

    #[test]
    fn distances_are_those_at_which_bytes_meet() {
        for (stride, gap, sizes) in cases() {
            let expected: Vec<i64> = (-6..=6).filter(|distance| overlap(distance * stride, gap, sizes)).collect();
            let found: Vec<i64> = distances(stride, gap, sizes, 6).into_iter().flatten().collect();
            assert_eq!(found, expected, "stride {stride}, gap {gap}, sizes {sizes:?}");
        }
    }

    #[test]
    fn the_gcd_test_misses_no_meeting() {
        let independent: Vec<_> =
            cases().filter(|&(stride, gap, sizes)| never_meet([stride, 16], gap, sizes)).collect();
        assert!(independent.contains(&(8, 4, [4, 4])));
        for (stride, gap, sizes) in independent {
            let meet = (0..32).any(|i| (0..32).any(|j| overlap(i * stride, gap + j * 16, sizes)));
            assert!(!meet, "stride {stride}, gap {gap}, sizes {sizes:?}");
        }
    }
}
