//! Makes what rustc has linked into a program that BPF can run.

use bezoar_ir::{AttributeKind, Context, Global, Linkage, Module, Visibility};

/// Hides all that is not exported, so that the code which BPF could not run is gone before it is compiled.
pub fn adapt(module: &mut Module, exported: &[String], inlines_all: bool) {
    let context = &mut module.context;
    if !context.triple.starts_with("bpf") {
        context.triple = "bpf".into();
    }
    if String::from_utf8_lossy(&context.assembly).contains("__rust_probestack") {
        context.assembly.clear();
    }
    for global in context.globals.in_order() {
        let data = &mut context.globals[global];
        let is_kept = data.name().starts_with(b"llvm.") || exported.iter().any(|name| name.as_bytes() == data.name());
        if !is_kept && !data.is_declaration() && !data.linkage.is_local() {
            (data.linkage, data.visibility, data.comdat) = (Linkage::Internal, Visibility::Default, None);
        }
        free_from_attributes(context, global, inlines_all);
    }
}

/// Drops what would tie a function to the host, or keep it from being optimised.
fn free_from_attributes(context: &mut Context, global: Global, inlines_all: bool) {
    let Some(function) = context.globals[global].as_function() else { return };
    let list = context.attribute_list_data(function.attributes).clone();
    let mut attributes = context.attributes(list.function).clone();
    attributes.remove(AttributeKind::OptNone);
    attributes.remove_string("target-cpu");
    attributes.remove_string("target-features");
    if inlines_all && !attributes.has(AttributeKind::NoReturn) {
        attributes.remove(AttributeKind::NoInline);
    }
    let attributes = context.attribute_list(context.attribute_set(&attributes), list.result, &list.parameters);
    context.globals[global].as_function_mut().into_iter().for_each(|function| function.attributes = attributes);
}
