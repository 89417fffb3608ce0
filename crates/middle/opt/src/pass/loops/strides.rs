//! Strides and trip counts for a loop of one block in which every phi changes by a constant. This is the affine part of
//! scalar evolution, as far as `loop-idiom` needs it.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::CanonicalLoop;
use crate::analysis::FunctionRef;
use crate::utility::{clone, edges};

pub(super) struct Strides {
    pub preheader: Block,
    block: Block,
    exit: Block,
    /// What each iteration adds to a value, modulo its width.
    steps: FxHashMap<Value, i64>,
    /// The loop goes on while `tested` compares to `bound` like this.
    predicate: IntPredicate,
    tested: Value,
    bound: Value,
}

impl Strides {
    /// Only valid for a loop in which some access has a stride.
    pub fn of(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>) -> Option<Self> {
        let (body, block) = (function.body, loop_.header);
        let mut steps = FxHashMap::default();
        let branch = body.terminator(block).filter(|&last| body.op(last) == Op::CondBr)?;
        let [condition, if_true, if_false] = body.first_operands(branch);
        let compare = condition.as_inst()?;
        let (Op::ICmp(predicate), &[tested, bound]) = (body.op(compare), body.operands(compare)) else { return None };
        let (predicate, exit) =
            if if_true == block.into() { (predicate, if_false) } else { (predicate.negated(), if_true) };
        for inst in body.insts(block) {
            let known = |value| steps.get(&value).copied().or(loop_.is_invariant(body, value).then_some(0));
            let step = match body.op(inst) {
                Op::Phi => Some(carried_step(function, loop_, inst)?),
                _ => derived_step(function, inst, &known),
            };
            if let Some(step) = step
                && is_countable(function, body[inst].ty)
            {
                steps.insert(Value::from(inst), step);
            }
        }
        let is_wide =
            function.context.bit_size(function.type_of(tested)) == u64::from(function.context.index_width(Type::PTR));
        let is_counted = match (predicate.unsigned(), *steps.get(&tested)?) {
            (IntPredicate::Ne, 1 | -1) | (IntPredicate::Ult, 1) => true,
            // Once over its bound, such a counter never meets it, and the accesses would run out of any object.
            (IntPredicate::Ne, step) => step > 0 && step.count_ones() == 1 && is_wide,
            _ => false,
        };
        let exit = exit.as_block().filter(|&exit| exit != block)?;
        (is_counted && loop_.is_invariant(body, bound) && body.phis(block).all(|phi| steps.contains_key(&phi.into())))
            .then_some(Self { preheader: loop_.preheader, block, exit, steps, predicate, tested, bound })
    }

    pub fn of_value(&self, value: Value) -> Option<i64> {
        self.steps.get(&value).copied()
    }

    /// Computes what a value with a stride is in the first iteration.
    pub fn first(&self, builder: &mut Builder<'_>, value: Value) -> Value {
        let Some(inst) = value.as_inst().filter(|&inst| builder.body.parent(inst) == Some(self.block)) else {
            return value;
        };
        if builder.body.op(inst) == Op::Phi {
            return edges::incoming_value(builder.body, inst, self.preheader);
        }
        let copy = clone::clone_inst(builder.body, inst);
        for index in 0..builder.body.operands(copy).len() {
            builder.body.operands_mut(copy)[index] = self.first(builder, builder.body.operands(copy)[index]);
        }
        builder.body.insert_before(edges::terminator(builder.body, self.preheader), copy);
        copy.into()
    }

    /// Computes how often the loop goes back to its start, as wide as an index.
    pub fn backedge_count(&self, builder: &mut Builder<'_>) -> Value {
        let index = Type::int(builder.context.index_width(Type::PTR));
        let [start, mut end] = [self.first(builder, self.tested), self.bound].map(|value| {
            let is_pointer = builder.type_of(value).is_pointer();
            let number = if is_pointer { builder.cast(CastOp::PtrToInt, value, index) } else { value };
            builder.freeze(number)
        });
        if self.predicate != IntPredicate::Ne {
            let goes_on = builder.icmp(self.predicate, start, end);
            end = builder.select(goes_on, end, start);
        }
        let distance = match self.steps[&self.tested] {
            -1 => builder.sub(start, end),
            _ => builder.sub(end, start),
        };
        let distance = builder.resize(distance, index, false);
        builder.binary_int(BinaryOp::UDiv, distance, self.steps[&self.tested].abs())
    }

    /// Makes the block run once, with the values of the last iteration.
    pub fn skip_to_last(&self, builder: &mut Builder<'_>, backedge_count: Value) {
        edges::make_branch(builder.body, self.block, self.exit);
        for phi in builder.body.phis(self.block).collect::<Vec<_>>() {
            let (start, ty) = (builder.body.operands(phi)[0], builder.body[phi].ty);
            let distance = builder.binary_int(BinaryOp::Mul, backedge_count, self.steps[&phi.into()]);
            builder.body.operands_mut(phi)[0] = if ty.is_pointer() {
                builder.advance(start, distance)
            } else {
                let distance = builder.resize(distance, ty, false);
                builder.add(start, distance)
            };
        }
    }
}

/// Integers that are no wider than an index, and pointers that are just as wide.
fn is_countable(function: FunctionRef<'_>, ty: Type) -> bool {
    let width = function.context.index_width(Type::PTR);
    (ty == Type::PTR && function.context.bit_size(ty) == u64::from(width))
        || ty.int_width().is_some_and(|own| (2..=width).contains(&own))
}

fn carried_step(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, phi: Inst) -> Option<i64> {
    if function.body[phi].ty.is_int() {
        return loop_.counter(function.context, function.body, phi).map(|(_, _, step)| step);
    }
    let (base, step) = function.constant_step(edges::incoming_value(function.body, phi, loop_.header))?;
    (base == phi.into()).then_some(step)
}

fn derived_step(function: FunctionRef<'_>, inst: Inst, known: &dyn Fn(Value) -> Option<i64>) -> Option<i64> {
    match (function.body.op(inst), function.body.operands(inst)) {
        (Op::Binary(BinaryOp::Add), &[left, right]) if right.as_inst().is_none() => known(left),
        (Op::Cast(CastOp::Trunc), &[wide]) => known(wide),
        (Op::GetElementPtr { source }, &[base, ref indices @ ..]) if !function.is_scalable(source) => {
            let is_wide = |index| function.type_of(index).int_width() == Some(function.context.index_width(Type::PTR));
            function.context.steps(source, indices.iter().copied()).try_fold(known(base)?, |sum, step| match step {
                Step::Field { .. } => Some(sum),
                Step::Element { index, stride } => {
                    let step = known(index).filter(|&step| step == 0 || is_wide(index))?;
                    sum.checked_add(step.checked_mul(stride.try_into().ok()?)?)
                }
            })
        }
        _ => None,
    }
}
