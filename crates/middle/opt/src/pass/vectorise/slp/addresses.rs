//! Takes addresses apart into a base, a linear sum of variables, and a constant, to tell which lie side by side.

use std::cell::RefCell;

use bezoar_ir::{BinaryOp, CastOp, Flags, Id, Inst, Op, Step, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::known_bits::{low_mask, sign_extend};
use crate::analysis::{FunctionRef, MAX_OFFSET, MAX_POINTER_STEPS};

/// How many operations of an index are looked through.
const MAX_DEPTH: u32 = 6;

/// The part of an address that varies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub base: Value,
    /// The number of a sum of terms, or 0 for none.
    sum: u32,
}

/// Two addresses with one origin are as far apart as their offsets, unless one of them is poison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub origin: Origin,
    pub offset: i64,
}

impl Address {
    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn distance_to(self, other: Self) -> Option<i64> {
        (self.origin == other.origin).then(|| other.offset - self.offset)
    }
}

/// How an integer gets the width of an offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Extension {
    None,
    Signed,
    Unsigned,
    /// Either way, since it is not negative.
    Natural,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    pub variable: Value,
    pub scale: i64,
    extension: Extension,
}

type Terms = SmallVec<[Term; 2]>;

#[derive(Default)]
pub struct Addresses(RefCell<Tables>);

#[derive(Default)]
struct Tables {
    /// For each `getelementptr` with a variable index.
    known: FxHashMap<Inst, Address>,
    numbers: FxHashMap<Terms, u32>,
    sums: Vec<Terms>,
}

impl Addresses {
    pub fn of(&self, function: FunctionRef<'_>, pointer: Value) -> Address {
        let (base, offset) = function.split_offset(pointer);
        let plain = Address { origin: Origin { base, sum: 0 }, offset: 0 };
        let Some(inst) = element_pointer(function, base) else { return plain.plus(offset) };
        let mut tables = self.0.borrow_mut();
        if let Some(known) = tables.known.get(&inst) {
            return known.plus(offset);
        }
        let address = tables.take_apart(function, base).unwrap_or(plain);
        tables.known.insert(inst, address);
        address.plus(offset)
    }

    pub fn terms(&self, origin: Origin) -> SmallVec<[Term; 2]> {
        origin.sum.checked_sub(1).map(|index| self.0.borrow().sums[index as usize].clone()).unwrap_or_default()
    }
}

fn element_pointer(function: FunctionRef<'_>, pointer: Value) -> Option<Inst> {
    pointer.as_inst().filter(|&inst| matches!(function.body.op(inst), Op::GetElementPtr { .. }))
}

impl Tables {
    fn take_apart(&mut self, function: FunctionRef<'_>, mut base: Value) -> Option<Address> {
        let width = function.context.index_width(function.type_of(base));
        if !matches!(width, 32 | 64) {
            return None;
        }
        let mut sum = Sum { function, terms: Terms::new(), constant: 0 };
        for _ in 0..MAX_POINTER_STEPS {
            let Some(inst) = element_pointer(function, base) else { break };
            sum.add_steps(inst, width)?;
            base = function.body.operands(inst)[0];
        }
        let (base, rest) = function.split_offset(base);
        let (offset, mut terms) = (sign_extend(sum.constant.wrapping_add(rest) as u64, width), sum.terms);
        let rank = |value: Value| (value.as_parameter(), value.as_inst().map(Inst::index));
        terms.sort_by_key(|term| (rank(term.variable), term.extension));
        let number = *self.numbers.entry(terms).or_insert_with_key(|terms| {
            self.sums.push(terms.clone());
            self.sums.len() as u32
        });
        (offset.unsigned_abs() < MAX_OFFSET / 2).then_some(Address { origin: Origin { base, sum: number }, offset })
    }
}

/// A sum that wraps at the width of an offset.
struct Sum<'a> {
    function: FunctionRef<'a>,
    terms: Terms,
    constant: i64,
}

