//! `reassociate`: puts the operands of each tree of one associative and commutative operation in a fixed order, so that
//! `gvn` finds equal trees and `licm` finds their invariant parts. It also folds the constants of a tree, and cancels
//! its repeated operands.
//!
//! The order is by rank, as in Briggs and Cooper's "Effective Partial Redundancy Elimination" (1994): what can be
//! computed earlier comes first. Unlike theirs, it does not distribute products over sums.
//!
//! Needs the control-flow graph and the def-use chains. Preserves the control-flow graph.

use bezoar_ir::{BinaryOp, Body, Builder, Constant, Context, Flags, Inst, Op, Replacements, SideTable, Type, Value};
use bezoar_semantics::fold;

use crate::analysis::{Cfg, PreservedAnalyses, Uses, effects};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (cfg, is_interior) = (pass.analysis::<Cfg>(), interior_nodes(pass.body, &pass.analysis::<Uses>()));
    let (context, body) = (pass.context, &mut *pass.body);
    let mut ranks = Ranks::default();
    let mut replacements = Replacements::default();
    let mut count = 0;
    for &block in cfg.reverse_postorder() {
        for inst in body.insts(block).collect::<Vec<_>>() {
            replacements.apply_to(body, inst);
            ranks.add(body, inst);
            let Some(tree) = Tree::rooted_at(body, inst, &is_interior) else { continue };
            let terms = tree.normal_terms(context, &ranks);
            if tree.is_chain && terms == tree.terms {
                continue;
            }
            let result = tree.rebuild(&mut Builder::before(context, body, inst), &terms, &mut ranks);
            replacements.insert(inst, result);
            tree.nodes.iter().for_each(|&node| body.remove_inst(node));
            count += 1;
        }
    }
    replacements.apply(body);
    pass.counters.add("trees reassociated", count);
    PreservedAnalyses::only::<Cfg>().if_changed(count > 0)
}

/// The operation of the trees that `inst` may be a node of.
pub(super) fn operation(body: &Body, inst: Inst) -> Option<BinaryOp> {
    match body.op(inst) {
        Op::Binary(BinaryOp::Sub) => Some(BinaryOp::Add),
        Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FMul)) => {
            body[inst].flags.contains(Flags::REASSOC | Flags::NSZ).then_some(op)
        }
        Op::Binary(op) if op.is_commutative() => Some(op),
        _ => None,
    }
}

/// The nodes whose only use is their parent. A tree stays within one block, so that no work moves into a loop.
fn interior_nodes(body: &Body, uses: &Uses) -> SideTable<Inst, bool> {
    let mut is_interior = SideTable::default();
    for inst in body.all_insts() {
        let mut users = uses.of(inst).map(|found| found.user);
        if let (Some(op), Some(parent), None) = (operation(body, inst), users.next(), users.next()) {
            is_interior[inst] = operation(body, parent) == Some(op) && body.block_of(parent) == body.block_of(inst);
        }
    }
    is_interior
}

/// Values of the same level are in the order of their definitions, so no two have the same rank.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The number of the last instruction that the value depends on and that cannot move.
    level: u32,
    number: u32,
}

#[derive(Default)]
struct Ranks {
    of_insts: SideTable<Inst, Rank>,
    count: u32,
}

impl Ranks {
    fn add(&mut self, body: &Body, inst: Inst) {
        self.count += 1;
        let inputs = body.operands(inst).iter().filter_map(|operand| operand.as_inst());
        let level = if effects::is_arithmetic(body.op(inst)) {
            inputs.map(|input| self.of_insts[input].level).max().unwrap_or(0).max(1)
        } else {
            self.count + 1
        };
        self.of_insts[inst] = Rank { level, number: self.count };
    }

