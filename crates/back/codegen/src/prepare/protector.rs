//! Stack protectors: a guard value above a function's arrays, checked on each way out.
//!
//! The Language Reference's `ssp`, `sspstrong` and `sspreq` say which functions get one, and in which order their
//! variables lie below it.

use bezoar_ir::{
    Access, Attachment, AttributeKind, Attributes, Block, Body, Builder, Context, Convention, Cursor, Inst,
    IntPredicate, Intrinsic, Op, SideTable, TailKind, Type, TypeKind, analysis::Flow,
};

use crate::frame::SlotKind;

/// The size from which an array counts as large, unless the function says otherwise.
const DEFAULT_BUFFER_SIZE: u64 = 8;
/// The metadata by which an `alloca` of a protected function tells selection where to lie.
const RANK: &[u8] = b"bezoar.rank";
/// What the metadata's number stands for.
const RANKS: [SlotKind; 4] = [SlotKind::Variable, SlotKind::AddressTaken, SlotKind::SmallArray, SlotKind::Array];

pub(super) fn run(context: &Context, body: &mut Body, attributes: &Attributes, allows_jumps: bool) {
    let is_required = attributes.has(AttributeKind::StackProtectRequired);
    let is_strong = is_required || attributes.has(AttributeKind::StackProtectStrong);
    if !(is_strong || attributes.has(AttributeKind::StackProtect)) || attributes.has(AttributeKind::Naked) {
        return;
    }
    let stated =
        attributes.string("stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
    let rules = Rules { context, is_strong, buffer_size: stated.unwrap_or(DEFAULT_BUFFER_SIZE) };
    let variables = rules.classify(body);
    let needs_guard = |&(alloca, kind): &(Inst, SlotKind)| {
        kind != SlotKind::Variable && number(context, body, alloca, b"stack-protector") != Some(0)
    };
    if is_required || variables.iter().any(needs_guard) {
        variables.into_iter().for_each(|(alloca, kind)| set_protected_kind(context, body, alloca, kind));
        insert(context, body, allows_jumps);
    }
}

/// What an `alloca` holds, if its function has a guard.
pub(crate) fn protected_kind(context: &Context, body: &Body, alloca: Inst) -> Option<SlotKind> {
    RANKS.get(number(context, body, alloca, RANK)? as usize).copied()
}

fn set_protected_kind(context: &Context, body: &mut Body, alloca: Inst, kind: SlotKind) {
    let metadata = &context.metadata;
    let rank = RANKS.partition_point(|&other| other < kind);
    let node = metadata.tuple(&[Some(metadata.constant(context.int(Type::I32, rank as i64)))]);
    body.set_attachments(alloca, &[Attachment { kind: metadata.attachment_kind(RANK, Default::default()), node }]);
}

/// The number in the instruction's metadata called `name`.
fn number(context: &Context, body: &Body, inst: Inst, name: &[u8]) -> Option<u64> {
    let metadata = &context.metadata;
    let attachment = body.attachments(inst).iter().find(|it| metadata.attachment_name(it.kind) == name)?;
    context.as_u64(metadata.as_constant(metadata.operand(attachment.node, 0)?)?)
}

struct Rules<'a> {
    context: &'a Context,
    is_strong: bool,
    buffer_size: u64,
}

impl Rules<'_> {
    /// Each `alloca`, with the danger that it poses.
    fn classify(&self, body: &Body) -> Vec<(Inst, SlotKind)> {
        let mut variables: Vec<_> = body.all_insts().filter_map(|it| Some((it, self.of_alloca(body, it)?))).collect();
        if self.is_strong && variables.iter().any(|&(_, kind)| kind == SlotKind::Variable) {
            let is_address_taken = address_taken(self.context, body);
            for (_, kind) in variables.iter_mut().filter(|(alloca, _)| is_address_taken[*alloca]) {
                *kind = SlotKind::AddressTaken.max(*kind);
            }
        }
        variables
    }

    fn of_alloca(&self, body: &Body, inst: Inst) -> Option<SlotKind> {
        let Op::Alloca { allocated, .. } = body.op(inst) else { return None };
        // Apple's `ssp` protects whole arrays of any type.
        let is_apple_array = matches!(self.context.type_kind(allocated), TypeKind::Array { .. })
            && self.context.triple.contains("-apple-");
        Some(match self.context.as_u64(body.operands(inst)[0]) {
            None => SlotKind::Array,
            Some(1) if !is_apple_array => self.of_type(allocated),
            Some(count) => self.of_array(self.context.alloc_size(allocated).saturating_mul(count)),
        })
    }

    fn of_type(&self, ty: Type) -> SlotKind {
        match self.context.type_kind(ty) {
            TypeKind::Array { element, .. } if self.is_strong || element == Type::I8 => {
                self.of_array(self.context.alloc_size(ty))
            }
            TypeKind::Array { element, .. } => self.of_type(element),
            TypeKind::Struct(structure) => {
                structure.fields().iter().map(|&field| self.of_type(field)).max().unwrap_or(SlotKind::Variable)
            }
            _ => SlotKind::Variable,
        }
    }

    fn of_array(&self, size: u64) -> SlotKind {
        match (size >= self.buffer_size, self.is_strong) {
            (true, _) => SlotKind::Array,
            (false, true) => SlotKind::SmallArray,
            (false, false) => SlotKind::Variable,
        }
    }
}

