//! Seeded choices, through a shared reference, so that one can be made in the arguments of a builder's method.

use std::cell::RefCell;
use std::ops::RangeInclusive;

pub struct Random(RefCell<fastrand::Rng>);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed).into())
    }

    /// Within `choose`, the choices depend on `seed` alone.
    pub fn replaying<T>(&self, seed: u64, choose: impl FnOnce() -> T) -> T {
        let own = self.0.replace(fastrand::Rng::with_seed(seed));
        let chosen = choose();
        self.0.replace(own);
        chosen
    }

    pub fn within(&self, range: RangeInclusive<u32>) -> u32 {
        self.0.borrow_mut().u32(range)
    }

    pub fn below(&self, bound: u32) -> u32 {
        self.within(0..=bound - 1)
    }

    pub fn one_in(&self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn bits(&self) -> u128 {
        self.0.borrow_mut().u128(..)
    }

    pub fn bytes(&self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.bits() as u8).collect()
    }

    pub fn pick<T: Clone>(&self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    pub fn pick_any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.0.borrow_mut().choice(items.into_iter().collect::<Vec<_>>())
    }

    /// One of the words of a list.
    pub fn word<'a>(&self, list: &'a str) -> &'a str {
        self.pick_any(list.split(' ')).expect("a split gives at least one piece")
    }

    /// The text, or as often nothing.
    pub fn maybe<'a>(&self, text: &'a str) -> &'a str {
        self.pick(&[text, ""])
    }
}
