//! Expressions, each interned once, and what can be read off them without a search.

use bezoar_ir::{BinaryOp, Block, CastOp, Flags, Id, IntPredicate, Intrinsic, Table, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ScalarEvolution;
use crate::analysis::Loop;
use crate::analysis::known_bits::{KnownBits, low_mask, sign_extend};

bezoar_ir::id! {
    /// Expressions are canonical as far as that is cheap: most that are equal have the same id.
    pub struct Expr;
}

pub type Operands = SmallVec<[Expr; 4]>;

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub const BOTH: [Self; 2] = [Self::Unsigned, Self::Signed];

    pub fn of(predicate: IntPredicate) -> Self {
        if predicate.is_signed() { Self::Signed } else { Self::Unsigned }
    }

    pub fn other(self) -> Self {
        self.pick(Self::Signed, Self::Unsigned)
    }

    pub fn pick<T>(self, if_unsigned: T, if_signed: T) -> T {
        if self == Self::Unsigned { if_unsigned } else { if_signed }
    }

    /// The flag that rules out wrapping.
    pub fn flag(self) -> Flags {
        self.pick(Flags::NUW, Flags::NSW)
    }

    /// `<`, or `<=`.
    pub fn less(self, is_strict: bool) -> IntPredicate {
        use IntPredicate::*;
        if is_strict { self.pick(Ult, Slt) } else { self.pick(Ule, Sle) }
    }

    /// The least and the greatest number that is possible.
    pub fn bounds(self, known: &KnownBits) -> (i128, i128) {
        self.pick((known.umin.into(), known.umax.into()), (known.smin.into(), known.smax.into()))
    }

    /// The least and the greatest number of a width.
    pub fn limits(self, width: u32) -> (i128, i128) {
        self.bounds(&KnownBits::unknown(width))
    }
}

/// Each variant's comment lists the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Sign-extended from its width.
    Constant(i64),
    /// A value that is not taken apart.
    Unknown(Value),
    /// `[unknown pointer]`, as an integer.
    Address,
    /// `[addend, addend+]`, with a constant first. At most one is a pointer, and none is a sum.
    Sum,
    /// `[factor, factor+]`, with a constant first.
    Product,
    /// `[dividend, divisor]`, unsigned. A divisor of zero counts as one.
    Quotient,
    /// `[value]`
    Truncate,
    /// `[value]`
    Extend(Sign),
    /// `[first, second]`
    Min(Sign),
    /// `[first, second]`
    Max(Sign),
    /// `[first, second]`: the unsigned minimum, in which the second may be poison if the first is zero.
    SequentialMin,
    /// `[start, step]`, written `{start,+,step}`. The start is invariant in the loop. So is the step, or else it is a
    /// recurrence of the same loop.
    Recurrence(Loop),
}

/// `start + step * iteration`, both invariant in the loop. A pointer's step is in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Affine {
    pub start: Expr,
    pub step: Expr,
}

/// Both sides have the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub predicate: IntPredicate,
    pub left: Expr,
    pub right: Expr,
}

impl Comparison {
    pub fn new(left: Expr, predicate: IntPredicate, right: Expr) -> Self {
        Self { predicate, left, right }
    }

    pub fn negated(self) -> Self {
        Self { predicate: self.predicate.negated(), ..self }
    }
}

/// From where on an expression can be computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Everywhere,
    /// The block comes after its number in the dominator tree's preorder, so that the deeper scope is the greater.
    From(u32, Block),
    Nowhere,
}

/// A set of unknowns and loops, which may claim to hold more than it does.
pub(super) type Subjects = u64;

pub(super) fn subject_of_value(value: Value) -> Subjects {
    // The ids of constants depend on timing, so they all share a bit.
    let index = value.as_inst().map(|inst| inst.index() + 8).or(value.as_parameter().map(|index| index as usize + 1));
    1 << (index.unwrap_or(0) % 56)
}

pub(super) fn subject_of_loop(id: Loop) -> Subjects {
    1 << (56 + id.index() % 8)
}

struct Node {
    kind: Kind,
    ty: Type,
    operands: Operands,
    known: KnownBits,
    scope: Scope,
    subjects: Subjects,
    loop_: Option<Loop>,
    /// The number of nodes, if none were shared.
    size: u32,
}

#[derive(Default)]
pub(super) struct Nodes {
    all: Table<Expr, Node>,
    leaves: FxHashMap<(Kind, Type), Expr>,
    others: FxHashMap<(Kind, Type, Operands), Expr>,
}

