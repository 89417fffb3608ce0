//! Turns the expressions of scalar evolution into instructions.
//!
//! The code has no flags and divides by nothing that may be zero. So it is never undefined, and is poison only if an
//! unknown value in the expression is. Each part goes before the outermost loop in which it is invariant, and a value that
//! is already there is used again if it cannot be poison for reasons of its own.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::evolution::{Comparison, Expr, Kind, Operands, ScalarEvolution};
use crate::analysis::{Loop, is_defined, may_create_poison};
use crate::utility::edges;

/// How far back in a block an earlier value is looked for, and how many places that hold one expression are tried.
const MAX_SCANNED: usize = 64;
const MAX_CANDIDATES: usize = 4;
/// How deeply the operands of an existing value are searched for poison.
const MAX_POISON_DEPTH: u32 = 4;
/// What a division costs, in simple instructions: by a constant that is no power of two, and by anything else.
const CONSTANT_DIVISION_COST: u32 = 4;
const DIVISION_COST: u32 = 20;

/// The cursor must be where all the unknown values of an expression are available, and within the loops of its
/// recurrences. It may be in a block that is newer than the analysis. The code then all goes there.
pub struct Expander<'a> {
    evolution: &'a ScalarEvolution<'a>,
    made: FxHashMap<Expr, SmallVec<[Inst; 2]>>,
}

impl<'a> Expander<'a> {
    pub fn new(evolution: &'a ScalarEvolution<'a>) -> Self {
        Self { evolution, made: FxHashMap::default() }
    }

    pub fn expand(&mut self, builder: &mut Builder<'_>, expr: Expr) -> Value {
        if let Some(value) = self.available(builder.body, expr, builder.cursor) {
            return value;
        }
        let hoisted = self.hoisted(builder.body, expr, builder.cursor);
        let cursor = std::mem::replace(&mut builder.cursor, hoisted);
        let value = self.build(builder, expr);
        builder.cursor = cursor;
        self.made.entry(expr).or_default().extend(value.as_inst());
        value
    }

    /// A value that is neither poison nor undef, for a branch that the program did not have.
    pub fn expand_frozen(&mut self, builder: &mut Builder<'_>, expr: Expr) -> Value {
        let value = self.expand(builder, expr);
        if self.is_defined(builder, expr, value) { value } else { builder.freeze(value) }
    }

    /// An `i1` that is true if all the comparisons hold. It is neither poison nor undef.
    pub fn expand_conditions(&mut self, builder: &mut Builder<'_>, comparisons: &[Comparison]) -> Value {
        let mut all = None;
        for &Comparison { predicate, left, right } in comparisons {
            let [left, right] = [left, right].map(|side| self.expand_frozen(builder, side));
            let holds = builder.icmp(predicate, left, right);
            all = Some(all.map_or(holds, |all| builder.and(all, holds)));
        }
        all.unwrap_or(Constant::TRUE.into())
    }

    /// About how many simple instructions it takes to expand all these at the end of `block`.
    pub fn cost(&self, body: &Body, exprs: &[Expr], block: Block) -> u32 {
        let evolution = self.evolution;
        let (mut pending, mut seen, mut total) = (exprs.to_vec(), FxHashSet::default(), 0);
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) || self.available(body, expr, Cursor::End(block)).is_some() {
                continue;
            }
            let mut operands = evolution.operands(expr);
            total += match evolution.kind(expr) {
                Kind::Constant(_) | Kind::Unknown(_) | Kind::Address | Kind::Truncate => 0,
                Kind::Sum | Kind::Product => operands.len() as u32 - 1,
                Kind::Extend(_) => 1,
                Kind::Quotient => match evolution.as_unsigned(operands[1]) {
                    Some(divisor) if divisor.is_power_of_two() => 1,
                    Some(_) => CONSTANT_DIVISION_COST,
                    None => DIVISION_COST,
                },
                Kind::Min(_) | Kind::Max(_) | Kind::SequentialMin | Kind::Recurrence(_) => 2,
            };
            if evolution.kind(expr) == Kind::Sum {
                operands.iter_mut().for_each(|addend| *addend = self.subtrahend(*addend).unwrap_or(*addend));
            }
            pending.extend(operands);
        }
        total
    }
}

