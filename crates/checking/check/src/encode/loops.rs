//! Encodes loops, by bounded unrolling or by induction.
//!
//! For induction, each loop header is a cut point of a simulation relation, as in Necula's "Translation Validation for
//! an Optimizing Compiler" (2000). We do not infer the relation: it is always that the target's phis and memory refine
//! the source's. The header is an event, like a call. Both sides must reach it together, go on from the same arbitrary
//! values, and come back to it in the same way.

use bezoar_ir::analysis::Loop;
use bezoar_ir::{BinaryOp, Flags, Id, Inst, Op, Type, Value};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::Encoder;
use super::based_on::Escape;
use super::state::Edge;
use super::values::Input;
use crate::analysis::scalar_types;
use crate::model::{EVENT_WIDTH, EventKind, Mode, ObjectSet, Scalars, pick_lanes};
use crate::stop::Result;
use crate::term::Term;

/// Keeps the names of headers apart from those of calls.
const FIRST_NAME: u64 = 1 << (EVENT_WIDTH - 1);

/// A phi of the source's.
pub struct LoopPhi<'t> {
    phi: Inst,
    types: Vec<Type>,
    first: Vec<Term<'t>>,
    may_be_undef: bool,
    /// Whether it looks like a counter that is never negative. The target is held to that.
    counts_up: bool,
}

impl<'t> Encoder<'t> {
    pub fn run_loop(&mut self, own: Loop) -> Result {
        if self.environment.mode == Mode::Lockstep { self.induct(own) } else { self.unroll(own) }
    }

    fn unroll(&mut self, own: Loop) -> Result {
        let info = self.info;
        let header = self.info.loops.loops[own].header;
        let mut results: FxHashMap<Inst, Scalars<'t>> = FxHashMap::default();
        for _ in 0..=self.environment.options.unroll {
            self.pool.check_clock()?;
            if self.waiting[header.index()].is_empty() {
                break;
            }
            let before = self.taken.len();
            self.region(Some(own))?;
            let leaves = self
                .pool
                .any(self.taken[before..].iter().filter(|edge| !info.loops.contains(own, edge.0)).map(|edge| edge.1));
            for &inst in info.live_out.get(&own).into_iter().flatten() {
                if let Some(now) = self.peek(inst.into()) {
                    results.insert(
                        inst,
                        results.get(&inst).map_or_else(|| now.clone(), |earlier| pick_lanes(leaves, now, earlier)),
                    );
                }
            }
        }
        results.into_iter().for_each(|(inst, lanes)| self.define(inst.into(), lanes));
        for edge in std::mem::take(&mut self.waiting[header.index()]) {
            self.state = edge.state;
            self.underapproximate(format!(
                "a loop can go round again more than {} times",
                self.environment.options.unroll
            ));
        }
        Ok(())
    }