impl Sum<'_> {
    fn add_steps(&mut self, inst: Inst, width: u32) -> Option<()> {
        let function = self.function;
        let Op::GetElementPtr { source } = function.body.op(inst) else { return None };
        if function.is_scalable(source) {
            return None;
        }
        for step in function.context.steps(source, function.body.operands(inst)[1..].iter().copied()) {
            match step {
                Step::Field { offset } => self.constant = self.constant.wrapping_add(offset as i64),
                Step::Element { index, stride } => {
                    let own = function.type_of(index).int_width().filter(|&own| own <= width)?;
                    let extension = if own == width { Extension::None } else { Extension::Signed };
                    self.add(index, extension, stride as i64, MAX_DEPTH);
                }
            }
        }
        Some(())
    }

    fn add(&mut self, variable: Value, extension: Extension, scale: i64, depth: u32) {
        if let Some(constant) = self.constant_of(variable, extension) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
            return;
        }
        if depth > 0 && variable.as_inst().and_then(|inst| self.add_parts(inst, extension, scale, depth - 1)).is_some()
        {
            return;
        }
        let extension = if extension == Extension::Natural { Extension::Signed } else { extension };
        match self.terms.iter_mut().find(|term| (term.variable, term.extension) == (variable, extension)) {
            Some(term) => term.scale = term.scale.wrapping_add(scale),
            None => self.terms.push(Term { variable, scale, extension }),
        }
    }

    fn constant_of(&self, value: Value, extension: Extension) -> Option<i64> {
        let number = self.function.context.as_i64(value)?;
        let mask = || low_mask(self.function.type_of(value).int_width().unwrap_or(64)) as i64;
        Some(if matches!(extension, Extension::Unsigned | Extension::Natural) { number & mask() } else { number })
    }

    /// Adds nothing if it gives `None`.
    fn add_parts(&mut self, inst: Inst, extension: Extension, scale: i64, depth: u32) -> Option<()> {
        let body = self.function.body;
        let (flags, operands) = (body[inst].flags, body.operands(inst));
        match body.op(inst) {
            Op::Cast(CastOp::ZExt) if flags.contains(Flags::NNEG) => {
                self.add(operands[0], Extension::Natural, scale, depth)
            }
            Op::Cast(CastOp::ZExt) => self.add(operands[0], Extension::Unsigned, scale, depth),
            Op::Cast(CastOp::SExt) if extension != Extension::Unsigned => {
                self.add(operands[0], Extension::Signed, scale, depth)
            }
            Op::Binary(op) => {
                let inner = extension_of_operands(op, flags, extension)?;
                let factor = match op {
                    BinaryOp::Mul => self.constant_of(operands[1], inner)?,
                    BinaryOp::Shl => 1i64.checked_shl(self.function.context.as_u64(operands[1])?.try_into().ok()?)?,
                    _ => {
                        self.add(
                            operands[1],
                            inner,
                            if op == BinaryOp::Sub { scale.wrapping_neg() } else { scale },
                            depth,
                        );
                        1
                    }
                };
                self.add(operands[0], inner, scale.wrapping_mul(factor), depth);
            }
            _ => return None,
        }
        Some(())
    }
}

/// How the operands of a linear operation can be extended in place of its result, if its flags allow that.
fn extension_of_operands(op: BinaryOp, flags: Flags, result: Extension) -> Option<Extension> {
    let flags = match op {
        BinaryOp::Or if flags.contains(Flags::DISJOINT) => Flags::NUW | Flags::NSW,
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl => flags,
        _ => return None,
    };
    match result {
        Extension::None => Some(result),
        Extension::Natural if flags.contains(Flags::NUW) && op != BinaryOp::Sub => Some(result),
        Extension::Natural | Extension::Signed => flags.contains(Flags::NSW).then_some(Extension::Signed),
        Extension::Unsigned => flags.contains(Flags::NUW).then_some(result),
    }
}