/// The `alloca`s whose addresses serve for more than loads and stores at fixed offsets within them.
fn address_taken(context: &Context, body: &Body) -> SideTable<Inst, bool> {
    /// A pointer into a variable, with the number of bytes from there to the variable's end.
    type Inner = (Inst, u64);
    let mut inner = SideTable::<Inst, Option<Inner>>::default();
    let mut is_address_taken = SideTable::<Inst, bool>::default();
    let flow = Flow::new(body);
    let insts = || flow.reverse_postorder().iter().flat_map(|&block| body.insts(block));
    for inst in insts() {
        inner[inst] = match (body.op(inst), body.operands(inst)) {
            (Op::Alloca { allocated, .. }, _) => Some((inst, context.alloc_size(allocated))),
            (Op::GetElementPtr { source }, [base, indices @ ..]) => {
                let offset = || crate::module_info::constant_steps(context, source, indices.iter().copied());
                let base = base.as_inst().and_then(|base| inner[base]);
                base.and_then(|(alloca, left)| Some((alloca, left.checked_sub(offset()? as u64)?)))
            }
            _ => None,
        };
    }
    for inst in insts() {
        for (index, operand) in body.operands(inst).iter().enumerate() {
            let Some((alloca, left)) = operand.as_inst().and_then(|pointer| inner[pointer]) else { continue };
            let is_harmless = match (body.op(inst), index) {
                (Op::Load(_), _) => context.store_size(body[inst].ty) <= left,
                (Op::Store(_), 1) => context.store_size(body.type_of(context, body.operands(inst)[0])) <= left,
                (Op::GetElementPtr { .. }, _) => inner[inst].is_some(),
                _ => matches!(body.intrinsic(context, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)),
            };
            is_address_taken[alloca] |= !is_harmless;
        }
    }
    is_address_taken
}

/// The instruction of `block` before which the frame is left for good, if there is one.
fn exit_point(context: &Context, body: &Body, block: Block, allows_jumps: bool) -> Option<Inst> {
    let last = body.terminator(block)?;
    let before = body.previous_inst(last).and_then(|inst| Some((inst, body.as_call(context, inst)?)));
    let is_leaving = |&(inst, call): &(Inst, bezoar_ir::Call<'_>)| match (body.op(inst), body.op(last)) {
        // An exception goes on to the caller by the saved registers and the return address.
        (_, Op::Unreachable) => {
            call.has(context, AttributeKind::NoReturn) && !call.has(context, AttributeKind::NoUnwind)
        }
        (Op::Call(_, TailKind::MustTail), _) => true,
        // Such a call does not touch the frame, and may become a jump.
        (Op::Call(_, TailKind::Tail), Op::Ret) if body.operands(last).iter().all(|&value| value == inst.into()) => {
            call.site.convention != Convention::C || (allows_jumps && call.intrinsic(context).is_none())
        }
        _ => false,
    };
    match before.filter(is_leaving) {
        Some((call, _)) => Some(call),
        None if body.op(last) == Op::Ret => Some(last),
        None => None,
    }
}

fn insert(context: &Context, body: &mut Body, allows_jumps: bool) {
    let exit_points: Vec<Inst> =
        body.blocks().filter_map(|block| exit_point(context, body, block, allows_jumps)).collect();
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

    for leaving in exit_points {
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
