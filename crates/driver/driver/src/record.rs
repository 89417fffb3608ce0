//! Writes options into a module, where the IR has a place for them.

use bezoar_ir::{Attributes, Context, FlagBehaviour, Module, ModuleFlag, Type};
use bezoar_target::Target;

use crate::diagnostic::Severity;
use crate::error::Result;
use crate::session::Session;
use crate::targets;

impl Session {
    /// Makes the module itself state the session's processor, features and stack alignment. The optimiser then sees
    /// them, and so does whatever compiles the module later.
    pub fn record_target_options(&self, module: &mut Module) -> Result<()> {
        self.record_stack_alignment(&mut module.context);
        let (cpu, features) = (&self.options.cpu, &self.options.features);
        if cpu.is_empty() && features.is_empty() {
            return Ok(());
        }
        let target = targets::facts(module, cpu, features);
        self.check_names(module, &target)?;
        let context = &mut module.context;
        for global in context.globals.in_order() {
            let Some(function) = context.globals[global].as_function().filter(|it| it.intrinsic.is_none()) else {
                continue;
            };
            let list = context.edit_function_attributes(function.attributes, |own| target.record_options(own));
            context.globals[global].as_function_mut().expect("it is a function").attributes = list;
        }
        Ok(())
    }

    /// A target that we have no description of may have any processor and features.
    fn check_names(&self, module: &Module, target: &Target) -> Result<()> {
        if target.description().processors.is_empty() {
            return Ok(());
        }
        let subtarget = target.subtarget(&Attributes::default()).map_err(|error| self.error(None, &[error]))?;
        let warnings = subtarget.unknown_features().iter().map(|item| target.unknown_feature_warning(item));
        self.report(Severity::Warning, module, &warnings.collect::<Vec<_>>());
        Ok(())
    }

    pub(crate) fn record_stack_alignment(&self, context: &mut Context) {
        let Some(bytes) = self.options.stack_alignment else { return };
        let key = context.metadata.string(b"override-stack-alignment");
        let value = Some(context.metadata.constant(context.int(Type::I32, bytes.into())));
        ModuleFlag { behaviour: FlagBehaviour::Error, key, value }.set(context);
    }
}
