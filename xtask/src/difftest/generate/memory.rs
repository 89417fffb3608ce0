//! Loads, stores and copies, at constant and computed offsets.

use super::builder::Builder;
use super::region::Region;
use super::signature::Access;
use super::types::{I8, I32, I64, Type, Value};

/// The greatest power of two that divides both.
fn common_align(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}

impl Builder<'_> {
    fn offset_flags(&self) -> &'static str {
        self.random.pick(&["", "inbounds", "inbounds", "inbounds nuw", "nusw", "nuw"])
    }

    pub fn piece_at(&mut self, region: &Region, offset: u32, size: u32) -> Region {
        let pointer = match offset {
            0 => region.pointer.clone(),
            _ => self.define(format!("getelementptr {} i8, ptr {}, i64 {offset}", self.offset_flags(), region.pointer)),
        };
        Region { pointer, size, align: common_align(region.align, offset), ..*region }
    }

    /// Any `size` bytes of the region, at an offset that is a multiple of `step`.
    pub fn piece(&mut self, region: &Region, size: u32, step: u32) -> Region {
        let stride = if self.random.one_in(4) { step } else { size.next_multiple_of(step) };
        let places = (region.size - size) / stride + 1;
        let counter = self.random.pick_any(self.counters.iter().filter(|counter| counter.bound <= places));
        let index = match counter {
            Some(counter) if !self.random.one_in(4) => counter.value.clone(),
            _ if places > 1 && self.random.one_in(4) => self.index_below(places),
            _ => return self.piece_at(region, stride * self.random.below(places), size),
        };
        let index = if self.random.one_in(2) { self.resize(&index, I64, self.random.word("zext sext")) } else { index };
        let flags = self.offset_flags();
        let pointer = self.define(format!("getelementptr {flags} [{stride} x i8], ptr {}, {index}", region.pointer));
        Region { pointer, size, align: common_align(region.align, stride), ..*region }
    }

    fn volatility(&self) -> &'static str {
        if self.signature.globals == Access::Write && self.random.one_in(16) { "volatile " } else { "" }
    }

    pub fn load(&mut self, from: &Region, ty: Type) -> Value {
        let (volatile, metadata) = (self.volatility(), from.metadata(self.random));
        let value =
            self.compute(ty, format!("load {volatile}{ty}, ptr {}, align {}{metadata}", from.pointer, from.align));
        self.without_nan(&value)
    }

    pub fn store(&mut self, to: &Region, value: &Value) {
        let (value, volatile, metadata) = (self.without_nan(value), self.volatility(), to.metadata(self.random));
        self.emit(format!("store {volatile}{value}, ptr {}, align {}{metadata}", to.pointer, to.align));
    }

    /// A place in the region, and a type that fills it.
    fn place(&mut self, region: &Region) -> (Region, Type) {
        let usual = Type::integer(self.random.pick(&[8, 16, 32, 64]));
        let fitting = self.type_where(|ty| ty.is_plain_data() && ty.bits() <= 8 * region.size, usual);
        let ty = self.random.pick(&[fitting, fitting, usual]);
        (self.piece(region, ty.bits() / 8, 1), ty)
    }

    pub fn read(&mut self) {
        let Some(region) = self.region_where(|_| true) else { return };
        let (place, ty) = self.place(&region);
        let value = self.load(&place, ty);
        self.keep(value);
    }

    pub fn write(&mut self) {
        let Some(region) = self.region_where(|region| region.is_writable) else { return };
        let (place, ty) = self.place(&region);
        let mut value = self.operand(ty);
        if !ty.is_float() && self.random.one_in(3) {
            let old = self.load(&place, ty);
            value = self.binary(self.random.word("add sub and or xor"), &old, &value);
        }
        self.store(&place, &value);
    }

    /// Accesses one place before and after other statements, which may touch it in other ways.
    pub fn revisit(&mut self) {
        let Some(region) = self.region_where(|region| region.is_writable) else { return };
        let (place, ty) = self.place(&region);
        for is_first in [true, false] {
            if self.random.one_in(2) {
                let value = self.operand(ty);
                self.store(&place, &value);
            } else {
                let value = self.load(&place, ty);
                self.keep(value);
            }
            if is_first {
                self.scoped(Self::some_statements);
            }
        }
    }

    pub fn masked_access(&mut self) {
        let ty = self.type_where(|ty| ty.is_vector() && ty.element().is_plain_data(), I8.with_length(3));
        let Some(region) = self.region_where(|region| 8 * region.size >= ty.bits()) else { return };
        let place = self.piece(&region, ty.bits() / 8, 1);
        let (mask, value) = (self.comparison(ty), self.operand(ty));
        let (pointer, value) = (format!("ptr align {} {}", place.align, place.pointer), self.without_nan(&value));
        if place.is_writable && self.random.one_in(2) {
            return self.emit(format!("call void @llvm.masked.store({value}, {pointer}, {mask})"));
        }
        let loaded = self.compute(ty, format!("call {ty} @llvm.masked.load({pointer}, {mask}, {value})"));
        let loaded = self.without_nan(&loaded);
        self.keep(loaded);
    }

    pub fn block_operation(&mut self) {
        let Some((to, from)) = self.region_where(|it| it.is_writable).zip(self.region_where(|_| true)) else { return };
        let most = to.size.min(from.size);
        let size = self.random.pick(&[most, self.random.within(1..=most)]);
        let length = if self.random.one_in(4) { self.index_below(size + 1) } else { Value::number(I32, size) };
        let (to, from) = (self.piece(&to, size, 1), self.piece(&from, size, 1));
        let are_apart = to.scope.zip(from.scope).is_some_and(|(to, from)| to != from);
        let (name, source) = match self.random.below(3) {
            0 => ("memset", self.operand(I8).to_string()),
            _ => (if are_apart { "memcpy" } else { "memmove" }, format!("ptr align {} {}", from.align, from.pointer)),
        };
        self.emit(format!(
            "call void @llvm.{name}(ptr align {} {}, {source}, {length}, i1 false)",
            to.align, to.pointer
        ));
    }

    /// A slot that is only accessed at one type, which may so be any.
    pub fn variable(&mut self) {
        let ty = self.any_type();
        let (slot, first) = (self.alloca(ty.to_string()), self.operand(ty));
        self.emit(format!("store {first}, ptr {slot}"));
        let (condition, join) = (self.condition(), self.new_block(&[]));
        self.leave_if(&condition, join, &[]);
        self.scoped(|builder| {
            builder.some_statements();
            let second = builder.operand(ty);
            builder.emit(format!("store {second}, ptr {slot}"));
        });
        self.jump(join, &[]);
        self.enter(join);
        let last = self.compute(ty, format!("load {ty}, ptr {slot}"));
        self.keep(last);
    }
}
