//! The inequalities that branches and assumptions establish, indexed by their values.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::known_bits::low_mask;
use crate::analysis::{Cfg, Dominators, FunctionRef, logical_parts};
use crate::utility::edges;

/// How deeply a condition, or one side of it, is taken apart.
const MAX_DEPTH: u32 = 3;

/// An unsigned integer of up to 64 bits that is no constant, or zero.
pub(super) type Variable = Option<Value>;

/// `lesser + gap <= greater`, in unlimited precision.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Inequality {
    pub lesser: Variable,
    pub gap: i128,
    pub greater: Variable,
}

impl Inequality {
    /// Moves constants into the gap. `None` if a side is a constant but no number.
    pub fn new(context: &Context, lesser: Variable, gap: i128, greater: Variable) -> Option<Self> {
        let split = |side: Variable| match side {
            Some(value) if value.as_constant().is_some() => Some((None, i128::from(context.as_u64(value)?))),
            _ => Some((side, 0)),
        };
        let ((lesser, added), (greater, subtracted)) = (split(lesser)?, split(greater)?);
        Some(Self { lesser, gap: gap + added - subtracted, greater })
    }
}

/// What a condition says.
#[derive(Clone, Copy)]
pub(super) enum Fact {
    Holds(Inequality),
    /// It holds provided that adding this much to its lesser side does not wrap.
    HoldsWithRoom(Inequality, i128),
    Unequal(Value, Value),
}

impl Fact {
    /// The values under which it is looked up.
    fn keys(self) -> [Variable; 2] {
        match self {
            Self::Holds(inequality) => [inequality.lesser, inequality.greater],
            Self::HoldsWithRoom(inequality, _) => [inequality.lesser, None],
            Self::Unequal(first, second) => [Some(first), Some(second)],
        }
    }
}

pub(super) type Found = SmallVec<[Fact; 4]>;

/// A fact that holds at the end of each block that `scope` dominates.
struct Scoped {
    fact: Fact,
    scope: Block,
    /// The nearest earlier one of its list that holds wherever it does.
    outer: Option<u32>,
}

pub(super) struct Inequalities<'a> {
    dominators: &'a Dominators,
    /// Each list is in the preorder of its scopes.
    lists: FxHashMap<Value, SmallVec<[Scoped; 2]>>,
}

impl<'a> Inequalities<'a> {
    pub fn new(function: FunctionRef<'_>, cfg: &Cfg, dominators: &'a Dominators) -> Self {
        let mut all = Self { dominators, lists: FxHashMap::default() };
        let mut blocks = cfg.reverse_postorder().to_vec();
        blocks.sort_unstable_by_key(|&block| dominators.preorder_number(block));
        for block in blocks {
            let mut reader = Reader { function, found: Found::new() };
            if let &[from] = cfg.predecessors(block) {
                reader.edge(from, block);
            }
            for inst in function.body.insts(block).filter(|&inst| function.intrinsic(inst) == Some(Intrinsic::Assume)) {
                reader.condition(function.body.operands(inst)[1], true, MAX_DEPTH);
            }
            for fact in reader.found {
                fact.keys().into_iter().flatten().for_each(|key| all.add(key, fact, block));
            }
        }
        all
    }

    fn add(&mut self, key: Value, fact: Fact, scope: Block) {
        let list = self.lists.entry(key).or_default();
        let outer = innermost(self.dominators, list, scope);
        list.push(Scoped { fact, scope, outer });
    }

    /// The facts about a value at the end of `block`, the latest first.
    pub fn about(&self, value: Value, block: Block) -> impl Iterator<Item = Fact> {
        let list = self.lists.get(&value).map_or(&[][..], |list| list);
        let indices =
            std::iter::successors(innermost(self.dominators, list, block), |&index| list[index as usize].outer);
        indices.map(|index| list[index as usize].fact)
    }
}

/// The last of a list that holds in `block`.
fn innermost(dominators: &Dominators, list: &[Scoped], block: Block) -> Option<u32> {
    /// How many that do not hold are passed over.
    const MAX_SKIPPED: usize = 64;
    let end = list.partition_point(|it| dominators.preorder_number(it.scope) <= dominators.preorder_number(block));
    let chain = std::iter::successors((end as u32).checked_sub(1), |&index| list[index as usize].outer);
    chain.take(MAX_SKIPPED).find(|&index| dominators.dominates(list[index as usize].scope, block))
}

/// The facts that one edge adds.
pub(super) fn on_edge(function: FunctionRef<'_>, from: Block, to: Block) -> Found {
    let mut reader = Reader { function, found: Found::new() };
    reader.edge(from, to);
    reader.found
}

