//! Keeps a counterexample from resting on an overlap that the source's `!tbaa` may rule out.

use bezoar_ir::{AttachmentKind, Inst, Metadata};
use bezoar_semantics::Bits;

use super::Encoder;
use crate::model::{Mode, Pointer};
use crate::term::Term;

/// Past this many accesses with `!tbaa`, no counterexample is trusted.
const MAX_TBAA_ACCESSES: usize = 64;

pub struct TbaaAccess<'t> {
    tag: Metadata,
    reach: Term<'t>,
    range: [Pointer<'t>; 2],
    writes: bool,
}

impl<'t> Encoder<'t> {
    pub fn note_alias_rules(&mut self, inst: Inst, start: Pointer<'t>, size: u64, writes: bool) {
        if !self.is_source() || self.environment.mode == Mode::Lockstep {
            return;
        }
        let Some(tag) = self.body.attachment(inst, AttachmentKind::TBAA) else { return };
        let others = self.tbaa_accesses.iter().take(MAX_TBAA_ACCESSES);
        let overlaps = |other: &TbaaAccess<'t>| {
            other.reach
                & start.block.equals(&other.range[0].block)
                & start.address.below(&other.range[1].address)
                & other.range[0].address.below(&start.plus(size).address)
        };
        let clash = self.pool.any(others.filter(|other| other.tag != tag && (writes || other.writes)).map(overlaps));
        let may_be_immutable = self.context.metadata.operand(tag, 3).is_some();
        self.overapproximate_if(
            clash | clash.truth(may_be_immutable || self.tbaa_accesses.len() > MAX_TBAA_ACCESSES),
            "`!tbaa` is not modelled",
        );
        self.tbaa_accesses.push(TbaaAccess {
            tag,
            reach: self.state.reach(),
            range: [start, start.plus(size)],
            writes,
        });
    }
}
