//! Casts that change the width of lanes. Each step doubles or halves it with a shuffle. Lanes are little-endian.

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn resized(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (Action::Op(Op::Cast(op)), ty) = (operation.action, operation.ty) else { return None };
        let (value, result) = (self.term(operation.operands[0]), self.zero(ty));
        self.legality.register_type(value.ty).and(self.legality.register_type(ty))?;
        let (from, to) = (value.width(), result.width());
        Some(match op {
            CastOp::ZExt | CastOp::SExt => self.doubled(value, op == CastOp::SExt).cast(op, ty),
            CastOp::Trunc => self.halved(value).cast(op, ty),
            CastOp::PtrToInt | CastOp::PtrToAddr if from != to => value.bits().fit(to),
            CastOp::IntToPtr if from != to => value.fit(to).read_as(ty),
            CastOp::SiToFp | CastOp::UiToFp if from < 32 && to == 32 => {
                value.resize(to, op == CastOp::SiToFp).cast(CastOp::SiToFp, ty)
            }
            CastOp::FpToSi | CastOp::FpToUi if from == 32 && to < 32 => {
                value.cast(CastOp::FpToSi, value.with_width(from)).fit(to)
            }
            _ => return None,
        })
    }

    /// Puts zeros or the sign after each lane.
    fn doubled(&'e self, value: Term<'e>, signed: bool) -> Term<'e> {
        let ty = value.with_width(2 * value.width());
        let register = self.narrowest_register(ty);
        let fill = if signed { value.less(0).resize(value.width(), true) } else { value.number(0) };
        let lanes = self.context().element_count(register) as u32;
        let halves = self
            .narrowest_registers(value)
            .into_iter()
            .zip(self.narrowest_registers(fill))
            .flat_map(|pair| [(pair, 0), (pair, lanes)]);
        let interleave = |((value, fill), start): ((Term<'e>, Term<'e>), u32)| {
            value.shuffle(fill, (start..start + lanes).flat_map(|lane| [lane, 2 * lanes + lane])).bitcast(register)
        };
        self.join_registers(
            ty,
            &halves.take(value.lane_count().div_ceil(lanes) as usize).map(interleave).collect::<Terms>(),
        )
    }

    /// Keeps the first half of each lane.
    fn halved(&'e self, value: Term<'e>) -> Term<'e> {
        let ty = value.with_width(value.width() / 2);
        let register = self.narrowest_register(ty);
        let evens = |pair: &[Term<'e>]| {
            let [first, second] = [pair[0], pair[pair.len() - 1]].map(|part| part.bitcast(register));
            first.shuffle(second, (0..first.lane_count()).map(|lane| 2 * lane))
        };
        self.join_registers(ty, &self.narrowest_registers(value).chunks(2).map(evens).collect::<Terms>())
    }
}
