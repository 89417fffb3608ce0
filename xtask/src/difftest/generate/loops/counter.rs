//! How a loop counts. A shape is drawn at random and then simulated, so its trip counts are whatever they turn out to
//! be: a narrow counter may wrap, and a test may be of the wrong signedness.

use super::super::Random;
use super::super::types::{I8, Type};
use super::kernel::CALLS;
use super::traced::{Point, Trace, holds, signed};

const MAX_ITERATIONS: i64 = 300;
/// Over all calls, for the loop that is innermost so far.
const MAX_POINTS: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// Around the multiples of a vector's width, and mostly different in each call.
    Awkward,
    /// A few iterations, and mostly different in each call.
    Short,
    /// A few iterations, known to the optimiser.
    Fixed,
}

/// Where the counter is compared with its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Top,
    /// Before the loop, and then after each step.
    Guarded,
    /// After each step, so the body runs at least once.
    AfterStep,
    /// At the bottom, on the value that the iteration had.
    BeforeStep,
}

pub struct Counter {
    pub ty: Type,
    pub step: i64,
    /// For each call.
    pub firsts: Vec<i64>,
    pub ends: Vec<i64>,
    /// The loop goes on while it holds.
    pub predicate: &'static str,
    pub test: Test,
    /// Whether it runs near the limits of its type, where it is no subscript.
    pub is_far: bool,
}

pub fn awkward_count(random: &Random) -> i64 {
    let round = random.pick(&[0, 2, 4, 8, 8, 16, 16, 24, 32, 32, 48, 64, 64, 96, 128, 160, 256]);
    if random.one_in(4) { random.below(80).into() } else { (round + random.pick(&[-1, 0, 1])).max(0) }
}

impl Counter {
    pub fn random(random: &Random, ty: Type, length: Length) -> Self {
        let step: i64 = random.pick(&[1, 1, 1, 1, 1, 1, 1, -1, -1, 2, 3, 4, -2]);
        let predicate =
            random.word(if step > 0 { "ne ne slt slt ult ult sle ule" } else { "ne ne sgt sge sge ugt uge" });
        let test =
            random.pick(&[Test::Top, Test::Top, Test::Guarded, Test::Guarded, Test::AfterStep, Test::BeforeStep]);
        let is_far = random.one_in(6);
        let (is_constant, low_varies) = (length == Length::Fixed || random.one_in(6), random.one_in(4));
        let run = || {
            let count = if length == Length::Awkward { awkward_count(random) } else { random.below(6).into() };
            let count = if length == Length::Fixed { count + 2 } else { count };
            let limit = random.pick(&[0, signed(ty, 1 << (ty.width() - 1))]);
            let low = match (is_far, low_varies) {
                (true, _) => limit.wrapping_sub(count * step.abs() + random.pick(&[0, 1, 1, 2, 2, -3])),
                (false, true) => random.below(4).into(),
                (false, false) => 0,
            };
            let first = if step > 0 { low } else { low.wrapping_sub(count * step) };
            let is_inclusive = predicate != "ne" && predicate.ends_with('e');
            let slack = if predicate == "ne" { 0 } else { i64::from(random.below(step.unsigned_abs() as u32)) };
            (first, first.wrapping_add(count * step - (slack + i64::from(is_inclusive)) * step.signum()))
        };
        let (firsts, ends) =
            if is_constant { vec![run(); CALLS].into_iter().unzip() } else { (0..CALLS).map(|_| run()).unzip() };
        Self { ty, step, firsts, ends, predicate, test, is_far: is_far && ty != I8 }
    }

    /// Where the body runs, if the loop is entered at `entries`, with `shift` added to its end. `None` if that is too
    /// often.
    pub fn points(&self, entries: &[Point], depth: usize, shift: &Trace) -> Option<Vec<Point>> {
        let mut points = Vec::new();
        for &entry in entries {
            for iteration in 0..self.trip_count(entry.call, shift.at(entry))? {
                let mut point = entry;
                point.iterations[depth] = iteration;
                points.push(point);
            }
        }
        (points.len() <= MAX_POINTS).then_some(points)
    }

    fn trip_count(&self, call: usize, shift: i64) -> Option<i64> {
        let end = self.ends[call].wrapping_add(shift);
        let passes =
            |steps: i64| holds(self.predicate, self.ty, self.firsts[call].wrapping_add(steps * self.step), end);
        (0..=MAX_ITERATIONS).find(|&done| match self.test {
            Test::Top | Test::Guarded => !passes(done),
            Test::AfterStep => done > 0 && !passes(done),
            Test::BeforeStep => done > 0 && !passes(done - 1),
        })
    }
}
