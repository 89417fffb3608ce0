//! Expands the intrinsics that are only hints to the optimiser or queries of it, and take little or no code.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn hint(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        use Intrinsic::*;
        let (Action::Intrinsic(intrinsic), ty) = (operation.action, operation.ty) else { return None };
        let operand = |index: usize| self.term(operation.operands[index]);
        Some(match intrinsic {
            Assume | Donothing | Sideeffect | FakeUse | Prefetch | Pseudoprobe | Pcmarker | VaEnd => self.nothing(),
            LifetimeStart | LifetimeEnd | InvariantEnd | ExperimentalNoaliasScopeDecl => self.nothing(),
            VarAnnotation | CodeviewAnnotation | DbgAssign | DbgDeclare | DbgLabel | DbgValue => self.nothing(),
            Expect | ExpectWithProbability | Annotation | PtrAnnotation | ArithmeticFence | SsaCopy => operand(0),
            LaunderInvariantGroup | StripInvariantGroup => operand(0),
            ObjcClangArcUse | ObjcClangArcNoopUse => self.nothing(),
            // Zero says that there is no such counter.
            Readsteadycounter => self.zero(ty),
            ExperimentalGetVectorLength if operand(2).as_u64() == Some(0) => {
                let count = operand(0).fit(operand(0).width().max(32));
                count.apply(Umin, [operand(1).fit(count.width())]).fit(32)
            }
            InvariantStart => self.zero(ty),
            IsConstant => {
                let is_manifest = |constant| bezoar_semantics::fold::is_manifest(self.context(), constant);
                self.int(ty, operation.operands[0].as_constant().is_some_and(is_manifest).into())
            }
            Objectsize => self.int(ty, if operand(1).as_u64() == Some(1) { 0 } else { -1 }),
            AllowRuntimeCheck | AllowUbsanCheck | ExperimentalWidenableCondition => self.int(ty, 1),
            Ptrmask => (operand(0).bits() & operand(1).resize(operand(0).width(), true)).read_as(ty),
            _ => return None,
        })
    }
}
