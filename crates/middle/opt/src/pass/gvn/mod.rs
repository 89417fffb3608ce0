//! Removes computations and loads whose value is already at hand, in one walk down the dominator tree.
//!
//! Leaves the control-flow graph as it was. `early-cse` is the same walk, but follows memory through no join.

mod loads;

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::View;
use crate::analysis::alias::{Aliases, Touch};
use crate::utility::cfg::{Cfg, Visit};
use crate::utility::ssa::Ssa;
use crate::utility::{effects, merge};
use crate::{Changed, Subject};

/// The most operands of an instruction that is looked up.
const MAX_OPERANDS: usize = 16;

/// How far back the value of a load is sought.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Nowhere,
    UpToJoins,
    ThroughJoins,
    /// Along one edge of a join, a new load may supply it.
    WithNewLoads,
}

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let reach = match (subject.options.flag("memdep"), subject.options.flag("load-pre")) {
        (Some(false), _) => Reach::Nowhere,
        (_, Some(false)) => Reach::ThroughJoins,
        _ => Reach::WithNewLoads,
    };
    number(subject, reach)
}

pub fn run_early(subject: &mut Subject<'_>) -> Changed {
    number(subject, if subject.options.flag("memssa") == Some(true) { Reach::ThroughJoins } else { Reach::UpToJoins })
}

/// An operation and its operands. A phi's block is among them.
type Key = (Op, Type, SmallVec<[Value; 3]>);

struct Numberer<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    cfg: &'a Cfg,
    aliases: Aliases,
    ssa: Ssa<'a>,
    replacements: Replacements,
    /// The latest instruction with each key. One that does not dominate the walk never will again.
    computed: FxHashMap<Key, Inst>,
    /// What each block does to memory, as far as the walk has got in it.
    touches: SideTable<Block, Option<Vec<(Inst, Touch)>>>,
    /// The addresses that were accessed so far, and without an offset the objects that were filled or begun.
    seen: FxHashSet<(Value, Option<i32>)>,
    reach: Reach,
    removed: usize,
}

fn number(subject: &mut Subject<'_>, reach: Reach) -> Changed {
    let (cfg, context, global) = (subject.cfg(), subject.context, subject.global);
    let aliases = Aliases::new(View { context, global, body: subject.body }, &cfg.flow);
    let (replacements, computed, touches, seen) = Default::default();
    let (ssa, entry) = (Ssa::new(context, &cfg), subject.body.entry());
    let mut numberer = Numberer {
        context,
        global,
        body: subject.body,
        cfg: &cfg,
        aliases,
        ssa,
        replacements,
        computed,
        touches,
        seen,
        reach,
        removed: 0,
    };
    for visit in cfg.walk(entry) {
        if let Visit::Enter(block) = visit {
            numberer.block(block);
        }
    }
    let Numberer { body, ssa, mut replacements, removed, .. } = numberer;
    if removed > 0 {
        ssa.finish(body, &mut replacements);
        replacements.apply(body);
    }
    subject.counters.add("instructions removed", removed);
    Changed::instructions_if(removed > 0)
}

impl Numberer<'_> {
    fn view(&self) -> View<'_> {
        View { context: self.context, global: self.global, body: self.body }
    }

    fn block(&mut self, block: Block) {
        self.touches[block] = Some(Vec::new());
        let mut next = self.body.first_inst(block);
        while let Some(inst) = next {
            next = self.body.next_inst(inst);
            self.replacements.apply_to(self.body, inst);
            if let Some(key) = self.key(inst) {
                self.look_up(inst, key);
            } else if self.reach != Reach::Nowhere
                && let Some(touch) = self.aliases.touch(self.view(), inst)
            {
                self.access(inst, touch);
            }
        }
    }

    fn replace(&mut self, inst: Inst, value: Option<Value>) {
        value.into_iter().for_each(|value| self.replacements.insert(inst, value));
        self.body.remove_inst(inst);
        self.removed += 1;
    }

    fn key(&self, inst: Inst) -> Option<Key> {
        let (context, data) = (self.context, &self.body[inst]);
        let mut operands: SmallVec<[Value; 3]> =
            Some(self.body.operands(inst)).filter(|all| all.len() <= MAX_OPERANDS)?.into();
        let mut op = data.op;
        // Only the function's own values have an order that is the same in every run.
        let is_turned = matches!(operands[..], [left, right] if left.as_constant().or(right.as_constant()).is_none() && local_rank(left) > local_rank(right));
        match op {
            Op::Binary(kind) if kind.is_commutative() && is_turned => operands.swap(0, 1),
            Op::ICmp(predicate) if is_turned => {
                operands.swap(0, 1);
                op = Op::ICmp(predicate.swapped());
            }
            Op::Phi => operands.push(self.body.block_of(inst).into()),
            Op::Call(_, TailKind::None | TailKind::Tail) => {
                let call = self
                    .body
                    .as_call(context, inst)
                    .filter(|call| call.site.bundles.is_empty() && !matches!(data.ty, Type::VOID | Type::TOKEN))?;
                let is_bound = [AttributeKind::Convergent, AttributeKind::NoMerge, AttributeKind::StrictFp]
                    .into_iter()
                    .any(|kind| call.has(context, kind));
                if is_bound
                    || effects::call_memory(context, &call) != MemoryEffects::NONE
                    || !effects::always_continues(context, self.body, inst)
                {
                    return None;
                }
                op = Op::Unreachable;
            }
            _ if effects::is_arithmetic(op) => {}
            _ => return None,
        }
        Some((op, data.ty, operands))
    }

    fn look_up(&mut self, inst: Inst, key: Key) {
        let (body, earlier) = (&*self.body, self.computed.entry(key).or_insert(inst));
        let is_call = matches!(body.op(inst), Op::Call(..));
        let is_available = *earlier != inst
            && self.cfg.dominators().dominates(body.block_of(*earlier), body.block_of(inst))
            && (!is_call || merge::is_same_operation(self.context, body, *earlier, inst));
        if !is_available {
            *earlier = inst;
            return;
        }
        let earlier = *earlier;
        if self.body.op(earlier) == self.body.op(inst) || is_call {
            merge::intersect(self.context, self.body, earlier, inst);
        } else {
            let flags = self.body[inst].flags;
            self.body[earlier].flags &= flags;
        }
        self.replace(inst, Some(earlier.into()));
    }
}

fn local_rank(value: Value) -> (Option<Inst>, Option<u32>) {
    (value.as_inst(), value.as_parameter())
}
