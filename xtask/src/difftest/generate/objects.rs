//! Where regions of memory come from, and how long they live.

use super::Dialect;
use super::builder::Builder;
use super::region::{Region, WORD, random_size};
use super::types::{I1, I8, I32, I64, Value};

impl Builder<'_> {
    pub fn region_where(&self, is_fit: impl Fn(&Region) -> bool) -> Option<Region> {
        let reach = self.random.pick(&[1, 2, usize::MAX]);
        self.random.pick_any(self.regions.iter().rev().filter(|region| is_fit(region)).take(reach)).cloned()
    }

    /// Lends `write` a new stack object, which is neither filled nor in scope.
    pub fn with_object<T>(&mut self, size: u32, align: u32, write: impl FnOnce(&mut Self, Region) -> T) -> T {
        let (pointer, has_lifetime) = (self.alloca(format!("[{size} x i8], align {align}")), !self.random.one_in(4));
        if has_lifetime {
            self.emit(format!("call void @llvm.lifetime.start(ptr {pointer})"));
        }
        let result = write(self, Region::new(self.random, pointer.clone(), size, align));
        if has_lifetime {
            self.emit(format!("call void @llvm.lifetime.end(ptr {pointer})"));
        }
        result
    }

    /// Defines all the bytes of a new object.
    pub fn fill(&mut self, object: &Region) {
        let Region { pointer, size, align, .. } = object;
        match self.region_where(|source| source.size >= *size) {
            Some(source) if !self.random.one_in(3) => {
                let (source, metadata) = (self.piece(&source, *size, 1), object.metadata(self.random));
                let shared = if (source.tag, source.scope) == (object.tag, object.scope) { &metadata } else { "" };
                let operands = format!("ptr align {align} {pointer}, ptr align {} {}", source.align, source.pointer);
                self.emit(format!("call void @llvm.memcpy({operands}, i64 {size}, i1 false){shared}"));
            }
            _ => {
                let byte = if self.random.one_in(2) { Value::number(I8, 0) } else { self.operand(I8) };
                self.emit(format!("call void @llvm.memset(ptr align {align} {pointer}, {byte}, i32 {size}, i1 false)"));
            }
        }
    }

    pub fn observe_region(&mut self, region: &Region) {
        for offset in (0..region.size).step_by(WORD as usize) {
            let piece = self.piece_at(region, offset.min(region.size - WORD), WORD);
            let word = self.load(&piece, I64);
            self.observe(&word);
        }
    }

    fn use_object(&mut self, object: Region) {
        self.fill(&object);
        self.scoped(|builder| {
            builder.regions.push(object.clone());
            builder.some_statements();
        });
        if self.random.one_in(2) {
            self.observe_region(&object);
        }
    }

    pub fn local_object(&mut self) {
        if self.dialect == Dialect::Kernel {
            return self.with_object(self.random.within(WORD..=16), self.random.pick(&[1, 4, 8]), Self::use_object);
        }
        self.with_object(random_size(self.random), self.random.pick(&[1, 4, 8, 8, 16, 16, 32, 64]), Self::use_object);
    }

    pub fn dynamic_object(&mut self) {
        let (size, align, extra) = (random_size(self.random), self.random.pick(&[1, 8, 16, 64]), self.index_below(64));
        let (count, saved) = (self.with_number("add", &extra, size), self.define("call ptr @llvm.stacksave()"));
        let pointer = self.define(format!("alloca i8, {count}, align {align}"));
        self.use_object(Region::new(self.random, pointer, size, align));
        self.emit(format!("call void @llvm.stackrestore(ptr {saved})"));
    }

    /// Another way to memory that is in scope: a piece of a region, one of two, or a pointer that has been in memory.
    pub fn derived_pointer(&mut self) {
        let Some((first, second)) = self.region_where(|_| true).zip(self.region_where(|_| true)) else { return };
        let derived = match self.random.below(3) {
            0 if first.may_capture => {
                let cell = self.alloca("ptr");
                self.emit(format!("store ptr {}, ptr {cell}", first.pointer));
                Region { pointer: self.define(format!("load ptr, ptr {cell}")), ..first }
            }
            1 => self.piece(&first, self.random.within(WORD..=first.size), 1),
            _ => {
                let condition = self.condition();
                Region {
                    pointer: self.define(format!("select {condition}, ptr {}, ptr {}", first.pointer, second.pointer)),
                    size: first.size.min(second.size),
                    align: first.align.min(second.align),
                    is_writable: first.is_writable && second.is_writable,
                    may_capture: first.may_capture && second.may_capture,
                    tag: if first.tag == second.tag { first.tag } else { None },
                    scope: if first.scope == second.scope { first.scope } else { None },
                }
            }
        };
        self.regions.push(derived);
    }

    /// Only what does not depend on where objects lie: equality, order and distance within one, and alignment.
    pub fn address_test(&mut self) {
        let [Some(region), Some(other)] = [(); 2].map(|()| self.region_where(|it| it.may_capture)) else { return };
        let address =
            |builder: &mut Self, pointer: &str| builder.compute(I32, format!("ptrtoint ptr {pointer} to i32"));
        let result = match self.random.below(4) {
            0 => {
                let address = address(self, &region.pointer);
                self.with_number("and", &address, region.align - 1)
            }
            1 => {
                let [first, second] = [(); 2].map(|()| self.piece(&region, 1, 1).pointer);
                let [first, second] = [first, second].map(|pointer| address(self, &pointer));
                self.binary("sub", &first, &second)
            }
            2 => {
                let [first, second] = [(); 2].map(|()| self.piece(&region, 1, 1).pointer);
                let predicate = self.random.word("eq ult ule ugt uge");
                self.compute(I1, format!("icmp {predicate} ptr {first}, {second}"))
            }
            _ => {
                let predicate = self.random.word("eq ne");
                self.compute(I1, format!("icmp {predicate} ptr {}, {}", region.pointer, other.pointer))
            }
        };
        self.keep(result);
    }
}
