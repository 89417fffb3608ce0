//! Finds the stores of a loop that fill or copy memory without gaps, and replaces them by a call.

use bezoar_ir::*;
use smallvec::{SmallVec, smallvec};

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::evolution::{Expr, ScalarEvolution};
use crate::analysis::{CanonicalLoop, FunctionRef, LoopNest, Uses, effects};
use crate::context::PassContext;
use crate::utility::edges;
use crate::utility::expander::Expander;
use crate::utility::transfer::{self, AlignedPointer};

/// A loop with more accesses is left alone.
const MAX_ACCESSES: usize = 32;
/// What the addresses and the size may cost.
const BUDGET: u32 = 24;

/// A plain load or store, or a call of `memset` or `memcpy`.
#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    pointer: AlignedPointer,
    /// `None` for a load.
    content: Option<Content>,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// This `i8` in each byte.
    Fill(Value),
    /// What the access with this index reads.
    Copy(usize),
    Other,
}

/// The bytes that some accesses cover in the first iteration.
#[derive(Clone)]
struct Stretch {
    accesses: SmallVec<[usize; 2]>,
    start: Expr,
    step: Expr,
    size: Expr,
    align: Align,
}

/// A call that is to go at the end of a preheader.
struct Idiom {
    preheader: Block,
    intrinsic: Intrinsic,
    to: (Expr, Align),
    source: Source,
    size: Expr,
    replaced: SmallVec<[Inst; 2]>,
}

enum Source {
    Byte(Value),
    Memory(Expr, Align),
}

/// Returns how many calls it made.
pub(super) fn replace_stores(pass: &mut PassContext<'_>, nest: &LoopNest) -> usize {
    let function = pass.function();
    let loops: Vec<_> = nest.canonical_loops().filter_map(|loop_| Some((loop_, accesses(function, &loop_)?))).collect();
    if loops.is_empty() || !may_call_library(pass) {
        return 0;
    }
    let evolution = pass.scalar_evolution();
    let mut expander = Expander::new(&evolution);
    let finder =
        |(loop_, accesses)| Finder { pass, evolution: &evolution, expander: &expander, loop_, accesses }.idioms();
    let idioms: Vec<Idiom> = loops.into_iter().flat_map(finder).collect();
    for idiom in &idioms {
        let end = edges::terminator(pass.body, idiom.preheader);
        let location = pass.body.location(idiom.replaced[0]);
        idiom.emit(&mut Builder { location, ..Builder::before(pass.context, pass.body, end) }, &mut expander);
    }
    idioms.iter().flat_map(|idiom| &idiom.replaced).for_each(|&inst| pass.body.remove_inst(inst));
    idioms.len()
}

/// The library's own functions must not call themselves.
fn may_call_library(pass: &PassContext<'_>) -> bool {
    let (function, own) = (pass.function(), pass.context.globals[pass.global].name());
    let names: [&[u8]; 3] = [b"memset", b"memcpy", b"memmove"];
    pass.target.description().has_library && names.into_iter().all(|name| name != own && function.allows_builtin(name))
}

/// All that a loop does to memory, if it may fill or copy some, and has no other effects.
fn accesses(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>) -> Option<Vec<Access>> {
    let FunctionRef { context, body, .. } = function;
    let mut all: Vec<Access> = Vec::new();
    for inst in loop_.insts(body) {
        let operand = |index: usize, align| AlignedPointer { pointer: body.operands(inst)[index], align };
        let argument = |index| AlignedPointer::argument(context, body, inst, index);
        let (pointer, content) = match (body.op(inst), function.intrinsic(inst)) {
            (Op::Load(access), _) if access.is_plain() => (operand(0, access.align), None),
            (Op::Store(access), _) if access.is_plain() => {
                (operand(1, access.align), Some(stored_content(function, loop_, body.operands(inst)[0], &all)))
            }
            _ if effects::is_volatile(context, body, inst) => return None,
            (Op::Call(..), Some(Intrinsic::Memset)) if loop_.is_invariant(body, body.operands(inst)[2]) => {
                (argument(0), Some(Content::Fill(body.operands(inst)[2])))
            }
            (Op::Call(..), Some(Intrinsic::Memcpy)) => {
                all.push(Access { inst, pointer: argument(1), content: None });
                (argument(0), Some(Content::Copy(all.len() - 1)))
            }
            (_, Some(Intrinsic::Assume | Intrinsic::ExperimentalNoaliasScopeDecl)) => continue,
            _ if effects::has_side_effects(context, body, inst) || effects::may_read(context, body, inst) => {
                return None;
            }
            _ => continue,
        };
        all.push(Access { inst, pointer, content });
        if all.len() > MAX_ACCESSES {
            return None;
        }
    }
    all.iter().any(|access| access.content.is_some_and(|content| content != Content::Other)).then_some(all)
}

