//! Atomic instructions. With one thread, each is a load and a store.

use bezoar_ir::{Access, AtomicOp, BinaryOp, Flags, IntPredicate, Intrinsic, Op, Type};

use super::Computation;
use crate::machine::Machine;
use crate::memory::AccessKind;
use crate::stop::Result;
use crate::value::{Slot, Slots, TypedValue};

impl Machine<'_> {
    fn load_to_modify(&mut self, access: Access, pointer: &TypedValue, like: &TypedValue) -> Result<TypedValue> {
        let shape = self.process.shapes.of(like.ty);
        self.span(pointer.slots[0], shape.size, access.align.bytes(), AccessKind::Write)?;
        Ok(TypedValue { slots: self.load(pointer.slots[0], shape, 1)?, ..like.clone() })
    }

    /// An instruction without flags, whose result has the type of `left` unless it compares.
    fn apply(&mut self, op: Op, left: &TypedValue, right: &TypedValue) -> Result<TypedValue> {
        let ty = if matches!(op, Op::ICmp(_)) { Type::I1 } else { left.ty };
        Ok(TypedValue {
            value: left.value,
            ty,
            slots: self.compute(op, Flags::empty(), ty, &[left.clone(), right.clone()])?,
        })
    }

    pub(super) fn compare_exchange(&mut self, access: Access, operands: &[TypedValue]) -> Result<Slots> {
        let (pointer, expected, replacement) = (&operands[0], &operands[1], &operands[2]);
        let old = self.load_to_modify(access, pointer, expected)?;
        let is_equal = self.apply(Op::ICmp(IntPredicate::Eq), &old, expected)?;
        let (new, shape) =
            (self.select(old.ty, &is_equal, &replacement.slots, &old.slots), self.process.shapes.of(old.ty));
        self.store(pointer.slots[0], shape, 1, &new)?;
        Ok(old.slots.into_iter().chain(is_equal.slots).collect())
    }

    pub(super) fn read_modify_write(&mut self, op: AtomicOp, access: Access, operands: &[TypedValue]) -> Result<Slots> {
        let old = self.load_to_modify(access, &operands[0], &operands[1])?;
        let (new, shape) = (self.modified(op, &old, &operands[1])?, self.process.shapes.of(old.ty));
        self.store(operands[0].slots[0], shape, 1, &new)?;
        Ok(old.slots)
    }

    fn modified(&mut self, op: AtomicOp, old: &TypedValue, value: &TypedValue) -> Result<Slots> {
        let ty = old.ty;
        let binary = |machine: &mut Self, op, right: &TypedValue| Ok(machine.apply(Op::Binary(op), old, right)?.slots);
        let call = |machine: &mut Self, intrinsic| {
            let result =
                machine.evaluate(Computation::Call(intrinsic), Flags::empty(), ty, &[old.clone(), value.clone()])?;
            result.ok_or_else(|| {
                machine
                    .cannot_run(format!("this `atomicrmw` is not supported on `{}`", machine.context.display_type(ty)))
            })
        };
        let number = |machine: &mut Self, number| -> Result<TypedValue> {
            Ok(TypedValue { slots: machine.constant(machine.context.int(ty, number))?, ..value.clone() })
        };
        match op {
            AtomicOp::Xchg => Ok(value.slots.clone()),
            AtomicOp::Add => binary(self, BinaryOp::Add, value),
            AtomicOp::Sub => binary(self, BinaryOp::Sub, value),
            AtomicOp::And => binary(self, BinaryOp::And, value),
            AtomicOp::Or => binary(self, BinaryOp::Or, value),
            AtomicOp::Xor => binary(self, BinaryOp::Xor, value),
            AtomicOp::FAdd => binary(self, BinaryOp::FAdd, value),
            AtomicOp::FSub => binary(self, BinaryOp::FSub, value),
            AtomicOp::Max => call(self, Intrinsic::Smax),
            AtomicOp::Min => call(self, Intrinsic::Smin),
            AtomicOp::UMax => call(self, Intrinsic::Umax),
            AtomicOp::UMin => call(self, Intrinsic::Umin),
            AtomicOp::FMax => call(self, Intrinsic::Maxnum),
            AtomicOp::FMin => call(self, Intrinsic::Minnum),
            AtomicOp::FMaximum => call(self, Intrinsic::Maximum),
            AtomicOp::FMinimum => call(self, Intrinsic::Minimum),
            AtomicOp::USubSat => call(self, Intrinsic::UsubSat),
            AtomicOp::Nand => {
                let (both, ones) = (self.apply(Op::Binary(BinaryOp::And), old, value)?, number(self, -1)?);
                Ok(self.apply(Op::Binary(BinaryOp::Xor), &both, &ones)?.slots)
            }
            AtomicOp::UIncWrap => {
                let (wraps, one) = (self.apply(Op::ICmp(IntPredicate::Uge), old, value)?, number(self, 1)?);
                let next = binary(self, BinaryOp::Add, &one)?;
                Ok(self.select(ty, &wraps, &Slots::from_elem(Slot::default(), next.len()), &next))
            }
            AtomicOp::UDecWrap => {
                let one = number(self, 1)?;
                let previous = self.apply(Op::Binary(BinaryOp::Sub), old, &one)?;
                // Zero steps back to the greatest number, so one comparison covers both targets to wrap.
                let wraps = self.apply(Op::ICmp(IntPredicate::Uge), &previous, value)?;
                Ok(self.select(ty, &wraps, &value.slots, &previous.slots))
            }
            AtomicOp::USubCond => {
                let (fits, rest) =
                    (self.apply(Op::ICmp(IntPredicate::Uge), old, value)?, binary(self, BinaryOp::Sub, value)?);
                Ok(self.select(ty, &fits, &rest, &old.slots))
            }
        }
    }
}
