//! Replaces a call with a copy of the callee's body, leaving out what the call's constant arguments make dead.

use bezoar_ir::*;

use super::aliasing::Scopes;
use super::call_analysis::CallAnalysis;
use super::debug::Locations;
use super::{InlineSite, coroutine, strict, unwind};
use crate::analysis::{FunctionRef, effects};
use crate::context::PassContext;
use crate::utility::clone::import_inst;
use crate::utility::edges;

struct Copier<'a> {
    context: &'a Context,
    source: &'a Body,
    analysis: &'a CallAnalysis<'a>,
    /// Builds before the call.
    builder: Builder<'a>,
    locations: Locations<'a>,
    scopes: Scopes<'a>,
    arguments: Vec<Value>,
    insts: Table<Inst, Option<Inst>>,
    blocks: Table<Block, Option<Block>>,
    /// The new stack slots whose lifetime is that of the call.
    slots: Vec<Value>,
    /// Those that have lifetime markers of their own.
    marked_slots: Vec<Value>,
    /// The strongest marker that a copied call may keep.
    tail: TailKind,
    /// Whether the copy returns from the caller by itself, so that its tail calls stay last.
    keeps_returns: bool,
}

/// Whether a call is promised to reuse its caller's frame.
fn is_guaranteed_tail_call(function: FunctionRef<'_>, call: Inst) -> bool {
    let body = function.body;
    let is_returned = |next| body.op(next) == Op::Ret && body.operands(next).iter().all(|&value| value == call.into());
    match body.op(call) {
        Op::Call(_, TailKind::MustTail) => true,
        Op::Call(site, TailKind::Tail) => {
            function.context.call_site_data(site).convention.guarantees_tail_calls()
                && body.next_inst(call).is_some_and(is_returned)
        }
        _ => false,
    }
}

/// Returns each copied instruction with its copy.
pub(super) fn inline(
    pass: &mut PassContext<'_>,
    site: &InlineSite<'_>,
    analysis: &CallAnalysis<'_>,
    keeps_scopes: bool,
    replacements: &mut Replacements,
) -> Vec<(Inst, Inst)> {
    let context = pass.context;
    let call = site.inst;
    let tail = if let Op::Call(_, tail) = pass.body.op(call) { tail } else { TailKind::None };
    let keeps_returns = is_guaranteed_tail_call(pass.function(), call);
    let funclet = site.call(pass).bundles().find(|&(tag, _)| context.text(tag) == b"funclet");
    let funclet = funclet.map(|(tag, operands)| (tag, operands[0]));
    let needs_constraints =
        pass.has_attribute(AttributeKind::StrictFp) && !site.attributes.has(AttributeKind::StrictFp);
    let is_in_coroutine = pass.has_attribute(AttributeKind::PresplitCoroutine);
    let landing = unwind::UnwindTarget::of(context, pass.body, call);
    let scopes = Scopes::declare(&mut Builder::before(context, pass.body, call), pass.global, site, keeps_scopes);
    let mut copier = Copier {
        context,
        source: site.body,
        analysis,
        locations: Locations::new(context, pass.global, site.callee, pass.body.location(call)),
        scopes,
        builder: Builder::before(context, pass.body, call),
        arguments: site.arguments.to_vec(),
        insts: Table::filled(None, site.body.inst_id_count()),
        blocks: Table::filled(None, site.body.block_id_count()),
        slots: Vec::new(),
        marked_slots: Vec::new(),
        tail,
        keeps_returns,
    };
    copier.copy_by_value_arguments(site);
    let saved_stack =
        site.summary.grows_stack.then(|| copier.builder.intrinsic(Intrinsic::Stacksave, copier.slot_type(), &[]));
    let order: Vec<Block> = site.summary.order().iter().copied().filter(|&block| analysis.is_reached(block)).collect();
    let (copies, result) = copier.copy_blocks(&order, call);
    copier.scopes.apply(context, copier.builder.body, site, &copier.insts);
    let Copier { mut builder, mut slots, marked_slots, .. } = copier;
    if is_in_coroutine {
        slots.extend(marked_slots);
        coroutine::end_lifetimes(context, builder.body, call, &slots);
    } else {
        slots.into_iter().for_each(|slot| _ = builder.intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]));
    }
    if let Some(saved) = saved_stack {
        builder.intrinsic(Intrinsic::Stackrestore, Type::VOID, &[saved]);
    }

    let body = &mut *pass.body;
    if needs_constraints {
        copies.iter().for_each(|&(_, copy)| strict::constrain(context, body, copy));
    }
    if let Some((tag, pad)) = funclet {
        copies.iter().for_each(|&(_, copy)| unwind::put_in_funclet(context, body, copy, tag, pad));
    }
    if let Some(landing) = landing {
        landing.redirect(context, body, copies.iter().map(|&(_, copy)| copy), replacements);
        edges::make_call(context, body, call);
    }
    body.remove_inst(call);
    replacements.insert(call, result.unwrap_or(Constant::NULL.into()));
    copies
}

