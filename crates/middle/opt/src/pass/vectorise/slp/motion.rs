//! Whether scattered loads or stores can be brought together, and whether a wide load would have to wait for them.

use std::iter::successors;

use bezoar_ir::{AttachmentKind, BinaryOp, Inst, Op, Value};

use super::state::{Insts, MemoryAccess, Vectoriser};
use crate::analysis::alias::{AliasAnalysis, MemoryOp, ObjectKind, declared_scopes, domain_of, scopes_in};
use crate::analysis::effects::{always_continues, is_arithmetic};

/// How many instructions an access may be moved past.
const MAX_DISTANCE: usize = 1024;
/// How many stores to one object are looked at for a stall.
const MAX_STORES: usize = 64;
/// A stack slot of up to this size is taken to have just been written, field by field.
const SMALL_SLOT: u64 = 32;

/// Stores that become one, which stands where the last of them did.
#[derive(Clone)]
pub struct SunkStores {
    pub stores: Insts,
    pub last: Inst,
}

/// What an instruction must not do to the bytes of an access that is moved past it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hazard {
    Read,
    EarlierWrite,
    /// It may give the bytes another type, so `!tbaa` says nothing.
    LaterWrite,
}

impl Vectoriser<'_, '_> {
    /// The stores as a group, unless one of them is gone.
    pub fn sunk(&self, stores: &[MemoryAccess]) -> Option<SunkStores> {
        let stores: Insts = stores.iter().map(|store| store.inst).collect();
        stores.iter().all(|&store| self.is_live(store)).then(|| SunkStores { last: self.extremes(&stores)[1], stores })
    }

    /// Whether each of the stores can move down to the last.
    pub fn can_sink_stores(&self, group: &SunkStores) -> bool {
        let [first, _] = self.extremes(&group.stores);
        let mut moving = Vec::new();
        self.all_between(first, group.last, |inst| {
            if group.stores.contains(&inst) {
                moving.extend(self.access(inst));
                return true;
            }
            let is_safe = |store| !self.has(Hazard::Read, inst, store) && !self.has(Hazard::LaterWrite, inst, store);
            always_continues(self.context, self.body(), inst) && moving.iter().all(is_safe)
        })
    }

    /// Whether each of the loads can move down to just before `place`, when the `sunk` stores move too.
    pub fn can_sink_loads(&self, loads: &[Inst], place: Inst, sunk: &[SunkStores]) -> bool {
        let stays_later =
            |inst| sunk.iter().any(|group| group.stores.contains(&inst) && !self.precedes(group.last, place));
        let [first, _] = self.extremes(loads);
        let mut moving = Vec::new();
        self.all_between(first, place, |inst| {
            if loads.contains(&inst) {
                moving.extend(self.access(inst));
                return true;
            }
            stays_later(inst) || moving.iter().all(|load| !self.has(Hazard::LaterWrite, inst, load))
        })
    }

    /// Whether each of the loads can move up to the first, when the `sunk` stores move too.
    pub fn can_hoist_loads(&self, loads: &[Inst], sunk: &[SunkStores]) -> bool {
        let [first, last] = self.extremes(loads);
        let mut moving: Vec<_> = loads.iter().filter_map(|&load| self.access(load)).collect();
        self.all_between(first, last, |inst| {
            moving.retain(|load| load.inst != inst);
            let arriving = sunk.iter().filter(|group| group.last == inst).flat_map(|group| &group.stores);
            let is_safe = |&other: &Inst| moving.iter().all(|load| !self.has(Hazard::EarlierWrite, other, load));
            always_continues(self.context, self.body(), inst) && arriving.chain([&inst]).all(is_safe)
        })
    }

    /// Tests all that is more than arithmetic, from `first` up to but without `last`.
    fn all_between(&self, first: Inst, last: Inst, mut test: impl FnMut(Inst) -> bool) -> bool {
        for inst in successors(Some(first), |&inst| self.body().next_inst(inst)).take(MAX_DISTANCE) {
            if inst == last {
                return true;
            } else if !self.spend(1) || !(is_arithmetic(self.body().op(inst)) || test(inst)) {
                return false;
            }
        }
        false
    }

