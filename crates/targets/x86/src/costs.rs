//! Where x86-64 differs from the generic cost model. The figures count the instructions of our own expansions.

use bezoar_ir::BinaryOp::*;
use bezoar_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type};
use bezoar_target::{
    Action, AddressMode, Cost, CostTable, Direction, Idiom, Lanes, Masked, Operand, Preferences, Unrolling,
};

use crate::asm::Size;
use crate::expand::two_powers;
use crate::select::shuffle_steps;
use crate::{Features, packed};

/// The size of the register that `lanes` fill, or start.
fn size_of(lanes: Lanes) -> Size {
    match lanes.bits() {
        ..=128 => Size::Xmmword,
        129..=256 => Size::Ymmword,
        _ => Size::Zmmword,
    }
}

impl CostTable for Features {
    fn preferences(&self) -> Preferences {
        Preferences {
            integer_registers: 15,
            vector_registers: 16,
            max_interleave: 4,
            unrolling: Unrolling { is_partial: true, is_runtime: true, budget: Cost::of(32), max_count: 8 },
            reduces_strength: true,
        }
    }

    /// Code is mostly position-independent, and so reaches a global only relative to `rip`.
    fn is_legal_address(&self, mode: AddressMode, _: Lanes) -> bool {
        i32::try_from(mode.offset).is_ok()
            && match mode.scale {
                scale if mode.has_global => scale == 0 && !mode.has_base,
                0 | 1 | 2 | 4 | 8 => true,
                _ => false,
            }
    }

    fn is_legal_immediate(&self, _: Op, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }

    fn operation(&self, action: Action, lanes: Lanes, operands: &[Operand]) -> Option<Cost> {
        let size = size_of(lanes);
        let operand = |index: usize| operands.get(index).copied().unwrap_or(Operand::Any);
        Some(Cost::of(match action {
            Action::Op(Op::Binary(FDiv)) | Action::Intrinsic(Intrinsic::Sqrt) if lanes.width >= 32 => {
                (if lanes.width == 32 { 8 } else { 12 }) * (size.bytes() / 16 + 1) / 2
            }
            Action::Op(Op::Select) if lanes.count == 1 => 1 + 3 * u32::from(lanes.lane.is_float()),
            _ if lanes.count == 1 => return None,
            Action::Op(Op::Select) if self.contains(Self::SSE41) => return Some(Cost::ONE + Cost::HALF),
            Action::Op(Op::Select) => 3,
            Action::Intrinsic(Intrinsic::Round) if self.contains(Self::SSE41) && lanes.width >= 32 => 4,
            _ if lanes.lane.is_float() || !self.has_integers(size, lanes.width) => return None,
            Action::Op(Op::Binary(Mul)) => self.product(lanes, [operand(0), operand(1)]),
            Action::Op(Op::Binary(op)) if op.is_shift() => self.shift(op, lanes, operand(1))?,
            _ if packed::instruction(*self, action, lanes.lane, size).is_some() => 1,
            Action::Op(Op::ICmp(_)) if self.has_evex(size, lanes.width) => 1,
            Action::Op(Op::ICmp(IntPredicate::Eq)) => 3,
            Action::Op(Op::ICmp(IntPredicate::Sgt)) => 7,
            Action::Op(_) => return None,
            Action::Intrinsic(intrinsic) => self.integer_intrinsic(intrinsic, lanes)?,
        }))
    }

    fn cast(&self, op: CastOp, from: Lanes, to: Lanes) -> Option<Cost> {
        use CastOp::*;
        let [sources, results] = [from, to].map(|lanes| self.integer_registers(lanes));
        let widest = if from.width > to.width { from } else { to };
        let pieces = widest.bits().div_ceil(self.vector_bits());
        let exists = |(_, needed)| self.contains(needed);
        Some(Cost::of(match (op, from.lane, to.lane) {
            // All but the first piece of a source are shuffled to its start.
            (ZExt | SExt, ..) if self.contains(Self::SSE41) => 2 * results - sources,
            (SExt, ..) => self.steps(from, to).map(|step| self.integer_registers(step)).sum::<u32>() + results,
            (Trunc, ..) => self.truncation(from, to),
            (ZExt, ..) => return None,
            _ if packed::conversion(op, from.lane, to.lane).is_some_and(exists) => {
                2 * pieces - sources.min(results).min(pieces) + if from.width == to.width { 0 } else { pieces / 2 }
            }
            (UiToFp, Type::I32, Type::FLOAT | Type::DOUBLE) => 6 * pieces,
            (UiToFp | SiToFp, Type::I64, Type::DOUBLE) => 6 * pieces,
            (FpToUi, Type::FLOAT | Type::DOUBLE, Type::I32) => 6 * pieces,
            _ => return None,
        }))
    }

