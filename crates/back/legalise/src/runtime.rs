//! The intrinsics that are calls into a language's runtime library.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn runtime_call(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        use Intrinsic::*;
        let Action::Intrinsic(intrinsic) = operation.action else { return None };
        let stem = || intrinsic.name()["llvm.".len()..].replace('.', "_");
        match intrinsic {
            MemcpyElementUnorderedAtomic | MemmoveElementUnorderedAtomic | MemsetElementUnorderedAtomic => {
                let [to, source, size, element] = self.operands(operation);
                let name = format!("__llvm_{}_{}", stem(), element.as_u64()?);
                self.call_routine(&name, Type::VOID, &[to, source, size.fit(self.legality.registers.word)])
            }
            _ if intrinsic.name().starts_with("llvm.objc.") && !intrinsic.name().contains(".arc.") => {
                self.call_routine(&stem(), operation.ty, &self.all_operands(operation))
            }
            _ => None,
        }
    }
}
