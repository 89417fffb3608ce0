//! Restates the test that leaves a loop, so that it needs no counter of its own.
//!
//! This is linear function test replacement. The test becomes one for equality, so the counter that it moves to must not
//! come to its final value sooner, by wrapping round.

use bezoar_ir::{IntPredicate, Op, Type};

use super::Subject;
use super::induction::Site;
use crate::analysis::evolution::{Affine, Expr, ScalarEvolution, Sign};
use crate::utility::edges;

/// Accesses with a shorter stride cannot go round the address space and stay in one object.
const MAX_BOUNDED_STEP: u64 = 1 << 24;

/// An integer with a constant step, which is zero for the first time in the iteration that the latch leaves.
#[derive(Clone, Copy)]
pub struct Remaining {
    pub start: Expr,
    pub step: i64,
}

impl Remaining {
    pub fn of(Subject { body, loop_, evolution, .. }: Subject<'_>, test: &Site) -> Option<Self> {
        let latch = loop_.latch?;
        let stays_if_true = body.operands(edges::terminator(body, latch))[1] == loop_.header.into();
        let until_equal = Op::ICmp(if stays_if_true { IntPredicate::Ne } else { IntPredicate::Eq });
        let is_index = body[test.value].ty == Type::int(evolution.context.index_width(Type::PTR));
        if is_index && body.op(test.operand.user) == until_equal {
            let bound = evolution.of_use(body, test.other_side(body), latch)?;
            let step = evolution.as_constant(test.recurrence.step)?;
            return evolution
                .is_invariant(bound, loop_.id)
                .then(|| Self { start: evolution.sub(test.recurrence.start, bound), step });
        }
        Some(Self { start: evolution.exit_count(body, loop_.id, latch)?, step: -1 })
    }

    /// A counter that the last step takes to zero.
    pub fn as_counter(self, evolution: &ScalarEvolution<'_>) -> Affine {
        let start = evolution.add_constant(self.start, self.step.wrapping_neg());
        Affine { start, step: evolution.constant_like(start, self.step) }
    }

    /// What the last step takes `counter` to, if no earlier one does. `is_accessed` says that the counter steps the
    /// address of an access in each iteration.
    pub fn end_of(self, subject: Subject<'_>, counter: Affine, is_accessed: bool) -> Option<Expr> {
        let Subject { body, loop_, evolution, .. } = subject;
        let (step, width) = (evolution.as_constant(counter.step)?, evolution.width(counter.step));
        let is_count = self.step == -1;
        let fits = evolution.width(self.start) == width || (is_count && evolution.width(self.start) < width);
        if !fits || step.checked_rem(self.step)? != 0 {
            return None;
        }
        let factor = step / self.step;
        let is_short =
            || (u128::from(evolution.known_bits(self.start).umax) * u128::from(step.unsigned_abs())) >> width == 0;
        let runs_to_its_end = || loop_.only_exit().is_some() && evolution.always_advances(body, loop_.id);
        if factor % 2 == 0 && !(is_count && is_short()) && !(is_accessed && runs_to_its_end()) {
            return None;
        }
        let distance =
            evolution.extend(body, self.start, Sign::Unsigned, evolution.int_type(counter.step), loop_.header);
        Some(evolution.sub(evolution.add_constant(counter.start, step), evolution.mul_constant(distance, factor)))
    }
}

/// Whether a site is an access in each iteration, which ends the program before its address can wrap round.
pub fn bounds_its_counter(Subject { body, loop_, evolution, .. }: Subject<'_>, site: &Site) -> bool {
    let is_plain = matches!(body.op(site.operand.user), Op::Load(access) | Op::Store(access) if access.is_plain());
    is_plain
        && site.accessed.is_some_and(|ty| evolution.function(body).fixed_size(ty).is_some_and(|size| size > 0))
        && loop_.dominates_latch(site.block)
        && evolution.as_constant(site.recurrence.step).is_some_and(|step| step.unsigned_abs() < MAX_BOUNDED_STEP)
}
