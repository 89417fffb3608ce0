//! The walk over a body: takes its instructions through the expander in reverse postorder.
//!
//! From a block's first illegal instruction on, the rest are taken out and appended again one by one. An expansion can
//! therefore split the block at no cost. At the end, phis get their new predecessors and the pieces of their values.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{Block, Error, Global, Id, Inst, Replacements, Result, SideTable, TailKind, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Legalised;
use crate::calls::Signature;
use crate::control::Merge;
use crate::prelude::*;

struct Walk<'e> {
    expander: &'e Expander<'e>,
    flow: Flow,
    signature: Signature,
    /// Where the result goes, if that is memory.
    result_pointer: Option<Term<'e>>,
    replacements: Replacements,
    /// The phis that are not legal.
    merges: Vec<(Inst, Merge<'e>)>,
    /// For a block that has become several, the last of them.
    ends: SideTable<Block, Option<Block>>,
    /// Which instructions have a use; filled when that is first asked.
    used: SideTable<Inst, bool>,
}

pub(crate) fn rewrite<'e>(expander: &'e Expander<'e>, function: Global) -> Result<Legalised> {
    let position = expander.context().globals[function].position;
    let signature = expander.on_behalf_of(position, None, || Signature::of_function(&expander.legality, function))?;
    let (replacements, merges, ends, used) = Default::default();
    let flow = Flow::new(&expander.body());
    let mut walk = Walk { expander, flow, signature, result_pointer: None, replacements, merges, ends, used };
    if !expander.legality.accepts_signature(expander.context().globals[function].ty, walk.signature.convention) {
        walk.receive_parameters();
    }
    for index in 0..walk.flow.reverse_postorder().len() {
        walk.block(walk.flow.reverse_postorder()[index])?;
    }
    walk.finish()
}

impl<'e> Walk<'e> {
    fn receive_parameters(&mut self) {
        let expander = self.expander;
        let lowered = expander.context().signature(self.signature.lowered.ty).parameters.to_vec();
        let mut body = expander.body_mut();
        let originals = std::mem::replace(&mut body.parameters, lowered);
        let placeholders: Vec<Inst> = originals.iter().map(|&ty| body.new_inst(Op::Freeze, ty, &[])).collect();
        body.map_operands(|value| value.as_parameter().map_or(value, |index| placeholders[index as usize].into()));
        let entry = body.entry();
        let insts: Vec<Inst> = body.insts(entry).collect();
        insts.iter().for_each(|&inst| body.unlink(inst));
        drop(body);

        let mut pieces = (0..).map(|index| expander.term(Value::parameter(index)));
        self.result_pointer = if self.signature.returns_through_memory { pieces.next() } else { None };
        for (placeholder, ty) in placeholders.into_iter().zip(originals) {
            self.replacements.insert(placeholder, expander.received(ty, &mut pieces).value);
        }
        insts.iter().for_each(|&inst| expander.body_mut().append_inst(entry, inst));
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let mut next = self.expander.body().first_inst(block);
        while let Some(inst) = next {
            next = self.expander.body().next_inst(inst);
            if self.accepts(inst) {
                continue;
            } else if self.expander.body().op(inst) != Op::Phi {
                return self.rest_of_block(block, inst);
            }
            let ty = self.expander.body()[inst].ty;
            let merge =
                self.on_behalf_of(inst, || self.expander.legality.check_type(ty).map(|()| self.merge(block, inst)))?;
            let whole = if merge.term.ty == ty { merge.term } else { self.expander.whole(ty, &[merge.term]) };
            self.replacements.insert(inst, whole.value);
            self.merges.push((inst, merge));
        }
        Ok(())
    }

