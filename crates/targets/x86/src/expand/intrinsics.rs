//! Calls of `llvm.x86.*` with types that no register holds. A mask or an MMX value is passed as an integer instead.

use bezoar_ir::{CallSiteData, Context, Error, Op, Type};
use bezoar_legalise::{Expander, Operation, Term};

use crate::Features;
use crate::intrinsics::{Declaration, is_declaration};

/// `op` is the call.
pub fn call<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>, op: Op) -> Option<Term<'e>> {
    let (context, operands) = (expander.context(), expander.all_operands(operation));
    let callee = operands[0].value.as_global().filter(|&callee| is_declaration(context, callee))?;
    let result = carrier(context, operation.ty);
    if result == operation.ty && operands.iter().all(|operand| carrier(context, operand.ty) == operand.ty) {
        let fault = Declaration::of(context, callee).entry(context, features).err();
        return Some(expander.refuse(operation.ty, fault.unwrap_or_else(|| lacks_registers(features))));
    }
    let operands: Vec<Term> = operands.into_iter().map(carried).collect();
    let parameters: Vec<Type> = operands[1..].iter().map(|argument| argument.ty).collect();
    let ty = context.function_type(result, &parameters, false);
    let site = context.call_site(CallSiteData { ty, ..context.call_site_data(op.call_site()?).clone() });
    Some(restored(expander.emit(op.with_call_site(site), result, &operands), operation.ty))
}

fn lacks_registers(features: Features) -> Error {
    Error::unsupported(format!("this function keeps to vectors of {} bits", features.vector_bits()))
        .with_help("raise its `min-legal-vector-width`")
}

/// The type as which the selector takes a value.
fn carrier(context: &Context, ty: Type) -> Type {
    if let Some(results) = context.as_struct(ty) {
        let fields: Vec<Type> = results.fields().iter().map(|&field| carrier(context, field)).collect();
        return if fields == results.fields() { ty } else { context.struct_type(&fields, false) };
    }
    match context.as_vector(ty).filter(|vector| !vector.scalable).map(|vector| (vector.element, vector.lanes)) {
        Some((Type::I1, lanes @ (2 | 4 | 8 | 16 | 32 | 64))) => Type::int(lanes.max(8)),
        Some((Type::I64, 1)) => Type::I64,
        _ => ty,
    }
}

fn carried(value: Term<'_>) -> Term<'_> {
    let context = value.expander.context();
    match carrier(context, value.ty).int_width() {
        Some(width) if !value.ty.is_int() => value.bitcast(Type::int(context.bit_size(value.ty) as u32)).fit(width),
        _ => value,
    }
}

fn restored(value: Term<'_>, ty: Type) -> Term<'_> {
    let (expander, context) = (value.expander, value.expander.context());
    match context.as_struct(ty) {
        _ if value.ty == ty => value,
        Some(results) => {
            let fields = (0..).zip(results.fields()).map(|(index, &field)| restored(value.field(index), field));
            expander.whole(ty, &fields.collect::<Vec<_>>())
        }
        None => value.fit(context.bit_size(ty) as u32).bitcast(ty),
    }
}
