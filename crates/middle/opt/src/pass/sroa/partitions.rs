//! Chooses where a slot is cut, and the type of each partition.

use bezoar_ir::{Context, Type};

use super::{Slice, SliceKind};

const MAX_PARTITIONS: usize = 96;
/// The widest partition that a narrower access is shifted in and out of.
const MAX_MERGED_BYTES: u64 = 16;
/// The widest vector whose lanes a narrower access inserts and extracts.
const MAX_VECTOR_BYTES: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Partition {
    pub offset: u64,
    pub size: u64,
    /// `None` for bytes that are only copied, and stay in memory.
    pub ty: Option<Type>,
}

impl Slice {
    pub(super) fn ty(&self) -> Option<Type> {
        if let SliceKind::Load(ty) | SliceKind::Store(ty) = self.kind { Some(ty) } else { None }
    }

    fn is_read(&self) -> bool {
        matches!(self.kind, SliceKind::Load(_) | SliceKind::CopyOut)
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.size
    }
}

/// Cuts at the ends of all slices, but never inside a pointer, a float or a vector. Bytes that are never read,
/// or never written, get no partition.
pub(super) fn cut(context: &Context, slices: &[Slice]) -> Option<Vec<Partition>> {
    let mut distinct: Vec<Slice> = slices.iter().copied().filter(|slice| slice.size > 0).collect();
    let key = |slice: &Slice| (slice.offset, slice.size, slice.is_read(), slice.ty().map(|ty| rank(context, ty)));
    distinct.sort_by_key(key);
    distinct.dedup_by_key(|slice| (key(slice), slice.ty()));
    if distinct.len() > 8 * MAX_PARTITIONS {
        return None;
    }
    let mut cuts: Vec<u64> = distinct.iter().flat_map(|slice| [slice.offset, slice.end()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.retain(|&cut| {
        !distinct
            .iter()
            .any(|slice| slice.ty().is_some_and(|ty| !ty.is_int()) && slice.offset < cut && cut < slice.end())
    });
    let mut partitions = Vec::new();
    for &[start, end] in cuts.array_windows() {
        let inside = || distinct.iter().filter(|slice| slice.offset < end && start < slice.end());
        if inside().any(Slice::is_read) && !inside().all(Slice::is_read) {
            partitions.push(Partition {
                offset: start,
                size: end - start,
                ty: partition_type(context, inside(), start, end)?,
            });
        }
    }
    (partitions.len() <= MAX_PARTITIONS).then_some(partitions)
}

/// A pointer keeps its provenance only as a pointer, and poison keeps to its lane only among as many lanes.
fn rank(context: &Context, ty: Type) -> (u8, u64) {
    if context.lane_type(ty).is_pointer() {
        (3, 0)
    } else if ty.is_composite() {
        (2, context.element_count(ty))
    } else {
        (u8::from(ty.is_int()), 0)
    }
}

fn partition_type<'a>(
    context: &Context,
    inside: impl Iterator<Item = &'a Slice> + Clone,
    start: u64,
    end: u64,
) -> Option<Option<Type>> {
    let size = end - start;
    let is_exact = |slice: &Slice| (slice.offset, slice.size) == (start, size);
    let best = inside.clone().filter(|slice| is_exact(slice)).filter_map(Slice::ty).max_by_key(|&ty| rank(context, ty));
    let has_values = inside.clone().any(|slice| slice.ty().is_some());
    if !has_values {
        return Some((size <= 8 && size.is_power_of_two()).then(|| Type::int(8 * size as u32)));
    }
    let is_whole = inside
        .clone()
        .all(|slice| slice.offset <= start && end <= slice.end() && (slice.ty().is_none() || is_exact(slice)));
    let is_uniform = is_whole && inside.clone().filter_map(Slice::ty).all(|ty| Some(ty) == best);
    let is_bits = |ty| has_plain_bits(context, ty);
    // A vector needs no shifts. If it is only ever seen whole, it may be of any size.
    let is_vector = best.is_some_and(|ty| ty.is_composite() && is_bits(ty));
    let is_too_wide = size > MAX_MERGED_BYTES && !(is_vector && (is_whole || size <= MAX_VECTOR_BYTES));
    match best {
        Some(ty) if is_uniform && (is_bits(ty) || inside.clone().all(|slice| slice.ty().is_some())) => Some(Some(ty)),
        _ if is_too_wide || !inside.filter_map(Slice::ty).all(|ty| ty.is_int() || is_bits(ty)) => None,
        _ => Some(Some(best.filter(|&ty| is_bits(ty)).unwrap_or(Type::int(8 * size as u32)))),
    }
}

/// Whether a value of the type is exactly the bytes that store it.
fn has_plain_bits(context: &Context, ty: Type) -> bool {
    let is_integral = |space| !context.data_layout().non_integral_address_spaces.contains(&space);
    let lane = context.lane_type(ty);
    (lane.is_int() || lane.is_float() || ty.address_space().is_some_and(is_integral))
        && context.bit_size(ty) == 8 * context.store_size(ty)
}
