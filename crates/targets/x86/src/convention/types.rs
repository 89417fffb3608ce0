//! How vectors cross calls. The psABI knows only those that fill a register; for the rest we do what LLVM does.

use bezoar_ir::{Context, Type, VectorType};

use crate::Features;

enum Passing {
    /// With its lanes as they are.
    Packed,
    /// With its lanes widened to this many bits, so that they fill a register.
    Promoted(u32),
    /// Each lane as if it were an argument of its own. A lane of several words takes a power of two of them.
    Lanes,
}

fn passing(context: &Context, features: Features, VectorType { element, lanes, .. }: VectorType) -> Passing {
    let widest = u64::from(features.vector_bits());
    let (width, rounded) = (context.bit_size(element), u64::from(lanes).next_power_of_two());
    let (is_lane, bits) = (matches!(width, 8 | 16 | 32 | 64), width * rounded);
    if matches!(element, Type::HALF | Type::BFLOAT) && bits < 128 {
        return Passing::Packed;
    }
    if lanes == 1 {
        return Passing::Lanes;
    }
    // This one goes by whether a mask register holds it, and may then take two vector registers.
    if (element, lanes) == (Type::I1, 64) {
        return if features.contains(Features::AVX512BW) { Passing::Promoted(8) } else { Passing::Lanes };
    }
    if is_lane {
        let is_packed = lanes.is_power_of_two() || (128..=widest).contains(&bits);
        return if is_packed { Passing::Packed } else { Passing::Lanes };
    }
    let mut promoted = [128, 256, 512].into_iter().take_while(|&bits| bits <= widest).map(|bits| bits / rounded);
    match promoted.find(|&promoted| (width.max(8)..=64).contains(&promoted)) {
        Some(promoted) if lanes.is_power_of_two() => Passing::Promoted(promoted as u32),
        _ => Passing::Lanes,
    }
}

/// The type as which a vector is passed.
pub fn passed_as(context: &Context, features: Features, ty: Type) -> Type {
    let Some(vector) = context.as_vector(ty).filter(|vector| !vector.scalable) else { return ty };
    match passing(context, features, vector) {
        // Only as a longer vector does one lane get a vector's place.
        Passing::Packed if vector.lanes == 1 => context.vector_type(vector.element, 2),
        Passing::Packed => ty,
        Passing::Promoted(width) => context.vector_type(Type::int(width), vector.lanes),
        Passing::Lanes => {
            let lane = match vector.element.int_width() {
                Some(width @ 129..) => Type::int(width.next_power_of_two()),
                _ => vector.element,
            };
            context.array_type(lane, vector.lanes.into())
        }
    }
}
