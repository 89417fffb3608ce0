//! Folds of address arithmetic, pointer comparisons, loads and stores.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::{MAX_OFFSET, load_constant};

/// A pointer that is `index * stride + bytes` from another.
#[derive(Clone, Copy)]
struct Distance {
    index: Option<Value>,
    stride: u64,
    bytes: i64,
    flags: Flags,
}

impl Combiner<'_> {
    pub(super) fn index_type(&self, pointer: Type) -> Type {
        Type::int(self.context.index_width(pointer))
    }

    /// A constant step counts bytes, and a variable one has a single index of the full width.
    pub(super) fn element_pointer(&mut self, inst: Inst, source: Type) -> Option<Value> {
        let function = self.function();
        let (ty, flags) = (self.body[inst].ty, self.body[inst].flags);
        let operands = self.body.operands(inst);
        let base = operands[0];
        if !ty.is_pointer() || function.is_scalable(source) {
            return None;
        }
        let (index_type, bytes) = (self.index_type(ty), Op::GetElementPtr { source: Type::I8 });
        if let Some(offset) = function.constant_offset(ty, source, operands[1..].iter().copied()) {
            let inner = self.distance(base).filter(|(_, inner)| {
                inner.index.is_none() && inner.bytes.unsigned_abs().max(offset.unsigned_abs()) < MAX_OFFSET
            });
            let (base, offset, flags) = match inner {
                _ if offset == 0 => return Some(self.share(base)),
                _ if !self.may_build() => return None,
                Some((first, inner)) => {
                    let both = flags & inner.flags;
                    (first, inner.bytes + offset, if both.contains(Flags::INBOUNDS) { both } else { Flags::empty() })
                }
                None if source == Type::I8 && operands.len() == 2 && function.type_of(operands[1]) == index_type => {
                    return None;
                }
                None => (base, offset, flags),
            };
            let operands = [self.share(base), self.context.int(index_type, offset).into()];
            return Some(self.build(bytes, flags, ty, &operands));
        }
        let (source, index) = match (self.context.type_kind(source), &operands[1..]) {
            _ if !self.may_build() => return None,
            (TypeKind::Array { element, .. }, &[first, index]) if self.context.is_zero(first) => (element, index),
            (_, &[index]) if function.type_of(index).int_width() < index_type.int_width() => (source, index),
            _ => return None,
        };
        let is_narrow = function.type_of(index).int_width() < index_type.int_width();
        let operands = [
            self.share(base),
            if is_narrow { self.make(Op::Cast(CastOp::SExt), index_type, &[index]) } else { self.share(index) },
        ];
        Some(self.build(Op::GetElementPtr { source }, flags, ty, &operands))
    }

    /// The pointer that `pointer` is one simple step from.
    fn distance(&self, pointer: Value) -> Option<(Value, Distance)> {
        let data = &self.body[pointer.as_inst()?];
        let (Op::GetElementPtr { source }, &[base, index]) = (data.op, self.body.operands(pointer.as_inst()?)) else {
            return None;
        };
        if !data.ty.is_pointer()
            || self.function().type_of(index) != self.index_type(data.ty)
            || self.function().is_scalable(source)
        {
            return None;
        }
        let (stride, flags) = (self.context.alloc_size(source), data.flags);
        Some((
            base,
            match self.context.as_i64(index) {
                Some(index) => {
                    Distance { index: None, stride, bytes: index.checked_mul(stride.try_into().ok()?)?, flags }
                }
                None => Distance { index: Some(index), stride, bytes: 0, flags },
            },
        ))
    }

    /// How far two pointers are from one that they share.
    fn distances(&self, left: Value, right: Value) -> Option<[Distance; 2]> {
        let here = Distance { index: None, stride: 1, bytes: 0, flags: Flags::all() };
        match (self.distance(left), self.distance(right)) {
            (Some((base, first)), _) if base == right => Some([first, here]),
            (_, Some((base, second))) if base == left => Some([here, second]),
            (Some((base, first)), Some((other, second))) if base == other => Some([first, second]),
            _ => None,
        }
    }

    fn bytes(&mut self, distance: Distance, ty: Type) -> Value {
        let Some(index) = distance.index else { return self.context.int(ty, distance.bytes).into() };
        let signed = if distance.flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let operands = [self.share(index), self.context.int(ty, distance.stride as i64).into()];
        self.build(Op::Binary(BinaryOp::Mul), signed | (distance.flags & Flags::NUW), ty, &operands)
    }

    /// The pointer that `value` is the whole address of.
    fn address_of(&self, value: Value) -> Option<Value> {
        let pointer = match value.as_constant().map(|constant| self.context.constant_kind(constant)) {
            Some(ConstantKind::Expression(cast)) if cast.op == Op::Cast(CastOp::PtrToInt) => cast.operands[0].into(),
            _ => self.operands_of::<1>(value, Op::Cast(CastOp::PtrToInt))?[0],
        };
        self.is_whole_address(self.function().type_of(pointer), self.function().type_of(value)).then_some(pointer)
    }

    fn is_whole_address(&self, pointer: Type, integer: Type) -> bool {
        let is_plain = pointer
            .address_space()
            .is_some_and(|space| !self.context.data_layout().non_integral_address_spaces.contains(&space));
        is_plain && self.context.pointer_int_type(pointer) == integer && self.index_type(pointer) == integer
    }

    pub(super) fn through_pointers(&mut self, inst: Inst) -> Option<Value> {
        let (op, ty, function) = (self.body.op(inst), self.body[inst].ty, self.function());
        match (op, self.body.operands(inst)) {
            (Op::Cast(_), &[value]) if function.type_of(value) == ty => Some(self.share(value)),
            (Op::Cast(CastOp::IntToPtr), &[value]) => {
                let pointer = self.address_of(value).filter(|&pointer| function.type_of(pointer) == ty)?;
                Some(self.share(pointer))
            }
            (Op::Cast(CastOp::PtrToInt), &[pointer]) => {
                let [value] = self.operands_of(pointer, Op::Cast(CastOp::IntToPtr))?;
                (function.type_of(value) == ty && self.is_whole_address(function.type_of(pointer), ty))
                    .then(|| self.share(value))
            }
            _ if !self.may_build() => None,
            (Op::Binary(BinaryOp::Sub), &[left, right]) => {
                let operands =
                    self.distances(self.address_of(left)?, self.address_of(right)?)?.map(|side| self.bytes(side, ty));
                Some(self.build(op, Flags::empty(), ty, &operands))
            }
            (Op::ICmp(predicate), &[left, right]) if ty == Type::I1 => self.compare_addresses(predicate, left, right),
            _ => None,
        }
    }

    fn compare_addresses(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (op, ty) = (Op::ICmp(predicate), self.function().type_of(left));
        if let Some(first) = self.address_of(left) {
            let pointer = self.function().type_of(first);
            let null = self.context.is_zero(right).then(|| self.context.zero(pointer).into());
            let second =
                self.address_of(right).filter(|&second| self.function().type_of(second) == pointer).or(null)?;
            return Some(self.make(op, Type::I1, &[first, second]));
        } else if let Some([value]) = self.operands_of(left, Op::Cast(CastOp::IntToPtr)) {
            let integer = self.function().type_of(value);
            if !self.is_whole_address(ty, integer) || !self.context.is_zero(right) {
                return None;
            }
            return Some(self.make(op, Type::I1, &[value, self.context.zero(integer).into()]));
        }
        let sides @ [first, second] = self.distances(left, right)?;
        let predicate = match predicate {
            _ if predicate.is_equality() => predicate,
            _ if predicate.is_signed() || !(first.flags & second.flags).contains(Flags::INBOUNDS) => return None,
            _ => *IntPredicate::ALL.iter().find(|other| other.is_signed() && other.unsigned() == predicate)?,
        };
        let operands = sides.map(|side| self.bytes(side, self.index_type(ty)));
        Some(self.build(Op::ICmp(predicate), Flags::empty(), Type::I1, &operands))
    }

    pub(super) fn load(&mut self, inst: Inst, access: Access) -> Option<Value> {
        let ([pointer], ty) = (self.body.first_operands(inst), self.body[inst].ty);
        if !access.is_plain() {
            return None;
        }
        match load_constant(self.function(), ty, pointer) {
            Some(constant) => Some(constant.into()),
            None if self.may_build() => self.load_of_merge(inst, access).or_else(|| self.load_of_fields(inst, access)),
            None => None,
        }
    }

    pub(super) fn store(&mut self, inst: Inst) {
        let [value, _] = self.body.first_operands(inst);
        if value.as_constant().is_some_and(|constant| self.context.constant_kind(constant) == ConstantKind::Poison) {
            return self.delete(inst);
        }
        if self.store_fields(inst).is_some() {
            return self.delete(inst);
        }
        let Some([original]) = self.operands_of(value, Op::Cast(CastOp::BitCast)) else { return };
        if !self.function().type_of(original).is_composite() && !self.function().type_of(value).is_composite() {
            let original = self.share(original);
            self.set_operand(inst, 0, original);
        }
    }
}