/// Taking expressions apart.
impl ScalarEvolution<'_> {
    pub fn kind(&self, expr: Expr) -> Kind {
        self.nodes.borrow().all[expr].kind
    }

    pub fn type_of(&self, expr: Expr) -> Type {
        self.nodes.borrow().all[expr].ty
    }

    pub fn width(&self, expr: Expr) -> u32 {
        self.nodes.borrow().all[expr].known.width
    }

    /// The expression's own type, or for a pointer that of its offsets.
    pub fn int_type(&self, expr: Expr) -> Type {
        Type::int(self.width(expr))
    }

    pub fn operands(&self, expr: Expr) -> Operands {
        Operands::from_slice(&self.nodes.borrow().all[expr].operands)
    }

    /// The first `N` operands, for taking apart an expression that has that many.
    pub fn first_operands<const N: usize>(&self, expr: Expr) -> [Expr; N] {
        *self.nodes.borrow().all[expr].operands.first_chunk().expect("the expression has that many operands")
    }

    /// The bits and bounds that hold everywhere. [`Self::range`] also knows of trip counts and conditions.
    pub fn known_bits(&self, expr: Expr) -> KnownBits {
        self.nodes.borrow().all[expr].known
    }

    /// The signed value of a constant.
    pub fn as_constant(&self, expr: Expr) -> Option<i64> {
        if let Kind::Constant(value) = self.kind(expr) { Some(value) } else { None }
    }

    /// The unsigned value of a constant.
    pub fn as_unsigned(&self, expr: Expr) -> Option<u64> {
        Some(self.as_constant(expr)? as u64 & low_mask(self.width(expr)))
    }

    /// Whether an expression can be computed before the loop. The recurrence of a loop that is over by then cannot.
    pub fn is_invariant(&self, expr: Expr, id: Loop) -> bool {
        let (Node { scope, loop_, .. }, header) = (&self.nodes.borrow().all[expr], self.header(id));
        match *scope {
            Scope::Everywhere => true,
            Scope::From(_, block) => {
                block != header
                    && self.dominators.dominates(block, header)
                    && loop_.is_none_or(|outer| self.loops.contains(outer, header))
            }
            Scope::Nowhere => false,
        }
    }

    /// An expression that is invariant has the step zero.
    pub fn affine(&self, expr: Expr, id: Loop) -> Option<Affine> {
        if self.kind(expr) == Kind::Recurrence(id) {
            let [start, step] = self.first_operands(expr);
            return self.is_invariant(step, id).then_some(Affine { start, step });
        }
        self.is_invariant(expr, id).then(|| Affine { start: expr, step: self.constant_like(expr, 0) })
    }

    /// What each iteration adds, if that is a constant.
    pub fn constant_step(&self, expr: Expr, id: Loop) -> Option<i64> {
        self.as_constant(self.affine(expr, id)?.step)
    }

    /// The pointer that an expression is an offset from. `None` for an integer.
    pub fn pointer_base(&self, expr: Expr) -> Option<Value> {
        match self.kind(expr) {
            _ if !self.type_of(expr).is_pointer() => None,
            Kind::Unknown(base) => Some(base),
            _ => self.operands(expr).into_iter().find_map(|operand| self.pointer_base(operand)),
        }
    }

    /// Whether `test` is true of the expression or of any part of it.
    pub fn any_part(&self, expr: Expr, test: &impl Fn(Expr) -> bool) -> bool {
        test(expr) || self.operands(expr).into_iter().any(|operand| self.any_part(operand, test))
    }

    /// How many loops there are around the first place at which an expression can be computed.
    pub fn loop_depth(&self, expr: Expr) -> u32 {
        match self.scope(expr) {
            Scope::Everywhere => 0,
            Scope::From(_, block) => self.loops.depth(block),
            Scope::Nowhere => u32::MAX,
        }
    }

    pub(super) fn scope(&self, expr: Expr) -> Scope {
        self.nodes.borrow().all[expr].scope
    }

    pub(super) fn subjects(&self, expr: Expr) -> Subjects {
        self.nodes.borrow().all[expr].subjects
    }

    /// The innermost loop of which an expression holds a recurrence.
    pub fn innermost_loop(&self, expr: Expr) -> Option<Loop> {
        self.nodes.borrow().all[expr].loop_
    }

    pub(super) fn size(&self, expr: Expr) -> u32 {
        self.nodes.borrow().all[expr].size
    }
}

