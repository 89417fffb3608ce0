//! Checks that a coroutine can be split, and brings its body into the shape that the later steps count on.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::suspends::{self, Suspend, SuspendKind};
use crate::analysis::{Cfg, Dominators};
use crate::pass::coroutines::calls;
use crate::pass::coroutines::early::{self, Coroutine};
use crate::pass::coroutines::worklist::closure;
use crate::utility::{debug, edges, joins};

/// A coroutine with no unreachable block, in which each `invoke` that has a result has its normal target to itself.
pub(super) struct Shape {
    pub coroutine: Coroutine,
    pub suspends: Vec<Suspend>,
    /// The coroutine's own calls of `llvm.coro.free`, each the first in its block.
    pub frees: Vec<Inst>,
    /// Whether the frame may be elided, which takes a call of `llvm.coro.alloc`.
    pub is_elidable: bool,
    pub cfg: Cfg,
    dominators: Dominators,
    /// The blocks from which the coroutine may go on to be suspended, other than by an exception that ends it.
    pub before_suspension: FxHashSet<Block>,
    /// The blocks that may run once it has been, and that are not among those.
    pub after_suspension: FxHashSet<Block>,
}

impl Shape {
    fn new(context: &Context, body: &Body, coroutine: Coroutine, suspends: Vec<Suspend>, frees: Vec<Inst>) -> Self {
        let is_elidable = !calls::own(context, body, Intrinsic::CoroAlloc).is_empty();
        let cfg = Cfg::new(body);
        let written = || suspends.iter().filter(|suspend| suspend.kind != SuspendKind::Unwound);
        let before_suspension = closure(written().map(|it| body.block_of(it.call)), |block| cfg.predecessors(block));
        let mut after_suspension = closure(written().map(|it| it.exit), |block| cfg.successors(block));
        after_suspension.retain(|block| !before_suspension.contains(block));
        let dominators = Dominators::new(&cfg);
        Self { coroutine, suspends, frees, is_elidable, cfg, dominators, before_suspension, after_suspension }
    }

    pub fn frame(&self) -> Value {
        self.coroutine.begin.into()
    }

    /// Whether all ways to a block of the coroutine make the frame.
    pub fn has_frame(&self, block: Block) -> bool {
        self.dominates(self.coroutine.start, block)
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(above, below)
    }

    /// The type of the field that says at which suspend point the coroutine is.
    pub fn index_type(&self) -> Type {
        Type::int((usize::BITS - self.suspends.len().leading_zeros()).next_power_of_two().max(8))
    }
}

/// `None` for a coroutine that never makes a frame, which is left as an ordinary function.
pub(super) fn run(context: &Context, function: Global, body: &mut Body) -> Result<Option<Shape>> {
    refuse_unsupported(context, function, body)?;
    copy_by_value_arguments(context, function, body);
    drop_local_promises(context, body);
    let Some(coroutine) = early::prepare(context, body)? else { return without_frame(context, body) };
    // Most suspend points lead to one cleanup, and their edges are about to be copied and removed.
    joins::split_edges(context, body, |_, _| true);
    let mut suspends = suspends::isolate(context, function, body)?;
    if body.parent(coroutine.begin).is_none() {
        return without_frame(context, body);
    }
    let frees = calls::own(context, body, Intrinsic::CoroFree);
    frees.iter().rev().for_each(|&free| _ = edges::split_before(context, body, free));
    isolate_invoke_results(context, body);
    suspends.retain(|suspend| body.parent(suspend.call).is_some());
    let shape = Shape::new(context, body, coroutine, suspends, frees);
    match shape.suspends.iter().find(|suspend| !shape.has_frame(body.block_of(suspend.save))) {
        Some(early) => Err(suspends_too_early(body, early.call)),
        None => Ok(Some(shape)),
    }
}

fn suspends_too_early(body: &Body, suspend: Inst) -> Error {
    Error::new(body[suspend].position, "a coroutine can only be suspended after llvm.coro.begin")
}

fn without_frame(context: &Context, body: &mut Body) -> Result<Option<Shape>> {
    let mut values = Vec::new();
    for (call, intrinsic) in calls::all(context, body) {
        match intrinsic {
            Intrinsic::CoroSuspend => return Err(suspends_too_early(body, call)),
            Intrinsic::CoroSize => values.push((call, context.int(body[call].ty, 0).into())),
            Intrinsic::CoroAlign | Intrinsic::CoroIsInRamp => values.push((call, context.int(body[call].ty, 1).into())),
            Intrinsic::CoroEnd => body.remove_inst(call),
            _ => {}
        }
    }
    calls::replace(body, values);
    debug::repair_records(context, body);
    Ok(None)
}

