//! Moving single lanes between vectors and scalars.

use super::shuffle::control;
use crate::Features;
use crate::select::prelude::*;

impl Selector<'_> {
    fn lane_index(&self, index: Value) -> u8 {
        self.bits(index).expect("a legal lane's index is a constant") as u8
    }

    pub(in crate::select) fn extract_lane(&mut self, ty: Type, vector: Value, index: Value) -> Virtual {
        let (size, index, vector) = (size_of(ty), self.lane_index(index), self.register(vector));
        if matches!(size, Byte | Word) {
            let (word, word_index) = (self.temporary(Class::Integer), if size == Byte { index / 2 } else { index });
            self.emit(Mnemonic::Pextrw, [Write(word, Dword), Read(vector, Xmmword), Immediate(word_index.into())]);
            let is_upper = size == Byte && index % 2 == 1;
            return if is_upper { self.combine(Mnemonic::Shr, Dword, word, Immediate(8)) } else { word };
        }
        let first = index * size.bytes() as u8 / 4;
        let lowest = if first == 0 { vector } else { self.permute(Mnemonic::Pshufd, vector, [first, 3, 3, 3]) };
        if ty.is_float() { lowest } else { self.cross(lowest, size) }
    }

    /// If `value` is the first lane of a vector, and can be stored from there: that vector.
    pub(in crate::select) fn first_lane_of(&self, value: Value) -> Option<Value> {
        let (inst, Op::ExtractElement) = self.exclusive(value)? else { return None };
        let [vector, index] = self.body.first_operands(inst);
        (self.lane_index(index) == 0 && self.size(value).bytes() >= 4).then_some(vector)
    }

    pub(super) fn insert_lane(&mut self, inst: Inst) -> Virtual {
        let [vector, lane, index] = self.body.first_operands(inst);
        let (size, index) = (self.size(lane), self.lane_index(index));
        if size.bytes() >= 4
            && let Some(lanes) = self.listed_lanes(inst, size)
        {
            return self.build_vector(&lanes[..16 / size.bytes() as usize], size);
        } else if size.bytes() < 4 && index == 0 && self.context.is_undef_or_poison(vector) {
            let lane = self.register(lane);
            return self.cross(lane, Dword);
        }
        let vector = self.register(vector);
        if size.bytes() < 4 || (self.features.contains(Features::SSE41) && !self.type_of(lane).is_float()) {
            let mnemonic = [Mnemonic::Pinsrb, Mnemonic::Pinsrw, Mnemonic::Pinsrd, Mnemonic::Pinsrq];
            let lane = Read(self.register(lane), widened(size));
            return self.join_by(mnemonic[size.bytes().ilog2() as usize], vector, lane, index);
        }
        let lane = self.in_first_lane(lane);
        match (size, index) {
            (Qword, 0) => self.combine(Mnemonic::Movsd, Xmmword, vector, Read(lane, Xmmword)),
            (Qword, _) => self.join(Mnemonic::Punpcklqdq, vector, lane),
            (_, 0) => self.combine(Mnemonic::Movss, Xmmword, vector, Read(lane, Xmmword)),
            _ => self.insert_doubleword(vector, lane, index),
        }
    }

    /// Pairs the new lane with its neighbour, and then that pair with the other half.
    fn insert_doubleword(&mut self, vector: Virtual, lane: Virtual, index: u8) -> Virtual {
        let pair = self.join_by(Mnemonic::Shufps, lane, Anywhere(vector, Xmmword), control([0, 0, index ^ 1, 0]));
        let (low, high, picks) = match index {
            1 => (pair, vector, [2, 0, 2, 3]),
            2 => (vector, pair, [0, 1, 0, 2]),
            _ => (vector, pair, [0, 1, 2, 0]),
        };
        self.join_by(Mnemonic::Shufps, low, Anywhere(high, Xmmword), control(picks))
    }

    /// The lanes of a vector that a row of insertions builds from nothing. Those that may be anything are `None`.
    fn listed_lanes(&self, mut inst: Inst, size: Size) -> Option<[Option<Value>; 4]> {
        let mut lanes = [None; 4];
        for _ in 0..16 / size.bytes() {
            let [vector, lane, index] = self.body.first_operands(inst);
            lanes[usize::from(self.lane_index(index))].get_or_insert(lane);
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

    fn build_vector(&mut self, lanes: &[Option<Value>], size: Size) -> Virtual {
        let is_blank = |lane: &Option<Value>| lane.is_none_or(|lane| self.context.is_zero(lane));
        match *lanes {
            [Some(only), ref rest @ ..] if rest.iter().all(Option::is_none) => self.in_first_lane(only),
            [Some(only), ref rest @ ..] if rest.iter().all(is_blank) && !self.type_of(only).is_float() => {
                self.in_first_lane(only)
            }
            _ if lanes.iter().all(is_blank) => self.vector_number(0, Xmmword),
            _ => {
                let (low, high) = lanes.split_at(lanes.len() / 2);
                let is_quadword = low.len() as u32 * size.bytes() == 8;
                let [low, high] = [low, high].map(|half| self.build_vector(half, size));
                self.join(if is_quadword { Mnemonic::Punpcklqdq } else { Mnemonic::Punpckldq }, low, high)
            }
        }
    }

    /// A vector that starts with a scalar of 32 or 64 bits. After an integer, the other lanes are zero.
    fn in_first_lane(&mut self, scalar: Value) -> Virtual {
        let size = self.size(scalar);
        if self.type_of(scalar).is_float() {
            self.register(scalar)
        } else if let Some(bits) = self.bits(scalar) {
            self.vector_number(bits as u128 & (u128::MAX >> (128 - 8 * size.bytes())), size)
        } else if let Some(address) = self.folded(scalar, size) {
            self.load(if size == Dword { Type::FLOAT } else { Type::DOUBLE }, address)
        } else {
            let register = self.register(scalar);
            self.cross(register, size)
        }
    }
}
