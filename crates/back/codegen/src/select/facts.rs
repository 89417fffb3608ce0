//! A pass before selection that counts uses and finds side effects, which decide what may be folded.

use std::ops::Range;

use bezoar_ir::{self as ir, AttributeKind, BinaryOp, Body, Context, Inst, Intrinsic, Op, Table};

use crate::frame::Slot;
use crate::machine::{Block, Function, Virtual};

/// The most uses of a sum that each may compute it again.
const MAX_RECOMPUTED_USES: u8 = 3;
/// A block of memory of up to this many bytes is likely to be copied or filled by a row of moves.
const MAX_UNROLLED_BYTES: u64 = 128;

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
    /// Whether a `getelementptr` takes it as an index.
    is_index: bool,
    /// Whether a use would take more code if it had to add an offset to a register to get the value.
    is_needed_whole: bool,
    pub is_cheap_offset: bool,
    /// Whether it has to be selected even if nothing asks for its value.
    pub has_effect: bool,
}

/// Also finds out whether the function makes a call that returns twice.
pub(super) fn collect(context: &Context, body: &Body, function: &mut Function, optimise: bool) -> Table<Inst, Facts> {
    let mut facts = Table::<Inst, Facts>::filled(Facts::default(), body.inst_id_count());
    let mut epoch = 0;
    let mut offsets = Vec::new();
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
            if optimise && is_offset(body, inst) {
                offsets.push(inst);
            }
            note_uses(context, body, inst, &mut facts);
        }
    }
    for inst in offsets {
        facts[inst].is_cheap_offset = is_cheap_offset(body, inst, &facts);
    }
    facts
}

#[inline]
fn note_uses(context: &Context, body: &Body, user: Inst, facts: &mut Table<Inst, Facts>) {
    let (op, block, addresses) = (body.op(user), facts[user].block, address_operands(context, body, user));
    for (index, used) in body.operands(user).iter().enumerate() {
        let Some(used) = used.as_inst() else { continue };
        let used = &mut facts[used];
        used.uses = used.uses.saturating_add(1);
        used.escapes |= !addresses.contains(&index);
        match op {
            Op::GetElementPtr { .. } => used.is_index |= index > 0,
            Op::Load(_) | Op::Store(_) | Op::Call(..) | Op::Invoke(_) => {}
            // A value from a later block comes round a loop.
            Op::Phi => {
                used.is_needed_whole |= used.block.is_none() || used.block == block || body[user].ty.is_pointer()
            }
            _ => used.is_needed_whole = true,
        }
    }
}

/// Whether it adds a constant to a pointer or to a word, which is no constant.
#[inline]
fn is_offset(body: &Body, inst: Inst) -> bool {
    let is_sum = match body.op(inst) {
        Op::GetElementPtr { .. } => body[inst].ty.is_pointer(),
        Op::Binary(BinaryOp::Add) => body[inst].ty == ir::Type::I64,
        _ => false,
    };
    is_sum && body.operands(inst).iter().enumerate().all(|(index, it)| it.as_constant().is_some() == (index > 0))
}

fn is_cheap_offset(body: &Body, inst: Inst, facts: &Table<Inst, Facts>) -> bool {
    let own = &facts[inst];
    match body.operands(inst)[0].as_inst() {
        // Each link of a chain would compute all those before it.
        Some(base) if is_offset(body, base) => false,
        Some(base) if matches!(body.op(base), Op::Alloca { .. }) => true,
        _ if own.is_needed_whole => false,
        _ if body[inst].ty.is_pointer() => true,
        _ => own.is_index && own.uses <= MAX_RECOMPUTED_USES,
    }
}

#[inline]
fn returns_twice(context: &Context, body: &Body, inst: Inst) -> bool {
    body.as_call(context, inst).is_some_and(|call| match call.intrinsic(context) {
        None => call.has(context, AttributeKind::ReturnsTwice),
        Some(intrinsic) => intrinsic == Intrinsic::EhSjljSetjmp,
    })
}

#[inline]
fn address_operands(context: &Context, body: &Body, inst: Inst) -> Range<usize> {
    let is_short = || context.as_u64(body.operands(inst)[3]).is_some_and(|size| size <= MAX_UNROLLED_BYTES);
    match body.op(inst) {
        Op::Load(_) | Op::GetElementPtr { .. } => 0..1,
        Op::Store(_) => 1..2,
        Op::Call(..) => match body.intrinsic(context, inst) {
            Some(Intrinsic::Prefetch | Intrinsic::MaskedLoad) => 1..2,
            Some(Intrinsic::MaskedStore) => 2..3,
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) if is_short() => 1..3,
            _ => 0..0,
        },
        _ => 0..0,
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
    let site = context.call_site_data(body.op(call).call_site().expect("it is a call"));
    let only_reads = |list| {
        let attributes = context.function_attributes(list);
        attributes.has(AttributeKind::WillReturn) && !attributes.memory().may_write()
    };
    let has_value = body[call].ty != ir::Type::VOID && context.as_struct(body[call].ty).is_none();
    has_value && (only_reads(context.function(callee).attributes) || only_reads(site.attributes))
}

/// The frequent intrinsics that make no difference unless their result is used.
fn is_pure(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Abs | Smax | Smin | Umax | Umin | Bswap | Ctlz | Cttz | Ctpop | Fshl | Fshr | Fabs | Sqrt)
        || matches!(intrinsic, SaddSat | UaddSat | SsubSat | UsubSat)
        || matches!(intrinsic, UmulHigh | SmulHigh | Assume | ExperimentalNoaliasScopeDecl | ThreadlocalAddress)
        || matches!(intrinsic, Fma | Fmuladd | SaddSat | SsubSat | UaddSat | UsubSat | VectorReduceOr)
}
