//! Writes options into a module, where the IR has a place for them.

use bezoar_ir::{Context, FlagBehaviour, Module, ModuleFlag, Type};

use crate::session::Session;
use crate::targets;

impl Session {
    /// Makes the module itself state the session's processor, features and stack alignment. The optimiser then sees
    /// them, and so does whatever compiles the module later.
    pub fn record_target_options(&self, module: &mut Module) {
        self.record_stack_alignment(&mut module.context);
        let (cpu, features) = (&self.options.cpu, &self.options.features);
        if cpu.is_empty() && features.is_empty() {
            return;
        }
        let target = targets::facts(module, cpu, features);
        let context = &mut module.context;
        for global in context.globals.in_order() {
            let Some(function) = context.globals[global].as_function().filter(|it| it.intrinsic.is_none()) else {
                continue;
            };
            let old = context.attribute_list_data(function.attributes);
            let mut attributes = context.attributes(old.function).clone();
            target.record_options(&mut attributes);
            let list = context.attribute_list(context.attribute_set(&attributes), old.result, &old.parameters);
            context.globals[global].as_function_mut().expect("it is a function").attributes = list;
        }
    }

    pub(crate) fn record_stack_alignment(&self, context: &mut Context) {
        let Some(bytes) = self.options.stack_alignment else { return };
        let key = context.metadata.string(b"override-stack-alignment");
        let value = Some(context.metadata.constant(context.int(Type::I32, bytes.into())));
        ModuleFlag { behaviour: FlagBehaviour::Error, key, value }.set(context);
    }
}