    fn has_extending_load(&self, _: Lanes, _: Lanes) -> bool {
        self.contains(Self::SSE41)
    }

    fn mask_resize(&self, from: Lanes, to: Lanes) -> Option<Cost> {
        if self.has_evex(size_of(from), from.width.min(to.width)) {
            return Some(Cost::of(self.integer_registers(from).abs_diff(self.integer_registers(to))));
        } else if from.width < to.width && self.contains(Self::SSE41) {
            return self.cast(CastOp::SExt, from, to);
        }
        (from.width > to.width).then(|| Cost::of(self.packs(from, to)))
    }

    fn shuffle(&self, register: Lanes, mask: &[Option<u32>]) -> Option<Cost> {
        Some(Cost::of(shuffle_steps(*self, register, mask)))
    }

    fn lane_move(&self, direction: Direction, register: Lanes, index: u32) -> Option<Cost> {
        let (is_float, has_all) = (register.lane.is_float(), self.contains(Self::SSE41));
        let in_block = match (index % (128 / register.width), register.width) {
            (0, 32 | 64) => Cost::of(u32::from(!is_float)),
            (_, 32 | 64) if is_float => Cost::ONE,
            (_, 8) if !has_all => Cost::of(if direction == Direction::Load { 2 } else { 3 }),
            (_, 32 | 64) if !has_all => Cost::of(2),
            _ => Cost::ONE + Cost::HALF,
        };
        let is_upper = index * register.width >= 128;
        Some(in_block + Cost::of(u32::from(is_upper) * if direction == Direction::Load { 1 } else { 2 }))
    }

    fn interleaving(&self, direction: Direction, register: Lanes, factor: u32) -> Option<Cost> {
        let rounds = (128 / register.width).ilog2();
        let looked_up = if self.contains(Self::SSSE3) { 2 * factor - 1 } else { u32::MAX };
        let in_block = match direction {
            Direction::Store if factor.is_power_of_two() => factor.ilog2(),
            _ if register.width == 64 || (register.width, factor) == (32, 2) => 1,
            Direction::Store if register.width == 32 => 2,
            Direction::Store => looked_up.min(30),
            Direction::Load if factor == 2 || (factor == 4 && rounds > 3 && self.contains(Self::SSSE3)) => 3,
            Direction::Load if factor.is_multiple_of(2) => rounds,
            Direction::Load if register.width == 32 => 3,
            Direction::Load => looked_up.min(2 * rounds),
        };
        let blocks = register.bits() / 128;
        let is_whole = register.width >= 32 || self.has_integers(size_of(register), register.width);
        Some(Cost::of(in_block * if is_whole { 1 } else { blocks } + blocks - 1))
    }

    fn masked(&self, kind: Masked, register: Lanes) -> Option<Cost> {
        let (has_masks, is_wide) = (self.has_evex(size_of(register), register.width), register.width >= 32);
        Some(Cost::of(match kind {
            Masked::Load | Masked::Store if has_masks => 2,
            Masked::Load if is_wide && self.contains(Self::AVX) => 2,
            Masked::Store if is_wide && self.contains(Self::AVX) => 6,
            // Many processors do these no faster than lane by lane.
            Masked::Gather if is_wide && self.contains(Self::AVX2) => 4 + 3 * register.count,
            Masked::Scatter if is_wide && has_masks => 4 + 4 * register.count,
            _ => return None,
        }))
    }

    fn idiom(&self, idiom: Idiom, narrow: Lanes, wide: Lanes) -> Option<Cost> {
        let registers = self.integer_registers(narrow);
        Some(Cost::of(match (idiom, narrow.width, wide.width) {
            (Idiom::Average { rounds_up: true } | Idiom::Saturating(_), 8 | 16, _) => registers,
            (Idiom::Average { .. } | Idiom::Distance, ..) => 4 * registers,
            (Idiom::HighProduct { .. }, 16, _) => registers,
            (Idiom::HighProduct { .. }, ..) => 7 * registers,
            (Idiom::Saturation { is_signed: false }, 16, 32) if !self.contains(Self::SSE41) => 8 * registers,
            (Idiom::Saturation { .. }, 8 | 16, 16 | 32) => self.packs(wide, narrow),
            _ if narrow.bits() < 64 => return None,
            (Idiom::SumOfProducts, _, 32) | (Idiom::Sum { is_signed: true }, 16, 32) => 2 * registers,
            (Idiom::SumOfDistances, ..) | (Idiom::Sum { is_signed: false }, 8, _) => 2 * registers,
            (Idiom::Count, ..) if narrow.width == wide.width => registers,
            (Idiom::Count, _, 16..) => registers + 2,
            (Idiom::Sum { is_signed: true }, 8, _) => 4 * registers,
            (Idiom::Sum { is_signed: false }, 16, 32) | (Idiom::Sum { is_signed: false }, 32, 64) => 4 * registers,
            _ => return None,
        }))
    }
}

