//! Objects and pointers into them.
//!
//! A pointer is a block, which names its object, above an address. Block 0 is no object. The highest bit marks what the
//! function allocates itself; all other blocks are the world's, whose sizes and places are unknown functions of them.

use bezoar_ir::{Align, Flags, Inst, Int, Step, Type, Value};
use bezoar_semantics::address::Walk;
use bezoar_semantics::{Bits, Lane};

use super::instruction::Typed;
use super::memory::{Byte, Scope, foreign_block};
use super::world::Extent;
use super::{Mode, Run, Scalar, Scalars, unsupported};
use crate::fingerprint::hash_of;
use crate::term::{Kind, Limit, Result, Stop, Term, cone};

pub const BLOCK_WIDTH: u32 = 16;
const LOCAL: u64 = 1 << (BLOCK_WIDTH - 1);
const HEAP: u64 = LOCAL >> 1;
const PRIVATE: u64 = LOCAL >> 2;
/// Set for a local that is the source's alone, and shifted once more for one of the target's.
const UNPAIRED: u64 = LOCAL >> 3;
const BY_VALUE: u64 = LOCAL >> 5;
/// How far the choices that make up a block are followed.
const MAX_CASE_DEPTH: u32 = 3;

pub fn is_private(block: u64) -> bool {
    block & (LOCAL | PRIVATE) == LOCAL | PRIVATE
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer<'t> {
    pub block: Term<'t>,
    pub address: Term<'t>,
}

impl<'t> Pointer<'t> {
    pub fn of(bits: Term<'t>) -> Self {
        let width = bits.width - BLOCK_WIDTH;
        Self { block: bits.extract(width, BLOCK_WIDTH), address: bits.extract(0, width) }
    }

    pub fn bits(self) -> Term<'t> {
        self.block.concat(&self.address)
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { address: self.address + self.address.number(bytes as i64), ..self }
    }

    pub fn is_on_stack(self) -> Term<'t> {
        self.block.sign() & !self.block.extract(HEAP.ilog2(), 1)
    }
}

#[derive(Clone, Copy)]
pub struct Local<'t> {
    pub block: Term<'t>,
    pub size: Term<'t>,
    pub align: u64,
    pub alloca: Option<Inst>,
    pub is_heap: bool,
    /// Whether the other side is expected to have the same block.
    pub is_paired: bool,
}

impl Local<'_> {
    /// Whether nothing ever sees its address.
    pub fn is_private(&self) -> bool {
        self.block.as_u64().is_some_and(is_private)
    }
}

#[derive(Clone, Copy)]
pub struct LocalState<'t> {
    pub is_alive: Term<'t>,
    /// Whether the world outside may have a pointer to it.
    pub is_captured: Term<'t>,
}

impl<'t> LocalState<'t> {
    pub fn absent(store: &'t crate::term::Store<'t>) -> Self {
        Self { is_alive: store.truth(false), is_captured: store.truth(false) }
    }
}

/// `property` of each block that `block` may be picked from.
fn by_cases<'t>(block: Term<'t>, depth: u32, property: &impl Fn(Term<'t>) -> Term<'t>) -> Term<'t> {
    match block
        .parts(Kind::Select)
        .filter(|[_, first, second]| depth < MAX_CASE_DEPTH && first.value().or(second.value()).is_some())
    {
        Some([condition, first, second]) => {
            condition.pick(by_cases(first, depth + 1, property), by_cases(second, depth + 1, property))
        }
        None => property(block),
    }
}

