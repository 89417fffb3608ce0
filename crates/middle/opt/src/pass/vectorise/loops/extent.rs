//! The iterations in which a load stays inside an object of known size, whether or not the program would do it.

use bezoar_ir::{Body, Context, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::candidate::Candidate;
use crate::analysis::evolution::{Comparison, Expr, Kind, Sign};
use crate::analysis::{MAX_POINTER_STEPS, dereferenceable_bytes, effects, is_defined, may_speculate_loads};
use crate::utility::edges;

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

/// The same for the bytes that an assumption calls dereferenceable.
fn in_assumed_bytes(candidate: &Candidate<'_>, address: Expr) -> Option<[Expr; 2]> {
    let Candidate { evolution, body, loop_, .. } = *candidate;
    assumed_bytes(candidate).find_map(|promise| {
        let [pointer, length] = promise.map(|value| evolution.of_use(body, value, loop_.header));
        let pointer = pointer.filter(|&pointer| evolution.pointer_base(pointer) == evolution.pointer_base(address))?;
        let length = evolution.resize(length?, Sign::Unsigned, evolution.int_type(address));
        Some([evolution.difference(address, pointer)?, length])
    })
}

/// The pointers and lengths that are assumed to be dereferenceable before the loop, and that nothing can have freed
/// since.
fn assumed_bytes(candidate: &Candidate<'_>) -> impl Iterator<Item = [Value; 2]> {
    let Candidate { context, body, loop_, .. } = *candidate;
    let only_predecessor =
        move |&block: &_| if let [only] = *loop_.cfg.predecessors(block) { Some(only) } else { None };
    let blocks = std::iter::successors(Some(loop_.preheader), only_predecessor);
    let is_assumption = move |&inst: &Inst| body.intrinsic(context, inst) == Some(Intrinsic::Assume);
    let earlier = blocks.flat_map(move |block| body.insts_backwards(block)).take(MAX_SCANNED);
    let harmless = earlier.take_while(move |inst| is_assumption(inst) || !may_free(context, body, *inst));
    let bundles =
        harmless.filter(is_assumption).filter_map(move |it| body.as_call(context, it)).flat_map(|it| it.bundles());
    bundles.filter(move |bundle| context.text(bundle.0) == b"dereferenceable").filter_map(|it| it.1.try_into().ok())
}

/// Whether an exit plainly tests what is loaded from an object of unknown size. Most loops that cannot be counted are
/// like that, and this finds out before counting is tried.
pub fn searches_unknown_object(candidate: &Candidate<'_>) -> bool {
    let Candidate { evolution, body, loop_, .. } = *candidate;
    let origin = |value: &Value| {
        let inst = value.as_inst()?;
        match body.op(inst) {
            Op::Phi if body.block_of(inst) == loop_.header => Some(candidate.start_and_next(inst)[0]),
            Op::Load(_) | Op::Call(..) | Op::Invoke(_) | Op::Alloca { .. } => None,
            _ => body.operands(inst).first().copied(),
        }
    };
    let source = |value| std::iter::successors(Some(value), origin).take(MAX_POINTER_STEPS).last().unwrap_or(value);
    let is_unknown = |pointer| {
        let (object, _) = evolution.function(body).split_offset(source(pointer));
        dereferenceable_bytes(evolution.function(body), object).is_none()
    };
    let tested = loop_.exits().filter(|&(_, to)| !edges::is_unreachable(body, to));
    let mut sources = tested.filter_map(|(from, _)| source(body.operands(edges::terminator(body, from))[0]).as_inst());
    let is_load = |inst: Inst| matches!(body.op(inst), Op::Load(_)) && loop_.contains(body.block_of(inst));
    sources.any(|inst| is_load(inst) && is_unknown(body.operands(inst)[0])) && assumed_bytes(candidate).next().is_none()
}

/// A call may, and so may another thread once an atomic operation has let it.
fn may_free(context: &Context, body: &Body, inst: Inst) -> bool {
    let is_plain_store = matches!(body.op(inst), Op::Store(access) if access.is_plain());
    effects::may_write(context, body, inst) && !is_plain_store
}
