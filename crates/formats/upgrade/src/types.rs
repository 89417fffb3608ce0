//! The checks that a reader makes of a type before any other code sees it: valid vectors, and limited nesting.

use bezoar_ir::limits::MAX_NESTING;
use bezoar_ir::{Context, Error, Result, Type, TypeKind, VectorType};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The vector type, or why there is none.
pub fn checked_vector(context: &Context, vector: VectorType) -> Result<Type, &'static str> {
    let element = context.type_kind(vector.element);
    let is_scalar =
        matches!(element, TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) | TypeKind::Target(_));
    if vector.lanes == 0 || !is_scalar {
        return Err("a vector has one or more integers, floating-point numbers or pointers");
    }
    Ok(context.vector_type_of(vector))
}

/// Measures how deep types nest through their names, so that later code may recurse over them.
#[derive(Default)]
pub struct Nesting {
    /// `None` while the type's parts are being measured.
    depths: FxHashMap<Type, Option<usize>>,
}

impl Nesting {
    pub fn check(&mut self, context: &Context, ty: Type) -> Result<()> {
        self.depth(context, ty, 0).map(drop)
    }

    fn depth(&mut self, context: &Context, ty: Type, around: usize) -> Result<usize> {
        let parts: SmallVec<[Type; 8]> = match context.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector(VectorType { element, .. }) => {
                [element].into_iter().collect()
            }
            TypeKind::Struct(structure) => structure.fields().into(),
            TypeKind::Function(function) => function.parameters.iter().copied().chain([function.result]).collect(),
            TypeKind::Target(target) => target.types[..].into(),
            _ => return Ok(0),
        };
        let depth = match self.depths.get(&ty) {
            Some(&Some(depth)) => depth,
            Some(None) => return Err(Error::unplaced(format!("`{}` contains itself", context.display_type(ty)))),
            None if around > MAX_NESTING => 0,
            None => {
                self.depths.insert(ty, None);
                let deepest = |most: usize, part| self.depth(context, part, around + 1).map(|depth| most.max(depth));
                1 + parts.into_iter().try_fold(0, deepest)?
            }
        };
        if around + depth > MAX_NESTING {
            return Err(Error::unsupported(format!(
                "this type is nested deeper than the limit of {MAX_NESTING} levels"
            )));
        }
        self.depths.insert(ty, Some(depth));
        Ok(depth)
    }
}
