//! The subtarget of each function of a module, resolved once for each distinct set of attributes.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use bezoar_ir::{AttributeSet, Attributes, Context, Global, Position, Result};
use bezoar_target::{LegalOperations, Subtarget, Target};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Subtargets<Cpu> {
    cpus: FxHashMap<AttributeSet, Cpu>,
    /// The first function's, or else that of the options.
    pub first: Arc<Subtarget>,
}

impl<Cpu: LegalOperations + Copy> Subtargets<Cpu> {
    /// Warns once of each unknown feature, at the first function that has it.
    pub fn resolve(context: &Context, target: &Target, functions: &[Global]) -> Result<Self> {
        // A mistake in the options is reported even if no function would meet it.
        let of_options = target.subtarget(&Attributes::default())?;
        let mut reported = FxHashSet::default();
        let mut warn = |subtarget: &Subtarget, position| {
            for item in subtarget.unknown_features() {
                if !reported.contains(item) {
                    reported.insert(item.clone());
                    context.warn(target.unknown_feature_warning(item).or_at(position));
                }
            }
        };
        let mut cpus = FxHashMap::default();
        let mut first = None;
        for &function in functions {
            let set = attribute_set(context, function);
            let Entry::Vacant(entry) = cpus.entry(set) else { continue };
            let position = context.globals[function].position;
            let subtarget = target.subtarget(context.attributes(set)).map_err(|error| error.or_at(position))?;
            warn(&subtarget, position);
            entry.insert(subtarget.cpu().map_err(|error| error.or_at(position))?);
            first.get_or_insert(subtarget);
        }
        warn(&of_options, Position::UNKNOWN);
        Ok(Self { cpus, first: first.unwrap_or(of_options) })
    }

    /// For one of the functions that were resolved.
    pub fn cpu(&self, context: &Context, function: Global) -> Cpu {
        self.cpus[&attribute_set(context, function)]
    }
}

fn attribute_set(context: &Context, function: Global) -> AttributeSet {
    context.attribute_list_data(context.function(function).attributes).function
}