/// Interning.
impl ScalarEvolution<'_> {
    /// `value`, truncated to an integer type.
    pub fn constant(&self, ty: Type, value: i64) -> Expr {
        let width = ty.int_width().expect("a constant is an integer");
        let kind = Kind::Constant(sign_extend(value as u64, width));
        self.leaf(kind, ty, || (KnownBits::constant(width, value as u64), Scope::Everywhere, 0))
    }

    /// A constant as wide as `like`.
    pub fn constant_like(&self, like: Expr, value: i64) -> Expr {
        self.constant(self.int_type(like), value)
    }

    pub(super) fn scope_of(&self, block: Block) -> Scope {
        Scope::From(self.dominators.preorder_number(block), block)
    }

    pub(super) fn leaf(&self, kind: Kind, ty: Type, describe: impl FnOnce() -> (KnownBits, Scope, Subjects)) -> Expr {
        if let Some(&expr) = self.nodes.borrow().leaves.get(&(kind, ty)) {
            return expr;
        }
        let (known, scope, subjects) = describe();
        let mut nodes = self.nodes.borrow_mut();
        let expr =
            nodes.all.push(Node { kind, ty, operands: Operands::new(), known, scope, subjects, loop_: None, size: 1 });
        nodes.leaves.insert((kind, ty), expr);
        expr
    }

    /// Makes exactly this node, which must be canonical already.
    pub(super) fn intern(&self, kind: Kind, ty: Type, operands: &[Expr]) -> Expr {
        let key = (kind, ty, Operands::from_slice(operands));
        if let Some(&expr) = self.nodes.borrow().others.get(&key) {
            return expr;
        }
        let known = self.transfer(kind, ty, operands);
        let mut node = Node {
            kind,
            ty,
            operands: key.2.clone(),
            known,
            scope: Scope::Everywhere,
            subjects: 0,
            loop_: None,
            size: 1,
        };
        if let Kind::Recurrence(id) = kind {
            (node.scope, node.subjects, node.loop_) = (self.scope_of(self.header(id)), subject_of_loop(id), Some(id));
        }
        let mut nodes = self.nodes.borrow_mut();
        for part in operands.iter().map(|&operand| &nodes.all[operand]) {
            node.scope = node.scope.max(part.scope);
            node.subjects |= part.subjects;
            node.loop_ = node.loop_.into_iter().chain(part.loop_).min();
            node.size = node.size.saturating_add(part.size);
        }
        let expr = nodes.all.push(node);
        nodes.others.insert(key, expr);
        expr
    }

    fn transfer(&self, kind: Kind, ty: Type, operands: &[Expr]) -> KnownBits {
        let (first, last) = (self.known_bits(operands[0]), self.known_bits(operands[operands.len() - 1]));
        let fold = |op| {
            let rest = operands[1..].iter().map(|&operand| self.known_bits(operand));
            rest.fold(first, |all, next| KnownBits::binary(op, Flags::empty(), &all, &next))
        };
        let cast = |op| first.cast(op, Flags::empty(), ty.int_width().unwrap_or(first.width));
        match kind {
            Kind::Constant(_) | Kind::Unknown(_) | Kind::Address => first,
            Kind::Sum => fold(BinaryOp::Add),
            Kind::Product => fold(BinaryOp::Mul),
            Kind::Quotient => fold(BinaryOp::UDiv),
            Kind::Truncate => cast(CastOp::Trunc),
            Kind::Extend(sign) => cast(sign.pick(CastOp::ZExt, CastOp::SExt)),
            Kind::Min(sign) => KnownBits::intrinsic(sign.pick(Intrinsic::Umin, Intrinsic::Smin), &first, &last),
            Kind::Max(sign) => KnownBits::intrinsic(sign.pick(Intrinsic::Umax, Intrinsic::Smax), &first, &last),
            Kind::SequentialMin => KnownBits::intrinsic(Intrinsic::Umin, &first, &last),
            Kind::Recurrence(_) => {
                let (untouched, unknown) = (low_mask(last.zeros.trailing_ones()), KnownBits::unknown(first.width));
                unknown.intersection(&KnownBits {
                    zeros: first.zeros & untouched,
                    ones: first.ones & untouched,
                    ..unknown
                })
            }
        }
    }
}
