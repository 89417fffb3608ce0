//! The part of the symbolic state that differs from path to path, and the objects that the function has allocated.

use bezoar_ir::Inst;

use super::memory::Version;
use crate::model::{EVENT_WIDTH, Scalars, is_private};
use crate::term::{Term, TermPool};

#[derive(Clone)]
pub struct State<'t> {
    /// The conditions of the branches on the way, each with the conjunction of all up to it.
    pub path: Vec<[Term<'t>; 2]>,
    /// Whether every call on the way has come back.
    pub is_running: Term<'t>,
    pub last_event: Term<'t>,
    pub memory: Version,
    /// Stands for all of memory, to a callee that only reads it.
    pub digest: Term<'t>,
    /// Whether the one object that a callee may free has been freed.
    pub has_freed: Term<'t>,
    /// Of the run's first locals. The others do not exist on this path.
    pub locals: Vec<LocalState<'t>>,
}

#[derive(Clone)]
pub struct Edge<'t> {
    pub state: State<'t>,
    /// For the phis of the block.
    pub values: Vec<Scalars<'t>>,
}

impl<'t> State<'t> {
    /// The state on entry.
    pub fn new(pool: &'t TermPool<'t>, has_freed: Term<'t>) -> Self {
        let yes = pool.truth(true);
        let last_event = pool.number(EVENT_WIDTH, 0);
        let digest = pool.number(32, 0);
        Self {
            path: vec![[yes; 2]],
            is_running: yes,
            last_event,
            memory: Version::default(),
            digest,
            has_freed,
            locals: Vec::new(),
        }
    }

    /// The path condition.
    pub fn reach(&self) -> Term<'t> {
        self.branches() & self.is_running
    }

    /// The branches that decide whether this point is reached.
    pub fn branches(&self) -> Term<'t> {
        self.path[self.path.len() - 1][1]
    }

    pub fn with_condition(mut self, condition: Term<'t>) -> Self {
        if !condition.is_all_ones() {
            self.path.push([condition, self.branches() & condition]);
        }
        self
    }
}

/// An object that the function allocates.
#[derive(Clone, Copy)]
pub struct Local<'t> {
    pub block: Term<'t>,
    pub size: Term<'t>,
    pub align: u64,
    pub alloca: Option<Inst>,
    pub is_heap: bool,
    /// Whether the other side is expected to have the same block.
    pub is_paired: bool,
}

impl Local<'_> {
    /// Whether nothing ever sees its address.
    pub fn is_private(&self) -> bool {
        self.block.as_u64().is_some_and(is_private)
    }
}

#[derive(Clone, Copy)]
pub struct LocalState<'t> {
    pub is_alive: Term<'t>,
    /// Whether the environment may have a pointer to it.
    pub is_captured: Term<'t>,
}

impl<'t> LocalState<'t> {
    pub fn absent(pool: &'t TermPool<'t>) -> Self {
        Self { is_alive: pool.truth(false), is_captured: pool.truth(false) }
    }
}
