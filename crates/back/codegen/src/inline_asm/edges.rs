//! The outputs of a statement that ends its block, where those need code of their own.
//!
//! That code goes on each edge, so a result has a definition for each. They meet in a stack slot.

use bezoar_ir::{Access, Body, Builder, Context, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::split_edges::SplitEdges;

#[derive(Default)]
pub(super) struct EdgeOutputs {
    edges: SplitEdges,
    /// For each statement that has been replaced, the slot that holds its result, and the type of that.
    results: FxHashMap<Inst, (Value, Type)>,
}

impl EdgeOutputs {
    /// Runs `outputs` on each edge of the `new` statement that has them. It gives the result that the `old` one had.
    pub fn add(
        &mut self,
        context: &Context,
        body: &mut Body,
        (old, new): (Inst, Inst),
        mut outputs: impl FnMut(&mut Builder) -> Value,
    ) {
        let (ty, is_invoke) = (body[old].ty, matches!(body.op(new), Op::Invoke(_)));
        let mut builder = Builder::before(context, body, new);
        let from = builder.block();
        let slot = (ty != Type::VOID).then(|| builder.stack_slot(ty, context.abi_align(ty)));
        self.results.extend(slot.map(|slot| (old, (slot, ty))));
        for index in 0..body.operands(new).len() - usize::from(is_invoke) {
            let Some(to) = body.operands(new)[index].as_block() else { continue };
            let edge = self.edges.split(context, body, from, to);
            body.operands_mut(new)[index] = edge.into();
            let jump = body.terminator(edge).expect("an edge ends in a jump");
            // Another label may have led here already.
            if body.first_inst(edge) == Some(jump) {
                let mut builder = Builder::before(context, body, jump);
                let result = outputs(&mut builder);
                if let Some(slot) = slot {
                    builder.store(result, slot, Access::plain(context.abi_align(ty)));
                }
            }
        }
    }

    /// Has each use of an old result load it.
    pub fn finish(self, context: &Context, body: &mut Body) {
        self.edges.update_phis(body);
        if self.results.is_empty() {
            return;
        }
        for user in body.all_insts().collect::<Vec<_>>() {
            for index in 0..body.operands(user).len() {
                let used = body.operands(user)[index].as_inst();
                let Some(&(slot, ty)) = used.and_then(|inst| self.results.get(&inst)) else { continue };
                let source = if body.op(user) == Op::Phi { body.operands(user)[index + 1].as_block() } else { None };
                let place = source.and_then(|block| body.terminator(block)).unwrap_or(user);
                let value = Builder::before(context, body, place).load(ty, slot, Access::plain(context.abi_align(ty)));
                body.operands_mut(user)[index] = value;
            }
        }
    }
}
