//! Chooses a loop's counters, and how each site gets its value from one of them.

use bezoar_ir::{Block, Type};
use bezoar_target::AddressMode;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Subject;
use super::exit_test::{Remaining, bounds_its_counter};
use super::induction::{Induction, Site, Tally, spare_registers};
use crate::analysis::evolution::{Affine, Expr, Kind, ScalarEvolution, Sign};

/// How many of a loop's own counters are tried as the shared index.
const MAX_TRIED_COUNTERS: usize = 2;
const MAX_COUNTERS: usize = 16;

/// `base + factor * counter + offset`, where the counter is truncated to the type of the result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Formula {
    /// An index into the plan's counters.
    pub counter: usize,
    /// Whether it takes the counter's value for the next iteration.
    pub is_stepped: bool,
    pub factor: i64,
    /// An invariant.
    pub base: Option<Expr>,
    pub offset: i64,
    pub ty: Type,
}

impl Formula {
    pub fn is_bare(self) -> bool {
        (self.factor, self.base, self.offset) == (1, None, 0)
    }
}

#[derive(Clone, Copy)]
pub enum Test {
    /// The comparison stays, and gets its operand like any other site.
    Kept(Formula),
    /// The loop ends when a step takes this counter to this value.
    Reaches(usize, Expr),
}

#[derive(Default)]
pub struct Plan {
    pub counters: Vec<Affine>,
    /// One for each site.
    pub formulas: Vec<Formula>,
    pub test: Option<Test>,
    pub tally: Tally,
}

impl Plan {
    pub fn best(subject: Subject<'_>, induction: &Induction) -> Option<Self> {
        let remaining = induction.test.as_ref().and_then(|test| Remaining::of(subject, test));
        let registers = spare_registers(subject);
        let plans = indices(subject, induction).into_iter().filter_map(|index| {
            let mut planner = Planner::new(subject);
            planner.plan.counters.extend(index);
            induction.sites.iter().try_for_each(|site| planner.serve(site))?;
            planner.plan.test =
                induction.test.as_ref().map(|test| planner.choose_test(test, remaining, &induction.sites));
            Some(planner.finish())
        });
        plans.min_by_key(|plan| (plan.tally.cost(registers), plan.tally.registers))
    }

    /// All that has to be computed before the loop.
    pub fn invariants(&self) -> Vec<Expr> {
        let tested = self.test.and_then(|test| match test {
            Test::Kept(formula) => formula.base,
            Test::Reaches(_, end) => Some(end),
        });
        let counters = self.counters.iter().flat_map(|counter| [counter.start, counter.step]);
        counters.chain(self.formulas.iter().filter_map(|formula| formula.base)).chain(tested).collect()
    }
}

/// The counters that addresses might share: some that the loop has, one that counts the bytes of the shortest stride,
/// and none.
fn indices(Subject { evolution, .. }: Subject<'_>, induction: &Induction) -> SmallVec<[Option<Affine>; 4]> {
    let index_type = Type::int(evolution.context.index_width(Type::PTR));
    let own = induction.phis.iter().map(|phi| phi.1).filter(|counter| evolution.type_of(counter.start) == index_type);
    let mut indices: SmallVec<_> = own.take(MAX_TRIED_COUNTERS).map(Some).collect();
    let strides = induction.sites.iter().filter(|site| site.accessed.is_some()).map(|site| site.recurrence.step);
    let shortest = strides.min_by_key(|&step| evolution.as_constant(step).map_or(u64::MAX, i64::unsigned_abs));
    let bytes = shortest.map(|step| Affine { start: evolution.constant(index_type, 0), step });
    if bytes.is_some() && !indices.contains(&bytes) {
        indices.push(bytes);
    }
    indices.push(None);
    indices
}

struct Planner<'a> {
    subject: Subject<'a>,
    plan: Plan,
    /// The invariants that take a register during the loop.
    held: FxHashSet<Expr>,
    /// The values that sites need in a register, which those in one block share.
    computed: FxHashSet<(Block, Formula)>,
}

impl<'a> Planner<'a> {
    fn new(subject: Subject<'a>) -> Self {
        Self { subject, plan: Plan::default(), held: FxHashSet::default(), computed: FxHashSet::default() }
    }

