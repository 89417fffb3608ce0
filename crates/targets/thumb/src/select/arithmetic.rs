//! Integer arithmetic and casts.

use crate::asm::modified_immediate;
use bezoar_ir::AttributeKind;

use super::prelude::*;

/// How far back a value is followed to see that it needs no extension.
const MAX_DEPTH: u32 = 3;

pub fn fits(number: u32) -> bool {
    modified_immediate(number).is_some()
}

/// The instruction that adds a number, if there is one.
pub fn addition(number: i32) -> Option<(Form, i32)> {
    let forms = [(Form::AddImmediate, number), (Form::SubtractImmediate, number.wrapping_neg())];
    let small = forms.into_iter().find(|it| (0..0x1000).contains(&it.1));
    small.or_else(|| forms.into_iter().find(|it| fits(it.1 as u32)))
}

impl Selector<'_> {
    pub(super) fn plus(&mut self, value: Virtual, number: i32) -> Virtual {
        match addition(number) {
            _ if number == 0 => value,
            Some((form, immediate)) => self.produce(form, [Read(value), Is(immediate)]),
            None => {
                let number = self.number(number as u32);
                self.produce(Form::Add, [Read(value), Read(number)])
            }
        }
    }

    /// Whether the register of `value` is sure to have its sign, or zeros, above it.
    pub(super) fn is_extended(&self, value: Value, is_signed: bool, depth: u32) -> bool {
        match self.width(value) {
            32 => return true,
            // An `i1` is always 0 or 1.
            1 => return !is_signed,
            _ => {}
        }
        let promise = if is_signed { AttributeKind::SignExt } else { AttributeKind::ZeroExt };
        if let Some(index) = value.as_parameter() {
            return self.context.parameter_attributes(self.signature.attributes, index as usize).has(promise);
        }
        // Constants are made with zeros above them.
        let Some((inst, op)) = self.definition(value) else { return !is_signed && value.as_constant().is_some() };
        let operands = self.body.operands(inst);
        let operand = |value: Value| depth < MAX_DEPTH && self.is_extended(value, is_signed, depth + 1);
        match op {
            Op::Load(_) | Op::Cast(CastOp::ZExt) | Op::Binary(BinaryOp::LShr) => !is_signed,
            Op::Cast(CastOp::SExt) | Op::Binary(BinaryOp::AShr) => is_signed,
            Op::Binary(BinaryOp::And) if !is_signed => operands.iter().any(|&it| operand(it)),
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => operands.iter().all(|&it| operand(it)),
            Op::Select => operands[1..].iter().all(|&it| operand(it)),
            Op::Phi => operands.len() <= 8 && self.body.incoming(inst).all(|(it, _)| operand(it)),
            Op::Call(site, _) if self.body.intrinsic(self.context, inst).is_none() => {
                self.context.result_attributes(self.context.call_site_data(site).attributes).has(promise)
            }
            _ => false,
        }
    }

    pub(super) fn extended(&mut self, value: Value, is_signed: bool) -> Virtual {
        if is_signed && let Some(number) = self.context.as_i64(value) {
            return self.number(number as u32);
        } else if is_signed
            && matches!(self.width(value), 8 | 16)
            && let Some((load, access)) = self.foldable_load(value)
        {
            return self.load_instruction(load, access, true);
        }
        let register = self.register(value);
        match (self.width(value), is_signed) {
            _ if self.is_extended(value, is_signed, 0) => register,
            (1, _) => self.produce(Form::SubtractFromImmediate, [Read(register), Is(0)]),
            (8, _) => self.produce(if is_signed { Form::ExtendByteSigned } else { Form::ExtendByte }, [Read(register)]),
            _ => self.produce(if is_signed { Form::ExtendHalfSigned } else { Form::ExtendHalf }, [Read(register)]),
        }
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Virtual {
        match op {
            CastOp::ZExt | CastOp::IntToPtr | CastOp::SExt => self.extended(value, op == CastOp::SExt),
            _ => {
                let register = self.register(value);
                if ty == Type::I1 { self.produce(Form::AndImmediate, [Read(register), Is(1)]) } else { register }
            }
        }
    }

    /// The operands of `value`, if it is this operation and is of no other use.
    fn folded(&self, value: Value, wanted: BinaryOp) -> Option<[Value; 2]> {
        self.exclusive(value)
            .filter(|&(_, op)| op == Op::Binary(wanted))
            .map(|(inst, _)| self.body.first_operands(inst))
    }

    /// A register and the shift that give `value` as an instruction's last operand.
    fn as_shift(&self, value: Value) -> Option<(Value, i32)> {
        let (inst, Op::Binary(op)) = self.exclusive(value)? else { return None };
        let ([shifted, amount], is_whole) = (self.body.first_operands(inst), self.width(value) == 32);
        let shift = [(BinaryOp::Shl, Shift::Left), (BinaryOp::LShr, Shift::Right), (BinaryOp::AShr, Shift::Signed)]
            .into_iter()
            .find(|it| it.0 == op)?
            .1;
        self.bits(amount)
            .filter(|amount| (1..32).contains(amount) && is_whole)
            .map(|amount| (shifted, shift.by(amount)))
    }

    pub(super) fn shifted(&mut self, value: Value) -> [Argument; 2] {
        let (value, shift) = self.as_shift(value).unwrap_or((value, 0));
        [Read(self.register(value)), Is(shift)]
    }

    fn is_last_use(&self, value: Value) -> bool {
        value.as_constant().is_some()
            || value.as_inst().is_some_and(|inst| self.has_one_use(inst) && self.is_local(inst))
    }

    /// In place if the left operand is of no further use, as that allows the short encoding.
    fn combine(&mut self, form: Form, is_last_use: bool, left: Virtual, [right, shift]: [Argument; 2]) -> Virtual {
        let arguments = [Read(left), right, shift];
        if is_last_use && matches!(shift, Is(0)) {
            self.update(form, left, arguments)
        } else {
            self.produce(form, arguments)
        }
    }

    pub(super) fn integer_binary(&mut self, inst: Inst, op: BinaryOp) -> Virtual {
        use BinaryOp::*;
        let [mut left, mut right] = self.body.first_operands(inst);
        let rank = |value: Value| {
            (
                self.bits(value).is_some(),
                self.as_shift(value).is_some() || self.folded(value, Mul).is_some(),
                !self.is_last_use(value),
            )
        };
        if op.is_commutative() && rank(left) > rank(right) {
            (left, right) = (right, left);
        }
        match op {
            Add | Sub => self.sum(op == Sub, left, right),
            Shl | LShr | AShr => self.shift(op, left, right),
            Mul if let Some(factor) = self.bits(right) => {
                let left = self.register(left);
                self.times(left, factor)
            }
            Mul | UDiv | SDiv => {
                let form = match op {
                    Mul => Form::Multiply,
                    UDiv => Form::Divide,
                    _ => Form::DivideSigned,
                };
                let is_last_use = op == Mul && self.is_last_use(left);
                let [left, right] = [left, right].map(|value| self.register(value));
                self.combine(form, is_last_use, left, [Read(right), Is(0)])
            }
            _ => self
                .bits(right)
                .and_then(|mask| self.masked(op, left, mask))
                .unwrap_or_else(|| self.bitwise(op, left, right)),
        }
    }

    fn sum(&mut self, subtracts: bool, left: Value, right: Value) -> Virtual {
        let signed = |value| self.context.as_i64(value).map(|number| number as i32);
        if let Some(number) = signed(right) {
            let left = self.register(left);
            return self.plus(left, if subtracts { number.wrapping_neg() } else { number });
        } else if let Some(number) = signed(left).filter(|&number| subtracts && fits(number as u32)) {
            let right = self.register(right);
            return self.produce(Form::SubtractFromImmediate, [Read(right), Is(number)]);
        } else if let Some(factors) =
            self.folded(right, BinaryOp::Mul).filter(|factors| self.bits(factors[1]).is_none())
        {
            let [first, second, left] = [factors[0], factors[1], left].map(|value| Read(self.register(value)));
            return self
                .produce(if subtracts { Form::MultiplySubtract } else { Form::MultiplyAdd }, [first, second, left]);
        }
        let (left, [right, shift]) = (self.register(left), self.shifted(right));
        self.produce(if subtracts { Form::Subtract } else { Form::Add }, [Read(left), right, shift])
    }

    pub(super) fn times(&mut self, value: Virtual, factor: u32) -> Virtual {
        let neighbours = [(Form::Add, factor.wrapping_sub(1)), (Form::SubtractFrom, factor.wrapping_add(1))];
        match neighbours.into_iter().find(|it| it.1.is_power_of_two() && it.1 > 1) {
            _ if factor == 1 => value,
            _ if factor.is_power_of_two() => {
                self.produce(Form::ShiftLeftImmediate, [Read(value), Is(factor.ilog2() as i32)])
            }
            Some((form, power)) => self.produce(form, [Read(value), Read(value), Is(Shift::Left.by(power.ilog2()))]),
            None => {
                let factor = self.number(factor);
                self.update(Form::Multiply, factor, [Read(value), Read(factor)])
            }
        }
    }

    fn shift(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let [by_register, by_immediate] = match op {
            BinaryOp::Shl => [Form::ShiftLeft, Form::ShiftLeftImmediate],
            BinaryOp::LShr => [Form::ShiftRight, Form::ShiftRightImmediate],
            _ => [Form::ShiftSigned, Form::ShiftSignedImmediate],
        };
        let value = if op == BinaryOp::Shl { self.register(left) } else { self.extended(left, op == BinaryOp::AShr) };
        match self.bits(right).map(|amount| amount % 32) {
            Some(0) => value,
            Some(amount) => self.produce(by_immediate, [Read(value), Is(amount as i32)]),
            // Only the lowest byte of the amount counts.
            None => {
                let amount = self.register(right);
                self.combine(by_register, self.is_last_use(left), value, [Read(amount), Is(0)])
            }
        }
    }

    /// A bitwise operation with a constant, if one instruction does it.
    fn masked(&mut self, op: BinaryOp, value: Value, mask: u32) -> Option<Virtual> {
        use BinaryOp::*;
        let (is_run, length) = (mask != 0 && mask & mask.wrapping_add(1) == 0, mask.count_ones());
        if op == And
            && is_run
            && self.width(value) == 32
            && let Some([source, amount]) = self.folded(value, LShr)
            && let Some(amount) = self.bits(amount).filter(|&amount| amount < 32 && amount + length <= 32)
        {
            let source = self.register(source);
            return Some(self.produce(Form::Extract, [Read(source), Is(amount as i32), Is(length as i32)]));
        }
        let (form, immediates) = match (op, mask) {
            (And, 0xff) => (Form::ExtendByte, [0, 0]),
            (And, 0xffff) => (Form::ExtendHalf, [0, 0]),
            (Xor, u32::MAX) => (Form::Not, [0, 0]),
            (And, _) if fits(mask) => (Form::AndImmediate, [mask, 0]),
            (And, _) if fits(!mask) => (Form::ClearImmediate, [!mask, 0]),
            (And, _) if is_run => (Form::Extract, [0, length]),
            (Or, _) if fits(mask) => (Form::OrImmediate, [mask, 0]),
            (Or, _) if fits(!mask) => (Form::OrNotImmediate, [!mask, 0]),
            (Xor, _) if fits(mask) => (Form::XorImmediate, [mask, 0]),
            _ => return None,
        };
        let value = self.register(value);
        Some(self.produce(form, [Read(value), Is(immediates[0] as i32), Is(immediates[1] as i32)]))
    }

    fn bitwise(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let complement =
            |value| self.folded(value, BinaryOp::Xor).filter(|it| self.bits(it[1]) == Some(u32::MAX)).map(|it| it[0]);
        let (form, left, right) = match (op, complement(left), complement(right)) {
            (BinaryOp::And, _, Some(cleared)) => (Form::Clear, left, cleared),
            (BinaryOp::And, Some(cleared), _) => (Form::Clear, right, cleared),
            (BinaryOp::And, ..) => (Form::And, left, right),
            (BinaryOp::Or, ..) => (Form::Or, left, right),
            _ => (Form::Xor, left, right),
        };
        let (is_last_use, left, right) = (self.is_last_use(left), self.register(left), self.shifted(right));
        self.combine(form, is_last_use, left, right)
    }
}
