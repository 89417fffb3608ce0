//! Leads a predecessor past a branch whose outcome is known from there, through a copy of the branch's block.

use bezoar_ir::*;
use bezoar_semantics::fold;
use smallvec::SmallVec;

use crate::analysis::View;
use crate::analysis::known::{Facts, Known};
use crate::utility::cfg::{Cfg, Visit};
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges};
use crate::{Changed, Subject};

const MAX_ROUNDS: usize = 4;
/// The most instructions that are copied, apart from phis, markers and the terminator.
const MAX_COPIED: usize = 7;
const MAX_PHI_ENTRIES: usize = 4096;
const MAX_CASES: usize = 512;
/// How far into a condition's operands its value is followed.
const MAX_DEPTH: u32 = 4;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let mut count = 0;
    for _ in 0..MAX_ROUNDS {
        let (cfg, context) = (subject.cfg(), subject.context);
        let mut threads = find(View { context, global: subject.global, body: subject.body }, &cfg);
        if threads.is_empty() {
            break;
        }
        threads.sort_unstable();
        threads.dedup();
        let mut copies = Copies::default();
        for group in threads.chunk_by(|first, second| (first.0, first.1) == (second.0, second.1)) {
            let (block, way, _) = group[0];
            let copy = copies.duplicate(
                context,
                subject.body,
                block,
                &group.iter().map(|thread| thread.2).collect::<Vec<_>>(),
            );
            let target = subject.body.successors(copy).nth(way).expect("the way is one of the block's");
            edges::make_branch(subject.body, copy, target);
        }
        subject.forget_cfg();
        let cfg = subject.cfg();
        copies.repair(context, subject.body, &cfg);
        if edges::remove_unreachable_blocks(context, subject.body, &cfg.flow) {
            subject.forget_cfg();
        }
        count += threads.len();
    }
    subject.counters.add("edges threaded", count);
    Changed::control_flow_if(count > 0)
}

/// Each block, with the index of the successor that it goes to when it is entered from a predecessor.
fn find(view: View<'_>, cfg: &Cfg) -> Vec<(Block, usize, Block)> {
    let (body, flow) = (view.body, &cfg.flow);
    let mut is_candidate = SideTable::<Block, bool>::default();
    flow.reverse_postorder()
        .iter()
        .filter(|&&block| can_thread(view, cfg, block))
        .for_each(|&block| is_candidate[block] = true);
    let (mut facts, mut marks, mut threads) = (Facts::new(view), Vec::new(), Vec::new());
    for visit in cfg.walk(body.entry()).take_while(|_| !is_candidate.is_empty()) {
        let Visit::Enter(from) = visit else {
            facts.forget_since(marks.pop().unwrap_or(0));
            continue;
        };
        marks.push(facts.mark());
        facts.enter(view, flow, from);
        body.insts(from).for_each(|inst| _ = facts.describe(view, inst));
        let is_plain =
            matches!(body.op(edges::terminator(body, from)), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
        for &block in flow.successors(from).iter().filter(|&&block| is_plain && is_candidate[block]) {
            let mark = facts.mark();
            facts.assume_edge(view, from, block);
            threads.extend(Edge { view, facts: &facts, from, block }.way_out().map(|way| (block, way, from)));
            facts.forget_since(mark);
        }
    }
    threads
}

fn can_thread(view: View<'_>, cfg: &Cfg, block: Block) -> bool {
    let (context, body, sources) = (view.context, view.body, cfg.flow.predecessors(block));
    let last = edges::terminator(body, block);
    let is_free = |inst| {
        matches!(body.op(inst), Op::Phi | Op::ExtractValue | Op::InsertValue)
            || crate::utility::effects::is_lifetime_marker(context, body, inst)
    };
    matches!(body.op(last), Op::CondBr | Op::Switch)
        && sources.len() > 1
        && body.operands(last).len() <= 2 * MAX_CASES
        && !edges::is_pad(body, block)
        && body.insts(block).filter(|&inst| !is_free(inst)).nth(MAX_COPIED + 1).is_none()
        && body.phis(block).count() * sources.len() <= MAX_PHI_ENTRIES
        && body.insts(block).all(|inst| clone::can_duplicate(context, body, inst) && !matches!(body.op(inst), Op::Alloca { .. }))
        // A way into a loop that passes its header would make it irreducible.
        && !sources.iter().any(|&from| cfg.flow.is_reachable(from) && cfg.dominators().dominates(block, from))
}

struct Edge<'a> {
    view: View<'a>,
    /// As they are on the edge.
    facts: &'a Facts,
    from: Block,
    block: Block,
}

impl Edge<'_> {
    fn way_out(&self) -> Option<usize> {
        let (body, last) = (self.view.body, edges::terminator(self.view.body, self.block));
        let bits = self.known(body.operands(last)[0], MAX_DEPTH)?.as_constant()?;
        Some(match body.op(last) {
            Op::CondBr => usize::from(bits == 0),
            _ => body
                .cases(last)
                .position(|(case, _)| self.view.context.as_u64(case) == Some(bits))
                .map_or(0, |index| index + 1),
        })
    }

    /// The value before the block that `value` is on this edge, or else the instruction in the block that computes it.
    fn translated(&self, value: Value) -> Result<Value, Inst> {
        match value.as_inst().filter(|&inst| self.view.body.parent(inst) == Some(self.block)) {
            Some(phi) if self.view.body.op(phi) == Op::Phi => Ok(edges::incoming_value(self.view.body, phi, self.from)),
            Some(inst) => Err(inst),
            None => Ok(value),
        }
    }

    fn known(&self, value: Value, depth: u32) -> Option<Known> {
        let inst = match self.translated(value) {
            Ok(earlier) => return self.facts.of(self.view, earlier),
            Err(inst) => inst,
        };
        let (data, operands, depth) = (&self.view.body[inst], self.view.body.operands(inst), depth.checked_sub(1)?);
        let operand = |index: usize| self.known(operands[index], depth);
        let width = data.ty.int_width().filter(|&width| width <= 64)?;
        let known = match data.op {
            Op::Binary(op) => {
                operand(0).zip(operand(1)).map(|(left, right)| Known::binary(op, data.flags, &left, &right))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                operand(0).map(|from| from.cast(op, data.flags, width))
            }
            Op::Cast(CastOp::PtrToInt) => operand(0).filter(|from| from.width == width),
            Op::ICmp(predicate) => {
                self.compare(predicate, [operands[0], operands[1]], depth).map(|holds| Known::constant(1, holds.into()))
            }
            Op::Select => match operand(0)?.as_constant() {
                Some(condition) => operand(if condition == 1 { 1 } else { 2 }),
                None => operand(1).zip(operand(2)).map(|(first, second)| first.either(&second)),
            },
            _ => None,
        };
        known.or(Some(Known::nothing(width)))
    }

    fn compare(&self, predicate: IntPredicate, sides: [Value; 2], depth: u32) -> Option<bool> {
        let [Ok(left), Ok(right)] = sides.map(|side| self.translated(side)) else {
            return self.known(sides[0], depth)?.compare(predicate, &self.known(sides[1], depth)?);
        };
        let constants: Option<SmallVec<[_; 2]>> = [left, right].iter().map(|side| side.as_constant()).collect();
        let folded = || fold::operation(self.view.context, Op::ICmp(predicate), Flags::empty(), Type::I1, &constants?);
        self.facts
            .compare(self.view, predicate, left, right)
            .or_else(|| Some(self.view.context.as_u64(folded()?)? == 1))
    }
}