/// Building.
impl Expander<'_> {
    fn build(&mut self, builder: &mut Builder<'_>, expr: Expr) -> Value {
        let evolution = self.evolution;
        let (ty, operands) = (evolution.type_of(expr), evolution.operands(expr));
        let mut cast = |op| {
            let source = self.expand(builder, operands[0]);
            builder.cast(op, source, ty)
        };
        match evolution.kind(expr) {
            Kind::Constant(value) => builder.int(ty, value),
            Kind::Unknown(value) => value,
            Kind::Address => cast(CastOp::PtrToInt),
            Kind::Truncate => cast(CastOp::Trunc),
            Kind::Extend(sign) => cast(sign.pick(CastOp::ZExt, CastOp::SExt)),
            Kind::Sum => self.build_sum(builder, operands),
            Kind::Product => self.build_product(builder, operands),
            Kind::Quotient => self.build_quotient(builder, operands[0], operands[1]),
            Kind::Min(sign) => self.build_extreme(builder, sign.pick(Intrinsic::Umin, Intrinsic::Smin), &operands),
            Kind::Max(sign) => self.build_extreme(builder, sign.pick(Intrinsic::Umax, Intrinsic::Smax), &operands),
            Kind::SequentialMin => {
                let both = [self.expand(builder, operands[0]), self.expand_frozen(builder, operands[1])];
                builder.intrinsic(Intrinsic::Umin, ty, &both)
            }
            Kind::Recurrence(id) => self.build_recurrence(builder, id, operands[0], operands[1]),
        }
    }

    /// Adds the term that changes most often last, so that the others can leave their loops.
    fn build_sum(&mut self, builder: &mut Builder<'_>, mut addends: Operands) -> Value {
        let evolution = self.evolution;
        let lateness = |addend: Expr| {
            let is_pointer = evolution.type_of(addend).is_pointer();
            (
                evolution.loop_depth(addend),
                is_pointer,
                evolution.as_constant(addend).is_some(),
                self.subtrahend(addend).is_some(),
            )
        };
        addends.sort_by_key(|&addend| lateness(addend));
        // `constant - x` needs no negation.
        if let [first, _] = addends[..]
            && self.subtrahend(first).is_some()
        {
            addends.reverse();
        }
        let last = addends.pop().expect("a sum has addends");
        let rest = self.expand(builder, evolution.sum(&addends));
        if let Some(subtrahend) = self.subtrahend(last)
            && !builder.type_of(rest).is_pointer()
        {
            let subtrahend = self.expand(builder, subtrahend);
            return builder.sub(rest, subtrahend);
        }
        let last = self.expand(builder, last);
        if builder.type_of(last).is_pointer() { builder.advance(last, rest) } else { add(builder, rest, last) }
    }

    /// `-addend`, if the addend is a product with a negative coefficient.
    fn subtrahend(&self, addend: Expr) -> Option<Expr> {
        let (coefficient, _) = self.evolution.split_coefficient(addend);
        (coefficient < 0 && self.evolution.width(addend) > 1).then(|| self.evolution.negate(addend))
    }

    fn build_product(&mut self, builder: &mut Builder<'_>, mut factors: Operands) -> Value {
        let evolution = self.evolution;
        factors.sort_by_key(|&factor| (evolution.as_constant(factor).is_some(), evolution.loop_depth(factor)));
        let mut product = self.expand(builder, factors[0]);
        for &factor in &factors[1..] {
            let value = self.expand(builder, factor);
            product = match evolution.as_unsigned(factor) {
                Some(power) if power.is_power_of_two() => {
                    builder.binary_int(BinaryOp::Shl, product, power.ilog2().into())
                }
                _ if evolution.as_constant(factor) == Some(-1) => builder.neg(product),
                _ => builder.mul(product, value),
            };
        }
        product
    }

    fn build_quotient(&mut self, builder: &mut Builder<'_>, dividend: Expr, divisor: Expr) -> Value {
        let (dividend, constant) = (self.expand(builder, dividend), self.evolution.as_unsigned(divisor));
        if let Some(power) = constant.filter(|divisor| divisor.is_power_of_two()) {
            return builder.binary_int(BinaryOp::LShr, dividend, power.ilog2().into());
        }
        let mut divisor = self.expand_frozen(builder, divisor);
        if constant.is_none() {
            divisor =
                builder.intrinsic(Intrinsic::Umax, builder.type_of(divisor), &[divisor, builder.int_like(divisor, 1)]);
        }
        builder.binary(BinaryOp::UDiv, dividend, divisor)
    }

    fn build_extreme(&mut self, builder: &mut Builder<'_>, intrinsic: Intrinsic, operands: &[Expr]) -> Value {
        // A constant, which comes first in the expression, belongs on the right.
        let both = [operands[1], operands[0]].map(|operand| self.expand(builder, operand));
        builder.intrinsic(intrinsic, builder.type_of(both[0]), &both)
    }

    fn build_recurrence(&mut self, builder: &mut Builder<'_>, id: Loop, start: Expr, step: Expr) -> Value {
        let shape = self.evolution.shape(builder.body, id).expect("a loop with a recurrence has a shape");
        let first = builder.body.first_inst(shape.header).expect("a block has a terminator");
        builder.cursor = Cursor::Before(edges::terminator(builder.body, shape.entering));
        let start = self.expand(builder, start);
        builder.cursor = Cursor::Before(first);
        let phi = builder.phi(builder.type_of(start), &[(start, shape.entering)]);
        builder.cursor = Cursor::Before(edges::terminator(builder.body, shape.latch));
        let step = self.expand(builder, step);
        let next = add(builder, phi.into(), step);
        builder.body.push_operands(phi, &[next, shape.latch.into()]);
        phi.into()
    }

    /// The end of the block before the outermost loop in which an expression is invariant.
    fn hoisted(&self, body: &Body, expr: Expr, mut cursor: Cursor) -> Cursor {
        let evolution = self.evolution;
        let mut block = block_of(body, cursor);
        while evolution.knows(block)
            && let Some(id) = evolution.loops.innermost(block).filter(|&id| evolution.is_invariant(expr, id))
            && let Some(shape) = evolution.shape(body, id)
        {
            (block, cursor) = (shape.entering, Cursor::Before(edges::terminator(body, shape.entering)));
        }
        cursor
    }
}

