//! `lower-constant-intrinsics`: replaces `llvm.objectsize` and `llvm.is.constant` by their final values, since what is
//! not known by now never will be. It then runs `sccp` to remove the code that those values rule out, which often must
//! not be compiled.
//!
//! Needs the control-flow graph. Preserves nothing.

use bezoar_ir::*;
use bezoar_semantics::fold;
use rustc_hash::FxHashMap;

use super::hints::replace_calls;
use super::sccp;
use crate::analysis::object_size::{Origin, SizeQuery, merged_pointers};
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::edges;

/// How many values one size may be computed from at run time.
const MAX_VALUES: usize = 128;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let mut changed = false;
    // Sizes go first, since fortified headers ask whether a size is constant.
    for lower in [lower_object_sizes, lower_is_constant] {
        let preserved = lower(pass);
        if preserved.is_changed() {
            pass.analyses.invalidate(&preserved);
            _ = sccp::run(pass);
            pass.analyses.clear();
            changed = true;
        }
    }
    PreservedAnalyses::none().if_changed(changed)
}

fn lower_is_constant(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    replace_calls(pass, |function, inst| {
        let &[_, value] = function.body.operands(inst) else { return None };
        let is_constant = || value.as_constant().is_some_and(|it| fold::is_manifest(function.context, it));
        (function.intrinsic(inst)? == Intrinsic::IsConstant).then(|| Constant::from(is_constant()).into())
    })
}

fn lower_object_sizes(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let function = pass.function();
    let is_query = |&inst: &Inst| function.intrinsic(inst) == Some(Intrinsic::Objectsize);
    let mut calls: Vec<Inst> = function.body.all_insts().filter(is_query).collect();
    if calls.is_empty() {
        return PreservedAnalyses::all();
    }
    // Only in unreachable code can a pointer be derived from itself without a phi.
    let cfg = pass.analysis::<Cfg>();
    edges::remove_unreachable_blocks(pass.context, pass.body, &cfg);
    pass.analyses.clear();
    calls.retain(|&call| pass.body.parent(call).is_some());
    let sizes: FxHashMap<Inst, Value> = calls.into_iter().map(|call| (call, object_size(pass, call))).collect();
    _ = replace_calls(pass, |_, inst| sizes.get(&inst).copied());
    PreservedAnalyses::none()
}

fn object_size(pass: &mut PassContext<'_>, call: Inst) -> Value {
    let context = pass.context;
    let query = SizeQuery::of(pass.function(), call);
    let ty = Type::int(context.index_width(pass.function().type_of(query.pointer)));
    let needs_code =
        query.is_dynamic && query.evaluate(pass.function(), true).is_none() && ty.int_width() <= query.ty.int_width();
    let origins = if needs_code { trace_origins(pass.function(), query, ty) } else { None };
    let Some(origins) = origins else {
        return query.evaluate(pass.function(), false).unwrap_or_else(|| query.unknown(context)).into();
    };
    let mut dynamic_size = DynamicSize { pass, origins, ty, done: FxHashMap::default() };
    let [size, offset] = dynamic_size.bounds(query.pointer);
    let mut builder = Builder::before(context, pass.body, call);
    let (is_outside, left) = (builder.icmp(IntPredicate::Ult, size, offset), builder.sub(size, offset));
    let left = builder.select(is_outside, builder.int(ty, 0), left);
    builder.resize(left, query.ty, false)
}

/// The origin of each pointer on the way back to the objects, if all of those have a known size.
fn trace_origins(function: FunctionRef<'_>, query: SizeQuery, ty: Type) -> Option<FxHashMap<Value, Origin>> {
    let fits = |factor: Value| function.type_of(factor).int_width() <= ty.int_width();
    let mut origins = FxHashMap::default();
    let mut pending = vec![query.pointer];
    while let Some(pointer) = pending.pop() {
        if origins.contains_key(&pointer) {
            continue;
        }
        let origin = query.origin(function, pointer)?;
        origins.insert(pointer, origin);
        if origins.len() + pending.len() > MAX_VALUES {
            return None;
        }
        match origin {
            Origin::Object { factors, .. } if factors.into_iter().flatten().all(fits) => {}
            Origin::Object { .. } => return None,
            Origin::Same(base) | Origin::Offset(base, _) => pending.push(base),
            Origin::Indexed(step) => pending.push(function.body.operands(step)[0]),
            Origin::Merged(merge) => pending.extend(merged_pointers(function.body, merge)),
        }
    }
    Some(origins)
}

/// Builds, beside each pointer on the way to an object, the object's size and the pointer's offset into it.
struct DynamicSize<'s, 'a> {
    pass: &'s mut PassContext<'a>,
    /// Found beforehand, because the code that is built could put an origin out of a bounded search's reach.
    origins: FxHashMap<Value, Origin>,
    ty: Type,
    done: FxHashMap<Value, [Value; 2]>,
}

impl DynamicSize<'_, '_> {
    fn bounds(&mut self, pointer: Value) -> [Value; 2] {
        if let Some(&known) = self.done.get(&pointer) {
            return known;
        }
        let (context, ty) = (self.pass.context, self.ty);
        let number = |number: i64| Value::from(context.int(ty, number));
        let bounds = match self.origins[&pointer] {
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
        let body = &mut *self.pass.body;
        let next = pointer.as_inst().or(body.first_inst(body.entry())).expect("a block has a terminator");
        Builder::before(self.pass.context, body, next)
    }

    fn indexed(&mut self, step: Inst) -> [Value; 2] {
        let (context, ty, operands) = (self.pass.context, self.ty, self.pass.body.operands(step).to_vec());
        let Op::GetElementPtr { source } = self.pass.body.op(step) else { unreachable!("only a step has indices") };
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

    /// The new phis are recorded before their operands are computed, which may lead back to them.
    fn merged(&mut self, merge: Inst) -> [Value; 2] {
        let (ty, op, operands) = (self.ty, self.pass.body.op(merge), self.pass.body.operands(merge).to_vec());
        if op == Op::Select {
            let [if_true, if_false] = [operands[1], operands[2]].map(|pointer| self.bounds(pointer));
            return [0, 1].map(|part| self.before(merge.into()).select(operands[0], if_true[part], if_false[part]));
        }
        let phis = [(); 2].map(|()| self.before(merge.into()).inst(op, ty, &operands));
        self.done.insert(merge.into(), phis.map(Value::from));
        for index in (0..operands.len()).step_by(2) {
            for (phi, value) in phis.into_iter().zip(self.bounds(operands[index])) {
                self.pass.body.operands_mut(phi)[index] = value;
            }
        }
        phis.map(Value::from)
    }
}
