//! How a value of each type is spread over slots, and where each slot lies in memory.

use bezoar_ir::{AttributeKind, Attributes, Context, Type, TypeKind};
use bumpalo::Bump;
use rustc_hash::FxHashMap;

/// The most slots that one value may take.
pub const MAX_SLOTS: u64 = 1 << 20;

/// What one slot holds.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// From the start of the value in memory.
    pub bit_offset: u64,
    pub width: u32,
    /// The type of the scalar that this is, or is a word of.
    pub scalar: Type,
    pub starts_scalar: bool,
}

#[derive(Debug)]
pub struct Shape<'m> {
    pub pieces: &'m [Piece],
    /// The bytes that a store writes.
    pub size: u64,
    pub is_aggregate: bool,
    /// Whether lanes share bytes, as those of `<8 x i1>` do.
    pub is_bit_packed: bool,
}

impl Shape<'_> {
    /// The type of each scalar, and the range of its slots.
    pub fn scalars(&self) -> impl Iterator<Item = (Type, std::ops::Range<usize>)> {
        let mut end = 0;
        self.pieces.chunk_by(|_, next| !next.starts_scalar).map(move |words| {
            end += words.len();
            (words[0].scalar, end - words.len()..end)
        })
    }
}

pub struct Shapes<'m> {
    context: &'m Context,
    arena: &'m Bump,
    known: FxHashMap<Type, &'m Shape<'m>>,
    counts: FxHashMap<Type, Option<u32>>,
}

impl<'m> Shapes<'m> {
    pub fn new(context: &'m Context, arena: &'m Bump) -> Self {
        Self { context, arena, known: FxHashMap::default(), counts: FxHashMap::default() }
    }

    /// `None` for a type whose values cannot be held: a scalable or target type, or one past [`MAX_SLOTS`].
    pub fn slot_count(&mut self, ty: Type) -> Option<u32> {
        if !ty.is_composite() {
            return (ty != Type::X86_AMX).then(|| self.context.bit_size(ty).div_ceil(64) as u32);
        }
        if let Some(&count) = self.counts.get(&ty) {
            return count;
        }
        let context = self.context;
        let mut repeated = |element, times: u64| Some(times.saturating_mul(self.slot_count(element)?.into()));
        let count = match context.type_kind(ty) {
            TypeKind::Vector(vector) if !vector.scalable => repeated(vector.element, vector.lanes.into()),
            TypeKind::Array { element, length } => repeated(element, length),
            TypeKind::Struct(structure) => structure.fields().iter().map(|&field| repeated(field, 1)).sum(),
            _ => None,
        };
        let count = count.filter(|&count| count <= MAX_SLOTS).map(|count| count as u32);
        self.counts.insert(ty, count);
        count
    }

    /// The first slot of the member of an aggregate that `indices` name.
    pub fn member_slot(&mut self, mut ty: Type, indices: impl Iterator<Item = u64>) -> u32 {
        let (context, mut start) = (self.context, 0);
        for index in indices {
            let member = context.element_type(ty, index).expect("a verified index");
            let mut count = |ty| self.slot_count(ty).unwrap_or(0);
            start += match context.as_struct(ty) {
                Some(structure) => structure.fields()[..index as usize].iter().map(|&field| count(field)).sum(),
                None => index as u32 * count(member),
            };
            ty = member;
        }
        start
    }

    /// Has no pieces for a type without a [`Self::slot_count`].
    pub fn of(&mut self, ty: Type) -> &'m Shape<'m> {
        if let Some(shape) = self.known.get(&ty) {
            return shape;
        }
        let mut pieces = Vec::new();
        self.flatten(ty, 0, &mut pieces);
        let shape = self.arena.alloc(Shape {
            pieces: self.arena.alloc_slice_copy(&pieces),
            size: self.context.store_size(ty),
            is_aggregate: self.context.is_aggregate(ty),
            is_bit_packed: pieces.iter().any(|piece| piece.bit_offset % 8 != 0),
        });
        self.known.insert(ty, shape);
        shape
    }

    fn flatten(&mut self, ty: Type, bit_offset: u64, pieces: &mut Vec<Piece>) {
        let context = self.context;
        if self.slot_count(ty).unwrap_or(0) == 0 {
            return;
        }
        if !ty.is_composite() {
            let width = context.bit_size(ty);
            return pieces.extend((0..width).step_by(64).map(|low| Piece {
                bit_offset: bit_offset + low,
                width: (width - low).min(64) as u32,
                scalar: ty,
                starts_scalar: low == 0,
            }));
        }
        for index in 0..context.element_count(ty) {
            let element = context.element_type(ty, index).expect("an index within the count");
            let offset = match context.as_vector(ty) {
                Some(_) => index * context.bit_size(element),
                None => 8 * context.element_offset(ty, index),
            };
            self.flatten(element, bit_offset + offset, pieces);
        }
    }
}

/// The copy that a `byval` argument asks for.
#[derive(Clone, Copy)]
pub struct ByValue {
    pub size: u64,
    pub align: u64,
}

impl ByValue {
    pub fn of(context: &Context, attributes: &Attributes) -> Option<Self> {
        let ty = attributes.ty(AttributeKind::ByVal)?;
        Some(Self {
            size: context.alloc_size(ty),
            align: attributes.align().unwrap_or_else(|| context.abi_align(ty)).bytes(),
        })
    }
}
