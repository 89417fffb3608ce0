//! Metadata that passes rely on and that is attached to instructions.

use super::Verifier;
use crate::{Attachment, AttachmentKind, Body, Context, Error, Inst, Int, Metadata, Op, Result};

fn integer(context: &Context, operand: Option<Metadata>) -> Option<Int> {
    context.as_int(context.metadata.as_constant(operand?)?)
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn attachment(&mut self, body: &Body, inst: Inst, attachment: Attachment) -> Result<()> {
        let (op, ty, Attachment { kind, node }) = (body.op(inst), body[inst].ty, attachment);
        let is_load = matches!(op, Op::Load(_));
        let (fits, place) = match kind {
            AttachmentKind::TBAA => (
                is_load
                    || matches!(
                        op,
                        Op::Store(_) | Op::Call(..) | Op::VaArg | Op::AtomicRmw { .. } | Op::CmpXchg { .. }
                    ),
                "an access to memory",
            ),
            AttachmentKind::RANGE => {
                let bound = integer(self.context, self.context.metadata.operand(node, 0));
                let fits = bound.is_none_or(|bound| Some(bound.width()) == self.context.lane_type(ty).int_width());
                (
                    fits && (is_load || op.call_site().is_some()),
                    "a load or call that gives integers as wide as its bounds",
                )
            }
            AttachmentKind::NONNULL | AttachmentKind::ALIGN => (is_load && ty.is_pointer(), "a load of a pointer"),
            AttachmentKind::DEREFERENCEABLE | AttachmentKind::DEREFERENCEABLE_OR_NULL => {
                (ty.is_pointer() && (is_load || matches!(op, Op::Cast(_))), "a load of a pointer, or an `inttoptr`")
            }
            AttachmentKind::FPMATH => (self.context.lane_type(ty).is_float(), "a floating-point result"),
            AttachmentKind::PROF => return self.branch_weights(body, inst, node),
            AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS => (true, ""),
            _ => return Ok(()),
        };
        let name = || self.context.metadata.attachment_name(kind).escape_ascii();
        require!(fits, "`!{}` belongs on {place}", name());
        if !self.good_attachments.contains(&attachment) {
            if let Some(shape) = self.expected_shape(attachment) {
                let error = Error::unplaced(format!("`!{}` takes {shape}", name()));
                return Err(error.with_note(self.context.metadata.position(node), "its node is here"));
            }
            self.good_attachments.insert(attachment);
        }
        Ok(())
    }

    /// What the node ought to be, if it is not.
    fn expected_shape(&self, Attachment { kind, node }: Attachment) -> Option<&'static str> {
        let (context, table) = (self.context, &self.context.metadata);
        let operands = table.as_tuple(node).unwrap_or_default();
        let tuple = |operand: Option<Metadata>| table.as_tuple(operand?);
        let number = match *operands {
            [only] => integer(context, only).filter(|number| number.width() == 64),
            _ => None,
        };
        let (fits, shape) = match kind {
            AttachmentKind::TBAA => (
                matches!(*operands, [base, access, offset, ..] if tuple(base).and(tuple(access)).and(integer(context, offset)).is_some()),
                "a base type, an access type and an offset",
            ),
            AttachmentKind::RANGE => {
                let bounds: Option<Vec<Int>> = operands.iter().map(|&bound| integer(context, bound)).collect();
                let fits = bounds.is_some_and(|bounds| {
                    let (pairs, rest) = bounds.as_chunks();
                    let is_uniform = bounds.iter().all(|bound| bound.width() == bounds[0].width());
                    !pairs.is_empty() && rest.is_empty() && is_uniform && pairs.iter().all(|[low, high]| low != high)
                });
                (fits, "pairs of unequal integers of one type")
            }
            AttachmentKind::NONNULL => (operands.is_empty(), "an empty node"),
            AttachmentKind::ALIGN => (number.is_some_and(|it| it.is_power_of_two()), "one i64, a power of two"),
            AttachmentKind::DEREFERENCEABLE | AttachmentKind::DEREFERENCEABLE_OR_NULL => (number.is_some(), "one i64"),
            AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS => (
                operands.iter().all(|&scope| matches!(tuple(scope), Some(&[_, domain, ..]) if tuple(domain).is_some())),
                "a list of scopes, each with a domain",
            ),
            _ => return None,
        };
        (!fits).then_some(shape)
    }

    fn branch_weights(&self, body: &Body, inst: Inst, node: Metadata) -> Result<()> {
        let table = &self.context.metadata;
        let text = |operand: &Option<Metadata>| table.as_string((*operand)?);
        let Some([name, rest @ ..]) = table.as_tuple(node) else { return Ok(()) };
        if text(name) != Some(b"branch_weights") {
            return Ok(());
        }
        let weights = &rest[usize::from(rest.first().and_then(text).is_some())..];
        let wanted = match body.op(inst) {
            Op::Select => 2,
            Op::Call(..) => 1,
            Op::Invoke(_) if weights.len() == 1 => 1,
            _ => body.operands(inst).iter().filter(|operand| operand.as_block().is_some()).count(),
        };
        require!(weights.len() == wanted, "this takes {wanted} branch weights, not {}", weights.len());
        require!(
            weights.iter().all(|&weight| integer(self.context, weight).is_some()),
            "a branch weight is an integer"
        );
        Ok(())
    }
}
