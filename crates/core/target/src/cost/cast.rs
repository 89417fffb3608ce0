//! The cost of casts, and of changing the width of a mask.

use bezoar_ir::CastOp::{self, *};
use bezoar_ir::Type;

use super::CostModel;
use crate::{Cost, Lanes};

impl CostModel<'_> {
    /// A mask is taken to have lanes as wide as those on the other side.
    pub fn cast(&self, op: CastOp, from: Type, to: Type) -> Cost {
        self.cast_lanes(op, self.lanes(from), self.lanes(to))
    }

    /// What a cast adds to a load that it alone uses.
    pub fn cast_of_load(&self, op: CastOp, from: Type, to: Type) -> Cost {
        self.loaded_cast(op, self.lanes(from), self.lanes(to))
    }

    /// Using a mask of `lanes` lanes with values of `to` bits, when it came from comparing values of `from` bits.
    pub fn mask_resize(&self, lanes: u32, from: u32, to: u32) -> Cost {
        let [from, to] = [from, to].map(|width| Lanes { lane: Type::int(width), width, count: lanes });
        if from == to || self.split(from).and(self.split(to)).is_none() {
            return Cost::FREE;
        }
        self.table().mask_resize(from, to).unwrap_or_else(|| self.resizing(from, to))
    }

    pub(super) fn loaded_cast(&self, op: CastOp, from: Lanes, to: Lanes) -> Cost {
        match op {
            BitCast => Cost::FREE,
            ZExt | SExt if to.count == 1 && self.words(to) == 1 => Cost::FREE,
            ZExt | SExt
                if self.split(from).and(self.split(to)).is_some() && self.table().has_extending_load(from, to) =>
            {
                Cost::of(self.parts(to) - self.parts(from)) + Cost::HALF * self.parts(to)
            }
            _ => self.cast_lanes(op, from, to),
        }
    }

    pub(super) fn cast_lanes(&self, op: CastOp, from: Lanes, to: Lanes) -> Cost {
        if from.count == 1 && to.count == 1 {
            return self.scalar_cast(op, from, to);
        } else if op == BitCast {
            return self.vector_bitcast(from, to);
        }
        let in_registers = self.split(from).and(self.split(to)).and_then(|_| self.register_cast(op, from, to));
        in_registers.unwrap_or_else(|| {
            let each = self.scalar_cast(op, from.with_count(1), to.with_count(1));
            each * from.count + self.all_extracted(from) + self.all_inserted(to)
        })
    }

    fn scalar_cast(&self, op: CastOp, from: Lanes, to: Lanes) -> Cost {
        let is_soft = |lanes: Lanes| self.words(lanes) > 1 || (lanes.lane.is_float() && !self.has_float(lanes.lane));
        match op {
            Trunc | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => Cost::FREE,
            ZExt => Cost::HALF * self.words(to),
            SExt | BitCast => Cost::of(self.words(to)),
            _ if is_soft(from) || is_soft(to) => self.call * 6 * self.words(from).max(self.words(to)),
            UiToFp if from.width == self.types.word => Cost::of(9),
            FpToUi if to.width == self.types.word => Cost::of(9),
            _ => Cost::of(2),
        }
    }

    fn vector_bitcast(&self, from: Lanes, to: Lanes) -> Cost {
        match (self.split(from), self.split(to)) {
            (Some((_, registers)), _) if from.lane == Type::I1 => Cost::of(3 * registers - 2),
            (_, Some((_, registers))) if to.lane == Type::I1 => Cost::of(4 * registers),
            (Some(_), Some(_)) => Cost::FREE,
            (Some(_), None) | (None, Some(_)) => Cost::of(from.bits().div_ceil(self.types.word)),
            (None, None) => Cost::of(2) * from.count.abs_diff(to.count),
        }
    }

    fn register_cast(&self, op: CastOp, from: Lanes, to: Lanes) -> Option<Cost> {
        if from.lane == Type::I1 {
            let integers = to.of_integers(to.width);
            return Some(match op {
                SExt => Cost::FREE,
                ZExt => Cost::of(self.parts(to)),
                _ => Cost::of(self.parts(to)) + self.cast_lanes(SiToFp, integers, to),
            });
        } else if to.lane == Type::I1 {
            return (op == Trunc).then(|| Cost::of(2 * self.parts(from)));
        }
        self.table().cast(op, from, to).or_else(|| match op {
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => Some(self.resizing(from, to)),
            SiToFp | UiToFp if from.width < 32 => {
                let wider = from.of_integers(32);
                let extension = self.cast_lanes(if op == SiToFp { SExt } else { ZExt }, from, wider);
                Some(extension + self.register_cast(SiToFp, wider, to)?)
            }
            FpToSi | FpToUi if to.width < 32 => {
                let wider = to.of_integers(32);
                Some(self.register_cast(FpToSi, from, wider)? + self.cast_lanes(Trunc, wider, to))
            }
            _ => None,
        })
    }

    /// Doubles or halves the width of the lanes step by step, with an instruction for each register of a result.
    fn resizing(&self, from: Lanes, to: Lanes) -> Cost {
        let (first, last) = (from.width.ilog2(), to.width.ilog2());
        let steps = if first < last { first + 1..last + 1 } else { last..first };
        steps.map(|power| Cost::of(self.parts(from.of_integers(1 << power)))).sum()
    }
}
