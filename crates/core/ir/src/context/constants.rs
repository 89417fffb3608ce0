//! Making constants, each in its one canonical form, and taking them apart.

use super::Context;
use crate::constant::{StoredConstant, small_int};
use crate::{Constant, ConstantKind, Expression, Flags, InlineAssembly, Int, Op, Type, TypeKind, Value};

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

    /// All inline assembly that has ever been in the module, in no fixed order.
    pub fn inline_assemblies(&self) -> impl Iterator<Item = &InlineAssembly> {
        self.constants.iter().filter_map(|(_, constant)| match constant {
            StoredConstant::InlineAssembly(assembly) => Some(&**assembly),
            _ => None,
        })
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
        if index >= self.element_count(ty) {
            return None;
        }
        let element = self.element_type(ty, index)?;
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
