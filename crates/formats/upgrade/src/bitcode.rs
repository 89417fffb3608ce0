//! Upgrades that LLVM makes to bitcode and not to text. Bitcode that bezoar wrote is left as it is.

use bezoar_ir::AttributeKind::{NoBuiltin, NoUnwind, StrictFp};
use bezoar_ir::{AttributeSet, Attributes, Body, CallSite, CallSiteData, Context, Inst, Intrinsic, Module};

/// Once `strictfp` on a call in an ordinary function only meant that the callee is not the library's.
pub fn relax_strict_calls(module: &mut Module) {
    module.map_bodies(|context, function, body| {
        if context.function_attributes(context.function(function).attributes).has(StrictFp) {
            return;
        }
        let changes: Vec<_> = body.all_insts().filter_map(|inst| Some((inst, relaxed(context, body, inst)?))).collect();
        for (inst, relaxed) in changes {
            body[inst].op = body.op(inst).with_call_site(relaxed);
        }
    });
}

fn relaxed(context: &Context, body: &Body, inst: Inst) -> Option<CallSite> {
    let call = body.as_call(context, inst)?;
    let callee = call.callee.as_global().and_then(|global| context.globals[global].as_function());
    let mut lists = callee.map(|callee| callee.attributes).into_iter().chain([call.site.attributes]);
    if !lists.any(|list| context.function_attributes(list).has(StrictFp))
        || callee.and_then(|callee| callee.intrinsic).is_some_and(Intrinsic::is_constrained)
    {
        return None;
    }
    let attributes = context.edit_function_attributes(call.site.attributes, |own| {
        own.remove(StrictFp);
        own.add(NoBuiltin);
    });
    Some(context.call_site(CallSiteData { attributes, ..call.site.clone() }))
}

/// Clang's marker that an Objective-C object is still in use has become an intrinsic.
pub fn rename_use_marker(context: &mut Context) {
    const NEW_NAME: &[u8] = b"llvm.objc.clang.arc.use";
    let attributes = context.attribute_set(&Attributes::of(&[NoUnwind]));
    let attributes = context.attribute_list(attributes, AttributeSet::EMPTY, &[]);
    let globals = &mut context.globals;
    if let (Some(marker), None) = (globals.find(b"clang.arc.use"), globals.find(NEW_NAME))
        && let Some(function) = globals[marker].as_function_mut().filter(|function| !function.defined)
    {
        function.attributes = attributes;
        globals.rename(marker, NEW_NAME);
    }
}