    fn finish(mut self) -> Plan {
        for counter in self.plan.counters.clone() {
            self.hold(counter.step);
        }
        let counters = self.plan.counters.len() as u32;
        self.plan.tally.work += Tally::ALWAYS * counters;
        self.plan.tally.registers = counters + self.held.len() as u32;
        self.plan
    }

    fn hold(&mut self, invariant: Expr) {
        if self.subject.evolution.as_constant(invariant).is_none() {
            self.held.insert(invariant);
        }
    }

    fn serve(&mut self, site: &Site) -> Option<()> {
        let formula = self.take_cheapest(site);
        self.plan.formulas.push(formula);
        (self.plan.counters.len() <= MAX_COUNTERS).then_some(())
    }

    /// The formula on the counters so far that adds least work, with that work.
    fn cheapest(&self, site: &Site) -> Option<(Formula, u32)> {
        let formulas = (0..self.plan.counters.len()).filter_map(|counter| self.derive(site, counter));
        let is_new = |base: Expr| !self.held.contains(&base);
        let priced = formulas.map(|formula| (formula, self.work(site, formula)));
        priced.min_by_key(|&(formula, work)| (work, formula.base.is_some_and(is_new), !formula.is_bare()))
    }

    /// The site gets a counter of its own if that is less work. An address also does on a tie, as its neighbours can share that.
    fn take_cheapest(&mut self, site: &Site) -> Formula {
        let limit = Tally::ALWAYS - u32::from(site.accessed.is_some());
        let Some((formula, work)) = self.cheapest(site).filter(|&(_, work)| work <= limit) else {
            return self.add_counter(site);
        };
        self.plan.tally.work += work;
        if site.accessed.is_none() {
            self.computed.insert((site.block, formula));
        }
        if let Some(base) = formula.base
            && site.weight > 0
        {
            self.hold(base);
        }
        formula
    }

    fn add_counter(&mut self, site: &Site) -> Formula {
        let (evolution, Affine { start, step }) = (self.subject.evolution, site.recurrence);
        let is_stepped = site.is_late && evolution.as_constant(step).is_some();
        self.plan.counters.push(Affine { start: if is_stepped { evolution.sub(start, step) } else { start }, step });
        let counter = self.plan.counters.len() - 1;
        Formula { counter, is_stepped, factor: 1, base: None, offset: 0, ty: evolution.type_of(start) }
    }

    fn derive(&self, site: &Site, counter: usize) -> Option<Formula> {
        let (evolution, wanted) = (self.subject.evolution, site.recurrence);
        let source = narrowed(evolution, self.plan.counters[counter], wanted)?;
        let factor = ratio(evolution, wanted.step, source.step)?;
        let mut rest = match evolution.pointer_base(source.start) {
            None => evolution.sub(wanted.start, evolution.mul_constant(source.start, factor)),
            base if factor == 1 && base == evolution.pointer_base(wanted.start) => {
                evolution.difference(wanted.start, source.start)?
            }
            _ => return None,
        };
        if !adds_no_poison(evolution, source.start, wanted.start) {
            return None;
        }
        // A step that is no constant may be poison, so the stepped counter cannot be taken back.
        let is_stepped = site.is_late && (evolution.as_constant(wanted.step).is_some() || rest == wanted.step);
        if is_stepped {
            rest = evolution.sub(rest, wanted.step);
        }
        let (base, offset) = evolution.split_constant(rest);
        let base = (evolution.as_constant(base) != Some(0)).then_some(base);
        let formula = Formula { counter, is_stepped, factor, base, offset, ty: evolution.type_of(wanted.start) };
        // An offset that the instruction cannot hold belongs in the base.
        Some(if base.is_some() && !self.is_address_mode(site, formula) {
            Formula { base: Some(rest), offset: 0, ..formula }
        } else {
            formula
        })
    }

    fn is_address_mode(&self, site: &Site, Formula { factor, base, offset, .. }: Formula) -> bool {
        let scale = if base.is_none() && factor == 1 { 0 } else { factor };
        let mode = AddressMode { has_global: false, has_base: base.is_some() || factor == 1, offset, scale };
        self.subject.costs.is_legal_address(mode, site.accessed.unwrap_or(Type::I8))
    }

