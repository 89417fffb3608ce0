//! Choosing operands, and making sure that every result reaches the checksum.

use super::builder::{Builder, Known};
use super::types::{I1, I64, Type, Value};

/// The stack slot of each function's own checksum.
const SUM: &str = "%sum";

impl Builder<'_> {
    /// A type from the palette that passes the test, or else `otherwise`.
    pub fn type_where(&self, is_fit: impl Fn(Type) -> bool, otherwise: Type) -> Type {
        self.random.pick_any(self.palette.iter().copied().filter(|&ty| is_fit(ty))).unwrap_or(otherwise)
    }

    pub fn any_type(&self) -> Type {
        self.random.pick(&self.palette)
    }

    pub fn some_types(&self, most: u32) -> Vec<Type> {
        (0..self.random.within(1..=most)).map(|_| self.any_type()).collect()
    }

    /// Brings a value into scope.
    pub fn keep(&mut self, value: Value) {
        self.values.push(Known { value, is_used: false });
    }

    pub fn keep_all(&mut self, values: impl IntoIterator<Item = Value>) {
        values.into_iter().for_each(|value| self.keep(value));
    }

    /// Prefers the latest, so that expressions grow deep.
    pub fn known_where(&mut self, is_fit: impl Fn(Type) -> bool) -> Option<Value> {
        let reach = self.random.pick(&[1, 2, 4, usize::MAX]);
        let known = self.random.pick_any(self.values.iter_mut().rev().filter(|it| is_fit(it.value.ty)).take(reach))?;
        known.is_used = true;
        Some(known.value.clone())
    }

    /// A value in scope, converted if need be.
    pub fn value(&mut self, ty: Type) -> Value {
        let takes_any = self.random.one_in(6);
        match self.known_where(|it| it == ty || takes_any).or_else(|| self.known_where(|_| true)) {
            Some(value) => self.convert(&value, ty),
            None => self.constant(ty),
        }
    }

    /// A value or a constant.
    pub fn operand(&mut self, ty: Type) -> Value {
        if self.random.one_in(3) { self.constant(ty) } else { self.value(ty) }
    }

    pub fn operands(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.operand(ty)).collect()
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        if ty.is_float() { self.float_constant(ty) } else { self.integer_constant(ty) }
    }

    /// A comparison of two values of the type.
    pub fn comparison(&mut self, ty: Type) -> Value {
        let predicates = if ty.is_float() {
            "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"
        } else {
            "eq ne ult ule ugt uge slt sle sgt sge"
        };
        let (left, right) = (self.value(ty), self.operand(ty));
        let (left, right) = if self.random.one_in(4) { (right, left) } else { (left, right) };
        self.compare(self.random.word(predicates), &left, &right)
    }

    pub fn condition(&mut self) -> Value {
        match self.random.below(8) {
            0 => self.value(I1),
            1 => {
                let (first, second) = (self.condition(), self.condition());
                match self.random.below(4) {
                    0 => self.select(&first, &second, &Value::number(I1, 0)),
                    1 => self.select(&first, &Value::number(I1, 1), &second),
                    _ => self.binary(self.random.word("and or xor"), &first, &second),
                }
            }
            _ => {
                let lanes = self.comparison(self.any_type());
                self.convert(&lanes, I1)
            }
        }
    }

    /// What `write` brings into scope leaves it afterwards.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (values, regions, counters) = (self.values.len(), self.regions.len(), self.counters.len());
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        self.observe_unused(values);
        self.values.truncate(values);
        self.regions.truncate(regions);
        self.counters.truncate(counters);
        result
    }

    /// Of the values from `first` on. A few are left dead.
    pub fn observe_unused(&mut self, first: usize) {
        for index in first..self.values.len() {
            if !self.values[index].is_used && !self.random.one_in(12) {
                self.observe(&self.values[index].value.clone());
            }
        }
    }

    pub fn observe_any(&mut self) {
        if let Some(value) = self.known_where(|_| true) {
            self.observe(&value);
        }
    }

    pub fn start_checksum(&mut self) {
        self.emit(format!("{SUM} = alloca i64, align 8"));
        self.emit(format!("store i64 {}, ptr {SUM}, align 8", self.random.bits() as i64));
    }

    pub fn checksum(&mut self) -> Value {
        self.compute(I64, format!("load i64, ptr {SUM}, align 8"))
    }

    /// Makes the checksum depend on every bit of the value.
    pub fn observe(&mut self, value: &Value) {
        let (bits, mut sum) = (self.bits_of(value), self.checksum());
        for shift in (0..bits.ty.width()).step_by(64) {
            let rest = if shift == 0 { bits.clone() } else { self.with_number("lshr", &bits, shift) };
            let word = self.resize(&rest, I64, "zext");
            let turned = self.intrinsic(I64, "fshl", &[&sum, &sum, &Value::number(I64, 13)]);
            sum = self.binary("add", &turned, &word);
        }
        self.emit(format!("store {sum}, ptr {SUM}, align 8"));
    }

    /// A value that depends on the checksum, as far as its type has room.
    pub fn summary(&mut self, ty: Type) -> Value {
        let mut sum = self.checksum();
        for shift in [32, 16, 8].into_iter().filter(|&shift| ty.is_float() || ty.width() <= shift) {
            let upper = self.with_number("lshr", &sum, shift);
            sum = self.binary("xor", &sum, &upper);
        }
        let sum = if ty.is_float() { self.cast("trunc", &sum, Type::integer(12)) } else { sum };
        let sum = self.convert(&sum, ty);
        if ty.is_float() {
            return sum;
        }
        let other = self.value(ty);
        self.binary("xor", &sum, &other)
    }
}
