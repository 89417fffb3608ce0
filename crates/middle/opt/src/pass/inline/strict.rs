//! Turns ordinary floating-point operations into constrained intrinsics, for code that ends up in a `strictfp`
//! function.

use bezoar_ir::*;

/// Makes a floating-point operation the constrained intrinsic that does the same, and marks any call `strictfp`.
pub(super) fn constrain(context: &Context, body: &mut Body, inst: Inst) {
    if let Some((intrinsic, arguments)) = constrained_form(context, body, inst) {
        make_call(context, body, inst, intrinsic, arguments);
    }
    let Some(site) = body.op(inst).call_site().map(|site| context.call_site_data(site)) else { return };
    let attributes = context.edit_function_attributes(site.attributes, |own| own.add(AttributeKind::StrictFp));
    body[inst].op = body.op(inst).with_call_site(context.call_site(CallSiteData { attributes, ..site.clone() }));
}

/// The intrinsic, and its arguments up to those that describe the environment.
fn constrained_form(context: &Context, body: &Body, inst: Inst) -> Option<(Intrinsic, Vec<Value>)> {
    let mut arguments = body.operands(inst).to_vec();
    let stem = match body.op(inst) {
        Op::FCmp(FloatPredicate::False | FloatPredicate::True) => return None,
        Op::FCmp(predicate) => {
            arguments.push(word(context, predicate.keyword()));
            "fcmp"
        }
        op @ (Op::Binary(_) | Op::Cast(_)) if op != Op::Cast(CastOp::Trunc) => op.keyword(),
        Op::Call(..) => {
            arguments = body.as_call(context, inst)?.arguments.to_vec();
            body.intrinsic(context, inst)?.name().strip_prefix("llvm.")?
        }
        _ => return None,
    };
    let name = format!("llvm.experimental.constrained.{stem}");
    Some((Intrinsic::from_name(name.as_bytes()).filter(|found| found.name() == name)?, arguments))
}

fn make_call(context: &Context, body: &mut Body, inst: Inst, intrinsic: Intrinsic, arguments: Vec<Value>) {
    let environment = [word(context, "round.dynamic"), word(context, "fpexcept.ignore")];
    // An operation that is always exact takes no rounding mode.
    for described in [&environment[..], &environment[1..]] {
        let arguments = [&arguments, described].concat();
        let types: Vec<Type> = arguments.iter().map(|&argument| body.type_of(context, argument)).collect();
        let ty = context.function_type(body[inst].ty, &types, false);
        if intrinsic.check_type(context, ty).is_ok() {
            body[inst].op = Op::Call(context.call_site(CallSiteData::plain(ty)), TailKind::None);
            body[inst].flags = Flags::empty();
            body.set_attachments(inst, &[]);
            body.set_operands(inst, &[&[context.declare_intrinsic(intrinsic, ty).into()], &arguments[..]].concat());
            return;
        }
    }
}

fn word(context: &Context, text: &str) -> Value {
    context.metadata.string(text.as_bytes()).into()
}
