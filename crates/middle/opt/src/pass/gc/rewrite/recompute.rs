//! Rematerialisation: values that would cross a safepoint are made again at each use, from pointers that can be
//! relocated.
//!
//! An aggregate cannot be relocated, so the pointers in it cross on their own and are put back. A derived pointer
//! could, but a few `getelementptr`s cost less than a stack slot.

use bezoar_ir::analysis::Flow;
use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::bases::holds_managed;
use super::liveness;
use crate::utility::{clone, edges};

/// The most `getelementptr`s that are repeated for one use.
const MAX_STEPS: usize = 4;

enum Recipe {
    /// A pointer, and the steps from it.
    Steps(Value, Vec<Inst>),
    /// The pointers in an aggregate, each after the indices that lead to it.
    Fields(Vec<(Vec<Value>, Value)>),
}

pub(super) fn run(context: &Context, body: &mut Body, flow: &Flow, safepoints: &[Inst]) {
    let crossings = liveness::compute(context, body, flow, safepoints, &|ty| holds_managed(context, ty), &[]);
    let users: Vec<Inst> = body.all_insts().collect();
    let mut recipes = FxHashMap::<Value, Option<Recipe>>::default();
    for value in crossings.iter().flat_map(|crossing| crossing.values()) {
        recipes.entry(value).or_insert_with(|| recipe(context, body, value));
    }
    // Entries of a phi for one predecessor have to agree.
    let mut made = FxHashMap::<(Value, Inst), Value>::default();
    let mut updates = Vec::new();
    for user in users {
        for index in 0..body.operands(user).len() {
            let value = body.operands(user)[index];
            let Some(Some(recipe)) = recipes.get(&value) else { continue };
            if matches!(recipes.get(&user.into()), Some(Some(Recipe::Steps(..)))) {
                continue; // it goes too
            }
            let from = if body.op(user) == Op::Phi { body.operands(user)[index + 1].as_block() } else { None };
            let next = from.map_or(user, |from| edges::terminator(body, from));
            let copy = made.entry((value, next)).or_insert_with(|| make(context, body, value, recipe, next));
            updates.push((user, index, *copy));
        }
    }
    updates.into_iter().for_each(|(user, index, copy)| body.operands_mut(user)[index] = copy);
    let stepped = recipes.iter().filter(|(_, recipe)| matches!(recipe, Some(Recipe::Steps(..))));
    let mut unused: Vec<Inst> = stepped.filter_map(|(value, _)| value.as_inst()).collect();
    unused.sort_unstable();
    unused.into_iter().for_each(|inst| body.remove_inst(inst));
}

fn recipe(context: &Context, body: &mut Body, value: Value) -> Option<Recipe> {
    let ty = body.type_of(context, value);
    if context.is_aggregate(ty) {
        let mut fields = Vec::new();
        let next = value.as_inst().map_or(body.first_inst(body.entry()), |inst| edges::place_after(body, inst));
        let next = next.expect("a block has a terminator");
        extract_pointers(&mut Builder::before(context, body, next), value, ty, &mut Vec::new(), &mut fields);
        return Some(Recipe::Fields(fields));
    }
    let (mut start, mut steps) = (value, Vec::new());
    while let Some(step) = start.as_inst().filter(|&inst| matches!(body.op(inst), Op::GetElementPtr { .. })) {
        if steps.len() == MAX_STEPS {
            return None;
        }
        steps.insert(0, step);
        start = body.operands(step)[0];
    }
    (start != value).then_some(Recipe::Steps(start, steps))
}

fn extract_pointers(
    builder: &mut Builder<'_>,
    aggregate: Value,
    ty: Type,
    path: &mut Vec<Value>,
    fields: &mut Vec<(Vec<Value>, Value)>,
) {
    let context = builder.context;
    if context.is_managed(ty) {
        fields.push((path.clone(), builder.value(Op::ExtractValue, ty, &[&[aggregate], &path[..]].concat())));
    } else if holds_managed(context, ty) {
        for (index, field) in (0..context.element_count(ty)).filter_map(|it| Some((it, context.element_type(ty, it)?)))
        {
            path.push(builder.int(Type::I32, index as i64));
            extract_pointers(builder, aggregate, field, path, fields);
            path.pop();
        }
    }
}

/// Makes `value` again, before `next`.
fn make(context: &Context, body: &mut Body, value: Value, recipe: &Recipe, next: Inst) -> Value {
    match recipe {
        Recipe::Steps(start, steps) => steps.iter().fold(*start, |pointer, &step| {
            let copy = clone::clone_inst(body, step);
            body.operands_mut(copy)[0] = pointer;
            body.insert_before(next, copy);
            copy.into()
        }),
        Recipe::Fields(fields) => {
            let mut builder = Builder::before(context, body, next);
            let ty = builder.type_of(value);
            let insert = |rest, (path, pointer): &(Vec<Value>, Value)| {
                builder.value(Op::InsertValue, ty, &[&[rest, *pointer], &path[..]].concat())
            };
            fields.iter().fold(value, insert)
        }
    }
}
