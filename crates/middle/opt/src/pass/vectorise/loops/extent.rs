//! The iterations in which a load stays inside an object of known size, whether or not the program would do it.

use bezoar_ir::{Body, Context, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::candidate::Candidate;
use crate::analysis::evolution::{Comparison, Expr, Kind, Sign};
use crate::analysis::{dereferenceable_bytes, effects, is_defined, may_speculate_loads};

/// How many instructions before a loop are searched for an assumption.
const MAX_SCANNED: usize = 64;

pub struct Extent {
    /// What has to hold for the first iteration to be one of them.
    pub conditions: Vec<Comparison>,
    /// `None` if the address does not move.
    pub count: Option<Expr>,
}

impl Extent {
    /// For `size` bytes of lanes of type `ty`, which start at `start` and move by `stride`.
    pub fn of(candidate: &Candidate<'_>, ty: Type, start: Expr, stride: i64, size: u32) -> Option<Self> {
        let Candidate { evolution, body, loop_, .. } = *candidate;
        let function = evolution.function(body);
        let [offset, length] = in_object(candidate, start).or_else(|| in_assumed_bytes(candidate, start))?;
        // The program may never use the address, so it may be poison.
        let is_suspect = |part| matches!(evolution.kind(part), Kind::Unknown(value) if !is_defined(function, value));
        if !may_speculate_loads(function, ty) || [offset, length].iter().any(|&it| evolution.any_part(it, &is_suspect))
        {
            return None;
        }
        let size = evolution.constant_like(length, size.into());
        let room = evolution.sub(length, size);
        let mut conditions = Vec::new();
        for fits in
            [(size, length), (offset, room)].map(|(left, right)| Comparison::new(left, IntPredicate::Ule, right))
        {
            match evolution.decide(body, fits, loop_.header) {
                Some(false) => return None,
                Some(true) => {}
                None => conditions.push(fits),
            }
        }
        let ahead = if stride < 0 { offset } else { evolution.sub(room, offset) };
        let steps = || evolution.udiv(ahead, evolution.constant_like(offset, stride.abs()));
        Some(Self { conditions, count: (stride != 0).then(|| evolution.add_constant(steps(), 1)) })
    }
}

/// The offset of an address in a variable or a `dereferenceable` parameter, and the length of that.
fn in_object(candidate: &Candidate<'_>, address: Expr) -> Option<[Expr; 2]> {
    let (evolution, function) = (candidate.evolution, candidate.evolution.function(candidate.body));
    let (object, base_offset) = function.split_offset(evolution.pointer_base(address)?);
    let length = evolution.constant_like(address, dereferenceable_bytes(function, object)?.0.try_into().ok()?);
    Some([evolution.add_constant(evolution.pointer_offset(address), base_offset), length])
}

/// The same for the bytes that an assumption calls dereferenceable, if nothing can have freed them since.
fn in_assumed_bytes(candidate: &Candidate<'_>, address: Expr) -> Option<[Expr; 2]> {
    let Candidate { context, evolution, body, loop_, .. } = *candidate;
    let only_predecessor = |&block: &_| if let [only] = *loop_.cfg.predecessors(block) { Some(only) } else { None };
    let blocks = std::iter::successors(Some(loop_.preheader), only_predecessor);
    let is_assumption = |inst| body.intrinsic(context, inst) == Some(Intrinsic::Assume);
    let earlier = blocks.flat_map(|block| body.insts_backwards(block)).take(MAX_SCANNED);
    let harmless = earlier.take_while(|&inst| is_assumption(inst) || !may_free(context, body, inst));
    let place = |[pointer, length]: [Value; 2]| {
        let [pointer, length] = [pointer, length].map(|value| evolution.of_use(body, value, loop_.header));
        let pointer = pointer.filter(|&pointer| evolution.pointer_base(pointer) == evolution.pointer_base(address))?;
        Some([
            evolution.difference(address, pointer)?,
            evolution.resize(length?, Sign::Unsigned, evolution.int_type(address)),
        ])
    };
    let bundles = harmless.filter(|&inst| is_assumption(inst)).filter_map(|inst| body.as_call(context, inst));
    let mut promises =
        bundles.flat_map(|call| call.bundles()).filter(|bundle| context.text(bundle.0) == b"dereferenceable");
    promises.find_map(|(_, operands)| place(operands.try_into().ok()?))
}

/// A call may, and so may another thread once an atomic operation has let it.
fn may_free(context: &Context, body: &Body, inst: Inst) -> bool {
    let is_plain_store = matches!(body.op(inst), Op::Store(access) if access.is_plain());
    effects::may_write(context, body, inst) && !is_plain_store
}
