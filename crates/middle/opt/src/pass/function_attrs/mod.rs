//! `function-attrs`: infers `memory`, `nounwind`, `willreturn`, `noreturn` and `cold` for a function, and `captures`,
//! `readnone`, `readonly` and `writeonly` for its pointer parameters. It runs bottom-up, so the attributes of the
//! callees are already there.
//!
//! Needs the control-flow graph and the def-use chains. It leaves the body alone, and so preserves everything.

mod behaviour;
mod parameters;

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use self::behaviour::Behaviour;
use self::parameters::PointerUse;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses, Uses, is_cold_call, leads_only_to};
use crate::context::PassContext;

/// Whether the body here is the one that will run. Another copy of an inline function may be optimised differently.
pub fn has_exact_definition(context: &Context, function: Global) -> bool {
    let is_naked = context.function_attributes(context.function(function).attributes).has(Naked);
    !is_naked
        && !context.is_interposable(function)
        && matches!(context.globals[function].linkage, Linkage::External | Linkage::Internal | Linkage::Private)
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (context, function) = (pass.context, pass.function());
    if !has_exact_definition(context, pass.global) || pass.has_attribute(PresplitCoroutine) {
        return PreservedAnalyses::all();
    }
    let list = context.attribute_list_data(pass.properties.attributes);
    let own = function_attributes(function, &pass.analysis::<Cfg>(), context.attributes(list.function));
    let parameter = |(index, ty): (usize, &Type)| {
        if !ty.is_pointer() {
            return list.parameter(index);
        }
        let mut attributes = context.attributes(list.parameter(index)).clone();
        if let Some(found) = PointerUse::of(function, &pass.analysis::<Uses>(), index) {
            found.add_to(&mut attributes);
        }
        if !own.memory().at(MemoryLocation::Argument).writes() || attributes.has(ReadOnly) || attributes.has(ReadNone) {
            attributes.remove(Writable);
        }
        context.attribute_set(&attributes)
    };
    let parameters: Vec<_> = function.body.parameters.iter().enumerate().map(parameter).collect();
    pass.properties.attributes = context.attribute_list(context.attribute_set(&own), list.result, &parameters);
    PreservedAnalyses::all()
}

fn function_attributes(function: FunctionRef<'_>, cfg: &Cfg, stated: &Attributes) -> Attributes {
    let (context, body) = (function.context, function.body);
    let mut own = stated.clone();
    let behaviour = Behaviour::of(function, cfg);
    let memory = own.memory().intersect(behaviour.memory);
    if memory != own.memory() {
        own.set(Memory, AttributeValue::Number(memory.0));
    }
    if !behaviour.throws {
        own.add(NoUnwind);
    }
    if !behaviour.returns {
        own.add(NoReturn);
    } else if behaviour.finishes || (own.has(MustProgress) && !memory.may_write()) {
        own.add(WillReturn);
    }
    // A function that is seldom called may still spend long in a loop.
    let may_be_cold = behaviour.has_cold_call && !behaviour.has_cycle && !own.has(Hot);
    if may_be_cold && leads_only_to(body, cfg, |inst| is_cold_call(context, body, inst))[body.entry()] {
        own.add(Cold);
    }
    own
}
