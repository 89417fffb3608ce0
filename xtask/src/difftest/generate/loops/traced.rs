//! Integers whose value the generator knows at every point of the run, although the optimiser does not.

use std::rc::Rc;

use super::super::types::{Type, Value};

const MAX_DEPTH: usize = 2;

/// One execution of a block.
#[derive(Clone, Copy)]
pub struct Point {
    pub call: usize,
    /// Of the enclosing loops, from the outermost.
    pub iterations: [i64; MAX_DEPTH],
}

impl Point {
    pub fn start_of(call: usize) -> Self {
        Self { call, iterations: [0; MAX_DEPTH] }
    }
}

#[derive(Clone)]
pub struct Trace(Rc<dyn Fn(Point) -> i64>);

impl Trace {
    pub fn new(at: impl Fn(Point) -> i64 + 'static) -> Self {
        Self(Rc::new(at))
    }

    pub fn by_call(numbers: Vec<i64>) -> Self {
        Self::new(move |point| numbers[point.call])
    }

    pub fn at(&self, point: Point) -> i64 {
        self.0(point)
    }

    pub fn combine(&self, other: &Self, operation: impl Fn(i64, i64) -> i64 + 'static) -> Self {
        let (left, right) = (self.clone(), other.clone());
        Self::new(move |point| operation(left.at(point), right.at(point)))
    }

    /// Starts from this, and grows by `step` in each iteration of the loop at `depth`.
    pub fn stepped(&self, depth: usize, step: i64) -> Self {
        self.combine(&Self::new(move |point| step * point.iterations[depth]), i64::wrapping_add)
    }
}

#[derive(Clone)]
pub struct Traced {
    pub value: Value,
    /// Read as signed.
    pub trace: Trace,
}

impl Traced {
    /// The trace is cut to the value's width.
    pub fn new(value: Value, trace: Trace) -> Self {
        let ty = value.ty;
        Self { value, trace: Trace::new(move |point| signed(ty, trace.at(point))) }
    }

    pub fn constant(ty: Type, number: i64) -> Self {
        Self::new(Value::number(ty, number), Trace::new(move |_| number))
    }

    pub fn ty(&self) -> Type {
        self.value.ty
    }

    pub fn at(&self, point: Point) -> i64 {
        self.trace.at(point)
    }
}

pub fn signed(ty: Type, number: i64) -> i64 {
    number << (64 - ty.width()) >> (64 - ty.width())
}

pub fn unsigned(ty: Type, number: i64) -> u64 {
    number as u64 & u64::MAX >> (64 - ty.width())
}

/// What `icmp` gives.
pub fn holds(predicate: &str, ty: Type, left: i64, right: i64) -> bool {
    let order = if predicate.starts_with('s') {
        signed(ty, left).cmp(&signed(ty, right))
    } else {
        unsigned(ty, left).cmp(&unsigned(ty, right))
    };
    match predicate.trim_start_matches(['s', 'u']) {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => unreachable!("`{predicate}` is no predicate"),
    }
}
