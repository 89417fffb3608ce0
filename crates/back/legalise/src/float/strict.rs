//! `llvm.experimental.constrained.*`. Code generation neither folds nor moves floating-point arithmetic, so these are
//! the plain operations, kept even where their results have no use.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn strictly(&'e self, intrinsic: Intrinsic, operation: &Operation<'_>) -> Option<Term<'e>> {
        let name = intrinsic.name().strip_prefix("llvm.experimental.constrained.")?;
        let operands: Terms =
            self.all_operands(operation).into_iter().filter(|operand| operand.ty != Type::METADATA).collect();
        let action = match name {
            "fcmp" | "fcmps" => {
                let predicate = self.context().metadata.as_string(operation.operands[2].as_metadata()?)?;
                Op::FCmp(FloatPredicate::from_keyword(predicate)?).into()
            }
            _ if let Some(op) = BinaryOp::from_keyword(name.as_bytes()) => Op::Binary(op).into(),
            _ if let Some(op) = CastOp::from_keyword(name.as_bytes()).filter(|&op| op != CastOp::Trunc) => {
                Op::Cast(op).into()
            }
            _ => Action::Intrinsic(Intrinsic::from_name(format!("llvm.{name}").as_bytes())?),
        };
        if name == "fcmps" {
            // Converting a NaN signals as this comparison has to.
            let is_unordered = operands[0].compare_floats(FloatPredicate::Uno, operands[1]);
            self.keep((is_unordered.resize(32, true).read_as(Type::FLOAT)).cast(CastOp::FpToSi, Type::I32));
        }
        Some(self.keep(self.emit(action, operation.ty, &operands)))
    }

    pub(super) fn keep(&'e self, result: Term<'e>) -> Term<'e> {
        let (slot, access) = self.scratch(self.context().store_size(result.ty));
        let access = Access { volatile: true, ..access };
        slot.store(result, access);
        slot.load(result.ty, access)
    }
}
