//! Sizes, alignments and offsets of types under the module's data layout.
//!
//! Sizes saturate at `u64::MAX`, and those of scalable vectors are their least.

use super::Context;
use crate::types::TypeLayout;
use crate::{Align, Alignments, Type, TypeKind, Value};

/// What one index of a `getelementptr` adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Field { offset: u64 },
    Element { index: Value, stride: u64 },
}

impl Context {
    /// The bits in a scalar or vector, without padding; for other types, those of [`Context::store_size`].
    #[inline]
    pub fn bit_size(&self, ty: Type) -> u64 {
        match self.type_kind(ty) {
            TypeKind::Int(width) => width.into(),
            TypeKind::Pointer(space) => self.data_layout().pointer(space).width.into(),
            TypeKind::Float(kind) => kind.width().into(),
            TypeKind::X86Amx => 8192,
            _ => self.composite_bit_size(ty),
        }
    }

    fn composite_bit_size(&self, ty: Type) -> u64 {
        match self.as_vector(ty) {
            Some(vector) => self.bit_size(vector.element) * u64::from(vector.lanes),
            None => self.composite_layout(ty).map_or(0, |layout| layout.size.saturating_mul(8)),
        }
    }

    /// The bytes that a store may write.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.composite_layout(ty).map_or_else(|| self.bit_size(ty).div_ceil(8), |layout| layout.size)
    }

    /// The bytes from one element of an array to the next.
    #[inline]
    pub fn alloc_size(&self, ty: Type) -> u64 {
        self.abi_align(ty).round_up(self.store_size(ty))
    }

    #[inline]
    pub fn abi_align(&self, ty: Type) -> Align {
        self.alignments(ty).abi
    }

    pub fn preferred_align(&self, ty: Type) -> Align {
        self.alignments(ty).preferred
    }

    /// The offset of a struct's field, or of an array's element.
    #[inline]
    pub fn element_offset(&self, ty: Type, index: u64) -> u64 {
        match (self.type_kind(ty), self.composite_layout(ty)) {
            (TypeKind::Struct(_), Some(layout)) => layout.offsets[index as usize],
            _ => self.stride(ty).saturating_mul(index),
        }
    }

    /// The bytes from one element of an array or vector to the next.
    #[inline]
    fn stride(&self, ty: Type) -> u64 {
        match self.type_kind(ty) {
            TypeKind::Array { element, .. } => self.alloc_size(element),
            TypeKind::Vector(vector) => self.store_size(vector.element),
            _ => 0,
        }
    }

    /// The integer type as wide as a pointer, or a vector of it for a vector of pointers.
    pub fn pointer_int_type(&self, pointer: Type) -> Type {
        self.with_lane_type(pointer, Type::int(self.bit_size(self.lane_type(pointer)) as u32))
    }

    /// The width at which `getelementptr` computes offsets from a pointer, or a vector of them.
    pub fn index_width(&self, pointer: Type) -> u32 {
        self.data_layout().pointer(self.lane_type(pointer).address_space().unwrap_or(0)).index_width
    }

    /// What each index of a valid `getelementptr` adds.
    #[inline]
    pub fn steps(&self, source: Type, indices: impl IntoIterator<Item = Value>) -> impl Iterator<Item = Step> {
        let mut outer = None;
        indices.into_iter().map(move |index| {
            let Some(ty) = outer else {
                outer = Some(source);
                return Step::Element { index, stride: self.alloc_size(source) };
            };
            let field = self.as_struct(ty).map(|_| self.field_index(index).unwrap_or(0));
            outer = self.element_type(ty, field.unwrap_or(0));
            match field {
                Some(field) => Step::Field { offset: self.element_offset(ty, field) },
                None => Step::Element { index, stride: self.stride(ty) },
            }
        })
    }

    /// The field that a constant index into a struct names, also when it is a vector of equal lanes.
    #[inline]
    pub fn field_index(&self, index: Value) -> Option<u64> {
        let lane = || self.as_i64(self.element(index.as_constant()?, 0)?);
        self.as_i64(index).or_else(lane).map(|field| u64::from(field as u32))
    }

    #[inline]
    fn alignments(&self, ty: Type) -> Alignments {
        if let Some(layout) = self.composite_layout(ty) {
            return layout.align;
        }
        match self.type_kind(ty) {
            TypeKind::Int(width) => self.data_layout().integer_align(width),
            TypeKind::Pointer(space) => self.data_layout().pointer(space).align,
            TypeKind::Float(kind) => self.data_layout().float_align(kind.width()),
            TypeKind::X86Amx => Alignments { abi: Align::at_least(64), preferred: Align::at_least(64) },
            _ => Alignments::default(),
        }
    }

    #[inline]
    fn composite_layout(&self, ty: Type) -> Option<&TypeLayout> {
        Some(self.types.get(ty.composite_index()?).layout.get_or_init(|| self.compute_layout(ty)))
    }

    fn compute_layout(&self, ty: Type) -> TypeLayout {
        let (size, align) = match self.type_kind(ty) {
            TypeKind::Struct(structure) => return self.struct_layout(structure.fields(), structure.is_packed()),
            TypeKind::Array { element, length } => {
                (self.alloc_size(element).saturating_mul(length), self.alignments(element))
            }
            TypeKind::Vector(_) => (self.bit_size(ty).div_ceil(8), self.data_layout().vector_align(self.bit_size(ty))),
            // Most target types are handles, laid out as pointers.
            TypeKind::Target(_) => (self.store_size(Type::PTR), self.alignments(Type::PTR)),
            _ => Default::default(),
        };
        TypeLayout { size, align, offsets: Box::default() }
    }

    fn struct_layout(&self, fields: &[Type], packed: bool) -> TypeLayout {
        let mut end = 0;
        let mut widest = Align::ONE;
        let place = |&field: &Type| {
            let align = if packed { Align::ONE } else { self.abi_align(field) };
            let offset = align.round_up(end);
            end = offset.saturating_add(self.alloc_size(field));
            widest = widest.max(align);
            offset
        };
        let offsets = fields.iter().map(place).collect();
        let least = self.data_layout().aggregate_align;
        let abi = if packed { Align::ONE } else { widest.max(least.abi) };
        TypeLayout {
            size: widest.round_up(end),
            align: Alignments { abi, preferred: widest.max(least.preferred) },
            offsets,
        }
    }
}
