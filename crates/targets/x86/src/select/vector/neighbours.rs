//! The instructions that treat neighbouring lanes as pairs. The IR spells them as arithmetic and shuffles.

use bezoar_ir::Intrinsic;
use bezoar_legalise::Action;

use super::planner::{BLOCK, Origin};
use super::shuffle::Request;
use crate::Features;
use crate::select::prelude::*;

impl Request {
    /// The two values that an instruction takes, if it does this shuffle by `pattern`.
    fn values(&self, pattern: impl Fn(usize) -> (usize, usize)) -> Option<[Value; 2]> {
        let [Origin::Source(first), Origin::Source(second)] = self.mask.operands(pattern)? else { return None };
        Some([self.sources[first], self.sources[second]])
    }
}

/// The instruction that does `action` to the neighbours among lanes of `bits`, and whether their order does not matter.
fn horizontal_instruction(action: Action, bits: u32) -> Option<(Mnemonic, bool)> {
    use Mnemonic::*;
    Some(match (action, bits) {
        (Action::Op(Op::Binary(BinaryOp::FAdd)), _) => (if bits == 32 { Haddps } else { Haddpd }, true),
        (Action::Op(Op::Binary(BinaryOp::FSub)), _) => (if bits == 32 { Hsubps } else { Hsubpd }, false),
        (Action::Op(Op::Binary(BinaryOp::Add)), 16 | 32) => (if bits == 16 { Phaddw } else { Phaddd }, true),
        (Action::Op(Op::Binary(BinaryOp::Sub)), 16 | 32) => (if bits == 16 { Phsubw } else { Phsubd }, false),
        (Action::Intrinsic(Intrinsic::SaddSat), 16) => (Phaddsw, true),
        (Action::Intrinsic(Intrinsic::SsubSat), 16) => (Phsubsw, false),
        _ => return None,
    })
}

impl Selector<'_> {
    /// A blend of a difference in the even lanes and a sum in the odd ones, or of two fused multiply-adds like that.
    pub(super) fn alternating(&mut self, request: &Request) -> Option<Virtual> {
        let &[first, _] = &request.sources[..] else { return None };
        let (size, lane) = (self.size(first), self.lane_bits(first) as usize / 8);
        let [even, odd] = request.values(|to| (to / lane % 2, to))?;
        let ((even, even_op), (odd, odd_op)) = (self.exclusive(even)?, self.exclusive(odd)?);
        if self.body[even].ty != self.body[odd].ty || request.mask.width() != size.bytes() as usize {
            return None;
        } else if (even_op, odd_op) != (Op::Binary(BinaryOp::FSub), Op::Binary(BinaryOp::FAdd)) {
            return self.fused_alternating(even, odd);
        }
        let ([left, right], added) = (self.body.first_operands(even), self.body.first_operands(odd));
        let exists = self.features.contains(Features::SSE3) && size != Zmmword;
        (exists && [[left, right], [right, left]].contains(&added))
            .then(|| self.packed(if lane == 4 { Mnemonic::Addsubps } else { Mnemonic::Addsubpd }, left, right))
    }

    /// The sum or the difference of each even lane and the one after it.
    pub(super) fn horizontal(&mut self, inst: Inst, action: Action, [left, right]: [Value; 2]) -> Option<Virtual> {
        let ((left, Op::ShuffleVector), (right, Op::ShuffleVector)) = (self.exclusive(left)?, self.exclusive(right)?)
        else {
            return None;
        };
        let (size, bits) = (self.size(inst.into()), self.lane_bits(inst.into()));
        let (mnemonic, is_commutative) = horizontal_instruction(action, bits)?;
        let needed = if self.lane_type(inst.into()).is_float() { Features::SSE3 } else { Features::SSSE3 };
        let picked = |shuffle, start: usize| {
            let (request, lane) = (self.request(shuffle), bits as usize / 8);
            // With lanes to spare, the shuffles are usually quicker.
            let is_full = request.mask.moves().count() == size.bytes() as usize;
            let from = |to: usize| to - to % BLOCK + (to % 8 / lane * 2 + start) * lane + to % lane;
            let values = request.values(|to| (to % BLOCK / 8, from(to)))?;
            (is_full && values.iter().all(|&value| self.size(value) == size)).then_some(values)
        };
        let paired = |even, odd| picked(even, 0).filter(|&values| picked(odd, 1) == Some(values));
        let [first, second] = match paired(left, right) {
            None if is_commutative => paired(right, left)?,
            values => values?,
        };
        (self.features.contains(needed) && size != Zmmword).then(|| self.packed(mnemonic, first, second))
    }
}
