//! Selects the internal intrinsics into which [`crate::expand`] turns operations on 64-bit integers.

use crate::asm::IP;

use super::arithmetic::fits;
use super::prelude::*;
use crate::expand::WideIntrinsic;

impl Selector<'_> {
    /// An operation's last operand, with the form that takes it.
    fn last_operand(&mut self, value: Value, [by_register, by_immediate]: [Form; 2]) -> (Form, Argument) {
        match self.bits(value).filter(|&number| fits(number)) {
            Some(number) => (by_immediate, Is(number as i32)),
            None => (by_register, Read(self.register(value))),
        }
    }

    /// Leaves the flags for "lower" and "less".
    pub(super) fn compare_wide(&mut self, words: &[Value]) -> Code {
        let [low, high] = [words[0], words[1]].map(|word| Read(self.register(word)));
        let (first, other_low) = self.last_operand(words[2], [Form::Compare, Form::CompareImmediate]);
        let (second, other_high) = self.last_operand(words[3], [Form::SubtractCarry, Form::SubtractCarryImmediate]);
        let mut code = Code::of(first, [low, other_low]);
        code.put_setting(second, [Is(IP), high, other_high]);
        code
    }

    pub(super) fn wide_intrinsic(
        &mut self,
        inst: Inst,
        intrinsic: WideIntrinsic,
        arguments: &[Value],
    ) -> Option<Virtual> {
        if matches!(intrinsic, WideIntrinsic::Below | WideIntrinsic::Less | WideIntrinsic::ToDouble) {
            return self.is_demanded(self.result(inst)).then(|| match intrinsic {
                WideIntrinsic::ToDouble => {
                    let words = [arguments[0], arguments[1]].map(|word| Read(self.register(word)));
                    self.produce(Form::WordsToDouble, words)
                }
                _ => self.truth_value(inst),
            });
        }
        let results = [0, 1].map(|index| self.field_result(inst, index));
        match intrinsic {
            WideIntrinsic::Load | WideIntrinsic::CompareExchange => {
                let registers: Vec<_> = arguments.iter().map(|&argument| self.register(argument)).collect();
                self.access_pair(results, registers[0], &registers[1..]);
            }
            _ if !results.iter().any(|&result| self.is_demanded(result)) => {}
            WideIntrinsic::FromDouble => {
                let value = self.register(arguments[0]);
                self.put(Form::DoubleToWords, [Write(results[0]), Write(results[1]), Read(value)]);
            }
            WideIntrinsic::Add | WideIntrinsic::Subtract => {
                self.carry(intrinsic == WideIntrinsic::Subtract, results, arguments)
            }
            _ => {
                let [low, high, amount] = [0, 1, 2].map(|index| self.register(arguments[index]));
                self.shift_wide(intrinsic, results, [low, high], amount);
            }
        }
        None
    }

    fn carry(&mut self, mut subtracts: bool, [low, high]: [Virtual; 2], words: &[Value]) {
        let mut others = [words[2], words[3]];
        // A small negative number is not encodable, but its negation is.
        if let (Some(number), Some(u32::MAX)) =
            (self.bits(others[0]).filter(|&it| it != 0 && fits(it.wrapping_neg())), self.bits(others[1]))
        {
            (subtracts, others) =
                (!subtracts, [number.wrapping_neg(), 0].map(|it| self.context.int(Type::I32, it.into()).into()));
        }
        let [first, second] = match subtracts {
            true => [[Form::Subtract, Form::SubtractImmediate], [Form::SubtractCarry, Form::SubtractCarryImmediate]],
            false => [[Form::Add, Form::AddImmediate], [Form::AddCarry, Form::AddCarryImmediate]],
        };
        let ((first, other_low), own_low) = (self.last_operand(others[0], first), self.register(words[0]));
        if !self.is_demanded(high) {
            return self.put(first, [Write(low), Read(own_low), other_low]);
        }
        let ((second, other_high), own_high) = (self.last_operand(others[1], second), self.register(words[1]));
        let is_needed_later = own_low == own_high || matches!(other_high, Read(register) if register == own_low);
        let mut code = Code::default();
        code.put_setting(
            first,
            [if is_needed_later { Early(low) } else { Update(low, own_low) }, Read(own_low), other_low],
        );
        code.put(second, [Write(high), Read(own_high), other_high]);
        self.emit(code);
    }

    /// A shift by a register gives zero from 32 on, and takes a negative amount as a large one.
    fn shift_wide(
        &mut self,
        intrinsic: WideIntrinsic,
        mut results: [Virtual; 2],
        mut words: [Virtual; 2],
        amount: Virtual,
    ) {
        let [along, back] = if intrinsic == WideIntrinsic::ShiftLeft {
            [Form::ShiftLeft, Form::ShiftRight]
        } else {
            [Form::ShiftRight, Form::ShiftLeft]
        };
        let leading = if intrinsic == WideIntrinsic::ShiftSigned { Form::ShiftSigned } else { along };
        // From here on, bits move from the second word into the first.
        if intrinsic == WideIntrinsic::ShiftLeft {
            results.reverse();
            words.reverse();
        }
        let ([first, second], amount) = (words.map(Read), Read(amount));
        let mut code = Code::of(Form::SubtractFromImmediate, [Is(IP), amount, Is(32)]);
        code.put(back, [Is(IP), second, Is(IP)]);
        code.put(along, [Early(results[0]), first, amount]);
        code.put(Form::Or, [Read(results[0]), Read(results[0]), Is(IP)]);
        code.put_setting(Form::SubtractImmediate, [Is(IP), amount, Is(32)]);
        code.put_if(Condition::Plus, leading, [Read(results[0]), second, Is(IP)]);
        code.put(leading, [Write(results[1]), second, amount]);
        self.emit(code);
    }
}
