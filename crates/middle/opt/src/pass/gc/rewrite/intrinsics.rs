//! The intrinsics that end here: those that are safepoints become calls of the runtime, and the questions about base
//! pointers get their answers.

use bezoar_ir::*;

use super::bases::Bases;

/// Makes an intrinsic among the safepoints an ordinary call. Its bundles stay.
pub(super) fn call_runtime(context: &Context, body: &mut Body, inst: Inst) -> Result<()> {
    let Some(intrinsic) = body.intrinsic(context, inst) else { return Ok(()) };
    let call = body.as_call(context, inst).expect("a safepoint is a call");
    let (site, old) = (call.site.clone(), call.arguments.to_vec());
    let bundled = body.operands(inst)[1 + old.len()..].to_vec();
    let mut builder = Builder::before(context, body, inst);
    let mut list = context.attribute_list_data(site.attributes).clone();
    let (name, arguments) = if intrinsic == Intrinsic::ExperimentalDeoptimize {
        end_block_after(builder.body, inst)?;
        (Statepoint::DEOPTIMISER.to_owned(), old)
    } else {
        // The objects may move during the copy, so the runtime is given their bases.
        let operation = if intrinsic == Intrinsic::MemcpyElementUnorderedAtomic { "memcpy" } else { "memmove" };
        let name =
            format!("__llvm_{operation}_element_unordered_atomic_safepoint_{}", context.as_u64(old[3]).unwrap_or(1));
        list.parameters.clear();
        let [to, from] = [old[0], old[1]].map(|pointer| base_and_offset(&mut builder, pointer));
        (name, [&to[..], &from, &[old[2]]].concat())
    };
    let ty = builder.type_of_call(Type::VOID, &arguments);
    let attributes = context.attribute_list(list.function, AttributeSet::EMPTY, &list.parameters);
    body[inst].op = Op::Call(context.call_site(CallSiteData { ty, attributes, ..site }), TailKind::None);
    body[inst].ty = Type::VOID;
    body.set_name(inst, b"");
    body.set_operands(inst, &[&[context.declare_function(&name, ty).into()], &arguments[..], &bundled].concat());
    Ok(())
}

/// The runtime takes over the frame, and does not come back.
fn end_block_after(body: &mut Body, call: Inst) -> Result<()> {
    let Some(last) = body.next_inst(call).filter(|&next| body.op(next) == Op::Ret) else {
        return Err(Error::new(body[call].position, "`llvm.experimental.deoptimize` must be followed by `ret`"));
    };
    body[last].op = Op::Unreachable;
    body.set_operands(last, &[]);
    Ok(())
}

fn base_and_offset(builder: &mut Builder<'_>, pointer: Value) -> [Value; 2] {
    let ty = builder.type_of(pointer);
    let integer = builder.context.pointer_int_type(ty);
    if !builder.context.is_managed(ty) {
        return [pointer, builder.int(integer, 0)];
    }
    let base = builder.intrinsic(Intrinsic::ExperimentalGcGetPointerBase, ty, &[pointer]);
    [base, distance(builder, base, pointer, integer)]
}

fn distance(builder: &mut Builder<'_>, base: Value, derived: Value, ty: Type) -> Value {
    let [start, end] = [base, derived].map(|pointer| builder.cast(CastOp::PtrToInt, pointer, ty));
    builder.sub(end, start)
}

/// Replaces `gc.get.pointer.base` and `gc.get.pointer.offset`.
pub(super) fn answer_queries(context: &Context, body: &mut Body, bases: &mut Bases<'_>) -> Result<()> {
    use Intrinsic::{ExperimentalGcGetPointerBase as Base, ExperimentalGcGetPointerOffset as Offset};
    let mut replacements = Replacements::default();
    for inst in body.all_insts().collect::<Vec<_>>() {
        let Some(query @ (Base | Offset)) = body.intrinsic(context, inst) else { continue };
        let pointer = body.operands(inst)[1];
        let mut answer = bases.of(body, pointer)?;
        if query == Offset {
            answer = distance(&mut Builder::before(context, body, inst), answer, pointer, Type::I64);
        }
        replacements.insert(inst, answer);
        body.remove_inst(inst);
    }
    replacements.apply(body);
    Ok(())
}
