//! Every pass, under the name that LLVM gives it.

use super::{Changed, ModuleSubject, Subject};
use crate::pass::*;

pub(super) type FunctionPass = fn(&mut Subject<'_>) -> Changed;
pub(super) type ModulePass = fn(&mut ModuleSubject<'_>) -> bool;

#[derive(Clone, Copy)]
pub(super) enum Work {
    /// Loop passes are of this kind too, and walk the loops themselves.
    Function(FunctionPass),
    /// Runs on callees before their callers, and sees [`Subject::callees`].
    BottomUp(FunctionPass),
    Module(ModulePass),
}

pub(super) struct Pass {
    pub name: &'static str,
    pub work: Work,
    /// What may stand in angle brackets. `name=N` takes a number and `name=` any text; the rest may follow `no-`.
    pub options: &'static [&'static str],
    /// Whether it also runs on `optnone` functions, and past a bisection's limit.
    pub is_required: bool,
}

impl Pass {
    const fn new(name: &'static str, work: Work) -> Self {
        Self { name, work, options: &[], is_required: false }
    }

    const fn options(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }
}

const fn function(name: &'static str, run: FunctionPass) -> Pass {
    Pass::new(name, Work::Function(run))
}

const fn bottom_up(name: &'static str, run: FunctionPass) -> Pass {
    Pass::new(name, Work::BottomUp(run))
}

const fn module(name: &'static str, run: ModulePass) -> Pass {
    Pass::new(name, Work::Module(run))
}

/// In order of name.
static PASSES: &[Pass] = &[
    bottom_up("always-inline", inline::run_always).required(),
    function("dce", dce::run),
    bottom_up("inline", inline::run).options(&["threshold=N"]),
    function("mem2reg", mem2reg::run),
    bottom_up("no-op-cgscc", |_| Changed::Nothing),
    function("no-op-function", |_| Changed::Nothing),
    module("no-op-module", |_| false).options(&[]),
    module("verify", verify::run).required(),
];

pub(super) fn find(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}

pub fn is_pass(name: &str) -> bool {
    find(name).is_some()
}

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|pass| pass.name)
}
