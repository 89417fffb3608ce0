//! Calls of the C library's functions on memory, which are expanded in place; and arguments that are passed by value.

use bezoar_ir::{
    Align, AttributeKind, AttributeValue, Attributes, Body, Builder, CallSiteData, Constant, Context, Inst, Intrinsic,
    Op, Type, Value,
};

/// How `memcmp` is called once it is known to be ours to expand.
pub const COMPARE_BLOCKS: &str = "llvm.bpf.memcmp";

pub(super) fn recognise_library(context: &Context, body: &mut Body, inst: Inst) {
    let (Op::Call(..), &[callee, first, second, size]) = (body.op(inst), body.operands(inst)) else { return };
    let Some(callee) = callee.as_global().map(|callee| &context.globals[callee]).filter(|it| it.is_declaration())
    else {
        return;
    };
    let (ty, [first_type, second_type, size_type]) =
        (body[inst].ty, [first, second, size].map(|it| body.type_of(context, it)));
    let intrinsic = match callee.name() {
        _ if first_type != Type::PTR || !size_type.is_int() => return,
        b"memcmp" | b"bcmp" if second_type == Type::PTR && ty.is_int() => {
            let signature = context.function_type(ty, &[Type::PTR, Type::PTR, size_type], false);
            let name = format!("{COMPARE_BLOCKS}.{}.{}", context.display_type(ty), context.display_type(size_type));
            return body.operands_mut(inst)[0] = context.declare_function(&name, signature).into();
        }
        _ if ty != Type::PTR => return,
        b"memcpy" if second_type == Type::PTR => Intrinsic::Memcpy,
        b"memmove" if second_type == Type::PTR => Intrinsic::Memmove,
        b"memset" if second_type.is_int() => Intrinsic::Memset,
        _ => return,
    };
    let mut builder = Builder::before(context, body, inst);
    let second = if intrinsic == Intrinsic::Memset { builder.resize(second, Type::I8, false) } else { second };
    builder.intrinsic(intrinsic, Type::VOID, &[first, second, size, Constant::FALSE.into()]);
    body[inst].op = Op::Freeze;
    body.set_operands(inst, &[first]);
}

/// Gives each `byval` argument its copy, which is then passed as any pointer is.
pub(super) fn copy_arguments(context: &Context, body: &mut Body, inst: Inst) {
    let Some(call) = body.as_call(context, inst) else { return };
    let (lists, count) = ([call.site.attributes, call.callee_attributes(context)], call.arguments.len());
    for index in 0..count {
        let stated = lists.map(|list| context.parameter_attributes(list, index));
        let Some((ty, align)) = stated.iter().find_map(|it| Some((it.ty(AttributeKind::ByVal)?, it.align()))) else {
            continue;
        };
        let (original, align) = (body.operands(inst)[index + 1], align.unwrap_or(Align::ONE));
        let mut builder = Builder::before(context, body, inst);
        let copy = builder.stack_slot(ty, align.max(context.abi_align(ty)));
        let size = builder.int(Type::I64, context.alloc_size(ty) as i64);
        let copying = builder.intrinsic(Intrinsic::Memcpy, Type::VOID, &[copy, original, size, Constant::FALSE.into()]);
        state_alignment(context, body, copying, align);
        body.operands_mut(inst)[index + 1] = copy;
    }
}

fn state_alignment(context: &Context, body: &mut Body, call: Value, align: Align) {
    let Some((call, site)) = call.as_inst().and_then(|call| Some((call, body.op(call).call_site()?))) else { return };
    let mut aligned = Attributes::default();
    aligned.set(AttributeKind::Align, AttributeValue::Number(align.bytes()));
    let attributes =
        context.attribute_list(Default::default(), Default::default(), &[context.attribute_set(&aligned); 2]);
    let site = context.call_site(CallSiteData { attributes, ..context.call_site_data(site).clone() });
    body[call].op = body.op(call).with_call_site(site);
}
