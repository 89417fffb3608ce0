//! Calls of `llvm.x86.*`. The table's entry says what each argument and result is to the instruction.

mod carry;
mod controls;
mod operands;

use bezoar_ir::{Global, Result};
use smallvec::SmallVec;

pub(super) use self::carry::keep_in_flags;
use super::prelude::*;
use crate::intrinsics::{Effect, Entry, Role, Shape, Slot, is_declaration};
use crate::registers::{RAX, VECTOR};

/// A call, with the slot of each argument.
struct Call {
    entry: Entry,
    arguments: SmallVec<[(Slot, Value); 8]>,
}

impl Call {
    fn argument(&self, is_wanted: impl Fn(Role) -> bool) -> Option<(Slot, Value)> {
        self.arguments.iter().copied().find(|(slot, _)| is_wanted(slot.role))
    }

    fn has(&self, is_wanted: impl Fn(Role) -> bool) -> bool {
        self.argument(is_wanted).is_some()
    }
}

impl Selector<'_> {
    /// The `llvm.x86.*` intrinsic that `inst` calls.
    #[inline]
    pub(super) fn target_callee(&self, inst: Inst) -> Option<Global> {
        let Op::Call(..) = self.body.op(inst) else { return None };
        self.body.operands(inst)[0].as_global().filter(|&callee| is_declaration(self.context, callee))
    }

    pub(super) fn target_intrinsic(&mut self, inst: Inst, callee: Global) -> Result<Option<Virtual>> {
        let call = self.bind(inst, callee)?;
        let results = match call.entry.mnemonic() {
            Mnemonic::Adc | Mnemonic::Sbb => {
                self.with_carry(inst, &call);
                return Ok(None);
            }
            Mnemonic::Xbegin => return Ok(Some(self.begin_transaction())),
            Mnemonic::Pushfq => return Ok(Some(self.read_flags())),
            Mnemonic::Popfq => {
                self.write_flags(call.arguments[0].1);
                return Ok(None);
            }
            _ => self.table_instruction(&call)?,
        };
        if matches!(call.entry.mnemonic(), Mnemonic::Vzeroupper | Mnemonic::Vzeroall) {
            self.function.instructions.last_mut().expect("the instruction was pushed").clobbers = VECTOR;
        }
        let ty = self.body[inst].ty;
        let Some(fields) = self.context.as_struct(ty) else {
            return Ok(results.first().map(|&only| self.collect(only, ty)));
        };
        for ((index, &ty), output) in (0..).zip(fields.fields()).zip(results) {
            let (field, value) = (self.field_result(inst, index), self.collect(output, ty));
            self.alias(field, value);
        }
        Ok(None)
    }

    /// If `value` is a flag that only the current instruction wants from an intrinsic, sets the flags by that.
    /// Returns the condition for the value's being zero.
    pub(super) fn test_intrinsic(&mut self, value: Value, may_fold: bool) -> Option<Condition> {
        let (inst, Op::Call(..)) = self.exclusive(value)? else { return None };
        let call = self.bind(inst, self.target_callee(inst)?).ok()?;
        let (first, rest) = call.entry.outputs().split_first()?;
        let Role::Flags(Test::One(condition)) = first.role else { return None };
        let is_only_result = rest.iter().all(|slot| slot.shape == Shape::Hidden);
        if !may_fold || !is_only_result || call.entry.effect() != Effect::Pure {
            return None;
        }
        // With a fault in its arguments, the call is selected in its own turn, which places the error.
        self.table_instruction(&call).ok()?;
        self.absorb(inst);
        Some(condition.negated())
    }

    fn bind(&self, inst: Inst, callee: Global) -> Result<Call> {
        let entry = self.settings.intrinsics.get(self.context, callee).entry(self.context, self.features)?;
        Ok(Call { entry, arguments: entry.parameters().zip(self.body.operands(inst)[1..].iter().copied()).collect() })
    }

    /// An abort undoes all that came after, and goes on with the next instruction and a status in `eax`.
    fn begin_transaction(&mut self) -> Virtual {
        let (started, status) = (self.number(u32::MAX.into()), self.temporary(Class::Integer));
        self.operand(Operand::read(started, Constraint::Fixed(RAX)));
        self.operand(Operand::write(status, Constraint::Fixed(RAX)));
        self.push(MachineOp::BeginTransaction, RegisterSet::EMPTY);
        status
    }

    fn read_flags(&mut self) -> Virtual {
        let flags = self.temporary(Class::Integer);
        self.allow_pushes();
        self.emit(Mnemonic::Pushfq, []);
        self.emit(Mnemonic::Pop, [Write(flags, Qword)]);
        flags
    }

    fn write_flags(&mut self, flags: Value) {
        let flags = self.register(flags);
        self.allow_pushes();
        self.emit(Mnemonic::Push, [Read(flags, Qword)]);
        self.emit(Mnemonic::Popfq, []);
    }

    /// Keeps slots out of the red zone, and has them reached through the frame pointer.
    fn allow_pushes(&mut self) {
        self.needs.moves_stack = true;
    }
}
