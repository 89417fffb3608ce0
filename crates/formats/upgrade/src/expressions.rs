//! The types of results, and constant expressions, which must be well typed before they can be folded.

use bezoar_ir::{Constant, ConstantKind, Context, Expression, Op, Text, Type, Value, VectorType, is_well_typed};
use bezoar_semantics::fold;

/// The type of an operation's result where its operands decide it; `None` where they make no sense.
#[inline]
pub fn result_type(context: &Context, op: Op, operands: &[Value], type_of: impl Fn(Value) -> Type) -> Option<Type> {
    let operand = |index: usize| operands.get(index).map(|&value| type_of(value));
    match op {
        Op::FNeg | Op::Freeze | Op::Binary(_) | Op::InsertElement | Op::InsertValue => operand(0),
        Op::Select => operand(1),
        Op::ICmp(_) | Op::FCmp(_) => Some(context.with_lane_type(operand(0)?, Type::I1)),
        Op::ExtractElement => Some(context.as_vector(operand(0)?)?.element),
        Op::ShuffleVector => {
            let element = context.as_vector(operand(0)?)?.element;
            Some(context.vector_type_of(VectorType { element, ..context.as_vector(operand(2)?)? }))
        }
        Op::ExtractValue => member_type(context, operand(0)?, &operands[1..]),
        Op::GetElementPtr { .. } => {
            let base = operand(0)?;
            let shape = operands.iter().map(|&value| type_of(value)).find(|ty| ty.is_composite());
            Some(shape.map_or(base, |shape| context.with_lane_type(shape, context.lane_type(base))))
        }
        _ => None,
    }
}

fn member_type(context: &Context, aggregate: Type, indices: &[Value]) -> Option<Type> {
    indices.iter().try_fold(aggregate, |ty, &index| {
        let index = context.as_u64(index)?;
        if !context.is_aggregate(ty) || index >= context.element_count(ty) {
            return None;
        }
        context.element_type(ty, index)
    })
}

/// The constant that an expression is read as, or why it is wrong. `cast_type` is the type that a cast gives.
///
/// An expression that the language no longer has is kept as it is, for [`crate::finish`] to replace.
pub fn checked_expression(
    context: &Context,
    expression: Expression,
    cast_type: Option<Type>,
) -> Result<Constant, String> {
    let operands: Vec<Value> = expression.operands.iter().map(|&operand| operand.into()).collect();
    let types: Vec<Type> = expression.operands.iter().map(|&operand| context.constant_type(operand)).collect();
    let type_of = |value: Value| value.as_constant().map_or(Type::VOID, |constant| context.constant_type(constant));
    let ty = cast_type.or_else(|| result_type(context, expression.op, &operands, type_of));
    let Some(ty) = ty.filter(|&ty| is_well_typed(context, expression.op, ty, &operands, &types)) else {
        let types: Vec<String> = types.iter().map(|&ty| context.display_type(ty).to_string()).collect();
        let result = cast_type.map(|ty| format!(" to give {}", context.display_type(ty))).unwrap_or_default();
        return Err(format!("`{}` cannot take these operands ({}){result}", expression.op.keyword(), types.join(", ")));
    };
    Ok(match fold::is_expression(expression.op) {
        true => fold::expression(context, ty, expression),
        false => context.constant(ty, ConstantKind::Expression(&expression)),
    })
}

/// The `ptrauth` constant with these parts, or why there is none.
pub fn checked_signed_pointer(context: &Context, given: &[Constant]) -> Result<Constant, &'static str> {
    let mut parts = [Constant::NULL, Constant::NULL, context.int(Type::I64, 0), Constant::NULL, Constant::NULL];
    parts.iter_mut().zip(given).for_each(|(part, &given)| *part = given);
    match parts.map(|part| context.constant_type(part)) {
        [pointer, Type::I32, Type::I64, address, symbol]
            if given.len() <= parts.len() && [pointer, address, symbol].iter().all(|ty| ty.is_pointer()) =>
        {
            Ok(context.constant(pointer, ConstantKind::PointerAuthentication(parts)))
        }
        _ => Err("`ptrauth` takes a pointer and an i32, then perhaps an i64 and two pointers"),
    }
}

/// The label by which a `blockaddress` knows a block that has a number. No name holds a null byte, so none is the same.
pub fn numbered_label(context: &Context, number: u64) -> Text {
    context.intern(format!("\0{number}").as_bytes())
}
