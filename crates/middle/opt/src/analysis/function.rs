//! A read-only reference to a function and its module's context, with the small queries that all analyses need.

use bezoar_ir::{
    AttributeKind, Attributes, Body, Call, Context, Global, Id, Inst, Intrinsic, Op, Step, Type, Value, ValueKind,
};

#[derive(Clone, Copy)]
pub struct FunctionRef<'a> {
    pub context: &'a Context,
    pub global: Global,
    pub body: &'a Body,
}

impl<'a> FunctionRef<'a> {
    #[inline]
    pub fn type_of(self, value: Value) -> Type {
        self.body.type_of(self.context, value)
    }

    #[inline]
    pub fn call(self, inst: Inst) -> Option<Call<'a>> {
        self.body.as_call(self.context, inst)
    }

    #[inline]
    pub fn intrinsic(self, inst: Inst) -> Option<Intrinsic> {
        self.body.intrinsic(self.context, inst)
    }

    pub fn attributes(self) -> &'a Attributes {
        self.context.function_attributes(self.context.function(self.global).attributes)
    }

    /// Whether the function lets calls of this name be taken for the C library's, and be made up.
    pub fn allows_builtin(self, name: &[u8]) -> bool {
        allows_builtin(self.attributes(), name)
    }

    pub fn parameter_attributes(self, index: u32) -> &'a Attributes {
        self.context.parameter_attributes(self.context.function(self.global).attributes, index as usize)
    }

    /// What a call and its callee say about the result.
    pub fn result_attributes(self, call: &Call<'_>) -> [&'a Attributes; 2] {
        [call.site.attributes, call.callee_attributes(self.context)].map(|list| self.context.result_attributes(list))
    }

    /// Whether an object may lie at address zero.
    pub fn null_is_valid(self, pointer: Type) -> bool {
        pointer != Type::PTR || self.attributes().has(AttributeKind::NullPointerIsValid)
    }

    /// The bytes that a load or store of this type accesses, unless they depend on `vscale`.
    #[inline]
    pub fn fixed_size(self, ty: Type) -> Option<u64> {
        (!self.is_scalable(ty)).then(|| self.context.store_size(ty))
    }

    #[inline]
    pub fn is_scalable(self, ty: Type) -> bool {
        ty.is_composite() && self.holds_scalable(ty)
    }

    /// Scalable members do not mix with others, so the first one tells.
    fn holds_scalable(self, mut ty: Type) -> bool {
        while self.context.is_aggregate(ty) {
            let Some(first) = self.context.element_type(ty, 0) else { return false };
            ty = first;
        }
        ty.is_composite() && self.context.as_vector(ty).is_none_or(|vector| vector.scalable)
    }

    /// What a `getelementptr` with these constant indices adds, wrapped to the index width.
    #[inline]
    pub fn constant_offset(self, pointer: Type, source: Type, indices: impl Iterator<Item = Value>) -> Option<i64> {
        if !pointer.is_pointer() || self.is_scalable(source) {
            return None;
        }
        let mut total = 0i64;
        for step in self.context.steps(source, indices) {
            total = total.wrapping_add(match step {
                Step::Field { offset } => offset as i64,
                Step::Element { index, stride } => self.context.as_i64(index)?.wrapping_mul(stride as i64),
            });
        }
        let unused = 64u32.checked_sub(self.context.index_width(pointer))?;
        Some(total << unused >> unused)
    }

    /// The pointer that `pointer` is a constant number of bytes from, if one step shows it.
    #[inline]
    pub fn constant_step(self, pointer: Value) -> Option<(Value, i64)> {
        if let Some(inst) = pointer.as_inst() {
            let Op::GetElementPtr { source } = self.body.op(inst) else { return None };
            let (&base, indices) = self.body.operands(inst).split_first()?;
            return Some((base, self.constant_offset(self.body[inst].ty, source, indices.iter().copied())?));
        }
        let constant = pointer.as_constant().filter(|constant| constant.table_index().is_some())?;
        let bezoar_ir::ConstantKind::Expression(expression) = self.context.constant_kind(constant) else { return None };
        let Op::GetElementPtr { source } = expression.op else { return None };
        let indices = expression.operands[1..].iter().map(|&index| index.into());
        Some((expression.operands[0].into(), self.constant_offset(self.type_of(pointer), source, indices)?))
    }

    /// A pointer as a base and a constant number of bytes.
    #[inline]
    pub fn split_offset(self, pointer: Value) -> (Value, i64) {
        let (mut base, mut offset) = (pointer, 0);
        for _ in 0..MAX_POINTER_STEPS {
            let Some((inner, step)) = self.constant_step(base) else { break };
            // Staying this small, offsets and sizes can be added without wrapping in any address space of 32 bits.
            let Some(sum) = step.checked_add(offset).filter(|sum| sum.unsigned_abs() < MAX_OFFSET) else { break };
            (base, offset) = (inner, sum);
        }
        (base, offset)
    }
}

pub fn allows_builtin(function: &Attributes, name: &[u8]) -> bool {
    !function.strings().any(|(key, _)| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name))
}

/// How many `getelementptr` instructions are looked through to find what a pointer is based on.
pub const MAX_POINTER_STEPS: usize = 8;
/// Larger offsets and sizes count as unknown.
pub const MAX_OFFSET: u64 = 1 << 30;

/// A dense index over a body's parameters and then its instructions. Other values have none.
#[inline]
pub(super) fn local_index(parameter_count: usize, value: Value) -> Option<usize> {
    match value.kind() {
        ValueKind::Inst(inst) => Some(parameter_count + inst.index()),
        ValueKind::Parameter(index) => Some(index as usize),
        _ => None,
    }
}
