//! Floating-point arithmetic, comparisons and conversions, with the VFP instructions.

use super::prelude::*;

pub fn sized([single, double]: [Form; 2], ty: Type) -> Form {
    if ty == Type::FLOAT { single } else { double }
}

impl Selector<'_> {
    pub(super) fn float_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Virtual {
        let forms = match op {
            BinaryOp::FAdd => [Form::AddSingle, Form::AddDouble],
            BinaryOp::FSub => [Form::SubtractSingle, Form::SubtractDouble],
            BinaryOp::FMul => [Form::MultiplySingle, Form::MultiplyDouble],
            _ => [Form::DivideSingle, Form::DivideDouble],
        };
        let (form, operands) =
            (sized(forms, self.type_of(left)), [left, right].map(|value| Read(self.register(value))));
        self.produce(form, operands)
    }

    pub(super) fn float_operation(&mut self, forms: [Form; 2], value: Value) -> Virtual {
        let (form, value) = (sized(forms, self.type_of(value)), self.register(value));
        self.produce(form, [Read(value)])
    }

    pub(super) fn fuse(&mut self, values: [Value; 3]) -> Virtual {
        let (form, [first, second, sum]) =
            (sized([Form::FuseSingle, Form::FuseDouble], self.type_of(values[0])), values.map(|it| self.register(it)));
        self.update(form, sum, [Read(first), Read(second)])
    }

    pub(super) fn compare_floats(&mut self, left: Value, right: Value) -> Code {
        let (ty, first) = (self.type_of(left), Read(self.register(left)));
        let mut code = match self.context.is_zero(right) {
            true => Code::of(sized([Form::CompareSingleWithZero, Form::CompareDoubleWithZero], ty), [first]),
            false => {
                Code::of(sized([Form::CompareSingle, Form::CompareDouble], ty), [first, Read(self.register(right))])
            }
        };
        code.put(Form::ReadFloatFlags, []);
        code
    }

    /// The unit converts between its own registers, so an integer passes through one.
    pub(super) fn convert(&mut self, op: CastOp, value: Value, ty: Type) -> Virtual {
        let (from, register) = (self.type_of(value), self.register(value));
        let steps = match op {
            CastOp::FpExt => [Some(Form::SingleToDouble), None],
            CastOp::FpTrunc => [Some(Form::DoubleToSingle), None],
            CastOp::FpToSi => [sized([Form::SingleToSigned, Form::DoubleToSigned], from), Form::SingleToWord].map(Some),
            CastOp::FpToUi => {
                [sized([Form::SingleToUnsigned, Form::DoubleToUnsigned], from), Form::SingleToWord].map(Some)
            }
            CastOp::SiToFp => [Form::WordToSingle, sized([Form::SignedToSingle, Form::SignedToDouble], ty)].map(Some),
            CastOp::UiToFp => {
                [Form::WordToSingle, sized([Form::UnsignedToSingle, Form::UnsignedToDouble], ty)].map(Some)
            }
            _ => [(from != ty).then_some(if ty.is_float() { Form::WordToSingle } else { Form::SingleToWord }), None],
        };
        steps.into_iter().flatten().fold(register, |register, form| self.produce(form, [Read(register)]))
    }

    pub(super) fn words_of_double(&mut self, value: Virtual) -> [Virtual; 2] {
        let [low, high] = [self.word(), self.word()];
        self.put(Form::DoubleToWords, [Write(low), Write(high), Read(value)]);
        [low, high]
    }
}