fn refuse_unsupported(context: &Context, function: Global, body: &Body) -> Result<()> {
    for (call, intrinsic) in calls::all(context, body) {
        calls::refuse_other_form(body, call, intrinsic)?;
    }
    let data = &context.globals[function];
    let refuse = |what, position: Position| {
        Err(Error::unsupported(format!("a coroutine {what} is not supported")).or_at(position.or(data.position)))
    };
    if data.address_space != 0 {
        return refuse("in an address space other than 0", data.position);
    }
    if let Some(&(_, block)) = body.addressed_blocks.first() {
        return refuse("that takes the address of a label", body.block_position(block));
    }
    let is_in_place = |index| {
        let attributes = context.parameter_attributes(context.function(function).attributes, index);
        attributes.has(AttributeKind::InAlloca) || attributes.has(AttributeKind::Preallocated)
    };
    if (0..body.parameters.len()).any(is_in_place) {
        return refuse("whose arguments are built in place", data.position);
    }
    // The collector would look at the ramp's stack, and not find a root that has moved into the frame.
    if let Some(root) = body.all_insts().find(|&inst| body.intrinsic(context, inst) == Some(Intrinsic::Gcroot)) {
        return refuse("with `llvm.gcroot`", body[root].position);
    }
    match body.all_insts().find(|&inst| matches!(body.op(inst), Op::CatchSwitch { .. } | Op::CleanupPad)) {
        Some(pad) => refuse("with funclets", body[pad].position),
        None => Ok(()),
    }
}

/// A `byval` argument is gone once the ramp returns. A copy in a stack slot can move into the frame like any other.
fn copy_by_value_arguments(context: &Context, function: Global, body: &mut Body) {
    let first = body.first_inst(body.entry()).expect("a block has a terminator");
    let mut copies = Vec::new();
    for index in 0..body.parameters.len() {
        let attributes = context.parameter_attributes(context.function(function).attributes, index);
        let Some(ty) = attributes.ty(AttributeKind::ByVal) else { continue };
        let align = attributes.align().unwrap_or_else(|| context.abi_align(ty));
        let (argument, mut builder) = (Value::parameter(index as u32), Builder::before(context, body, first));
        let slot = builder.stack_slot(ty, align);
        let copy = builder.cast(CastOp::AddrSpaceCast, slot, builder.type_of(argument));
        body.map_operands(|operand| if operand == argument { copy } else { operand });
        copies.push((slot, argument, context.alloc_size(ty)));
    }
    for (slot, argument, size) in copies {
        let mut builder = Builder::before(context, body, first);
        let size = builder.int(Type::I64, size as i64);
        builder.intrinsic(Intrinsic::Memcpy, Type::VOID, &[slot, argument, size, Constant::FALSE.into()]);
    }
}

/// Drops what holds of the coroutine as a whole, but of none of the functions that it becomes: `coro_elide_safe`, and
/// the links between stores and their `#dbg_assign` records.
fn drop_local_promises(context: &Context, body: &mut Body) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        body.retain_attachments(inst, |attachment| attachment.kind != AttachmentKind::ASSIGN_ID);
        let Some(site) = body.op(inst).call_site().map(|site| context.call_site_data(site)) else { continue };
        if context.function_attributes(site.attributes).has(AttributeKind::CoroElideSafe) {
            let attributes =
                context.edit_function_attributes(site.attributes, |own| own.remove(AttributeKind::CoroElideSafe));
            body[inst].op =
                body.op(inst).with_call_site(context.call_site(CallSiteData { attributes, ..site.clone() }));
        }
    }
    debug::untrack_assignments(body);
}

/// So that there is a place to store the result, which no other way leads through.
fn isolate_invoke_results(context: &Context, body: &mut Body) {
    let cfg = Cfg::new(body);
    for &block in cfg.reverse_postorder() {
        let last = edges::terminator(body, block);
        if matches!(body.op(last), Op::Invoke(_)) && body[last].ty != Type::VOID {
            let normal = cfg.successors(block)[0];
            if cfg.predecessors(normal).len() > 1 {
                edges::split_edge(context, body, block, normal);
            }
        }
    }
}
