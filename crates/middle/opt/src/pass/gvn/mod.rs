//! `gvn` and `early-cse`: remove redundant computations and loads.
//!
//! The algorithm is dominator-based value numbering (Briggs, Cooper and Simpson, "Value Numbering", 1997), in one walk
//! down the dominator tree. The hash table needs no scopes, because each hit is checked for dominance. Loads are
//! handled in [`loads`] and [`joins`]. `early-cse` is the same walk, but does not follow memory through joins.
//!
//! Needs the dominator tree and alias analysis. Preserves the control-flow graph.

mod coercion;
mod history;
mod joins;
mod loads;

use bezoar_ir::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use self::history::{History, Seen};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::{Cfg, DominatorTree, Dominators, FunctionRef, PreservedAnalyses, Visit, effects};
use crate::context::PassContext;
use crate::utility::merge;
use crate::utility::ssa::SsaUpdater;

/// The most operands of an instruction that is looked up.
const MAX_OPERANDS: usize = 16;

/// How far back the value of a load is sought.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum LoadReach {
    Nowhere,
    UpToJoins,
    ThroughJoins,
    /// Along one edge of a join, a new load may supply it.
    WithLoadPre,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let reach = match (pass.options.flag("memdep"), pass.options.flag("load-pre")) {
        (Some(false), _) => LoadReach::Nowhere,
        (_, Some(false)) => LoadReach::ThroughJoins,
        _ => LoadReach::WithLoadPre,
    };
    number(pass, reach)
}

pub fn run_early(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    number(pass, if pass.options.flag("memssa") == Some(true) { LoadReach::ThroughJoins } else { LoadReach::UpToJoins })
}

/// An operation and its operands. A phi's block is among them.
type Key = (Op, Type, SmallVec<[Value; 3]>);

struct Gvn<'a> {
    context: &'a Context,
    global: Global,
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    aliases: &'a AliasAnalysis,
    ssa: SsaUpdater<'a>,
    replacements: Replacements,
    /// The latest instruction with each key. One that does not dominate the walk never will again.
    computed: FxHashMap<Key, Inst>,
    /// What each block does to memory, as far as the walk has got in it.
    history: History,
    /// For each join, the phis that were made to hold what some location does there.
    memory_phis: SideTable<Block, Vec<(Inst, Location)>>,
    seen: Seen,
    reach: LoadReach,
    /// Whether this is a coroutine, which any thread may resume.
    may_change_thread: bool,
    removed: usize,
}

fn number(pass: &mut PassContext<'_>, reach: LoadReach) -> PreservedAnalyses {
    let context = pass.context;
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let tree = pass.analysis::<DominatorTree>();
    let aliases = pass.analysis::<AliasAnalysis>();
    let entry = pass.body.entry();
    // Enough room in the tables for most functions. Many ids are those of removed instructions.
    let expected = pass.body.inst_id_count() / 4;
    let mut gvn = Gvn {
        context,
        global: pass.global,
        may_change_thread: pass.has_attribute(AttributeKind::PresplitCoroutine),
        ssa: SsaUpdater::new(context, &pass.analyses, pass.body),
        body: pass.body,
        cfg: &cfg,
        dominators: &dominators,
        aliases: &aliases,
        replacements: Replacements::default(),
        computed: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher),
        history: History::new(cfg.block_id_count(), expected),
        memory_phis: SideTable::default(),
        seen: Seen::with_capacity(expected / 2),
        reach,
        removed: 0,
    };
    for visit in tree.walk(entry) {
        if let Visit::Enter(block) = visit {
            gvn.block(block);
        }
    }
    let Gvn { body, ssa, mut replacements, removed, .. } = gvn;
    if removed > 0 {
        ssa.finish(body, &mut replacements);
        replacements.apply(body);
    }
    pass.counters.add("instructions removed", removed);
    PreservedAnalyses::only::<Cfg>().if_changed(removed > 0)
}