/// Asking about objects.
impl<'t> Run<'t> {
    /// `property` of the local that `block` is, or else `otherwise`.
    pub fn of_local(
        &self,
        block: Term<'t>,
        otherwise: Term<'t>,
        property: impl Fn(&Local<'t>, LocalState<'t>) -> Term<'t>,
    ) -> Term<'t> {
        let locals = self.locals.iter().zip(&self.state.locals).filter(|_| !block.sign().is_zero());
        locals.fold(otherwise, |rest, (local, &state)| block.equals(&local.block).pick(property(local, state), rest))
    }

    pub fn size(&self, block: Term<'t>) -> Term<'t> {
        by_cases(block, 0, &|block| {
            let known = block.as_u64().and_then(|number| match number {
                0 => (!self.world.is_null_valid()).then_some(0),
                LOCAL.. => Some(0),
                _ => self.world.globals.borrow().get(number as usize - 1)?.size,
            });
            let outer = known
                .map_or_else(|| self.unknown_size(block), |size| self.store.number(self.world.address_width, size));
            self.of_local(block, outer, |local, _| local.size)
        })
    }

    /// No object takes half the address space.
    pub fn unknown_size(&self, block: Term<'t>) -> Term<'t> {
        let size =
            self.store.unknown("size", 0, self.world.address_width - 1, &[block]).fit(self.world.address_width, false);
        self.world.place(Extent { block, start: self.world.start(block), size, is_transient: false });
        size
    }

    pub fn offset(&self, pointer: Pointer<'t>) -> Term<'t> {
        let start = |block: Term<'t>| {
            let private = self.locals.iter().filter(|local| local.is_private() && !block.sign().is_zero());
            private.fold(self.world.start(block), |rest, local| {
                block.equals(&local.block).pick(self.world.start(local.block), rest)
            })
        };
        pointer.address - by_cases(pointer.block, 0, &start)
    }

    pub fn is_read_only(&self, block: Term<'t>) -> Term<'t> {
        by_cases(block, 0, &|block| match block
            .as_u64()
            .and_then(|number| Some(self.world.globals.borrow().get((number as usize).checked_sub(1)?)?.is_constant))
        {
            Some(is_constant) => block.truth(is_constant),
            None => !block.sign() & self.store.unknown("is read-only", 0, 1, &[block]),
        })
    }

    pub fn is_freed(&self, block: Term<'t>) -> Term<'t> {
        let is_victim = |block: Term<'t>| match block.value() {
            Some(_) => block.truth(false),
            None => block.equals(&self.world.victim()),
        };
        self.state.has_freed & by_cases(block, 0, &is_victim)
    }

    /// Whether it is this event at which the world frees its victim.
    pub fn frees(&self, event: Term<'t>) -> Term<'t> {
        event.equals(&self.store.unknown("freeing event", 0, event.width, &[]))
    }

    pub fn may_free(&mut self, event: Term<'t>) {
        self.state.has_freed = self.state.has_freed | self.frees(event);
    }

    /// A callee may also free what the function has allocated and lets it see.
    pub fn may_free_own(&mut self, event: Term<'t>, seen: &Scope<'t>) {
        for index in (0..self.state.locals.len()).filter(|&index| self.locals[index].is_heap).collect::<Vec<_>>() {
            let block = self.locals[index].block;
            let is_freed = seen.includes(block) & self.store.unknown("frees", 0, 1, &[event, block]);
            self.doubt_if(is_freed, "a callee frees the function's allocation");
            self.state.locals[index].is_alive = self.state.locals[index].is_alive & !is_freed;
        }
    }

    /// Whether `size` bytes lie within the object.
    pub fn spans(&self, pointer: Pointer<'t>, size: Term<'t>) -> Term<'t> {
        let (offset, room) = (self.offset(pointer), self.size(pointer.block));
        !size.sign() & !offset.sign() & !room.below(&(offset + size))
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
    pub fn reachable_scope(&self) -> Scope<'t> {
        Scope { is_outside: self.store.truth(true), blocks: self.captured_locals() }
    }

    /// The object at an address is an unknown function of it, and of what it is computed from: one address may be the end
    /// of one object and the start of another (Language Reference, pointer aliasing rules).
    pub fn owner(&self, address: Term<'t>) -> Term<'t> {
        let parts = cone([address], |_| true).into_iter();
        let inputs: Vec<_> = parts.filter(|it| matches!(it.kind, Kind::Unknown("input" | "start", _))).collect();
        let owner = self.store.unknown("owner", hash_of(inputs) as u32, BLOCK_WIDTH, &[address]);
        let block = foreign_block(owner, &self.captured_locals());
        address.is(0).pick(block.number(0), block)
    }

    pub fn pointer_to(&mut self, address: Term<'t>) -> Pointer<'t> {
        let settled = self.settle(address);
        self.doubt_if(!settled.is(0), "`inttoptr` is modelled only in part");
        Pointer { block: self.owner(settled), address }
    }
}

/// Making objects, and giving them away.
impl<'t> Run<'t> {
    pub fn alloca(&mut self, inst: Inst, allocated: Type, align: Align) -> Result<Scalars<'t>> {
        let (width, pairing, survey) = (self.world.address_width, self.world.pairing, self.survey);
        let is_repeated = survey.loops.innermost(self.body.block_of(inst)).is_some();
        if self.body[inst].ty != Type::PTR
            || (is_repeated && self.world.mode == Mode::Paired)
            || self.context.as_vector(allocated).is_some_and(|it| it.scalable)
        {
            return unsupported("this kind of `alloca`");
        }
        let count = self.defined_operand(self.body.operands(inst)[0])?;
        let [count, each] = [
            count.fit(count.width.max(width), false),
            self.store.number(count.width.max(width), self.context.alloc_size(allocated)),
        ];
        let size = count.binary(bezoar_ir::BinaryOp::Mul, &each);
        let is_too_large =
            count.overflows(bezoar_ir::BinaryOp::Mul, false, &each) | size.at_least(1 << (width.min(64) - 2));
        self.undefined_if(is_too_large);
        let align_in = |side: usize, inst| {
            if let bezoar_ir::Op::Alloca { align, .. } = pairing.surveys[side].function.body.op(inst) {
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
            self.store.number(BLOCK_WIDTH, LOCAL | if survey.escaping.contains(&inst) { 0 } else { PRIVATE } | number);
        let size = is_too_large.pick(size.number(0), size).fit(width, false);
        let local =
            Local { block, size, align: align.bytes(), alloca: Some(inst), is_heap: false, is_paired: pair.is_some() };
        let pointer = self.allocate(local, self.store.truth(!survey.started.contains(&inst)))?;
        self.fill(pointer, size, Byte::blank(self.store), 1);
        Ok([Lane::clean(&self.domain, pointer.bits())].into())
    }

    /// An object that begins its life may have the address of one that is dead. Both sides have the same addresses, so
    /// the target may let two share only where the source does.
    pub fn claim_place(&mut self, index: usize) {
        if !self.world.pairing.surveys[1].looks_at_addresses || self.locals[index].is_private() {
            return;
        }
        let (Local { block, is_heap, .. }, states) = (self.locals[index], &self.state.locals);
        let others = self.locals.iter().zip(states);
        let others =
            others.filter(|(other, _)| other.is_heap == is_heap && !other.is_private() && other.block != block);
        for (other, is_alive) in others.map(|(other, state)| (other.block, state.is_alive)).collect::<Vec<_>>() {
            self.claim_if(hash_of(("place", block, other)), &[], !is_alive, "an object's sharing its address");
        }
    }

    pub fn save_stack(&mut self, mark: &Scalar<'t>) {
        self.saved_stacks.insert(self.settle(mark.bits), self.locals.len());
    }

    /// Ends the allocas that have been made since the `mark` was.
    pub fn restore_stack(&mut self, mark: &Scalar<'t>) -> Result {
        let Some(&count) = self.saved_stacks.get(&self.settle(mark.bits)) else {
            return unsupported("`llvm.stackrestore` of this pointer");
        };
        for (local, state) in self.locals.iter().zip(&mut self.state.locals).skip(count) {
            state.is_alive = state.is_alive & self.store.truth(local.alloca.is_none());
        }
        Ok(())
    }

    /// The copy that a `byval` parameter points to. It holds what memory from outside would.
    pub fn parameter_copy(&mut self, index: usize, size: u64, align: u64) -> Result<Pointer<'t>> {
        let (block, size) = (
            self.store.number(BLOCK_WIDTH, LOCAL | BY_VALUE | (index as u64 % BY_VALUE)),
            self.store.number(self.world.address_width, size),
        );
        self.allocate(
            Local { block, size, align, alloca: None, is_heap: false, is_paired: true },
            self.store.truth(true),
        )
    }

    pub fn heap_object(&mut self, size: Term<'t>, align: u64, is_alive: Term<'t>) -> Result<Pointer<'t>> {
        let block = self
            .store
            .number(BLOCK_WIDTH, LOCAL | HEAP | self.locals.iter().filter(|local| local.is_heap).count() as u64);
        self.allocate(Local { block, size, align, alloca: None, is_heap: true, is_paired: true }, is_alive)
    }

    fn allocate(&mut self, local: Local<'t>, is_alive: Term<'t>) -> Result<Pointer<'t>> {
        let (block, start) = (local.block, self.world.start(local.block));
        if self.locals.len().max(self.world.pairing.allocas.len()) as u64 >= BY_VALUE {
            return Err(Stop::Limit(Limit::Size));
        } else if !local.is_private() {
            let is_transient = local.is_heap || local.alloca.is_some_and(|inst| self.survey.may_end(inst));
            self.world.place(Extent { block, start, size: local.size, is_transient });
            self.world.assume((start & start.number(local.align as i64 - 1)).is(0));
        }
        self.state.locals.resize(self.locals.len(), LocalState::absent(self.store));
        self.state.locals.push(LocalState { is_alive, ..LocalState::absent(self.store) });
        self.locals.push(local);
        if local.is_heap || self.survey.restores_stack {
            self.claim_place(self.locals.len() - 1);
        }
        Ok(Pointer { block, address: start })
    }

    /// Lets the world outside have a pointer into `block`, if `condition` holds.
    pub fn capture(&mut self, block: Term<'t>, condition: Term<'t>) {
        self.show(block, condition);
        for (local, state) in self.locals.iter().zip(&mut self.state.locals).filter(|(local, _)| !local.is_private()) {
            state.is_captured = state.is_captured | condition & block.equals(&local.block);
        }
    }

    /// Notes that `block` gets to be seen outside, so that it matters which of the other side's it is taken for.
    pub fn show(&mut self, block: Term<'t>, condition: Term<'t>) {
        let pairing = self.world.pairing;
        let is_guess = |local: &Local<'t>, _| match local.alloca {
            Some(_) => block.truth(!local.is_paired || !pairing.is_sure_of_allocas()),
            None => block.truth(local.is_heap && !pairing.has_same_calls),
        };
        self.doubt_if(
            condition & self.of_local(block, block.truth(false), is_guess),
            "it is not clear which allocations correspond",
        );
    }
}

/// `getelementptr`.
impl<'t> Run<'t> {
    pub fn element_pointer(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        values: &[Value],
        operands: &[Typed<'t>],
    ) -> Result<Scalars<'t>> {
        if self.context.as_vector(source).is_some_and(|vector| vector.scalable) {
            return unsupported("a scalable vector");
        }
        let steps: Vec<Step> = self.context.steps(source, values[1..].iter().copied()).collect();
        // A scalar among vectors is "effectively broadcast" (Language Reference).
        let count = bezoar_semantics::lane_count(self.context, ty) as usize;
        let broadcast = |(_, lanes): &Typed<'t>| match &lanes[..] {
            [scalar] => self.splat("getelementptr", scalar, count),
            _ => lanes.clone(),
        };
        let mut operands: Vec<Typed<'t>> = operands.iter().map(|operand| (operand.0, broadcast(operand))).collect();
        self.separate_operands(Ok(bezoar_ir::Op::GetElementPtr { source }), &mut operands);
        let lane = |lane: usize| {
            let own = |(_, lanes): &Typed<'t>| lanes[lane].clone();
            let step = |(step, index): (&Step, _)| match *step {
                Step::Field { offset } => {
                    (Lane::clean(&self.domain, self.store.number(self.world.address_width, 1)), offset)
                }
                Step::Element { stride, .. } => (own(index), stride),
            };
            self.advance(own(&operands[0]), flags, steps.iter().zip(&operands[1..]).map(step).collect())
        };
        Ok((0..count).map(lane).collect())
    }

    fn advance(&self, base: Scalar<'t>, flags: Flags, mut steps: Vec<(Scalar<'t>, u64)>) -> Scalar<'t> {
        let (pointer, width) = (Pointer::of(base.bits), self.world.address_width);
        steps.retain(|(index, stride)| {
            !(index.poison.is_zero() && (index.bits.is_zero() || (*stride == 0 && index.bits.value().is_some())))
        });
        let forward = |(index, stride): &(Scalar<'t>, u64)| {
            index
                .bits
                .value()?
                .to_i64()
                .filter(|&it| it >= 0 && index.poison.is_zero())?
                .checked_mul(i64::try_from(*stride).ok()?)
        };
        let total = steps
            .iter()
            .try_fold(0i64, |total, step| total.checked_add(forward(step)?))
            .filter(|total| total.unbounded_shr(width - 2) == 0);
        let (offset, size) = (self.offset(pointer), self.size(pointer.block));
        let is_outside = |offset: Term<'t>| size.below(&offset);
        if let Some(total) = total {
            // Going only forward, the way is in bounds if its ends are, and then nothing wraps.
            if flags.contains(Flags::INBOUNDS) && total != 0 {
                let strays = offset.sign() | is_outside(offset + offset.number(total));
                return Lane { bits: pointer.plus(total as u64).bits(), poison: base.poison | strays };
            }
            steps = vec![(Lane::clean(&self.domain, self.store.constant(Int::from_signed(width, total.into()))), 1)];
        }
        // In bounds, an address wraps exactly when its offset does.
        let origin = if flags.contains(Flags::INBOUNDS) { offset } else { pointer.address };
        let mut walk = Walk::new(&self.domain, flags, Lane { bits: origin, poison: base.poison });
        let (mut moves, mut strays) = (size.truth(false), is_outside(offset));
        for (index, stride) in &steps {
            walk.step(index, *stride);
            (moves, strays) = (moves | !walk.offset.is(0), strays | is_outside(walk.address.bits));
        }
        let poison = walk.address.poison | moves & strays & size.truth(flags.contains(Flags::INBOUNDS));
        Lane { bits: Pointer { address: pointer.address + walk.offset, ..pointer }.bits(), poison }
    }
}
