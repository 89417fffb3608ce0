//! A decoded function: an array of operations, each with a pointer to the handler that carries it out.

use std::cell::Cell;

use bezoar_ir::{Block, Body, Global, Id, Inst};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::registers::{Registers, Source};
use crate::value::Site;

/// The last argument is the fuel: how many more instructions may run before a pause.
pub type Handler = for<'m> unsafe fn(&'m Op, Registers, &mut Machine<'m>, i64) -> Pause;

pub struct Op {
    pub handler: Handler,
    pub out: Source,
    pub sources: [Source; 3],
    /// What these mean is up to the handler.
    pub numbers: [u64; 2],
    /// The distances, in operations, to where a branch goes. An access keeps two masks here instead.
    pub targets: [i32; 2],
    pub site: Site,
    /// How many instructions have run since the last operation that counted them.
    pub cost: u16,
    /// How many of a slot's bits lie above the operation's width.
    pub spare: u8,
    /// Whether the poison that it makes has been suppressed, so that it need not be looked for.
    pub ignores_poison: Cell<bool>,
}

impl Op {
    pub fn new(handler: Handler, site: Site, out: Source) -> Self {
        Self {
            handler,
            out,
            sources: [Source::default(); 3],
            numbers: [0; 2],
            targets: [0; 2],
            site,
            cost: 0,
            spare: 0,
            ignores_poison: Cell::new(false),
        }
    }

    /// # Safety
    /// The operation is part of the code of the running thread's top frame, and the registers are that frame's.
    #[inline(always)]
    pub unsafe fn start<'m>(&'m self, registers: Registers, machine: &mut Machine<'m>, fuel: i64) -> Pause {
        // SAFETY: as the caller promises.
        unsafe { (self.handler)(self, registers, machine, fuel) }
    }
}

/// Why the fast paths have stopped, and where. It fits two registers.
pub struct Pause {
    /// The address of an operation; its lowest bit asks for the general path.
    tagged_op: usize,
    pub fuel: i64,
}

impl Pause {
    #[inline(always)]
    pub fn new(op: &Op, needs_general_path: bool, fuel: i64) -> Self {
        Self { tagged_op: std::ptr::from_ref(op).expose_provenance() | usize::from(needs_general_path), fuel }
    }

    pub fn op<'m>(&self) -> &'m Op {
        // SAFETY: a pause is made from an operation, and code lasts as long as its machine.
        unsafe { &*((self.tagged_op & !1) as *const Op) }
    }

    pub fn needs_general_path(&self) -> bool {
        self.tagged_op & 1 == 1
    }
}

/// What the general path has to do for an operation.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Instruction,
    /// Checks the result against its attributes and metadata.
    ResultPromise,
    /// Follows a call that must not return.
    Returned,
    Observe,
}

/// The cases of a `switch` or an `indirectbr`.
pub struct JumpTable {
    /// With `values`, each target is for the value beside it. Without, they are for consecutive ones from `first` on.
    pub values: Vec<u64>,
    pub first: u64,
    pub targets: Vec<i32>,
}

/// All threads share it.
pub struct Code<'m> {
    pub global: Global,
    pub body: &'m Body,
    pub first_site: Site,
    /// The first slot of each instruction's result.
    pub result_slots: Vec<Source>,
    /// The first slots of the frame, in order. One more follows them, which points to any variadic arguments.
    pub parameter_slots: Vec<Source>,
    pub frame_size: u64,
    /// The instructions that have no operation, because they are fused into that of their one user.
    pub is_fused: Vec<bool>,
    /// The `alloca`s that wait for a `llvm.lifetime.start`.
    pub has_lifetime: Vec<bool>,
    pub ops: Vec<Op>,
    /// For each operation, its task and the first operation that is no part of that.
    pub tasks: Vec<(Task, u32)>,
    /// The first operation on each edge of the control-flow graph.
    pub edges: FxHashMap<(Block, Block), u32>,
}

impl<'m> Code<'m> {
    /// Has no operations yet.
    pub fn new(global: Global, body: &'m Body, first_site: Site) -> Self {
        let count = body.inst_id_count();
        Self {
            global,
            body,
            first_site,
            result_slots: vec![Source::default(); count],
            parameter_slots: Vec::new(),
            frame_size: 0,
            is_fused: vec![false; count],
            has_lifetime: vec![false; count],
            ops: Vec::new(),
            tasks: Vec::new(),
            edges: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn start(&self) -> &Op {
        &self.ops[0]
    }

    pub fn result_slot(&self, inst: Inst) -> Source {
        self.result_slots[inst.index()]
    }

    pub fn site(&self, inst: Inst) -> Site {
        Site(self.first_site.0 + inst.index() as u32)
    }

    pub fn has_site(&self, site: Site) -> bool {
        (site.0.wrapping_sub(self.first_site.0) as usize) < self.body.inst_id_count()
    }

    pub fn inst(&self, site: Site) -> Inst {
        Inst::new((site.0 - self.first_site.0) as usize)
    }

    pub fn task(&self, op: &Op) -> (Task, Option<&Op>) {
        let (task, next) = self.tasks[self.ops.element_offset(op).expect("the operation is of this code")];
        (task, self.ops.get(next as usize))
    }

    pub fn edge(&self, from: Block, to: Block) -> &Op {
        &self.ops[self.edges[&(from, to)] as usize]
    }
}
