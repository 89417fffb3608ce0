//! Finds the values that are live across each safepoint.
//!
//! Each value is followed from its uses back to its definition, which gives the values that are live into each block
//! (Brandner and others, "Computing Liveness Sets for SSA-Form Programs", 2011). One backward scan of each block with a
//! safepoint does the rest.

use std::collections::{BTreeMap, BTreeSet};

use bezoar_ir::analysis::Flow;
use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::invokes::targets;

/// An instruction or a parameter, in an order that is the same in every run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Local {
    Parameter(u32),
    Inst(Inst),
}

impl Local {
    fn of(value: Value) -> Option<Self> {
        value.as_inst().map(Self::Inst).or(value.as_parameter().map(Self::Parameter))
    }

    fn value(self) -> Value {
        match self {
            Self::Parameter(index) => Value::parameter(index),
            Self::Inst(inst) => inst.into(),
        }
    }
}

/// What is needed after one safepoint.
pub(super) struct Crossing {
    pub call: Inst,
    /// When the call returns. This includes its `deopt` state, which the runtime may read until then.
    pub returned: Vec<Value>,
    /// When an `invoke` unwinds.
    pub unwound: Vec<Value>,
}

impl Crossing {
    /// A value may come twice.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.returned.iter().chain(&self.unwound).copied()
    }
}

/// Considers the values whose type `is_tracked`. Each of `held` counts as a use of a value just before a safepoint.
pub(super) fn compute(
    context: &Context,
    body: &Body,
    flow: &Flow,
    safepoints: &[Inst],
    is_tracked: &dyn Fn(Type) -> bool,
    held: &[(Inst, Value)],
) -> Vec<Crossing> {
    let mut held_at: FxHashMap<Inst, Vec<Value>> = safepoints.iter().map(|&call| (call, Vec::new())).collect();
    held.iter().for_each(|&(call, value)| held_at.entry(call).or_default().push(value));
    let mut liveness =
        Liveness { context, body, is_tracked, held_at, live_in: SideTable::default(), passed: SideTable::default() };
    liveness.propagate(flow);
    let mut blocks: Vec<Block> = safepoints.iter().map(|&call| body.block_of(call)).collect();
    blocks.dedup();
    blocks.into_iter().flat_map(|block| liveness.scan(block)).collect()
}

struct Liveness<'a> {
    context: &'a Context,
    body: &'a Body,
    is_tracked: &'a dyn Fn(Type) -> bool,
    /// Has an entry for each safepoint.
    held_at: FxHashMap<Inst, Vec<Value>>,
    /// In order, and without the block's own phis.
    live_in: SideTable<Block, Vec<Local>>,
    /// What each block gives to the phis of its successors.
    passed: SideTable<Block, Vec<Local>>,
}

impl Liveness<'_> {
    fn tracked(&self, value: Value) -> Option<Local> {
        Local::of(value).filter(|local| (self.is_tracked)(self.body.type_of(self.context, local.value())))
    }

    fn used_by(&self, inst: Inst) -> impl Iterator<Item = Local> {
        let held = self.held_at.get(&inst).into_iter().flatten();
        self.body.operands(inst).iter().chain(held).filter_map(|&value| self.tracked(value))
    }

    fn propagate(&mut self, flow: &Flow) {
        let body = self.body;
        let mut users = BTreeMap::<Local, Vec<Block>>::new();
        for inst in body.all_insts() {
            if body.op(inst) != Op::Phi {
                self.used_by(inst).for_each(|local| users.entry(local).or_default().push(body.block_of(inst)));
                continue;
            }
            for (value, from) in body.incoming(inst) {
                let Some(local) = self.tracked(value) else { continue };
                users.entry(local).or_default().push(from);
                self.passed[from].push(local);
            }
        }
        for (local, mut pending) in users {
            let home = local.value().as_inst().map(|inst| body.block_of(inst));
            while let Some(block) = pending.pop() {
                if Some(block) != home && self.live_in[block].last() != Some(&local) {
                    self.live_in[block].push(local);
                    pending.extend(flow.predecessors(block));
                }
            }
        }
    }

    fn scan(&self, block: Block) -> Vec<Crossing> {
        let body = self.body;
        let at_end = body.successors(block).flat_map(|next| &self.live_in[next]).chain(&self.passed[block]);
        let mut live: BTreeSet<Local> = at_end.copied().collect();
        let mut crossings = Vec::new();
        for inst in body.insts_backwards(block).take_while(|&inst| body.op(inst) != Op::Phi) {
            live.remove(&Local::Inst(inst));
            if self.held_at.contains_key(&inst) {
                crossings.push(self.crossing(inst, &live));
            }
            live.extend(self.used_by(inst));
        }
        crossings.reverse();
        crossings
    }

    fn crossing(&self, call: Inst, live: &BTreeSet<Local>) -> Crossing {
        let (mut returned, unwound) = if self.body.op(call).is_terminator() {
            targets(self.body, call).map(|target| self.live_in[target].iter().copied().collect()).into()
        } else {
            (live.clone(), BTreeSet::new())
        };
        returned.remove(&Local::Inst(call));
        let state = self.body.as_call(self.context, call).and_then(|call| call.bundle(self.context, DEOPT_BUNDLE));
        returned.extend(state.unwrap_or_default().iter().filter_map(|&value| self.tracked(value)));
        let [returned, unwound] = [returned, unwound].map(|set| set.into_iter().map(Local::value).collect());
        Crossing { call, returned, unwound }
    }
}
