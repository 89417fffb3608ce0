//! The cost of moving lanes: shuffles, insertions, extractions and reductions.

use bezoar_ir::{BinaryOp, Flags, Op, Type};

use super::CostModel;
use crate::{Action, Cost, Direction, Lanes};

/// A shuffle whose result has the type of its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShuffleKind {
    /// One lane, to all.
    Broadcast,
    Reverse,
    /// The last lane of one source, and then the first lanes of the other.
    Splice,
}

impl CostModel<'_> {
    pub fn shuffle_of_kind(&self, kind: ShuffleKind, ty: Type) -> Cost {
        let Some((register, registers)) = self.split(self.lanes(ty)) else { return Cost::FREE };
        let count = register.count.min(self.lanes(ty).count);
        let index = |lane: u32| match kind {
            ShuffleKind::Broadcast => 0,
            ShuffleKind::Reverse => count - 1 - lane,
            ShuffleKind::Splice if lane == 0 => count - 1,
            ShuffleKind::Splice => register.count + lane - 1,
        };
        let mask: Vec<_> = (0..register.count).map(|lane| (lane < count).then(|| index(lane))).collect();
        self.register_shuffle(register, &mask) * if kind == ShuffleKind::Broadcast { 1 } else { registers }
    }

    /// A `shufflevector` of one or two values of type `source`. The mask may have any length, and `None` for poison.
    pub fn shuffle(&self, source: Type, mask: &[Option<u32>]) -> Cost {
        let source = self.lanes(source);
        let Some((register, _)) = self.split(source.with_count(source.count.max(mask.len() as u32))) else {
            return Cost::FREE;
        };
        let padding = source.count.next_multiple_of(register.count) - source.count;
        let locate = |index: u32| if index < source.count { index } else { index + padding };
        let result = |wanted: &[Option<u32>]| self.gathering(register, wanted.iter().map(|index| index.map(locate)));
        mask.chunks(register.count as usize).map(result).sum()
    }

    /// One register with the `wanted` lanes of any number of others.
    fn gathering(&self, register: Lanes, wanted: impl Iterator<Item = Option<u32>>) -> Cost {
        let mut sources = Vec::new();
        let mut renumber = |index: u32| {
            let source = index / register.count;
            let place = sources.iter().position(|&own| own == source).unwrap_or_else(|| {
                sources.push(source);
                sources.len() - 1
            });
            place.min(1) as u32 * register.count + index % register.count
        };
        let mut mask: Vec<_> = wanted.map(|index| index.map(&mut renumber)).collect();
        mask.resize(register.count as usize, None);
        self.register_shuffle(register, &mask) * (sources.len().max(2) as u32 - 1)
    }

    fn register_shuffle(&self, register: Lanes, mask: &[Option<u32>]) -> Cost {
        if (0..).zip(mask).all(|(lane, index)| index.is_none_or(|index| index == lane)) {
            return Cost::FREE;
        }
        let has_two_sources = mask.iter().flatten().any(|&index| index >= register.count);
        self.table().shuffle(register, mask).unwrap_or(Cost::of(1 + u32::from(has_two_sources)))
    }

    /// A scalar, to all lanes of a vector of type `ty`.
    pub fn splat(&self, ty: Type) -> Cost {
        self.extract(ty, Some(0)) + self.shuffle_of_kind(ShuffleKind::Broadcast, ty)
    }

    /// An `extractelement` from a vector of type `ty`. The index is `None` unless it is a constant.
    pub fn extract(&self, ty: Type, index: Option<u32>) -> Cost {
        let lanes = self.lanes(ty);
        index.map_or(Cost::of(2 + self.parts(lanes)), |index| self.lane_move(Direction::Load, lanes, index))
    }

    /// The same for an `insertelement`.
    pub fn insert(&self, ty: Type, index: Option<u32>) -> Cost {
        let lanes = self.lanes(ty);
        index.map_or(Cost::of(4 + 3 * self.parts(lanes)), |index| self.lane_move(Direction::Store, lanes, index))
    }

    /// Taking every lane out of a vector.
    pub fn extract_all(&self, ty: Type) -> Cost {
        self.all_extracted(self.lanes(ty))
    }

    /// Building a vector from scalars.
    pub fn insert_all(&self, ty: Type) -> Cost {
        self.all_inserted(self.lanes(ty))
    }

    pub(super) fn all_extracted(&self, lanes: Lanes) -> Cost {
        self.all_moved(Direction::Load, lanes)
    }

    pub(super) fn all_inserted(&self, lanes: Lanes) -> Cost {
        self.all_moved(Direction::Store, lanes)
    }

    /// A wide register is cut, or joined, once for all of its lanes.
    fn all_moved(&self, direction: Direction, lanes: Lanes) -> Cost {
        let Some((register, registers)) = self.split(lanes) else { return Cost::FREE };
        let piece = lanes.with_count(lanes.count.min(self.types.vector / register.width));
        let pieces = lanes.count.div_ceil(piece.count);
        let each: Cost = (0..piece.count).map(|index| self.lane_move(direction, piece, index)).sum();
        each * pieces + Cost::of(pieces - registers)
    }

    fn lane_move(&self, direction: Direction, lanes: Lanes, index: u32) -> Cost {
        let Some((register, _)) = self.split(lanes) else { return Cost::FREE };
        self.table().lane_move(direction, register, index % register.count).unwrap_or(Cost::ONE)
    }

    /// An `llvm.vector.reduce.*` of a vector of type `ty`, whose lanes `step` combines in any order.
    pub fn reduction(&self, step: impl Into<Action>, ty: Type, flags: Flags) -> Cost {
        let (step, mut lanes) = (step.into(), self.lanes(ty));
        let Some((register, registers)) = self.split(lanes) else { return self.ordered_reduction(step, ty) };
        if lanes.lane == Type::I1 && matches!(step, Action::Op(Op::Binary(BinaryOp::And | BinaryOp::Or))) {
            return Cost::of(registers + 1);
        }
        let mut cost = self.lanewise(step, register, &[], flags) * (registers - 1);
        lanes.count = lanes.count.min(register.count);
        while lanes.count > 1 {
            lanes.count = lanes.count.div_ceil(2);
            cost += Cost::ONE + self.lanewise(step, lanes.with_count(lanes.count.max(2)), &[], flags);
        }
        cost + self.lane_move(Direction::Load, register, 0)
    }

    /// The same, if the lanes have to be combined from the first to the last.
    pub fn ordered_reduction(&self, step: impl Into<Action>, ty: Type) -> Cost {
        let lanes = self.lanes(ty);
        self.all_extracted(lanes) + self.lanewise(step.into(), lanes.with_count(1), &[], Flags::empty()) * lanes.count
    }
}
