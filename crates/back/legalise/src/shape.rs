//! Type legalisation: decides for each type whether it is promoted, expanded, softened, split or scalarised.

use bezoar_ir::{Error, Result, Type, TypeKind, VectorType};
use smallvec::{SmallVec, smallvec};

use crate::legality::Legality;

/// The most words, lanes and fields that one value may have, at all levels together.
pub const MAX_PARTS: u64 = 1 << 14;

/// What stands for a value. The parts need not be legal themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Legal,
    /// One wider integer, whose upper bits mean nothing.
    Padded(Type),
    /// This many words, the lowest first.
    Words(u32),
    /// The bits of a float, as this integer.
    Bits(Type),
    /// The elements of a struct or an array.
    Fields,
    /// Each lane on its own.
    Lanes,
    /// Vectors of this type. The last may have lanes to spare, which mean nothing.
    Registers(Type),
    /// A vector of `i1`, as one of wider integers that are 0 or -1, or as the bits of integers. This type crosses calls
    /// and edges.
    Mask(Type),
    Impossible,
}

impl Legality<'_> {
    pub fn shape(&self, ty: Type) -> Shape {
        let word = self.registers.word;
        match self.context.type_kind(ty) {
            _ if self.is_legal(ty) => Shape::Legal,
            TypeKind::Int(width) if width < word => Shape::Padded(Type::int(width.next_power_of_two().max(8))),
            TypeKind::Int(width) if width % word == 0 => Shape::Words(width / word),
            TypeKind::Int(width) => Shape::Padded(Type::int(width.next_multiple_of(word))),
            TypeKind::Float(kind) => Shape::Bits(Type::int(kind.width())),
            TypeKind::Struct(_) | TypeKind::Array { .. } => Shape::Fields,
            TypeKind::Vector(vector) if !vector.scalable => self.vector_shape(vector),
            _ => Shape::Impossible,
        }
    }

    fn vector_shape(&self, vector: VectorType) -> Shape {
        let VectorType { element, lanes, .. } = vector;
        if lanes == 1 || self.registers.vector == 0 || u64::from(lanes) > MAX_PARTS {
            Shape::Lanes
        } else if element == Type::I1 {
            let width = (self.registers.vector / lanes.next_power_of_two()).clamp(8, self.registers.word);
            Shape::Mask(self.context.vector_type(Type::int(width), lanes))
        } else {
            let registers = |lanes| Shape::Registers(self.context.vector_type(element, lanes));
            self.lanes_in_register(vector).map_or(Shape::Lanes, registers)
        }
    }

    pub fn passed_as(&self, ty: Type) -> Type {
        let is_asked = self.context.as_vector(ty).is_some() || matches!(ty, Type::HALF | Type::BFLOAT);
        if is_asked { self.target.passed_as(self.context, ty) } else { ty }
    }

    pub fn finally_passed_as(&self, ty: Type) -> Type {
        let passed = self.passed_as(ty);
        if passed == ty { ty } else { self.finally_passed_as(passed) }
    }

    pub fn word(&self) -> Type {
        Type::int(self.registers.word)
    }

    /// The type of the registers that hold a vector, if it is held so.
    pub fn register_type(&self, ty: Type) -> Option<Type> {
        match self.shape(ty) {
            Shape::Registers(register) => Some(register),
            Shape::Legal if ty.is_composite() => Some(ty),
            _ => None,
        }
    }

    pub fn part_types(&self, ty: Type) -> SmallVec<[Type; 4]> {
        let count = self.context.element_count(ty);
        match self.shape(ty) {
            Shape::Legal | Shape::Impossible => SmallVec::new(),
            Shape::Padded(part) | Shape::Bits(part) | Shape::Mask(part) => smallvec![part],
            Shape::Words(count) => smallvec![self.word(); count as usize],
            Shape::Fields | Shape::Lanes => {
                (0..count).filter_map(|index| self.context.element_type(ty, index)).collect()
            }
            Shape::Registers(part) => smallvec![part; count.div_ceil(self.context.element_count(part)) as usize],
        }
    }

    /// Refuses a type that cannot be taken apart, or that has too many parts.
    pub fn check_type(&self, ty: Type) -> Result<()> {
        self.count_parts(ty, &mut { MAX_PARTS })
    }

    fn count_parts(&self, ty: Type, left: &mut u64) -> Result<()> {
        let count = match self.shape(ty) {
            Shape::Legal => return Ok(()),
            Shape::Impossible => {
                let ty = self.context.display_type(ty);
                return Err(Error::unsupported(format!("values of type `{ty}` are not supported on this target")));
            }
            Shape::Words(count) => count.into(),
            _ => self.context.element_count(ty),
        };
        *left = left.checked_sub(count).ok_or_else(|| {
            Error::unsupported(format!("this value exceeds the limit of {MAX_PARTS} words, lanes and fields"))
                .with_help("keep it in memory, and copy it with `llvm.memcpy`")
        })?;
        self.part_types(ty).into_iter().try_for_each(|part| self.count_parts(part, left))
    }
}