    /// A mask passes through a phi as lanes as wide as those that were compared to give it.
    fn merge(&self, block: Block, phi: Inst) -> Merge<'e> {
        let (expander, term) = (self.expander, self.expander.term(phi));
        let is_mask = matches!(term.shape(), Shape::Mask(_));
        let width = if is_mask { expander.compared_width(term) } else { None };
        expander.merge(block, width.map_or(term.ty, |width| term.with_width(width)))
    }

    /// Brings the operands of `inst` up to date, and says whether it can stay.
    #[inline]
    fn accepts(&mut self, inst: Inst) -> bool {
        let (legality, mut body) = (&self.expander.legality, self.expander.body_mut());
        self.replacements.apply_to(&mut body, inst);
        match body.op(inst) {
            // Its fields may be needed on the edge itself.
            Op::Invoke(_) if !legality.is_legal(body[inst].ty) => false,
            Op::Ret if self.result_pointer.is_some() => false,
            _ => legality.accepts_inst(&body, inst),
        }
    }

    fn rest_of_block(&mut self, block: Block, first: Inst) -> Result<()> {
        let expander = self.expander;
        let rest: Vec<Inst> = std::iter::successors(Some(first), |&inst| expander.body().next_inst(inst)).collect();
        rest.iter().for_each(|&inst| expander.body_mut().unlink(inst));
        expander.block.set(block);
        for (index, &inst) in rest.iter().enumerate() {
            if self.accepts(inst) || self.accepts_once_simple(inst)? {
                self.keep(block, inst);
                continue;
            }
            let next = rest.get(index + 1).copied();
            self.replace(inst, next)?;
            let mut body = expander.body_mut();
            let terminator = body.terminator(expander.block.get());
            if let Some(follower) = terminator.or(next) {
                body.move_records(inst, follower);
            }
            if terminator.is_some() {
                break;
            }
        }
        if expander.block.get() != block {
            self.ends[block] = Some(expander.block.get());
        }
        Ok(())
    }

    fn keep(&self, block: Block, inst: Inst) {
        let mut body = self.expander.body_mut();
        let is_fixed = matches!(body.op(inst), Op::Alloca { .. }) && body.operands(inst)[0].as_constant().is_some();
        // Only in the entry block does it get a fixed stack slot.
        if is_fixed
            && block == body.entry()
            && let Some(terminator) = body.terminator(block)
        {
            body.insert_before(terminator, inst);
        } else {
            body.append_inst(self.expander.block.get(), inst);
        }
    }

    fn accepts_once_simple(&mut self, inst: Inst) -> Result<bool> {
        let expander = self.expander;
        let (op, ty) = (expander.body().op(inst), expander.body()[inst].ty);
        let operands: SmallVec<[Value; 4]> = expander.body().operands(inst).into();
        let simple: SmallVec<[Value; 4]> = self.on_behalf_of(inst, || {
            let is_cleared = matches!(op, Op::Store(_)) && expander.is_cleared(expander.term(operands[0]));
            let types = operands.iter().map(|&operand| expander.term(operand).ty).skip(is_cleared.into());
            types.chain([ty]).try_for_each(|ty| expander.legality.check_type(ty))?;
            Ok(operands.iter().map(|&operand| self.simple(operand).value).collect())
        })?;
        expander.body_mut().set_operands(inst, &simple);
        Ok(simple != operands && self.accepts(inst))
    }

    fn simple(&self, value: Value) -> Term<'e> {
        value.as_constant().map_or_else(|| self.expander.term(value), |constant| self.expander.simple(constant))
    }

    fn replace(&mut self, inst: Inst, next: Option<Inst>) -> Result<()> {
        let expander = self.expander;
        let operands: SmallVec<[Value; 4]> = expander.body().operands(inst).into();
        let mut operation = Operation::of(expander.context(), &expander.body(), inst, &operands);
        operation.unused = matches!(operation.action, Action::Op(Op::AtomicRmw { .. })) && !self.is_used(inst);
        let is_returned = next.is_some_and(|next| {
            let body = expander.body();
            body.op(next) == Op::Ret && body.operands(next) == [inst.into()]
        });
        // Only where a jump is promised does the callee get our own pointer for its result.
        let may_jump = self.result_pointer.is_none() || self.signature.convention.guarantees_tail_calls();
        let first_new = expander.body().inst_id_count();
        let result = self.on_behalf_of(inst, || {
            Ok(match operation.action {
                Action::Op(Op::Ret) => expander.ret(expander.term(operands[0]), &self.signature, self.result_pointer),
                Action::Op(Op::Call(_, kind @ (TailKind::Tail | TailKind::MustTail)))
                    if is_returned
                        && !expander.legality.is_built_in(operands[0])
                        && (kind == TailKind::MustTail || may_jump) =>
                {
                    expander.call_and_return(&operation, &self.signature, self.result_pointer)
                }
                Action::Op(Op::Invoke(_)) if let Some(result) = expander.call(&operation) => result,
                _ => expander.perform(&operation),
            })
        })?;
        if result.ty != Type::VOID {
            self.replacements.insert(inst, result.value);
            expander.note_origin(result, inst, first_new);
        }
        Ok(())
    }

    fn is_used(&mut self, inst: Inst) -> bool {
        if self.used.is_empty() {
            let body = self.expander.body();
            self.used[inst] = false;
            let operands = (0..body.inst_id_count()).flat_map(|index| body.operands(Inst::new(index)));
            operands.filter_map(|operand| operand.as_inst()).for_each(|used| self.used[used] = true);
        }
        self.used[inst]
    }

    fn on_behalf_of<T>(&self, inst: Inst, expand: impl FnOnce() -> Result<T>) -> Result<T> {
        let (position, location) = (self.expander.body()[inst].position, self.expander.body().location(inst));
        self.expander.on_behalf_of(position, location, expand)
    }

    fn finish(mut self) -> Result<Legalised> {
        self.redirect_phis();
        for (phi, merge) in std::mem::take(&mut self.merges) {
            self.replacements.apply_to(&mut self.expander.body_mut(), phi);
            self.on_behalf_of(phi, || self.fill(phi, &merge))?;
            self.expander.body_mut().remove_inst(phi);
        }
        self.replacements.apply(&mut self.expander.body_mut());
        Ok(self.signature.lowered)
    }

    /// Makes phis name the blocks that now lead to them, and empties the blocks that nothing reaches.
    fn redirect_phis(&self) {
        let mut body = self.expander.body_mut();
        let is_dead = |block: Block| block.index() < self.flow.block_id_count() && !self.flow.is_reachable(block);
        let dead: Vec<Block> = body.blocks().filter(|&block| is_dead(block)).collect();
        if dead.is_empty() && self.ends.is_empty() {
            return;
        }
        for block in dead {
            body.insts(block).collect::<Vec<_>>().into_iter().for_each(|inst| body.unlink(inst));
            let end = body.new_inst(Op::Unreachable, Type::VOID, &[]);
            body.append_inst(block, end);
        }
        let mut invokes = SideTable::<Block, Option<Block>>::default();
        for block in body
            .blocks()
            .filter(|&block| body.terminator(block).is_some_and(|last| matches!(body.op(last), Op::Invoke(_))))
        {
            invokes[body.successors(block).next().expect("an invoke has two targets")] = Some(block);
        }
        for &block in self.flow.reverse_postorder() {
            let is_pad = body.first_non_phi(block).is_some_and(|first| body.op(first).is_pad());
            // An expanded `invoke` is followed by a block of its own, from which nothing unwinds.
            let source = |from: Block| match self.ends[from] {
                Some(end) if is_pad && body.terminator(end).is_some_and(|last| body.op(last) == Op::Br) => {
                    invokes[end].unwrap_or(end)
                }
                end => end.unwrap_or(from),
            };
            let entries = |phi| {
                body.incoming(phi)
                    .filter(|&(_, from)| !is_dead(from))
                    .flat_map(|(value, from)| [value, source(from).into()])
            };
            let phis: Vec<(Inst, Vec<Value>)> = body.phis(block).map(|phi| (phi, entries(phi).collect())).collect();
            phis.into_iter().for_each(|(phi, operands)| body.set_operands(phi, &operands));
        }
    }

    fn fill(&self, phi: Inst, merge: &Merge<'e>) -> Result<()> {
        let expander = self.expander;
        let incoming: Vec<_> = expander.body().incoming(phi).collect();
        let mut done = FxHashMap::<Block, Terms>::default();
        for (value, from) in incoming {
            let terminator = expander.body().terminator(from).expect("a block has a terminator");
            if value == terminator.into() && !expander.legality.is_legal(merge.term.ty) {
                return Err(Error::unsupported("a phi of all the outputs of a `callbr` at once is not supported"));
            }
            expander.block.set(from);
            merge.feed_pieces(done.entry(from).or_insert_with(|| {
                let mut pieces = Terms::new();
                expander.body_mut().unlink(terminator);
                let term = self.simple(value);
                let carried =
                    if term.ty == merge.term.ty { term } else { expander.mask_lanes(term, merge.term.width()) };
                expander.flatten(carried, &mut pieces);
                expander.body_mut().append_inst(from, terminator);
                pieces
            }));
        }
        Ok(())
    }
}