fn stored_content(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, value: Value, earlier: &[Access]) -> Content {
    let (context, ty) = (function.context, function.type_of(value));
    let lane = context.lane_type(ty);
    let is_plain_data = lane == Type::PTR || lane.is_int() || lane.is_float();
    // Otherwise the store leaves bits unspecified.
    if !is_plain_data || function.is_scalable(ty) || 8 * context.store_size(lane) != context.bit_size(lane) {
        return Content::Other;
    }
    if let Some(load) = earlier.iter().position(|access| value == access.inst.into()) {
        return Content::Copy(load);
    }
    if ty == Type::I8 && loop_.is_invariant(function.body, value) {
        return Content::Fill(value);
    }
    repeated_byte(context, value)
        .map_or(Content::Other, |byte| Content::Fill(context.int(Type::I8, byte.into()).into()))
}

fn repeated_byte(context: &Context, value: Value) -> Option<u8> {
    if context.is_zero(value) {
        return Some(0);
    }
    let bytes = context.as_int(value)?.to_le_bytes();
    bytes.iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])
}

struct Finder<'a> {
    pass: &'a PassContext<'a>,
    evolution: &'a ScalarEvolution<'a>,
    expander: &'a Expander<'a>,
    loop_: CanonicalLoop<'a>,
    accesses: Vec<Access>,
}