    fn induct(&mut self, own: Loop) -> Result {
        let index = self.info.loop_order.iter().position(|&other| other == own).expect("every loop is listed");
        let header = self.info.loops.loops[own].header;
        let (phis, edges): (Vec<Inst>, _) =
            (self.body.phis(header).collect(), std::mem::take(&mut self.waiting[header.index()]));
        let Some(first) = self.merge(edges) else { return Ok(()) };
        let [entry, again] = [0, 1].map(|way| self.pool.number(EVENT_WIDTH, FIRST_NAME + 2 * index as u64 + way));
        let slots = self.pair_phis(index, &phis, &first)?;
        let source = &self.environment.pairing.infos[0];
        let is_added = self.info.must_progress(own).contains(&true)
            && source.must_progress(source.loop_order[index]).contains(&false);
        self.underapproximate_if(self.pool.truth(is_added && !self.is_source()), "`mustprogress` has been added");
        let writes =
            self.environment.pairing.infos.iter().any(|info| info.writing_loops.contains(&info.loop_order[index]));
        self.pass_header(index, entry, writes, &slots, &phis, &first)?;
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            state.is_captured = self.pool.truth(!local.is_private());
        }
        if writes {
            self.forget_memory(index, entry);
        }
        let start = |(position, (&phi, slot)): (usize, (&Inst, &Option<usize>))| {
            let may_be_undef = slot.is_none_or(|slot| self.environment.loop_phis.borrow()[&index][slot].may_be_undef);
            let input = slot.map_or(Input::OwnPhi(position), Input::Phi);
            let mut lanes = self.input(input, self.body[phi].ty, &[entry], may_be_undef)?.0;
            if slot.is_some_and(|slot| self.environment.loop_phis.borrow()[&index][slot].counts_up) {
                lanes[0].bits = lanes[0].bits.extract(0, lanes[0].bits.width - 1).fit(lanes[0].bits.width, false);
            }
            Ok(lanes)
        };
        let values = phis.iter().zip(&slots).enumerate().map(start).collect::<Result<_>>()?;
        self.waiting[header.index()].push(Edge { state: self.state.clone(), values });
        self.region(Some(own))?;
        let edges = std::mem::take(&mut self.waiting[header.index()]);
        self.merge(edges).map_or(Ok(()), |next| self.pass_header(index, again, writes, &slots, &phis, &next))
    }

    /// Whether all that a phi gets from within its loop is itself, moved by a constant.
    fn only_steps(&self, phi: Inst) -> bool {
        let body = self.body;
        let loops = &self.info.loops;
        let is_plain = |value: &Value| *value == phi.into() || self.context.as_int(*value).is_some();
        let is_step = |inst: Inst| {
            matches!(body.op(inst), Op::Binary(_) | Op::GetElementPtr { .. })
                && body.operands(inst).iter().all(is_plain)
        };
        let own = loops.innermost(body.block_of(phi)).expect("a header is in its loop");
        let mut again = body.incoming(phi).filter(|&(_, from)| loops.contains(own, from));
        again.all(|(value, _)| is_plain(&value) || value.as_inst().is_some_and(is_step))
    }

    fn counts_up(&self, phi: Inst) -> bool {
        let is_natural = |value| self.context.as_i64(value).is_some_and(|number| number >= 0);
        let is_step = |inst: Inst| {
            let data = &self.body[inst];
            data.op == Op::Binary(BinaryOp::Add)
                && data.flags.contains(Flags::NSW)
                && matches!(*self.body.operands(inst), [from, step] if from == phi.into() && is_natural(step))
        };
        self.body[phi].ty.int_width() > Some(1)
            && self.body.incoming(phi).all(|(value, _)| is_natural(value) || value.as_inst().is_some_and(is_step))
    }

    /// For each phi, the index of the source's that it stands for.
    fn pair_phis(&mut self, index: usize, phis: &[Inst], first: &[Scalars<'t>]) -> Result<Vec<Option<usize>>> {
        let describe = |(&phi, lanes): (&Inst, &Scalars<'t>)| {
            let first: Vec<_> = lanes.iter().map(|lane| lane.bits).collect();
            Ok(LoopPhi {
                counts_up: self.counts_up(phi),
                phi,
                types: scalar_types(self.context, self.body[phi].ty)?,
                may_be_undef: lanes.iter().any(|lane| lane.bits.has_undef) || !self.only_steps(phi),
                first,
            })
        };
        let own = phis.iter().zip(first).map(describe).collect::<Result<Vec<_>>>()?;
        let mut all = self.environment.loop_phis.borrow_mut();
        if self.is_source() {
            all.insert(index, own);
            return Ok((0..phis.len()).map(Some).collect());
        }
        let theirs = &*all.entry(index).or_default();
        let source = self.environment.pairing.infos[0].function.body;
        let mut slots = vec![None; phis.len()];
        let is_one = self.environment.pairing.is_one_function();
        let is_named_alike = |a: Inst, b: Inst| {
            if is_one { a == b } else { !source.name(b).is_empty() && self.body.name(a) == source.name(b) }
        };
        let is_like =
            |round, a: &LoopPhi<'t>, b: &LoopPhi<'t>| [is_named_alike(a.phi, b.phi), a.first == b.first, true][round];
        for (round, (position, phi)) in (0..3).flat_map(|round| own.iter().enumerate().map(move |phi| (round, phi))) {
            let fits = |&slot: &usize| {
                !slots.contains(&Some(slot)) && theirs[slot].types == phi.types && is_like(round, phi, &theirs[slot])
            };
            slots[position] = slots[position].or_else(|| (0..theirs.len()).find(fits));
        }
        Ok(slots)
    }

    fn pass_header(
        &mut self,
        index: usize,
        name: Term<'t>,
        writes: bool,
        slots: &[Option<usize>],
        phis: &[Inst],
        values: &[Scalars<'t>],
    ) -> Result {
        let mut event = self.event(EventKind::Loop, name);
        event.values = vec![None; self.environment.loop_phis.borrow()[&index].len()];
        for ((&phi, lanes), &slot) in phis.iter().zip(values).zip(slots) {
            let Some(slot) = slot else { continue };
            let LoopPhi { may_be_undef, counts_up, .. } = self.environment.loop_phis.borrow()[&index][slot];
            if !self.is_source() && !may_be_undef && lanes.iter().any(|lane| lane.bits.has_undef) {
                self.underapproximate("a loop carries undef");
            }
            if !self.is_source() && counts_up {
                self.underapproximate_if(!lanes[0].poison & lanes[0].bits.sign(), "a counter may be negative");
            }
            for (pointer, is_real) in self.pointers_in(self.body[phi].ty, lanes)? {
                self.note_escape(Escape::Phi(slot), &[name], pointer, is_real);
            }
            event.values[slot] = Some(self.observe(self.body[phi].ty, lanes)?);
        }
        event.memory = if writes { self.views(&self.all_objects(true))? } else { self.views_of_stores()? };
        self.behaviour.events.push(event);
        // The loop may never end, so what is undefined in it excuses nothing before it.
        self.state.is_running = self.state.is_running & self.pool.uninterpreted("goes on", 0, 1, &[name]);
        self.state.last_event = name;
        Ok(())
    }

    /// All that the function can reach. Without `is_paired`, that includes what the other side has no counterpart for.
    fn all_objects(&self, is_paired: bool) -> ObjectSet<'t> {
        let locals = self
            .locals
            .iter()
            .filter(|local| local.is_paired || !is_paired)
            .map(|local| (local.block, self.pool.truth(true)));
        ObjectSet { is_outside: self.pool.truth(true), blocks: locals.collect() }
    }

    fn forget_memory(&mut self, index: usize, name: Term<'t>) {
        let marks = |side: usize, slot: Inst| {
            let info = &self.environment.pairing.infos[side];
            info.lifetimes
                .get(&slot)
                .into_iter()
                .flatten()
                .any(|&inner| info.nest(inner).any(|own| own == info.loop_order[index]))
        };
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            let pair = self.environment.pairing.allocas.iter().find(|pair| Some(pair[self.side]) == local.alloca);
            let is_marked = local.alloca.is_some_and(|slot| marks(self.side, slot))
                || pair.is_some_and(|pair| marks(1 - self.side, pair[1 - self.side]));
            if is_marked || local.is_heap || self.environment.pairing.infos.iter().any(|info| info.restores_stack) {
                state.is_alive = self.pool.uninterpreted("is alive", 0, 1, &[name, local.block]);
            }
        }
        self.may_free(name);
        self.havoc(name, self.all_objects(false));
    }
}
