//! Resolution, on a made-up target.

use std::sync::Arc;

use bezoar_ir::Attributes;

use crate::{Baseline, Description, Target};

const TOY: Description = Description {
    name: "Toy",
    baseline: |triple| (triple == "toy").then(|| Baseline { processor: vec!["narrow"], system: vec!["left"] }),
    processors: &[("small tiny", "", "divide"), ("large", "small", "wide")],
    placeholder_processor: Some("generic"),
    features: &[
        ("core", ""),
        ("divide", ""),
        ("left", ""),
        ("narrow", ""),
        ("right", ""),
        ("soft-float", ""),
        ("wide", "narrow"),
        ("wider", "wide"),
    ],
    required: "core",
    refused: "soft-float",
    alternatives: &["left right"],
    hints: "fast-divide",
    lists_every_extension: true,
    vector_widths: &[("narrow", 64), ("wide", 128)],
    ..Description::GENERIC
};

fn function(processor: &str, features: &str) -> Attributes {
    let mut attributes = Attributes::default();
    attributes.set_string(b"target-cpu", processor.as_bytes());
    attributes.set_string(b"target-features", features.as_bytes());
    attributes
}

fn toy(processor: &str, features: &str) -> Target {
    Target::new(&TOY, "toy", processor, features).unwrap()
}

fn names(target: &Target, function: &Attributes) -> String {
    let subtarget = target.subtarget(function).unwrap();
    let names = TOY.features.iter().map(|feature| feature.0);
    names.filter(|name| subtarget.features().has(name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_feature_brings_what_it_implies_and_goes_with_it() {
    assert_eq!(names(&toy("tiny", "+wider"), &function("", "")), "core divide left narrow wide wider");
    assert_eq!(names(&toy("large", "+wider,-wide"), &function("", "")), "core divide left narrow");
    assert_eq!(names(&toy("", "+right"), &function("", "")), "core narrow right");
}

#[test]
fn the_function_chooses_the_processor_and_the_options_the_features() {
    assert_eq!(names(&toy("large", "-divide"), &function("small", "+divide")), "core left");
    assert_eq!(names(&toy("small", ""), &function("generic", "")), "core divide left");
    const OVERRIDDEN: Description = Description { option_overrides_processor: true, ..TOY };
    let target = Target::new(&OVERRIDDEN, "toy", "small", "").unwrap();
    assert_eq!(names(&target, &function("large", "")), "core divide left");
}

#[test]
fn unknown_names_are_reported_with_the_closest_known_one() {
    let error = toy("larje", "").subtarget(&function("", "")).err().unwrap();
    assert_eq!(error.message, "Toy has no processor `larje`");
    assert_eq!(error.help.as_deref(), Some("did you mean `large`?"));
    let target = toy("", "+fast-divide,-divde");
    assert_eq!(target.subtarget(&function("", "")).unwrap().unknown_features(), ["-divde"]);
    assert_eq!(target.unknown_feature_warning("-divde").help.as_deref(), Some("did you mean `-divide`?"));
}

#[test]
fn the_back_end_refuses_what_the_optimiser_accepts() {
    for item in ["-core", "+soft-float"] {
        let subtarget = toy("", item).subtarget(&function("", "")).unwrap();
        let refusal = subtarget.legal_operations().err().unwrap();
        assert_eq!(refusal.message, format!("the feature `{item}` is not supported on Toy"));
    }
}

#[test]
fn the_inliner_compares_sets_where_it_can_and_text_elsewhere() {
    let (large, wide) = (function("large", ""), function("small", "+wide"));
    assert!(toy("", "").has_features_of(&large, &wide));
    assert!(!toy("", "").has_features_of(&large, &function("small", "+wider")));
    assert_eq!(toy("", "").vector_register_bits(&wide), 128);
    assert!(!Target::default().has_features_of(&large, &wide));
    assert!(Target::default().has_features_of(&function("small", "+other,+wide"), &wide));
}

#[test]
fn a_subtarget_is_resolved_once() {
    let target = toy("", "");
    let [first, second] = [&target, &target.clone()].map(|target| target.subtarget(&function("large", "")).unwrap());
    assert!(Arc::ptr_eq(&first, &second));
}

#[test]
fn a_table_that_names_what_it_lacks_is_defective() {
    assert_eq!(TOY.defect(), None);
    assert_eq!(Description { refused: "other", ..TOY }.defect().unwrap(), "the feature `other` has 0 rows");
}
