//! Loops: unrolled, or proved by induction.
//!
//! For induction a header is an event, like a call. Both sides must get there together, with phis and memory that refine.
//! They go on from the same unknown values, and have to come round to the header in the same way.

use bezoar_ir::analysis::Loop;
use bezoar_ir::{BinaryOp, Flags, Id, Inst, Op, Type, Value};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::control::{Edge, pick_lanes};
use super::event::{EVENT_WIDTH, EventKind};
use super::memory::Scope;
use super::provenance::Handover;
use super::values::{Input, scalar_types};
use super::{Mode, Run, Scalars};
use crate::term::{Result, Term};

/// Keeps the names of headers apart from those of calls.
const FIRST_NAME: u64 = 1 << (EVENT_WIDTH - 1);

/// A phi of the source's.
pub struct Carried<'t> {
    phi: Inst,
    types: Vec<Type>,
    first: Vec<Term<'t>>,
    may_be_undef: bool,
    /// Whether it looks like a counter that is never negative. The target is held to that.
    counts_up: bool,
}

impl<'t> Run<'t> {
    pub fn run_loop(&mut self, own: Loop) -> Result {
        if self.world.mode == Mode::Paired { self.induct(own) } else { self.unroll(own) }
    }

    fn unroll(&mut self, own: Loop) -> Result {
        let (survey, header) = (self.survey, self.survey.loops.loops[own].header);
        let mut results: FxHashMap<Inst, Scalars<'t>> = FxHashMap::default();
        for _ in (0..=self.world.options.unroll).take_while(|_| self.store.check_clock().is_ok()) {
            if self.waiting[header.index()].is_empty() {
                break;
            }
            let before = self.taken.len();
            self.region(Some(own))?;
            let leaves = self
                .store
                .any(self.taken[before..].iter().filter(|edge| !survey.loops.contains(own, edge.0)).map(|edge| edge.1));
            for &inst in survey.live_out.get(&own).into_iter().flatten() {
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
            self.gap(format!("a loop can go round again more than {} times", self.world.options.unroll));
        }
        Ok(())
    }

    fn induct(&mut self, own: Loop) -> Result {
        let index = self.survey.loop_order.iter().position(|&other| other == own).expect("every loop is listed");
        let header = self.survey.loops.loops[own].header;
        let (phis, edges): (Vec<Inst>, _) =
            (self.body.phis(header).collect(), std::mem::take(&mut self.waiting[header.index()]));
        let Some(first) = self.merge(edges) else { return Ok(()) };
        let [entry, again] = [0, 1].map(|way| self.store.number(EVENT_WIDTH, FIRST_NAME + 2 * index as u64 + way));
        let (slots, source) = (self.pair_phis(index, &phis, &first)?, &self.world.pairing.surveys[0]);
        let is_added = self.survey.must_progress(own).contains(&true)
            && source.must_progress(source.loop_order[index]).contains(&false);
        self.gap_if(self.store.truth(is_added && !self.is_source()), "`mustprogress` has been added");
        let writes =
            self.world.pairing.surveys.iter().any(|survey| survey.writing_loops.contains(&survey.loop_order[index]));
        self.pass_header(index, entry, writes, &slots, &phis, &first)?;
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            state.is_captured = self.store.truth(!local.is_private());
        }
        if writes {
            self.forget_memory(index, entry);
        }
        let start = |(position, (&phi, slot)): (usize, (&Inst, &Option<usize>))| {
            let may_be_undef = slot.is_none_or(|slot| self.world.carried.borrow()[&index][slot].may_be_undef);
            let input = slot.map_or(Input::OwnPhi(position), Input::Phi);
            let mut lanes = self.input(input, self.body[phi].ty, &[entry], may_be_undef)?.0;
            if slot.is_some_and(|slot| self.world.carried.borrow()[&index][slot].counts_up) {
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
        let (body, loops) = (self.body, &self.survey.loops);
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
            Ok(Carried {
                counts_up: self.counts_up(phi),
                phi,
                types: scalar_types(self.context, self.body[phi].ty)?,
                may_be_undef: lanes.iter().any(|lane| lane.bits.has_undef) || !self.only_steps(phi),
                first,
            })
        };
        let (own, mut all) =
            (phis.iter().zip(first).map(describe).collect::<Result<Vec<_>>>()?, self.world.carried.borrow_mut());
        if self.is_source() {
            all.insert(index, own);
            return Ok((0..phis.len()).map(Some).collect());
        }
        let (theirs, source, mut slots) =
            (&*all.entry(index).or_default(), self.world.pairing.surveys[0].function.body, vec![None; phis.len()]);
        let is_one = self.world.pairing.is_one_function();
        let is_named_alike = |a: Inst, b: Inst| {
            if is_one { a == b } else { !source.name(b).is_empty() && self.body.name(a) == source.name(b) }
        };
        let is_like =
            |round, a: &Carried<'t>, b: &Carried<'t>| [is_named_alike(a.phi, b.phi), a.first == b.first, true][round];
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
        event.values = vec![None; self.world.carried.borrow()[&index].len()];
        for ((&phi, lanes), slot) in phis.iter().zip(values).zip(slots).filter_map(|(phi, slot)| Some((phi, (*slot)?)))
        {
            let is_unforeseen =
                !self.world.carried.borrow()[&index][slot].may_be_undef && lanes.iter().any(|lane| lane.bits.has_undef);
            self.gap_if(self.store.truth(is_unforeseen && !self.is_source()), "a loop carries undef");
            if self.world.carried.borrow()[&index][slot].counts_up && !self.is_source() {
                self.gap_if(!lanes[0].poison & lanes[0].bits.sign(), "a counter may be negative");
            }
            for (pointer, is_real) in self.pointers_in(self.body[phi].ty, lanes)? {
                self.hand_over(Handover::Phi(slot), &[name], pointer, is_real);
            }
            event.values[slot] = Some(self.observe(self.body[phi].ty, lanes)?);
        }
        event.memory = if writes { self.views(&self.whole_scope(true))? } else { self.views_of_stores()? };
        self.behaviour.events.push(event);
        // The loop may never end, so what is undefined in it excuses nothing before it.
        (self.state.last_event, self.state.is_running) =
            (name, self.state.is_running & self.store.unknown("goes on", 0, 1, &[name]));
        Ok(())
    }

    /// All that the function can reach. Without `is_paired`, that includes what the other side has no counterpart for.
    fn whole_scope(&self, is_paired: bool) -> Scope<'t> {
        let locals = self
            .locals
            .iter()
            .filter(|local| local.is_paired || !is_paired)
            .map(|local| (local.block, self.store.truth(true)));
        Scope { is_outside: self.store.truth(true), blocks: locals.collect() }
    }

    fn forget_memory(&mut self, index: usize, name: Term<'t>) {
        let marks = |side: usize, slot: Inst| {
            let survey = &self.world.pairing.surveys[side];
            survey
                .lifetimes
                .get(&slot)
                .into_iter()
                .flatten()
                .any(|&inner| survey.nest(inner).any(|own| own == survey.loop_order[index]))
        };
        for (local, state) in self.locals.iter().zip(&mut self.state.locals) {
            let pair = self.world.pairing.allocas.iter().find(|pair| Some(pair[self.side]) == local.alloca);
            let is_marked = local.alloca.is_some_and(|slot| marks(self.side, slot))
                || pair.is_some_and(|pair| marks(1 - self.side, pair[1 - self.side]));
            if is_marked || local.is_heap || self.world.pairing.surveys.iter().any(|survey| survey.restores_stack) {
                state.is_alive = self.store.unknown("is alive", 0, 1, &[name, local.block]);
            }
        }
        self.may_free(name);
        self.overwrite(name, self.whole_scope(false));
    }
}