impl Finder<'_> {
    fn idioms(&self) -> Vec<Idiom> {
        let mut stretches: Vec<Stretch> = Vec::new();
        for index in (0..self.accesses.len()).filter(|&index| self.is_candidate(index)) {
            let Some(mut stretch) = self.stretch(index) else { continue };
            // The fields of a struct are filled one by one.
            while let Some((other, joined)) =
                stretches.iter().enumerate().find_map(|(at, it)| Some((at, self.joined(it, &stretch)?)))
            {
                stretches.remove(other);
                stretch = joined;
            }
            stretches.push(stretch);
        }
        let idioms: Vec<Idiom> = stretches.iter().filter_map(|stretch| self.idiom(stretch)).collect();
        let (writes, replaced) =
            (self.accesses.iter().filter(|it| it.content.is_some()), idioms.iter().map(|it| it.replaced.len()));
        if self.pass.prefers_size() && replaced.sum::<usize>() < writes.count() { Vec::new() } else { idioms }
    }

    /// Whether an access fills or copies, exactly once in each iteration.
    fn is_candidate(&self, index: usize) -> bool {
        let (Access { inst, content, .. }, loop_) = (self.accesses[index], &self.loop_);
        let block = self.pass.body.block_of(inst);
        content.is_some_and(|content| content != Content::Other)
            && loop_.loops.innermost(block) == Some(loop_.id)
            && loop_.dominates_latch(block)
            && loop_.exits().all(|(from, _)| loop_.dominators.dominates(block, from))
    }

    fn stretch(&self, index: usize) -> Option<Stretch> {
        let Self { evolution, pass: PassContext { context, body, .. }, .. } = *self;
        let Access { inst, pointer: AlignedPointer { pointer, align }, .. } = self.accesses[index];
        let block = body.block_of(inst);
        let affine = evolution.affine(evolution.of_use(body, pointer, block)?, self.loop_.id)?;
        let size = match body.op(inst) {
            Op::Load(_) => evolution.constant_like(affine.step, context.store_size(body[inst].ty) as i64),
            Op::Store(_) => evolution
                .constant_like(affine.step, context.store_size(body.type_of(context, body.operands(inst)[0])) as i64),
            _ => evolution.of_use(body, body.operands(inst)[3], block)?,
        };
        let is_usual =
            evolution.type_of(affine.start) == Type::PTR && evolution.type_of(size) == evolution.type_of(affine.step);
        is_usual.then(|| Stretch { accesses: smallvec![index], start: affine.start, step: affine.step, size, align })
    }

    /// Two stretches that are filled alike, if one starts where the other ends.
    fn joined(&self, first: &Stretch, second: &Stretch) -> Option<Stretch> {
        let [one, other] = [first, second].map(|stretch| self.accesses[stretch.accesses[0]].content);
        if one != other || !matches!(one, Some(Content::Fill(_))) || first.step != second.step {
            return None;
        }
        let is_before = |(low, high): &(&Stretch, &Stretch)| {
            let sizes = [low.size, high.size].map(|size| self.evolution.as_constant(size));
            sizes.into_iter().all(|size| size > Some(0)) && self.evolution.add(low.start, low.size) == high.start
        };
        let (low, high) = [(first, second), (second, first)].into_iter().find(is_before)?;
        let accesses = low.accesses.iter().chain(&high.accesses).copied().collect();
        Some(Stretch { accesses, size: self.evolution.add(low.size, high.size), ..low.clone() })
    }

    fn idiom(&self, to: &Stretch) -> Option<Idiom> {
        let (evolution, body, id) = (self.evolution, &*self.pass.body, self.loop_.id);
        let goes_up = to.step == to.size;
        if (!goes_up && to.step != evolution.negate(to.size)) || !evolution.always_advances(body, id) {
            return None;
        }
        let count = evolution.backedge_count(body, id).filter(|&it| evolution.width(it) <= evolution.width(to.size))?;
        let trips = evolution.trip_count(body, id, count, evolution.type_of(to.size));
        let lowest = |it: &Stretch| match goes_up {
            true => it.start,
            false => evolution.add(it.start, evolution.mul(it.step, evolution.add_constant(trips, -1))),
        };
        let mut own = to.accesses.clone();
        let (intrinsic, source) = match self.accesses[own[0]].content? {
            Content::Fill(byte) => (Intrinsic::Memset, Source::Byte(byte)),
            Content::Copy(load) => {
                let from = self.stretch(load).filter(|from| from.step == to.step)?;
                own.push(load);
                (self.kind_of_copy(to, &from, goes_up)?, Source::Memory(lowest(&from), from.align))
            }
            Content::Other => return None,
        };
        let conflicts = |other: usize| {
            let is_write = |index: usize| self.accesses[index].content.is_some();
            own.iter().any(|&index| (is_write(index) || is_write(other)) && self.may_meet(index, other))
        };
        if (0..self.accesses.len()).any(|other| !own.contains(&other) && conflicts(other)) {
            return None;
        }
        let (start, size) = (lowest(to), evolution.mul(trips, to.size));
        let replaced = to.accesses.iter().map(|&index| self.accesses[index].inst).collect();
        let idiom = Idiom { preheader: self.loop_.preheader, intrinsic, to: (start, to.align), source, size, replaced };
        (self.expander.cost(body, &[start, size], idiom.preheader) <= BUDGET).then_some(idiom)
    }

    /// `None` if the loop may read what it has written.
    fn kind_of_copy(&self, to: &Stretch, from: &Stretch, goes_up: bool) -> Option<Intrinsic> {
        let (store, load) = (to.accesses[0], from.accesses[0]);
        if !self.may_meet(store, load) {
            return Some(Intrinsic::Memcpy);
        }
        // A load that stays for another user would see the moved bytes.
        let is_private = || self.pass.analysis::<Uses>().users(self.accesses[load].inst).nth(1).is_none();
        let lead = self.evolution.constant_difference(from.start, to.start)?;
        let reads_first = self.evolution.as_constant(to.size) > Some(0) && if goes_up { lead >= 0 } else { lead <= 0 };
        (reads_first && is_private()).then_some(Intrinsic::Memmove)
    }

    /// Whether two accesses may touch the same byte, in any two iterations.
    fn may_meet(&self, first: usize, second: usize) -> bool {
        let (function, aliases) = (self.pass.function(), self.pass.analysis::<AliasAnalysis>());
        let [first, second] = [first, second].map(|index| {
            let Access { inst, pointer, .. } = self.accesses[index];
            aliases.location(function, inst, pointer.pointer, None)
        });
        aliases.may_ever_overlap(function, &first, &second, self.loop_.blocks)
    }
}

impl Idiom {
    fn emit(&self, builder: &mut Builder<'_>, expander: &mut Expander<'_>) {
        let to = AlignedPointer { pointer: expander.expand(builder, self.to.0), align: self.to.1 };
        let size = expander.expand(builder, self.size);
        match self.source {
            Source::Byte(byte) => transfer::fill(builder, to, byte, size),
            Source::Memory(start, align) => {
                let from = AlignedPointer { pointer: expander.expand(builder, start), align };
                transfer::copy(builder, self.intrinsic, to, from, size)
            }
        };
    }
}
