//! What is certain when a loop is entered: which of its instructions will run, and which memory can be read.

use bezoar_ir::{Align, Block, Flags, Inst, Intrinsic, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{CanonicalLoop, FunctionRef, effects, is_safe_to_load, may_speculate_loads};

/// How many instructions before a loop are searched for accesses.
const MAX_EARLIER: usize = 48;
/// An access that lies further into its object says nothing about the start.
const MAX_DISTANCE: u64 = 256;

pub(super) struct Entry {
    /// The instructions that run whenever the loop is entered, sorted.
    guaranteed: Vec<Inst>,
    /// For some pointers, an access that is sure to be made past them in the same object.
    extents: FxHashMap<Value, Extent>,
}

#[derive(Clone, Copy)]
struct Extent {
    offset: u64,
    end: u64,
    align: Align,
}

impl Entry {
    pub fn of(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>) -> Self {
        let mut guaranteed = guaranteed(function, loop_);
        let mut extents = FxHashMap::default();
        for inst in guaranteed.iter().copied().chain(just_before(function, loop_)) {
            let Some((base, extent)) = extent(function, inst) else { continue };
            let known = extents.entry(base).or_insert(extent);
            if known.end < extent.end {
                *known = extent;
            }
        }
        guaranteed.sort_unstable();
        Self { guaranteed, extents }
    }

    pub fn guarantees(&self, inst: Inst) -> bool {
        self.guaranteed.binary_search(&inst).is_ok()
    }

    /// Whether an invariant pointer may be loaded from in the preheader. An object has no holes, so where a later field
    /// is sure to be accessed, as a vector's length is, the fields before it are there too.
    pub fn is_safe_to_load(&self, function: FunctionRef<'_>, pointer: Value, ty: Type, align: Align) -> bool {
        let lies_before_access = || {
            let (base, offset) = field(function, pointer)?;
            let known = self.extents.get(&base)?;
            let is_aligned = known.align.at_offset(known.offset.abs_diff(offset)) >= align;
            Some(offset + function.fixed_size(ty)? <= known.end && is_aligned && may_speculate_loads(function, ty))
        };
        is_safe_to_load(function, pointer, ty, align) || lies_before_access() == Some(true)
    }
}

/// Walks the blocks in order until control may leave the loop, go round a cycle, or stop.
fn guaranteed(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>) -> Vec<Inst> {
    let (mut insts, mut visited) = (Vec::new(), FxHashSet::default());
    // Where the edges from the blocks so far lead. If that is one block, all paths meet there.
    let mut ahead = FxHashSet::from_iter([loop_.header]);
    for &block in loop_.blocks {
        visited.insert(block);
        ahead.remove(&block);
        for inst in function.body.insts(block) {
            if !effects::always_continues(function.context, function.body, inst) {
                return insts;
            }
            if ahead.is_empty() {
                insts.push(inst);
            }
        }
        let successors = loop_.cfg.successors(block);
        if successors.iter().any(|next| !loop_.contains(*next) || visited.contains(next)) {
            break;
        }
        ahead.extend(successors);
    }
    insts
}

/// The instructions that run last before the loop, back to one that might free memory.
fn just_before<'a>(function: FunctionRef<'a>, loop_: &CanonicalLoop<'a>) -> impl Iterator<Item = Inst> {
    let (cfg, body) = (loop_.cfg, function.body);
    let only_predecessor = move |&block: &Block| if let &[from] = cfg.predecessors(block) { Some(from) } else { None };
    let blocks = std::iter::successors(Some(loop_.preheader), only_predecessor);
    let frees_nothing = move |&inst: &Inst| match body.op(inst) {
        Op::Load(access) | Op::Store(access) => access.is_plain(),
        Op::Br | Op::CondBr | Op::Phi => true,
        _ => {
            effects::is_speculatable(function.context, body, inst)
                || function.intrinsic(inst) == Some(Intrinsic::Assume)
        }
    };
    blocks.flat_map(move |block| body.insts_backwards(block)).take(MAX_EARLIER).take_while(frees_nothing)
}

fn extent(function: FunctionRef<'_>, inst: Inst) -> Option<(Value, Extent)> {
    let body = function.body;
    let (access, ty, pointer) = match (body.op(inst), body.operands(inst)) {
        (Op::Load(access), &[pointer]) => (access, body[inst].ty, pointer),
        (Op::Store(access), &[value, pointer]) => (access, function.type_of(value), pointer),
        _ => return None,
    };
    let ((base, offset), size) = (field(function, pointer)?, function.fixed_size(ty)?);
    (access.is_plain() && size > 0).then_some((base, Extent { offset, end: offset + size, align: access.align }))
}

/// A pointer as a short distance past another into the same object, or as itself.
fn field(function: FunctionRef<'_>, pointer: Value) -> Option<(Value, u64)> {
    let is_in_bounds = pointer.as_inst().is_some_and(|inst| function.body[inst].flags.contains(Flags::INBOUNDS));
    match function.constant_step(pointer) {
        Some((base, offset)) if is_in_bounds => {
            Some((base, u64::try_from(offset).ok().filter(|&it| it < MAX_DISTANCE)?))
        }
        _ => Some((pointer, 0)),
    }
}