/// A value as another plus a constant, and whether the sum cannot wrap.
pub(super) fn as_sum(function: FunctionRef<'_>, inst: Inst) -> Option<(Value, i128, bool)> {
    let (context, data) = (function.context, &function.body[inst]);
    let (Op::Binary(op), &[base, addend]) = (data.op, function.body.operands(inst)) else { return None };
    match op {
        BinaryOp::Add | BinaryOp::Or if data.flags.intersects(Flags::NUW | Flags::DISJOINT) => {
            Some((base, context.as_u64(addend)?.into(), true))
        }
        BinaryOp::Add => Some((base, context.as_i64(addend)?.into(), false)),
        _ => None,
    }
}

pub(super) fn width_of(function: FunctionRef<'_>, value: Value) -> Option<u32> {
    function.type_of(value).int_width().filter(|width| (2..=64).contains(width))
}

struct Reader<'a> {
    function: FunctionRef<'a>,
    found: Found,
}

impl Reader<'_> {
    fn edge(&mut self, from: Block, to: Block) {
        let (body, last) = (self.function.body, edges::terminator(self.function.body, from));
        match (body.op(last), body.operands(last)) {
            (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
                self.condition(condition, if_true == to.into(), MAX_DEPTH);
            }
            (Op::Switch, &[value, default, ..]) if default == to.into() => {
                if let Some((zero, _)) =
                    body.cases(last).find(|case| self.function.context.is_zero(case.0) && case.1 != to)
                {
                    self.comparison(IntPredicate::Ne, value, zero);
                }
            }
            _ => {}
        }
    }

    fn condition(&mut self, condition: Value, holds: bool, depth: u32) {
        let (body, Some(inst)) = (self.function.body, condition.as_inst()) else { return };
        if let (Op::ICmp(predicate), &[left, right]) = (body.op(inst), body.operands(inst)) {
            self.comparison(if holds { predicate } else { predicate.negated() }, left, right);
        } else if let Some((is_and, parts)) = logical_parts(body, inst)
            && is_and == holds
            && depth > 0
        {
            parts.into_iter().for_each(|part| self.condition(part, holds, depth - 1));
        }
    }

    fn comparison(&mut self, predicate: IntPredicate, left: Value, right: Value) {
        let (context, Some(width)) = (self.function.context, width_of(self.function, left)) else { return };
        let (first, second) = (Some(left), Some(right));
        match predicate {
            IntPredicate::Ult => self.add(first, 1, second, MAX_DEPTH),
            IntPredicate::Ule => self.add(first, 0, second, MAX_DEPTH),
            IntPredicate::Ugt => self.add(second, 1, first, MAX_DEPTH),
            IntPredicate::Uge => self.add(second, 0, first, MAX_DEPTH),
            IntPredicate::Eq => {
                self.add(first, 0, second, MAX_DEPTH);
                self.add(second, 0, first, MAX_DEPTH);
            }
            IntPredicate::Ne if context.is_zero(right) => self.add(None, 1, first, MAX_DEPTH),
            IntPredicate::Ne if right.as_constant().is_none() => self.found.push(Fact::Unequal(left, right)),
            IntPredicate::Sgt if context.as_i64(right) == Some(-1) => {
                self.add(first, -i128::from(low_mask(width - 1)), None, MAX_DEPTH);
            }
            _ => {}
        }
    }

    /// Adds an inequality, and those that follow from it for the operands of its sides.
    fn add(&mut self, lesser: Variable, gap: i128, greater: Variable, depth: u32) {
        let (function, body) = (self.function, self.function.body);
        let Some(inequality) = Inequality::new(function.context, lesser, gap, greater) else { return };
        self.found.push(Fact::Holds(inequality));
        let (Inequality { lesser, gap, greater }, Some(depth)) = (inequality, depth.checked_sub(1)) else { return };
        if let Some((base, addend, is_exact)) = lesser.and_then(Value::as_inst).and_then(|it| as_sum(function, it)) {
            // A subtraction that wraps only gives more.
            if is_exact || addend < 0 {
                self.add(Some(base), gap + addend, greater, depth);
            } else if base.as_constant().is_none() {
                self.found
                    .push(Fact::HoldsWithRoom(Inequality { lesser: Some(base), gap: gap + addend, greater }, addend));
            }
        }
        let Some(inst) = greater.and_then(Value::as_inst) else { return };
        match (body.op(inst), body.operands(inst)) {
            (Op::Binary(BinaryOp::Sub), &[whole, part])
                if body[inst].flags.contains(Flags::NUW) && lesser.is_none() =>
            {
                self.add(Some(part), gap, Some(whole), depth);
            }
            (Op::Call(..), &[_, first, second]) if function.intrinsic(inst) == Some(Intrinsic::Umin) => {
                [first, second].into_iter().for_each(|operand| self.add(lesser, gap, Some(operand), depth));
            }
            _ => {}
        }
    }
}