impl Copier<'_> {
    fn slot_type(&self) -> Type {
        Type::pointer(self.context.data_layout().alloca_address_space)
    }

    fn copy_by_value_arguments(&mut self, site: &InlineSite<'_>) {
        let context = self.context;
        for index in 0..self.source.parameters.len() {
            let attributes = context.parameter_attributes(context.function(site.callee).attributes, index);
            let Some(ty) = attributes.ty(AttributeKind::ByVal) else { continue };
            let slot =
                self.builder.stack_slot(ty, context.preferred_align(ty).max(attributes.align().unwrap_or(Align::ONE)));
            self.start_lifetime(slot);
            let size = self.builder.int(Type::I64, context.alloc_size(ty) as i64);
            self.builder.intrinsic(
                Intrinsic::Memcpy,
                Type::VOID,
                &[slot, self.arguments[index], size, Constant::FALSE.into()],
            );
            self.arguments[index] = self.builder.cast(CastOp::AddrSpaceCast, slot, self.source.parameters[index]);
            // A tail call may not have used the argument either, so one that has to stay can.
            if !self.keeps_returns {
                self.tail = TailKind::None;
            }
        }
    }

    fn start_lifetime(&mut self, slot: Value) {
        self.builder.intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[slot]);
        self.slots.push(slot);
    }

    /// Leaves `call` just after the copy. Returns each instruction with its copy, and the result.
    fn copy_blocks(&mut self, order: &[Block], call: Inst) -> (Vec<(Inst, Inst)>, Option<Value>) {
        let source = self.source;
        self.copy_slots(order);
        let head = self.builder.body.block_of(call);
        let is_straight =
            !self.keeps_returns && order.len() == 1 && source.op(edges::terminator(source, order[0])) == Op::Ret;
        let tail = if is_straight { head } else { self.builder.body.split_block(call) };
        let mut previous = head;
        self.blocks[order[0]] = Some(head);
        for &block in &order[1..] {
            previous = self.builder.body.new_block_after(previous);
            self.builder.body.set_name(previous, source.name(block));
            self.blocks[block] = Some(previous);
        }
        let (mut copies, mut returned) = (Vec::new(), Vec::new());
        for &block in order {
            let own = self.blocks[block].expect("each reached block has a copy");
            let cursor = if is_straight { Cursor::Before(call) } else { Cursor::End(own) };
            for inst in source.insts(block) {
                let Some(copy) = self.copy_inst(inst, cursor) else { continue };
                copies.push((inst, copy));
                if source.op(inst) == Op::Ret {
                    returned.push((copy, own));
                }
            }
        }
        copies.iter().for_each(|&(original, copy)| self.complete(original, copy));
        if self.keeps_returns {
            returned.clear();
        }
        let result = self.join_returns(&returned, call, tail);
        copies.retain(|&(_, copy)| self.builder.body.parent(copy).is_some());
        (copies, result)
    }

    /// Slots of a fixed size go to the caller's entry. Without markers of their own, they live as long as the call.
    fn copy_slots(&mut self, order: &[Block]) {
        let source = self.source;
        let slots: Vec<Inst> =
            source.insts(source.entry()).filter(|&inst| effects::is_static_alloca(source, inst)).collect();
        if slots.is_empty() {
            return;
        }
        let insts = order.iter().flat_map(|&block| source.insts(block));
        let markers = insts.filter(|&inst| source.intrinsic(self.context, inst) == Some(Intrinsic::LifetimeStart));
        let marked: rustc_hash::FxHashSet<Value> = markers.map(|marker| source.operands(marker)[1]).collect();
        for slot in slots {
            let body = &mut *self.builder.body;
            let copy = import_inst(source, slot, body);
            let first = body.first_inst(body.entry()).expect("the call is in the body");
            body.insert_before(first, copy);
            body.set_location(copy, None);
            body.set_name(copy, source.name(slot));
            self.insts[slot] = Some(copy);
            // A `swifterror` slot may only be loaded, stored and passed as such.
            if marked.contains(&slot.into()) {
                self.marked_slots.push(copy.into());
            } else if !matches!(source.op(slot), Op::Alloca { swifterror: true, .. }) {
                self.start_lifetime(copy.into());
            }
        }
    }

    fn copy_inst(&mut self, inst: Inst, cursor: Cursor) -> Option<Inst> {
        let (source, body) = (self.source, &mut *self.builder.body);
        let is_dropped = self.analysis.constant(inst.into()).is_some() || self.scopes.drops(self.context, source, inst);
        if is_dropped || self.insts[inst].is_some() {
            return None;
        }
        let copy = import_inst(source, inst, body);
        match cursor {
            Cursor::Before(next) => body.insert_before(next, copy),
            Cursor::End(block) => body.append_inst(block, copy),
        }
        if let Op::Call(site, own @ (TailKind::Tail | TailKind::MustTail)) = body.op(copy) {
            let kept = match self.tail {
                TailKind::MustTail => own,
                TailKind::Tail => TailKind::Tail,
                TailKind::None | TailKind::NoTail => TailKind::None,
            };
            body[copy].op = Op::Call(site, kept);
        }
        if !source.name(inst).is_empty() {
            body.set_name(copy, source.name(inst));
        }
        self.insts[inst] = Some(copy);
        Some(copy)
    }

    fn map(&self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Parameter(index) => self.arguments[index as usize],
            ValueKind::Block(block) => self.blocks[block].map_or(value, Value::from),
            ValueKind::Inst(inst) => match (self.insts[inst], self.analysis.constant(value)) {
                (Some(copy), _) => copy.into(),
                (_, known) => known.unwrap_or_else(|| self.context.poison(self.source[inst].ty)).into(),
            },
            _ => value,
        }
    }

    /// Gives a copy its operands, metadata and debug records.
    fn complete(&mut self, original: Inst, copy: Inst) {
        let (source, block) = (self.source, self.source.block_of(original));
        let mut operands: smallvec::SmallVec<[Value; 8]> = source.operands(original).into();
        if source.op(original) == Op::Phi {
            // A branch that was folded has only one edge left, however many it had to this block.
            let mut folded = rustc_hash::FxHashSet::default();
            operands.clear();
            for (value, from) in source.incoming(original).filter(|&(_, from)| self.analysis.takes_edge(from, block)) {
                if folded.contains(&from) {
                    continue;
                }
                if self.analysis.only_successor(from).is_some() {
                    folded.insert(from);
                }
                operands.extend([value, from.into()]);
            }
        } else if source.op(original).is_terminator()
            && let Some(next) = self.analysis.only_successor(block)
        {
            self.builder.body[copy].op = Op::Br;
            self.builder.body.retain_attachments(copy, |attachment| attachment.kind == AttachmentKind::LOOP);
            operands = smallvec::smallvec![next.into()];
        }
        operands.iter_mut().for_each(|operand| *operand = self.map(*operand));
        self.builder.body.set_operands(copy, &operands);
        self.locations.restate(self.builder.body, copy);
        // The records of instructions that were not copied come first.
        let dropped = std::iter::successors(source.previous_inst(original), |&inst| source.previous_inst(inst));
        let dropped = dropped.take_while(|&inst| {
            source.has_records() && (self.insts[inst].is_none() || effects::is_static_alloca(source, inst))
        });
        let mut holders: smallvec::SmallVec<[Inst; 4]> = [original].into_iter().chain(dropped).collect();
        while let Some(holder) = holders.pop() {
            for record in source.records(holder) {
                let operands: Vec<Value> =
                    source.record_operands(record).iter().map(|&operand| self.map(operand)).collect();
                self.locations.add_record(self.builder.body, copy, source.record(record), &operands);
            }
        }
    }

    fn join_returns(&mut self, returned: &[(Inst, Block)], call: Inst, tail: Block) -> Option<Value> {
        let body = &mut *self.builder.body;
        let incoming: Vec<(Value, Block)> =
            returned.iter().filter_map(|&(ret, from)| Some((*body.operands(ret).first()?, from))).collect();
        for &(ret, from) in returned {
            if from == tail { body.remove_inst(ret) } else { edges::set_terminator(body, ret, Op::Br, &[tail.into()]) }
        }
        match (body[call].ty, &incoming[..]) {
            (Type::VOID, _) => None,
            (ty, []) => Some(self.context.poison(ty).into()),
            (_, &[(only, _)]) => Some(only),
            (ty, _) => Some(self.builder.phi(ty, &incoming).into()),
        }
    }
}
