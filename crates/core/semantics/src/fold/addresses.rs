//! Folds comparisons and casts of addresses, as far as they are known before linking.

use bezoar_ir::{
    AttachmentKind, CastOp, Constant, ConstantKind, Context, Expression, Flags, GlobalData, GlobalKind, Int,
    IntPredicate, Linkage, Op, Type, UnnamedAddress,
};

use super::relocatable::{Relocatable, reduce, relocatable};
use crate::Bits;

pub fn fold(context: &Context, op: Op, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match (op, operands) {
        (Op::ICmp(predicate), &[left, right]) => {
            compare(context, predicate, relocatable(context, left)?, relocatable(context, right)?).map(Constant::from)
        }
        (Op::Cast(CastOp::IntToPtr | CastOp::PtrToInt), &[inner]) if round_trips(context, ty, inner).is_some() => {
            round_trips(context, ty, inner)
        }
        (Op::Cast(CastOp::ZExt), &[operand]) => {
            let ConstantKind::Expression(cast) = context.constant_kind(operand) else { return None };
            let whole =
                context.constant_type(operand) == context.pointer_int_type(context.constant_type(cast.operands[0]));
            let wider = || super::expression(context, ty, Expression { flags: flags - Flags::NNEG, ..cast.clone() });
            (cast.op == Op::Cast(CastOp::PtrToInt) && whole).then(wider)
        }
        _ if ty.is_int() => Some(context.big_int(reduce(context, op, ty, operands)?.into_number()?)),
        _ => None,
    }
}

/// The integer that `ptrtoint` gets back from `inttoptr`, if that lost nothing.
fn round_trips(context: &Context, ty: Type, inner: Constant) -> Option<Constant> {
    let ConstantKind::Expression(cast) = context.constant_kind(inner) else { return None };
    let lossless = context.bit_size(ty) <= context.bit_size(context.constant_type(inner));
    let original = cast.operands[0];
    (cast.op == Op::Cast(CastOp::IntToPtr) && context.constant_type(original) == ty && lossless).then_some(original)
}

/// An address in or just past a function or variable whose place nothing can change.
struct Inside<'a> {
    global: &'a GlobalData,
    at_end: bool,
}

fn inside<'a>(context: &'a Context, address: &Relocatable) -> Option<Inside<'a>> {
    let global = &context.globals[address.plus?.as_global()?];
    let size = match global.kind {
        GlobalKind::Function(_) => 1,
        GlobalKind::Variable(_) => context.alloc_size(global.ty),
        _ => return None,
    };
    let offset = address.offset.to_u64().filter(|&offset| offset <= size && address.minus.is_none())?;
    let whole = address.offset.width() == context.data_layout().pointer(global.address_space).width;
    let may_be_anywhere =
        global.linkage == Linkage::ExternWeak || global.attachment(AttachmentKind::ABSOLUTE_SYMBOL).is_some();
    (whole && !may_be_anywhere).then_some(Inside { global, at_end: offset == size })
}

fn compare(context: &Context, predicate: IntPredicate, left: Relocatable, right: Relocatable) -> Option<bool> {
    let holds = |left: &Int, right: &Int| Some(left.compare(predicate, right).bit(0));
    let (first, second) = (inside(context, &left), inside(context, &right));
    if (left.plus, left.minus) == (right.plus, right.minus) {
        let ordered = !predicate.is_signed() && first.is_some() && second.is_some();
        let known = predicate.is_equality() || ordered || left.offset == right.offset;
        return if known { holds(&left.offset, &right.offset) } else { None };
    }
    let (zero, one) = (Int::zero(2), Int::new(2, 1));
    let is_null = |address: Relocatable| !predicate.is_signed() && address.into_number().is_some_and(|it| it.is_zero());
    let is_unique = |Inside { global, at_end }: Inside<'_>| {
        !at_end && !global.linkage.is_interposable() && global.unnamed_address != Some(UnnamedAddress::Global)
    };
    match (first, second) {
        (Some(first), None) if first.global.address_space == 0 && is_null(right) => holds(&one, &zero),
        (None, Some(second)) if second.global.address_space == 0 && is_null(left) => holds(&zero, &one),
        (Some(first), Some(second)) if predicate.is_equality() => {
            if is_unique(first) && is_unique(second) {
                holds(&zero, &one)
            } else {
                None
            }
        }
        _ => None,
    }
}
