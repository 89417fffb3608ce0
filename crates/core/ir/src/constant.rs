//! Constants. Addresses of globals, null and most integers are spelled out in the id itself.
//!
//! Each value has one form, so two constants are the same exactly when their ids are. Expressions are
//! kept as given: folding them is the `semantics` crate's job.

use crate::{Context, Flags, Global, Id, Int, Op, Text, Type, TypeKind, Value};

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
    fn as_small(self) -> Option<(Type, i64)> {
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
    fn new(kind: ConstantKind<'_>) -> Self {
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
    fn kind(&self) -> ConstantKind<'_> {
        match self {
            Self::Plain(kind) => kind.clone(),
            Self::Aggregate(elements) => ConstantKind::Aggregate(elements),
            Self::Bytes(bytes) => ConstantKind::Bytes(bytes),
            Self::Expression(expression) => ConstantKind::Expression(expression),
            Self::InlineAssembly(assembly) => ConstantKind::InlineAssembly(assembly),
        }
    }
}

/// Reading constants.
impl Context {
    #[inline]
    pub fn constant_kind(&self, constant: Constant) -> ConstantKind<'_> {
        if let Some((ty, value)) = constant.as_small() {
            ty.int_width().map_or(ConstantKind::Zero, |width| ConstantKind::Int(Int::from_signed(width, value.into())))
        } else if let Some(global) = constant.as_global() {
            ConstantKind::Global(global)
        } else {
            self.constants.get(constant.0 as usize).1.kind()
        }
    }

    #[inline]
    pub fn constant_type(&self, constant: Constant) -> Type {
        if let Some((ty, _)) = constant.as_small() {
            ty
        } else if let Some(global) = constant.as_global() {
            Type::pointer(self.globals[global].address_space)
        } else {
            self.constants.get(constant.0 as usize).0
        }
    }

    /// The signed value of an integer constant, if it fits. `true` is -1.
    #[inline]
    pub fn as_i64(&self, value: impl Into<Value>) -> Option<i64> {
        let constant = value.into().as_constant()?;
        match constant.as_small() {
            Some((ty, value)) => ty.is_int().then_some(value),
            None => self.as_int(constant)?.to_i64(),
        }
    }

    /// The unsigned value of an integer constant, if it fits.
    #[inline]
    pub fn as_u64(&self, value: impl Into<Value>) -> Option<u64> {
        self.as_int(value)?.to_u64()
    }

    #[inline]
    pub fn as_int(&self, value: impl Into<Value>) -> Option<Int> {
        match self.constant_kind(value.into().as_constant()?) {
            ConstantKind::Int(int) => Some(int),
            _ => None,
        }
    }

    /// Whether all bits are zero.
    #[inline]
    pub fn is_zero(&self, value: impl Into<Value>) -> bool {
        value.into().as_constant().is_some_and(|constant| match constant.as_small() {
            Some((_, value)) => value == 0,
            None => match self.constant_kind(constant) {
                ConstantKind::Int(int) => int.is_zero(),
                kind => matches!(kind, ConstantKind::Zero | ConstantKind::Float(0)),
            },
        })
    }

    #[inline]
    pub fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        let stored = value.into().as_constant().and_then(Constant::table_index).map(|index| self.constants.get(index));
        matches!(stored, Some((_, StoredConstant::Plain(ConstantKind::Undef | ConstantKind::Poison))))
    }

    /// A field, element or lane. `None` past the end, and for an expression.
    pub fn element(&self, constant: Constant, index: u64) -> Option<Constant> {
        let ty = self.constant_type(constant);
        let element = self.element_type(ty, index).filter(|_| index < self.element_count(ty))?;
        match self.constant_kind(constant) {
            ConstantKind::Zero => Some(self.zero(element)),
            ConstantKind::Undef => Some(self.undef(element)),
            ConstantKind::Poison => Some(self.poison(element)),
            ConstantKind::Splat(lane) => Some(lane),
            ConstantKind::Aggregate(elements) => Some(elements[index as usize]),
            ConstantKind::Bytes(bytes) => Some(self.int(Type::I8, bytes[index as usize].into())),
            _ => None,
        }
    }
}

/// Making constants.
impl Context {
    /// The constant of type `ty` that `kind` describes, brought into its one form.
    pub fn constant(&self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        match kind {
            ConstantKind::Int(int) => self.big_int(int),
            ConstantKind::Zero => self.zero(ty),
            ConstantKind::Global(global) => global.into(),
            ConstantKind::Aggregate(elements) => self.aggregate(ty, elements),
            ConstantKind::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => self.zero(ty),
            ConstantKind::Splat(lane) => self.splat(ty, lane),
            kind => self.intern_constant(ty, kind),
        }
    }

