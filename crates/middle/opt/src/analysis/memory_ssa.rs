//! Memory SSA (Novillo, "Memory SSA: A Unified Approach for Sparsely Representing Memory Operations", 2007), with all of
//! memory as one variable. Each write makes a new *version* of it, and a phi merges the versions that meet at a join.
//!
//! Phis are placed in one pass in reverse postorder, so every cycle has one, even if it writes nothing. Building the
//! form asks no alias queries. A [`ClobberWalker`] asks them, for one location at a time.

use std::rc::Rc;

use bezoar_ir::{Block, Body, Inst, SideTable, Table, id};
use smallvec::SmallVec;

use super::alias::{AliasAnalysis, MemoryOp};
use super::{Analysis, Cfg, Dominators, Inputs};

/// How many versions one walk may pass, and how many all the walks may for each access of the function.
const MAX_STEPS: usize = 2048;
const STEPS_PER_ACCESS: usize = 96;

id! {
    /// What memory holds at some place.
    pub struct Version;
}

#[derive(Clone, Copy)]
enum Definition {
    Entry,
    Write {
        inst: Inst,
        memory_op: MemoryOp,
        previous: Version,
    },
    /// Its operands are the versions at the ends of the block's predecessors.
    Phi,
}

/// It stays usable while a pass moves or removes instructions that do not write.
pub struct MemorySsa {
    cfg: Rc<Cfg>,
    dominators: Rc<Dominators>,
    versions: Table<Version, (Block, Definition)>,
    before: SideTable<Inst, Option<Version>>,
    at_end: Table<Block, Option<Version>>,
    access_count: usize,
}

impl Analysis for MemorySsa {
    const NAME: &str = "memory SSA";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        let (function, aliases, cfg) = (inputs.function(), inputs.get::<AliasAnalysis>(), inputs.get::<Cfg>());
        let mut ssa = Self {
            cfg: cfg.clone(),
            dominators: inputs.get(),
            versions: Table::default(),
            before: SideTable::default(),
            at_end: Table::filled(None, cfg.block_id_count()),
            access_count: 0,
        };
        for &block in cfg.reverse_postorder() {
            let mut current = ssa.enter(block);
            for inst in function.body.insts(block) {
                let Some(memory_op) = aliases.memory_op(function, inst) else { continue };
                ssa.before[inst] = Some(current);
                ssa.access_count += 1;
                if memory_op.writes() {
                    current = ssa.versions.push((block, Definition::Write { inst, memory_op, previous: current }));
                }
            }
            ssa.at_end[block] = Some(current);
        }
        ssa
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        self.at_end.values() == fresh.at_end.values()
            && body.all_insts().all(|inst| self.before[inst] == fresh.before[inst])
    }
}

impl MemorySsa {
    fn enter(&mut self, block: Block) -> Version {
        let cfg = &self.cfg;
        let mut incoming = cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from));
        let definition = match incoming.next().map(|&from| self.at_end[from]) {
            None => Definition::Entry,
            Some(Some(first)) if incoming.all(|&from| self.at_end[from] == Some(first)) => return first,
            Some(_) => Definition::Phi,
        };
        self.versions.push((block, definition))
    }

    /// The version that an access finds. `None` if it is unreachable, or newer than the analysis.
    pub fn before(&self, access: Inst) -> Option<Version> {
        self.before[access]
    }

    /// `None` for an unreachable block.
    pub fn at_end(&self, block: Block) -> Option<Version> {
        self.at_end[block]
    }

    /// Where a version is made.
    pub fn block(&self, version: Version) -> Block {
        self.versions[version].0
    }

    /// The write that makes a version, unless a phi or the function's entry does.
    pub fn write(&self, version: Version) -> Option<(Inst, &MemoryOp)> {
        match &self.versions[version].1 {
            Definition::Write { inst, memory_op, .. } => Some((*inst, memory_op)),
            _ => None,
        }
    }
}

/// Finds the writes that matter to a read. All its walks together take time in proportion to the function's size.
pub struct ClobberWalker {
    pub ssa: Rc<MemorySsa>,
    fuel: usize,
    /// For each version, the last search through a phi that came by it.
    visits: Table<Version, u32>,
    search: u32,
}

impl ClobberWalker {
    pub fn new(ssa: Rc<MemorySsa>) -> Self {
        let (fuel, visits) = (STEPS_PER_ACCESS * (ssa.access_count + ssa.versions.len()), ssa.versions.len());
        Self { ssa, fuel, visits: Table::filled(0, visits), search: 0 }
    }

    /// The earliest version that dominates `version`, with no write between the two that `clobbers`. The walk goes on
    /// only from versions that are made `within` some blocks, and may stop early.
    pub fn clobber(
        &mut self,
        mut version: Version,
        within: impl Fn(Block) -> bool,
        clobbers: impl Fn(Inst, &MemoryOp) -> bool,
    ) -> Version {
        let floor = self.fuel.saturating_sub(MAX_STEPS);
        while self.fuel > floor && within(self.ssa.block(version)) {
            self.fuel -= 1;
            let earlier = match &self.ssa.versions[version].1 {
                Definition::Entry => None,
                Definition::Write { inst, memory_op, previous } => (!clobbers(*inst, memory_op)).then_some(*previous),
                Definition::Phi => self.above_phi(version, floor, &clobbers),
            };
            let Some(earlier) = earlier else { break };
            version = earlier;
        }
        version
    }

    /// All paths to a phi come by the end of its immediate dominator. Gives the version there, if they are all clear.
    fn above_phi(
        &mut self,
        phi: Version,
        floor: usize,
        clobbers: &impl Fn(Inst, &MemoryOp) -> bool,
    ) -> Option<Version> {
        let ssa = &*self.ssa;
        let above = ssa.at_end[ssa.dominators.immediate(ssa.block(phi))?]?;
        self.search += 1;
        self.visits[above] = self.search;
        let mut pending = SmallVec::<[Version; 16]>::from_slice(&[phi]);
        while let Some(version) = pending.pop() {
            if std::mem::replace(&mut self.visits[version], self.search) == self.search {
                continue;
            }
            let waiting = pending.len();
            match &ssa.versions[version] {
                (_, Definition::Write { inst, memory_op, previous }) if !clobbers(*inst, memory_op) => {
                    pending.push(*previous)
                }
                (block, Definition::Phi) => {
                    pending.extend(ssa.cfg.predecessors(*block).iter().filter_map(|&from| ssa.at_end[from]))
                }
                _ => return None,
            }
            self.fuel = self.fuel.saturating_sub(pending.len() - waiting);
            if self.fuel <= floor {
                return None;
            }
        }
        Some(above)
    }
}
