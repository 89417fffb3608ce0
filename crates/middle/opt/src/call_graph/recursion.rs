//! Finds the functions that may be recursive, directly or through others.

use bezoar_ir::{AttributeKind, Body, Context, Global, Id, Module};

use crate::analysis::{ReferenceWalker, on_cycle};

/// What one body does with the module's functions.
#[derive(Default)]
pub(super) struct Calls {
    /// The defined functions that it names, once for each time: as a callee, and otherwise.
    pub direct: Vec<Global>,
    pub addressed: Vec<Global>,
    pub has_indirect: bool,
}

impl Calls {
    pub fn of(context: &Context, body: &Body) -> Self {
        let (mut calls, mut walker) = (Self::default(), ReferenceWalker::new(context));
        for inst in body.all_insts() {
            let is_call = body.op(inst).call_site().is_some();
            for (index, operand) in body.operands(inst).iter().enumerate() {
                let is_callee = is_call && index == 0;
                let Some(constant) = operand.as_constant() else {
                    calls.has_indirect |= is_callee;
                    continue;
                };
                let list = if is_callee { &mut calls.direct } else { &mut calls.addressed };
                walker.in_constant(constant, &mut |global| {
                    if context.globals[global].as_function().is_some_and(|function| function.defined) {
                        list.push(global);
                    }
                });
            }
        }
        calls
    }
}

#[derive(Default)]
pub(super) struct Recursion {
    by_any_calls: Vec<bool>,
    by_required_calls: Vec<bool>,
}

impl Recursion {
    /// An indirect call may reach each function whose address is taken, in a body or in `referenced_by_data`.
    pub fn new(module: &Module, calls: &[(Global, Calls)], referenced_by_data: &[Global]) -> Self {
        let context = &module.context;
        let indirect = context.globals.id_count();
        let (mut all, mut required) = (vec![Vec::new(); indirect + 1], vec![Vec::new(); indirect]);
        let is_always_inlined = |function: Global| {
            context.function_attributes(context.function(function).attributes).has(AttributeKind::AlwaysInline)
        };
        all[indirect].extend(referenced_by_data.iter().map(|function| function.index()));
        for (function, calls) in calls {
            all[indirect].extend(calls.addressed.iter().map(|function| function.index()));
            all[function.index()].extend(calls.direct.iter().map(|callee| callee.index()));
            if calls.has_indirect {
                all[function.index()].push(indirect);
            }
            if is_always_inlined(*function) {
                required[function.index()].extend(calls.direct.iter().map(|callee| callee.index()));
            }
        }
        let mut by_any_calls = on_cycle(&all);
        by_any_calls.truncate(indirect);
        Self { by_any_calls, by_required_calls: on_cycle(&required) }
    }

    pub fn is_possible(&self, function: Global) -> bool {
        self.by_any_calls.get(function.index()) == Some(&true)
    }

    /// Whether it comes back to itself through `alwaysinline` functions alone.
    pub fn is_required(&self, function: Global) -> bool {
        self.by_required_calls.get(function.index()) == Some(&true)
    }
}