    fn intern_constant(&self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        Constant(self.constants.intern_with(
            (ty, kind),
            |(other_type, other), (ty, kind)| other_type == ty && other.kind() == *kind,
            |(ty, kind)| (ty, StoredConstant::new(kind)),
        ) as u32)
    }

    /// `value`, truncated or sign-extended, as an integer of type `ty` or in every lane of it.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Constant {
        let Some(width) = ty.int_width() else { return self.int_splat(ty, value) };
        let unused = 64u32.saturating_sub(width);
        let value = value << unused >> unused;
        small_int(ty, value)
            .unwrap_or_else(|| self.intern_constant(ty, ConstantKind::Int(Int::from_signed(width, value.into()))))
    }

    fn int_splat(&self, ty: Type, value: i64) -> Constant {
        let vector = self.as_vector(ty).expect("an integer constant has an integer or vector type");
        self.splat(ty, self.int(vector.element, value))
    }

    pub fn big_int(&self, int: Int) -> Constant {
        let ty = Type::int(int.width());
        let small = int.to_i64().and_then(|value| small_int(ty, value));
        small.unwrap_or_else(|| self.intern_constant(ty, ConstantKind::Int(int)))
    }

    /// The float of type `ty` with these bits.
    pub fn float(&self, ty: Type, bits: u128) -> Constant {
        self.intern_constant(ty, ConstantKind::Float(bits))
    }

    pub fn zero(&self, ty: Type) -> Constant {
        match ty {
            Type::PTR => Constant::NULL,
            _ if ty.is_int() => self.int(ty, 0),
            _ if ty.is_float() => self.float(ty, 0),
            _ => self.intern_constant(ty, ConstantKind::Zero),
        }
    }

    pub fn undef(&self, ty: Type) -> Constant {
        self.intern_constant(ty, ConstantKind::Undef)
    }

    pub fn poison(&self, ty: Type) -> Constant {
        self.intern_constant(ty, ConstantKind::Poison)
    }

    /// An array of `i8`.
    pub fn bytes(&self, bytes: &[u8]) -> Constant {
        self.constant(self.array_type(Type::I8, bytes.len() as u64), ConstantKind::Bytes(bytes))
    }

    /// `lane` in every lane of `ty`, or just `lane` if `ty` is no vector.
    pub fn splat(&self, ty: Type, lane: Constant) -> Constant {
        if self.as_vector(ty).is_none() {
            return lane;
        }
        self.blank_aggregate(ty, &[lane]).unwrap_or_else(|| self.intern_constant(ty, ConstantKind::Splat(lane)))
    }

    /// A struct, array or vector of type `ty`.
    pub fn aggregate(&self, ty: Type, elements: &[Constant]) -> Constant {
        if let Some(blank) = self.blank_aggregate(ty, elements) {
            return blank;
        }
        match self.type_kind(ty) {
            TypeKind::Vector(_) if elements.iter().all(|&lane| lane == elements[0]) => self.splat(ty, elements[0]),
            TypeKind::Array { element: Type::I8, .. } if elements.iter().all(|byte| byte.as_small().is_some()) => {
                let bytes: Vec<u8> = elements.iter().map(|byte| byte.0 as u8).collect();
                self.intern_constant(ty, ConstantKind::Bytes(&bytes))
            }
            _ => self.intern_constant(ty, ConstantKind::Aggregate(elements)),
        }
    }

    /// The short form of an aggregate that is all zero, all undef or all poison.
    fn blank_aggregate(&self, ty: Type, elements: &[Constant]) -> Option<Constant> {
        if elements.iter().all(|&element| self.is_zero(element)) {
            return Some(self.zero(ty));
        }
        let all = |kind: &ConstantKind<'_>| elements.iter().all(|&element| self.constant_kind(element) == *kind);
        [ConstantKind::Undef, ConstantKind::Poison].into_iter().find(all).map(|kind| self.intern_constant(ty, kind))
    }

    /// An expression of type `ty`, not folded.
    pub fn expression(&self, ty: Type, op: Op, flags: Flags, operands: &[Constant]) -> Constant {
        let expression = Expression { op, flags, operands: operands.into(), in_range: None };
        self.intern_constant(ty, ConstantKind::Expression(&expression))
    }
}

#[inline]
fn small_int(ty: Type, value: i64) -> Option<Constant> {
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