/// Using what is there.
impl Expander<'_> {
    fn available(&self, body: &Body, expr: Expr, cursor: Cursor) -> Option<Value> {
        let evolution = self.evolution;
        match evolution.kind(expr) {
            Kind::Constant(value) => return Some(evolution.context.int(evolution.type_of(expr), value).into()),
            Kind::Unknown(value) => return Some(value),
            _ => {}
        }
        let made = self.made.get(&expr).into_iter().flatten().rev().take(MAX_CANDIDATES).copied();
        let is_harmless =
            |&inst: &Inst| self.adds_no_poison(body, inst.into(), expr, block_of(body, cursor), MAX_POISON_DEPTH);
        let existing = evolution.holders(expr).filter(|&inst| self.reaches(body, inst, cursor)).filter(is_harmless);
        made.filter(|&inst| self.reaches(body, inst, cursor)).chain(existing).next().map(Value::from)
    }

    /// Whether an instruction can be used at the cursor, without leaving a loop.
    fn reaches(&self, body: &Body, inst: Inst, cursor: Cursor) -> bool {
        let (evolution, block) = (self.evolution, block_of(body, cursor));
        let Some(defined) = body.parent(inst) else { return false };
        match cursor {
            _ if defined != block => {
                evolution.knows(defined)
                    && evolution.knows(block)
                    && evolution.dominators.dominates(defined, block)
                    && evolution.loops.innermost(defined).is_none_or(|id| evolution.loops.contains(id, block))
            }
            Cursor::Before(next) if !body.op(next).is_terminator() && body.op(inst) != Op::Phi => {
                let earlier = std::iter::successors(body.previous_inst(next), |&it| body.previous_inst(it));
                earlier.take(MAX_SCANNED).any(|it| it == inst)
            }
            _ => true,
        }
    }

    /// Whether a value is poison in `block` only if an unknown value of the expression is.
    fn adds_no_poison(&self, body: &Body, value: Value, expr: Expr, block: Block, depth: u32) -> bool {
        let (evolution, function) = (self.evolution, self.evolution.function(body));
        // The second operand of a sequential minimum does not pass its poison on.
        let is_sequential = |part| evolution.kind(part) == Kind::SequentialMin;
        let is_part = evolution.any_part(expr, &|part| evolution.kind(part) == Kind::Unknown(value))
            && !evolution.any_part(expr, &is_sequential);
        if is_part || evolution.is_compared_before(body, value, block) || is_defined(function, value) {
            return true;
        }
        let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1)) else { return false };
        let is_harmless = |operand| self.adds_no_poison(body, operand, expr, block, depth);
        match evolution.start_and_next(body, inst) {
            Some((_, start, _)) => evolution.stays_defined(body, inst) && is_harmless(start),
            None => {
                body.op(inst) != Op::Phi
                    && !may_create_poison(function, inst)
                    && body.operands(inst).iter().copied().all(is_harmless)
            }
        }
    }

    fn is_defined(&self, builder: &Builder<'_>, expr: Expr, value: Value) -> bool {
        let (evolution, body) = (self.evolution, &*builder.body);
        let is_suspect = |part| match evolution.kind(part) {
            Kind::Unknown(value) => !is_defined(evolution.function(body), value),
            _ => false,
        };
        !evolution.any_part(expr, &is_suspect) || is_defined(evolution.function(body), value)
    }
}

fn block_of(body: &Body, cursor: Cursor) -> Block {
    match cursor {
        Cursor::Before(inst) => body.block_of(inst),
        Cursor::End(block) => block,
    }
}

/// Adds to an integer or to a pointer.
fn add(builder: &mut Builder<'_>, left: Value, right: Value) -> Value {
    if builder.type_of(left).is_pointer() { builder.advance(left, right) } else { builder.add(left, right) }
}
