//! A subtarget: the processor and the features that one function is compiled for.

use std::any::Any;

use bezoar_ir::{Error, Result};

use crate::features::lists;
use crate::{Baseline, Description, FeatureSet, LegalOperations, Processor, Tuning, suggest};

pub struct Subtarget {
    features: FeatureSet,
    vector_bits: u32,
    preferred_vector_bits: u32,
    /// The items that named no feature, each with its `+` or `-`.
    unknown_features: Vec<String>,
    /// The optimiser also works on functions that the back end would refuse, so a refusal waits until it is asked for.
    operations: Result<Box<dyn LegalOperations>>,
}

impl Subtarget {
    pub(crate) fn resolve(
        description: &'static Description,
        triple: &str,
        baseline: &Baseline,
        processor: Option<&str>,
        tuning: &Tuning<'_>,
    ) -> Result<Self> {
        let mut features = FeatureSet::empty(description.features);
        features.enable(description.required);
        baseline.system.iter().for_each(|names| features.enable(names));
        match processor {
            Some(name) => enable_processor(description, name, &mut features)?,
            None => baseline.processor.iter().for_each(|names| features.enable(names)),
        }
        let mut unknown_features = Vec::new();
        for &item in tuning.items {
            let name = item.trim_start_matches(['+', '-']);
            if features.knows(name) {
                set_feature(description, name, !item.starts_with('-'), &mut features);
            } else if !name.is_empty() && !lists(description.hints, name) {
                unknown_features.push(item.to_owned());
            }
        }
        let widths = description.vector_widths.iter().filter(|(feature, _)| features.has(feature));
        let widest = widths.map(|&(_, bits)| bits).max().unwrap_or(0);
        let vector_bits = (description.vector_limit)(&features, tuning).map_or(widest, |limit| limit.min(widest));
        let operations = match refusal(description, &features) {
            Some(item) => {
                Err(Error::unsupported(format!("the feature `{item}` is not supported on {}", description.name)))
            }
            None => (description.legal_operations)(triple, processor, &features, vector_bits),
        };
        let preferred = tuning.preferred_vector_bits.or_else(|| (description.tuned_vector_bits)(tuning));
        let preferred_vector_bits = preferred.map_or(vector_bits, |bits| vector_bits.min(1 << bits.ilog2()));
        Ok(Self { features, vector_bits, preferred_vector_bits, unknown_features, operations })
    }

    pub fn features(&self) -> &FeatureSet {
        &self.features
    }

    /// The width of the widest vector register that the function uses, or 0. It decides how vectors are passed.
    pub fn vector_register_bits(&self) -> u32 {
        self.vector_bits
    }

    /// The width that vectorised code should keep to.
    pub(crate) fn preferred_vector_bits(&self) -> u32 {
        self.preferred_vector_bits
    }

    /// The items that named no feature, and were ignored.
    pub fn unknown_features(&self) -> &[String] {
        &self.unknown_features
    }

    /// The legal types and operations, or why the back end cannot compile for this subtarget.
    pub fn legal_operations(&self) -> Result<&dyn LegalOperations> {
        self.operations.as_deref().map_err(Error::clone)
    }

    /// The same as the back end's own type, which is what its description's `legal_operations` makes.
    pub fn cpu<C: LegalOperations + Copy>(&self) -> Result<C> {
        let operations: &dyn Any = self.legal_operations()?;
        Ok(*operations.downcast_ref().expect("a back end is given subtargets of its own description"))
    }
}

fn enable_processor(description: &Description, name: &str, features: &mut FeatureSet) -> Result<()> {
    let processor = description.processor(name).ok_or_else(|| suggest::unknown_processor(description, name))?;
    let base = |&(_, base, _): &Processor| description.processor(base);
    std::iter::successors(Some(processor), base).for_each(|(.., added)| features.enable(added));
    Ok(())
}

fn set_feature(description: &Description, name: &str, is_on: bool, features: &mut FeatureSet) {
    if !is_on {
        return features.disable(name);
    }
    if let Some(alternatives) = description.alternatives.iter().find(|list| lists(list, name)) {
        alternatives.split_whitespace().for_each(|other| features.disable(other));
    }
    features.enable(name);
}

/// The first `+feature` or `-feature` that the back end cannot honour.
fn refusal(description: &Description, features: &FeatureSet) -> Option<String> {
    if let Some(name) = description.refused.split_whitespace().find(|name| features.has(name)) {
        return Some(format!("+{name}"));
    }
    let missing = description.required.split_whitespace().find(|name| !features.has(name))?;
    Some(format!("-{missing}"))
}
