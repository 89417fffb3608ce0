//! A list of passes, grouped by how they walk the module.

use std::ops::Range;

use super::registry::Pass;
use crate::context::PassOptions;

/// How often a function goes through the passes of a bottom-up walk, if they keep making indirect calls direct.
pub(super) const MAX_VISITS: usize = 4;

/// A pass with its options.
#[derive(Clone)]
pub(super) struct Step {
    pub pass: &'static Pass,
    pub options: PassOptions,
    /// Whether it is left out for a module that has no coroutines.
    pub needs_coroutines: bool,
    /// Whether it takes every function to prefer size to speed.
    pub is_for_size: bool,
    /// Its place in the whole list.
    pub number: usize,
    /// If given, it only runs on a function that one of the steps with these numbers has changed.
    pub needs_change_by: Option<Range<usize>>,
}

impl Step {
    pub fn new(pass: &'static Pass, options: PassOptions) -> Self {
        Self {
            pass,
            options,
            needs_coroutines: pass.is_for_coroutines,
            is_for_size: false,
            number: 0,
            needs_change_by: None,
        }
    }
}

pub(super) enum Group {
    Module(Step),
    /// Each function goes through all the steps, independently of the other functions.
    Functions(Vec<Step>),
    /// The same, but callees go before their callers.
    BottomUp(Vec<Step>),
}

/// Passes in the order to run them.
#[derive(Default)]
pub struct Pipeline {
    pub(super) groups: Vec<Group>,
    /// What the list asks for that will not be done, in lower case and without a full stop.
    pub warnings: Vec<String>,
}
