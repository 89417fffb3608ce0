//! A [`Term`] is a value with overloaded operators that emit instructions, so that an expansion reads like a formula.
//!
//! `>>` shifts in zeros. Where a number stands for an operand, it takes the type of the other one.

use bezoar_ir::Value;
use bezoar_target::uniform_int;
use smallvec::SmallVec;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Term<'e> {
    pub value: Value,
    pub ty: Type,
    pub expander: &'e Expander<'e>,
}

pub(crate) type Terms<'e> = SmallVec<[Term<'e>; 4]>;

/// A term or a number.
pub trait Operand<'e> {
    fn like(self, other: Term<'e>) -> Term<'e>;
}

impl<'e> Operand<'e> for Term<'e> {
    fn like(self, _: Term<'e>) -> Term<'e> {
        self
    }
}

impl<'e> Operand<'e> for Int {
    fn like(self, other: Term<'e>) -> Term<'e> {
        let context = other.expander.context();
        other.expander.term(context.splat(other.ty, context.big_int(self.resize(other.width()))))
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl<'e> Operand<'e> for $ty {
            fn like(self, other: Term<'e>) -> Term<'e> {
                Int::from_signed(other.width(), self.into()).like(other)
            }
        }
    )*};
}
numbers!(i32, u32, i64, u64);

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'e, T: Operand<'e>> std::ops::$trait<T> for Term<'e> {
            type Output = Self;

            fn $method(self, right: T) -> Self {
                self.binary(BinaryOp::$op, right)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr LShr,);

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl std::ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.number(0) - self
    }
}

macro_rules! comparisons {
    ($($method:ident $predicate:ident,)*) => {$(
        pub fn $method(self, right: impl Operand<'e>) -> Self {
            self.compare(IntPredicate::$predicate, right)
        }
    )*};
}

/// Facts.
impl<'e> Term<'e> {
    pub fn lane_type(self) -> Type {
        self.expander.context().lane_type(self.ty)
    }

    /// The bits in a scalar, or in one lane.
    pub fn width(self) -> u32 {
        self.expander.context().bit_size(self.lane_type()) as u32
    }

    pub fn lane_count(self) -> u32 {
        self.expander.context().as_vector(self.ty).map_or(1, |vector| vector.lanes)
    }

    /// The type with the same number of lanes, each an integer of `width` bits.
    pub fn with_width(self, width: u32) -> Type {
        self.expander.context().with_lane_type(self.ty, Type::int(width))
    }

    /// The integer that it is known to be, in every lane.
    pub fn uniform(self) -> Option<Int> {
        uniform_int(self.expander.context(), self.value)
    }

    pub fn as_u64(self) -> Option<u64> {
        self.uniform()?.to_u64()
    }

    pub(crate) fn shape(self) -> Shape {
        self.expander.legality.shape(self.ty)
    }
}

/// Operations.
impl<'e> Term<'e> {
    /// A constant of the same type.
    pub fn number(self, number: impl Operand<'e>) -> Self {
        number.like(self)
    }

    pub fn binary(self, op: BinaryOp, right: impl Operand<'e>) -> Self {
        self.expander.emit(Op::Binary(op), self.ty, &[self, right.like(self)])
    }

    pub fn ashr(self, amount: impl Operand<'e>) -> Self {
        self.binary(BinaryOp::AShr, amount)
    }

    /// The sign, in every bit.
    pub fn sign(self) -> Self {
        self.ashr(self.width() - 1)
    }

    pub fn compare(self, predicate: IntPredicate, right: impl Operand<'e>) -> Self {
        self.expander.emit(Op::ICmp(predicate), self.with_width(1), &[self, right.like(self)])
    }

    comparisons!(equals Eq, differs Ne, below Ult, above Ugt, at_least Uge, less Slt, greater Sgt,);

    pub fn compare_floats(self, predicate: FloatPredicate, right: Self) -> Self {
        self.expander.emit(Op::FCmp(predicate), self.with_width(1), &[self, right])
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<'e>) -> Self {
        self.expander.emit(Op::Select, if_true.ty, &[self, if_true, if_false.like(if_true)])
    }

    /// An intrinsic whose result has the type of its first argument, which is `self`.
    pub fn apply<const N: usize>(self, intrinsic: Intrinsic, others: [Self; N]) -> Self {
        self.expander.emit(intrinsic, self.ty, &[self].into_iter().chain(others).collect::<Terms>())
    }

    pub fn cast(self, op: CastOp, ty: Type) -> Self {
        if ty == self.ty { self } else { self.expander.emit(Op::Cast(op), ty, &[self]) }
    }

    pub fn bitcast(self, ty: Type) -> Self {
        self.cast(CastOp::BitCast, ty)
    }

    /// Truncates or extends each lane.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(if width < self.width() { CastOp::Trunc } else { extension }, self.with_width(width))
    }

    /// Truncates each lane, or extends it with zeros.
    pub fn fit(self, width: u32) -> Self {
        self.resize(width, false)
    }

    /// The bits of each lane, as an integer.
    pub fn bits(self) -> Self {
        let op = if self.lane_type().is_pointer() { CastOp::PtrToInt } else { CastOp::BitCast };
        self.cast(op, self.with_width(self.width()))
    }

    /// The reverse of [`Term::bits`].
    pub fn read_as(self, ty: Type) -> Self {
        let is_pointer = self.expander.context().lane_type(ty).is_pointer();
        self.cast(if is_pointer { CastOp::IntToPtr } else { CastOp::BitCast }, ty)
    }

    pub fn field(self, index: u32) -> Self {
        self.expander.parts(self)[index as usize]
    }

    pub fn lane(self, index: u32) -> Self {
        self.expander.emit(Op::ExtractElement, self.lane_type(), &[self, self.expander.int(Type::I32, index.into())])
    }

    pub fn with_lane(self, index: u32, lane: Self) -> Self {
        self.expander.emit(Op::InsertElement, self.ty, &[self, lane, self.expander.int(Type::I32, index.into())])
    }

    /// The lanes with these indices among those of `self` and then of `second`.
    pub fn shuffle(self, second: Self, indices: impl IntoIterator<Item = u32>) -> Self {
        self.expander.shuffle(self, second, indices.into_iter().map(Some))
    }

    /// The pointer plus a number of bytes.
    pub fn advance(self, bytes: Self) -> Self {
        self.expander.emit(Op::GetElementPtr { source: Type::I8 }, self.ty, &[self, bytes])
    }

    pub fn offset(self, bytes: u64) -> Self {
        if bytes == 0 { self } else { self.advance(self.expander.int(self.expander.legality.word(), bytes as i64)) }
    }

    pub fn load(self, ty: Type, access: Access) -> Self {
        self.expander.emit(Op::Load(access), ty, &[self])
    }

    pub fn store(self, value: Self, access: Access) -> Self {
        self.expander.emit(Op::Store(access), Type::VOID, &[value, self])
    }
}
