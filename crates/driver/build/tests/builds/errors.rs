//! Modules that cannot be compiled, with and without a fallback.

use std::fs;

use bezoar_build::Lto;
use bezoar_driver::ErrorKind;

use crate::project::{ALL_KINDS, Project, UNSUPPORTED};

const MAIN: &str = "declare i32 @good() define i32 @main() { %value = call i32 @good() ret i32 %value }";
const GOOD: &str = "declare i32 @bad() define i32 @good() { %value = call i32 @bad() ret i32 %value }";
const BAD: &str = "define i32 @bad() { call spir_func void @_ZN5outer3odd17h0123456789abcdefE() ret i32 1 }
    @exported = global ptr @_ZN5outer3odd17h0123456789abcdefE\n";

#[test]
fn an_unsupported_module_is_named_with_its_function() {
    let project = Project::new();
    let modules = [("main.o", MAIN), ("good.o", GOOD), ("bad.o", &[UNSUPPORTED, BAD].concat())];
    let inputs = modules.map(|(name, text)| project.module(name, text));
    for lto in ALL_KINDS {
        let error = project.prepare(lto, &inputs.each_ref()).unwrap_err();
        let text = &error.diagnostics[0].main.text;
        assert_eq!(error.kind, ErrorKind::Unsupported);
        assert!(
            text.starts_with("cannot compile `outer::odd` in the file `bad.o`: ") && text.contains("convention"),
            "{text}"
        );
    }
}

#[test]
fn the_fallback_gets_just_that_module_each_time() {
    let mut project = Project::new();
    project.fallback = Some(fs::read(project.native("native.o", "int bad(void) { return 1; }")).unwrap());
    let bad = [UNSUPPORTED, &BAD.replace("@bad()", "@bad() noinline")].concat();
    let inputs = [("main.o", MAIN), ("good.o", GOOD), ("bad.o", &bad)].map(|(name, text)| project.module(name, text));
    for lto in [ALL_KINDS, ALL_KINDS].concat() {
        let files = project.prepare(lto, &inputs.each_ref()).unwrap().concat();
        assert_eq!(
            project.symbols(&files[0]),
            if lto == Lto::Off { ["U good", "T main"] } else { ["U bad", "T main"] }
        );
        assert_eq!(project.run_files("", &files), 1);
        assert_eq!(std::mem::take(&mut *project.left_to_fallback.lock().unwrap()), [fs::read(&inputs[2]).unwrap()]);
        let warnings = std::mem::take(&mut *project.warnings.lock().unwrap());
        assert!(warnings.len() == 1 && warnings[0].contains("`bad.o`: the module was left to LLVM"), "{warnings:?}");
    }
}

#[test]
fn bad_input_is_not_for_the_fallback() {
    let mut project = Project::new();
    project.fallback = Some(Vec::new());
    let main = project.module("main.o", MAIN);
    let invalid = project.module("bad.o", "define i32 @good() { %a = add i32 %a, 1 ret i32 %a }");
    let cut = project.file("cut.o", &fs::read(&main).unwrap()[..100]);
    for (lto, bad) in ALL_KINDS.into_iter().flat_map(|lto| [(lto, &invalid), (lto, &cut)]) {
        let error = project.prepare(lto, &[&main, bad]).unwrap_err();
        assert_eq!(error.kind, ErrorKind::BadInput);
        assert!(error.diagnostics[0].main.text.contains(bad.file_name().unwrap().to_str().unwrap()));
    }
    assert!(project.left_to_fallback.lock().unwrap().is_empty());
}
