//! Vectors of `i1`. A mask keeps the lane width of the comparison that made it, until a user wants another.

use bezoar_ir::Value;

use crate::integer::boolean;
use crate::prelude::*;

impl<'e> Expander<'e> {
    /// A mask as a vector of 0 and -1 with lanes of `width` bits.
    pub(crate) fn mask_lanes(&'e self, mask: Term<'e>, width: u32) -> Term<'e> {
        let context = self.context();
        let Some(constant) = mask.value.as_constant() else { return self.part(mask).resize(width, true) };
        let lane = |lane| context.int(Type::int(width), context.as_i64(lane).unwrap_or(0));
        let lanes: Vec<_> = (0..).map_while(|index| context.element(constant, index)).map(lane).collect();
        self.term(context.aggregate(mask.with_width(width), &lanes))
    }

    /// Both masks with lanes of one width.
    pub(super) fn matching_masks(&'e self, masks: [Term<'e>; 2]) -> [Term<'e>; 2] {
        let computed = masks.iter().filter(|mask| mask.value.as_constant().is_none());
        let width = computed.map(|&mask| self.part(mask).width()).min().unwrap_or_else(|| self.part(masks[0]).width());
        masks.map(|mask| self.mask_lanes(mask, width))
    }

    /// The lanes of a mask as integers, the lowest first, each with the number of its bits that may be set.
    pub(crate) fn mask_bits(&'e self, mask: Term<'e>) -> Option<Vec<(Term<'e>, u32)>> {
        let Shape::Mask(_) = mask.shape() else { return None };
        let mut left = mask.lane_count();
        let signs = |register: Term<'e>| {
            let count = left.min(register.lane_count());
            left -= count;
            let bits = self.custom.sign_bits(register)?;
            Some((if count < register.lane_count() { bits & Int::all_ones(count) } else { bits }, count))
        };
        self.registers(self.part(mask)).into_iter().map(signs).collect()
    }

    /// The operations that take or give a mask, unless they have to go lane by lane.
    pub(super) fn on_masks(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (Action::Op(op), ty) = (operation.action, operation.ty) else { return None };
        let is_mask = |ty| matches!(self.legality.shape(ty), Shape::Mask(_));
        let in_registers = |ty| self.legality.register_type(ty).is_some();
        Some(match (op, &self.all_operands(operation)[..]) {
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[left, right]) if is_mask(ty) => {
                let [left, right] = self.matching_masks([left, right]);
                self.whole(ty, &[left.binary(op, right)])
            }
            (Op::Binary(op), &[left, right]) if is_mask(ty) => boolean(op, left, right),
            (Op::ICmp(_), &[left, right]) if is_mask(left.ty) => {
                self.redo(operation, ty, &self.matching_masks([left, right]))
            }
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) if in_registers(left.ty) => {
                let [left, right] =
                    [left, right].map(|side| if side.lane_type().is_pointer() { side.bits() } else { side });
                let pairs = self.registers(left).into_iter().zip(self.registers(right));
                let registers: Terms =
                    pairs.map(|(left, right)| self.compare_registers(op, left, right)).collect::<Option<_>>()?;
                self.whole(ty, &[self.join_registers(left.with_width(left.width()), &registers)])
            }
            (Op::Select, &[mask, if_true, if_false]) if is_mask(ty) => (mask & if_true) | (!mask & if_false),
            (Op::Select, &[mask, if_true, if_false]) if is_mask(mask.ty) && in_registers(ty) => {
                let mask = self.mask_lanes(mask, if_true.width());
                ((mask & if_true.bits()) | (!mask & if_false.bits())).read_as(ty)
            }
            (Op::Cast(CastOp::Trunc), &[value]) if is_mask(ty) && in_registers(value.ty) => (value & 1).equals(1),
            (Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)), &[mask]) if is_mask(mask.ty) && in_registers(ty) => {
                let lanes = self.mask_lanes(mask, self.zero(ty).width());
                if op == CastOp::ZExt { lanes & 1 } else { lanes }
            }
            _ => return None,
        })
    }

    /// A register with -1 where the comparison holds. The selector gets it as an `sext` of the comparison.
    fn compare_registers(&'e self, op: Op, left: Term<'e>, right: Term<'e>) -> Option<Term<'e>> {
        let direct = |op, left: Term<'e>, right: Term<'e>| {
            let operands: [Value; 2] = [left.value, right.value];
            let operation = Operation::new(self.context(), &self.body(), Action::Op(op), left.with_width(1), &operands);
            self.legality.target.supports(self.context(), &operation).then(|| {
                let comparison = self.append(op, operation.ty, &operands);
                self.term(self.append(Op::Cast(CastOp::SExt), left.with_width(left.width()), &[comparison.into()]))
            })
        };
        let Op::ICmp(predicate) = op else { return direct(op, left, right) };
        let either_way = |predicate: IntPredicate, left, right| {
            direct(Op::ICmp(predicate), left, right).or_else(|| direct(Op::ICmp(predicate.swapped()), right, left))
        };
        let any_way = |predicate: IntPredicate, left, right| {
            either_way(predicate, left, right).or_else(|| Some(!either_way(predicate.negated(), left, right)?))
        };
        any_way(predicate, left, right).or_else(|| {
            let signed = IntPredicate::ALL.iter().find(|other| other.is_signed() && other.unsigned() == predicate)?;
            let [left, right] = [left, right].map(|side| side ^ Int::signed_min(side.width()));
            any_way(*signed, left, right)
        })
    }
}
