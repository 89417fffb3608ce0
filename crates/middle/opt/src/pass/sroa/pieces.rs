//! Where a slot is cut, and the type of each piece.

use bezoar_ir::{Context, Type};

use super::{Kind, Usage};

const MAX_PIECES: usize = 96;
/// The widest piece that a narrower access is shifted in and out of.
const MAX_MERGED_BYTES: u64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub size: u64,
    /// `None` for bytes that are only copied, and stay in memory.
    pub ty: Option<Type>,
}

impl Usage {
    pub(super) fn ty(&self) -> Option<Type> {
        if let Kind::Load(ty) | Kind::Store(ty) = self.kind { Some(ty) } else { None }
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.size
    }
}

/// Cuts at the ends of all usages, but never inside a pointer, a float or a vector. Bytes that nothing reads get no piece.
pub(super) fn cut(context: &Context, usages: &[Usage]) -> Option<Vec<Piece>> {
    let mut shapes: Vec<Usage> = usages.iter().copied().filter(|usage| usage.size > 0).collect();
    let key = |usage: &Usage| {
        (
            usage.offset,
            usage.size,
            matches!(usage.kind, Kind::Load(_) | Kind::CopyOut),
            usage.ty().map(|ty| rank(context, ty)),
        )
    };
    shapes.sort_by_key(key);
    shapes.dedup_by_key(|usage| (key(usage), usage.ty()));
    if shapes.len() > 8 * MAX_PIECES {
        return None;
    }
    let mut cuts: Vec<u64> = shapes.iter().flat_map(|usage| [usage.offset, usage.end()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts.retain(|&cut| {
        !shapes.iter().any(|usage| usage.ty().is_some_and(|ty| !ty.is_int()) && usage.offset < cut && cut < usage.end())
    });
    let mut pieces = Vec::new();
    for &[start, end] in cuts.array_windows() {
        let inside = || shapes.iter().filter(|usage| usage.offset < end && start < usage.end());
        if inside().any(|usage| matches!(usage.kind, Kind::Load(_) | Kind::CopyOut)) {
            pieces.push(Piece { offset: start, size: end - start, ty: piece_type(context, inside(), start, end)? });
        }
    }
    (pieces.len() <= MAX_PIECES).then_some(pieces)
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

fn piece_type<'a>(
    context: &Context,
    inside: impl Iterator<Item = &'a Usage> + Clone,
    start: u64,
    end: u64,
) -> Option<Option<Type>> {
    let size = end - start;
    let is_exact = |usage: &Usage| (usage.offset, usage.size) == (start, size);
    let best = inside.clone().filter(|usage| is_exact(usage)).filter_map(Usage::ty).max_by_key(|&ty| rank(context, ty));
    let has_values = inside.clone().any(|usage| usage.ty().is_some());
    if !has_values {
        return Some((size <= 8 && size.is_power_of_two()).then(|| Type::int(8 * size as u32)));
    }
    let is_whole = inside
        .clone()
        .all(|usage| usage.offset <= start && end <= usage.end() && (usage.ty().is_none() || is_exact(usage)));
    let is_uniform = is_whole && inside.clone().filter_map(Usage::ty).all(|ty| Some(ty) == best);
    let is_bits = |ty| has_plain_bits(context, ty);
    // A vector that is only ever seen whole needs no shifts, however wide it is.
    let is_too_wide = size > MAX_MERGED_BYTES && !(is_whole && best.is_some_and(|ty| ty.is_composite() && is_bits(ty)));
    match best {
        Some(ty) if is_uniform && (is_bits(ty) || inside.clone().all(|usage| usage.ty().is_some())) => Some(Some(ty)),
        _ if is_too_wide || !inside.filter_map(Usage::ty).all(|ty| ty.is_int() || is_bits(ty)) => None,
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
