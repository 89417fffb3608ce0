//! Vectors of which only some lanes are poison. The other lanes must come through unharmed.

use super::builder::Builder;
use super::types::{I32, Type, Value};

impl Builder<'_> {
    pub fn poisoned_lanes(&mut self) {
        let ty = self.type_where(Type::is_vector, Type::integer(self.random.pick(&[8, 16, 32])).with_length(2));
        let is_poison: Vec<bool> = (0..ty.lanes()).map(|_| self.random.one_in(3)).collect();
        let mut vector = self.partly_poison(ty, &is_poison);
        for _ in 0..self.random.within(1..=3) {
            vector = self.lane_by_lane(&vector, &is_poison);
        }
        let clean = self.operand(ty);
        let mask = mask(&is_poison, |lane| (ty.lanes() + lane).to_string());
        let repaired = self.compute(ty, format!("shufflevector {vector}, {clean}, {mask}"));
        self.keep(repaired);
    }

    fn partly_poison(&mut self, ty: Type, is_poison: &[bool]) -> Value {
        if self.random.one_in(3) {
            let (whole, mask) = (self.value(ty), mask(is_poison, |_| "poison".into()));
            return self.compute(ty, format!("shufflevector {whole}, {}, {mask}", Value::poison(ty)));
        }
        let mut is_poison = is_poison.iter();
        Value::by_lane(ty, || match is_poison.next() {
            Some(true) => "poison".into(),
            _ => self.constant(ty.element()).text,
        })
    }

    /// Does something to `vector` in which each lane keeps to itself.
    fn lane_by_lane(&mut self, vector: &Value, is_poison: &[bool]) -> Value {
        let ty = vector.ty;
        let other = if self.random.one_in(2) { self.partly_poison(ty, is_poison) } else { self.operand(ty) };
        match self.random.below(6) {
            // In memory, poison spreads to the whole byte.
            0 | 1 if ty.width().is_multiple_of(8) => {
                let slot = self.alloca(ty.to_string());
                let volatile = self.random.pick(&["", "volatile "]);
                self.emit(format!("store {volatile}{vector}, ptr {slot}"));
                self.compute(ty, format!("load {volatile}{ty}, ptr {slot}"))
            }
            2 if !ty.is_float() => self.binary(self.random.word("add sub mul and or xor"), vector, &other),
            3 if !ty.is_float() => {
                self.intrinsic(ty, self.random.word("umin smax uadd.sat ssub.sat"), &[vector, &other])
            }
            4 if !ty.is_float() => {
                let resized = self.resize(vector, ty.with_width(self.random.pick(&[1, 8, 16, 32, 64])), "sext");
                self.resize(&resized, ty, "zext")
            }
            _ => {
                let condition = self.compare(if ty.is_float() { "olt" } else { "slt" }, vector, &other);
                self.select(&condition, vector, &other)
            }
        }
    }
}

/// A shuffle's mask that leaves each lane where it is, but for those that are poison.
fn mask(is_poison: &[bool], for_poison: impl Fn(u32) -> String) -> Value {
    let mut lanes = (0..).zip(is_poison);
    Value::by_lane(I32.with_length(is_poison.len() as u32), || match lanes.next() {
        Some((lane, false)) => lane.to_string(),
        Some((lane, true)) => for_poison(lane),
        None => unreachable!("the mask has as many lanes"),
    })
}
