//! Conversions between integers and pointers, and between the two kinds of register.

use bezoar_ir::Intrinsic;

use super::prelude::*;
use crate::Features;

/// How many phis are looked through to see that a register's upper bits are zero.
const MAX_PHI_DEPTH: u32 = 2;
const MAX_PHI_OPERANDS: usize = 16;

impl Selector<'_> {
    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Virtual {
        let from = self.type_of(value);
        if [from, ty].iter().any(|&ty| ty.is_pointer() && self.context.bit_size(ty) != 64) {
            self.refuse("pointers of less than 64 bits are not supported on x86-64".into());
        }
        match op {
            CastOp::FpExt | CastOp::FpTrunc | CastOp::FpToSi | CastOp::SiToFp | CastOp::FpToUi | CastOp::UiToFp => {
                self.float_cast(op, value, ty)
            }
            CastOp::ZExt | CastOp::SExt
                if from == Type::I1
                    && let Some(bit) = self.truth_as_number(value) =>
            {
                if op == CastOp::SExt {
                    self.change(Mnemonic::Neg, widened(size_of(ty)), bit)
                } else {
                    bit
                }
            }
            CastOp::SExt => self.sign_extended(value, widened(size_of(ty)), true),
            CastOp::ZExt if size_of(ty) == Byte => self.register(value),
            CastOp::ZExt | CastOp::IntToPtr if size_of(from) != Qword => self.zero_extended(value, true),
            CastOp::BitCast if Class::of(from) != Class::of(ty) => self.transfer(value, ty),
            _ if ty == Type::I1 => self.lowest_bit(value),
            _ => self.register(value),
        }
    }

    /// A register holds one value whatever it came from, but a poisonous `i1` may be any byte.
    pub(super) fn freeze(&mut self, value: Value) -> Virtual {
        if self.may_be_any_byte(value) { self.lowest_bit(value) } else { self.register(value) }
    }

    fn lowest_bit(&mut self, value: Value) -> Virtual {
        let value = self.register(value);
        self.combine(Mnemonic::And, Dword, value, Immediate(1))
    }

    fn transfer(&mut self, value: Value, ty: Type) -> Virtual {
        if self.type_of(value).is_composite() {
            return self.comparison_bits(value);
        }
        if value.as_inst().is_some()
            && let Some(address) = self.folded(value, size_of(ty))
        {
            return self.load(ty, address);
        }
        let value = self.register(value);
        self.cross(value, widened(size_of(ty)))
    }

    /// Moves the low `size` of a register to one of the other class, with zeros above it.
    pub(super) fn cross(&mut self, register: Virtual, size: Size) -> Virtual {
        let class = if self.class(register) == Class::Integer { Class::Float } else { Class::Integer };
        self.produce(if size == Dword { Mnemonic::Movd } else { Mnemonic::Movq }, class, size, Read(register, size))
    }

    /// `value` in the low `size` of a register.
    pub(super) fn extended_to(&mut self, value: Value, size: Size, is_signed: bool) -> Virtual {
        match is_signed {
            _ if self.size(value) == size => self.register(value),
            true => self.sign_extended(value, size, true),
            false => self.zero_extended(value, true),
        }
    }

    /// `value` in a whole register. A load may be folded only if the current instruction is what uses it.
    pub(super) fn zero_extended(&mut self, value: Value, may_fold: bool) -> Virtual {
        let size = self.size(value);
        if size == Qword || self.has_clear_upper_bits(value, MAX_PHI_DEPTH) {
            return self.register(value);
        }
        let source = if may_fold { self.register_or_memory(value, size) } else { Anywhere(self.register(value), size) };
        self.produce(if size == Dword { Mnemonic::Mov } else { Mnemonic::Movzx }, Class::Integer, Dword, source)
    }

    /// `value`, which is narrower than `size`, in the low `size` of a register.
    pub(super) fn sign_extended(&mut self, value: Value, size: Size, may_fold: bool) -> Virtual {
        if self.type_of(value) == Type::I1 {
            let bit = self.zero_extended(value, may_fold);
            return self.change(Mnemonic::Neg, size, bit);
        }
        let from = self.size(value);
        let source = if may_fold { self.register_or_memory(value, from) } else { Anywhere(self.register(value), from) };
        self.produce(if from == Dword { Mnemonic::Movsxd } else { Mnemonic::Movsx }, Class::Integer, size, source)
    }

    /// Whether the instructions selected for `value` leave zeros above it.
    fn has_clear_upper_bits(&self, value: Value, depth: u32) -> bool {
        let Some((inst, op)) = self.definition(value) else { return self.bits(value).is_some() };
        let (ty, operands) = (self.body[inst].ty, self.body.operands(inst));
        let is_dword = ty == Type::I32;
        // An edge passes nothing for `undef`.
        let is_clear =
            |other: Value| !self.context.is_undef_or_poison(other) && self.has_clear_upper_bits(other, depth - 1);
        match op {
            Op::Load(_) => true,
            Op::Cast(CastOp::BitCast) => self.type_of(self.body.operands(inst)[0]).is_composite(),
            Op::ExtractElement => self.body[inst].ty != Type::I8 || self.features.contains(Features::SSE41),
            Op::Cast(CastOp::ZExt) => self.body[inst].ty != Type::I8,
            Op::Binary(BinaryOp::LShr | BinaryOp::UDiv | BinaryOp::URem) if ty != Type::I1 => true,
            Op::Binary(BinaryOp::And) if self.bits(operands[1]).is_some_and(|mask| mask >= 0) => true,
            Op::Select if !is_dword && ty != Type::I1 && depth > 0 => is_clear(operands[1]) && is_clear(operands[2]),
            Op::Binary(_) | Op::Select | Op::Cast(CastOp::SExt) => is_dword,
            Op::Phi if depth > 0 && self.body.operands(inst).len() <= MAX_PHI_OPERANDS => {
                self.body.incoming(inst).all(|(other, _)| other == value || is_clear(other))
            }
            Op::Call(..) => {
                use Intrinsic::*;
                is_dword
                    && matches!(
                        self.body.intrinsic(self.context, inst),
                        Some(Smax | Smin | Umax | Umin | Bswap | Ctlz | Ctpop)
                    )
            }
            _ => false,
        }
    }
}
