//! `lower-constant-intrinsics`: answers `llvm.objectsize` and `llvm.is.constant`, since what is not known by now never
//! will be, and removes the code that the answers rule out. That code often must not be compiled.

use bezoar_ir::*;
use bezoar_semantics::fold;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::replace_calls;
use super::sccp;
use crate::analysis::View;
use crate::analysis::object_size::{Origin, Question, merged_pointers};
use crate::utility::edges;
use crate::{Changed, Subject};

/// How many values one size may be computed from at run time.
const MAX_VALUES: usize = 128;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let mut changed = Changed::Nothing;
    // Sizes go first, since fortified headers ask whether a size is constant.
    for answer in [answer_sizes, answer_constancy] {
        if answer(subject) != Changed::Nothing {
            sccp::run(subject);
            changed = Changed::ControlFlow;
            subject.forget_cfg();
        }
    }
    changed
}

fn answer_constancy(subject: &mut Subject<'_>) -> Changed {
    replace_calls(subject, |view, inst| {
        let &[_, value] = view.body.operands(inst) else { return None };
        let is_constant = || value.as_constant().is_some_and(|it| fold::is_manifest(view.context, it));
        (view.intrinsic(inst)? == Intrinsic::IsConstant).then(|| Constant::from(is_constant()).into())
    })
}

fn answer_sizes(subject: &mut Subject<'_>) -> Changed {
    let view = subject.view();
    let is_question = |&inst: &Inst| view.intrinsic(inst) == Some(Intrinsic::Objectsize);
    let mut calls: Vec<Inst> = view.body.all_insts().filter(is_question).collect();
    if calls.is_empty() {
        return Changed::Nothing;
    }
    // Only in unreachable code can a pointer be derived from itself without a phi.
    let cfg = subject.cfg();
    edges::remove_unreachable_blocks(subject.context, subject.body, &cfg.flow);
    subject.forget_cfg();
    calls.retain(|&call| subject.body.parent(call).is_some());
    let answers: FxHashMap<Inst, Value> = calls.into_iter().map(|call| (call, answer_size(subject, call))).collect();
    replace_calls(subject, |_, inst| answers.get(&inst).copied());
    Changed::ControlFlow
}

fn answer_size(subject: &mut Subject<'_>, call: Inst) -> Value {
    let (context, question) = (subject.context, Question::of(subject.view(), call));
    let ty = Type::int(context.index_width(subject.view().type_of(question.pointer)));
    let is_computed = question.is_dynamic
        && question.answer(subject.view(), true).is_none()
        && ty.int_width() <= question.ty.int_width()
        && is_computable(subject.view(), question, ty);
    if !is_computed {
        return question.answer(subject.view(), false).unwrap_or_else(|| question.unknown(context)).into();
    }
    let mut computation = Computation { subject, question, ty, done: FxHashMap::default() };
    let [size, offset] = computation.bounds(question.pointer);
    let mut builder = Builder::before(context, subject.body, call);
    let (is_outside, left) = (builder.icmp(IntPredicate::Ult, size, offset), builder.sub(size, offset));
    let left = builder.select(is_outside, builder.int(ty, 0), left);
    builder.resize(left, question.ty, false)
}

/// Whether each way back from the pointer ends at an object of known size.
fn is_computable(view: View<'_>, question: Question, ty: Type) -> bool {
    let (mut pending, mut seen) = (vec![question.pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        let fits = |factor: Value| view.type_of(factor).int_width() <= ty.int_width();
        match question.origin(view, pointer) {
            _ if seen.len() + pending.len() > MAX_VALUES => return false,
            Some(Origin::Object { factors, .. }) if factors.into_iter().flatten().all(fits) => {}
            Some(Origin::Same(base) | Origin::Offset(base, _)) => pending.push(base),
            Some(Origin::Indexed(step)) => pending.push(view.body.operands(step)[0]),
            Some(Origin::Merged(merge)) => pending.extend(merged_pointers(view.body, merge)),
            _ => return false,
        }
    }
    true
}

/// Builds, beside each pointer on the way to an object, the object's size and the pointer's offset into it.
struct Computation<'s, 'a> {
    subject: &'s mut Subject<'a>,
    question: Question,
    ty: Type,
    done: FxHashMap<Value, [Value; 2]>,
}

impl Computation<'_, '_> {
    fn bounds(&mut self, pointer: Value) -> [Value; 2] {
        if let Some(&known) = self.done.get(&pointer) {
            return known;
        }
        let (context, ty) = (self.subject.context, self.ty);
        let number = |number: i64| Value::from(context.int(ty, number));
        let bounds = match self.question.origin(self.subject.view(), pointer).expect("the size is computable") {
            Origin::Object { bytes, factors } => {
                let mut builder = self.before(pointer);
                let size = factors.into_iter().flatten().fold(number(bytes as i64), |size, factor| {
                    let factor = builder.resize(factor, ty, false);
                    builder.mul(factor, size)
                });
                [size, number(0)]
            }
            Origin::Same(base) => self.bounds(base),
            Origin::Offset(base, bytes) => {
                let [size, offset] = self.bounds(base);
                [size, self.before(pointer).add(offset, number(bytes))]
            }
            Origin::Indexed(step) => self.indexed(step),
            Origin::Merged(merge) => self.merged(merge),
        };
        self.done.insert(pointer, bounds);
        bounds
    }

    /// A constant or a parameter is there from the start.
    fn before(&mut self, pointer: Value) -> Builder<'_> {
        let body = &mut *self.subject.body;
        let next = pointer.as_inst().or(body.first_inst(body.entry())).expect("a block has a terminator");
        Builder::before(self.subject.context, body, next)
    }

    fn indexed(&mut self, step: Inst) -> [Value; 2] {
        let (context, ty, operands) = (self.subject.context, self.ty, self.subject.body.operands(step).to_vec());
        let Op::GetElementPtr { source } = self.subject.body.op(step) else { unreachable!("only a step has indices") };
        let [size, mut offset] = self.bounds(operands[0]);
        let mut builder = self.before(step.into());
        for step in context.steps(source, operands[1..].iter().copied()) {
            let bytes = match step {
                Step::Field { offset } => builder.int(ty, offset as i64),
                Step::Element { index, stride } => {
                    let index = builder.resize(index, ty, true);
                    builder.binary_int(BinaryOp::Mul, index, stride as i64)
                }
            };
            offset = builder.add(offset, bytes);
        }
        [size, offset]
    }

    /// A phi's twins are noted before their operands are sought, which may lead back to them.
    fn merged(&mut self, merge: Inst) -> [Value; 2] {
        let (ty, op, operands) = (self.ty, self.subject.body.op(merge), self.subject.body.operands(merge).to_vec());
        if op == Op::Select {
            let [if_true, if_false] = [operands[1], operands[2]].map(|pointer| self.bounds(pointer));
            return [0, 1].map(|part| self.before(merge.into()).select(operands[0], if_true[part], if_false[part]));
        }
        let twins = [(); 2].map(|()| self.before(merge.into()).inst(op, ty, &operands));
        self.done.insert(merge.into(), twins.map(Value::from));
        for index in (0..operands.len()).step_by(2) {
            for (twin, value) in twins.into_iter().zip(self.bounds(operands[index])) {
                self.subject.body.operands_mut(twin)[index] = value;
            }
        }
        twins.map(Value::from)
    }
}
