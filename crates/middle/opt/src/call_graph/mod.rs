//! The call graph, and the order in which a bottom-up walk visits it.
//!
//! The walk goes from the leaves up in *waves*. The functions of one wave do not refer to each other, except around a
//! cycle, so they are optimised in parallel. The graph is only updated between waves, which makes the result
//! independent of the number of threads. LLVM visits strongly connected components instead; here a cycle is cut at one
//! of its edges.

mod aliasing;
mod recursion;
mod summary;

use std::sync::OnceLock;

use bezoar_ir::{AttributeKind, Body, Context, Global, Module, SideTable, Table};
use rayon::prelude::*;

pub use self::aliasing::{ExclusiveParameters, NamedScopes, ParameterSet};
use self::recursion::{Calls, Recursion};
pub use self::summary::{NotInlinable, Summary, widest_passed_vector, widest_vector};
use crate::analysis::ReferenceWalker;
use crate::utility::globals;

#[derive(Default)]
struct Node {
    /// The defined functions that the body names, once for each time.
    references: Vec<Global>,
    /// How often the function is named anywhere.
    reference_count: u32,
    /// Whether something other than a body refers to it, such as an initialiser or an alias.
    is_referenced_by_data: bool,
    /// Whether a body has named it other than as a callee.
    is_addressed: bool,
    is_finished: bool,
    has_postponed_calls: bool,
    /// How many instructions were optimised in callees and then again here, counted once for each time.
    reoptimised_insts: u64,
    summary: OnceLock<Summary>,
}

pub struct CallGraph {
    nodes: SideTable<Global, Node>,
    recursion: Recursion,
    dropped: Vec<Global>,
}

/// What the passes of a wave made of one function.
pub struct FunctionUpdate {
    pub reoptimised_insts: u64,
    pub has_postponed_calls: bool,
    /// The functions that the body now refers to, or `None` if it did not change.
    pub references: Option<Vec<Global>>,
}

/// What a pass in a bottom-up walk may know of other functions.
#[derive(Clone, Copy)]
pub struct Callees<'a> {
    graph: &'a CallGraph,
    bodies: &'a SideTable<Global, Option<Body>>,
}

