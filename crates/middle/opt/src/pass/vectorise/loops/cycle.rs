//! The phis of a plan that depend on themselves.

use bezoar_ir::{Inst, Value};
use rustc_hash::FxHashSet;

use super::plan::{Plan, Recipe};

pub struct Cycle {
    pub phi: Inst,
    pub initial: Value,
    pub next: Value,
    /// The phi, and all that is computed from it within one iteration.
    dependents: FxHashSet<Inst>,
}

impl Cycle {
    pub fn all(plan: &Plan<'_>) -> Vec<Self> {
        let live = plan.live();
        let phis = live.iter().filter(|&&inst| *plan.recipe(inst) == Recipe::Recurrence);
        phis.map(|&phi| Self::new(plan, &live, phi)).filter(|cycle| cycle.contains(cycle.next)).collect()
    }

    fn new(plan: &Plan<'_>, live: &[Inst], phi: Inst) -> Self {
        let [initial, next] = plan.body.first_operands(phi);
        let mut cycle = Self { phi, initial, next, dependents: [phi].into_iter().collect() };
        for &inst in live.iter().filter(|&&inst| plan.next(inst).is_none()) {
            if plan.operands(inst).iter().any(|&operand| cycle.contains(operand)) {
                cycle.dependents.insert(inst);
            }
        }
        cycle
    }

    /// Whether a value depends on the phi.
    pub fn contains(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.dependents.contains(&inst))
    }
}
