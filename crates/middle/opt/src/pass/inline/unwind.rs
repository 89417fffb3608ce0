//! Inlining through an `invoke`: whatever unwound out of the callee now goes to the caller's landing pad.

use bezoar_ir::*;

use crate::analysis::effects;
use crate::utility::edges;

pub(super) struct UnwindTarget {
    pad: Inst,
    /// The phis before the pad, with what the `invoke` gave them.
    phis: Vec<(Inst, Value)>,
}

impl UnwindTarget {
    /// `None` unless `call` is an `invoke`.
    pub fn of(context: &Context, body: &Body, call: Inst) -> Option<Self> {
        let (block, from) = (body.as_call(context, call)?.targets().nth(1)?, body.block_of(call));
        let phis = body.phis(block).map(|phi| (phi, edges::incoming_value(body, phi, from))).collect();
        Some(Self { pad: body.first_non_phi(block)?, phis })
    }

    pub fn redirect(
        &self,
        context: &Context,
        body: &mut Body,
        copies: impl DoubleEndedIterator<Item = Inst>,
        replacements: &mut Replacements,
    ) {
        let mut resumes = Vec::new();
        for inst in copies.rev() {
            match body.op(inst) {
                Op::Call(..) if effects::may_need_pad(context, body, inst) => self.make_invoke(body, inst),
                Op::LandingPad { cleanup } => {
                    body[inst].op =
                        Op::LandingPad { cleanup: cleanup || body.op(self.pad) == Op::LandingPad { cleanup: true } };
                    let (own, outer) = (body.operands(inst), body.operands(self.pad));
                    let more: Vec<Value> = outer.iter().copied().filter(|clause| !own.contains(clause)).collect();
                    body.push_operands(inst, &more);
                }
                Op::Resume => resumes.push(inst),
                _ => {}
            }
        }
        if !resumes.is_empty() {
            self.forward(context, body, &resumes, replacements);
        }
    }

    fn make_invoke(&self, body: &mut Body, call: Inst) {
        let (block, site) = (body.block_of(call), body.op(call).call_site().expect("a call has a site"));
        let rest = body.split_block(body.next_inst(call).expect("a call is no terminator"));
        body[call].op = Op::Invoke(site);
        body.push_operands(call, &[rest.into(), body.block_of(self.pad).into()]);
        self.phis.iter().for_each(|&(phi, value)| body.push_operands(phi, &[value, block.into()]));
    }

    /// Splits the pad from what follows it, and lets each `resume` join there.
    fn forward(&self, context: &Context, body: &mut Body, resumes: &[Inst], replacements: &mut Replacements) {
        let landing = body.block_of(self.pad);
        let first = body.next_inst(self.pad).expect("a pad is no terminator");
        let handler = body.split_block(first);
        Builder::at_end(context, body, landing).inst(Op::Br, Type::VOID, &[handler.into()]);
        let sources: Vec<(Value, Block)> =
            resumes.iter().map(|&resume| (body.operands(resume)[0], body.block_of(resume))).collect();
        resumes.iter().for_each(|&resume| edges::set_terminator(body, resume, Op::Br, &[handler.into()]));
        for (old, given) in self.phis.iter().map(|&(phi, value)| (phi, Some(value))).chain([(self.pad, None)]) {
            // The old instruction is replaced everywhere, so a copy takes its place before the new phi.
            let copy = crate::utility::clone::clone_inst(body, old);
            body.insert_before(old, copy);
            body.remove_inst(old);
            let incoming: Vec<_> = sources
                .iter()
                .map(|&(exception, from)| (given.unwrap_or(exception), from))
                .chain([(copy.into(), landing)])
                .collect();
            let ty = body[old].ty;
            replacements.insert(old, Builder::before(context, body, first).phi(ty, &incoming).into());
        }
    }
}

/// Says of a call that it runs in the funclet that `pad` begins.
pub(super) fn put_in_funclet(context: &Context, body: &mut Body, inst: Inst, tag: Text, pad: Value) {
    let Some(call) = body.as_call(context, inst) else { return };
    // Only an intrinsic that cannot unwind may do without, and Objective-C's become calls of its runtime.
    let is_runtime_call = body.operands(inst)[0]
        .as_global()
        .is_some_and(|callee| context.globals[callee].name().starts_with(b"llvm.objc."));
    if call.intrinsic(context).is_some() && !is_runtime_call && !effects::may_throw(context, body, inst) {
        return;
    }
    let bundles = call.site.bundles.iter().copied().chain([Bundle { tag, operand_count: 1 }]).collect();
    let site = context.call_site(CallSiteData { bundles, ..call.site.clone() });
    let mut operands = body.operands(inst).to_vec();
    operands.insert(operands.len() - call.targets().count(), pad);
    body[inst].op = body.op(inst).with_call_site(site);
    body.set_operands(inst, &operands);
}
