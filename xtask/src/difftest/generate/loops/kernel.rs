//! The state of a kernel that is being written, and arithmetic on traced values.

use super::super::Random;
use super::super::builder::{Block, Builder, Known};
use super::super::types::{DOUBLE, FLOAT, I8, I16, I32, I64, Type, Value, list};
use super::layout::{Array, Sharing};
use super::traced::{Point, Trace, Traced, holds, signed, unsigned};

pub const CALLS: usize = 10;
pub const ELEMENTS: [Type; 6] = [I8, I16, I32, I64, Type::scalar(FLOAT), Type::scalar(DOUBLE)];

/// A pointer into an array.
#[derive(Clone)]
pub struct Place {
    pub array: usize,
    pub pointer: Value,
    pub subscript: Trace,
}

/// A loop whose body is being written.
#[derive(Clone)]
pub struct OpenLoop {
    /// The counter, or its distance from its start if it is far from zero.
    pub index: Traced,
    /// The pointers that the loop steps.
    pub cursors: Vec<Place>,
    pub exit: Block,
    /// The header's phis, which an early exit hands on.
    pub state: Vec<Value>,
}

pub struct Kernel<'a> {
    pub builder: Builder<'a>,
    pub random: &'a Random,
    /// The current block runs at these points at most. They are in the order of the run.
    pub points: Vec<Point>,
    pub arrays: Vec<Array>,
    /// Those that follow the arrays.
    pub parameters: Vec<Traced>,
    /// From the outermost.
    pub loops: Vec<OpenLoop>,
    /// Whether accesses are unaligned.
    pub is_packed: bool,
    pub may_throw: bool,
    next_node: usize,
    metadata: String,
}

impl<'a> Kernel<'a> {
    pub fn new(mut builder: Builder<'a>, number: usize) -> Self {
        let random = builder.random;
        let element = || if random.one_in(40) { Type::integer(24) } else { random.pick(&ELEMENTS) };
        builder.palette = (0..random.pick(&[1, 1, 2, 2, 3])).map(|_| element()).collect();
        builder.start_checksum();
        Self {
            builder,
            random,
            points: (0..CALLS).map(Point::start_of).collect(),
            arrays: Vec::new(),
            parameters: Vec::new(),
            loops: Vec::new(),
            is_packed: random.one_in(8),
            may_throw: false,
            next_node: 100 * (number + 1),
            metadata: String::new(),
        }
    }

    pub fn parameter(&mut self, ty: Type, by_call: Vec<i64>) -> Traced {
        let value = Value { ty, text: format!("%p{}", self.parameters.len()) };
        let parameter = Traced::new(value, Trace::by_call(by_call));
        self.parameters.push(parameter.clone());
        parameter
    }

    pub fn random_parameter(&mut self, ty: Type, choices: &[i64]) -> Traced {
        self.parameter(ty, (0..CALLS).map(|_| self.random.pick(choices)).collect())
    }

    /// A constant if the calls agree, and otherwise a parameter.
    pub fn input(&mut self, ty: Type, by_call: Vec<i64>) -> Traced {
        if by_call.iter().all(|&number| number == by_call[0]) {
            Traced::constant(ty, by_call[0])
        } else {
            self.parameter(ty, by_call)
        }
    }

    /// Brings a value into scope that need not be used.
    pub fn offer(&mut self, value: &Value) {
        self.builder.values.push(Known { value: value.clone(), is_used: true });
    }

    /// Defines a loop's id, and returns its name.
    pub fn loop_id(&mut self, properties: &[String]) -> String {
        self.next_node += 1;
        let name = format!("!{}", self.next_node);
        self.metadata += &format!("{name} = distinct !{{{name}, {}}}\n", list(properties));
        name
    }

    /// The flag, mostly, if it is true wherever the current block runs.
    pub fn flag_if(&self, flag: &'static str, is_true: impl Fn(Point) -> bool) -> &'static str {
        if !self.random.one_in(5) && self.points.iter().all(|&point| is_true(point)) { flag } else { "" }
    }

    /// `add`, `sub` or `mul`.
    pub fn arithmetic(&mut self, op: &str, left: &Traced, right: &Traced) -> Traced {
        let exact = match op {
            "add" => i128::wrapping_add,
            "sub" => i128::wrapping_sub,
            _ => i128::wrapping_mul,
        };
        let ty = left.ty();
        let fits = |point, read: &dyn Fn(i64) -> i128| {
            let result = exact(read(left.at(point)), read(right.at(point)));
            result == read(result as i64)
        };
        let nuw = self.flag_if(" nuw", |point| fits(point, &|number| unsigned(ty, number).into()));
        let nsw = self.flag_if(" nsw", |point| fits(point, &|number| signed(ty, number).into()));
        let value = self.builder.binary(&format!("{op}{nuw}{nsw}"), &left.value, &right.value);
        Traced::new(value, left.trace.combine(&right.trace, move |left, right| exact(left.into(), right.into()) as i64))
    }

    /// Only a byte is ever extended from a negative number to a positive one: arrays have to stay small.
    pub fn resize(&mut self, number: &Traced, to: Type) -> Traced {
        let (from, trace) = (number.ty(), number.trace.clone());
        let is_never_negative = self.points.iter().all(|&point| number.at(point) >= 0);
        if from.width() >= to.width() || !(is_never_negative || from == I8) || self.random.one_in(2) {
            return Traced::new(self.builder.resize(&number.value, to, "sext"), trace);
        }
        let op = format!("zext{}", if is_never_negative { self.random.maybe(" nneg") } else { "" });
        let extended = Trace::new(move |point| unsigned(from, trace.at(point)) as i64);
        Traced::new(self.builder.cast(&op, &number.value, to), extended)
    }

    /// The result is zero where it does not hold.
    pub fn compare(&mut self, predicate: &'static str, left: &Traced, right: &Traced) -> Traced {
        let (ty, value) = (left.ty(), self.builder.compare(predicate, &left.value, &right.value));
        Traced::new(
            value,
            left.trace.combine(&right.trace, move |left, right| holds(predicate, ty, left, right).into()),
        )
    }

    /// It is external and never inlined, so the optimiser learns nothing about its arguments.
    pub fn definition(&self) -> String {
        let array = |array: &Array| {
            let noalias = if array.sharing == Sharing::NoAlias { "noalias " } else { "" };
            match (0..CALLS).map(|call| array.bytes(call).end).min() {
                Some(size) if size > 0 && self.random.one_in(2) => {
                    let align = if self.is_packed { 1 } else { array.element_size() };
                    format!("ptr {noalias}align {align} dereferenceable({size}) {:#}", array.base)
                }
                _ => format!("ptr {noalias}{:#}", array.base),
            }
        };
        let number = |it: &Traced| format!("{} {}{:#}", it.ty(), self.random.maybe("noundef "), it.value);
        let parameters = list(self.arrays.iter().map(array).chain(self.parameters.iter().map(number)));
        let (name, progress) = (&self.builder.signature.name, self.random.maybe("mustprogress "));
        format!(
            "\ndefine i64 {name}({parameters}) {progress}noinline #0 {{\n{}}}\n{}",
            self.builder.body(),
            self.metadata
        )
    }
}
