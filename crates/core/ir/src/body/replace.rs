//! Replace-all-uses-with, in a batch: many replacements are collected, and applied in one sweep over the body.

use super::Body;
use crate::{Inst, SideTable, Value};

/// Instructions whose uses are to become other values. A replacement may be replaced in its turn.
#[derive(Default)]
pub struct Replacements(SideTable<Inst, Option<Value>>);

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Asking for what would make a cycle has no effect.
    pub fn insert(&mut self, old: Inst, new: Value) {
        let new = self.resolve(new);
        if new != old.into() {
            self.0[old] = Some(new);
        }
    }

    /// What `value` has become.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        if value.as_inst().is_some_and(|inst| self.0[inst].is_some()) { self.follow(value) } else { value }
    }

    fn follow(&mut self, value: Value) -> Value {
        let mut current = value;
        while let Some(next) = current.as_inst().and_then(|inst| self.0[inst]) {
            current = next;
        }
        // Shortening the chain keeps long ones from being walked twice.
        let mut step = value;
        while step != current
            && let Some(inst) = step.as_inst()
        {
            step = self.0[inst].replace(current).unwrap_or(current);
        }
        current
    }

    /// Brings one instruction's operands up to date.
    #[inline]
    pub fn apply_to(&mut self, body: &mut Body, inst: Inst) {
        body.operands_mut(inst).iter_mut().for_each(|operand| *operand = self.resolve(*operand));
    }

    /// Brings the whole body up to date, debug records included.
    pub fn apply(mut self, body: &mut Body) {
        if !self.is_empty() {
            body.map_operands(|operand| self.resolve(operand));
        }
    }
}
