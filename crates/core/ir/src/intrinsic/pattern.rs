//! The patterns that intrinsics' signatures are written in, and matching function types against them.

use smallvec::SmallVec;

use super::Definition;
use crate::{Context, FunctionType, Type, VectorType};

/// The types that the `Any` patterns stand for, from the result to the last parameter.
pub(super) type Overloads = SmallVec<[Type; 4]>;

/// A number is an index into the [`Overloads`]; a pattern without one refers to the first.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Is(Type),
    AnyType,
    /// An integer, or a vector of them.
    AnyInt,
    /// A float, or a vector of them.
    AnyFloat,
    AnyVector,
    AnyPointer,
    /// A vector with one pointer for each lane.
    AnyPointers,
    Same(usize),
    /// `i1`, in as many lanes.
    Mask(usize),
    Lane,
    /// One of this many equal parts of the vector.
    Part(u32),
    Struct(&'static [Pattern]),
    /// A struct of this many equal fields.
    Repeated(&'static Pattern, usize),
    /// The `...` after the last parameter.
    Variadic,
}

pub(super) const VOID: Pattern = Pattern::Is(Type::VOID);
pub(super) const TOKEN: Pattern = Pattern::Is(Type::TOKEN);
pub(super) const METADATA: Pattern = Pattern::Is(Type::METADATA);
pub(super) const PTR: Pattern = Pattern::Is(Type::PTR);
pub(super) const DOUBLE: Pattern = Pattern::Is(Type::DOUBLE);
pub(super) const I1: Pattern = Pattern::Is(Type::I1);
pub(super) const I8: Pattern = Pattern::Is(Type::I8);
pub(super) const I16: Pattern = Pattern::Is(Type::I16);
pub(super) const I32: Pattern = Pattern::Is(Type::I32);
pub(super) const I64: Pattern = Pattern::Is(Type::I64);

impl Definition {
    /// The overloads that make this definition `signature`, or why there are none.
    pub(super) fn bind(&self, context: &Context, signature: &FunctionType) -> Result<Overloads, String> {
        let (wanted, given) = (self.fixed_parameters().len(), signature.parameters.len());
        if wanted != given {
            return Err(format!("it takes {wanted} parameter{}, not {given}", if wanted == 1 { "" } else { "s" }));
        }
        if self.is_variadic() != signature.variadic {
            return Err(format!("its parameters must {}end in `...`", if signature.variadic { "not " } else { "" }));
        }
        let types = || std::iter::once(signature.result).chain(signature.parameters.iter().copied());
        let slots = || self.slots().map(|&(pattern, _)| pattern).zip(types()).enumerate();
        let mismatch = |index: usize, wanted: &str, ty: Type| {
            let place = if index == 0 { "the result".to_owned() } else { format!("parameter {index}") };
            format!("{place} must be {wanted}, not {}", context.display_type(ty))
        };
        let mut overloads = Overloads::new();
        for (index, (pattern, ty)) in slots() {
            pattern.bind(context, ty, &mut overloads).map_err(|wanted| mismatch(index, wanted, ty))?;
        }
        for (index, (pattern, ty)) in slots() {
            match pattern.resolve(context, ty, &overloads) {
                Some(wanted) if wanted == ty => {}
                Some(wanted) => return Err(mismatch(index, &context.display_type(wanted).to_string(), ty)),
                None => return Err(mismatch(index, "a type that goes with the vector's", ty)),
            }
        }
        Ok(overloads)
    }
}

impl Pattern {
    pub(super) fn has_overload(self) -> bool {
        use Pattern::*;
        match self {
            AnyType | AnyInt | AnyFloat | AnyVector | AnyPointer | AnyPointers => true,
            Struct(fields) => fields.iter().any(|field| field.has_overload()),
            _ => false,
        }
    }

    /// Takes the overloads out of `ty`, or says what kind of type was wanted.
    fn bind(self, context: &Context, ty: Type, overloads: &mut Overloads) -> Result<(), &'static str> {
        let lane = context.lane_type(ty);
        let (fits, wanted) = match self {
            Self::AnyType => (true, ""),
            Self::AnyInt => (lane.is_int(), "an integer or a vector of them"),
            Self::AnyFloat => (lane.is_float(), "a floating-point type or a vector of one"),
            Self::AnyVector => (lane != ty, "a vector"),
            Self::AnyPointer => (ty.is_pointer(), "a pointer"),
            Self::AnyPointers => (lane != ty && lane.is_pointer(), "a vector of pointers"),
            Self::Struct(patterns) => {
                let fields = context.as_struct(ty).map(|structure| structure.fields());
                let fields = fields.filter(|fields| fields.len() == patterns.len()).ok_or("a struct of two fields")?;
                let mut pairs = patterns.iter().zip(fields);
                let bound = pairs.try_for_each(|(pattern, &field)| pattern.bind(context, field, overloads));
                return bound.map_err(|_| "a struct of other fields");
            }
            _ => return Ok(()),
        };
        overloads.push(ty);
        if fits { Ok(()) } else { Err(wanted) }
    }

    /// The type that the pattern stands for, where `given` has already been bound to it.
    fn resolve(self, context: &Context, given: Type, overloads: &[Type]) -> Option<Type> {
        Some(match self {
            Self::Is(ty) => ty,
            Self::Same(index) => overloads[index],
            Self::Mask(index) => context.with_lane_type(overloads[index], Type::I1),
            Self::Lane => context.lane_type(overloads[0]),
            Self::AnyPointers => context.with_lane_type(overloads[0], context.lane_type(given)),
            Self::Part(parts) => {
                let whole = context.as_vector(overloads[0]).filter(|whole| whole.lanes % parts == 0)?;
                context.vector_type_of(VectorType { lanes: whole.lanes / parts, ..whole })
            }
            Self::Struct(patterns) => {
                let fields = patterns.iter().zip(context.as_struct(given)?.fields());
                let fields = fields.map(|(pattern, &field)| pattern.resolve(context, field, overloads));
                context.struct_type(&fields.collect::<Option<Overloads>>()?, false)
            }
            Self::Repeated(field, count) => {
                context.struct_type(&vec![field.resolve(context, given, overloads)?; count], false)
            }
            _ => given,
        })
    }
}
