//! Bypasses empty blocks, which hold only phis and an unconditional branch.

use bezoar_ir::{AttachmentKind, Block, Inst, Op, Value};
use smallvec::SmallVec;

use super::{MAX_PREDECESSORS, Simplifier};
use crate::utility::edges;

/// The most entries that leading one block's predecessors past it may add to phis.
const MAX_NEW_ENTRIES: usize = 1000;

impl Simplifier<'_> {
    /// A chain of such blocks is shortened from its end, so that each predecessor is led on only once.
    pub(super) fn forward(&mut self, block: Block) -> bool {
        let mut chain = SmallVec::<[Block; 4]>::new();
        let mut next = self.passes_to(block);
        while let Some(link) = next
            && link != block
            && !self.is_chained[link]
        {
            self.is_chained[link] = true;
            chain.push(link);
            next = self.passes_to(link);
        }
        let mut changed = false;
        for link in chain.into_iter().rev().chain([block]) {
            changed |= self.bypass(link);
        }
        changed
    }

    /// Where a block goes, if that is all it does.
    fn passes_to(&self, block: Block) -> Option<Block> {
        let jump = self.body.first_non_phi(block).filter(|&first| self.body.op(first) == Op::Br)?;
        self.body.operands(jump)[0].as_block().filter(|&target| target != block)
    }

    fn bypass(&mut self, block: Block) -> bool {
        let Some(target) = self.passes_to(block) else { return false };
        let (jump, count) = (edges::terminator(self.body, block), self.predecessors[block].len());
        if count == 0 || count + self.predecessors[target].len() > MAX_PREDECESSORS || self.is_addressed[block] {
            return false;
        }
        let sources = self.predecessors[block].clone();
        let phis: SmallVec<[Inst; 4]> = self.body.phis(target).collect();
        let is_at_loop_header = self.is_header[block] || self.is_header[target];
        if is_at_loop_header && !phis.is_empty() && (sources.len() > 1 || self.keeps_loops) {
            return false; // the block serves as a preheader or a latch
        }
        if self.would_mix_loops(block, target, &sources) {
            return false;
        }
        if (sources.len() - 1) * phis.len() > MAX_NEW_ENTRIES {
            return false;
        }
        let is_fixed =
            |&from: &Block| matches!(self.body.op(edges::terminator(self.body, from)), Op::IndirectBr | Op::CallBr(_));
        if sources.iter().any(is_fixed) {
            return false; // these edges cannot be led elsewhere
        }
        let passed: SmallVec<[Value; 4]> = phis.iter().map(|&phi| self.incoming(phi, block)).collect();
        let is_only_passed =
            |own: Inst| self.uses[own] as usize <= passed.iter().filter(|&&value| value == own.into()).count();
        if !self.body.phis(block).all(is_only_passed) {
            return false;
        }
        let mut entries = Vec::with_capacity(phis.len() * sources.len());
        for &from in &sources {
            let is_shared = !phis.is_empty() && self.predecessors[target].contains(&from);
            for (&phi, &value) in phis.iter().zip(&passed) {
                let own = value.as_inst().filter(|&inst| self.body.parent(inst) == Some(block));
                let value = own.map_or(value, |own| self.incoming(own, from));
                if is_shared && self.incoming(phi, from) != value {
                    return false;
                }
                entries.push((phi, value, from));
            }
        }
        for (phi, value, from) in entries {
            self.count_uses(value, 1);
            self.body.push_operands(phi, &[value, from.into()]);
        }
        // These uses go with the block. Counted on, they would keep the block before it in a chain.
        for (value, _) in self.body.phis(block).flat_map(|own| self.body.incoming(own)) {
            if let Some(used) = self.replacements.resolve(value).as_inst() {
                self.uses[used] = self.uses[used].saturating_sub(1);
            }
        }
        self.lead_past(block, target, &sources, jump);
        true
    }

    /// Whether two loops would come to share a header or a latch, and so lose the hints of one.
    fn would_mix_loops(&self, block: Block, target: Block, sources: &[Block]) -> bool {
        let id_of = |block| self.body.attachment(edges::terminator(self.body, block), AttachmentKind::LOOP);
        let has_another = |own| sources.iter().any(|&from| id_of(from).is_some_and(|other| other != own));
        let is_hinted_header = self.is_header[block] && sources.iter().any(|&from| id_of(from).is_some());
        (is_hinted_header && self.is_header[target]) || id_of(block).is_some_and(has_another)
    }

    fn lead_past(&mut self, block: Block, target: Block, sources: &[Block], jump: Inst) {
        let marks: SmallVec<[_; 1]> =
            self.body.attachments(jump).iter().copied().filter(|it| it.kind == AttachmentKind::LOOP).collect();
        for &from in sources {
            edges::retarget(self.body, from, block, target);
            let last = edges::terminator(self.body, from);
            if !marks.is_empty() && self.body.attachment(last, AttachmentKind::LOOP).is_none() {
                self.body.set_attachments(last, &[self.body.attachments(last), &marks].concat());
            }
        }
        self.predecessors[block].clear();
        self.predecessors[target].extend_from_slice(sources);
        self.is_header[target] |= self.is_header[block];
        self.discard(block);
    }
}
