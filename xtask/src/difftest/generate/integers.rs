//! Integer arithmetic, on scalars and vectors.

use super::builder::Builder;
use super::types::{I1, I32, Type, Value};

impl Builder<'_> {
    fn integer_type(&self) -> Type {
        self.type_where(|ty| !ty.is_float() && ty.width() > 1, I32)
    }

    fn interesting_number(&self, width: u32) -> i128 {
        let power = 1i128 << self.random.below(width.min(128));
        let least = -1i128 << (width.min(128) - 1);
        match self.random.below(8) {
            0 => self.random.pick(&[0, 1, -1, least, !least]),
            1 | 2 => self.random.pick(&[power, power, power.wrapping_sub(1), power.wrapping_neg(), !power]),
            3 | 4 => i128::from(self.random.below(40)) - 8,
            5 => i128::from(self.random.bits() as i16),
            _ => self.random.bits() as i128,
        }
    }

    /// The same number in every lane, or another in each.
    fn constant_from(&self, ty: Type, number: impl Fn() -> i128) -> Value {
        if self.random.one_in(2) {
            return Value::number(ty, number());
        }
        Value::by_lane(ty, || Value::number(ty.element(), number()).text)
    }

    pub fn integer_constant(&self, ty: Type) -> Value {
        self.constant_from(ty, || self.interesting_number(ty.width()))
    }

    pub fn arithmetic(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float(), I32);
        let mut operands = [self.value(ty), self.operand(ty)];
        if self.random.one_in(6) {
            operands.reverse();
        }
        let result = self.binary(self.random.word("add add sub sub mul and or xor xor"), &operands[0], &operands[1]);
        self.keep(result);
    }

    pub fn selection(&mut self) {
        let ty = self.any_type();
        let condition = if self.random.one_in(2) { self.condition() } else { self.comparison(ty) };
        let (yes, no) = (self.operand(ty), self.operand(ty));
        let result = self.select(&condition, &yes, &no);
        self.keep(result);
    }

    pub fn test(&mut self) {
        let result = self.comparison(self.any_type());
        self.keep(result);
    }

    pub fn freeze(&mut self) {
        let value = self.value(self.any_type());
        let result = self.compute(value.ty, format!("freeze {value}"));
        self.keep(result);
    }

    pub fn shift(&mut self) {
        let ty = self.integer_type();
        let (value, width) = (self.value(ty), Value::number(ty, ty.width()));
        let op = self.random.word("shl lshr ashr");
        let result = if self.random.one_in(2) {
            self.binary(op, &value, &self.constant_from(ty, || self.random.below(ty.width()).into()))
        } else {
            let amount = self.value(ty);
            let amount = self.with_number("and", &amount, ty.width().next_power_of_two() - 1);
            let shifted = self.binary(op, &value, &amount);
            if ty.width().is_power_of_two() {
                shifted
            } else {
                let is_valid = self.compare("ult", &amount, &width);
                self.select(&is_valid, &shifted, &value)
            }
        };
        self.keep(result);
    }

    /// No divisor is 0 or -1.
    pub fn division(&mut self) {
        let ty = self.integer_type();
        let (op, dividend) = (self.random.word("udiv sdiv urem srem"), self.value(ty));
        let is_safe = |&number: &i128| !matches!(&*Value::number(ty.element(), number).text, "0" | "-1");
        if self.random.one_in(2) {
            let safe = || std::iter::repeat_with(|| self.interesting_number(ty.width())).find(is_safe).unwrap_or(1);
            let result = self.binary(op, &dividend, &self.constant_from(ty, safe));
            return self.keep(result);
        }
        let divisor = self.value(ty);
        let next = self.with_number("add", &divisor, 1);
        let is_unsafe = self.compare("ult", &next, &Value::number(ty, 2));
        if ty.is_vector() || self.random.one_in(2) {
            let divisor = self.select(&is_unsafe, &Value::number(ty, 1), &divisor);
            let result = self.binary(op, &dividend, &divisor);
            return self.keep(result);
        }
        // This one must not be moved out from under its branch.
        let join = self.new_block(&[ty]);
        self.leave_if(&is_unsafe, join, std::slice::from_ref(&dividend));
        let result = self.binary(op, &dividend, &divisor);
        self.jump(join, &[result]);
        let results = self.enter(join);
        self.keep_all(results);
    }

    pub fn integer_intrinsic(&mut self) {
        let ty = self.integer_type();
        let (value, no) = (self.value(ty), Value::number(I1, 0));
        let result = match self.random.below(8) {
            0 if ty.width().is_multiple_of(16) => self.intrinsic(ty, "bswap", &[&value]),
            0 | 1 => self.intrinsic(ty, self.random.word("ctpop bitreverse"), &[&value]),
            2 => self.intrinsic(ty, self.random.word("ctlz cttz abs"), &[&value, &no]),
            3 => {
                let (low, amount) = (self.value(ty), self.operand(ty));
                let low = self.random.pick(&[&low, &value]);
                self.intrinsic(ty, self.random.word("fshl fshr"), &[&value, low, &amount])
            }
            4 => {
                let amount = self.operand(ty);
                let amount = self.with_number("urem", &amount, ty.width());
                self.intrinsic(ty, self.random.word("ushl.sat sshl.sat"), &[&value, &amount])
            }
            _ => {
                let names = "umin umax smin smax uadd.sat sadd.sat usub.sat ssub.sat ucmp scmp";
                let other = self.operand(ty);
                self.intrinsic(ty, self.random.word(names), &[&value, &other])
            }
        };
        self.keep(result);
    }

    /// Also computes with the flag that rules the overflow out, and selects that result only where it is true.
    pub fn checked_arithmetic(&mut self) {
        let ty = self.integer_type();
        let (left, right, flag) = (self.value(ty), self.operand(ty), ty.with_width(1));
        let (sign, op, pair) =
            (self.random.word("s u"), self.random.word("add sub mul"), format!("{{ {ty}, {flag} }}"));
        let both = self.define(format!("call {pair} @llvm.{sign}{op}.with.overflow({left}, {right})"));
        let overflows = self.compute(flag, format!("extractvalue {pair} {both}, 1"));
        if self.random.one_in(2) {
            let wrapped = self.compute(ty, format!("extractvalue {pair} {both}, 0"));
            return self.keep_all([overflows, wrapped]);
        }
        let (exact, other) = (self.binary(&format!("{op} n{sign}w"), &left, &right), self.operand(ty));
        let result = self.select(&overflows, &other, &exact);
        self.keep(result);
    }

    /// Narrows the operands until a flag is true of them.
    pub fn flagged_arithmetic(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float() && ty.width() >= 4, I32);
        let (value, other, half) = (self.value(ty), self.operand(ty), ty.width().div_ceil(2));
        let [small, other] = [value, other].map(|it| self.with_number("lshr", &it, half + 1));
        let result = match self.random.below(7) {
            0 => self.binary("sub nsw", &small, &other),
            1 => {
                let upper = self.with_number("shl nuw nsw", &other, ty.width() - half - 1);
                self.binary("or disjoint", &small, &upper)
            }
            2 => {
                let multiple = self.with_number("mul nsw", &small, 6);
                let (op, amount) = self.random.pick(&[("sdiv exact", 3), ("udiv exact", 6), ("ashr exact", 1)]);
                self.with_number(op, &multiple, amount)
            }
            3 => self.compare(&format!("samesign {}", self.random.word("ult sgt ule sge")), &small, &other),
            4 => {
                let narrow = self.cast(self.random.pick(&["trunc nuw", "trunc nsw"]), &small, ty.with_width(half));
                self.cast("zext nneg", &narrow, ty)
            }
            _ => {
                let flags = self.random.pick(&["nuw", "nsw", "nuw nsw"]);
                self.binary(&format!("{} {flags}", self.random.word("add mul")), &small, &other)
            }
        };
        self.keep(result);
    }
}