    fn has(&self, hazard: Hazard, inst: Inst, moved: &MemoryAccess) -> bool {
        match self.body().op(inst) {
            Op::Load(access) if access.is_plain() && hazard != Hazard::Read => return false,
            Op::Store(access) if access.is_plain() && hazard == Hazard::Read => return false,
            _ => {}
        }
        if let Some(own) = self.access(inst)
            && let Some(distance) = own.address.distance_to(moved.address)
        {
            return -moved.size < distance && distance < own.size;
        }
        let (function, alias) = (self.function(), self.pass.analysis::<AliasAnalysis>());
        let Some(operation) = alias.memory_op(function, inst) else { return self.begins_scope(inst, moved.inst) };
        if !matches!(operation, MemoryOp::Barrier) && alias.are_scoped_apart_in_block(function, [inst, moved.inst]) {
            return false;
        }
        let Some(MemoryOp::Load(mut bytes) | MemoryOp::Store(mut bytes)) = alias.memory_op(function, moved.inst) else {
            return true;
        };
        // Bytes that never change may still be freed.
        bytes.is_invariant &= operation.destination().is_some() || bytes.kind == ObjectKind::Constant;
        match hazard {
            Hazard::Read => alias.may_read(function, inst, &operation, &bytes),
            Hazard::EarlierWrite => alias.may_write(function, inst, &operation, &bytes),
            Hazard::LaterWrite => alias.may_write(function, inst, &operation, &bytes.of_any_type()),
        }
    }

    /// Whether `inst` declares an alias scope of a domain that `access` names, and so would change what that promises.
    fn begins_scope(&self, inst: Inst, access: Inst) -> bool {
        let (context, body) = (self.context, self.body());
        let Some(declared) = declared_scopes(context, body, inst) else { return false };
        let lists = [AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS].map(|kind| body.attachment(access, kind));
        let mut named = lists.into_iter().flatten().flat_map(|list| scopes_in(context, list));
        named.any(|scope| scopes_in(context, declared).any(|own| domain_of(context, own) == domain_of(context, scope)))
    }

    /// Whether `size` bytes from the address of `load` on may just have been written by narrower stores. A processor
    /// cannot forward those to one load, which then waits until they have reached the cache.
    pub fn may_stall(&self, load: &MemoryAccess, size: i64, sunk: &[SunkStores]) -> bool {
        let innermost = |inst| self.loops.innermost(self.body().block_of(inst));
        let stride = self.stride(load);
        let is_recent = |&store: &Inst| {
            let is_merged = sunk.iter().any(|group| group.stores.contains(&store));
            let Some(access) = self.access(store) else { return false };
            let overlaps = |shift: i64| {
                let distance = (access.address.offset - load.address.offset).saturating_add(shift);
                -access.size < distance && distance < size
            };
            let in_last_iteration = match stride {
                Some(0) => !is_merged && overlaps(0),
                Some(stride) => overlaps(stride) || overlaps(-stride),
                None => false,
            };
            in_last_iteration || (overlaps(0) && self.precedes(store, load.inst))
        };
        let stores = self.stores_to(load.address.origin).iter().take(MAX_STORES);
        let mut nearby = stores.filter(|&&store| self.is_live(store) && innermost(store) == innermost(load.inst));
        self.is_small_slot(load.address.origin.base) || nearby.any(is_recent)
    }

    fn is_small_slot(&self, base: Value) -> bool {
        let op = base.as_inst().map(|inst| self.body().op(inst));
        matches!(op, Some(Op::Alloca { allocated, .. }) if self.context.alloc_size(allocated) <= SMALL_SLOT)
    }

    /// How many bytes an address moves in each iteration of the innermost loop, if that is plain to see.
    fn stride(&self, access: &MemoryAccess) -> Option<i64> {
        let (body, origin) = (self.body(), access.address.origin);
        let innermost = self.loops.innermost(body.block_of(access.inst))?;
        let is_inside = |inst: &Inst| body.parent(*inst).is_some_and(|block| self.loops.contains(innermost, block));
        let step = |variable: Value| {
            let Some(phi) = variable.as_inst().filter(is_inside) else { return Some(0) };
            if body.op(phi) != Op::Phi {
                return None;
            }
            let (next, _) = body.incoming(phi).find(|&(_, from)| self.loops.contains(innermost, from))?;
            match (body.op(next.as_inst()?), body.operands(next.as_inst()?)) {
                (Op::Binary(BinaryOp::Add), &[own, step]) if own == variable => self.context.as_i64(step),
                (_, &[own, ..]) if own == variable => Some(self.function().constant_step(next)?.1),
                _ => None,
            }
        };
        let terms = self.addresses.terms(origin);
        let add = |sum: i64, (variable, scale)| sum.checked_add(step(variable)?.checked_mul(scale)?);
        terms.iter().map(|term| (term.variable, term.scale)).try_fold(step(origin.base)?, add)?.checked_abs()
    }
}
