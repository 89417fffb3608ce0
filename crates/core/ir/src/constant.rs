//! Constants. Addresses of globals, null and most integers are spelled out in the id itself.
//!
//! Each value has one form, so two constants are the same exactly when their ids are. Expressions are
//! kept as given: folding them is the `semantics` crate's job.

use crate::{Flags, Global, Id, Int, Op, Text, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) u32);

/// An id has 31 bits: a table index, a global, or a small type and a small signed number.
const GLOBAL: u32 = 1 << 29;
const SMALL: u32 = 1 << 30;
const SMALL_BITS: u32 = 27;
const SMALL_TYPES: [Type; 8] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::I128, Type::PTR, Type::VOID];

impl Constant {
    pub const FALSE: Self = Self::small(0, 0);
    pub const TRUE: Self = Self::small(0, -1);
    /// The null pointer of address space 0.
    pub const NULL: Self = Self::small(6, 0);

    const fn small(type_index: u32, value: i64) -> Self {
        Self(SMALL | type_index << SMALL_BITS | (value as u32 & ((1 << SMALL_BITS) - 1)))
    }

    #[inline]
    pub(crate) fn as_small(self) -> Option<(Type, i64)> {
        let value = (self.0 << (32 - SMALL_BITS)) as i32 >> (32 - SMALL_BITS);
        (self.0 & SMALL != 0).then(|| (SMALL_TYPES[(self.0 >> SMALL_BITS & 7) as usize], value.into()))
    }

    #[inline]
    pub fn as_global(self) -> Option<Global> {
        (self.0 & (SMALL | GLOBAL) == GLOBAL).then(|| Global::new((self.0 & !GLOBAL) as usize))
    }

    /// A dense number, for side tables, unless this is a global, null or a small integer.
    #[inline]
    pub fn table_index(self) -> Option<usize> {
        (self.0 < GLOBAL).then_some(self.0 as usize)
    }
}

impl From<Global> for Constant {
    #[inline]
    fn from(global: Global) -> Self {
        Self(GLOBAL | global.index() as u32)
    }
}

impl From<bool> for Constant {
    #[inline]
    fn from(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

/// A constant, taken apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind<'a> {
    Int(Int),
    /// The bits of the type's format. Of a `ppc_fp128`, the low half is the larger double.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`; never of an integer or float type.
    Zero,
    Undef,
    Poison,
    Global(Global),
    /// The elements of a struct, array or vector that has none of the shorter forms.
    Aggregate(&'a [Constant]),
    /// An array of plain `i8`.
    Bytes(&'a [u8]),
    /// A vector whose lanes are all the same.
    Splat(Constant),
    Expression(&'a Expression),
    /// The block that the function's body lists under `label` in [`crate::Body::addressed_blocks`].
    BlockAddress {
        function: Global,
        label: Text,
    },
    DsoLocalEquivalent(Global),
    NoCfi(Global),
    /// Pointer, key, discriminator, address discriminator and deactivation symbol.
    PointerAuthentication([Constant; 5]),
    InlineAssembly(&'a InlineAssembly),
}

/// An instruction's operation, applied to constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub op: Op,
    pub flags: Flags,
    pub operands: Box<[Constant]>,
    /// The `inrange` bounds of a `getelementptr`.
    pub in_range: Option<(i64, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Default)]
pub struct InlineAssembly {
    pub template: Box<[u8]>,
    pub constraints: Box<[u8]>,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub may_unwind: bool,
}

/// A [`ConstantKind`] that owns its parts.
pub(crate) enum StoredConstant {
    Plain(ConstantKind<'static>),
    Aggregate(Box<[Constant]>),
    Bytes(Box<[u8]>),
    Expression(Box<Expression>),
    InlineAssembly(Box<InlineAssembly>),
}

impl StoredConstant {
    pub fn new(kind: ConstantKind<'_>) -> Self {
        use ConstantKind::*;
        Self::Plain(match kind {
            Aggregate(elements) => return Self::Aggregate(elements.into()),
            Bytes(bytes) => return Self::Bytes(bytes.into()),
            Expression(expression) => return Self::Expression(expression.clone().into()),
            InlineAssembly(assembly) => return Self::InlineAssembly(assembly.clone().into()),
            Int(int) => Int(int),
            Float(bits) => Float(bits),
            Zero => Zero,
            Undef => Undef,
            Poison => Poison,
            Global(global) => Global(global),
            Splat(lane) => Splat(lane),
            BlockAddress { function, label } => BlockAddress { function, label },
            DsoLocalEquivalent(global) => DsoLocalEquivalent(global),
            NoCfi(global) => NoCfi(global),
            PointerAuthentication(parts) => PointerAuthentication(parts),
        })
    }

    #[inline]
    pub fn kind(&self) -> ConstantKind<'_> {
        match self {
            Self::Plain(kind) => kind.clone(),
            Self::Aggregate(elements) => ConstantKind::Aggregate(elements),
            Self::Bytes(bytes) => ConstantKind::Bytes(bytes),
            Self::Expression(expression) => ConstantKind::Expression(expression),
            Self::InlineAssembly(assembly) => ConstantKind::InlineAssembly(assembly),
        }
    }
}

#[inline]
pub(crate) fn small_int(ty: Type, value: i64) -> Option<Constant> {
    let type_index = match ty {
        Type::I1 => 0,
        Type::I8 => 1,
        Type::I16 => 2,
        Type::I32 => 3,
        Type::I64 => 4,
        Type::I128 => 5,
        _ => return None,
    };
    let limit = 1 << (SMALL_BITS - 1);
    (-limit..limit).contains(&value).then(|| Constant::small(type_index, value))
}
