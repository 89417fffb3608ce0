//! Taking a call's operands apart: callee, arguments, bundles and targets.

use super::Body;
use crate::{AttributeKind, AttributeList, Block, CallSiteData, Context, Inst, Intrinsic, Op, Text, Value};

/// A `call`, `invoke` or `callbr`, taken apart.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub site: &'a CallSiteData,
    pub callee: Value,
    pub arguments: &'a [Value],
    bundle_operands: &'a [Value],
    targets: &'a [Value],
}

impl<'a> Call<'a> {
    pub fn bundles(&self) -> impl Iterator<Item = (Text, &'a [Value])> + use<'a> {
        let mut rest = self.bundle_operands;
        self.site.bundles.iter().map(move |bundle| {
            let own;
            (own, rest) = rest.split_at(bundle.operand_count as usize);
            (bundle.tag, own)
        })
    }

    /// The operands of the first bundle with this tag.
    #[inline]
    pub fn bundle(&self, context: &Context, tag: &[u8]) -> Option<&'a [Value]> {
        self.bundles().find(|&(own, _)| context.text(own) == tag).map(|(_, operands)| operands)
    }

    /// Where an `invoke` or `callbr` continues, the normal target first.
    pub fn targets(&self) -> impl Iterator<Item = Block> + use<'a> {
        self.targets.iter().filter_map(|target| target.as_block())
    }

    #[inline]
    pub fn intrinsic(&self, context: &Context) -> Option<Intrinsic> {
        context.globals[self.callee.as_global()?].as_function()?.intrinsic
    }

    /// The attributes on the callee's declaration, if it is called directly and by its own type.
    #[inline]
    pub fn callee_attributes(&self, context: &Context) -> AttributeList {
        let callee = self.callee.as_global().map(|callee| &context.globals[callee]);
        let function = callee.filter(|callee| callee.ty == self.site.ty).and_then(|callee| callee.as_function());
        function.map_or(AttributeList::EMPTY, |function| function.attributes)
    }

    /// Whether the call or its callee has this function attribute.
    pub fn has(&self, context: &Context, kind: AttributeKind) -> bool {
        context.function_attributes(self.site.attributes).has(kind)
            || context.function_attributes(self.callee_attributes(context)).has(kind)
    }

    /// Moves the operands of bundles and the targets from the end of the arguments to their own fields.
    fn split_operands(self, op: Op) -> Self {
        let rest = self.arguments;
        let target_count = match op {
            Op::Invoke(_) => 2,
            Op::CallBr(_) => rest.iter().rev().take_while(|operand| operand.as_block().is_some()).count(),
            _ => 0,
        };
        let (rest, targets) = rest.split_at(rest.len() - target_count);
        let bundled: usize = self.site.bundles.iter().map(|bundle| bundle.operand_count as usize).sum();
        let (arguments, bundle_operands) = rest.split_at(rest.len() - bundled);
        Self { arguments, bundle_operands, targets, ..self }
    }
}

impl Body {
    #[inline(always)]
    pub fn as_call<'a>(&'a self, context: &'a Context, inst: Inst) -> Option<Call<'a>> {
        let op = self.op(inst);
        let site = context.call_site_data(op.call_site()?);
        let (&callee, rest) = self.operands(inst).split_first()?;
        let call = Call { site, callee, arguments: rest, bundle_operands: &[], targets: &[] };
        Some(if matches!(op, Op::Call(..)) && site.bundles.is_empty() { call } else { call.split_operands(op) })
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn intrinsic(&self, context: &Context, inst: Inst) -> Option<Intrinsic> {
        self.op(inst).call_site()?;
        context.globals[self.operands(inst)[0].as_global()?].as_function()?.intrinsic
    }
}
