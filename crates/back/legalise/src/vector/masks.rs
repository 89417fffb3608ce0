//! Vectors of `i1`. A mask keeps the form in which it was made, until a user wants another: lanes of 0 and -1 of some
//! width, or [bits](super::bit_masks).
//!
//! The selector gets such lanes from the pattern `sext (cmp a, b)`, and chooses by them in
//! `select (trunc lanes), a, b`.

use bezoar_ir::Value;

use crate::integer::boolean;
use crate::prelude::*;

impl<'e> Expander<'e> {
    /// A mask as a vector of 0 and -1 with lanes of `width` bits.
    pub fn mask_lanes(&'e self, mask: Term<'e>, width: u32) -> Term<'e> {
        let (context, ty) = (self.context(), mask.with_width(width));
        if self.bit_pieces(mask).is_some() {
            return self.spread_bits(mask, ty);
        }
        let Some(constant) = mask.value.as_constant() else { return self.resized_mask(self.part(mask), width) };
        let lane = |lane| context.int(Type::int(width), context.as_i64(lane).unwrap_or(0));
        let lanes: Vec<_> = (0..).map_while(|index| context.element(constant, index)).map(lane).collect();
        self.term(context.aggregate(ty, &lanes))
    }

    /// The same, in the width that takes the least work.
    pub fn own_mask_lanes(&'e self, mask: Term<'e>) -> Term<'e> {
        if self.bit_pieces(mask).is_some() { self.mask_lanes(mask, 8) } else { self.part(mask) }
    }

    pub(super) fn resized_mask(&'e self, lanes: Term<'e>, width: u32) -> Term<'e> {
        if lanes.width() == width {
            return lanes;
        }
        self.custom.resize_mask(lanes, width).unwrap_or_else(|| lanes.resize(width, true))
    }

    /// Both masks with lanes of one width.
    pub(super) fn matching_masks(&'e self, masks: [Term<'e>; 2]) -> [Term<'e>; 2] {
        let has_lanes = |mask: &&Term<'e>| mask.value.as_constant().is_none() && self.bit_pieces(**mask).is_none();
        let narrowest = masks.iter().filter(has_lanes).map(|&mask| self.part(mask).width()).min();
        let width = narrowest.unwrap_or_else(|| self.part(self.zero(masks[0].ty)).width());
        masks.map(|mask| self.mask_lanes(mask, width))
    }

    /// The operations that take or give a mask, unless they have to go lane by lane.
    pub(super) fn on_masks(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (Action::Op(op), ty) = (operation.action, operation.ty) else { return None };
        let is_mask = |ty| matches!(self.legality.shape(ty), Shape::Mask(_));
        let in_registers = |ty| self.legality.register_type(ty).is_some();
        Some(match (op, &self.all_operands(operation)[..]) {
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[left, right]) if is_mask(ty) => {
                self.combine_bits(op, left, right).unwrap_or_else(|| {
                    let [left, right] = self.matching_masks([left, right]);
                    self.whole(ty, &[left.binary(op, right)])
                })
            }
            (Op::Binary(op), &[left, right]) if is_mask(ty) => boolean(op, left, right),
            (Op::ICmp(_), &[left, right]) if is_mask(left.ty) => {
                self.redo(operation, ty, &self.matching_masks([left, right]))
            }
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) if in_registers(left.ty) => {
                self.compare_lanes(op, left, right)?
            }
            (Op::Select, &[mask, if_true, if_false]) if is_mask(ty) => (mask & if_true) | (!mask & if_false),
            (Op::Select, &[mask, if_true, if_false]) if is_mask(mask.ty) && in_registers(ty) => {
                self.select_lanes(mask, if_true, if_false)
            }
            (Op::Cast(CastOp::Trunc), &[value]) if is_mask(ty) && in_registers(value.ty) => (value & 1).equals(1),
            (Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)), &[mask]) if is_mask(mask.ty) && in_registers(ty) => {
                let lanes = self.mask_lanes(mask, self.zero(ty).width());
                if op == CastOp::ZExt { lanes & 1 } else { lanes }
            }
            _ => return None,
        })
    }

    fn select_lanes(&'e self, mask: Term<'e>, if_true: Term<'e>, if_false: Term<'e>) -> Term<'e> {
        let (ty, [chosen, other]) = (if_true.ty, [if_true, if_false].map(|side| self.registers(side)));
        let conditions: Terms = if self.custom.has_bit_masks(self.context(), chosen[0].ty) {
            self.bit_conditions(mask, chosen[0].lane_count())
        } else {
            let lanes = self.mask_lanes(mask, if_true.width());
            if !self.is_extreme(self.registers(lanes)[0], [chosen[0], other[0]])
                && let Some(result) = without_blending(lanes, if_true, if_false)
            {
                return result;
            }
            let condition = |lanes: Term<'e>| self.pattern(Op::Cast(CastOp::Trunc), lanes.with_width(1), &[lanes]);
            self.registers(lanes).into_iter().map(condition).collect()
        };
        let select =
            |index: usize| self.pattern(Op::Select, chosen[0].ty, &[conditions[index], chosen[index], other[index]]);
        self.join_registers(ty, &(0..chosen.len()).map(select).collect::<Terms>())
    }

    /// Whether a choice by these `lanes` takes the smaller or the larger of two floats, which may be one instruction.
    fn is_extreme(&'e self, lanes: Term<'e>, [first, second]: [Term<'e>; 2]) -> bool {
        use FloatPredicate::*;
        let Some((Op::Cast(CastOp::SExt), mask)) = self.definition(lanes) else { return false };
        let (body, orders) = (self.body(), [[first.value, second.value], [second.value, first.value]]);
        mask.value.as_inst().is_some_and(|comparison| {
            matches!(body.op(comparison), Op::FCmp(Olt | Ogt | Ule | Uge))
                && orders.contains(&body.first_operands(comparison))
        })
    }

    fn compare_lanes(&'e self, op: Op, left: Term<'e>, right: Term<'e>) -> Option<Term<'e>> {
        let [left, right] = [left, right].map(|side| if side.lane_type().is_pointer() { side.bits() } else { side });
        let (ty, lefts, rights) = (left.with_width(1), self.registers(left), self.registers(right));
        let pairs = lefts.iter().copied().zip(rights.iter().copied());
        if self.custom.has_bit_masks(self.context(), lefts[0].ty) && self.can_compare(op, lefts[0], rights[0]) {
            return Some(
                self.whole(ty, &pairs.map(|(left, right)| self.compare_to_bits(op, left, right)).collect::<Terms>()),
            );
        }
        let op = match op {
            Op::ICmp(predicate)
                if let Some(signed) = signed(predicate)
                    && [left, right].iter().all(|side| side.bounds().least >= 0) =>
            {
                Op::ICmp(signed)
            }
            _ => op,
        };
        let registers: Terms =
            pairs.map(|(left, right)| self.compare_registers(op, left, right)).collect::<Option<_>>()?;
        Some(self.whole(ty, &[self.join_registers(left.with_width(left.width()), &registers)]))
    }

    fn can_compare(&'e self, op: Op, left: Term<'e>, right: Term<'e>) -> bool {
        let operands: [Value; 2] = [left.value, right.value];
        let operation = Operation::new(self.context(), &self.body(), Action::Op(op), left.with_width(1), &operands);
        self.legality.target.supports(self.context(), &operation)
    }

    /// A register with -1 where the comparison holds.
    fn compare_registers(&'e self, op: Op, left: Term<'e>, right: Term<'e>) -> Option<Term<'e>> {
        let whole = self.compare_at_once(op, left, right);
        if whole.is_some() || !self.is_wide(left.ty) {
            return whole;
        }
        let (left, right) = (self.halves(left), self.halves(right));
        let low = self.compare_registers(op, left[0], right[0])?;
        Some(self.concatenated(low, self.compare_registers(op, left[1], right[1])?))
    }

    fn compare_at_once(&'e self, op: Op, left: Term<'e>, right: Term<'e>) -> Option<Term<'e>> {
        let direct = |op, left: Term<'e>, right: Term<'e>| {
            self.can_compare(op, left, right).then(|| {
                let comparison = self.pattern(op, left.with_width(1), &[left, right]);
                self.pattern(Op::Cast(CastOp::SExt), left.with_width(left.width()), &[comparison])
            })
        };
        let Op::ICmp(predicate) = op else { return direct(op, left, right) };
        let either_way = |predicate: IntPredicate, left, right| {
            direct(Op::ICmp(predicate), left, right).or_else(|| direct(Op::ICmp(predicate.swapped()), right, left))
        };
        let any_way = |predicate: IntPredicate, left, right| {
            let shifted =
                || other_strictness(predicate, right).and_then(|(other, right)| either_way(other, left, right));
            (either_way(predicate, left, right).or_else(shifted))
                .or_else(|| Some(!either_way(predicate.negated(), left, right)?))
        };
        any_way(predicate, left, right).or_else(|| {
            let signed = signed(predicate)?;
            if !self.can_compare(Op::ICmp(IntPredicate::Sgt), left, right) {
                return None;
            }
            let [left, right] = [left, right].map(|side| side ^ Int::signed_min(side.width()));
            any_way(signed, left, right)
        })
    }
}

/// The signed predicate for an unsigned one.
fn signed(unsigned: IntPredicate) -> Option<IntPredicate> {
    IntPredicate::ALL.iter().copied().find(|other| other.is_signed() && other.unsigned() == unsigned)
}

/// Turns `< c` into `<= c - 1`, and the like.
fn other_strictness(predicate: IntPredicate, constant: Term<'_>) -> Option<(IntPredicate, Term<'_>)> {
    use IntPredicate::*;
    let (number, width) = (constant.uniform()?, constant.width());
    let (other, step, end) = match predicate {
        Ult => (Ule, -1, Int::zero(width)),
        Ugt => (Uge, 1, Int::all_ones(width)),
        Sle => (Slt, 1, Int::signed_max(width)),
        Sge => (Sgt, -1, Int::signed_min(width)),
        _ => return None,
    };
    (number != end).then(|| (other, constant + step))
}

/// A choice by `lanes` of 0 and -1 that takes at most two operations.
fn without_blending<'e>(lanes: Term<'e>, if_true: Term<'e>, if_false: Term<'e>) -> Option<Term<'e>> {
    let (context, ty) = (lanes.expander.context(), if_true.ty);
    let is_all_ones = |side: Term<'e>| side.uniform().is_some_and(|number| number.is_all_ones());
    let bits = if [if_true, if_false].iter().any(|side| context.is_zero(side.value)) {
        (lanes & if_true.bits()) | (!lanes & if_false.bits())
    } else if is_all_ones(if_true) {
        lanes | if_false
    } else if [if_true, if_false].iter().all(|side| side.value.as_constant().is_some()) {
        (lanes & (if_true.bits() ^ if_false.bits())) ^ if_false.bits()
    } else if let Some((op, change)) = difference(if_true, if_false) {
        if_false.binary(op, lanes & change)
    } else {
        let (op, change) = difference(if_false, if_true)?;
        if_true.binary(op, !lanes & change)
    };
    Some(bits.read_as(ty))
}

/// The operation and the operand that gave `changed` from `original`, if an operand of zero would change nothing.
fn difference<'e>(changed: Term<'e>, original: Term<'e>) -> Option<(BinaryOp, Term<'e>)> {
    let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or | BinaryOp::Xor)) = changed.maker()? else {
        return None;
    };
    match changed.made_by(Op::Binary(op))? {
        [left, right] if left.value == original.value => Some((op, right)),
        [left, right] if right.value == original.value && op.is_commutative() => Some((op, left)),
        _ => None,
    }
}
