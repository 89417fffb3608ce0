//! The target of one module: a description, a triple, and the options `-mcpu` and `-mattr`.

use std::sync::{Arc, Mutex, PoisonError};

use bezoar_ir::{Attributes, Error, Result};
use rustc_hash::FxHashMap;

use crate::{Baseline, Description, FeatureSet, Subtarget, Tuning, suggest};

/// Cheap to clone. Clones share the subtargets that were resolved.
#[derive(Clone)]
pub struct Target(Arc<Shared>);

struct Shared {
    description: &'static Description,
    triple: String,
    baseline: Baseline,
    /// `-mcpu` and `-mattr`.
    processor: String,
    features: String,
    subtargets: Mutex<FxHashMap<Request, Result<Arc<Subtarget>>>>,
}

/// The attributes of a function that choose its subtarget.
#[derive(PartialEq, Eq, Hash)]
struct Request {
    processor: String,
    features: String,
    is_soft_float: bool,
    tuned_processor: String,
    preferred_vector_bits: Option<u32>,
    required_vector_bits: Option<u32>,
}

impl Request {
    fn of(function: &Attributes) -> Self {
        let text = |key| String::from_utf8_lossy(function.string(key).unwrap_or_default()).into_owned();
        let number = |key| str::from_utf8(function.string(key)?).ok()?.parse().ok();
        Self {
            processor: text("target-cpu"),
            features: text("target-features"),
            is_soft_float: function.string("use-soft-float") == Some(b"true"),
            tuned_processor: text("tune-cpu"),
            preferred_vector_bits: number("prefer-vector-width").filter(|&bits| bits != 0),
            required_vector_bits: number("min-legal-vector-width"),
        }
    }
}

impl Target {
    /// `None` if the triple names another architecture. `processor` and `features` are `-mcpu` and `-mattr`, or empty.
    pub fn new(description: &'static Description, triple: &str, processor: &str, features: &str) -> Option<Self> {
        Some(Self::with_baseline(description, triple, (description.baseline)(triple)?, processor, features))
    }

    /// The target of a triple that has no description.
    pub fn generic(processor: &str, features: &str) -> Self {
        Self::with_baseline(&Description::GENERIC, "", Baseline::default(), processor, features)
    }

    fn with_baseline(
        description: &'static Description,
        triple: &str,
        baseline: Baseline,
        processor: &str,
        features: &str,
    ) -> Self {
        let (processor, features) = match description.host {
            Some((base, detect)) if processor == "native" => (base, joined(&detect(), features)),
            _ => (processor, features.into()),
        };
        Self(Arc::new(Shared {
            description,
            triple: triple.into(),
            baseline,
            processor: processor.into(),
            features,
            subtargets: Mutex::default(),
        }))
    }

    pub fn description(&self) -> &'static Description {
        self.0.description
    }

    /// What a function with these attributes is compiled for. Fails if its processor is unknown.
    pub fn subtarget(&self, function: &Attributes) -> Result<Arc<Subtarget>> {
        let request = Request::of(function);
        let mut subtargets = self.0.subtargets.lock().unwrap_or_else(PoisonError::into_inner);
        subtargets.entry(request).or_insert_with_key(|request| self.resolve(request).map(Arc::new)).clone()
    }

    /// Writes `-mcpu` and `-mattr` into a function's attributes, so that they hold without the options.
    pub fn record_options(&self, function: &mut Attributes) {
        let (Shared { processor, features, .. }, own) = (&*self.0, Request::of(function));
        if !processor.is_empty() && own.processor.is_empty() {
            function.set_string(b"target-cpu", processor.as_bytes());
        }
        if !features.is_empty() {
            function.set_string(b"target-features", joined(&own.features, features).as_bytes());
        }
    }

    /// The warning for one of a subtarget's [unknown features](Subtarget::unknown_features).
    pub fn unknown_feature_warning(&self, item: &str) -> Error {
        suggest::unknown_feature(self.description(), item)
    }

    /// Whether the caller may hold every instruction that the callee may.
    pub fn has_features_of(&self, caller: &Attributes, callee: &Attributes) -> bool {
        if self.description().lists_every_extension
            && let (Ok(own), Ok(needed)) = (self.subtarget(caller), self.subtarget(callee))
        {
            return own.features().is_superset(needed.features());
        }
        names_features_of(caller, callee)
    }

    /// The widest vector that a function passes in one register; 0 if its processor is unknown.
    pub fn vector_register_bits(&self, function: &Attributes) -> u32 {
        self.subtarget(function).map_or(0, |subtarget| subtarget.vector_register_bits())
    }

    /// As in `llc`, `-mattr` comes after the function's own features, and so has the last word.
    fn resolve(&self, request: &Request) -> Result<Subtarget> {
        let Shared { description, triple, baseline, processor, features, .. } = &*self.0;
        let mut processors = [request.processor.as_str(), processor.as_str()];
        if description.option_overrides_processor {
            processors.reverse();
        }
        let is_named = |&name: &&str| !name.is_empty() && Some(name) != description.placeholder_processor;
        let is_soft_float = request.is_soft_float && FeatureSet::empty(description.features).knows("soft-float");
        let lists: [&str; 3] = [&request.features, features, if is_soft_float { "+soft-float" } else { "" }];
        let items: Vec<&str> = lists.into_iter().flat_map(|list| list.split(',')).map(str::trim).collect();
        let processor = processors.into_iter().find(is_named);
        let tuning = Tuning {
            processor: Some(request.tuned_processor.as_str()).filter(is_named).or(processor),
            items: &items,
            preferred_vector_bits: request.preferred_vector_bits,
            required_vector_bits: request.required_vector_bits,
        };
        Subtarget::resolve(description, triple, baseline, processor, &tuning)
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::generic("", "")
    }
}

fn joined(features: &str, more: &str) -> String {
    format!("{features},{more}").trim_matches(',').into()
}

/// The test that needs no tables: the processor is the same, and the caller lists each item that the callee lists.
fn names_features_of(caller: &Attributes, callee: &Attributes) -> bool {
    let [own, mut needed] = [caller, callee].map(|side| {
        let list = side.string("target-features").unwrap_or_default();
        list.split(|&byte| byte == b',').filter(|item| !item.is_empty())
    });
    callee.string("target-cpu").is_none_or(|processor| caller.string("target-cpu") == Some(processor))
        && needed.all(|feature| own.clone().any(|other| other == feature))
}
