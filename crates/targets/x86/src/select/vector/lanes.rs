//! Moving single lanes between scalars and vectors of 128 bits. The legaliser takes wider ones in halves.

use smallvec::SmallVec;

use super::planner::Pick;
use crate::Features;
use crate::select::prelude::*;

const EXTRACTIONS: [Mnemonic; 4] = [Mnemonic::Pextrb, Mnemonic::Pextrw, Mnemonic::Pextrd, Mnemonic::Pextrq];
const INSERTIONS: [Mnemonic; 4] = [Mnemonic::Pinsrb, Mnemonic::Pinsrw, Mnemonic::Pinsrd, Mnemonic::Pinsrq];

/// What each lane of `size` is, by its index.
fn picks(size: Size, pick: impl Fn(usize) -> Pick) -> SmallVec<[Pick; 4]> {
    (0..16 / size.bytes() as usize).map(pick).collect()
}

/// Whether `movss` or `movsd` reaches the lane.
fn is_moved_whole(index: usize, size: Size) -> bool {
    index == 0 && size.bytes() >= 4
}

impl Selector<'_> {
    fn lane_index(&self, index: Value) -> usize {
        self.bits(index).expect("a legal lane's index is a constant") as usize
    }

    /// An integer comes extended with zeros, unless it is a byte and there is no SSE4.1.
    pub(in crate::select) fn extract_lane(&mut self, ty: Type, vector: Value, index: Value) -> Virtual {
        let (size, index) = (size_of(ty), self.lane_index(index));
        let offset = index * size.bytes() as usize;
        if vector.as_inst().is_some()
            && let Some(address) = self.folded(vector, size)
        {
            return self.load(ty, address.plus(offset as i32));
        }
        let (vector, has_all) = (self.register(vector), self.features.contains(Features::SSE41));
        if size == Byte && !has_all {
            let word = self.extract_integer(vector, Word, index / 2);
            return if index % 2 == 1 { self.combine(Mnemonic::Shr, Dword, word, Immediate(8)) } else { word };
        } else if size.bytes() < 4 || (has_all && index > 0 && !ty.is_float()) {
            return self.extract_integer(vector, size, index);
        }
        let lanes = picks(size, |lane| if lane == 0 { Pick::of(0, offset) } else { Pick::Any });
        let lowest = self.permute_lanes([vector; 2], &lanes, size, ty.is_float());
        if ty.is_float() { lowest } else { self.cross(lowest, size) }
    }

    fn extract_integer(&mut self, vector: Virtual, size: Size, index: usize) -> Virtual {
        let (mnemonic, lane) = (EXTRACTIONS[size.bytes().ilog2() as usize], self.temporary(Class::Integer));
        self.emit(mnemonic, [Write(lane, widened(size)), Read(vector, Xmmword), Immediate(index as i64)]);
        lane
    }

    /// If `value` is a lane that can be stored straight from its vector: that vector, and its index.
    pub(in crate::select) fn storable_lane(&self, value: Value) -> Option<(Value, usize)> {
        let (inst, Op::ExtractElement) = self.exclusive(value)? else { return None };
        let [vector, index] = self.body.first_operands(inst);
        let index = self.lane_index(index);
        (is_moved_whole(index, self.size(value)) || self.features.contains(Features::SSE41)).then_some((vector, index))
    }

    pub(in crate::select) fn store_lane(&mut self, vector: Value, index: usize, size: Size, pointer: Value) {
        let (vector, address) = (self.register(vector), self.address(pointer));
        if is_moved_whole(index, size) {
            return self.store(vector, size, address);
        }
        let mnemonic = EXTRACTIONS[size.bytes().ilog2() as usize];
        self.emit(mnemonic, [Memory(address, size), Read(vector, Xmmword), Immediate(index as i64)]);
    }

    pub(super) fn insert_lane(&mut self, inst: Inst) -> Virtual {
        let [vector, lane, index] = self.body.first_operands(inst);
        let (size, index, is_float) = (self.size(lane), self.lane_index(index), self.type_of(lane).is_float());
        if index == 0 && self.context.is_undef_or_poison(vector) {
            return self.in_first_lane(lane);
        } else if let Some(built) = self.built_from_nothing(inst, size) {
            return built;
        } else if is_float && let Some(inserted) = self.insert_float(vector, lane, index) {
            return inserted;
        }
        let vector = self.register(vector);
        if !is_float && (size.bytes() < 4 || self.features.contains(Features::SSE41)) {
            let lane = match self.folded(lane, size) {
                Some(address) => Memory(address, size),
                None => Read(self.register(lane), widened(size)),
            };
            return self.insert_by(INSERTIONS[size.bytes().ilog2() as usize], vector, lane, index);
        }
        let lanes =
            picks(size, |own| if own == index { Pick::of(1, 0) } else { Pick::of(0, own * size.bytes() as usize) });
        let lane = self.in_first_lane(lane);
        self.permute_lanes([vector, lane], &lanes, size, is_float)
    }

    fn insert_by(&mut self, mnemonic: Mnemonic, vector: Virtual, lane: Argument, control: usize) -> Virtual {
        let result = self.temporary(Class::Float);
        self.emit(mnemonic, [Modify(result, vector, Xmmword), lane, Immediate(control as i64)]);
        result
    }

    /// The insertions that need no register for the float: it is in memory, or is computed from the lane that it replaces.
    fn insert_float(&mut self, vector: Value, lane: Value, index: usize) -> Option<Virtual> {
        let size = self.size(lane);
        if let Some((inst, Op::Binary(op))) = self.exclusive(lane)
            && let [left, right] = self.body.first_operands(inst)
            && let Some((extraction, Op::ExtractElement)) = self.definition(left)
            && let [original, position] = self.body.first_operands(extraction)
            && (original, self.lane_index(position), index) == (vector, 0, 0)
        {
            let (vector, right) = (self.register(vector), self.register_or_memory(right, size));
            return Some(self.combine(crate::select::float::instruction(op, size), Xmmword, vector, right));
        } else if size == Dword && !self.features.contains(Features::SSE41) {
            return None;
        }
        let (source, vector) = (Memory(self.folded(lane, size)?, size), self.register(vector));
        Some(match size {
            Dword => self.insert_by(Mnemonic::Insertps, vector, source, index << 4),
            _ => self.combine([Mnemonic::Movlps, Mnemonic::Movhps][index], Xmmword, vector, source),
        })
    }

    /// A vector whose lanes are all listed, if that is better made as a whole than one insertion after another.
    fn built_from_nothing(&mut self, inst: Inst, size: Size) -> Option<Virtual> {
        let lanes = self.listed_lanes(inst, size)?;
        let is_whole_better =
            !self.features.contains(Features::SSE41) || lanes[1..].iter().all(|&it| self.is_blank(it));
        is_whole_better.then(|| self.build_vector(&lanes, size))
    }

    /// The lanes of 32 or 64 bits that a row of insertions puts in a constant. Those that may be anything are `None`.
    fn listed_lanes(&self, mut inst: Inst, size: Size) -> Option<SmallVec<[Option<Value>; 4]>> {
        let count = Some(16 / size.bytes() as usize).filter(|&count| count <= 4)?;
        let mut lanes = SmallVec::<[Option<Value>; 4]>::from_elem(None, count);
        for _ in 0..count {
            let [vector, lane, index] = self.body.first_operands(inst);
            lanes[self.lane_index(index)].get_or_insert(lane);
            if let Some(constant) = vector.as_constant() {
                let rest = (0..).map(|index| self.context.element(constant, index).map(Value::from));
                for (lane, other) in lanes.iter_mut().zip(rest) {
                    *lane = lane.or(other.filter(|&other| !self.context.is_undef_or_poison(other)));
                }
                return Some(lanes);
            }
            inst = self.exclusive(vector).filter(|&(_, op)| op == Op::InsertElement)?.0;
        }
        None
    }

    fn is_blank(&self, lane: Option<Value>) -> bool {
        lane.is_none_or(|lane| self.context.is_zero(lane))
    }

    fn build_vector(&mut self, lanes: &[Option<Value>], size: Size) -> Virtual {
        match *lanes {
            _ if lanes.iter().all(|&lane| self.is_blank(lane)) => self.vector_number(0, Xmmword),
            [Some(only), ref rest @ ..] if rest.iter().all(|&lane| self.is_blank(lane)) => {
                let is_cleared = !self.type_of(only).is_float() || self.foldable_load(only).is_some();
                let first = self.in_first_lane(only);
                if is_cleared || rest.iter().all(Option::is_none) {
                    return first;
                }
                let lanes = picks(size, |lane| if lane == 0 { Pick::of(0, 0) } else { Pick::Zero });
                self.permute_lanes([first; 2], &lanes, size, true)
            }
            _ => {
                let (low, high) = lanes.split_at(lanes.len() / 2);
                let mnemonic =
                    if low.len() as u32 * size.bytes() == 8 { Mnemonic::Unpcklpd } else { Mnemonic::Unpcklps };
                let [low, high] = [low, high].map(|half| self.build_vector(half, size));
                self.combine(mnemonic, Xmmword, low, Anywhere(high, Xmmword))
            }
        }
    }

    /// A vector that starts with a scalar. If that has 32 or 64 bits and is an integer or was loaded, the rest is zero.
    fn in_first_lane(&mut self, scalar: Value) -> Virtual {
        let size = widened(self.size(scalar));
        if let Some(bits) = self.bits(scalar) {
            self.vector_number(bits as u128 & (u128::MAX >> (128 - 8 * size.bytes())), size)
        } else if let Some(address) = self.folded(scalar, size) {
            self.load(if size == Dword { Type::FLOAT } else { Type::DOUBLE }, address)
        } else if self.type_of(scalar).is_float() {
            self.register(scalar)
        } else {
            let register = self.register(scalar);
            self.cross(register, size)
        }
    }
}
