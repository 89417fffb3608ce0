//! The types that each operation takes and gives. Instructions and constant expressions share these rules.

use super::Verifier;
use crate::{Access, AtomicOp, CastOp, ConstantKind, Flags, Op, Ordering, Result, Type, TypeKind, Value, VectorType};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    Fixed,
    Scalable,
    None,
}

/// An operation with the types of its operands.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub op: Op,
    pub ty: Type,
    pub operands: &'a [Value],
    pub types: &'a [Type],
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn size(&mut self, ty: Type) -> Size {
        if ty.is_int() || ty.is_pointer() || ty.is_float() { Size::Fixed } else { self.other_size(ty) }
    }

    fn other_size(&mut self, ty: Type) -> Size {
        if let Some(&known) = self.sized_types.get(&ty) {
            return known;
        }
        let size = match self.context.type_kind(ty) {
            TypeKind::Vector(VectorType { scalable: true, .. }) => Size::Scalable,
            TypeKind::Vector(_) | TypeKind::X86Amx | TypeKind::Target(_) => Size::Fixed,
            TypeKind::Array { element, .. } => self.size(element),
            TypeKind::Struct(structure) if !structure.is_opaque() => {
                structure.fields().iter().map(|&field| self.size(field)).max().unwrap_or(Size::Fixed)
            }
            _ => Size::None,
        };
        self.sized_types.insert(ty, size);
        size
    }

    #[inline]
    pub(super) fn sized(&mut self, ty: Type, purpose: &str) -> Result<()> {
        require!(self.size(ty) != Size::None, "{} has no size, so it cannot be {purpose}", self.show(ty));
        Ok(())
    }

    #[inline]
    pub(super) fn expect_type(&self, what: &str, found: Type, wanted: Type) -> Result<()> {
        require!(found == wanted, "{what} has type {}, but {} is needed here", self.show(found), self.show(wanted));
        Ok(())
    }

    #[inline]
    pub(super) fn expect_pointer(&self, what: &str, found: Type) -> Result<()> {
        require!(found.is_pointer(), "{what} has type {}, but a pointer is needed here", self.show(found));
        Ok(())
    }

    /// Everything but terminators, calls, phis and pads.
    #[inline]
    pub(super) fn operation(&mut self, operation: Operation<'_>) -> Result<()> {
        let Operation { op, ty, types, operands, .. } = operation;
        let lane = |ty| self.context.lane_type(ty);
        let name = op.keyword();
        match (op, types) {
            (Op::Load(access), &[pointer]) => self.access(access, ty, pointer, Ordering::Release),
            (Op::Store(access), &[value, pointer]) => self.access(access, value, pointer, Ordering::Acquire),
            (Op::GetElementPtr { source }, [_, ..]) => self.element_pointer(source, operation),
            (Op::Binary(binary), &[left, right]) => {
                let (fits, kind) = match binary.is_float() {
                    true => (lane(ty).is_float(), "floating-point numbers"),
                    false => (lane(ty).is_int(), "integers"),
                };
                require!(fits, "`{name}` works on {kind}, not on {}", self.show(ty));
                self.expect_type("the first operand", left, ty)?;
                self.expect_type("the second operand", right, ty)
            }
            (Op::Cast(cast), &[from]) => self.cast(cast, from, ty),
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                let (fits, kind) = match op {
                    Op::FCmp(_) => (lane(left).is_float(), "floating-point numbers"),
                    _ => (lane(left).is_int() || lane(left).is_pointer(), "integers and pointers"),
                };
                require!(fits, "`{name}` compares {kind}, not {}", self.show(left));
                self.expect_type("the second operand", right, left)?;
                self.expect_type("the result", ty, self.context.with_lane_type(left, Type::I1))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                require!(ty != Type::TOKEN, "a token cannot be selected");
                if condition != Type::I1 {
                    self.expect_type("the condition", condition, self.context.with_lane_type(ty, Type::I1))?;
                }
                self.expect_type("the first choice", if_true, ty)?;
                self.expect_type("the second choice", if_false, ty)
            }
            (Op::FNeg, &[value]) => {
                require!(lane(ty).is_float(), "`fneg` works on floating-point numbers, not on {}", self.show(ty));
                self.expect_type("the operand", value, ty)
            }
            (Op::Freeze, &[value]) => self.expect_type("the operand", value, ty),
            (Op::Alloca { allocated, swifterror, .. }, &[count]) => {
                require!(count.is_int(), "the number of elements has type {}, not an integer type", self.show(count));
                let is_one_pointer = allocated.is_pointer() && self.context.as_u64(operands[0]) == Some(1);
                require!(!swifterror || is_one_pointer, "a `swifterror` slot holds one pointer");
                self.expect_pointer("the result", ty)?;
                self.sized(allocated, "allocated")
            }
            (Op::VaArg, &[list]) => self.expect_pointer("the list", list),
            (Op::ExtractValue | Op::InsertValue, _) => self.member(operation),
            (Op::ExtractElement | Op::InsertElement | Op::ShuffleVector, _) => self.lanes(operation),
            _ => self.atomic(operation),
        }
    }

    pub(super) fn flags(&self, op: Op, flags: Flags, mut ty: Type) -> Result<()> {
        require!(op.allowed_flags().contains(flags), "`{}` has a flag that it cannot have", op.keyword());
        if flags.intersects(Flags::FAST) && matches!(op, Op::Select | Op::Phi | Op::Call(..)) {
            let stated = ty;
            while let Some(inner) = self.context.element_type(ty, 0) {
                ty = inner;
            }
            require!(ty.is_float(), "fast-math flags need a floating-point result, not {}", self.show(stated));
        }
        Ok(())
    }

    #[inline]
    fn access(&mut self, access: Access, ty: Type, pointer: Type, forbidden: Ordering) -> Result<()> {
        self.expect_pointer("the address", pointer)?;
        self.sized(ty, "loaded or stored")?;
        let Some(ordering) = access.ordering else { return Ok(()) };
        let verb = if forbidden == Ordering::Release { "load" } else { "store" };
        require!(ordering != forbidden && ordering != Ordering::AcquireRelease, "a {verb} cannot be `{ordering}`");
        self.atomic_type(ty)
    }

    fn atomic_type(&mut self, ty: Type) -> Result<()> {
        let lane = self.context.lane_type(ty);
        let is_plain = (lane.is_int() || lane.is_pointer() || lane.is_float()) && self.size(ty) == Size::Fixed;
        require!(is_plain, "{} cannot be accessed atomically", self.show(ty));
        let bits = self.context.bit_size(ty);
        require!(bits >= 8 && bits.is_power_of_two(), "an atomic access has 8, 16, 32, ... bits, not {bits}");
        Ok(())
    }

    fn atomic(&mut self, Operation { op, ty, types, .. }: Operation<'_>) -> Result<()> {
        let is_ordered = |ordering: Option<Ordering>| ordering >= Some(Ordering::Monotonic);
        match (op, types) {
            (Op::Fence { ordering, .. }, []) => {
                require!(ordering >= Ordering::Acquire, "a fence cannot be `{ordering}`");
                Ok(())
            }
            (Op::CmpXchg { access, failure, .. }, &[pointer, expected, replacement]) => {
                require!(is_ordered(access.ordering) && is_ordered(Some(failure)), "`cmpxchg` cannot be `unordered`");
                let releases = matches!(failure, Ordering::Release | Ordering::AcquireRelease);
                require!(!releases, "a `cmpxchg` that fails stores nothing, so it cannot be `{failure}`");
                let fits = expected.is_int() || expected.is_pointer();
                require!(fits, "`cmpxchg` works on integers and pointers, not on {}", self.show(expected));
                self.expect_pointer("the address", pointer)?;
                self.expect_type("the replacement", replacement, expected)?;
                self.expect_type("the result", ty, self.context.struct_type(&[expected, Type::I1], false))?;
                self.atomic_type(expected)
            }
            (Op::AtomicRmw { op, access }, &[pointer, value]) => {
                require!(is_ordered(access.ordering), "`atomicrmw` cannot be `unordered`");
                let fits = match op {
                    AtomicOp::Xchg => !value.is_composite(),
                    _ if (AtomicOp::FAdd..=AtomicOp::FMinimum).contains(&op) => {
                        self.context.lane_type(value).is_float()
                    }
                    _ => value.is_int(),
                };
                require!(fits, "`atomicrmw {op}` does not work on {}", self.show(value));
                self.expect_pointer("the address", pointer)?;
                self.expect_type("the result", ty, value)?;
                self.atomic_type(value)
            }
            _ => self.wrong_count(op),
        }
    }

    pub(super) fn wrong_count(&self, op: Op) -> Result<()> {
        Err(super::mistake(format_args!("`{}` has the wrong number or kind of operands", op.keyword())))
    }

    fn cast(&self, op: CastOp, from: Type, to: Type) -> Result<()> {
        use CastOp::*;
        let context = self.context;
        let shape = |ty| context.as_vector(ty).map(|vector| (vector.lanes, vector.scalable));
        let (source, target) = (context.lane_type(from), context.lane_type(to));
        let ints = source.int_width().zip(target.int_width());
        let floats = source.float_kind().zip(target.float_kind()).map(|(from, to)| (from.width(), to.width()));
        let pointers = source.address_space().zip(target.address_space());
        let (fits, rule) = match op {
            Trunc => (ints.is_some_and(|(from, to)| from > to), "makes an integer narrower"),
            ZExt | SExt => (ints.is_some_and(|(from, to)| from < to), "makes an integer wider"),
            FpTrunc => (floats.is_some_and(|(from, to)| from > to), "makes a floating-point number narrower"),
            FpExt => (floats.is_some_and(|(from, to)| from < to), "makes a floating-point number wider"),
            FpToUi | FpToSi => (source.is_float() && target.is_int(), "makes a floating-point number an integer"),
            UiToFp | SiToFp => (source.is_int() && target.is_float(), "makes an integer a floating-point number"),
            PtrToInt => (source.is_pointer() && target.is_int(), "makes a pointer an integer"),
            PtrToAddr => (
                source.is_pointer()
                    && target.int_width().is_some_and(|width| self.is_early || width == context.index_width(source)),
                "makes a pointer an integer as wide as its address",
            ),
            IntToPtr => (source.is_int() && target.is_pointer(), "makes an integer a pointer"),
            AddrSpaceCast => (pointers.is_some_and(|(from, to)| from != to), "changes a pointer's address space"),
            BitCast if source.is_pointer() || target.is_pointer() => {
                (source == target, "leaves a pointer as it is; see `ptrtoint`, `inttoptr` and `addrspacecast`")
            }
            BitCast => {
                let is_bits = |ty: Type| ty.is_int() || ty.is_float() || ty == Type::X86_AMX;
                let size = |ty| (context.bit_size(ty), shape(ty).is_some_and(|(_, scalable)| scalable));
                let fits = from == to || is_bits(source) && is_bits(target) && size(from) == size(to);
                (fits && !context.is_aggregate(from), "keeps the bits of a scalar or vector, and so their number")
            }
        };
        require!(fits, "`{op}` cannot turn {} into {}: it {rule}", self.show(from), self.show(to));
        let lanes = |ty| shape(ty).unwrap_or((1, false));
        let keeps_lanes =
            if op == BitCast { pointers.is_none() || lanes(from) == lanes(to) } else { shape(from) == shape(to) };
        require!(keeps_lanes, "`{op}` cannot turn {} into {}: it keeps the lanes", self.show(from), self.show(to));
        Ok(())
    }

    #[inline]
    fn element_pointer(&mut self, source: Type, Operation { ty, operands, types, .. }: Operation<'_>) -> Result<()> {
        let context = self.context;
        self.expect_pointer("the base", context.lane_type(types[0]))?;
        if operands.len() > 1 && !self.is_early {
            self.sized(source, "stepped over")?;
        }
        let (mut result, mut outer) = (types[0], source);
        for (position, (&index, &index_type)) in operands.iter().zip(types).enumerate().skip(1) {
            if !index_type.is_int() {
                let fits = context.lane_type(index_type).is_int();
                require!(fits, "index {position} has type {}, not an integer type", self.show(index_type));
                let widened = context.with_lane_type(index_type, context.lane_type(result));
                require!(result.is_pointer() || result == widened, "these vectors differ in their number of lanes");
                result = widened;
            }
            if position > 1 {
                outer = self.step_into(outer, index, index_type)?;
            }
        }
        self.expect_type("the result", ty, result)
    }

    #[inline]
    fn step_into(&self, outer: Type, index: Value, index_type: Type) -> Result<Type> {
        let context = self.context;
        match context.type_kind(outer) {
            TypeKind::Array { element, .. } | TypeKind::Vector(VectorType { element, .. }) => Ok(element),
            TypeKind::Struct(structure) => {
                let is_uniform = |index| !matches!(context.constant_kind(index), ConstantKind::Aggregate(_));
                let is_i32 = context.lane_type(index_type) == Type::I32;
                let is_one_field = index_type.is_int() || index.as_constant().is_some_and(is_uniform);
                let field = context.field_index(index);
                require!(
                    is_i32 && is_one_field && field.is_some(),
                    "a field of {} is chosen by an i32 constant",
                    self.show(outer)
                );
                let (field, count) = (field.unwrap_or_default() as usize, structure.fields().len());
                require!(
                    field < count,
                    "{} has {count} fields, counted from 0, and no field {field}",
                    self.show(outer)
                );
                Ok(structure.fields()[field])
            }
            _ => Err(super::mistake(format_args!("there is an index too many: {} has no parts", self.show(outer)))),
        }
    }

    fn member(&self, Operation { op, ty, operands, types, .. }: Operation<'_>) -> Result<()> {
        let context = self.context;
        let indices = operands.get(if op == Op::InsertValue { 2 } else { 1 }..).unwrap_or_default();
        require!(!indices.is_empty(), "`{}` needs an index", op.keyword());
        let member = indices.iter().try_fold(types[0], |outer, &index| {
            let index = context.as_u64(index).filter(|&index| index < context.element_count(outer))?;
            if context.is_aggregate(outer) { context.element_type(outer, index) } else { None }
        });
        require!(member.is_some(), "these indices lead to no member of {}", self.show(types[0]));
        let member = member.unwrap_or(ty);
        if op == Op::ExtractValue {
            return self.expect_type("the result", ty, member);
        }
        self.expect_type("the inserted value", types[1], member)?;
        self.expect_type("the result", ty, types[0])
    }

    fn lanes(&self, Operation { op, ty, operands, types, .. }: Operation<'_>) -> Result<()> {
        let Some(vector) = types.first().and_then(|&first| self.context.as_vector(first)) else {
            return Err(super::mistake(format_args!("`{}` works on vectors", op.keyword())));
        };
        let (index, result) = match (op, types) {
            (Op::ExtractElement, &[_, index]) => (index, vector.element),
            (Op::InsertElement, &[whole, element, index]) => {
                self.expect_type("the inserted value", element, vector.element)?;
                (index, whole)
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                self.expect_type("the second vector", second, first)?;
                self.mask(vector, operands[2], mask)?;
                (Type::I32, self.context.with_lane_type(mask, vector.element))
            }
            _ => return self.wrong_count(op),
        };
        require!(index.is_int(), "the index has type {}, not an integer type", self.show(index));
        self.expect_type("the result", ty, result)
    }

    fn mask(&self, source: VectorType, mask: Value, ty: Type) -> Result<()> {
        let context = self.context;
        let fits = context.as_vector(ty).is_some_and(|it| it.element == Type::I32 && it.scalable == source.scalable);
        let is_lane = |&lane: &crate::Constant| {
            context.is_undef_or_poison(lane) || context.as_u64(lane).is_some_and(|it| it < 2 * u64::from(source.lanes))
        };
        let is_valid = mask.as_constant().is_some_and(|mask| match context.constant_kind(mask) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Splat(lane) => !source.scalable && is_lane(&lane),
            ConstantKind::Aggregate(lanes) => lanes.iter().all(is_lane),
            _ => false,
        });
        require!(fits && is_valid, "a mask is a constant vector of i32, each a lane of the two vectors or poison");
        Ok(())
    }
}
