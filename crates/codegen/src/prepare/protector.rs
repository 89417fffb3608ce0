//! Stack protectors: a guard value above a function's arrays, checked before each return.

use bezoar_ir::{
    Access, AttributeKind, Attributes, Body, Builder, Context, Convention, Cursor, Inst, IntPredicate, Intrinsic, Op,
    SideTable, TailKind, Type, TypeKind,
};

/// The smallest character array that `ssp` protects, unless the function says otherwise.
const DEFAULT_BUFFER_SIZE: u64 = 8;

pub(super) fn is_wanted(context: &Context, body: &Body, attributes: &Attributes) -> bool {
    let is_strong = attributes.has(AttributeKind::StackProtectStrong);
    if attributes.has(AttributeKind::Naked) || !(is_strong || attributes.has(AttributeKind::StackProtect)) {
        return attributes.has(AttributeKind::StackProtectRequired) && !attributes.has(AttributeKind::Naked);
    }
    let stated =
        attributes.string("stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
    let least = (!is_strong).then(|| stated.unwrap_or(DEFAULT_BUFFER_SIZE));
    let is_buffer = |inst| {
        let Op::Alloca { allocated, .. } = body.op(inst) else { return false };
        let count = context.as_u64(body.operands(inst)[0]);
        count.is_none_or(|count| count > 1 && count >= least.unwrap_or(0)) || has_array(context, allocated, least)
    };
    attributes.has(AttributeKind::StackProtectRequired)
        || body.all_insts().any(is_buffer)
        || (is_strong && takes_an_address(context, body))
}

/// Whether the type holds any array or, with `least`, one of that many characters.
fn has_array(context: &Context, ty: Type, least: Option<u64>) -> bool {
    match context.type_kind(ty) {
        TypeKind::Array { element, length } => least.is_none_or(|least| element == Type::I8 && length >= least),
        TypeKind::Struct(structure) => structure.fields().iter().any(|&field| has_array(context, field, least)),
        _ => false,
    }
}

/// Whether a pointer into a local variable is used for more than loads and stores at fixed offsets.
fn takes_an_address(context: &Context, body: &Body) -> bool {
    let mut is_local = SideTable::<Inst, bool>::default();
    body.all_insts().any(|inst| {
        let operands = body.operands(inst);
        let points_to_local = |index: usize| operands[index].as_inst().is_some_and(|pointer| is_local[pointer]);
        let is_derived = match body.op(inst) {
            Op::Alloca { .. } => true,
            Op::GetElementPtr { .. } if operands[1..].iter().all(|index| index.as_constant().is_some()) => {
                points_to_local(0)
            }
            Op::Load(_) => false,
            Op::Store(_) => return points_to_local(0),
            _ if matches!(body.intrinsic(context, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => {
                false
            }
            _ => return (0..operands.len()).any(points_to_local),
        };
        is_local[inst] = is_derived;
        false
    })
}

pub(super) fn insert(context: &Context, body: &mut Body) {
    let returns: Vec<Inst> =
        body.blocks().filter_map(|block| body.terminator(block)).filter(|&last| body.op(last) == Op::Ret).collect();
    let first = body.first_inst(body.entry()).expect("a block has a terminator");
    let align = context.abi_align(Type::PTR);
    let mut builder = Builder::before(context, body, first);
    let slot = builder.stack_slot(Type::PTR, align);
    let guard = builder.intrinsic(Intrinsic::Stackguard, Type::PTR, &[]);
    builder.intrinsic(Intrinsic::Stackprotector, Type::VOID, &[guard, slot]);

    let failure = builder.body.new_block();
    builder.body.append_block(failure);
    builder.cursor = Cursor::End(failure);
    builder.call_named("__stack_chk_fail", Type::VOID, &[]);
    builder.unreachable();

    for ret in returns {
        let is_tail_call = |&inst: &Inst| match body.op(inst) {
            Op::Call(site, TailKind::Tail) => context.call_site_data(site).convention == Convention::TAIL,
            op => matches!(op, Op::Call(_, TailKind::MustTail)),
        };
        let leaving = body.previous_inst(ret).filter(is_tail_call).unwrap_or(ret);
        let head = body.block_of(leaving);
        let mut builder = Builder::before(context, body, leaving);
        let tail = builder.body.split_block(leaving);
        builder.cursor = Cursor::End(head);
        let expected = builder.intrinsic(Intrinsic::Stackguard, Type::PTR, &[]);
        let found = builder.load(Type::PTR, slot, Access { volatile: true, ..Access::plain(align) });
        let is_intact = builder.icmp(IntPredicate::Eq, expected, found);
        builder.cond_br(is_intact, tail, failure);
    }
}
