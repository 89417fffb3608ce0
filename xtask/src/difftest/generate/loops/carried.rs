//! The values that a loop carries from one iteration to the next, beside its counter and its pointers.

use super::super::types::{I8, I16, I32, Type, Value};
use super::counter::Counter;
use super::kernel::Kernel;

pub enum Carried {
    /// By an instruction, an intrinsic, or a predicate that makes a `select` a minimum or a maximum.
    Reduction(&'static str),
    /// A sum of floats. If it has flags, its terms are small integers, so any order gives the same result.
    FloatSum { flags: &'static str },
    /// A sum that cannot overflow in its own order, but would in most others.
    AlternatingSum,
    /// Becomes this value, which the loop does not change, once a condition has held.
    AnyOf(Value),
    /// The counter, or something else, from the last iteration in which a condition held.
    Last,
    /// Two values: the best so far by this predicate, and the counter where it was found.
    Extremum(&'static str),
    /// Something from the iteration before.
    Previous,
    /// Grows by this value.
    Induction(Value),
}

pub struct Variable {
    pub kind: Carried,
    pub initial: Vec<Value>,
}

impl Variable {
    /// Whether the loop's body is meant to use it.
    pub fn is_input(&self) -> bool {
        matches!(self.kind, Carried::Previous | Carried::Induction(_))
    }
}

impl Kernel<'_> {
    pub fn variable(&mut self, counter: &Counter) -> Variable {
        let random = self.random;
        let ty = if random.one_in(4) { random.pick(&[I32, counter.ty]) } else { self.builder.any_type() };
        let mut initial = vec![self.builder.operand(ty)];
        let kind = match random.below(16) {
            0 | 1 => Carried::AnyOf(self.builder.operand(ty)),
            2 | 3 => Carried::Last,
            4 => {
                initial.push(self.builder.operand(counter.ty));
                Carried::Extremum(random.word(if ty.is_float() { "olt oge ugt" } else { "slt sgt uge ule" }))
            }
            5..=7 => Carried::Previous,
            8 | 9 => Carried::Induction(self.builder.operand(ty)),
            10 if counter.step % 2 != 0 => {
                initial = vec![Value::number(I32, 0)];
                Carried::AlternatingSum
            }
            10..=13 if ty.is_float() => {
                initial = vec![self.small_float(ty)];
                Carried::FloatSum { flags: random.pick(&["", " reassoc", " reassoc nsz", " fast"]) }
            }
            _ if ty.is_float() => Carried::Reduction(random.word("minnum maxnum minimum maximum olt ogt ule")),
            _ => Carried::Reduction(
                random.word("add add add add sub mul and or xor smin smax umin umax slt sge ult ugt"),
            ),
        };
        Variable { kind, initial }
    }

    fn small_float(&mut self, ty: Type) -> Value {
        let byte = self.result(I8);
        self.builder.cast("sitofp", &byte, ty)
    }

    /// What the next iteration gets in place of `current`.
    pub fn update(&mut self, kind: &Carried, current: &[Value], counter: &Value) -> Vec<Value> {
        let (old, ty) = (&current[0], current[0].ty);
        let new = match kind {
            Carried::Reduction(op) => self.accumulate(old, |kernel, old| kernel.reduce(op, old)),
            Carried::FloatSum { flags } => self.accumulate(old, |kernel, old| kernel.add_float(flags, old)),
            Carried::AlternatingSum => self.add_alternately(old, counter),
            Carried::AnyOf(found) => self.sometimes(found, old),
            Carried::Last => {
                let new = if self.random.one_in(3) { self.result(ty) } else { self.builder.convert(counter, ty) };
                self.sometimes(&new, old)
            }
            Carried::Extremum(predicate) => {
                let candidate = self.result(ty);
                let wins = self.builder.compare(predicate, &candidate, old);
                let pairs = [(&candidate, old), (counter, &current[1])];
                return pairs.map(|(new, old)| self.builder.select(&wins, new, old)).into();
            }
            Carried::Previous => self.builder.value(ty),
            Carried::Induction(step) => self.builder.binary(if ty.is_float() { "fadd" } else { "add" }, old, step),
        };
        vec![new]
    }

    fn sometimes(&mut self, new: &Value, old: &Value) -> Value {
        let condition = self.builder.condition();
        if self.random.one_in(2) {
            self.builder.select(&condition, new, old)
        } else {
            self.builder.select(&condition, old, new)
        }
    }

    /// Takes a step once, twice or under a condition.
    fn accumulate(&mut self, old: &Value, step: impl Fn(&mut Self, &Value) -> Value) -> Value {
        match self.random.below(8) {
            0 => self.conditionally(old, |kernel| step(kernel, old)),
            1 => {
                let new = step(self, old);
                self.sometimes(&new, old)
            }
            2 => {
                let between = step(self, old);
                step(self, &between)
            }
            _ => step(self, old),
        }
    }

    fn reduce(&mut self, op: &str, old: &Value) -> Value {
        let (term, builder) = (self.result(old.ty), &mut self.builder);
        match op {
            // As C would have it.
            "add" | "xor" if old.ty.width() < 32 && self.random.one_in(2) => {
                let [wide, term] = [old, &term].map(|it| builder.cast("zext", it, I32));
                let sum = builder.binary(op, &wide, &term);
                builder.cast("trunc", &sum, old.ty)
            }
            "mul" => {
                let odd = builder.with_number("or", &term, 1);
                builder.binary(op, old, &odd)
            }
            "add" | "sub" | "and" | "or" | "xor" => builder.binary(op, old, &term),
            _ if op.contains("min") || op.contains("max") => builder.intrinsic(old.ty, op, &[old, &term]),
            _ => {
                let wins = builder.compare(op, &term, old);
                builder.select(&wins, &term, old)
            }
        }
    }

    /// Without flags the terms are thirds, so that any other order rounds differently.
    fn add_float(&mut self, flags: &str, old: &Value) -> Value {
        let mut term = self.small_float(old.ty);
        if flags.is_empty() {
            let three = self.builder.cast("sitofp", &Value::number(I16, 3), old.ty);
            term = self.builder.binary("fdiv", &term, &three);
        }
        self.builder.binary(&format!("{}{flags}", self.random.word("fadd fadd fsub")), old, &term)
    }

    fn add_alternately(&mut self, old: &Value, counter: &Value) -> Value {
        let (byte, builder) = (self.result(I8), &mut self.builder);
        let (small, parity) = (builder.cast("zext", &byte, I32), builder.with_number("and", counter, 1));
        let is_even = builder.compare("eq", &parity, &Value::number(parity.ty, 0));
        let large = builder.select(&is_even, &Value::number(I32, 1 << 30), &Value::number(I32, -1 << 30));
        let term = builder.binary("add nsw", &large, &small);
        builder.binary("add nsw", old, &term)
    }

    /// Brings a variable's last value into scope. The sign of a zero may have been left open, so it is cleared.
    pub fn keep_last_value(&mut self, value: Value) {
        let value =
            if value.ty.is_float() { self.builder.binary("fadd", &value, &Value::zero(value.ty)) } else { value };
        self.builder.keep(value);
    }
}
