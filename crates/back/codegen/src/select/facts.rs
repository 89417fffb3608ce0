//! A pass before selection that counts uses and finds side effects, which decide what may be folded.

use bezoar_ir::{self as ir, AttributeKind, Body, Context, Inst, Intrinsic, Op, Table};

use crate::frame::Slot;
use crate::machine::{Block, Function, Virtual};

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// Two instructions with the same epoch are in one block, with nothing between them that writes memory.
    pub epoch: u32,
    pub block: Option<Block>,
    /// The slot of an `alloca` that has a fixed place.
    pub slot: Option<Slot>,
    /// For a result of struct type, the register of its first field. The others follow.
    pub fields: Option<Virtual>,
    /// Saturates.
    pub uses: u8,
    /// Whether a use needs the value itself, and not merely an address computed from it.
    pub escapes: bool,
    /// Whether it has to be selected even if nothing asks for its value.
    pub has_effect: bool,
}

/// Also finds out whether the function makes a call that returns twice.
pub(super) fn collect(context: &Context, body: &Body, function: &mut Function) -> Table<Inst, Facts> {
    let mut facts = Table::<Inst, Facts>::filled(Facts::default(), body.inst_id_count());
    let mut epoch = 0;
    for (block, data) in function.blocks.iter().filter(|(_, data)| !data.is_edge) {
        epoch += 1;
        for inst in body.insts(data.origin) {
            let has_effect = has_effect(context, body, inst);
            function.returns_twice |= has_effect && returns_twice(context, body, inst);
            let own = &mut facts[inst];
            own.epoch = epoch;
            own.block = Some(block);
            own.has_effect = has_effect;
            epoch += u32::from(has_effect);
            let address = address_operand(context, body, inst);
            for (index, used) in body.operands(inst).iter().enumerate() {
                if let Some(used) = used.as_inst() {
                    facts[used].uses = facts[used].uses.saturating_add(1);
                    facts[used].escapes |= index != address;
                }
            }
        }
    }
    facts
}

#[inline]
fn returns_twice(context: &Context, body: &Body, inst: Inst) -> bool {
    body.as_call(context, inst).is_some_and(|call| match call.intrinsic(context) {
        None => call.has(context, AttributeKind::ReturnsTwice),
        Some(intrinsic) => intrinsic == Intrinsic::EhSjljSetjmp,
    })
}

#[inline]
fn address_operand(context: &Context, body: &Body, inst: Inst) -> usize {
    match body.op(inst) {
        Op::Load(_) | Op::GetElementPtr { .. } => 0,
        Op::Store(_) => 1,
        Op::Call(..) => match body.intrinsic(context, inst) {
            Some(Intrinsic::Prefetch | Intrinsic::MaskedLoad) => 1,
            Some(Intrinsic::MaskedStore) => 2,
            _ => usize::MAX,
        },
        _ => usize::MAX,
    }
}

#[inline]
fn has_effect(context: &Context, body: &Body, inst: ir::Inst) -> bool {
    match body.op(inst) {
        Op::Load(access) => !access.is_plain(),
        Op::Call(..) => match body.intrinsic(context, inst) {
            Some(Intrinsic::Other) => !only_gives_a_value(context, body, inst),
            intrinsic => !intrinsic.is_some_and(is_pure),
        },
        Op::Store(_) | Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg => true,
        op => op.is_terminator() || op.is_pad(),
    }
}

/// For a target's intrinsic. The fields of a struct are asked for one by one, and so cannot keep their call alive.
fn only_gives_a_value(context: &Context, body: &Body, call: Inst) -> bool {
    let callee = body.operands(call)[0].as_global().expect("an intrinsic is called directly");
    let attributes = context.function_attributes(context.function(callee).attributes);
    let has_value = body[call].ty != ir::Type::VOID && context.as_struct(body[call].ty).is_none();
    has_value && attributes.has(AttributeKind::WillReturn) && !attributes.memory().may_write()
}

/// The frequent intrinsics that make no difference unless their result is used.
fn is_pure(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Abs | Smax | Smin | Umax | Umin | Bswap | Ctlz | Cttz | Ctpop | Fshl | Fshr | Fabs | Sqrt)
        || matches!(intrinsic, SaddSat | UaddSat | SsubSat | UsubSat)
        || matches!(intrinsic, UmulHigh | SmulHigh | Assume | ExperimentalNoaliasScopeDecl | ThreadlocalAddress)
        || matches!(intrinsic, Fma | Fmuladd | SaddSat | SsubSat | UaddSat | UsubSat | VectorReduceOr)
}