impl<'a> Callees<'a> {
    /// `None` for a declaration, and for a function that is being worked on.
    pub fn body(self, function: Global) -> Option<&'a Body> {
        self.bodies[function].as_ref()
    }

    /// Whether, when this wave began, the function had one use in a body and could have no other.
    pub fn has_one_use(self, context: &Context, function: Global) -> bool {
        let node = &self.graph.nodes[function];
        node.reference_count == 1 && !node.is_referenced_by_data && context.globals[function].linkage.is_local()
    }

    /// Whether its one use is a call.
    pub fn has_one_call(self, context: &Context, function: Global) -> bool {
        self.has_one_use(context, function) && !self.graph.nodes[function].is_addressed
    }

    /// Whether the inliner has left calls in the function for its caller to consider.
    pub fn has_postponed_calls(self, function: Global) -> bool {
        self.graph.nodes[function].has_postponed_calls
    }

    /// Whether the walk has been through the function. Round a cycle it may not have been.
    pub fn is_finished(self, function: Global) -> bool {
        self.graph.nodes[function].is_finished
    }

    pub fn may_recurse(self, function: Global) -> bool {
        self.graph.recursion.is_possible(function)
    }

    /// Whether inlining all that must be inlined would come back to the function.
    pub fn is_always_recursive(self, function: Global) -> bool {
        self.graph.recursion.is_required(function)
    }

    /// Where the inliner keeps what it has learnt of a body, until that changes.
    pub fn summary(self, function: Global) -> &'a OnceLock<Summary> {
        &self.graph.nodes[function].summary
    }

    pub fn reoptimised_insts(self, function: Global) -> u64 {
        self.graph.nodes[function].reoptimised_insts
    }
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let context = &module.context;
        let mut nodes = SideTable::<Global, Node>::default();
        let definitions = module.definitions().into_par_iter();
        let calls: Vec<_> = definitions.map(|(function, body)| (function, Calls::of(context, body))).collect();
        let mut walker = ReferenceWalker::new(context);
        let mut referenced_by_data = Vec::new();
        for global in context.globals.in_order() {
            walker.in_definition(global, &mut |named| referenced_by_data.push(named));
        }
        let recursion = Recursion::new(module, &calls, &referenced_by_data);
        for (function, Calls { direct: mut references, addressed, .. }) in calls {
            addressed.iter().for_each(|&named| nodes[named].is_addressed = true);
            references.extend(addressed);
            references.iter().for_each(|&callee| nodes[callee].reference_count += 1);
            nodes[function].references = references;
        }
        for named in referenced_by_data {
            nodes[named].reference_count += 1;
            nodes[named].is_referenced_by_data = true;
        }
        Self { nodes, recursion, dropped: Vec::new() }
    }

    pub fn callees<'a>(&'a self, bodies: &'a SideTable<Global, Option<Body>>) -> Callees<'a> {
        Callees { graph: self, bodies }
    }

    /// The defined functions that a body names, once for each time.
    pub fn references(context: &Context, body: &Body) -> Vec<Global> {
        let Calls { mut direct, addressed, .. } = Calls::of(context, body);
        direct.extend(addressed);
        direct
    }

    pub fn references_of(&self, function: Global) -> &[Global] {
        &self.nodes[function].references
    }

    /// All definitions, each in a later wave than those that it names, except round a cycle.
    pub fn waves(&self, module: &Module) -> Vec<Vec<Global>> {
        const OPEN: u32 = u32::MAX;
        let mut definitions = module.definitions();
        // A cycle is cut at the calls to where the walk entered it, which had best be a function too large to inline.
        let is_noinline = |function| {
            module
                .context
                .function_attributes(module.context.function(function).attributes)
                .has(AttributeKind::NoInline)
        };
        definitions.sort_by_key(|&(function, body)| (!is_noinline(function), std::cmp::Reverse(body.inst_id_count())));
        let mut heights = Table::<Global, Option<u32>>::filled(None, module.context.globals.id_count());
        let mut waves: Vec<Vec<Global>> = Vec::new();
        for &(root, _) in &definitions {
            if heights[root].is_some() {
                continue;
            }
            let mut path = vec![(root, self.nodes[root].references.iter())];
            while let Some((function, left)) = path.last_mut() {
                let function = *function;
                heights[function] = Some(OPEN);
                if let Some(&callee) = left.find(|&&callee| heights[callee].is_none()) {
                    path.push((callee, self.nodes[callee].references.iter()));
                    continue;
                }
                let below = self.nodes[function].references.iter().filter_map(|&callee| heights[callee]);
                heights[function] = Some(below.map(|height| height.wrapping_add(1)).max().unwrap_or(0));
                path.pop();
            }
        }
        for (function, _) in module.definitions() {
            let height = heights[function].unwrap_or(0) as usize;
            waves.resize_with(waves.len().max(height + 1), Vec::new);
            waves[height].push(function);
        }
        waves
    }

    /// Records what a wave did, and drops the functions that it left without a use.
    pub fn update(&mut self, module: &mut Module, wave: &[Global], updates: Vec<FunctionUpdate>) {
        let mut lost = Vec::new();
        for (&function, update) in wave.iter().zip(updates) {
            let node = &mut self.nodes[function];
            (node.reoptimised_insts, node.has_postponed_calls) = (update.reoptimised_insts, update.has_postponed_calls);
            (node.summary, node.is_finished) = (OnceLock::new(), true);
            if let Some(references) = update.references {
                references.iter().for_each(|&callee| self.nodes[callee].reference_count += 1);
                lost.append(&mut std::mem::replace(&mut self.nodes[function].references, references));
            }
        }
        while let Some(function) = lost.pop() {
            self.nodes[function].reference_count -= 1;
            let data = &module.context.globals[function];
            if self.nodes[function].reference_count == 0 && data.linkage.is_local() && data.comdat.is_none() {
                module.bodies[function] = None;
                lost.append(&mut self.nodes[function].references);
                self.dropped.push(function);
            }
        }
    }

    /// Records that `functions` were rewritten between two waves. Those that are new are also named by data.
    pub fn update_after_split(&mut self, module: &mut Module, functions: &[Global]) {
        let mut updates = Vec::new();
        for &function in functions {
            let node = &mut self.nodes[function];
            if !node.is_finished {
                (node.reference_count, node.is_referenced_by_data) = (node.reference_count + 1, true);
            }
            let references = module.bodies[function].as_ref().map(|body| Self::references(&module.context, body));
            let Node { reoptimised_insts, has_postponed_calls, .. } = *node;
            updates.push(FunctionUpdate { reoptimised_insts, has_postponed_calls, references });
        }
        self.update(module, functions, updates);
    }

    /// Takes the functions that have been dropped out of the module, which is not valid until then.
    pub fn remove_dropped(&mut self, module: &mut Module) {
        globals::remove_globals(module, &std::mem::take(&mut self.dropped));
    }
}
