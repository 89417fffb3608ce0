//! Folds of integers that are put together byte by byte. Tracing each byte to its source shows those that are one wide
//! load, or another integer with its bytes swapped.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use crate::utility::aliasing;

const MAX_BYTES: usize = 8;
/// How many operations a byte is traced through.
const MAX_DEPTH: u32 = 12;

/// For each byte from the least significant on, which byte of which value it is. `None` is zero.
type Sources = [Option<(Value, usize)>; MAX_BYTES];

/// A pointer, perhaps a variable number of bytes from it, and a constant number more.
type Address = (Value, Option<Value>, i64);

impl Combiner<'_> {
    pub(super) fn through_bytes(&mut self, inst: Inst) -> Option<Value> {
        match self.body.op(inst) {
            _ if !self.may_build() => None,
            Op::Binary(BinaryOp::Or) => self.assembled(inst),
            Op::ICmp(predicate) if predicate.is_equality() => self.equal_memory(inst, predicate),
            _ => None,
        }
    }

    fn assembled(&mut self, inst: Inst) -> Option<Value> {
        let ty = self.body[inst].ty;
        let sources = self.trace_operation(inst, MAX_DEPTH)?;
        let start = sources.iter().position(Option::is_some)?;
        let run: SmallVec<[_; MAX_BYTES]> = sources[start..].iter().map_while(|&source| source).collect();
        if !matches!(run.len(), 2 | 4 | 8) || sources.iter().flatten().count() != run.len() {
            return None;
        }
        let narrow = Type::int(8 * run.len() as u32);
        let word = self.swapped(&run, narrow).or_else(|| self.loaded(&run, narrow))?;
        let wide = if narrow == ty { word } else { self.build(Op::Cast(CastOp::ZExt), Flags::empty(), ty, &[word]) };
        let distance = self.context.int(ty, 8 * start as i64).into();
        Some(self.build(Op::Binary(BinaryOp::Shl), Flags::empty(), ty, &[wide, distance]))
    }

    fn size_of(&self, value: Value) -> Option<usize> {
        let width = self.function().type_of(value).int_width()? as usize;
        (width.is_multiple_of(8) && width <= 8 * MAX_BYTES).then_some(width / 8)
    }

    fn trace(&self, value: Value, depth: u32) -> Option<Sources> {
        if let Some(inst) = value.as_inst()
            && self.uses[inst] == 1
            && let Some(sources) = self.trace_operation(inst, depth.checked_sub(1)?)
        {
            return Some(sources);
        }
        let size = self.size_of(value)?;
        Some(std::array::from_fn(|index| (index < size).then_some((value, index))))
    }

    fn trace_operation(&self, inst: Inst, depth: u32) -> Option<Sources> {
        let (size, operands) = (self.size_of(inst.into())?, self.body.operands(inst));
        let constant = || self.context.as_u64(operands[1]);
        let distance = || constant().filter(|bits| bits.is_multiple_of(8) && *bits < 64).map(|bits| bits as usize / 8);
        // Each byte of the result, as a byte of one operand.
        let moved = |operand: Value, origin: &dyn Fn(usize) -> Option<usize>| {
            let sources = self.trace(operand, depth)?;
            let source = |index| if index < size { *sources.get(origin(index)?)? } else { None };
            Some(std::array::from_fn(source))
        };
        match self.body.op(inst) {
            Op::Binary(BinaryOp::Or) => {
                let (left, right) = (self.trace(operands[0], depth)?, self.trace(operands[1], depth)?);
                let are_disjoint = left.iter().zip(right).all(|(left, right)| left.and(right).is_none());
                are_disjoint.then(|| std::array::from_fn(|index| left[index].or(right[index])))
            }
            Op::Binary(BinaryOp::Shl) => distance().and_then(|by| moved(operands[0], &|index| index.checked_sub(by))),
            Op::Binary(BinaryOp::LShr) => distance().and_then(|by| moved(operands[0], &|index| Some(index + by))),
            Op::Binary(BinaryOp::And) => {
                let mask = constant()?.to_le_bytes();
                if mask.iter().any(|byte| !matches!(byte, 0 | 0xff)) {
                    return None;
                }
                moved(operands[0], &|index| (mask[index] != 0).then_some(index))
            }
            Op::Cast(CastOp::ZExt | CastOp::Trunc) => moved(operands[0], &Some),
            Op::Call(..) if self.function().intrinsic(inst) == Some(Intrinsic::Bswap) => {
                moved(operands[1], &|index| Some(size - 1 - index))
            }
            _ => None,
        }
    }

    fn swapped(&mut self, run: &[(Value, usize)], ty: Type) -> Option<Value> {
        let source = run[0].0;
        let is_reversed = run.iter().rev().enumerate().all(|(index, &byte)| byte == (source, index));
        if !is_reversed || self.function().type_of(source) != ty {
            return None;
        }
        let source = self.share(source);
        Some(self.call(Intrinsic::Bswap, ty, &[source]))
    }

    /// One load in place of several neighbouring ones.
    fn loaded(&mut self, run: &[(Value, usize)], ty: Type) -> Option<Value> {
        let is_big_endian = self.context.data_layout().big_endian;
        let mut loads = SmallVec::<[Inst; MAX_BYTES]>::new();
        let mut bytes = SmallVec::<[(Address, Inst); MAX_BYTES]>::new();
        for &(value, index) in run {
            let load = value.as_inst().filter(|&load| self.uses[load] == 1)?;
            if !matches!(self.body.op(load), Op::Load(access) if access.is_plain()) {
                return None;
            }
            let (base, variable, offset) = self.address(self.body.operands(load)[0]);
            let within = if is_big_endian { self.size_of(value)? - 1 - index } else { index };
            bytes.push(((base, variable, offset.wrapping_add(within as i64)), load));
            loads.push(load);
        }
        let is_descending = bytes[0].0.2 > bytes[1].0.2;
        if is_descending {
            bytes.reverse();
        }
        let (lowest @ (base, variable, offset), first) = bytes[0];
        let (Op::Load(access), [pointer]) = (self.body.op(first), self.body.first_operands(first)) else { return None };
        let is_run = (0..).zip(&bytes).all(|(index, byte)| byte.0 == (base, variable, offset.wrapping_add(index)));
        let is_possible = self.target.description().has_unaligned_loads || access.align.bytes() >= run.len() as u64;
        let is_gain = loads.iter().any(|&load| load != first) && run.len() as u64 <= self.context.store_size(Type::PTR);
        if !is_run || self.address(pointer) != lowest || !is_possible || !is_gain || !self.are_still_current(&loads) {
            return None;
        }
        let word = self.make(Op::Load(access), ty, &[pointer]);
        if let Some(load) = word.as_inst().filter(|&inst| self.body.op(inst) == Op::Load(access)) {
            aliasing::inherit_common(self.context, self.body, load, &loads);
        }
        Some(if is_descending == is_big_endian { word } else { self.call(Intrinsic::Bswap, ty, &[word]) })
    }

    fn address(&self, pointer: Value) -> Address {
        let function = self.function();
        let (base, offset) = function.split_offset(pointer);
        let indexed = base.as_inst().filter(|&inst| self.body.op(inst) == Op::GetElementPtr { source: Type::I8 });
        let Some(&[base, index]) = indexed.map(|inst| self.body.operands(inst)) else { return (base, None, offset) };
        let is_sum = |&sum: &Inst| {
            let adds = self.body.op(sum) == Op::Binary(BinaryOp::Add) || self.body[sum].flags.contains(Flags::DISJOINT);
            adds && self.body[sum].ty.int_width() == Some(self.context.index_width(function.type_of(base)))
        };
        if let Some([variable, addend]) = index.as_inst().filter(is_sum).map(|sum| self.body.first_operands(sum))
            && let Some(addend) = self.context.as_i64(addend).and_then(|addend| i16::try_from(addend).ok())
        {
            return (base, Some(variable), offset.wrapping_add(addend.into()));
        }
        (base, Some(index), offset)
    }
}
