//! Walking the call graph from the leaves up, in waves of functions that do not call each other.
//!
//! Between waves the module is ours alone, so what one wave learns is seen by all of the next, on any number of threads.

use std::sync::OnceLock;

use bezoar_ir::{AttributeKind, Body, Context, Global, Module, SideTable, Table};
use rayon::prelude::*;

use super::recursion::{Calls, Recursion};
use super::run::Finished;
use crate::pass::inline::Summary;
use crate::utility::mentions;

#[derive(Default)]
struct Node {
    /// The defined functions that the body names, once for each time.
    mentions: Vec<Global>,
    /// How often the function is named anywhere.
    mentioned: u32,
    /// Whether a variable or an alias names it.
    is_tabled: bool,
    is_finished: bool,
    rework: u64,
    summary: OnceLock<Summary>,
}

pub(crate) struct CallGraph {
    nodes: SideTable<Global, Node>,
    recursion: Recursion,
    dropped: Vec<Global>,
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
        node.mentioned == 1 && !node.is_tabled && context.globals[function].linkage.is_local()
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
    pub(crate) fn summary(self, function: Global) -> &'a OnceLock<Summary> {
        &self.graph.nodes[function].summary
    }

    pub fn rework(self, function: Global) -> u64 {
        self.graph.nodes[function].rework
    }
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let context = &module.context;
        let mut nodes = SideTable::<Global, Node>::default();
        let definitions = module.definitions().into_par_iter();
        let calls: Vec<_> = definitions.map(|(function, body)| (function, Calls::of(context, body))).collect();
        let (mut walker, mut tabled) = (mentions::Walker::new(context), Vec::new());
        for global in context.globals.in_order() {
            walker.in_definition(global, &mut |named| tabled.push(named));
        }
        let recursion = Recursion::new(module, &calls, &tabled);
        for (function, Calls { direct: mut mentions, addressed, .. }) in calls {
            mentions.extend(addressed);
            mentions.iter().for_each(|&callee| nodes[callee].mentioned += 1);
            nodes[function].mentions = mentions;
        }
        for named in tabled {
            nodes[named].mentioned += 1;
            nodes[named].is_tabled = true;
        }
        Self { nodes, recursion, dropped: Vec::new() }
    }

    pub fn callees<'a>(&'a self, bodies: &'a SideTable<Global, Option<Body>>) -> Callees<'a> {
        Callees { graph: self, bodies }
    }

    /// The defined functions that a body names, once for each time.
    pub fn mentions(context: &Context, body: &Body) -> Vec<Global> {
        let Calls { mut direct, addressed, .. } = Calls::of(context, body);
        direct.extend(addressed);
        direct
    }

    pub fn mentions_of(&self, function: Global) -> &[Global] {
        &self.nodes[function].mentions
    }

    /// All definitions, each in a later wave than those that it names, except round a cycle.
    pub fn waves(&self, module: &Module) -> Vec<Vec<Global>> {
        const OPEN: u32 = u32::MAX;
        let mut definitions = module.definitions();
        // A cycle is cut at the calls to where the walk entered it, which had best be a function too large to inline.
        let is_kept = |function| {
            module
                .context
                .function_attributes(module.context.function(function).attributes)
                .has(AttributeKind::NoInline)
        };
        definitions.sort_by_key(|&(function, body)| (!is_kept(function), std::cmp::Reverse(body.inst_id_count())));
        let mut heights = Table::<Global, Option<u32>>::filled(None, module.context.globals.id_count());
        let mut waves: Vec<Vec<Global>> = Vec::new();
        for &(root, _) in &definitions {
            let mut path = Vec::from_iter(heights[root].is_none().then(|| (root, self.nodes[root].mentions.iter())));
            while let Some((function, left)) = path.last_mut() {
                let function = *function;
                heights[function] = Some(OPEN);
                if let Some(&callee) = left.find(|&&callee| heights[callee].is_none()) {
                    path.push((callee, self.nodes[callee].mentions.iter()));
                    continue;
                }
                let below = self.nodes[function].mentions.iter().filter_map(|&callee| heights[callee]);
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

    /// Takes in what a wave did, and drops the functions that it left without a use.
    pub(super) fn update(&mut self, module: &mut Module, wave: &[Global], finished: Vec<Finished>) {
        let mut lost = Vec::new();
        for (&function, Finished { rework, mentions, .. }) in wave.iter().zip(finished) {
            (self.nodes[function].rework, self.nodes[function].summary) = (rework, OnceLock::new());
            self.nodes[function].is_finished = true;
            if let Some(mentions) = mentions {
                mentions.iter().for_each(|&callee| self.nodes[callee].mentioned += 1);
                lost.append(&mut std::mem::replace(&mut self.nodes[function].mentions, mentions));
            }
        }
        while let Some(function) = lost.pop() {
            self.nodes[function].mentioned -= 1;
            let data = &module.context.globals[function];
            if self.nodes[function].mentioned == 0 && data.linkage.is_local() && data.comdat.is_none() {
                module.bodies[function] = None;
                lost.append(&mut self.nodes[function].mentions);
                self.dropped.push(function);
            }
        }
    }

    pub fn finish(self, module: &mut Module) {
        mentions::remove_globals(module, &self.dropped);
    }
}
