//! Walking the call graph from the leaves up, in waves of functions that do not call each other.
//!
//! Between waves the module is ours alone, so what one wave learns is seen by all of the next, on any number of threads.

use std::sync::OnceLock;

use bezoar_ir::{AttributeKind, Body, Context, Global, Module, SideTable, Table};
use rayon::prelude::*;

use super::run::Finished;
use crate::pass::inline::Summary;
use crate::utility::mentions;

#[derive(Default)]
struct Node {
    /// The defined functions that the body names, once for each time.
    mentions: Vec<Global>,
    /// How often the function is named anywhere.
    mentioned: u32,
    rework: u64,
    summary: OnceLock<Summary>,
}

pub(super) struct CallGraph {
    nodes: SideTable<Global, Node>,
    dropped: Vec<Global>,
}

/// What a pass in a bottom-up walk may know of other functions.
#[derive(Clone, Copy)]
pub struct Callees<'a> {
    pub(super) graph: &'a CallGraph,
    pub(super) bodies: &'a SideTable<Global, Option<Body>>,
}

impl<'a> Callees<'a> {
    /// `None` for a declaration, and for a function that is being worked on.
    pub fn body(self, function: Global) -> Option<&'a Body> {
        self.bodies[function].as_ref()
    }

    /// How often the module named the function when this wave began.
    pub fn mention_count(self, function: Global) -> u32 {
        self.graph.nodes[function].mentioned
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
        let lists: Vec<_> = definitions.map(|(function, body)| (function, Self::mentions(context, body))).collect();
        for (function, mentions) in lists {
            mentions.iter().for_each(|&callee| nodes[callee].mentioned += 1);
            nodes[function].mentions = mentions;
        }
        let mut walker = mentions::Walker::new(context);
        for global in context.globals.in_order() {
            walker.in_definition(global, &mut |named| nodes[named].mentioned += 1);
        }
        Self { nodes, dropped: Vec::new() }
    }

    pub fn mentions(context: &Context, body: &Body) -> Vec<Global> {
        let mut found = Vec::new();
        let is_defined = |global: Global| context.globals[global].as_function().is_some_and(|it| it.defined);
        mentions::Walker::new(context).in_body(body, &mut |global| found.extend(is_defined(global).then_some(global)));
        found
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
    pub fn update(&mut self, module: &mut Module, wave: &[Global], finished: Vec<Finished>) {
        let mut lost = Vec::new();
        for (&function, Finished { rework, mentions, .. }) in wave.iter().zip(finished) {
            (self.nodes[function].rework, self.nodes[function].summary) = (rework, OnceLock::new());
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
