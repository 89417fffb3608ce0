//! Types. Scalars are spelled out in the id itself; only composite types take a table entry.

use std::sync::OnceLock;

use crate::Alignments;

/// A type. Two types are the same exactly when their ids are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

const TAG_SHIFT: u32 = 30;
const INTEGER: u32 = 0;
const POINTER: u32 = 1;
const SIMPLE: u32 = 2;
const COMPOSITE: u32 = 3;

keywords! {
    pub enum FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    pub const fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

impl Type {
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const PTR: Self = Self::pointer(0);
    pub const HALF: Self = Self::float(FloatKind::Half);
    pub const BFLOAT: Self = Self::float(FloatKind::BFloat);
    pub const FLOAT: Self = Self::float(FloatKind::Float);
    pub const DOUBLE: Self = Self::float(FloatKind::Double);
    pub const X86_FP80: Self = Self::float(FloatKind::X86Fp80);
    pub const FP128: Self = Self::float(FloatKind::Fp128);
    pub const PPC_FP128: Self = Self::float(FloatKind::PpcFp128);
    pub const VOID: Self = Self::tagged(SIMPLE, 8);
    pub const LABEL: Self = Self::tagged(SIMPLE, 9);
    pub const METADATA: Self = Self::tagged(SIMPLE, 10);
    pub const TOKEN: Self = Self::tagged(SIMPLE, 11);
    pub const X86_AMX: Self = Self::tagged(SIMPLE, 12);

    const fn tagged(tag: u32, payload: u32) -> Self {
        Self(tag << TAG_SHIFT | payload)
    }

    pub(crate) const fn composite(index: usize) -> Self {
        Self::tagged(COMPOSITE, index as u32)
    }

    #[inline]
    const fn payload(self, tag: u32) -> Option<u32> {
        if self.0 >> TAG_SHIFT == tag { Some(self.0 & ((1 << TAG_SHIFT) - 1)) } else { None }
    }

    #[inline]
    pub const fn int(width: u32) -> Self {
        Self::tagged(INTEGER, width)
    }

    #[inline]
    pub const fn pointer(address_space: u32) -> Self {
        Self::tagged(POINTER, address_space)
    }

    #[inline]
    pub const fn float(kind: FloatKind) -> Self {
        Self::tagged(SIMPLE, kind as u32)
    }

    #[inline]
    pub const fn int_width(self) -> Option<u32> {
        self.payload(INTEGER)
    }

    #[inline]
    pub const fn address_space(self) -> Option<u32> {
        self.payload(POINTER)
    }

    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        FloatKind::ALL.get(self.payload(SIMPLE)? as usize).copied()
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self.int_width().is_some()
    }

    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.address_space().is_some()
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.float_kind().is_some()
    }

    /// Whether this is an array, vector, struct, function or target type.
    #[inline]
    pub const fn is_composite(self) -> bool {
        self.payload(COMPOSITE).is_some()
    }

    /// A dense number for a composite type, for side tables.
    #[inline]
    pub fn composite_index(self) -> Option<usize> {
        self.payload(COMPOSITE).map(|index| index as usize)
    }
}

/// A type, taken apart.
#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int(u32),
    Float(FloatKind),
    Pointer(u32),
    Array { element: Type, length: u64 },
    Vector(VectorType),
    Struct(&'a StructType),
    Function(&'a FunctionType),
    Target(&'a TargetType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    pub element: Type,
    pub lanes: u32,
    pub scalable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetType {
    pub name: Box<[u8]>,
    pub types: Box<[Type]>,
    pub integers: Box<[u32]>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct StructType {
    /// `None` for a literal struct; empty for an identified one that is known by a number.
    pub name: Option<Box<[u8]>>,
    body: OnceLock<(Box<[Type]>, bool)>,
}

impl StructType {
    pub(crate) fn literal(fields: &[Type], packed: bool) -> Self {
        Self { name: None, body: OnceLock::from((fields.into(), packed)) }
    }

    pub(crate) fn opaque(name: &[u8]) -> Self {
        Self { name: Some(name.into()), body: OnceLock::new() }
    }

    /// The fields; none while the struct is opaque.
    #[inline]
    pub fn fields(&self) -> &[Type] {
        self.body.get().map_or(&[], |(fields, _)| fields)
    }

    pub fn is_packed(&self) -> bool {
        self.body.get().is_some_and(|&(_, packed)| packed)
    }

    pub fn is_opaque(&self) -> bool {
        self.body.get().is_none()
    }

    /// Gives an opaque struct its fields. Returns false if it already had some.
    pub fn define(&self, fields: &[Type], packed: bool) -> bool {
        self.body.set((fields.into(), packed)).is_ok()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Composite {
    Array { element: Type, length: u64 },
    Vector(VectorType),
    Struct(StructType),
    Function(FunctionType),
    Target(TargetType),
}

/// Where a struct, array or vector keeps its parts. Computed once for each type.
#[derive(Debug)]
pub(crate) struct TypeLayout {
    pub size: u64,
    pub align: Alignments,
    pub offsets: Box<[u64]>,
}

pub(crate) struct TypeEntry {
    pub composite: Composite,
    pub layout: OnceLock<TypeLayout>,
}

impl From<Composite> for TypeEntry {
    fn from(composite: Composite) -> Self {
        Self { composite, layout: OnceLock::new() }
    }
}
