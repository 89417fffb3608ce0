//! Idioms: code that is written in wide integers, and that vector units do at once in narrow ones.
//!
//! The cost model looks for them in scalar code, and a back end in the vector code that it became. Both use this
//! matcher, so what one promises the other finds.

mod bounds;

use bezoar_ir::{BinaryOp, Body, CastOp, ConstantKind, Context, Inst, Int, Intrinsic, Op, Value};

pub use self::bounds::Bounds;
use crate::Action;

/// How many values are looked at in search of the comparison that a mask came from.
const MAX_MASK_VISITS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// `(a + b) >> 1` or `(a + b + 1) >> 1`, of unsigned integers.
    Average { rounds_up: bool },
    /// The absolute difference of unsigned integers.
    Distance,
    /// The upper half of a product.
    HighProduct { is_signed: bool },
    /// A signed integer, clamped to the signed or the unsigned narrow range.
    Saturation { is_signed: bool },
    /// A sum or a difference of narrow integers, clamped to their range.
    Saturating(Intrinsic),
    /// A sum of the products of signed integers.
    SumOfProducts,
    /// A sum of the absolute differences of unsigned integers.
    SumOfDistances,
    /// A sum of extended integers.
    Sum { is_signed: bool },
    /// A sum of conditions, each extended to 0 or 1.
    Count,
}

pub struct Match {
    pub idiom: Idiom,
    /// The bits of the narrow integers.
    pub width: u32,
    /// An idiom with one operand has it twice. Except for a saturation, each fits in the narrow integers, though its
    /// type may be wider.
    pub operands: [Value; 2],
    /// The instructions that compute the idiom from the narrow integers.
    pub covered: Vec<Inst>,
}

/// Reads the definitions of values.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    context: &'a Context,
    body: &'a Body,
    definition: &'a dyn Fn(Value) -> Option<Inst>,
}

impl<'a> Matcher<'a> {
    pub fn new(context: &'a Context, body: &'a Body) -> Self {
        Self::with_definitions(context, body, &Value::as_inst)
    }

    /// For a body that is being rewritten, where `definition` knows what gave a value.
    pub fn with_definitions(
        context: &'a Context,
        body: &'a Body,
        definition: &'a dyn Fn(Value) -> Option<Inst>,
    ) -> Self {
        Self { context, body, definition }
    }

    /// The idiom that `value` makes when it is added to a sum.
    pub fn addend(self, value: Value) -> Option<Match> {
        self.product(value).or_else(|| self.summed_distance(value)).or_else(|| {
            let (inst, action, &[narrow]) = self.operation(value)? else { return None };
            let Action::Op(Op::Cast(op @ (CastOp::ZExt | CastOp::SExt))) = action else { return None };
            let idiom = match (self.width(narrow), op) {
                (1, CastOp::ZExt) => Idiom::Count,
                (1, _) => return None,
                _ => Idiom::Sum { is_signed: op == CastOp::SExt },
            };
            Some(Match { idiom, width: self.width(narrow), operands: [narrow; 2], covered: vec![inst] })
        })
    }

    /// The idiom that ends when `value` is truncated to `width` bits.
    pub fn truncated(self, value: Value, width: u32) -> Option<Match> {
        if !(8..=32).contains(&width) || self.width(value) <= width {
            return None;
        }
        (self.average(value, width).or_else(|| self.high_product(value, width)))
            .or_else(|| self.distance(value, width))
            .or_else(|| Some(self.with_arithmetic(self.saturation(value, width)?)))
    }

    /// The bits of the lanes that were compared to give an `i1` or a mask, by way of logic and phis.
    pub fn mask_width(self, mask: Value) -> Option<u32> {
        let type_of = |value| self.body.type_of(self.context, value);
        // The scalar condition of a choice between masks says nothing of their lanes.
        let is_mask = |&&value: &&Value| value.as_inst().is_some() && type_of(value) == type_of(mask);
        let mut queue = vec![mask];
        for index in 0..MAX_MASK_VISITS {
            let Some((_, Action::Op(op), operands)) = self.operation(*queue.get(index)?) else { continue };
            match op {
                Op::ICmp(_) | Op::FCmp(_) | Op::Cast(CastOp::Trunc) => {
                    let lane = self.context.lane_type(type_of(operands[0]));
                    return Some((self.context.bit_size(lane) as u32).next_power_of_two().clamp(8, 64));
                }
                Op::Binary(_) | Op::Select | Op::Freeze | Op::Phi => {
                    queue.extend(operands.iter().take(MAX_MASK_VISITS).filter(is_mask));
                }
                _ => {}
            }
        }
        None
    }

