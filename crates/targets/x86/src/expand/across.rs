//! The AVX intrinsics that move data across the halves of a vector, expanded into target-independent operations.

use bezoar_ir::{IntPredicate, Intrinsic, Op, Type};
use bezoar_legalise::{Expander, Term};

/// `name` is what follows `llvm.x86.`. Gives up on a declaration with other types than the intrinsic's.
pub fn call<'e>(expander: &'e Expander<'e>, name: &str, ty: Type, arguments: &[Term<'e>]) -> Option<Term<'e>> {
    let context = expander.context();
    let is_vector = |term: Term<'e>| context.as_vector(term.ty).is_some() && matches!(term.width(), 32 | 64);
    let is_like = |first: Term<'e>, second: Term<'e>| {
        is_vector(first) && is_vector(second) && first.lane_count() == second.lane_count()
    };
    let is_negative = |mask: Term<'e>| mask.bits().compare(IntPredicate::Slt, 0);
    let mut parts = name.split('.');
    Some(match (parts.next()?, parts.next()?, arguments) {
        ("avx2", "permd" | "permps", &[table, indices]) if table.ty == ty && is_like(table, indices) => {
            let pick =
                |index: Term<'e>| expander.emit(Op::ExtractElement, table.lane_type(), &[table, index.bits() & 7]);
            expander.vector_of(ty, &expander.lanes(indices).into_iter().map(pick).collect::<Vec<_>>())
        }
        ("avx" | "avx2", "maskload", &[pointer, mask])
            if pointer.ty == Type::PTR && ty.is_composite() && is_like(mask, expander.zero(ty)) =>
        {
            expander.emit(Intrinsic::MaskedLoad, ty, &[pointer, is_negative(mask), expander.zero(ty)])
        }
        ("avx" | "avx2", "maskstore", &[pointer, mask, value])
            if pointer.ty == Type::PTR && ty == Type::VOID && is_like(mask, value) =>
        {
            expander.emit(Intrinsic::MaskedStore, ty, &[value, pointer, is_negative(mask)])
        }
        ("avx2", "gather", &[others, base, indices, mask, scale])
            if others.ty == ty && base.ty == Type::PTR && is_vector(indices) && is_like(others, mask) =>
        {
            // With fewer indices than lanes, the rest are cleared.
            let (used, scale) = (others.lane_count().min(indices.lane_count()), scale.as_u64()?);
            let address = |lane| base.advance(indices.lane(lane % used).bits().resize(64, true) * scale);
            let addresses: Vec<_> = (0..others.lane_count()).map(address).collect();
            let cleared = |vector: Term<'e>| {
                vector.shuffle(
                    expander.zero(vector.ty),
                    (0..vector.lane_count()).map(|lane| if lane < used { lane } else { vector.lane_count() }),
                )
            };
            let addresses = expander.vector_of(context.vector_type(Type::PTR, others.lane_count()), &addresses);
            expander.emit(Intrinsic::MaskedGather, ty, &[addresses, is_negative(cleared(mask)), cleared(others)])
        }
        ("fma", "vfmaddsub", &[left, right, addend])
            if [left.ty, right.ty, addend.ty] == [ty; 3] && is_vector(left) && left.lane_type().is_float() =>
        {
            let (count, negated) = (addend.lane_count(), expander.emit(Op::FNeg, ty, &[addend]));
            left.apply(Intrinsic::Fma, [right, negated.shuffle(addend, (0..count).map(|lane| lane + lane % 2 * count))])
        }
        _ => return None,
    })
}
