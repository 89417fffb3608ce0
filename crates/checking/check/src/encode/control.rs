//! Paths: branching, and merging the states that meet at a block.

use bezoar_ir::analysis::Loop;
use bezoar_ir::{Block, Id, Inst, Op};
use bezoar_semantics::{Bits, Lane};

use super::event::EVENT_WIDTH;
use super::memory::Version;
use super::objects::LocalState;
use super::{Executed, Mode, Run, Scalars, World};
use crate::term::{Result, Term};

#[derive(Clone)]
pub struct State<'t> {
    /// The conditions of the branches on the way, each with the conjunction of all up to it.
    path: Vec<[Term<'t>; 2]>,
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
    pub fn new(world: &World<'t>) -> Self {
        let store = world.store;
        let (yes, last_event, digest) = (store.truth(true), store.number(EVENT_WIDTH, 0), store.number(32, 0));
        Self {
            path: vec![[yes; 2]],
            is_running: yes,
            last_event,
            memory: Version::default(),
            digest,
            has_freed: world.is_dangling(),
            locals: Vec::new(),
        }
    }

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

pub fn pick_lanes<'t>(condition: Term<'t>, if_set: &Scalars<'t>, if_clear: &Scalars<'t>) -> Scalars<'t> {
    if_set
        .iter()
        .zip(if_clear)
        .map(|(a, b)| Lane { bits: condition.pick(a.bits, b.bits), poison: condition.pick(a.poison, b.poison) })
        .collect()
}

impl<'t> Run<'t> {
    pub fn region(&mut self, own: Option<Loop>) -> Result {
        for &block in &self.survey.regions[&own] {
            match self.survey.loops.innermost(block).filter(|&inner| Some(inner) != own) {
                Some(inner) => self.run_loop(inner)?,
                None => self.block(block)?,
            }
        }
        Ok(())
    }

    /// Makes the state that of all `edges` together, and gives their values. `None` if there are none.
    pub fn merge(&mut self, mut edges: Vec<Edge<'t>>) -> Option<Vec<Scalars<'t>>> {
        // Edges that parted last meet first, so that values are picked by the very conditions that a `select` would have.
        let shared = |first: &Edge<'t>, second: &Edge<'t>| {
            first.state.path.iter().zip(&second.state.path).take_while(|(a, b)| a == b).count()
        };
        edges.sort_by_cached_key(|edge| edge.state.path.iter().map(|step| step[0].id).collect::<Vec<_>>());
        while let Some((index, length)) =
            edges.windows(2).map(|pair| shared(&pair[0], &pair[1])).enumerate().max_by_key(|pair| pair.1)
        {
            let second = edges.remove(index + 1);
            edges[index] = self.join(&edges[index], &second, length);
        }
        let Edge { state, values } = edges.pop()?;
        self.state = state;
        Some(values)
    }

    fn join(&mut self, first: &Edge<'t>, second: &Edge<'t>, shared: usize) -> Edge<'t> {
        let (a, b) = (&first.state, &second.state);
        let [own, other] = [a, b].map(|state| self.store.all(state.path[shared..].iter().map(|step| step[0])));
        let parts_at_once = a.path.get(shared).zip(b.path.get(shared)).filter(|(a, b)| a[0] == !b[0]);
        let condition = parts_at_once.map_or(own, |(a, _)| a[0]);
        let local = |index: usize| {
            let [a, b] = [a, b].map(|state| state.locals.get(index).copied().unwrap_or(LocalState::absent(self.store)));
            LocalState {
                is_alive: condition.pick(a.is_alive, b.is_alive),
                is_captured: condition.pick(a.is_captured, b.is_captured),
            }
        };
        let state = State {
            path: a.path[..shared].to_vec(),
            is_running: condition.pick(a.is_running, b.is_running),
            last_event: condition.pick(a.last_event, b.last_event),
            digest: condition.pick(a.digest, b.digest),
            has_freed: condition.pick(a.has_freed, b.has_freed),
            locals: (0..a.locals.len().max(b.locals.len())).map(local).collect(),
            memory: self.memory.merge(condition, a.memory, b.memory),
        };
        let values = first.values.iter().zip(&second.values).map(|(a, b)| pick_lanes(condition, a, b)).collect();
        Edge { state: state.with_condition(own | other), values }
    }

    fn block(&mut self, block: Block) -> Result {
        let edges = std::mem::take(&mut self.waiting[block.index()]);
        let Some(mut inputs) = self.merge(edges).map(Vec::into_iter) else { return Ok(()) };
        if self.world.mode == Mode::Paired {
            self.inst = self.body.terminator(block);
            self.domain.round.set(self.loop_index());
        }
        for inst in self.body.insts(block).take_while(|_| !self.state.reach().is_zero()).collect::<Vec<_>>() {
            let (reach, first) = (self.state.reach(), self.behaviour.undefined.len());
            self.inst = Some(inst);
            let result = match self.body.op(inst) {
                Op::Phi => self.phi(inst, inputs.next().expect("an edge has a value for each phi"))?,
                _ => self.instruction(inst)?,
            };
            let value = self.shown(self.body[inst].ty, &result);
            self.behaviour.steps.push(Executed {
                inst,
                reach,
                value,
                undefined: first..self.behaviour.undefined.len(),
            });
            self.define(inst.into(), result);
            if let Op::Invoke(_) = self.body.op(inst) {
                self.follow(
                    inst,
                    self.body.successors(block).next().expect("an `invoke` has targets"),
                    self.store.truth(true),
                )?;
            }
            self.store.within_limits()?;
        }
        Ok(())
    }

    /// Leaves the block of `terminator` for `to`, if `condition` holds.
    pub fn follow(&mut self, terminator: Inst, to: Block, condition: Term<'t>) -> Result {
        let (body, state) = (self.body, self.state.clone().with_condition(condition));
        if !state.reach().is_zero() {
            let inputs =
                body.phis(to).filter_map(|phi| body.incoming(phi).find(|&(_, from)| from == body.block_of(terminator)));
            let values = inputs.map(|(value, _)| self.operand(value)).collect::<Result<_>>()?;
            self.taken.push((to, state.reach()));
            self.waiting[to.index()].push(Edge { state, values });
        }
        Ok(())
    }

    pub fn branch(&mut self, inst: Inst) -> Result {
        let (body, yes) = (self.body, self.store.truth(true));
        let mut targets = body.successors(body.block_of(inst));
        let first = targets.next().expect("a branch has a target");
        let mut ways = vec![(first, yes)];
        if body.op(inst) != Op::Br {
            let value = self.defined_operand(body.operands(inst)[0])?;
            ways = match (body.op(inst), targets.next()) {
                (Op::CondBr, Some(second)) => vec![(first, value), (second, !value)],
                _ => {
                    let case = |(case, to)| Some((to, value.equals(&value.constant(self.context.as_int(case)?))));
                    let cases: Vec<_> = body.cases(inst).filter_map(case).collect();
                    [(first, !self.store.any(cases.iter().map(|case| case.1)))].into_iter().chain(cases).collect()
                }
            };
        }
        ways.sort_by_key(|way| way.0);
        for same in ways.chunk_by(|first, second| first.0 == second.0) {
            self.follow(inst, same[0].0, self.store.any(same.iter().map(|way| way.1)))?;
        }
        Ok(())
    }
}