impl Features {
    /// How many of the widest registers with integer instructions `lanes` take.
    fn integer_registers(self, lanes: Lanes) -> u32 {
        lanes.bits().div_ceil(if self.contains(Self::AVX2) { self.vector_bits() } else { 128 })
    }

    /// The vectors on the way from one width to another, without the first.
    fn steps(self, from: Lanes, to: Lanes) -> impl Iterator<Item = Lanes> {
        let (first, last) = (from.width.ilog2(), to.width.ilog2());
        (if first < last { first + 1..last + 1 } else { last..first }).map(move |power| from.of_integers(1 << power))
    }

    /// Narrowing lanes whose values fit. Wide registers need their blocks put in order at the end.
    fn packs(self, from: Lanes, to: Lanes) -> u32 {
        let ordering = if self.contains(Self::AVX2) && from.bits() > 128 { self.integer_registers(to) } else { 0 };
        self.steps(from, to).map(|step| self.integer_registers(step)).sum::<u32>() + ordering
    }

    fn truncation(self, from: Lanes, to: Lanes) -> u32 {
        let cleared = match (from.width, to.width) {
            (64, 32) => 0,
            (_, 16) if !self.contains(Self::SSE41) => 2,
            _ => 1,
        };
        self.packs(from, to) + cleared * self.integer_registers(from.of_integers(from.width.min(32)))
    }

    fn product(self, lanes: Lanes, factors: [Operand; 2]) -> u32 {
        let fit = |width, is_signed| factors.map(|factor| factor.bounds().fits(width, is_signed));
        let is_two_shifts = matches!(factors[1], Operand::Constant(factor) if two_powers(factor as u64).is_some());
        match lanes.width {
            _ if factors[1].is_power_of_two() => 1 + u32::from(lanes.width == 8),
            16 => 1,
            32 if self.contains(Self::SSE41) => 1,
            _ if is_two_shifts => 3,
            8 => 6,
            32 if fit(16, true) == [true; 2] || fit(16, false) == [true; 2] => 2,
            32 => 6,
            _ if fit(32, false) == [true; 2] || (fit(32, true) == [true; 2] && self.contains(Self::SSE41)) => 1,
            _ if packed::instruction(self, Op::Binary(Mul).into(), lanes.lane, size_of(lanes)).is_some() => 3,
            _ if fit(32, false).contains(&true) => 5,
            _ => 8,
        }
    }

    fn shift(self, op: BinaryOp, lanes: Lanes, amount: Operand) -> Option<u32> {
        let (action, size) = (Op::Binary(op).into(), size_of(lanes));
        let by_one_count = amount.is_uniform() && packed::instruction(self, action, lanes.lane, size).is_some();
        Some(match (op, lanes.width) {
            _ if by_one_count || packed::variable_shift(self, action, lanes.lane, size).is_some() => 1,
            (AShr, 8 | 64) if amount == Operand::Constant((lanes.width - 1).into()) => 2,
            (AShr, 8 | 64) if amount.is_uniform() => 4,
            (AShr, 64) => 1 + 2 * self.shift(LShr, lanes, amount)?,
            (_, 8) if amount.is_uniform() => 2,
            (Shl, ..=32) if amount == Operand::Constants => self.product(lanes, [Operand::Any; 2]),
            (_, ..=16) => lanes.width.ilog2() * if self.contains(Self::SSE41) { 4 } else { 6 },
            (Shl, 32) => 3 + self.product(lanes, [Operand::Any; 2]),
            (_, 32) => 12,
            _ => 4,
        })
    }

    fn integer_intrinsic(self, intrinsic: Intrinsic, lanes: Lanes) -> Option<u32> {
        use Intrinsic::*;
        let shuffles_bytes = self.contains(Self::SSSE3);
        Some(match (intrinsic, lanes.width) {
            (Umin | Umax, 16) | (Abs, 8 | 16) => 2,
            (Smin | Smax, 8) => 4,
            (UmulHigh, 32) => 6,
            (SmulHigh, 32) => {
                if self.contains(Self::SSE41) {
                    6
                } else {
                    9
                }
            }
            (Ctpop, 8) if shuffles_bytes => 6,
            (Ctpop, 64) if shuffles_bytes => 7,
            (Ctpop, _) if shuffles_bytes => 6 + lanes.width / 16,
            (Ctpop, _) => 10 + lanes.width / 16,
            (Bswap, _) if shuffles_bytes => 1,
            (Bswap, _) => 5,
            (Ctlz, 32) => 6,
            _ => return None,
        })
    }
}
