//! Holds scalar evolution, and the passes that rest on it, against plain execution of random loops.
//!
//! `BEZOAR_SEEDS=N` makes it try N functions.

mod machine;
mod programs;

use bezoar_ir::*;
use bezoar_opt::analysis::evolution::{Affine, Assumptions, Comparison, ExitCount, Expr, Kind, ScalarEvolution, Sign};
use bezoar_opt::analysis::known_bits::{low_mask, sign_extend};
use bezoar_opt::analysis::{Analyses, Loop};
use bezoar_opt::{Pipeline, Settings};

use self::machine::{Bits, Event, Machine, compare};

const MAX_JUMPS: usize = 600;
const INPUTS: usize = 10;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("BEZOAR_SEEDS").map_or(500, |count| count.parse().unwrap())
}

fn read(text: &str) -> Module {
    bezoar_text::read(text.as_bytes(), &Default::default()).unwrap_or_else(|error| panic!("{error:?}\n{text}"))
}

/// Arguments with which the function ends and is defined, each with what it then shows.
fn runs(context: &Context, body: &Body, seed: u64) -> Vec<([u64; 4], Vec<Bits>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut byte = || u64::from([0u8, 0, 6, 120, 128, 248][random.usize(..6)].wrapping_add(random.u8(..8)));
    let run = |arguments| Some((arguments, Machine::new(context, body, arguments).run(MAX_JUMPS, |_, _| {})?));
    (0..INPUTS).map(|_| [byte(), byte(), byte(), 4096]).filter_map(run).collect()
}

#[test]
fn what_scalar_evolution_says_is_true() {
    let mut counted = 0;
    for seed in seeds() {
        let text = programs::generate(seed);
        let module = read(&text);
        let (context, (global, body)) = (&module.context, module.definitions()[0]);
        let evolution = ScalarEvolution::new(context, global, body, &Analyses::new(context, global));
        let claims = Claims::new(&evolution, body);
        for (arguments, _) in runs(context, body, seed) {
            let mut judge =
                Judge { evolution: &evolution, claims: &claims, iterations: SideTable::default(), counted: 0 };
            Machine::new(context, body, arguments).run(MAX_JUMPS, |machine, event| {
                if let Err(complaint) = judge.watch(machine, event) {
                    panic!("seed {seed}, arguments {arguments:?}, {:?}: {complaint}\n{text}", judge.iterations);
                }
            });
            counted += judge.counted;
        }
    }
    assert!(counted > seeds().end, "only {counted} runs of a loop were counted");
}

#[test]
fn the_passes_keep_what_a_function_does() {
    let pipeline = Pipeline::parse("indvars,indvars,loop-deletion").unwrap();
    for seed in seeds() {
        let text = programs::generate(seed);
        let mut module = read(&text);
        let expected = runs(&module.context, module.definitions()[0].1, seed);
        if let Err(errors) = pipeline.run(&mut module, &Settings { verify_each: true, ..Settings::default() }) {
            panic!("seed {seed}: {errors:?}\n{text}");
        }
        for (arguments, before) in expected {
            let after =
                Machine::new(&module.context, module.definitions()[0].1, arguments).run(2 * MAX_JUMPS, |_, _| {});
            let refines = |after: &Vec<Bits>| {
                after.len() == before.len() && before.iter().zip(after).all(|(old, new)| old.is_none() || old == new)
            };
            assert!(
                after.as_ref().is_some_and(refines),
                "seed {seed}, arguments {arguments:?}: {before:?} became {after:?}\n{text}"
            );
        }
    }
}

struct ValueClaims {
    expr: Expr,
    bounds: [(i128, i128); 2],
    outcome: Option<bool>,
}

/// What holds of a loop if the conditions do.
struct Assumed {
    conditions: Vec<Comparison>,
    count: Expr,
    recurrences: Vec<(Inst, Affine)>,
}

#[derive(Default)]
struct Claims {
    values: SideTable<Inst, Option<ValueClaims>>,
    exits: SideTable<Block, Option<ExitCount>>,
    maxima: SideTable<Loop, Option<u64>>,
    assumed: SideTable<Loop, Option<Assumed>>,
}

