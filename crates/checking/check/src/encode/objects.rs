//! Answers questions about the object that a pointer is into: its size, its address, and whether it is alive.

use bezoar_semantics::Bits;

use super::Encoder;
use super::environment::Extent;
use super::state::{Local, LocalState};
use crate::fingerprint::hash_of;
use crate::model::pointer::LOCAL;
use crate::model::{BLOCK_WIDTH, ObjectSet, Pointer, foreign_block};
use crate::term::{Kind, Term, cone};

/// How far the choices that make up a block are followed.
const MAX_CASE_DEPTH: u32 = 3;

/// `property` of each block that `block` may be picked from.
fn by_cases<'t>(block: Term<'t>, depth: u32, property: &impl Fn(Term<'t>) -> Term<'t>) -> Term<'t> {
    match block.parts(Kind::Select) {
        Some([condition, first, second]) if depth < MAX_CASE_DEPTH && first.value().or(second.value()).is_some() => {
            condition.pick(by_cases(first, depth + 1, property), by_cases(second, depth + 1, property))
        }
        _ => property(block),
    }
}

impl<'t> Encoder<'t> {
    /// `property` of the local that `block` is, or else `otherwise`.
    pub fn of_local(
        &self,
        block: Term<'t>,
        otherwise: Term<'t>,
        property: impl Fn(&Local<'t>, LocalState<'t>) -> Term<'t>,
    ) -> Term<'t> {
        if block.sign().is_zero() {
            return otherwise;
        }
        let locals = self.locals.iter().zip(&self.state.locals);
        locals.fold(otherwise, |rest, (local, &state)| block.equals(&local.block).pick(property(local, state), rest))
    }

    pub fn size(&self, block: Term<'t>) -> Term<'t> {
        by_cases(block, 0, &|block| {
            let known = block.as_u64().and_then(|number| match number {
                0 => (!self.environment.is_null_valid()).then_some(0),
                LOCAL.. => Some(0),
                _ => self.environment.globals.borrow().get(number as usize - 1)?.size,
            });
            let outer = known.map_or_else(
                || self.unknown_size(block),
                |size| self.pool.number(self.environment.address_width, size),
            );
            self.of_local(block, outer, |local, _| local.size)
        })
    }

    /// No object takes half the address space.
    pub fn unknown_size(&self, block: Term<'t>) -> Term<'t> {
        let size = self
            .pool
            .uninterpreted("size", 0, self.environment.address_width - 1, &[block])
            .fit(self.environment.address_width, false);
        self.environment.add_extent(Extent { block, start: self.environment.start(block), size, is_transient: false });
        size
    }

    pub fn offset(&self, pointer: Pointer<'t>) -> Term<'t> {
        let start = |block: Term<'t>| {
            let private = self.locals.iter().filter(|local| local.is_private() && !block.sign().is_zero());
            private.fold(self.environment.start(block), |rest, local| {
                block.equals(&local.block).pick(self.environment.start(local.block), rest)
            })
        };
        pointer.address - by_cases(pointer.block, 0, &start)
    }

    pub fn is_read_only(&self, block: Term<'t>) -> Term<'t> {
        by_cases(block, 0, &|block| {
            let index = block.as_u64().and_then(|number| number.checked_sub(1));
            match index.and_then(|index| Some(self.environment.globals.borrow().get(index as usize)?.is_constant)) {
                Some(is_constant) => block.truth(is_constant),
                None => !block.sign() & self.pool.uninterpreted("is read-only", 0, 1, &[block]),
            }
        })
    }

    pub fn is_freed(&self, block: Term<'t>) -> Term<'t> {
        let is_freed_block = |block: Term<'t>| match block.value() {
            Some(_) => block.truth(false),
            None => block.equals(&self.environment.freed_block()),
        };
        self.state.has_freed & by_cases(block, 0, &is_freed_block)
    }

    /// Whether it is this event at which the environment frees its one object.
    pub fn frees(&self, event: Term<'t>) -> Term<'t> {
        event.equals(&self.pool.uninterpreted("freeing event", 0, event.width, &[]))
    }

    pub fn may_free(&mut self, event: Term<'t>) {
        self.state.has_freed = self.state.has_freed | self.frees(event);
    }

    /// A callee may also free what the function has allocated and lets it see.
    pub fn may_free_own(&mut self, event: Term<'t>, seen: &ObjectSet<'t>) {
        for index in 0..self.state.locals.len() {
            let Local { block, is_heap: true, .. } = self.locals[index] else { continue };
            let is_freed = seen.includes(block) & self.pool.uninterpreted("frees", 0, 1, &[event, block]);
            self.overapproximate_if(is_freed, "a callee frees the function's allocation");
            self.state.locals[index].is_alive = self.state.locals[index].is_alive & !is_freed;
        }
    }

    /// Whether `size` bytes lie within the object.
    pub fn spans(&self, pointer: Pointer<'t>, size: Term<'t>) -> Term<'t> {
        let offset = self.offset(pointer);
        let object_size = self.size(pointer.block);
        !size.sign() & !offset.sign() & !object_size.below(&(offset + size))
    }

    pub fn captured_locals(&self) -> Vec<(Term<'t>, Term<'t>)> {
        self.locals
            .iter()
            .zip(&self.state.locals)
            .map(|(local, state)| (local.block, state.is_captured))
            .filter(|pair| !pair.1.is_zero())
            .collect()
    }

    /// What code outside can get at without being handed a pointer.
    pub fn reachable_objects(&self) -> ObjectSet<'t> {
        ObjectSet { is_outside: self.pool.truth(true), blocks: self.captured_locals() }
    }

    /// The object at an address is an uninterpreted function of it, and of what it is computed from: one address may be
    /// the end of one object and the start of another (Language Reference, pointer aliasing rules).
    pub fn owner(&self, address: Term<'t>) -> Term<'t> {
        let parts = cone([address], |_| true).into_iter();
        let inputs: Vec<_> = parts.filter(|it| matches!(it.kind, Kind::Uninterpreted("input" | "start", _))).collect();
        let owner = self.pool.uninterpreted("owner", hash_of(inputs) as u32, BLOCK_WIDTH, &[address]);
        let block = foreign_block(owner, &self.captured_locals());
        address.is(0).pick(block.number(0), block)
    }

    pub fn pointer_to(&mut self, address: Term<'t>) -> Pointer<'t> {
        let representative = self.representative(address);
        self.overapproximate_if(!representative.is(0), "`inttoptr` is modelled only in part");
        Pointer { block: self.owner(representative), address }
    }
}
