//! What all targets decide alike about calls.

use bezoar_ir::{AttributeKind, AttributeList, Call, Context, Convention, Inst, Op, TailKind, Type};

use super::Selection;
use crate::inline_asm::assembly;

/// A call that may or must become a jump.
pub struct TailCall<'a> {
    pub inst: Inst,
    pub call: Call<'a>,
    pub is_required: bool,
    /// Whether the caller's own variadic arguments go along.
    pub forwards_variadic: bool,
}

impl<'a, P> Selection<'a, P> {
    /// The tail call whose result `ret` returns, in a function of this convention.
    pub fn tail_call_before(&self, ret: Inst, convention: Convention) -> Option<TailCall<'a>> {
        let (context, body, inst) = (self.context, self.body, self.body.previous_inst(ret)?);
        let Op::Call(_, kind @ (TailKind::Tail | TailKind::MustTail)) = body.op(inst) else { return None };
        let (call, is_forced) = (body.as_call(context, inst)?, kind == TailKind::MustTail);
        let is_required = is_forced || [call.site.convention, convention] == [Convention::TAIL; 2];
        let is_function = call.intrinsic(context).is_none() && assembly(context, call.callee).is_none();
        let is_returned = body.operands(ret).iter().all(|&value| value == inst.into());
        let forwards_variadic = is_forced && context.signature(call.site.ty).variadic;
        (is_function && is_returned && (is_required || self.optimise)).then_some(TailCall {
            inst,
            call,
            is_required,
            forwards_variadic,
        })
    }

    /// Whether nothing in the attributes of the call, or in the `own` of a function with this result, forbids a jump.
    pub fn attributes_allow_jump(&self, call: &Call<'_>, own: AttributeList, result: Type) -> bool {
        let context = self.context;
        let extension = |list| {
            [AttributeKind::ZeroExt, AttributeKind::SignExt].map(|kind| context.result_attributes(list).has(kind))
        };
        (result == Type::VOID || extension(own) == extension(call.site.attributes))
            && context.function_attributes(own).string("disable-tail-calls") != Some(b"true")
            // The callee may `longjmp` back into this frame.
            && !self.function.returns_twice
    }

    /// The list that says how an argument is passed: the callee's, if the call is silent about that.
    pub fn passing_attributes(&self, call: &Call<'_>, index: usize) -> AttributeList {
        use AttributeKind::*;
        let matters = |list| {
            let attributes = self.context.parameter_attributes(list, index);
            [ZeroExt, SignExt, ByVal, Nest, StructRet].into_iter().any(|kind| attributes.has(kind))
        };
        let (stated, declared) = (call.site.attributes, call.callee_attributes(self.context));
        if matters(declared) && !matters(stated) { declared } else { stated }
    }
}

/// The types that a legal result consists of.
pub fn result_types<'a>(context: &'a Context, ty: &'a Type) -> &'a [Type] {
    match context.as_struct(*ty) {
        Some(structure) => structure.fields(),
        None if *ty == Type::VOID => &[],
        None => std::slice::from_ref(ty),
    }
}
