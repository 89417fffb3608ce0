//! Load elimination across joins: a phi merges what the location holds along each edge. If that is unknown along just
//! one edge, a load is inserted there (partial redundancy elimination).
//!
//! Later searches for the same location stop at the phis, so each is made once.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::loads::{Dependence, MAX_STEPS, Search, Source};
use super::{Gvn, LoadReach};
use crate::analysis::alias::{Location, MemoryOp};
use crate::analysis::is_safe_to_load;
use crate::utility::{aliasing, edges, merge};

const MAX_PREDECESSORS: usize = 24;

/// For some blocks, what the bytes are at their ends.
type Sources = SmallVec<[(Block, Source); 4]>;

/// One way into a join.
struct Edge {
    from: Block,
    /// The location as it is known there.
    location: Location,
    /// `None` if a new load is needed.
    sources: Option<Sources>,
}

impl Gvn<'_> {
    pub(super) fn at_join(&mut self, search: &mut Search, join: Block, location: Location) -> Option<Value> {
        let is_anticipated = search.is_anticipated;
        let found = self.search_edges(search, join, &location)?;
        let is_translated = self.defines(join, &location);
        if !is_translated {
            let sources: Sources = found.iter().filter_map(|edge| edge.sources.as_ref()).flatten().copied().collect();
            let values = self.begin_merge(&sources, search);
            if found.iter().all(|edge| edge.sources.is_some()) {
                // A load that finds either one value or its own last result always gives that value.
                let mut others = values.iter().map(|&(_, value)| value).filter(|&value| value != search.load.into());
                let sole = others.next().filter(|&first| others.all(|value| value == first));
                return Some(sole.unwrap_or_else(|| self.merged(&location, |gvn| gvn.ssa.at_start(gvn.body, join))));
            }
        }
        let mut incoming = SmallVec::<[(Value, Block); 4]>::new();
        for Edge { from, location: own, sources } in found {
            let known = incoming.iter().find(|edge| edge.1 == from).map(|edge| edge.0);
            let value = known.unwrap_or_else(|| match sources {
                Some(sources) => {
                    if is_translated {
                        self.begin_merge(&sources, search);
                    }
                    self.merged(&own, |gvn| gvn.ssa.at_end(gvn.body, from))
                }
                None => self.insert_load(search.load, from, own, is_anticipated),
            });
            incoming.push((value, from));
        }
        let first = self.body.first_inst(join).expect("a block has a terminator");
        let phi = Builder::before(self.context, self.body, first).phi(search.ty, &incoming);
        self.memory_phis[join].push((phi, location));
        Some(phi.into())
    }

    /// What comes along each edge into `join`, if a new load is needed along one at most.
    fn search_edges(&mut self, search: &mut Search, join: Block, location: &Location) -> Option<SmallVec<[Edge; 4]>> {
        let (cfg, is_anticipated) = (self.cfg, search.is_anticipated);
        let predecessors = cfg.predecessors(join);
        let phi = location.base.as_inst().filter(|&base| self.body.parent(base) == Some(join));
        if !(2..=MAX_PREDECESSORS).contains(&predecessors.len())
            || phi.is_some_and(|base| self.body.op(base) != Op::Phi)
            || !predecessors.iter().all(|&from| cfg.is_reachable(from))
        {
            return None;
        }
        let mut found = SmallVec::<[Edge; 4]>::new();
        for &from in predecessors {
            let base = phi.map(|phi| self.replacements.resolve(edges::incoming_value(self.body, phi, from)));
            let own = base
                .map_or(Some(*location), |base| self.aliases.rebased(self.function(), search.load, location, base))?;
            let sources = self.at_end(search, from, &own);
            let is_first_gap = found.iter().all(|edge| edge.sources.is_some());
            if sources.is_none() && !(is_first_gap && self.may_insert_load(search, (from, join), is_anticipated)) {
                return None;
            }
            found.push(Edge { from, location: own, sources });
        }
        Some(found)
    }

    fn may_insert_load(&self, search: &Search, (from, join): (Block, Block), is_anticipated: bool) -> bool {
        // Splitting a critical edge would cost about as much as the load saves.
        if self.reach != LoadReach::WithLoadPre || self.body.op(edges::terminator(self.body, from)) != Op::Br {
            return false;
        }
        let is_back_edge = |from| self.dominators.dominates(join, from);
        // A load that might not have run is only worth it to take one out of a loop.
        let enters_loop =
            || !is_back_edge(from) && self.cfg.predecessors(join).iter().any(|&other| is_back_edge(other));
        let is_safe = || {
            let Op::Load(access) = self.body.op(search.load) else { return false };
            is_safe_to_load(self.function(), self.body.operands(search.load)[0], search.ty, access.align)
        };
        is_anticipated || (enters_loop() && is_safe())
    }

    fn insert_load(&mut self, like: Inst, from: Block, location: Location, is_anticipated: bool) -> Value {
        let last = edges::terminator(self.body, from);
        let (op, ty) = (self.body.op(like), self.body[like].ty);
        let mut builder = Builder::before(self.context, self.body, last);
        let pointer = builder.offset(location.base, location.offset.into());
        let load = builder.inst(op, ty, &[pointer]);
        let attachments = self.body.attachments(like).to_vec();
        self.body.set_attachments(load, &attachments);
        if !is_anticipated {
            merge::prepare_to_speculate(self.context, self.body, load);
        }
        if self.aliases.declares_scopes(self.cfg.reverse_postorder()) {
            aliasing::forget_scopes(self.body, load);
        }
        self.weaken_promises(load, None);
        // The history of the walk's own block ends at `like`, well before the new load.
        if self.history.has(from) && from != self.body.block_of(like) {
            self.history.push(from, load, MemoryOp::Load(location));
        }
        load.into()
    }

    /// Starts SSA construction for what `sources` hold, and gives those values.
    fn begin_merge(&mut self, sources: &Sources, search: &Search) -> SmallVec<[(Block, Value); 4]> {
        let mut values = SmallVec::<[(Block, Value); 4]>::new();
        for &(block, source) in sources {
            // The phis may come to stand for other loads, which promise less.
            if let Source::Access(access, _) = source {
                self.weaken_promises(access, None);
            }
            if values.iter().all(|&(known, _)| known != block) {
                values.push((block, self.materialise(source, search)));
            }
        }
        self.ssa.begin(search.ty, self.context.poison(search.ty).into(), values.iter().copied());
        values
    }

    /// Looks up a value of the current merge, and notes that the phis which this makes hold `location`.
    fn merged(&mut self, location: &Location, look_up: impl FnOnce(&mut Self) -> Value) -> Value {
        let known = self.ssa.phis().len();
        let value = look_up(self);
        for &phi in &self.ssa.phis()[known..] {
            self.memory_phis[self.body.block_of(phi)].push((phi, *location));
        }
        value
    }

    /// The sources on all paths to the end of `block`, if each has one.
    fn at_end(&mut self, search: &mut Search, block: Block, location: &Location) -> Option<Sources> {
        let cfg = self.cfg;
        let own = self.body.block_of(search.load);
        let mut blocks = SmallVec::<[Block; 16]>::from_slice(&[block]);
        let mut sources = Sources::new();
        for index in 0.. {
            let Some(&block) = blocks.get(index) else { break };
            search.steps_left = search.steps_left.checked_sub(2)?;
            let dependence =
                if block == own { self.scan_rest(search, location) } else { self.scan(search, block, location) };
            match dependence {
                Dependence::Source(source) => sources.push((block, source)),
                Dependence::Independent if !self.defines(block, location) && block != self.body.entry() => {
                    if cfg.predecessors(block).len() > MAX_PREDECESSORS {
                        return None;
                    }
                    for &from in cfg.predecessors(block) {
                        if cfg.is_reachable(from) && !blocks.contains(&from) {
                            blocks.push(from);
                        }
                    }
                }
                _ => return None,
            }
        }
        (!sources.is_empty()).then_some(sources)
    }

    /// Looks through the load's own block from its end, where a cycle leads.
    fn scan_rest(&mut self, search: &mut Search, location: &Location) -> Dependence {
        for inst in self.body.insts_backwards(self.body.block_of(search.load)).take(MAX_STEPS as usize) {
            let Some(memory_op) = self.aliases.memory_op(self.function(), inst) else { continue };
            match self.dependence_on(search, inst, &memory_op, location) {
                Dependence::Independent if inst != search.load => {}
                Dependence::Independent => break,
                dependence => return dependence,
            }
        }
        Dependence::Clobbered
    }
}
