//! Arithmetic on `x86_fp80`. Each operation pushes its operands onto the x87 stack and pops its result, so that stack is
//! empty between IR instructions.

use crate::asm::Register;
use bezoar_codegen::frame::SlotKind;

use super::prelude::*;

const TOP: Argument = Named(Register::st(0));
const SECOND: Argument = Named(Register::st(1));
/// The bits of the control word that make conversions round towards zero.
const TRUNCATE: i64 = 0xc00;

impl Selector<'_> {
    pub(super) fn scratch(&mut self) -> Address {
        let frame = &mut self.selection.function.frame;
        Base::Slot(*self.scratch.get_or_insert_with(|| frame.new_slot(16, Self::STACK_ALIGN, SlotKind::Spill))).into()
    }

    /// Pushes a float or signed integer of type `ty`.
    pub(super) fn x87_push(&mut self, register: Virtual, ty: Type) {
        let (scratch, size) = (self.scratch(), size_of(ty));
        self.store(register, if size == Tbyte { Xmmword } else { size }, scratch);
        self.emit(if ty.is_int() { Mnemonic::Fild } else { Mnemonic::Fld }, [Memory(scratch, size)]);
    }

    fn x87_push_value(&mut self, value: Value) {
        let register = self.register(value);
        self.x87_push(register, self.type_of(value));
    }

    /// Pops a float of type `ty`.
    pub(super) fn x87_pop(&mut self, ty: Type) -> Virtual {
        let scratch = self.scratch();
        self.emit(Mnemonic::Fstp, [Memory(scratch, size_of(ty))]);
        self.load(ty, scratch)
    }

    pub(super) fn x87_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let mnemonic = match op {
            BinaryOp::FAdd => Mnemonic::Fadd,
            BinaryOp::FSub => Mnemonic::Fsub,
            BinaryOp::FMul => Mnemonic::Fmul,
            BinaryOp::FDiv => Mnemonic::Fdiv,
            _ => unreachable!("`frem` is legalised into a call"),
        };
        self.x87_push_value(right);
        self.x87_push_value(left);
        self.emit(mnemonic, [TOP, SECOND]);
        self.emit(Mnemonic::Fstp, [SECOND]);
        self.x87_pop(Type::X86_FP80)
    }

    pub(super) fn x87_square_root(&mut self, value: Value) -> Virtual {
        self.x87_push_value(value);
        self.emit(Mnemonic::Fsqrt, []);
        self.x87_pop(Type::X86_FP80)
    }

    pub(super) fn x87_round_to_integer(&mut self, value: Value, ty: Type) -> Virtual {
        self.x87_push_value(value);
        let scratch = self.scratch();
        self.emit(Mnemonic::Fistp, [Memory(scratch, size_of(ty))]);
        self.load(ty, scratch)
    }

    /// Sets the flags as `ucomisd` would.
    pub(super) fn x87_compare(&mut self, left: Value, right: Value) {
        self.x87_push_value(right);
        self.x87_push_value(left);
        self.emit(Mnemonic::Fucomip, [TOP, SECOND]);
        self.emit(Mnemonic::Fstp, [TOP]);
    }

    pub(super) fn x87_cast(&mut self, value: Value, ty: Type) -> Virtual {
        self.x87_push_value(value);
        if ty.is_float() {
            return self.x87_pop(ty);
        }
        let scratch = self.scratch();
        let (usual, truncating) = (scratch.plus(8), scratch.plus(12));
        self.emit(Mnemonic::Fnstcw, [Memory(usual, Word)]);
        let control = self.load(Type::I16, usual);
        let control = self.combine(Mnemonic::Or, Dword, control, Immediate(TRUNCATE));
        self.store(control, Word, truncating);
        self.emit(Mnemonic::Fldcw, [Memory(truncating, Word)]);
        self.emit(Mnemonic::Fistp, [Memory(scratch, size_of(ty))]);
        self.emit(Mnemonic::Fldcw, [Memory(usual, Word)]);
        self.load(ty, scratch)
    }
}
