//! Creates the function's own objects, ends their lives, and notes when the environment captures them.

use bezoar_ir::{Align, Inst, Type};
use bezoar_semantics::{Bits, Lane};

use super::Encoder;
use super::environment::Extent;
use super::state::{Local, LocalState};
use crate::analysis::fixed_size;
use crate::fingerprint::hash_of;
use crate::model::pointer::{BY_VALUE, HEAP, LOCAL, PRIVATE, UNPAIRED};
use crate::model::{BLOCK_WIDTH, Byte, Mode, Pointer, Scalar, Scalars};
use crate::stop::{Limit, Result, Stop, unsupported};
use crate::term::Term;

impl<'t> Encoder<'t> {
    pub fn alloca(&mut self, inst: Inst, allocated: Type, align: Align) -> Result<Scalars<'t>> {
        let width = self.environment.address_width;
        let pairing = self.environment.pairing;
        let info = self.info;
        let is_repeated = info.loops.innermost(self.body.block_of(inst)).is_some();
        if self.body[inst].ty != Type::PTR {
            return unsupported("an `alloca` in another address space");
        }
        if is_repeated && self.environment.mode == Mode::Lockstep {
            return unsupported("an `alloca` in a loop");
        }
        let element_size = fixed_size(self.context, allocated)?;
        let count = self.defined_operand(self.body.operands(inst)[0])?;
        let [count, each] =
            [count.fit(count.width.max(width), false), self.pool.number(count.width.max(width), element_size)];
        let size = count.binary(bezoar_ir::BinaryOp::Mul, &each);
        // An object's size must fit a signed index (Language Reference, allocated objects).
        let excess = size.extract(width - 1, size.width - width + 1);
        let is_too_large = count.overflows(bezoar_ir::BinaryOp::Mul, false, &each) | !excess.is(0);
        self.undefined_if(is_too_large);
        let align_in = |side: usize, inst| {
            if let bezoar_ir::Op::Alloca { align, .. } = pairing.infos[side].function.body.op(inst) {
                Some(align)
            } else {
                None
            }
        };
        let pair = pairing
            .allocas
            .iter()
            .position(|pair| pair[self.side] == inst && !is_repeated && align_in(0, pair[0]) <= align_in(1, pair[1]));
        let number = pair.map_or(UNPAIRED >> self.side | self.locals.len() as u64, |index| index as u64);
        let block =
            self.pool.number(BLOCK_WIDTH, LOCAL | if info.escaping.contains(&inst) { 0 } else { PRIVATE } | number);
        let size = is_too_large.pick(size.number(0), size).fit(width, false);
        let local =
            Local { block, size, align: align.bytes(), alloca: Some(inst), is_heap: false, is_paired: pair.is_some() };
        let pointer = self.allocate(local, self.pool.truth(!info.started.contains(&inst)))?;
        self.fill(pointer, size, Byte::uninitialised(self.pool), 1);
        Ok([Lane::clean(&self.domain, pointer.bits())].into())
    }

    /// An object that begins its life may have the address of one that is dead. Both sides have the same addresses, so
    /// the target may let two objects share one only where the source does.
    pub fn claim_address_reuse(&mut self, index: usize) {
        if !self.environment.pairing.infos[1].looks_at_addresses || self.locals[index].is_private() {
            return;
        }
        let Local { block, is_heap, .. } = self.locals[index];
        let states = &self.state.locals;
        let others = self.locals.iter().zip(states);
        let others =
            others.filter(|(other, _)| other.is_heap == is_heap && !other.is_private() && other.block != block);
        for (other, is_alive) in others.map(|(other, state)| (other.block, state.is_alive)).collect::<Vec<_>>() {
            self.claim_if(hash_of(("place", block, other)), &[], !is_alive, "an object's sharing its address");
        }
    }

    pub fn save_stack(&mut self, mark: &Scalar<'t>) {
        self.saved_stacks.insert(self.representative(mark.bits), self.locals.len());
    }

    /// Ends the allocas that have been made since the `mark` was.
    pub fn restore_stack(&mut self, mark: &Scalar<'t>) -> Result {
        let Some(&count) = self.saved_stacks.get(&self.representative(mark.bits)) else {
            return unsupported("`llvm.stackrestore` of this pointer");
        };
        for (local, state) in self.locals.iter().zip(&mut self.state.locals).skip(count) {
            state.is_alive = state.is_alive & self.pool.truth(local.alloca.is_none());
        }
        Ok(())
    }

    /// The copy that a `byval` parameter points to. It holds what memory from outside would.
    pub fn parameter_copy(&mut self, index: usize, size: u64, align: u64) -> Result<Pointer<'t>> {
        let block = self.pool.number(BLOCK_WIDTH, LOCAL | BY_VALUE | (index as u64 % BY_VALUE));
        let size = self.pool.number(self.environment.address_width, size);
        self.allocate(
            Local { block, size, align, alloca: None, is_heap: false, is_paired: true },
            self.pool.truth(true),
        )
    }

    pub fn heap_object(&mut self, size: Term<'t>, align: u64, is_alive: Term<'t>) -> Result<Pointer<'t>> {
        let block = self
            .pool
            .number(BLOCK_WIDTH, LOCAL | HEAP | self.locals.iter().filter(|local| local.is_heap).count() as u64);
        self.allocate(Local { block, size, align, alloca: None, is_heap: true, is_paired: true }, is_alive)
    }

    fn allocate(&mut self, local: Local<'t>, is_alive: Term<'t>) -> Result<Pointer<'t>> {
        let block = local.block;
        let start = self.environment.start(local.block);
        if self.locals.len().max(self.environment.pairing.allocas.len()) as u64 >= BY_VALUE {
            return Err(Stop::Limit(Limit::Size));
        } else if !local.is_private() {
            let is_transient = local.is_heap || local.alloca.is_some_and(|inst| self.info.may_end(inst));
            self.environment.add_extent(Extent { block, start, size: local.size, is_transient });
            self.environment.assume((start & start.number(local.align as i64 - 1)).is(0));
        }
        self.state.locals.resize(self.locals.len(), LocalState::absent(self.pool));
        self.state.locals.push(LocalState { is_alive, ..LocalState::absent(self.pool) });
        self.locals.push(local);
        if local.is_heap || self.info.restores_stack {
            self.claim_address_reuse(self.locals.len() - 1);
        }
        Ok(Pointer { block, address: start })
    }

    /// Lets the environment have a pointer into `block`, if `condition` holds.
    pub fn capture(&mut self, block: Term<'t>, condition: Term<'t>) {
        self.show(block, condition);
        for (local, state) in self.locals.iter().zip(&mut self.state.locals).filter(|(local, _)| !local.is_private()) {
            state.is_captured = state.is_captured | condition & block.equals(&local.block);
        }
    }

    /// Notes that `block` gets to be seen outside, so that it matters which of the other side's it is taken for.
    pub fn show(&mut self, block: Term<'t>, condition: Term<'t>) {
        let pairing = self.environment.pairing;
        let is_guess = |local: &Local<'t>, _| match local.alloca {
            Some(_) => block.truth(!local.is_paired || !pairing.is_sure_of_allocas()),
            None => block.truth(local.is_heap && !pairing.has_same_calls),
        };
        self.overapproximate_if(
            condition & self.of_local(block, block.truth(false), is_guess),
            "it is not clear which allocations correspond",
        );
    }
}
