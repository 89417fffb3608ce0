//! Branches and loops inside an expansion.

use bezoar_ir::{Block, Inst, Value};
use smallvec::SmallVec;

use crate::prelude::*;

/// A value at a meeting of paths, and the phis of its pieces.
pub(crate) struct Merge<'e> {
    pub term: Term<'e>,
    pub phis: SmallVec<[Inst; 2]>,
}

impl<'e> Merge<'e> {
    /// Makes `term` the value when control comes from the current block.
    fn feed(&self, term: Term<'e>) {
        let (expander, mut pieces) = (term.expander, Terms::new());
        if !self.phis.is_empty() {
            expander.flatten(term, &mut pieces);
        }
        self.feed_pieces(&pieces);
    }

    pub fn feed_pieces(&self, pieces: &[Term<'e>]) {
        let expander = self.term.expander;
        for (&phi, piece) in self.phis.iter().zip(pieces) {
            expander.body_mut().push_operands(phi, &[piece.value, expander.block.get().into()]);
        }
    }
}

impl<'e> Expander<'e> {
    /// Makes phis without operands at the start of `block`.
    pub(crate) fn merge(&'e self, block: Block, ty: Type) -> Merge<'e> {
        let mut phis = SmallVec::new();
        let mut piece = |ty| {
            let mut body = self.body_mut();
            let phi = body.new_inst(Op::Phi, ty, &[]);
            match body.first_inst(block) {
                Some(first) => body.insert_before(first, phi),
                None => body.append_inst(block, phi),
            }
            phis.push(phi);
            Term { value: phi.into(), ty, expander: self }
        };
        Merge { term: if ty == Type::VOID { self.nothing() } else { self.assemble(ty, &mut piece) }, phis }
    }

    pub(crate) fn new_block(&self) -> Block {
        self.body_mut().new_block_after(self.block.get())
    }

    pub(crate) fn jump(&self, target: Block) {
        self.append(Op::Br, Type::VOID, &[target.into()]);
    }

    fn branch(&self, condition: Term<'_>, targets: [Block; 2]) {
        let [if_true, if_false] = targets.map(Value::from);
        self.append(Op::CondBr, Type::VOID, &[condition.value, if_true, if_false]);
    }

    /// Like `select`, but runs only the side that is chosen.
    pub fn either(
        &'e self,
        condition: Term<'e>,
        if_true: impl FnOnce() -> Term<'e>,
        if_false: impl FnOnce() -> Term<'e>,
    ) -> Term<'e> {
        if let Some(known) = condition.uniform() {
            return if known.is_zero() { if_false() } else { if_true() };
        }
        let [end, second, first] = [(); 3].map(|()| self.new_block());
        self.branch(condition, [first, second]);
        self.block.set(first);
        let value = if_true();
        let merge = self.merge(end, value.ty);
        merge.feed(value);
        self.jump(end);
        self.block.set(second);
        merge.feed(if_false());
        self.jump(end);
        self.block.set(end);
        merge.term
    }

    /// Runs `step` at least once, and again on its results for as long as its condition holds. Gives the last results.
    pub fn repeat<const N: usize>(
        &'e self,
        initial: [Term<'e>; N],
        step: impl FnOnce([Term<'e>; N]) -> ([Term<'e>; N], Term<'e>),
    ) -> [Term<'e>; N] {
        let [end, head] = [(); 2].map(|()| self.new_block());
        let merges = initial.map(|term| self.merge(head, term.ty));
        merges.iter().zip(initial).for_each(|(merge, term)| merge.feed(term));
        self.jump(head);
        self.block.set(head);
        let (next, goes_on) = step(merges.each_ref().map(|merge| merge.term));
        merges.iter().zip(next).for_each(|(merge, term)| merge.feed(term));
        self.branch(goes_on, [head, end]);
        self.block.set(end);
        next
    }
}
