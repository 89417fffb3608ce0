//! What calls of intrinsics must satisfy beyond their signatures.

use super::Verifier;
use super::scope::Scope;
use crate::{AttributeKind, Call, Intrinsic, Op, Result, Value};

impl Verifier<'_> {
    pub(super) fn intrinsic_call(
        &self,
        scope: &Scope<'_>,
        op: Op,
        intrinsic: Intrinsic,
        call: &Call<'_>,
    ) -> Result<()> {
        let context = self.context;
        let Some(declaration) = call.callee.as_global().map(|callee| &context.globals[callee]) else { return Ok(()) };
        let (own, stated) = (declaration.ty, call.site.ty);
        require!(
            own == stated,
            "{} has type {}, not {}",
            declaration.display_name(),
            self.show(own),
            self.show(stated)
        );
        let attributes = context.attribute_list_data(call.callee_attributes(context));
        for (index, (&set, &argument)) in attributes.parameters.iter().zip(call.arguments).enumerate() {
            if context.attributes(set).has(AttributeKind::ImmArg) {
                let is_number = argument
                    .as_constant()
                    .is_some_and(|it| it.as_global().is_none() && !context.is_undef_or_poison(it));
                require!(
                    is_number,
                    "argument {} of {} must be a constant number",
                    index + 1,
                    declaration.display_name()
                );
            }
        }
        require!(
            matches!(op, Op::Call(..)) || may_be_invoked(intrinsic),
            "{} can only be called with `call`",
            intrinsic.name()
        );
        self.intrinsic_arguments(scope, intrinsic, call)
    }

    /// A declaration with the wrong signature has its own error, so arguments that are not there pass.
    fn intrinsic_arguments(&self, scope: &Scope<'_>, intrinsic: Intrinsic, call: &Call<'_>) -> Result<()> {
        use Intrinsic::*;
        let (context, body) = (self.context, scope.body);
        let number = |value: Value| context.as_u64(value).unwrap_or(0);
        let width = |value| context.lane_type(body.type_of(context, value)).int_width().map_or(0, u64::from);
        let lanes = |ty| context.element_count(ty);
        let result = context.signature(call.site.ty).result;
        let (holds, rule) = match (intrinsic, call.arguments) {
            (LifetimeStart | LifetimeEnd, &[slot]) => (
                context.is_undef_or_poison(slot)
                    || slot.as_inst().is_some_and(|it| matches!(body.op(it), Op::Alloca { .. })),
                "takes an `alloca` or poison",
            ),
            (Bswap, &[value]) => (width(value) % 16 == 0, "takes an even number of bytes"),
            (VaStart, _) => {
                (context.signature(scope.global.ty).variadic, "needs a function whose parameters end in `...`")
            }
            (SmulFix | SmulFixSat | SdivFix | SdivFixSat, &[value, _, scale]) => {
                (number(scale) < width(value), "takes a scale that is less than the width")
            }
            (UmulFix | UmulFixSat | UdivFix | UdivFixSat, &[value, _, scale]) => {
                (number(scale) <= width(value), "takes a scale that is at most the width")
            }
            (Scmp | Ucmp, &[value, _]) => (
                context.lane_type(result) != crate::Type::I1 && lanes(result) == lanes(body.type_of(context, value)),
                "gives two bits or more for each lane of its arguments",
            ),
            (Prefetch, &[_, write, locality, cache]) => (
                number(write) < 2 && number(locality) < 4 && number(cache) < 2,
                "takes 0 or 1, then 0 to 3, then 0 or 1",
            ),
            (IsFpclass, &[_, mask]) => (number(mask) < 1 << 10, "takes a mask of ten bits"),
            (VectorExtract, &[_, index]) => {
                (number(index) % lanes(result).max(1) == 0, "takes a multiple of the result's length")
            }
            (VectorInsert, &[_, part, index]) => (
                number(index) % lanes(body.type_of(context, part)).max(1) == 0,
                "takes a multiple of the part's length",
            ),
            (ThreadlocalAddress, &[variable]) => (
                variable.as_global().is_some_and(|global| context.globals[global].thread_local.is_some()),
                "takes a thread-local global",
            ),
            (Gcroot | Gcread | Gcwrite | ExperimentalGcStatepoint, _) if scope.function.garbage_collector.is_none() => {
                (false, "needs a function that names its `gc`")
            }
            (Gcroot, &[slot, metadata]) => (
                slot.as_inst().is_some_and(|it| matches!(body.op(it), Op::Alloca { .. }))
                    && metadata.as_constant().is_some(),
                "takes an `alloca` and a constant",
            ),
            (ExperimentalGcStatepoint, _) => return self.statepoint(scope, call),
            (ExperimentalGcResult | ExperimentalGcRelocate, _) => return self.projection(scope, intrinsic, call),
            (ExperimentalGcGetPointerBase, &[pointer]) => {
                (body.type_of(context, pointer) == result, "gives a pointer of its argument's type")
            }
            (ExperimentalNoaliasScopeDecl, &[list]) => (
                list.as_metadata()
                    .and_then(|list| context.metadata.as_tuple(list))
                    .is_some_and(|scopes| scopes.len() == 1),
                "takes a list of one scope",
            ),
            (ExperimentalDeoptimize | ExperimentalGuard, _) => {
                (call.bundles().any(|(tag, _)| context.text(tag) == b"deopt"), "needs a \"deopt\" bundle")
            }
            _ => return Ok(()),
        };
        require!(holds, "{} {rule}", intrinsic.name());
        Ok(())
    }
}

fn may_be_invoked(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Other | Donothing | SehTryBegin | SehTryEnd | SehScopeBegin | SehScopeEnd)
        || matches!(intrinsic, CoroResume | CoroDestroy | CoroAwaitSuspendVoid | CoroAwaitSuspendBool)
        || matches!(intrinsic, CoroAwaitSuspendHandle | ExperimentalPatchpoint | ExperimentalPatchpointVoid)
        || intrinsic == ExperimentalGcStatepoint
}