    /// A sum that an address mode can hold is taken to be one instruction elsewhere.
    fn work(&self, site: &Site, formula: Formula) -> u32 {
        let instructions = match self.is_address_mode(site, formula) {
            _ if formula.is_bare() || self.computed.contains(&(site.block, formula)) => 0,
            true => site.accessed.is_none().into(),
            false => {
                let product =
                    if formula.factor.unsigned_abs().is_power_of_two() { (formula.factor != 1).into() } else { 2 };
                product + u32::from(formula.base.is_some()) + u32::from(formula.offset != 0)
            }
        };
        instructions * site.weight
    }

    /// The comparison stays if a counter has its operand anyway. Else it moves to a counter, or counts down by itself.
    fn choose_test(&mut self, test: &Site, remaining: Option<Remaining>, sites: &[Site]) -> Test {
        let Subject { body, evolution, .. } = self.subject;
        if let Some(remaining) = remaining
            && self.cheapest(test).is_none_or(|(_, work)| work > 0)
        {
            let mut ends = (0..self.plan.counters.len())
                .filter_map(|counter| Some((counter, self.end_of(counter, remaining, sites)?)));
            let Some((counter, end)) = ends.next() else {
                self.plan.counters.push(remaining.as_counter(evolution));
                return Test::Reaches(self.plan.counters.len() - 1, evolution.constant_like(remaining.start, 0));
            };
            self.plan.tally.work += if evolution.as_constant(end) == Some(0) { 0 } else { Tally::ALWAYS };
            self.hold(end);
            return Test::Reaches(counter, end);
        }
        let bound = test.other_side(body);
        self.plan.tally.work += if evolution.context.is_zero(bound) { 0 } else { Tally::ALWAYS };
        if bound.as_constant().is_none() {
            self.held.extend(evolution.unknown(body, bound));
        }
        Test::Kept(self.take_cheapest(test))
    }

    /// A branch may only depend on a counter that is not poison: one that gives an address, or that starts as the test does.
    fn end_of(&self, counter: usize, remaining: Remaining, sites: &[Site]) -> Option<Expr> {
        let mut served = sites.iter().zip(&self.plan.formulas).filter(|(_, formula)| formula.counter == counter);
        let is_accessed = served.any(|(site, _)| bounds_its_counter(self.subject, site));
        let recurrence = self.plan.counters[counter];
        if !is_accessed && !adds_no_poison(self.subject.evolution, recurrence.start, remaining.start) {
            return None;
        }
        remaining.end_of(self.subject, recurrence, is_accessed)
    }
}

/// A counter as wide as `wanted`, if it is that or a wider integer.
fn narrowed(evolution: &ScalarEvolution<'_>, counter: Affine, wanted: Affine) -> Option<Affine> {
    let (own, ty) = (evolution.width(counter.step), evolution.int_type(wanted.step));
    if own == evolution.width(wanted.step) {
        return Some(counter);
    }
    let truncate = |expr| evolution.resize(expr, Sign::Unsigned, ty);
    let is_wider = own > evolution.width(wanted.step) && evolution.type_of(counter.start).is_int();
    is_wider.then(|| Affine { start: truncate(counter.start), step: truncate(counter.step) })
}

/// The constant that `unit` has to be multiplied by to give `step`.
pub fn ratio(evolution: &ScalarEvolution<'_>, step: Expr, unit: Expr) -> Option<i64> {
    let (step, unit) = match (evolution.as_constant(step), evolution.as_constant(unit)) {
        (Some(step), Some(unit)) => (step, unit),
        _ => {
            let [(step, own), (unit, other)] = [step, unit].map(|expr| evolution.split_coefficient(expr));
            (own == other).then_some((step, unit))?
        }
    };
    (step.checked_rem(unit)? == 0).then(|| step / unit)
}

/// Whether `whole` is poison whenever `part` is, as it holds all the same unknown values.
fn adds_no_poison(evolution: &ScalarEvolution<'_>, part: Expr, whole: Expr) -> bool {
    let is_foreign =
        |expr| matches!(evolution.kind(expr), Kind::Unknown(_)) && !evolution.any_part(whole, &|other| other == expr);
    part == whole || !evolution.any_part(part, &is_foreign)
}
