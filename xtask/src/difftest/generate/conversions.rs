//! Turning a value of any type into one of any other.

use std::cmp::Ordering;

use super::builder::Builder;
use super::types::{FLOAT, I32, Type, Value};

impl Builder<'_> {
    pub fn conversion(&mut self) {
        let value = self.value(self.any_type());
        let converted = self.convert(&value, self.any_type());
        self.keep(converted);
    }

    pub fn convert(&mut self, value: &Value, to: Type) -> Value {
        let from = value.ty;
        if from.length == to.length && (from.bits() != to.bits() || from == to || self.random.one_in(2)) {
            return self.convert_lanes(value, to);
        }
        if (to.is_plain_data() || !to.is_float()) && (from.bits() == to.bits() || self.random.one_in(4)) {
            let bits = self.bits_of(value);
            let bits = self.resize(&bits, Type::integer(to.bits()), self.random.word("zext sext"));
            let value = self.cast("bitcast", &bits, to);
            return self.without_nan(&value);
        }
        let reshaped = match (from.length, to.length) {
            (None, None) => value.clone(),
            (Some(_), None) => self.vector_to_scalar(value),
            (Some(_), Some(length)) => self.shuffle(value, length),
            (None, Some(length)) => {
                let lane = self.convert_lanes(value, to.element());
                self.scalar_to_vector(&lane, length)
            }
        };
        self.convert_lanes(&reshaped, to)
    }

    fn convert_lanes(&mut self, value: &Value, to: Type) -> Value {
        match (value.ty.is_float(), to.is_float()) {
            _ if value.ty == to => value.clone(),
            (false, false) => self.resize(value, to, self.random.word("zext sext")),
            (false, true) => self.cast(self.random.word("sitofp uitofp"), value, to),
            (true, false) => self.float_to_integer(value, to),
            (true, true) if value.ty.width() == to.width() => {
                let wider = self.cast("fpext", value, Type { lane: FLOAT, ..to });
                self.cast("fptrunc", &wider, to)
            }
            (true, true) => self.cast(if value.ty.width() < to.width() { "fpext" } else { "fptrunc" }, value, to),
        }
    }

    pub fn resize(&mut self, value: &Value, to: Type, extension: &str) -> Value {
        match value.ty.width().cmp(&to.width()) {
            Ordering::Less => self.cast(extension, value, to),
            Ordering::Equal => value.clone(),
            Ordering::Greater => self.cast("trunc", value, to),
        }
    }

    fn float_to_integer(&mut self, value: &Value, to: Type) -> Value {
        let op = self.random.word("fptosi fptoui");
        if to.width() < 2 || self.random.one_in(2) {
            return self.intrinsic(to, &format!("{op}.sat"), &[value]);
        }
        // Out of range the result is poison, which is then not selected. The limit is a power of two, or infinite.
        let limit = Value::number(value.ty.with_width(128), 1i128 << (to.width() - 1).min(126));
        let limit = self.cast("uitofp", &limit, value.ty);
        let magnitude = self.intrinsic(value.ty, "fabs", &[value]);
        let fits = self.compare("olt", &magnitude, &limit);
        let converted = self.cast(op, if op == "fptoui" { &magnitude } else { value }, to);
        self.select(&fits, &converted, &Value::number(to, 7))
    }

    /// As one integer.
    pub fn bits_of(&mut self, value: &Value) -> Value {
        let value = self.without_nan(value);
        self.cast("bitcast", &value, Type::integer(value.ty.bits()))
    }

    /// An `i32` that is less than `bound`.
    pub fn index_below(&mut self, bound: u32) -> Value {
        let value = self.value(I32);
        if bound.is_power_of_two() {
            self.with_number("and", &value, bound - 1)
        } else {
            self.with_number("urem", &value, bound)
        }
    }
}
