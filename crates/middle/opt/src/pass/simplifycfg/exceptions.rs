//! Turns an `invoke` into a `call` if its landing pad does nothing, and merges landing pads that are equal. An
//! `invoke` that cannot return loses the code after it.

use bezoar_ir::{AttributeKind, Block, Builder, Inst, Op, Value};
use smallvec::SmallVec;

use super::{MAX_PREDECESSORS, Simplifier};
use crate::analysis::effects::is_lifetime_marker;
use crate::utility::edges;

/// How many blocks are followed from a pad, and how many pads it is compared with.
const MAX_SEARCH: usize = 8;

impl Simplifier<'_> {
    pub(super) fn drop_landing_pad(&mut self, block: Block, invoke: Inst) -> bool {
        let Some(call) = self.body.as_call(self.context, invoke) else { return false };
        let landing = call.targets().nth(1).expect("an invoke has two targets");
        let Some(pad) =
            self.body.first_non_phi(landing).filter(|&pad| matches!(self.body.op(pad), Op::LandingPad { .. }))
        else {
            return false;
        };
        if self.predecessors[landing].len() > MAX_PREDECESSORS {
            return false;
        }
        let never_returns = call.has(self.context, AttributeKind::NoReturn);
        if call.has(self.context, AttributeKind::NoUnwind)
            || (self.body.operands(pad).is_empty() && self.only_resumes(pad))
        {
            self.edit(block, |context, body| edges::make_call(context, body, invoke));
            return true;
        }
        if never_returns && self.drop_normal_target(block, invoke) {
            return true;
        }
        let Some(equal) = self.equal_landing_block(landing, pad) else { return false };
        self.edit(block, |_, body| _ = edges::retarget(body, block, landing, equal));
        true
    }

    fn drop_normal_target(&mut self, block: Block, invoke: Inst) -> bool {
        let normal = self.body.successors(block).next().expect("an invoke has two targets");
        let is_dead_end = self.body.first_non_phi(normal).is_some_and(|first| self.body.op(first) == Op::Unreachable);
        if is_dead_end || self.predecessors[normal].len() > MAX_PREDECESSORS {
            return false;
        }
        self.edit(block, |context, body| {
            let (nowhere, location) = (body.new_block_after(block), body.location(invoke));
            Builder { location, ..Builder::at_end(context, body, nowhere) }.unreachable();
            edges::remove_incoming(body, normal, block);
            edges::retarget(body, block, normal, nowhere);
        });
        true
    }

    /// Whether the exception that lands at `pad` is sent on with nothing done in between, or cannot land at all.
    fn only_resumes(&mut self, pad: Inst) -> bool {
        // The values that are the exception, or a field of it.
        let mut parts: SmallVec<[(Value, Option<Value>); 8]> = smallvec::smallvec![(pad.into(), None)];
        let (mut next, mut from) = (self.body.next_inst(pad), self.body.block_of(pad));
        for _ in 0..MAX_SEARCH * MAX_SEARCH {
            let Some(inst) = next else { break };
            self.replacements.apply_to(self.body, inst);
            let (body, operands) = (&*self.body, self.body.operands(inst));
            let part = |value: Value| parts.iter().find(|part| part.0 == value).map(|part| part.1);
            let is_rebuilt = |value: Value| {
                let inserts = std::iter::successors(value.as_inst(), |&insert| body.operands(insert)[0].as_inst());
                let own = inserts.take_while(|&insert| {
                    body.op(insert) == Op::InsertValue
                        && part(body.operands(insert)[1]) == Some(Some(body.operands(insert)[2]))
                });
                let fields: SmallVec<[Value; 2]> = own.take(2).map(|insert| body.operands(insert)[2]).collect();
                matches!(fields[..], [first, second] if first != second)
                    && self.context.element_count(body[pad].ty) == 2
            };
            next = body.next_inst(inst);
            let found = match body.op(inst) {
                Op::Resume => return part(operands[0]) == Some(None) || is_rebuilt(operands[0]),
                Op::Unreachable => return true,
                Op::Phi if operands.len() <= 2 * MAX_PREDECESSORS => part(edges::incoming_value(body, inst, from)),
                Op::ExtractValue => (part(operands[0]) == Some(None)).then_some(Some(operands[1])),
                Op::InsertValue => None,
                Op::Br => {
                    (next, from) =
                        (operands[0].as_block().and_then(|target| body.first_inst(target)), body.block_of(inst));
                    None
                }
                _ if is_lifetime_marker(self.context, body, inst) => None,
                _ => break,
            };
            parts.extend(found.map(|field| (inst.into(), field)));
        }
        false
    }

    /// An older block that, like `landing`, only lands and jumps to the same place with the same values.
    fn equal_landing_block(&mut self, landing: Block, pad: Inst) -> Option<Block> {
        let bare = |body: &bezoar_ir::Body, block: Block| {
            let first = body
                .first_inst(block)
                .filter(|&first| body.op(first) == body.op(pad) && body.operands(first) == body.operands(pad))?;
            (body.op(body.next_inst(first)?) == Op::Br).then_some(first)
        };
        let target = bare(self.body, landing).and(self.body.successors(landing).next())?;
        let others: SmallVec<[Block; MAX_SEARCH]> =
            self.predecessors[target].iter().copied().take(MAX_SEARCH).filter(|&other| other < landing).collect();
        let phis: SmallVec<[Inst; 4]> = self.body.phis(target).collect();
        others.into_iter().find(|&other| {
            if self.predecessors[other].is_empty() {
                return false;
            }
            let Some(equal) = bare(self.body, other) else {
                return false;
            };
            let passed: SmallVec<[_; 4]> =
                phis.iter().map(|&phi| [landing, other].map(|from| self.incoming(phi, from))).collect();
            let pads = [pad.into(), equal.into()];
            // Any other use would see a later exception in place of its own.
            let merges = passed.iter().filter(|&&values| values == pads).count();
            passed.iter().all(|&values| values[0] == values[1] || values == pads)
                && [pad, equal].iter().all(|&each| self.uses[each] as usize <= merges)
        })
    }
}
