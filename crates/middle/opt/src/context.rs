//! What the pass manager hands to a pass: the function or module, the pass's options, and somewhere to report.

use std::rc::Rc;

use bezoar_ir::{AttributeKind, Body, Context, Error, Function, Global, Module};
use bezoar_target::{CostModel, Target};
use rustc_hash::FxHashSet;

use crate::analysis::evolution::ScalarEvolution;
use crate::analysis::{Analyses, Analysis, FunctionRef};
use crate::call_graph::Callees;
use crate::remarks::Remarks;

/// What stood between a pass's angle brackets, as in `simplifycfg<no-sink-common-insts;bonus-inst-threshold=2>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PassOptions(pub Vec<String>);

static NO_OPTIONS: PassOptions = PassOptions(Vec::new());

impl PassOptions {
    /// True for `name` and false for `no-name`; the last one counts.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let is_about = |option: &&String| option.strip_prefix("no-").unwrap_or(option) == name;
        self.0.iter().rfind(is_about).map(|option| option == name)
    }

    /// What follows each `name=`.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |option| option.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.values(name).last()?.parse().ok()
    }
}

/// Totals for `-stats`.
#[derive(Clone, Debug, Default)]
pub struct Counters(pub Vec<(&'static str, u64)>);

impl Counters {
    /// `what` follows the number in the listing, as in "slots promoted".
    pub fn add(&mut self, what: &'static str, amount: usize) {
        match self.0.iter_mut().find(|(other, _)| *other == what) {
            Some((_, total)) => *total += amount as u64,
            None if amount != 0 => self.0.push((what, amount as u64)),
            None => {}
        }
    }
}

/// The function that a pass works on, with all that the pass may use.
///
/// A pass may leave unreachable blocks behind, and must expect them. It may also leave debug records that name removed
/// instructions: the manager restates or blanks those.
pub struct PassContext<'a> {
    pub context: &'a Context,
    pub global: Global,
    pub body: &'a mut Body,
    /// The function's attributes and personality. Changes reach the context once its passes are through.
    pub properties: Function,
    pub analyses: Analyses<'a>,
    pub options: &'a PassOptions,
    pub target: &'a Target,
    pub counters: Counters,
    /// The other functions, in a bottom-up walk.
    pub callees: Option<Callees<'a>>,
    pub remarks: Remarks,
    /// If the inliner left indirect calls, the callees of the direct calls that it has already considered.
    pub considered_callees: Option<FxHashSet<Global>>,
    /// How many instructions were optimised in callees before they were inlined here, counted once for each time.
    pub reoptimised_insts: u64,
    /// Whether the inliner has left calls for the function's caller to consider.
    pub has_postponed_calls: bool,
    /// Whether the pass is part of `-Os` or `-Oz`.
    pub is_for_size: bool,
    /// Whether any function may have `!tbaa`.
    pub module_has_type_tags: bool,
}

impl<'a> PassContext<'a> {
    pub fn new(context: &'a Context, global: Global, body: &'a mut Body, target: &'a Target) -> Self {
        Self {
            context,
            global,
            body,
            properties: context.function(global).clone(),
            analyses: Analyses::new(context, global),
            options: &NO_OPTIONS,
            target,
            counters: Counters::default(),
            callees: None,
            remarks: Remarks::default(),
            considered_callees: None,
            reoptimised_insts: 0,
            has_postponed_calls: false,
            is_for_size: false,
            module_has_type_tags: true,
        }
    }

    pub fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    /// The cached result of an analysis, which is computed now if there is none.
    ///
    /// The result describes the body as it was when it was computed. A pass that changes the body and then asks again
    /// must first call [`Analyses::invalidate`] or [`Analyses::clear`].
    pub fn analysis<A: Analysis>(&self) -> Rc<A> {
        self.analyses.get(self.body)
    }

    /// A new scalar evolution for the body as it is now.
    pub fn scalar_evolution(&self) -> ScalarEvolution<'a> {
        ScalarEvolution::new(self.context, self.global, self.body, &self.analyses)
    }

    /// Whether the function has this attribute.
    pub fn has_attribute(&self, kind: AttributeKind) -> bool {
        self.context.function_attributes(self.properties.attributes).has(kind)
    }

    /// What operations cost in this function. The answer borrows nothing from the pass; ask once and keep it.
    pub fn costs(&self) -> CostModel<'a> {
        CostModel::new(self.context, self.target, self.context.function_attributes(self.properties.attributes))
    }

    pub fn prefers_size(&self) -> bool {
        self.is_for_size || self.has_attribute(AttributeKind::OptSize) || self.has_attribute(AttributeKind::MinSize)
    }
}

/// The module that a pass works on. Such a pass returns whether it changed anything.
pub struct ModulePassContext<'a> {
    pub module: &'a mut Module,
    pub options: &'a PassOptions,
    pub target: &'a Target,
    pub counters: Counters,
    /// Names and contents of files for the caller to write.
    pub files: &'a mut Vec<(String, String)>,
    pub remarks: Remarks,
    /// Any error ends the run.
    pub errors: Vec<Error>,
}
