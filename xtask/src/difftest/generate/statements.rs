//! The kinds of statement, and how often each is chosen.

use super::Dialect::{self, Kernel, Portable};
use super::builder::Builder;

const MAX_DEPTH: u32 = 3;

/// With its weight and the least dialect that has it. One that does not fit where it is chosen writes nothing.
type Kind<'a> = (u32, Dialect, fn(&mut Builder<'a>));

impl<'a> Builder<'a> {
    const SIMPLE: [Kind<'a>; 23] = [
        (16, Kernel, Self::arithmetic),
        (6, Kernel, Self::shift),
        (3, Kernel, Self::division),
        (6, Kernel, Self::integer_intrinsic),
        (3, Kernel, Self::checked_arithmetic),
        (3, Kernel, Self::flagged_arithmetic),
        (5, Kernel, Self::selection),
        (2, Kernel, Self::test),
        (1, Kernel, Self::freeze),
        (4, Kernel, Self::conversion),
        (3, Kernel, Self::rearrangement),
        (3, Kernel, Self::poisoned_lanes),
        (2, Kernel, Self::observe_any),
        (10, Kernel, Self::read),
        (10, Kernel, Self::write),
        (3, Kernel, Self::block_operation),
        (3, Kernel, Self::derived_pointer),
        (2, Kernel, Self::address_test),
        (1, Portable, Self::masked_access),
        (7, Portable, Self::float_arithmetic),
        (4, Portable, Self::atomic_operation),
        (8, Portable, Self::any_call),
        (3, Portable, Self::conditional_throw),
    ];

    /// Those that hold other statements.
    const COMPOUND: [Kind<'a>; 10] = [
        (8, Kernel, Self::conditional),
        (3, Kernel, Self::switch),
        (8, Kernel, Self::counted_loop),
        (3, Kernel, Self::graph),
        (1, Kernel, Self::assumption),
        (6, Kernel, Self::local_object),
        (4, Kernel, Self::revisit),
        (2, Kernel, Self::variable),
        (1, Portable, Self::dynamic_object),
        (3, Portable, Self::guarded_statements),
    ];

    fn statement(&mut self) {
        self.statements_left -= 1;
        let nests = self.depth < MAX_DEPTH && self.statements_left > 1 && self.random.one_in(4);
        let kinds = if nests { &Self::COMPOUND[..] } else { &Self::SIMPLE };
        let allowed = kinds.iter().filter(|(_, dialect, _)| *dialect <= self.dialect);
        let weighted = allowed.flat_map(|&(weight, _, write)| std::iter::repeat_n(write, weight as usize));
        self.random.pick_any(weighted).expect("every dialect has statements")(self);
    }

    /// Writes statements until only so many are left of the function's share.
    pub fn statements_until(&mut self, left: u32) {
        while self.statements_left > left {
            self.statement();
        }
    }

    pub fn some_statements(&mut self) {
        self.statements_until(self.statements_left.saturating_sub(self.random.within(1..=6)));
    }
}
