//! `deadargelim`: removes the parameters and results that nothing needs.
//!
//! Liveness is propagated over the whole module, so a value that is only handed on to dead ones is dead too.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changeable_functions;
use super::rewrite::{self, Change, Passing};
use crate::analysis::FunctionRef;
use crate::context::ModulePassContext;

/// A parameter or the result of a function whose signature may change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Port {
    Parameter(Global, u32),
    Result(Global),
}

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let (context, is_changeable) = (&pass.module.context, changeable_functions(pass.module));
    let definitions = pass.module.definitions();
    let uses_in = |&(global, body): &(Global, _)| uses(FunctionRef { context, global, body }, &is_changeable);
    let live = live_ports(definitions.par_iter().flat_map_iter(uses_in).collect());
    let change = |&(function, body): &(Global, &Body)| {
        let passing = |index| match live.contains(&Port::Parameter(function, index)) {
            true => Passing::Kept,
            false => Passing::Loaded(Vec::new()),
        };
        let parameters: Vec<Passing> = (0..body.parameters.len() as u32).map(passing).collect();
        let has_result = context.signature(context.globals[function].ty).result != Type::VOID;
        Some((function, Change::new(parameters, has_result && !live.contains(&Port::Result(function)))?))
    };
    let changes = definitions.iter().filter(|&&(function, _)| is_changeable[function]).filter_map(change).collect();
    rewrite::apply(pass, &changes)
}

/// Each use of a port in a body, with the port that it is handed on to if that is all.
fn uses(function: FunctionRef<'_>, is_changeable: &SideTable<Global, bool>) -> Vec<(Port, Option<Port>)> {
    let (body, own) = (function.body, function.global);
    let callee = |inst: Inst| {
        body.op(inst).call_site()?;
        body.operands(inst)[0].as_global().filter(|&callee| is_changeable[callee])
    };
    let mut uses = Vec::new();
    for inst in body.all_insts() {
        for (index, operand) in body.operands(inst).iter().enumerate() {
            let source = match operand.kind() {
                ValueKind::Parameter(index) if is_changeable[own] => Port::Parameter(own, index),
                ValueKind::Inst(call) if let Some(callee) = callee(call) => Port::Result(callee),
                _ => continue,
            };
            let target = match body.op(inst) {
                Op::Ret => is_changeable[own].then_some(Port::Result(own)),
                _ => callee(inst).map(|callee| Port::Parameter(callee, index as u32 - 1)),
            };
            uses.push((source, target));
        }
    }
    uses
}

fn live_ports(uses: Vec<(Port, Option<Port>)>) -> FxHashSet<Port> {
    let (mut pending, mut sources) = (Vec::new(), FxHashMap::<Port, Vec<Port>>::default());
    for (source, target) in uses {
        match target {
            Some(target) => sources.entry(target).or_default().push(source),
            None => pending.push(source),
        }
    }
    let mut live = FxHashSet::default();
    while let Some(port) = pending.pop() {
        if live.insert(port) {
            pending.extend(sources.remove(&port).unwrap_or_default());
        }
    }
    live
}
