//! What is true of a callee wherever it is called.

use bezoar_ir::analysis::Flow;
use bezoar_ir::*;

use super::obstacle::Obstacle;
use crate::utility::effects;

pub(crate) struct Summary {
    pub(super) flow: Flow,
    pub(super) size: usize,
    /// The bytes of its slots of a fixed size.
    pub(super) frame_size: u64,
    pub(super) grows_stack: bool,
    pub(super) has_funclets: bool,
    pub(super) has_pads: bool,
    pub(super) has_unique_call: bool,
    pub(super) has_guaranteed_tail_call: bool,
    /// The bits of the widest vector that one of its calls passes or returns.
    pub(super) widest_passed_vector: u64,
    /// Why its code means what it does in its own frame only.
    pub(super) tie: Option<Obstacle>,
}

impl Summary {
    pub(super) fn new(context: &Context, function: Global, body: &Body) -> Self {
        let flow = Flow::new(body);
        let insts: Vec<Inst> = flow.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect();
        let mut summary = Self {
            flow,
            size: insts.len(),
            frame_size: 0,
            grows_stack: false,
            has_funclets: false,
            has_pads: false,
            has_unique_call: false,
            has_guaranteed_tail_call: false,
            widest_passed_vector: 0,
            tie: None,
        };
        insts.into_iter().for_each(|inst| summary.note(context, function, body, inst));
        summary
    }

    /// The reachable blocks, in reverse postorder.
    pub(super) fn order(&self) -> &[Block] {
        self.flow.reverse_postorder()
    }

    fn note(&mut self, context: &Context, function: Global, body: &Body, inst: Inst) {
        match body.op(inst) {
            Op::Alloca { allocated, .. } if is_fixed_slot(body, inst) => {
                let count = context.as_u64(body.operands(inst)[0]).unwrap_or(1);
                self.frame_size = self.frame_size.saturating_add(context.alloc_size(allocated).saturating_mul(count));
            }
            Op::Alloca { .. } => self.grows_stack = true,
            Op::IndirectBr => self.tie = Some(Obstacle::ComputedGoto),
            Op::CallBr(_) if body.operands(inst).iter().any(|&operand| is_label_address(context, operand)) => {
                self.tie = Some(Obstacle::ComputedGoto)
            }
            Op::LandingPad { .. } => self.has_pads = true,
            Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => (self.has_pads, self.has_funclets) = (true, true),
            op => {
                let Some(call) = body.as_call(context, inst) else { return };
                self.has_guaranteed_tail_call |= matches!(op, Op::Call(_, TailKind::MustTail));
                self.note_call(context, function, body, &call);
            }
        }
    }

    fn note_call(&mut self, context: &Context, function: Global, body: &Body, call: &Call<'_>) {
        use Intrinsic::*;
        self.has_unique_call |= call.has(context, AttributeKind::NoDuplicate);
        match call.intrinsic(context) {
            Some(VaStart) => self.tie = Some(Obstacle::ReadsVariadicArguments),
            Some(
                intrinsic @ (Localescape
                | IcallBranchFunnel
                | ExperimentalDeoptimize
                | ExperimentalGuard
                | ExperimentalConvergenceEntry),
            ) => self.tie = Some(Obstacle::NeedsOwnFrame(intrinsic)),
            _ if effects::returns_twice(context, call) => self.tie = Some(Obstacle::CallsSetjmp),
            _ if call.callee == function.into() => self.tie = Some(Obstacle::Recursive),
            Some(_) => {}
            None => {
                let passed = call.arguments.iter().map(|&argument| body.type_of(context, argument));
                let widths = passed.chain([context.signature(call.site.ty).result]).map(|ty| vector_bits(context, ty));
                self.widest_passed_vector = widths.fold(self.widest_passed_vector, u64::max);
            }
        }
    }
}

fn is_label_address(context: &Context, value: Value) -> bool {
    value.as_constant().is_some_and(|it| matches!(context.constant_kind(it), ConstantKind::BlockAddress { .. }))
}

/// No vector in `ty` has more bits than this.
fn vector_bits(context: &Context, ty: Type) -> u64 {
    let is_flat = |fields: &[Type]| fields.iter().all(|field| !field.is_composite());
    if !ty.is_composite() || context.as_struct(ty).is_some_and(|structure| is_flat(structure.fields())) {
        return 0;
    }
    context.bit_size(ty)
}

pub(super) fn is_fixed_slot(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca { inalloca: false, .. })
        && body.block_of(inst) == body.entry()
        && body.operands(inst)[0].as_constant().is_some()
}