impl Claims {
    fn new(evolution: &ScalarEvolution<'_>, body: &Body) -> Self {
        let mut claims = Self::default();
        for inst in body.all_insts() {
            let (Some(expr), block) = (evolution.of(body, inst), body.block_of(inst)) else { continue };
            let outcome = match body.op(inst) {
                Op::ICmp(predicate) => evolution.decide_values(body, predicate, body.first_operands(inst), block),
                _ => None,
            };
            let bounds = Sign::BOTH.map(|sign| evolution.bounds(body, expr, sign, block));
            claims.values[inst] = Some(ValueClaims { expr, bounds, outcome });
        }
        for id in evolution.loops.loops.ids() {
            let exits = evolution.exit_counts(body, id);
            exits.iter().filter(|exit| exit.maximum.is_some()).for_each(|exit| claims.exits[exit.from] = Some(*exit));
            claims.maxima[id] = evolution.constant_max_backedge_count(body, id);
            claims.assumed[id] = Assumed::new(evolution, body, id);
        }
        claims
    }
}

impl Assumed {
    fn new(evolution: &ScalarEvolution<'_>, body: &Body, id: Loop) -> Option<Self> {
        let mut assumptions = Assumptions::default();
        let exits = evolution.exit_counts(body, id);
        let counts = exits.iter().map(|exit| evolution.exit_count_assuming(body, id, exit.from, &mut assumptions));
        let counts: Vec<Expr> = counts.collect::<Option<_>>()?;
        let count = counts.into_iter().reduce(|first, second| evolution.sequential_min(first, second))?;
        let own = body.all_insts().filter(|&inst| evolution.loops.innermost(body.block_of(inst)) == Some(id));
        let recurrence =
            |inst| Some((inst, evolution.affine_assuming(evolution.of(body, inst)?, id, &mut assumptions)?));
        let recurrences = own.filter_map(recurrence).collect();
        Some(Self { conditions: evolution.conditions(body, id, &assumptions, count)?, count, recurrences })
    }
}

struct Judge<'a> {
    evolution: &'a ScalarEvolution<'a>,
    claims: &'a Claims,
    iterations: SideTable<Loop, u64>,
    /// How often a loop has ended just as its count said.
    counted: u64,
}

/// The error says which claim is false.
type Verdict = std::result::Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}

