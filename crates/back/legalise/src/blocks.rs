//! Expands `memcpy`, `memmove`, `memset` and `memcmp` inline, without a library.
//!
//! A loop counts up to its bound, and indexes from fixed pointers. That is the form that the eBPF verifier follows best.

use crate::prelude::*;

/// A block of at most this many accesses is done without a loop.
const MAX_UNROLLED: u64 = 32;
/// The same for a block that has to be read whole before it is written.
const MAX_HELD: u64 = 4;

/// Accesses to a block, none wider than its alignment.
#[derive(Clone, Copy)]
struct Stride {
    bytes: u64,
    volatile: bool,
}

impl Stride {
    fn ty(self) -> Type {
        Type::int(8 * self.bytes as u32)
    }

    fn access(self) -> Access {
        Access { volatile: self.volatile, ..Access::plain(Align::at_least(self.bytes)) }
    }

    /// The offsets and widths that cover `start..end`.
    fn cover(self, mut start: u64, end: u64) -> impl Iterator<Item = (u64, Self)> {
        std::iter::from_fn(move || {
            let bytes = self.bytes.min(1 << (end - start).checked_ilog2()?);
            start += bytes;
            Some((start - bytes, Self { bytes, ..self }))
        })
    }
}

impl<'e> Expander<'e> {
    pub fn block(&'e self, intrinsic: Intrinsic, operation: &Operation<'_>) -> Term<'e> {
        let ([to, source, size, volatile], word) = (self.operands(operation), self.legality.registers.word);
        let size = size.fit(word);
        let widest = size.as_u64().map_or(1, |_| operation.align.bytes().min((word / 8).into()));
        let stride = Stride { bytes: widest, volatile: volatile.as_u64() == Some(1) };
        let copy = |offset, stride: Stride| {
            _ = to.advance(offset).store(source.advance(offset).load(stride.ty(), stride.access()), stride.access())
        };
        match (intrinsic, size.as_u64()) {
            (Intrinsic::Memset | Intrinsic::MemsetInline, _) => {
                let pattern = source.fit(8 * widest as u32) * (u64::MAX / 0xff);
                self.for_each_access(size, stride, |offset, stride| {
                    to.advance(offset).store(pattern.fit(8 * stride.bytes as u32), stride.access());
                });
            }
            (Intrinsic::Memmove, Some(size)) if size <= MAX_HELD * widest => {
                let load = |(offset, stride): (u64, Stride)| {
                    (offset, stride, source.offset(offset).load(stride.ty(), stride.access()))
                };
                let held: Vec<_> = stride.cover(0, size).map(load).collect();
                held.into_iter()
                    .for_each(|(offset, stride, value)| _ = to.offset(offset).store(value, stride.access()));
            }
            (Intrinsic::Memmove, _) => {
                let backwards = |offset, stride: Stride| copy(size - stride.bytes - offset, stride);
                let even =
                    Stride { bytes: size.as_u64().map_or(1, |size| widest.min(size & size.wrapping_neg())), ..stride };
                self.either(
                    if to.ty == source.ty { to.below(source) } else { to.bits().below(source.bits()) },
                    || self.for_each_access(size, stride, copy),
                    || self.for_each_access(size, even, backwards),
                );
            }
            _ => _ = self.for_each_access(size, stride, copy),
        }
        self.nothing()
    }

    fn for_each_access(&'e self, size: Term<'e>, stride: Stride, access: impl Fn(Term<'e>, Stride)) -> Term<'e> {
        let run = |end: Term<'e>| {
            self.repeat([end.number(0)], |[offset]| {
                access(offset, stride);
                let next = offset + stride.bytes;
                ([next], next.below(end))
            });
            self.nothing()
        };
        let Some(bytes) = size.as_u64() else { return self.either(size.differs(0), || run(size), || self.nothing()) };
        let looped = if bytes / stride.bytes > MAX_UNROLLED { bytes - bytes % stride.bytes } else { 0 };
        if looped > 0 {
            run(size.number(looped));
        }
        stride.cover(looped, bytes).for_each(|(offset, stride)| access(size.number(offset), stride));
        self.nothing()
    }

    /// What C's `memcmp` gives, as an `i32`.
    pub fn compare_blocks(&'e self, left: Term<'e>, right: Term<'e>, size: Term<'e>) -> Term<'e> {
        let (size, equal) = (size.fit(self.legality.registers.word), self.zero(Type::I32));
        let search = || {
            self.repeat([size.number(0), equal], |[offset, _]| {
                let [first, second] =
                    [left, right].map(|side| side.advance(offset).load(Type::I8, Access::plain(Align::ONE)).fit(32));
                let (next, difference) = (offset + 1, first - second);
                ([next, difference], difference.equals(0) & next.below(size))
            })[1]
        };
        self.either(size.differs(0), search, || equal)
    }
}