    fn product(self, value: Value) -> Option<Match> {
        let (inst, factors) = self.binary(value, BinaryOp::Mul)?;
        let fits = self.width(value) > 16 && self.fit(factors, 16, true);
        fits.then(|| self.found(Idiom::SumOfProducts, 16, factors, vec![inst]))
    }

    fn summed_distance(self, value: Value) -> Option<Match> {
        let extension = self.made_by(value, Op::Cast(CastOp::ZExt));
        let mut found = self.distance(extension.map_or(value, |(_, [narrow])| narrow), 8)?;
        found.covered.extend(extension.map(|(inst, _)| inst));
        Some(Match { idiom: Idiom::SumOfDistances, ..found })
    }

    fn distance(self, value: Value, width: u32) -> Option<Match> {
        let (absolute, [difference, _]) = self.made_by(value, Intrinsic::Abs)?;
        let (subtraction, sides) = self.binary(difference, BinaryOp::Sub)?;
        (self.width(value) > width && self.fit(sides, width, false))
            .then(|| self.found(Idiom::Distance, width, sides, vec![absolute, subtraction]))
    }

    /// The sum may be in any order.
    fn average(self, value: Value, width: u32) -> Option<Match> {
        let (shift, sum) = self.shifted(value, 1)?;
        let (outer, [first, second]) = self.binary(sum, BinaryOp::Add)?;
        let found = |rounds_up, terms, covered| {
            self.fit(terms, width, false).then(|| self.found(Idiom::Average { rounds_up }, width, terms, covered))
        };
        let rounded = [[first, second], [second, first]].into_iter().find_map(|[nested, other]| {
            let (inner, [left, right]) = self.binary(nested, BinaryOp::Add)?;
            let orders = [[left, right, other], [left, other, right], [right, other, left]];
            let [left, right, _] = orders.into_iter().find(|terms| self.number(terms[2]) == Some(1))?;
            found(true, [left, right], vec![shift, outer, inner])
        });
        rounded.or_else(|| found(false, [first, second], vec![shift, outer]))
    }

    fn high_product(self, value: Value, width: u32) -> Option<Match> {
        let (shift, product) = self.shifted(value, width)?;
        let (multiplication, factors) = self.binary(product, BinaryOp::Mul)?;
        let is_signed = [false, true].into_iter().find(|&is_signed| self.fit(factors, width, is_signed))?;
        (self.width(value) >= 2 * width)
            .then(|| self.found(Idiom::HighProduct { is_signed }, width, factors, vec![shift, multiplication]))
    }

    /// Either limit may be missing, if the value cannot pass it.
    fn saturation(self, value: Value, width: u32) -> Option<Match> {
        [true, false].into_iter().find_map(|is_signed| {
            let (mut inner, mut covered, mut needed) = (value, Vec::new(), Bounds::of_width(width, is_signed));
            while let Some((inst, Action::Intrinsic(extreme), &[rest, limit])) = self.operation(inner) {
                match (extreme, self.number(limit).map(i128::from)) {
                    (Intrinsic::Smax, Some(limit)) if limit == needed.least => needed.least = i128::MIN,
                    (Intrinsic::Smin, Some(limit)) if limit == needed.most => needed.most = i128::MAX,
                    (Intrinsic::Umin, Some(limit)) if limit == needed.most && self.bounds(rest).least >= 0 => {
                        needed.most = i128::MAX;
                    }
                    _ => break,
                }
                inner = rest;
                covered.push(inst);
            }
            let idiom = Idiom::Saturation { is_signed };
            (!covered.is_empty() && needed.contains(self.bounds(inner))).then_some(Match {
                idiom,
                width,
                operands: [inner; 2],
                covered,
            })
        })
    }

