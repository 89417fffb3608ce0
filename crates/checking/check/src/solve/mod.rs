//! Decides whether a condition is satisfiable, and finds a model if it is.
//!
//! Three methods are tried in order of cost: rewriting may have reduced the condition to false, random testing may hit
//! a model, and otherwise a solver is asked. That is the embedded one (`lazy`) or an installed one (`smt`). `cegis`
//! reduces a query with a quantifier to a series of queries without.

mod blast;
mod cegis;
mod circuit;
mod lazy;
mod smt;
#[cfg(test)]
mod tests;

use std::time::Instant;

use bezoar_ir::Int;
pub use cegis::Query;
use fastrand::Rng;
use lazy::LazyBlaster;
use rustc_hash::FxHashMap;
use smt::Script;

use crate::Options;
use crate::stop::{Result, Stop};
use crate::term::{Kind, Model, Term, TermPool, cone};

/// How many concrete runs are tried, and how many terms they may evaluate in all.
const MAX_RUNS: usize = 64;
const MAX_EVALUATIONS: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Solver<'t> {
    pub pool: &'t TermPool<'t>,
    pub options: &'t Options<'t>,
    /// Axioms about the environment. They seldom matter, so the embedded solver adds one only when a model breaks it.
    pub facts: &'t [Term<'t>],
    pub deadline: Instant,
}

impl<'t> Solver<'t> {
    /// A model of `premise` and of at least one of `goals`. With `is_small`, runs begin with the smallest numbers.
    fn solve(&self, premise: Term<'t>, goals: &[Term<'t>], is_small: bool) -> Result<Option<Model<'t>>> {
        let whole = premise & self.pool.any(goals.iter().copied());
        self.pool.check_clock()?;
        if whole.is_zero() {
            return Ok(None);
        }
        let with_facts = || self.pool.all(self.facts.iter().copied()) & whole;
        if let Some(listener) = self.options.listener {
            listener(&Script::new(with_facts()).text);
        }
        if let Some(model) = self.run_concretely(whole, is_small) {
            return Ok(Some(model));
        }
        match self.options.solver {
            Some(ask) => self.solve_externally(with_facts(), ask),
            None => {
                let mut lazy = LazyBlaster::new(self.pool, self.facts);
                lazy.require(premise)?;
                for &goal in goals.iter().filter(|goal| !goal.is_zero()) {
                    if let Some(model) = lazy.solve(goal, self.deadline)? {
                        return Ok(Some(model));
                    }
                }
                Ok(None)
            }
        }
    }

    fn run_concretely(&self, condition: Term<'t>, is_small: bool) -> Option<Model<'t>> {
        let terms = cone([condition], |_| true);
        let constants: std::rc::Rc<[Int]> =
            terms.iter().filter_map(|term| term.value()).filter(|value| value.width() > 1).cloned().collect();
        (0..MAX_RUNS.min(MAX_EVALUATIONS / terms.len())).find_map(|run| {
            let mut random = Rng::with_seed(u64::from(condition.id) << 8 | run as u64);
            let constants = constants.clone();
            let magnitude = if is_small { 1 + run as u32 / 4 } else { u32::MAX };
            let mut model = Model::new(move |term| match term.kind {
                // Poison is the exception, and so is a call that does not return.
                Kind::Uninterpreted(
                    "is poison" | "is undef" | "undef bits" | "is dangling" | "is named" | "outcome",
                    _,
                ) if random.u8(..8) != 0 => Int::zero(term.width),
                _ => sample(&mut random, term.width, &constants, magnitude),
            });
            model.evaluate_all(&terms);
            (model.holds(condition) && self.facts.iter().all(|&fact| model.holds(fact))).then_some(model)
        })
    }

    fn solve_externally(&self, condition: Term<'t>, ask: &crate::Ask<'_>) -> Result<Option<Model<'t>>> {
        let script = Script::new(condition);
        self.pool.check_clock()?;
        let answer =
            ask(&[&*script.text, &script.request].concat(), self.deadline.saturating_duration_since(Instant::now()));
        self.pool.check_clock()?;
        let Some(mut model) = script.model(&answer.map_err(Stop::Unsupported)?)? else { return Ok(None) };
        if !model.holds(condition) {
            return Err(Stop::Unsupported("evaluation does not confirm the solver's model".into()));
        }
        Ok(Some(model))
    }
}

/// A number of about `magnitude` bits, or once that is past 4, perhaps one near `constants` or the ends of the range.
pub fn sample(random: &mut Rng, width: u32, constants: &[Int], magnitude: u32) -> Int {
    let near = |centre: Int, random: &mut Rng| centre.add(&Int::from_signed(width, random.i128(-1..=1)));
    let any = Int::from_le_bytes(
        width,
        &std::iter::repeat_with(|| random.u8(..)).take(width.div_ceil(8) as usize).collect::<Vec<_>>(),
    );
    match random.u8(..if magnitude > 4 { 8 } else { 1 }) {
        1 => near(Int::signed_min(width), random),
        2 => near(Int::zero(width), random),
        3 => near(Int::new(width, 1).shl(random.u32(..width)), random),
        4 if let Some(constant) = random.choice(constants) => near(constant.resize_signed(width), random),
        5 | 6 if magnitude > 8 => any,
        _ => any.resize(magnitude.min(width)).resize_signed(width),
    }
}

/// A model with these values. Other variables get values that are unlikely to meet by chance.
fn completed<'t>(values: FxHashMap<Term<'t>, Int>) -> Model<'t> {
    Model::new(move |term| {
        let scattered = || if term.width < 8 { 0 } else { Rng::with_seed(term.id.into()).u128(..) };
        values.get(&term).cloned().unwrap_or_else(|| Int::new(term.width, scattered()))
    })
}
