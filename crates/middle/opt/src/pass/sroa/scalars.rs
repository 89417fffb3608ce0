//! Treats the memory that stays as promoted memory is treated: a copy that fits a register becomes a load and a store,
//! and bytes that were never initialised are not stored.

use bezoar_ir::*;

use crate::utility::aliasing;
use crate::utility::transfer::AlignedPointer;

/// Says whether anything changed.
pub(super) fn simplify(context: &Context, body: &mut Body) -> bool {
    let is_wanted = |&inst: &Inst| match body.op(inst) {
        Op::Store(access) => access.is_plain() && context.is_undef_or_poison(body.operands(inst)[0]),
        Op::Call(..) => scalar_type(context, body, inst).is_some(),
        _ => false,
    };
    let found: Vec<Inst> = body.all_insts().filter(is_wanted).collect();
    for &inst in &found {
        if let Some(ty) = scalar_type(context, body, inst) {
            let [to, from] = [0, 1].map(|index| AlignedPointer::argument(context, body, inst, index));
            let mut builder = Builder::before(context, body, inst);
            let load = builder.inst(Op::Load(Access::plain(from.align)), ty, &[from.pointer]);
            let store = builder.store(load.into(), to.pointer, Access::plain(to.align));
            for access in [load, store] {
                aliasing::inherit_part(context, body, access, inst, 0..context.store_size(ty));
            }
        }
        body.remove_inst(inst);
    }
    !found.is_empty()
}

/// The integer that can carry all that a call copies.
#[inline]
fn scalar_type(context: &Context, body: &Body, inst: Inst) -> Option<Type> {
    let &[_, _, _, size, volatile] = body.operands(inst) else { return None };
    if !matches!(body.intrinsic(context, inst)?, Intrinsic::Memcpy | Intrinsic::Memmove) {
        return None;
    }
    let size = context.as_u64(size).filter(|&size| size <= 8 && size.is_power_of_two())?;
    // An integer would hide a pointer from a collector.
    let is_plain = context.is_zero(volatile) && context.data_layout().non_integral_address_spaces.is_empty();
    is_plain.then(|| Type::int(8 * size as u32))
}
