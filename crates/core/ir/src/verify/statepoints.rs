//! Statepoints, and the `gc.result` and `gc.relocate` calls that belong to them.

use super::Verifier;
use super::scope::Scope;
use crate::{Call, GC_LIVE_BUNDLE, Intrinsic, Op, Result, Statepoint, Value};

impl Verifier<'_> {
    pub(super) fn statepoint(&self, scope: &Scope<'_>, call: &Call<'_>) -> Result<()> {
        let Some(statepoint) = Statepoint::of(self.context, call) else {
            return Err(super::mistake(format_args!(
                "a statepoint takes a callee with `elementtype`, as many arguments as it counts, and two zeros"
            )));
        };
        let known = Statepoint::TRANSITION | Statepoint::DEOPT_LIVE_IN;
        require!(statepoint.flags & !known == 0, "this statepoint has an unknown flag");
        let signature = self.context.signature(statepoint.ty);
        let (wanted, given) = (signature.parameters.len(), statepoint.arguments.len());
        require!(
            given == wanted || given > wanted && signature.variadic,
            "this statepoint's callee needs {wanted} arguments, not {given}"
        );
        for (&argument, &wanted) in statepoint.arguments.iter().zip(&signature.parameters) {
            self.expect_type("an argument", scope.body.type_of(self.context, argument), wanted)?;
        }
        Ok(())
    }

    /// A `gc.result` or a `gc.relocate`. Without a statepoint, as in dead code, it gives poison.
    pub(super) fn projection(&self, scope: &Scope<'_>, intrinsic: Intrinsic, call: &Call<'_>) -> Result<()> {
        let (context, body) = (self.context, scope.body);
        let Some(mut source) = call.arguments.first().and_then(|token| token.as_inst()) else { return Ok(()) };
        if intrinsic == Intrinsic::ExperimentalGcRelocate
            && let (Op::LandingPad { .. }, Some(block)) = (body.op(source), body.parent(source))
        {
            let invokes = scope.flow.predecessors(block);
            require!(invokes.len() <= 1, "a landing pad with relocations belongs to one statepoint");
            let Some(invoke) = invokes.first().and_then(|&from| body.terminator(from)) else { return Ok(()) };
            source = invoke;
        }
        let is_statepoint = body.intrinsic(context, source) == Some(Intrinsic::ExperimentalGcStatepoint);
        require!(is_statepoint, "{} takes the token of a statepoint", intrinsic.name());
        let Some(source) = body.as_call(context, source) else { return Ok(()) };
        let result = context.signature(call.site.ty).result;
        if let &[_, base, derived] = call.arguments {
            let live = source.bundle(context, GC_LIVE_BUNDLE).unwrap_or_default();
            let type_at = |index: Value| Some(body.type_of(context, *live.get(context.as_u64(index)? as usize)?));
            let (Some(base), Some(derived)) = (type_at(base), type_at(derived)) else {
                return Err(super::mistake(format_args!("an index lies outside the statepoint's \"gc-live\" bundle")));
            };
            let are_pointers = [base, derived].into_iter().all(|ty| context.lane_type(ty).is_pointer());
            require!(are_pointers, "only pointers and vectors of them can be relocated");
            return self.expect_type("the result", result, derived);
        }
        let wanted = Statepoint::of(context, &source).map_or(result, |it| context.signature(it.ty).result);
        self.expect_type("the result", result, wanted)
    }
}