    /// Takes in the sum or the difference that a saturation clamps, if its operands are narrow.
    fn with_arithmetic(self, mut clamp: Match) -> Match {
        let is_signed = clamp.idiom == Idiom::Saturation { is_signed: true };
        let Some((inst, Action::Op(Op::Binary(op)), &[left, right])) = self.operation(clamp.operands[0]) else {
            return clamp;
        };
        let intrinsic = match (op, is_signed) {
            // The wide result must not wrap.
            _ if self.width(left) < clamp.width + 2 || !self.fit([left, right], clamp.width, is_signed) => {
                return clamp;
            }
            (BinaryOp::Add, true) => Intrinsic::SaddSat,
            (BinaryOp::Add, false) => Intrinsic::UaddSat,
            (BinaryOp::Sub, true) => Intrinsic::SsubSat,
            (BinaryOp::Sub, false) => Intrinsic::UsubSat,
            _ => return clamp,
        };
        clamp.covered.push(inst);
        self.found(Idiom::Saturating(intrinsic), clamp.width, [left, right], clamp.covered)
    }

    fn fit(self, values: [Value; 2], width: u32, is_signed: bool) -> bool {
        values.into_iter().all(|value| self.bounds(value).fits(width, is_signed))
    }

    /// Also covers the extensions of the operands from `width` bits.
    fn found(self, idiom: Idiom, width: u32, operands: [Value; 2], mut covered: Vec<Inst>) -> Match {
        for operand in operands {
            if let Some((inst, Action::Op(Op::Cast(CastOp::ZExt | CastOp::SExt)), &[narrow])) = self.operation(operand)
                && self.width(narrow) <= width
                && !covered.contains(&inst)
            {
                covered.push(inst);
            }
        }
        Match { idiom, width, operands, covered }
    }

    /// The instruction that gave `value`, what it does, and its operands or arguments.
    fn operation(self, value: Value) -> Option<(Inst, Action, &'a [Value])> {
        let inst = (self.definition)(value)?;
        let operands = self.body.operands(inst);
        Some(match self.body.intrinsic(self.context, inst) {
            Some(intrinsic) => (inst, intrinsic.into(), &operands[1..]),
            None => (inst, self.body.op(inst).into(), operands),
        })
    }

    fn made_by<const N: usize>(self, value: Value, wanted: impl Into<Action>) -> Option<(Inst, [Value; N])> {
        let (inst, action, operands) = self.operation(value)?;
        (action == wanted.into()).then_some((inst, operands.try_into().ok()?))
    }

    fn binary(self, value: Value, op: BinaryOp) -> Option<(Inst, [Value; 2])> {
        self.made_by(value, Op::Binary(op))
    }

    /// The shift of either kind that gave `value` by moving another `distance` bits to the right, and that other.
    fn shifted(self, value: Value, distance: u32) -> Option<(Inst, Value)> {
        let (inst, [inner, amount]) =
            self.binary(value, BinaryOp::LShr).or_else(|| self.binary(value, BinaryOp::AShr))?;
        (self.number(amount)? == distance.into()).then_some((inst, inner))
    }

    fn number(self, value: Value) -> Option<i64> {
        uniform_int(self.context, value)?.to_i64()
    }

    fn width(self, value: Value) -> u32 {
        self.context.lane_type(self.body.type_of(self.context, value)).int_width().unwrap_or(0)
    }
}

/// The integer that `value` is, or has in every lane.
pub fn uniform_int(context: &Context, value: Value) -> Option<Int> {
    match context.constant_kind(value.as_constant()?) {
        ConstantKind::Int(int) => Some(int),
        ConstantKind::Splat(lane) => context.as_int(lane),
        ConstantKind::Zero => context.as_int(context.element(value.as_constant()?, 0)?),
        _ => None,
    }
}

/// The index in a lane of a shuffle's mask, unless that is poison.
pub fn mask_index(context: &Context, mask: Value, lane: u32) -> Option<u32> {
    let element = context.element(mask.as_constant()?, lane.into())?;
    matches!(context.constant_kind(element), ConstantKind::Int(_))
        .then(|| context.as_u64(element))?
        .map(|index| index as u32)
}