    /// Parameters are at level 0.
    fn of(&self, value: Value) -> Rank {
        match value.as_inst() {
            Some(inst) => self.of_insts[inst],
            None => Rank { level: 0, number: value.as_parameter().unwrap_or_default() },
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Term {
    value: Value,
    /// How often an integer sum adds the value, or if negative subtracts it. In other trees it is 1.
    times: i64,
}

struct Tree {
    op: BinaryOp,
    ty: Type,
    /// What the new nodes may still promise.
    flags: Flags,
    nodes: Vec<Inst>,
    /// The leaves, from left to right.
    terms: Vec<Term>,
    /// Whether every right operand is a leaf, as in the trees that this pass builds.
    is_chain: bool,
}

impl Tree {
    /// `None` unless `root` is the root of a tree of several nodes.
    fn rooted_at(body: &Body, root: Inst, is_interior: &SideTable<Inst, bool>) -> Option<Self> {
        if is_interior[root] {
            return None;
        }
        // The new intermediate results may overflow where the old ones did not.
        let flags = Flags::FAST - Flags::NNAN - Flags::NINF;
        let (op, ty) = (operation(body, root)?, body[root].ty);
        let mut tree = Self { op, ty, flags, nodes: Vec::new(), terms: Vec::new(), is_chain: true };
        let as_node = |value: Value| value.as_inst().filter(|&inst| inst == root || is_interior[inst]);
        let mut pending = vec![Term { value: root.into(), times: 1 }];
        while let Some(term @ Term { value, times }) = pending.pop() {
            let Some(node) = as_node(value) else {
                tree.terms.push(term);
                continue;
            };
            let [left, right] = body.first_operands(node);
            let sign = if body.op(node) == Op::Binary(BinaryOp::Sub) { -1 } else { 1 };
            pending.extend([Term { value: right, times: sign * times }, Term { value: left, times }]);
            tree.nodes.push(node);
            tree.flags &= body[node].flags;
            tree.is_chain &= as_node(right).is_none();
        }
        (tree.nodes.len() > 1).then_some(tree)
    }

    /// The variables by rank and then the constants, but beginning with a term that is not subtracted.
    fn normal_terms(&self, context: &Context, ranks: &Ranks) -> Vec<Term> {
        let (constants, mut variables): (Vec<Term>, Vec<Term>) =
            self.terms.iter().partition(|term| term.value.as_constant().is_some());
        variables.sort_by_key(|term| ranks.of(term.value));
        let mut terms = Vec::new();
        for repeats in variables.chunk_by(|first, second| first.value == second.value) {
            match self.op {
                BinaryOp::Add => terms.push(Term { times: repeats.iter().map(|term| term.times).sum(), ..repeats[0] }),
                BinaryOp::And | BinaryOp::Or => terms.push(repeats[0]),
                BinaryOp::Xor => terms.extend(&repeats[..repeats.len() % 2]),
                _ => terms.extend(repeats),
            }
        }
        terms.retain(|term| term.times != 0);
        terms.extend(self.fold_constants(context, constants));
        match terms.iter().position(|term| term.times > 0) {
            Some(first) => terms[..=first].rotate_right(1),
            None => terms.insert(0, Term { value: context.int(self.ty, 0).into(), times: 1 }),
        }
        terms
    }

    /// Leaves the constants as they are if one cannot be folded.
    fn fold_constants(&self, context: &Context, constants: Vec<Term>) -> Vec<Term> {
        let combine = |total: Constant, term: &Term| {
            let op = if term.times < 0 { BinaryOp::Sub } else { self.op };
            fold::operation(context, Op::Binary(op), Flags::empty(), self.ty, &[total, term.value.as_constant()?])
        };
        let total = match &constants[..] {
            all @ [_, _, ..] if self.op == BinaryOp::Add => all.iter().try_fold(context.int(self.ty, 0), combine),
            [first, rest @ ..] if !rest.is_empty() => {
                first.value.as_constant().and_then(|first| rest.iter().try_fold(first, combine))
            }
            _ => None,
        };
        total.map_or(constants, |total| vec![Term { value: total.into(), times: 1 }])
    }

    fn rebuild(&self, builder: &mut Builder<'_>, terms: &[Term], ranks: &mut Ranks) -> Value {
        let context = builder.context;
        let mut node = |op, operands: [Value; 2]| {
            let inst = builder.inst(Op::Binary(op), self.ty, &operands);
            builder.body[inst].flags = self.flags;
            ranks.add(builder.body, inst);
            Value::from(inst)
        };
        let mut total = None;
        for &Term { mut value, times } in terms {
            if times.abs() > 1 {
                value = node(BinaryOp::Mul, [value, context.int(self.ty, times.abs()).into()]);
            }
            let op = if times < 0 { BinaryOp::Sub } else { self.op };
            total = Some(total.map_or(value, |left| node(op, [left, value])));
        }
        total.expect("a tree keeps at least one term")
    }
}
