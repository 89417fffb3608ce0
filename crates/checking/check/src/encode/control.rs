//! Encodes control flow by symbolic execution with state merging.
//!
//! Blocks are visited in reverse postorder. The states that meet at a block are merged with if-then-else terms, so each
//! block is encoded once, however many paths lead to it.

use bezoar_ir::analysis::Loop;
use bezoar_ir::{Block, Id, Inst, Op};
use bezoar_semantics::Bits;

use super::Encoder;
use super::state::{Edge, LocalState, State};
use crate::model::{Mode, Scalars, TraceStep, pick_lanes};
use crate::stop::Result;
use crate::term::Term;

impl<'t> Encoder<'t> {
    pub fn region(&mut self, own: Option<Loop>) -> Result {
        for &block in &self.info.regions[&own] {
            match self.info.loops.innermost(block) {
                Some(inner) if Some(inner) != own => self.run_loop(inner)?,
                _ => self.block(block)?,
            }
        }
        Ok(())
    }

    /// Makes the state that of all `edges` together, and gives their values. `None` if there are none.
    pub fn merge(&mut self, mut edges: Vec<Edge<'t>>) -> Option<Vec<Scalars<'t>>> {
        // Edges that parted last meet first, so that values are picked by the very conditions that a `select` would
        // have.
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
        let [own, other] = [a, b].map(|state| self.pool.all(state.path[shared..].iter().map(|step| step[0])));
        let parts_at_once = a.path.get(shared).zip(b.path.get(shared)).filter(|(a, b)| a[0] == !b[0]);
        let condition = parts_at_once.map_or(own, |(a, _)| a[0]);
        let local = |index: usize| {
            let [a, b] = [a, b].map(|state| state.locals.get(index).copied().unwrap_or(LocalState::absent(self.pool)));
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
        if self.environment.mode == Mode::Lockstep {
            self.inst = self.body.terminator(block);
            self.domain.round.set(self.loop_index());
        }
        if self.state.reach().is_zero() {
            return Ok(());
        }
        for inst in self.body.insts(block) {
            let reach = self.state.reach();
            let first = self.behaviour.undefined.len();
            self.inst = Some(inst);
            let result = match self.body.op(inst) {
                Op::Phi => self.phi(inst, inputs.next().expect("an edge has a value for each phi"))?,
                _ => self.instruction(inst)?,
            };
            let value = self.shown(self.body[inst].ty, &result);
            self.behaviour.steps.push(TraceStep {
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
                    self.pool.truth(true),
                )?;
            }
            self.pool.within_limits()?;
        }
        Ok(())
    }

    /// Leaves the block of `terminator` for `to`, if `condition` holds.
    pub fn follow(&mut self, terminator: Inst, to: Block, condition: Term<'t>) -> Result {
        let body = self.body;
        let state = self.state.clone().with_condition(condition);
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
        let body = self.body;
        let yes = self.pool.truth(true);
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
                    [(first, !self.pool.any(cases.iter().map(|case| case.1)))].into_iter().chain(cases).collect()
                }
            };
        }
        ways.sort_by_key(|way| way.0);
        for same in ways.chunk_by(|first, second| first.0 == second.0) {
            self.follow(inst, same[0].0, self.pool.any(same.iter().map(|way| way.1)))?;
        }
        Ok(())
    }
}