impl Gvn<'_> {
    fn function(&self) -> FunctionRef<'_> {
        FunctionRef { context: self.context, global: self.global, body: self.body }
    }

    fn block(&mut self, block: Block) {
        self.history.begin(block);
        let mut next = self.body.first_inst(block);
        while let Some(inst) = next {
            next = self.body.next_inst(inst);
            self.replacements.apply_to(self.body, inst);
            if let Some(key) = self.key(inst) {
                match self.with_equal_operands(&key) {
                    Some(value) => self.replace(inst, Some(value)),
                    None => self.look_up(inst, key),
                }
            } else if self.reach != LoadReach::Nowhere
                && let Some(memory_op) = self.aliases.memory_op(self.function(), inst)
            {
                self.access(inst, memory_op);
            }
        }
    }

    fn replace(&mut self, inst: Inst, value: Option<Value>) {
        if let Some(value) = value {
            self.replacements.insert(inst, value);
        }
        self.body.remove_inst(inst);
        self.removed += 1;
    }

    fn key(&self, inst: Inst) -> Option<Key> {
        let data = &self.body[inst];
        if self.body.operands(inst).len() > MAX_OPERANDS {
            return None;
        }
        let mut operands: SmallVec<[Value; 3]> = self.body.operands(inst).into();
        let mut op = data.op;
        // Only the function's own values have an order that is the same in every run.
        let is_swapped = match operands[..] {
            [left, right] if left.as_constant().or(right.as_constant()).is_none() => {
                local_rank(left) > local_rank(right)
            }
            _ => false,
        };
        match op {
            Op::Binary(kind) if kind.is_commutative() && is_swapped => operands.swap(0, 1),
            Op::ICmp(predicate) if is_swapped => {
                operands.swap(0, 1);
                op = Op::ICmp(predicate.swapped());
            }
            Op::Phi => operands.push(self.body.block_of(inst).into()),
            // Calls that differ only in their attributes must share a key, so the call site is left out of it.
            Op::Call(_, TailKind::None | TailKind::Tail) if self.is_pure_call(inst) => op = Op::Unreachable,
            _ if effects::is_arithmetic(op) => {}
            _ => return None,
        }
        Some((op, data.ty, operands))
    }

    /// The result of an operation whose two operands have turned out to be one value.
    fn with_equal_operands(&self, (op, ty, operands): &Key) -> Option<Value> {
        match (*op, &operands[..]) {
            (_, [left, right]) if left != right => None,
            (Op::Binary(BinaryOp::And | BinaryOp::Or), &[value, _]) => Some(value),
            (Op::Binary(BinaryOp::Xor | BinaryOp::Sub), _) => Some(self.context.int(*ty, 0).into()),
            (Op::ICmp(predicate), _) => {
                use IntPredicate::*;
                Some(self.context.int(*ty, matches!(predicate, Eq | Uge | Ule | Sge | Sle).into()).into())
            }
            _ => None,
        }
    }

    /// Whether one call can stand for another with the same operands.
    fn is_pure_call(&self, inst: Inst) -> bool {
        let context = self.context;
        let Some(call) = self.body.as_call(context, inst) else { return false };
        if !call.site.bundles.is_empty() || matches!(self.body[inst].ty, Type::VOID | Type::TOKEN) {
            return false;
        }
        let pinning = [AttributeKind::Convergent, AttributeKind::NoMerge, AttributeKind::StrictFp];
        if pinning.into_iter().any(|kind| call.has(context, kind)) {
            return false; // it matters where the call runs
        }
        if self.may_change_thread && effects::may_depend_on_thread(context, &call) {
            return false;
        }
        effects::call_memory(context, &call) == MemoryEffects::NONE
            && effects::always_continues(context, self.body, inst)
    }

    fn look_up(&mut self, inst: Inst, key: Key) {
        let (body, earlier) = (&*self.body, self.computed.entry(key).or_insert(inst));
        let is_call = matches!(body.op(inst), Op::Call(..));
        let is_available = *earlier != inst
            && self.dominators.dominates(body.block_of(*earlier), body.block_of(inst))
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
