//! Types. Scalars are spelled out in the id itself; only composite types take a table entry.

use std::fmt;
use std::sync::OnceLock;

use crate::Context;
use crate::interner::Interner;
use crate::layout::TypeLayout;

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
enum Composite {
    Array { element: Type, length: u64 },
    Vector(VectorType),
    Struct(StructType),
    Function(FunctionType),
    Target(TargetType),
}

pub(crate) struct TypeEntry {
    composite: Composite,
    pub layout: OnceLock<TypeLayout>,
}

impl From<Composite> for TypeEntry {
    fn from(composite: Composite) -> Self {
        Self { composite, layout: OnceLock::new() }
    }
}

pub(crate) type Types = Interner<TypeEntry>;

impl Context {
    #[inline]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        if let Some(index) = ty.composite_index() {
            return match &self.types.get(index).composite {
                &Composite::Array { element, length } => TypeKind::Array { element, length },
                &Composite::Vector(vector) => TypeKind::Vector(vector),
                Composite::Struct(structure) => TypeKind::Struct(structure),
                Composite::Function(function) => TypeKind::Function(function),
                Composite::Target(target) => TypeKind::Target(target),
            };
        }
        if let Some(width) = ty.int_width() {
            return TypeKind::Int(width);
        }
        if let Some(space) = ty.address_space() {
            return TypeKind::Pointer(space);
        }
        match ty {
            Type::LABEL => TypeKind::Label,
            Type::METADATA => TypeKind::Metadata,
            Type::TOKEN => TypeKind::Token,
            Type::X86_AMX => TypeKind::X86Amx,
            _ => ty.float_kind().map_or(TypeKind::Void, TypeKind::Float),
        }
    }

    fn intern_type<K: std::hash::Hash>(
        &self,
        key: K,
        matches: impl Fn(&Composite, &K) -> bool,
        make: impl FnOnce(K) -> Composite,
    ) -> Type {
        let index = self.types.intern_with(key, |entry, key| matches(&entry.composite, key), |key| make(key).into());
        Type::tagged(COMPOSITE, index as u32)
    }

    pub fn array_type(&self, element: Type, length: u64) -> Type {
        let array = || Composite::Array { element, length };
        self.intern_type((element, length), |other, _| *other == array(), |_| array())
    }

    /// A vector with a fixed number of lanes.
    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.vector_type_of(VectorType { element, lanes, scalable: false })
    }

    pub fn vector_type_of(&self, vector: VectorType) -> Type {
        self.intern_type(vector, |other, &vector| *other == Composite::Vector(vector), Composite::Vector)
    }

    /// A literal struct.
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        self.intern_type(
            (fields, packed),
            |other, _| matches!(other, Composite::Struct(other) if other.fields() == fields && other.is_packed() == packed),
            |_| Composite::Struct(StructType { name: None, body: OnceLock::from((fields.into(), packed)) }),
        )
    }

    /// A new identified struct, opaque until [`StructType::define`]. The caller keeps names unique.
    pub fn new_struct_type(&self, name: &[u8]) -> Type {
        let structure = StructType { name: Some(name.into()), body: OnceLock::new() };
        Type::tagged(COMPOSITE, self.types.push_distinct(Composite::Struct(structure).into()) as u32)
    }

    pub fn function_type(&self, result: Type, parameters: &[Type], variadic: bool) -> Type {
        self.intern_type(
            (result, parameters, variadic),
            |other, key| matches!(other, Composite::Function(other) if (other.result, &*other.parameters, other.variadic) == *key),
            |_| Composite::Function(FunctionType { result, parameters: parameters.into(), variadic }),
        )
    }

    pub fn target_type(&self, target: TargetType) -> Type {
        self.intern_type(
            target,
            |other, key| matches!(other, Composite::Target(other) if other == key),
            Composite::Target,
        )
    }

    #[inline]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        match self.types.get(ty.composite_index()?).composite {
            Composite::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        match &self.types.get(ty.composite_index()?).composite {
            Composite::Struct(structure) => Some(structure),
            _ => None,
        }
    }

    /// The parts of a function type.
    ///
    /// # Panics
    /// If `ty` is another kind of type. The types of functions and of call sites never are.
    #[inline]
    pub fn signature(&self, ty: Type) -> &FunctionType {
        match self.type_kind(ty) {
            TypeKind::Function(function) => function,
            _ => panic!("{} is not a function type", self.display_type(ty)),
        }
    }

    #[inline]
    pub fn is_function_type(&self, ty: Type) -> bool {
        ty.is_composite() && matches!(self.type_kind(ty), TypeKind::Function(_))
    }

    /// Whether this is a struct or an array.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        ty.is_composite() && matches!(self.type_kind(ty), TypeKind::Struct(_) | TypeKind::Array { .. })
    }

    /// A vector's element type, or any other type itself.
    #[inline]
    pub fn lane_type(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// `lane`, or a vector of it if `shape` is a vector.
    #[inline]
    pub fn with_lane_type(&self, shape: Type, lane: Type) -> Type {
        self.as_vector(shape).map_or(lane, |vector| self.vector_type_of(VectorType { element: lane, ..vector }))
    }

    /// How many fields, elements or fixed lanes a type has.
    pub fn element_count(&self, ty: Type) -> u64 {
        match self.type_kind(ty) {
            TypeKind::Array { length, .. } => length,
            TypeKind::Vector(vector) => vector.lanes.into(),
            TypeKind::Struct(structure) => structure.fields().len() as u64,
            _ => 0,
        }
    }

    /// The type of a field, element or lane. Only a struct's index is checked.
    #[inline]
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector(VectorType { element, .. }) => Some(element),
            TypeKind::Struct(structure) => structure.fields().get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The type as a message spells it.
    pub fn display_type(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |formatter| self.write_type(formatter, ty))
    }

    fn write_type(&self, out: &mut fmt::Formatter<'_>, ty: Type) -> fmt::Result {
        let list = |types: &[Type]| types.iter().map(|&ty| self.display_type(ty).to_string()).collect::<Vec<_>>();
        match self.type_kind(ty) {
            TypeKind::Void => out.write_str("void"),
            TypeKind::Label => out.write_str("label"),
            TypeKind::Metadata => out.write_str("metadata"),
            TypeKind::Token => out.write_str("token"),
            TypeKind::X86Amx => out.write_str("x86_amx"),
            TypeKind::Int(width) => write!(out, "i{width}"),
            TypeKind::Float(kind) => write!(out, "{kind}"),
            TypeKind::Pointer(0) => out.write_str("ptr"),
            TypeKind::Pointer(space) => write!(out, "ptr addrspace({space})"),
            TypeKind::Array { element, length } => write!(out, "[{length} x {}]", self.display_type(element)),
            TypeKind::Vector(VectorType { element, lanes, scalable }) => {
                write!(out, "<{}{lanes} x {}>", if scalable { "vscale x " } else { "" }, self.display_type(element))
            }
            TypeKind::Struct(StructType { name: Some(name), .. }) => write!(out, "%{}", String::from_utf8_lossy(name)),
            TypeKind::Struct(packed) if packed.is_packed() => {
                write!(out, "<{{ {} }}>", list(packed.fields()).join(", "))
            }
            TypeKind::Struct(structure) => write!(out, "{{ {} }}", list(structure.fields()).join(", ")),
            TypeKind::Function(function) => {
                let mut parameters = list(&function.parameters);
                parameters.extend(function.variadic.then(|| "...".to_owned()));
                write!(out, "{} ({})", self.display_type(function.result), parameters.join(", "))
            }
            TypeKind::Target(target) => write!(out, "target(\"{}\")", String::from_utf8_lossy(&target.name)),
        }
    }
}
