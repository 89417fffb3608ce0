//! What moves lanes. Arithmetic on vectors is with that on scalars.

use super::builder::Builder;
use super::types::{I32, Type, Value};

impl Builder<'_> {
    pub fn rearrangement(&mut self) {
        let ty = self.type_where(Type::is_vector, I32.with_length(2));
        let vector = self.value(ty);
        let result = match self.random.below(8) {
            0 | 1 => self.vector_to_scalar(&vector),
            2 => {
                let lane = self.operand(ty.element());
                self.insert(&vector, &lane)
            }
            3 => self.intrinsic(ty, "vector.reverse", &[&vector]),
            4 | 5 => self.masked(&vector),
            _ => self.shuffle(&vector, ty.lanes()),
        };
        self.keep(result);
    }

    /// Chooses lanes as AVX-512's intrinsics do: by the bits of an integer, perhaps with a comparison.
    fn masked(&mut self, vector: &Value) -> Value {
        let ty = vector.ty;
        let bits = self.value(Type::integer(ty.lanes()));
        let mut mask = self.cast("bitcast", &bits, ty.with_width(1));
        if self.random.one_in(2) {
            let comparison = self.comparison(ty);
            mask = self.binary(self.random.word("and and or xor"), &mask, &comparison);
        }
        let other = self.operand(ty);
        let chosen = if ty.is_float() {
            vector.clone()
        } else {
            self.binary(self.random.word("add sub and xor mul"), vector, &other)
        };
        self.select(&mask, &chosen, &if self.random.one_in(3) { Value::zero(ty) } else { other })
    }

    fn lane_index(&mut self, ty: Type) -> Value {
        if self.random.one_in(3) {
            self.index_below(ty.lanes())
        } else {
            Value::number(I32, self.random.below(ty.lanes()))
        }
    }

    fn insert(&mut self, vector: &Value, lane: &Value) -> Value {
        let index = self.lane_index(vector.ty);
        self.compute(vector.ty, format!("insertelement {vector}, {lane}, {index}"))
    }

    pub fn vector_to_scalar(&mut self, vector: &Value) -> Value {
        let element = vector.ty.element();
        if self.random.one_in(2) {
            // An index that is computed could itself come from a vector, without end.
            let index = match self.known_where(|ty| ty == I32) {
                Some(value) if self.random.one_in(3) => self.with_number("urem", &value, vector.ty.lanes()),
                _ => Value::number(I32, self.random.below(vector.ty.lanes())),
            };
            return self.compute(element, format!("extractelement {vector}, {index}"));
        }
        let names = if element.is_float() {
            "fadd fmul fminimum fmaximum"
        } else {
            "add add mul and or xor smin smax umin umax"
        };
        match self.random.word(names) {
            name @ ("fadd" | "fmul") => {
                let start = self.constant(element);
                self.intrinsic(element, &format!("vector.reduce.{name}"), &[&start, vector])
            }
            name => self.intrinsic(element, &format!("vector.reduce.{name}"), &[vector]),
        }
    }

    pub fn scalar_to_vector(&mut self, lane: &Value, length: u32) -> Value {
        let ty = lane.ty.with_length(length);
        if self.random.one_in(2) {
            let others = self.constant(ty);
            return self.insert(&others, lane);
        }
        let (poison, zeros) = (Value::poison(ty), Value::zero(I32.with_length(length)));
        let first = self.compute(ty, format!("insertelement {poison}, {lane}, i32 0"));
        self.compute(ty, format!("shufflevector {first}, {poison}, {zeros}"))
    }

    /// Mixes the lanes with another vector's: at random, or in one of the patterns that have instructions.
    pub fn shuffle(&mut self, vector: &Value, length: u32) -> Value {
        let other = self.known_where(|ty| ty == vector.ty).unwrap_or_else(|| self.constant(vector.ty));
        let (lanes, pattern) = (vector.ty.lanes(), self.random.below(8));
        let (start, mut place) = (self.random.pick(&[0, lanes / 2, self.random.below(lanes)]), 0);
        let mask = Value::by_lane(I32.with_length(length), || {
            let source = match pattern {
                0 => start + place,
                1 => start + 2 * place,
                2 => start + place / 2 + place % 2 * lanes,
                3 => place + self.random.below(2) * lanes,
                4 => self.random.below(lanes),
                _ => self.random.below(2 * lanes),
            };
            place += 1;
            (source % (2 * lanes)).to_string()
        });
        self.compute(vector.ty.with_length(length), format!("shufflevector {vector}, {other}, {mask}"))
    }
}
