//! Side tables of a body: the names of values, debug locations and attached metadata.

use super::{Body, Span};
use crate::{Attachment, AttachmentKind, Block, Id, Inst, Metadata, SideTable, Value, ValueKind};

id! {
    struct Parameter;
}

#[derive(Clone, Debug, Default)]
pub(super) struct Annotations {
    name_pool: Vec<u8>,
    inst_names: SideTable<Inst, Span>,
    block_names: SideTable<Block, Span>,
    parameter_names: SideTable<Parameter, Span>,
    names_may_collide: bool,
    locations: SideTable<Inst, Option<Metadata>>,
    attachment_pool: Vec<Attachment>,
    attachments: SideTable<Inst, Span>,
}

impl Annotations {
    pub fn clear(&mut self) {
        self.name_pool.clear();
        self.inst_names.clear();
        self.block_names.clear();
        self.parameter_names.clear();
        self.names_may_collide = false;
        self.locations.clear();
        self.attachment_pool.clear();
        self.attachments.clear();
    }
}

impl Body {
    /// The name of an instruction, block or parameter; empty if it is known by a number.
    #[inline]
    pub fn name(&self, value: impl Into<Value>) -> &[u8] {
        let annotations = &self.annotations;
        let span = match value.into().kind() {
            ValueKind::Inst(inst) => annotations.inst_names[inst],
            ValueKind::Block(block) => annotations.block_names[block],
            ValueKind::Parameter(index) => annotations.parameter_names[Parameter::new(index as usize)],
            ValueKind::Metadata(_) | ValueKind::Constant(_) => Span::default(),
        };
        &annotations.name_pool[span.range()]
    }

    /// Names a value. The name may be taken: writers add a number where [`Body::names_may_collide`].
    pub fn set_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        self.annotations.names_may_collide |= !name.is_empty();
        self.set_unique_name(value, name);
    }

    /// Gives a value a name that no other value of this body has.
    #[inline]
    pub fn set_unique_name(&mut self, value: impl Into<Value>, name: &[u8]) {
        let annotations = &mut self.annotations;
        let slot = match value.into().kind() {
            ValueKind::Inst(inst) => &mut annotations.inst_names[inst],
            ValueKind::Block(block) => &mut annotations.block_names[block],
            ValueKind::Parameter(index) => &mut annotations.parameter_names[Parameter::new(index as usize)],
            ValueKind::Metadata(_) | ValueKind::Constant(_) => return,
        };
        *slot = Span::append(&mut annotations.name_pool, name);
    }

    pub fn names_may_collide(&self) -> bool {
        self.annotations.names_may_collide
    }

    /// The `!dbg` location.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Metadata> {
        self.annotations.locations[inst]
    }

    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Metadata>) {
        if location != self.location(inst) {
            self.annotations.locations[inst] = location;
        }
    }

    /// All attached metadata but the `!dbg` location.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> &[Attachment] {
        &self.annotations.attachment_pool[self.annotations.attachments[inst].range()]
    }

    #[inline]
    pub fn attachment(&self, inst: Inst, kind: AttachmentKind) -> Option<Metadata> {
        self.attachments(inst).iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// Quicker than a walk over the instructions, but it also sees attachments that are gone.
    pub fn may_have_attachment(&self, test: impl Fn(&Attachment) -> bool) -> bool {
        self.annotations.attachment_pool.iter().any(test)
    }

    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: &[Attachment]) {
        if attachments != self.attachments(inst) {
            self.annotations.attachments[inst] = Span::append(&mut self.annotations.attachment_pool, attachments);
        }
    }

    /// Rewrites every mention of metadata, dead ones included.
    pub fn map_metadata(&mut self, map: impl Fn(Metadata) -> Metadata) {
        self.annotations.locations.values_mut().iter_mut().flatten().for_each(|node| *node = map(*node));
        self.annotations.attachment_pool.iter_mut().for_each(|attachment| attachment.node = map(attachment.node));
        self.map_operands(|operand| operand.as_metadata().map_or(operand, |node| map(node).into()));
        self.records.map_metadata(map);
    }

    pub fn retain_attachments(&mut self, inst: Inst, keep: impl Fn(&Attachment) -> bool) {
        let kept: smallvec::SmallVec<[Attachment; 4]> = self.attachments(inst).iter().copied().filter(keep).collect();
        self.set_attachments(inst, &kept);
    }
}
