//! Evaluates a block's condition for one way into the block, by translating its phis.

use bezoar_ir::*;
use bezoar_semantics::fold;

use crate::analysis::FunctionRef;
use crate::analysis::known_bits::{Facts, KnownBits};
use crate::utility::edges;

/// How far into a condition's operands its value is followed.
const MAX_DEPTH: u32 = 5;
/// How many of a block's phis are searched for a `select`.
const MAX_PHIS: usize = 8;

/// Whether any edge into `block` could know a value that the block does not.
pub(super) fn may_vary(body: &Body, block: Block, value: Value) -> bool {
    fn search(body: &Body, block: Block, value: Value, depth: u32) -> bool {
        let Some(inst) = value.as_inst().filter(|&inst| body.parent(inst) == Some(block)) else {
            return value.as_constant().is_none();
        };
        let varies = |&operand: &Value| depth > 0 && search(body, block, operand, depth - 1);
        let operands = body.operands(inst);
        match body.op(inst) {
            Op::Phi => true,
            Op::ICmp(_) => operands.iter().all(|operand| operand.as_constant().is_some() || varies(operand)),
            Op::Binary(_) | Op::Cast(_) | Op::Select | Op::Freeze => operands.iter().any(varies),
            _ => false,
        }
    }
    search(body, block, value, MAX_DEPTH)
}

/// An edge, perhaps after another.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub function: FunctionRef<'a>,
    /// As they are on the first edge.
    facts: &'a Facts,
    pub from: Block,
    pub block: Block,
    earlier: Option<&'a Path<'a>>,
    /// A `select` before the path, and the arm that it is supposed to pick.
    supposed: Option<(Value, Value)>,
}

/// Where a value comes from.
enum Origin<'a> {
    BeforePath(Value),
    /// An instruction in the last block of this path.
    Computed(&'a Path<'a>, Inst),
}

impl<'a> Path<'a> {
    pub fn new(function: FunctionRef<'a>, facts: &'a Facts, from: Block, block: Block) -> Self {
        Self { function, facts, from, block, earlier: None, supposed: None }
    }

    /// The path that goes on to `next`.
    pub fn then(&'a self, next: Block) -> Self {
        Self { from: self.block, block: next, earlier: Some(self), ..*self }
    }

    pub fn known_successor(&self) -> Option<usize> {
        let (body, last) = (self.function.body, edges::terminator(self.function.body, self.block));
        let bits = self.known(body.operands(last)[0], MAX_DEPTH)?.as_constant()?;
        Some(match body.op(last) {
            Op::CondBr => usize::from(bits == 0),
            _ => body
                .cases(last)
                .position(|(case, _)| self.function.context.as_u64(case) == Some(bits))
                .map_or(0, |index| index + 1),
        })
    }

    /// Whether the predecessor passes on a comparison as the condition, or a `select` of which one arm decides it.
    pub fn simplifies_condition(&self) -> bool {
        let body = self.function.body;
        let condition = body.operands(edges::terminator(body, self.block))[0];
        body.phis(self.block).take(MAX_PHIS).any(|phi| {
            let input = edges::incoming_value(body, phi, self.from);
            let Some(inst) = input.as_inst().filter(|&inst| body.parent(inst) == Some(self.from)) else { return false };
            let decides = |&arm: &Value| Path { supposed: Some((input, arm)), ..*self }.known_successor().is_some();
            match body.op(inst) {
                Op::ICmp(_) | Op::FCmp(_) | Op::Binary(_) | Op::Cast(_) => {
                    condition == phi.into() && body[phi].ty == Type::I1
                }
                Op::Select => body.operands(inst)[1..].iter().any(decides),
                _ => false,
            }
        })
    }

    fn origin(&self, value: Value) -> Origin<'_> {
        let body = self.function.body;
        let before = match value.as_inst().filter(|&inst| body.parent(inst) == Some(self.block)) {
            Some(phi) if matches!(body.op(phi), Op::Phi) => edges::incoming_value(body, phi, self.from),
            Some(inst) => return Origin::Computed(self, inst),
            None => value,
        };
        match (self.earlier, self.supposed) {
            (Some(earlier), _) => earlier.origin(before),
            (None, Some((select, arm))) if before == select => Origin::BeforePath(arm),
            _ if self.facts.entry(before).is_some_and(|known| known.as_constant().is_some()) => {
                Origin::BeforePath(before)
            }
            _ => Origin::BeforePath(self.facts.chosen_arm(self.function, before)),
        }
    }

    fn known(&self, value: Value, depth: u32) -> Option<KnownBits> {
        match self.origin(value) {
            Origin::BeforePath(value) => self.facts.of(self.function, value).map(|known| self.retested(value, known)),
            Origin::Computed(path, inst) => path.evaluate(inst, depth.checked_sub(1)?),
        }
    }

    /// A comparison that was made before the path may be decided by what has been learnt since.
    fn retested(&self, value: Value, known: KnownBits) -> KnownBits {
        let body = self.function.body;
        let outcome = value.as_inst().and_then(|inst| match (body.op(inst), body.operands(inst)) {
            (Op::ICmp(predicate), &[left, right]) => self.facts.compare(self.function, predicate, left, right),
            _ => None,
        });
        outcome.map_or(known, |holds| KnownBits::constant(1, holds.into()))
    }

    fn evaluate(&self, inst: Inst, depth: u32) -> Option<KnownBits> {
        let body = self.function.body;
        let (data, operands) = (&body[inst], body.operands(inst));
        let operand = |index: usize| self.known(operands[index], depth);
        let width = self.facts.of(self.function, inst.into())?.width;
        let known = match data.op {
            Op::Binary(op) => {
                operand(0).zip(operand(1)).map(|(left, right)| KnownBits::binary(op, data.flags, &left, &right))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                operand(0).map(|from| from.cast(op, data.flags, width))
            }
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => operand(0).filter(|from| from.width == width),
            Op::ICmp(predicate) => self
                .compare(predicate, [operands[0], operands[1]], depth)
                .map(|holds| KnownBits::constant(1, holds.into())),
            // What is known of a value that is no constant does not hold of its poison.
            Op::Freeze => {
                let phi =
                    operands[0].as_inst().filter(|&phi| body.op(phi) == Op::Phi && body.block_of(phi) == self.block);
                let bits =
                    phi.and_then(|phi| self.function.context.as_u64(edges::incoming_value(body, phi, self.from)));
                bits.map(|bits| KnownBits::constant(width, bits))
            }
            Op::Select => match operand(0)?.as_constant() {
                Some(condition) => operand(if condition == 1 { 1 } else { 2 }),
                None => operand(1).zip(operand(2)).map(|(first, second)| first.union(&second)),
            },
            _ => None,
        };
        known.or(Some(KnownBits::unknown(width)))
    }

    fn compare(&self, predicate: IntPredicate, sides: [Value; 2], depth: u32) -> Option<bool> {
        let [Origin::BeforePath(left), Origin::BeforePath(right)] = sides.map(|side| self.origin(side)) else {
            return self.known(sides[0], depth)?.compare(predicate, &self.known(sides[1], depth)?);
        };
        self.facts.compare(self.function, predicate, left, right).or_else(|| {
            let (context, constants) = (self.function.context, [left.as_constant()?, right.as_constant()?]);
            let folded = fold::operation(context, Op::ICmp(predicate), Flags::empty(), Type::I1, &constants)?;
            Some(context.as_u64(folded)? == 1)
        })
    }
}