impl Judge<'_> {
    fn watch(&mut self, machine: &Machine<'_>, event: Event) -> Verdict {
        match event {
            Event::Computed(inst) => self.value(machine, inst),
            Event::Jumped(from, to) => self.jump(machine, from, to),
        }
    }

    fn value(&self, machine: &Machine<'_>, inst: Inst) -> Verdict {
        let (Some(claims), Some(bits)) = (&self.claims.values[inst], machine.get(inst.into())) else { return Ok(()) };
        let complain = |what: &str| format!("{what} of %{}, which is {bits}", machine.body.name(inst).escape_ascii());
        require(self.evaluate(machine, claims.expr) == Some(bits), || complain("the expression"))?;
        require(claims.outcome.is_none_or(|holds| u64::from(holds) == bits), || complain("the outcome"))?;
        let numbers = [bits.into(), sign_extend(bits, self.evolution.width(claims.expr)).into()];
        require(
            claims.bounds.iter().zip(numbers).all(|(&(least, greatest), it)| (least..=greatest).contains(&it)),
            || complain("the bounds"),
        )
    }

    fn jump(&mut self, machine: &Machine<'_>, from: Block, to: Block) -> Verdict {
        let loops = &self.evolution.loops;
        if let Some(id) = loops.innermost(from) {
            let (iteration, stays) = (self.iterations[id], loops.contains(id, to));
            let complain = |what: &str| format!("{what}, in %{}", machine.body.name(from).escape_ascii());
            require(self.claims.maxima[id].is_none_or(|most| iteration <= most), || complain("the constant maximum"))?;
            if let Some(ExitCount { exact, maximum, .. }) = self.claims.exits[from] {
                let bound = if stays { maximum } else { exact };
                let is_right = |count| {
                    self.evaluate(machine, count).is_some_and(|it| if stays { iteration < it } else { iteration == it })
                };
                require(bound.is_none_or(is_right), || complain("the count"))?;
                self.counted += u64::from(!stays && exact.is_some());
            }
            require(self.is_as_assumed(machine, id, to) != Some(false), || complain("what was assumed"))?;
        }
        if let Some(id) = loops.innermost(to)
            && loops.is_header(to)
        {
            self.iterations[id] = if loops.contains(id, from) { self.iterations[id] + 1 } else { 0 };
        }
        Ok(())
    }

    /// `None` if the conditions fail, or the iteration is not over.
    fn is_as_assumed(&self, machine: &Machine<'_>, id: Loop, to: Block) -> Option<bool> {
        let (evolution, iteration) = (self.evolution, self.iterations[id]);
        let Assumed { conditions, count, recurrences } = self.claims.assumed[id].as_ref()?;
        for &Comparison { predicate, left, right } in conditions {
            compare(predicate, evolution.width(left), self.evaluate(machine, left)?, self.evaluate(machine, right)?)
                .then_some(())?;
        }
        let count = self.evaluate(machine, *count)?;
        if !evolution.loops.contains(id, to) {
            return Some(iteration == count);
        }
        let agrees = |&(inst, Affine { start, step }): &(Inst, Affine)| {
            let expected = || self.evaluate(machine, evolution.recurrence(id, start, step));
            machine.get(inst.into()).is_none_or(|bits| expected() == Some(bits))
        };
        (to == evolution.loops.loops[id].header).then(|| iteration < count && recurrences.iter().all(agrees))
    }

    fn evaluate(&self, machine: &Machine<'_>, expr: Expr) -> Bits {
        let (evolution, operands) = (self.evolution, self.evolution.operands(expr));
        let operand = |index: usize| self.evaluate(machine, operands[index]);
        let number = |index: usize, sign: Sign| {
            operand(index)
                .map(|bits| sign.pick(i128::from(bits), sign_extend(bits, evolution.width(operands[index])).into()))
        };
        let bits = match evolution.kind(expr) {
            Kind::Constant(value) => value as u64,
            Kind::Unknown(value) => machine.get(value)?,
            Kind::Address | Kind::Truncate => operand(0)?,
            Kind::Sum => (0..operands.len()).try_fold(0u64, |sum, index| Some(sum.wrapping_add(operand(index)?)))?,
            Kind::Product => {
                (0..operands.len()).try_fold(1u64, |all, index| Some(all.wrapping_mul(operand(index)?)))?
            }
            Kind::Quotient => operand(0)? / operand(1)?.max(1),
            Kind::Extend(sign) => number(0, sign)? as u64,
            Kind::Min(sign) => number(0, sign)?.min(number(1, sign)?) as u64,
            Kind::Max(sign) => number(0, sign)?.max(number(1, sign)?) as u64,
            Kind::SequentialMin if operand(0)? == 0 => 0,
            Kind::SequentialMin => operand(0)?.min(operand(1)?),
            Kind::Recurrence(id) => self.polynomial(machine, expr, id)?,
        };
        Some(bits & low_mask(evolution.width(expr)))
    }

    fn polynomial(&self, machine: &Machine<'_>, mut rest: Expr, id: Loop) -> Bits {
        let (iteration, mut sum, mut binomial) = (self.iterations[id], 0u64, 1u64);
        for order in 0..=iteration {
            if self.evolution.kind(rest) != Kind::Recurrence(id) {
                return Some(sum.wrapping_add(binomial.wrapping_mul(self.evaluate(machine, rest)?)));
            }
            let [start, step] = self.evolution.first_operands(rest);
            sum = sum.wrapping_add(binomial.wrapping_mul(self.evaluate(machine, start)?));
            (rest, binomial) = (step, binomial * (iteration - order) / (order + 1));
        }
        Some(sum)
    }
}
