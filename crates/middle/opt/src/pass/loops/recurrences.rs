//! `shorten-recurrences`: an unrolled loop adds each of its terms to its total in turn, and so waits for every addition.
//! This combines the terms first, so that an iteration only waits for one.
//!
//! Needs the loops. Preserves the control-flow graph.

use bezoar_ir::{BinaryOp, Body, Builder, Context, Flags, Inst, Op, SideTable, Value};

use crate::analysis::{CanonicalLoop, LoopNest, PreservedAnalyses, count_uses};
use crate::context::PassContext;
use crate::utility::edges;

const MIN_LINKS: usize = 3;
/// How many operations are searched for the way from a phi to its next value.
const MAX_VISITS: usize = 64;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let (uses, mut chains) = (count_uses(pass.body), Vec::new());
    for loop_ in nest.canonical_loops().filter(CanonicalLoop::is_innermost) {
        chains.extend(pass.body.phis(loop_.header).filter_map(|phi| Chain::of(pass.body, &loop_, &uses, phi)));
    }
    // Two phis may have one next value.
    chains.sort_by_key(Chain::last);
    chains.dedup_by_key(|chain| chain.last());
    chains.iter().for_each(|chain| chain.shorten(pass.context, pass.body));
    pass.counters.add("recurrences shortened", chains.len());
    nest.preserve_cfg(!chains.is_empty())
}

/// Like operations that lead from a phi to its next value. Nothing else uses the phi, or any but the last of them.
struct Chain {
    phi: Inst,
    links: Vec<Inst>,
}

impl Chain {
    fn of(body: &Body, loop_: &CanonicalLoop<'_>, uses: &SideTable<Inst, u32>, phi: Inst) -> Option<Self> {
        use BinaryOp::*;
        let last = edges::incoming_value(body, phi, loop_.latch?).as_inst()?;
        if !matches!(body.op(last), Op::Binary(Add | Mul | And | Or | Xor)) || uses[phi] != 1 {
            return None;
        }
        let is_link =
            |&inst: &Inst| body.op(inst) == body.op(last) && uses[inst] == 1 && body.parent(inst) == body.parent(last);
        // Each operation that is found has the index of its user.
        let (mut found, mut index) = (vec![(last, None)], 0);
        while !body.operands(found[index].0).contains(&phi.into()) {
            let operands = body.operands(found[index].0).iter().filter_map(|operand| operand.as_inst());
            found.extend(operands.filter(is_link).map(|inst| (inst, Some(index))));
            index += 1;
            if index == found.len().min(MAX_VISITS) {
                return None;
            }
        }
        let links: Vec<Inst> = std::iter::successors(Some(index), |&it| found[it].1).map(|it| found[it].0).collect();
        (links.len() >= MIN_LINKS).then_some(Self { phi, links })
    }

    fn last(&self) -> Inst {
        self.links[self.links.len() - 1]
    }

    /// Moves the phi from the first link to the end. The partial results are new, and may wrap.
    fn shorten(&self, context: &Context, body: &mut Body) {
        let (last, phi) = (self.last(), self.phi.into());
        let (op, ty) = (body.op(last), body[last].ty);
        let before = std::iter::once(self.phi).chain(self.links.iter().copied());
        let term = |(&link, before): (&Inst, Inst)| match body.first_operands(link) {
            [carried, term] if carried == before.into() => term,
            [term, _] => term,
        };
        let terms: Vec<Value> = self.links.iter().zip(before).map(term).collect();
        let mut combined = terms[0];
        for (&link, &term) in self.links.iter().zip(&terms).skip(1) {
            combined = Builder::before(context, body, link).inst(op, ty, &[combined, term]).into();
        }
        body.set_operands(last, &[phi, combined]);
        body[last].flags = Flags::empty();
        self.links.iter().rev().skip(1).for_each(|&link| body.remove_inst(link));
    }
}
