//! Floating-point arithmetic. The sign and the payload of a NaN may be any, so no result depends on them.

use super::builder::Builder;
use super::types::{DOUBLE, FLOAT, I32, Type, Value};

/// Exact in every format.
const NUMBERS: [f64; 14] = [0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.5, -0.5, 1.5, -2.5, 3.0, 10.0, 255.0, f64::INFINITY];

impl Builder<'_> {
    pub fn float_constant(&mut self, ty: Type) -> Value {
        let number = || {
            let fraction = f64::from(self.random.bits() as i32) / f64::from(self.random.within(1..=1 << 24));
            match ty.lane {
                DOUBLE if self.random.one_in(2) => fraction,
                FLOAT if self.random.one_in(2) => (fraction as f32).into(),
                _ => self.random.pick(&NUMBERS),
            }
        };
        // The wider formats have spellings of their own.
        let written = if ty.width() > 64 { Type::scalar(DOUBLE) } else { ty };
        let constant = Value::by_lane(written, || format!("0x{:016X}", number().to_bits()));
        self.cast("fpext", &constant, ty)
    }

    pub fn without_nan(&mut self, value: &Value) -> Value {
        if !value.ty.is_float() {
            return value.clone();
        }
        let (is_nan, other) = (self.compare("uno", value, value), self.float_constant(value.ty));
        self.select(&is_nan, &other, value)
    }

    pub fn float_arithmetic(&mut self) {
        let ty = self.type_where(Type::is_float, Type::scalar(DOUBLE));
        let (value, other) = (self.value(ty), self.operand(ty));
        let result = match self.random.below(16) {
            0 => self.compute(ty, format!("fneg {value}")),
            1..=3 => {
                let names = "fabs sqrt floor ceil trunc round roundeven rint nearbyint";
                self.intrinsic(ty, self.random.word(names), &[&value])
            }
            4 => self.intrinsic(ty, self.random.word("minimum maximum minimumnum maximumnum"), &[&value, &other]),
            5 => {
                // Of two zeros these may give either. Adding zero makes it the positive one.
                let either = self.intrinsic(ty, self.random.word("minnum maxnum"), &[&value, &other]);
                self.binary("fadd", &either, &Value::zero(ty))
            }
            6 => {
                let sign = self.without_nan(&other);
                self.intrinsic(ty, "copysign", &[&value, &sign])
            }
            7 => {
                let addend = self.operand(ty);
                self.intrinsic(ty, "fma", &[&value, &other, &addend])
            }
            8 => {
                // The lowest two bits stand for the two kinds of NaN.
                let classes = self.random.below(256) << 2 | self.random.pick(&[0, 3]);
                self.intrinsic(ty.with_width(1), "is.fpclass", &[&value, &Value::number(I32, classes)])
            }
            9 => self.binary("frem", &value, &other),
            _ => self.binary(self.random.word("fadd fsub fmul fdiv"), &value, &other),
        };
        self.keep(result);
    }
}
