//! Loops of one block in which all that is carried round changes by a constant, so that their end can be computed.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::Shape;
use crate::analysis::View;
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
    pub fn of(view: View<'_>, shape: &Shape<'_>) -> Option<Self> {
        let (body, block, mut steps) = (view.body, shape.header, FxHashMap::default());
        let branch = body.terminator(block).filter(|&last| body.op(last) == Op::CondBr)?;
        let [condition, if_true, if_false] = body.first_operands(branch);
        let compare = condition.as_inst()?;
        let (Op::ICmp(predicate), &[tested, bound]) = (body.op(compare), body.operands(compare)) else { return None };
        let (predicate, exit) =
            if if_true == block.into() { (predicate, if_false) } else { (predicate.negated(), if_true) };
        for inst in body.insts(block) {
            let known = |value| steps.get(&value).copied().or(shape.is_invariant(body, value).then_some(0));
            let step = match body.op(inst) {
                Op::Phi => Some(carried_step(view, shape, inst)?),
                _ => derived_step(view, inst, &known),
            };
            steps.extend(step.filter(|_| is_countable(view, body[inst].ty)).map(|step| (Value::from(inst), step)));
        }
        let is_wide = view.context.bit_size(view.type_of(tested)) == u64::from(view.context.index_width(Type::PTR));
        let is_counted = match (predicate.unsigned(), *steps.get(&tested)?) {
            (IntPredicate::Ne, 1 | -1) | (IntPredicate::Ult, 1) => true,
            // Once over its bound, such a counter never meets it, and the accesses would run out of any object.
            (IntPredicate::Ne, step) => step > 0 && step.count_ones() == 1 && is_wide,
            _ => false,
        };
        let exit = exit.as_block().filter(|&exit| exit != block)?;
        (is_counted && shape.is_invariant(body, bound) && body.phis(block).all(|phi| steps.contains_key(&phi.into())))
            .then_some(Self { preheader: shape.preheader, block, exit, steps, predicate, tested, bound })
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
    pub fn repeats(&self, builder: &mut Builder<'_>) -> Value {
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
    pub fn skip_to_last(&self, builder: &mut Builder<'_>, repeats: Value) {
        edges::make_branch(builder.body, self.block, self.exit);
        for phi in builder.body.phis(self.block).collect::<Vec<_>>() {
            let (start, ty) = (builder.body.operands(phi)[0], builder.body[phi].ty);
            let distance = builder.binary_int(BinaryOp::Mul, repeats, self.steps[&phi.into()]);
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
fn is_countable(view: View<'_>, ty: Type) -> bool {
    let width = view.context.index_width(Type::PTR);
    (ty == Type::PTR && view.context.bit_size(ty) == u64::from(width))
        || ty.int_width().is_some_and(|own| (2..=width).contains(&own))
}

fn carried_step(view: View<'_>, shape: &Shape<'_>, phi: Inst) -> Option<i64> {
    if view.body[phi].ty.is_int() {
        return shape.counter(view.context, view.body, phi).map(|(_, _, step)| step);
    }
    let (base, step) = view.constant_step(edges::incoming_value(view.body, phi, shape.header))?;
    (base == phi.into()).then_some(step)
}

fn derived_step(view: View<'_>, inst: Inst, known: &dyn Fn(Value) -> Option<i64>) -> Option<i64> {
    match (view.body.op(inst), view.body.operands(inst)) {
        (Op::Binary(BinaryOp::Add), &[left, right]) if right.as_inst().is_none() => known(left),
        (Op::Cast(CastOp::Trunc), &[wide]) => known(wide),
        (Op::GetElementPtr { source }, &[base, ref indices @ ..]) if !view.is_scalable(source) => {
            let is_wide = |index| view.type_of(index).int_width() == Some(view.context.index_width(Type::PTR));
            view.context.steps(source, indices.iter().copied()).try_fold(known(base)?, |sum, step| match step {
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
