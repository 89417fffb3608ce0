//! AVX-512's mask registers. They are not allocated: between IR instructions a mask is an integer, and its user loads
//! `k1` from that. Where the integer comes from comparisons, the user makes those again, straight into `k1`.

use bezoar_ir::IntPredicate;

use crate::Features;
use crate::asm::Register;
use crate::machine_op::Evex;
use crate::select::prelude::*;

/// How many comparisons are joined in mask registers.
const MAX_DEPTH: u32 = 4;

/// The one of three that suits a mask of this many lanes: up to 16, 32 or 64.
fn by_count(lanes: u32, choices: [Mnemonic; 3]) -> Mnemonic {
    choices[lanes.max(16).ilog2() as usize - 4]
}

/// The instruction that moves a mask to or from a general register, and the size of that.
fn mask_move(lanes: u32) -> (Mnemonic, Size) {
    (by_count(lanes, [Mnemonic::Kmovw, Mnemonic::Kmovd, Mnemonic::Kmovq]), if lanes == 64 { Qword } else { Dword })
}

/// A comparison of vectors, and whether nothing but the current instruction needs it.
pub(super) type Comparison = (Inst, bool);

impl Selector<'_> {
    pub(in crate::select) fn fill_mask(&mut self, mask: Register, bits: Virtual, lanes: u32) {
        let (mnemonic, size) = mask_move(lanes);
        self.emit(mnemonic, [Named(mask), Read(bits, size)]);
    }

    pub(in crate::select) fn read_mask(&mut self, mask: Register, lanes: u32) -> Virtual {
        let (mnemonic, size) = mask_move(lanes);
        self.produce(mnemonic, Class::Integer, size, Named(mask))
    }

    /// Puts the low `lanes` bits of an integer in `k1`, with any bits above them. It may change `k2`.
    pub(in crate::select) fn mask(&mut self, bits: Value, lanes: u32) {
        self.mask_within(bits, lanes, MAX_DEPTH);
    }

    fn mask_within(&mut self, bits: Value, lanes: u32, depth: u32) {
        use Mnemonic::*;
        if let Some((comparison, may_fold)) = self.comparison_behind(bits) {
            return self.compare_to_mask(K1, None, comparison, may_fold);
        }
        let junction = if depth > 0 { self.junction(bits) } else { None };
        let Some((op, other, (comparison, may_fold))) = junction else {
            let bits = self.register(bits);
            return self.fill_mask(K1, bits, lanes);
        };
        self.mask_within(other, lanes, depth - 1);
        if op == BinaryOp::And {
            return self.compare_to_mask(K1, Some(K1), comparison, may_fold);
        }
        self.compare_to_mask(K2, None, comparison, may_fold);
        let mnemonic = by_count(lanes, if op == BinaryOp::Or { [Korw, Kord, Korq] } else { [Kxorw, Kxord, Kxorq] });
        self.emit(mnemonic, [Named(K1), Named(K1), Named(K2)]);
    }

    /// If `bits` joins a comparison with another mask: how, the other mask, and the comparison.
    fn junction(&self, bits: Value) -> Option<(BinaryOp, Value, Comparison)> {
        let (inst, Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor))) = self.exclusive(bits)? else {
            return None;
        };
        let [left, right] = self.body.first_operands(inst);
        let split = |other, compared| Some((op, other, self.comparison_behind(compared)?));
        split(left, right).or_else(|| split(right, left))
    }

    /// The comparison that gave an integer all of its set bits, if it is worth making again into a mask register.
    pub(super) fn comparison_behind(&self, mut bits: Value) -> Option<Comparison> {
        let mut is_exclusive = true;
        loop {
            is_exclusive &= self.exclusive(bits).is_some();
            match self.definition(bits)? {
                (inst, Op::Cast(CastOp::ZExt | CastOp::BitCast) | Op::Freeze) => bits = self.body.operands(inst)[0],
                (inst, Op::ICmp(_) | Op::FCmp(_)) if self.body[inst].ty != Type::I1 && !self.is_hoisted(inst) => {
                    let compared = self.body.operands(inst)[0];
                    let has_masks = self.features.has_evex(self.size(compared), self.lane_bits(compared));
                    return has_masks.then_some((inst, is_exclusive));
                }
                _ => return None,
            }
        }
    }

    /// The integer behind the condition of a pattern, which is a `bitcast`, and of fewer than 8 lanes a `trunc` too.
    pub(super) fn condition_bits(&self, condition: Value) -> Option<Value> {
        let (cast, Op::Cast(CastOp::BitCast)) = self.definition(condition)? else { return None };
        let bits = self.body.operands(cast)[0];
        if self.type_of(bits).int_width()? >= 8 { Some(bits) } else { Some(self.body.operands(bits.as_inst()?)[0]) }
    }

    /// Selects the `sext` of a comparison, or of an integer's bits.
    pub(super) fn extend_mask(&mut self, inst: Inst) -> Virtual {
        use Mnemonic::*;
        let (condition, value) = (self.body.operands(inst)[0], inst.into());
        let Some(bits) = self.condition_bits(condition) else {
            return self.compare_to_lanes(condition.as_inst().expect("a condition is a comparison or bits"), true);
        };
        let (size, lane_bits) = (self.size(value), self.lane_bits(value));
        if let Some((comparison, may_fold)) = self.comparison_behind(bits)
            && let compared = self.body.operands(comparison)[0]
            && (self.size(compared), self.lane_bits(compared)) == (size, lane_bits)
            && size != Zmmword
            && matches!(
                self.body.op(comparison),
                Op::FCmp(_) | Op::ICmp(IntPredicate::Eq | IntPredicate::Sgt | IntPredicate::Slt)
            )
        {
            return self.compare_to_lanes(comparison, may_fold);
        }
        self.mask(bits, 8 * size.bytes() / lane_bits);
        if lane_bits < 32 || self.features.contains(Features::AVX512DQ) {
            let mnemonic = self.by_lane(value, [Vpmovm2b, Vpmovm2w, Vpmovm2d, Vpmovm2q]);
            return self.produce(mnemonic, Class::Float, size, Named(K1));
        }
        let (result, mnemonic) = (self.temporary(Class::Float), if lane_bits == 32 { Vpternlogd } else { Vpternlogq });
        let evex = Evex { mask: Some(K1), zeroing: true, ..Evex::NONE };
        self.emit_evex(mnemonic, &[Write(result, size), Again(size), Again(size), Immediate(0xff)], evex);
        result
    }
}
