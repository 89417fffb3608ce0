//! What all threads of a program share.

use std::rc::Rc;

use bezoar_ir::{Global, Id, Inst, Module};
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::call_site::Callee;
use super::code::Op;
use super::handlers::{ExitHandler, SignalAction};
use crate::memory::Memory;
use crate::registers::Pool;
use crate::shape::Shapes;
use crate::symbols::HostSymbols;
use crate::taint::Taints;
use crate::value::{Site, Slot};
use crate::{Kind, NativeCall, Options, Passed, ProgramPoint};

/// A nested function, with the value for its `nest` parameter.
#[derive(Clone, Copy)]
pub struct Trampoline {
    pub function: Global,
    pub chain: Slot,
}

pub struct Process<'m> {
    pub module: &'m Module,
    pub options: &'m Options<'m>,

    // Code, which is decoded when it is first called.
    /// Holds what operations point to, for as long as the run lasts.
    pub arena: &'m Bump,
    /// The functions that have been called, by the index of the global.
    pub callees: Vec<Option<&'m Callee<'m>>>,
    pub native_calls: FxHashMap<Site, Rc<dyn NativeCall>>,
    pub trampolines: Vec<Trampoline>,
    /// Indices into `trampolines`, by the address of the buffer.
    pub trampoline_numbers: FxHashMap<u64, usize>,
    pub shapes: Shapes<'m>,
    pub pool: Pool,
    /// The first site of each function that has been decoded, in order. Those of globals come before.
    first_sites: Vec<(Site, Global)>,
    next_site: Site,

    // Data.
    pub memory: &'m mut Memory,
    /// By the index of the global. Those of thread-local variables are each thread's own.
    pub addresses: Vec<Option<Slot>>,
    pub taints: Taints,
    /// The bits that undef is read as.
    pub undef_bits: u64,
    random: fastrand::Rng,

    // The C library.
    pub host: HostSymbols,
    /// What runs when the program exits, the last first.
    pub exit_handlers: Vec<ExitHandler>,
    pub signal_actions: FxHashMap<i32, SignalAction>,
    /// The calls of `setjmp` that have run.
    pub setjmp_calls: FxHashMap<Site, &'m Op>,
    /// The latest [`super::Frame::serial`]. No two threads get the same one.
    pub latest_serial: u32,

    // What the outcome reports.
    pub steps: u64,
    pub passed: Vec<Passed>,
    /// Indices into `passed`.
    pub passed_at: FxHashMap<(Site, Kind), usize>,
}

impl<'m> Process<'m> {
    pub fn new(
        module: &'m Module,
        options: &'m Options<'m>,
        arena: &'m Bump,
        memory: &'m mut Memory,
        host: HostSymbols,
    ) -> Self {
        let global_count = module.context.globals.id_count();
        let mut process = Self {
            module,
            options,
            arena,
            callees: vec![None; global_count],
            native_calls: FxHashMap::default(),
            trampolines: Vec::new(),
            trampoline_numbers: FxHashMap::default(),
            shapes: Shapes::new(&module.context, arena),
            pool: Pool::default(),
            first_sites: Vec::new(),
            next_site: Site(global_count as u32 + 1),
            memory,
            addresses: vec![None; global_count],
            taints: Taints::default(),
            undef_bits: 0,
            random: fastrand::Rng::with_seed(options.seed),
            host,
            exit_handlers: Vec::new(),
            signal_actions: FxHashMap::default(),
            setjmp_calls: FxHashMap::default(),
            latest_serial: 0,
            steps: 0,
            passed: Vec::new(),
            passed_at: FxHashMap::default(),
        };
        process.undef_bits = process.choose();
        process
    }

    /// Bits that the language leaves open.
    pub fn choose(&mut self) -> u64 {
        if self.options.seed == 0 { 0 } else { self.random.u64(..) }
    }

    pub fn steps_left(&self) -> u64 {
        self.options.max_steps.map_or(u64::MAX, |most| most.saturating_sub(self.steps))
    }

    pub fn signal_action(&self, signal: i32) -> SignalAction {
        self.signal_actions.get(&signal).copied().unwrap_or_default()
    }

    /// Numbers the `count` instructions of a function, and gives the site of the first.
    pub fn add_sites(&mut self, function: Global, count: usize) -> Site {
        let first = self.next_site;
        self.next_site.0 += count as u32;
        self.first_sites.push((first, function));
        first
    }

    /// `None` outside the program, and for what an earlier run left in memory.
    pub fn place(&self, site: Site) -> Option<ProgramPoint> {
        if site == Site::NONE || site >= self.next_site {
            return None;
        }
        let earlier = &self.first_sites[..self.first_sites.partition_point(|&(first, _)| first <= site)];
        Some(match earlier.last() {
            Some(&(first, global)) => ProgramPoint { global, inst: Some(Inst::new((site.0 - first.0) as usize)) },
            None => ProgramPoint { global: Global::new(site.0 as usize - 1), inst: None },
        })
    }
}
