//! A faulty pass must end in an internal error that names the pass and the function.

use bezoar_ir::{Body, ErrorKind};

use super::pipeline::{Group, Step};
use super::registry::{Pass, Work};
use super::{Pipeline, Settings};
use crate::analysis::{Cfg, PreservedAnalyses, Uses};
use crate::context::{PassContext, PassOptions};
use crate::utility::edges;

const MODULE: &str = "
define i8 @victim(i1 %c, i8 %x) {
  %y = add i8 %x, 1
  br i1 %c, label %left, label %right
left:
  ret i8 %y
right:
  ret i8 %x
}
";

/// Runs one pass under `-verify-each`, and gives the message of its internal error.
fn failure(work: Work) -> Option<String> {
    let step = Step::new(Box::leak(Box::new(Pass::new("faulty", work))), PassOptions::default());
    let group = match work {
        Work::Function(_) => Group::Functions(vec![step]),
        Work::BottomUp(_) | Work::Splitting(_) => Group::BottomUp(vec![step]),
        Work::Module(_) => Group::Module(step),
    };
    let mut module = bezoar_text::read(MODULE.as_bytes(), &Default::default()).unwrap();
    let pipeline = Pipeline { groups: vec![group], warnings: Vec::new() };
    let errors = pipeline.run(&mut module, &Settings { verify_each: true, ..Settings::default() }).err()?;
    assert_eq!(errors.iter().map(|error| error.kind).collect::<Vec<_>>(), [ErrorKind::Internal]);
    Some(errors[0].message.clone())
}

fn remove_terminator(body: &mut Body) {
    body.unlink(edges::terminator(body, body.entry()));
}

/// Asks for the control-flow graph, and then takes an edge away.
fn fold_branch(pass: &mut PassContext<'_>) {
    let entry = pass.body.entry();
    let target = pass.analysis::<Cfg>().successors(entry)[0];
    edges::make_branch(pass.body, entry, target);
}

#[test]
fn a_panic_is_an_internal_error() {
    assert_eq!(failure(Work::Function(|_| panic!("oops"))).unwrap(), "`faulty` failed on @victim: oops");
    assert_eq!(failure(Work::BottomUp(|_| panic!("oops"))).unwrap(), "`faulty` failed on @victim: oops");
    assert_eq!(failure(Work::Module(|_| panic!("oops"))).unwrap(), "`faulty` failed on the module: oops");
}

#[test]
fn invalid_ir_is_an_internal_error() {
    let function_pass = Work::Function(|pass| {
        remove_terminator(pass.body);
        PreservedAnalyses::none()
    });
    let module_pass = Work::Module(|pass| {
        pass.module.map_bodies(|_, _, body| remove_terminator(body));
        true
    });
    for work in [function_pass, module_pass] {
        let message = failure(work).unwrap();
        assert!(message.starts_with("`faulty` failed on @victim: it left invalid IR: "), "{message}");
    }
}

#[test]
fn a_false_claim_to_preserve_an_analysis_is_an_internal_error() {
    let honest = Work::Function(|pass| {
        fold_branch(pass);
        PreservedAnalyses::none()
    });
    assert_eq!(failure(honest), None);

    let keeps_cfg = Work::Function(|pass| {
        fold_branch(pass);
        PreservedAnalyses::only::<Cfg>()
    });
    let expected = "`faulty` failed on @victim: it claims to preserve the control-flow graph, but does not";
    assert_eq!(failure(keeps_cfg).unwrap(), expected);

    let denies_change = Work::Function(|pass| {
        pass.analysis::<Uses>();
        fold_branch(pass);
        PreservedAnalyses::all()
    });
    let expected = "`faulty` failed on @victim: it claims to preserve the def-use chains, but does not";
    assert_eq!(failure(denies_change).unwrap(), expected);
}
