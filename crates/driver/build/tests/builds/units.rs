//! Joining the codegen units of a Rust crate.

use bezoar_build::Lto;

use crate::project::{Project, UNSUPPORTED};

const COPY: &str = "define internal i32 @_ZN4copyE(i32 %x) noinline { %y = add i32 %x, 1 ret i32 %y }";

const FIRST: &str = "@_ZN5stateE = external hidden global i32
    declare hidden i32 @_ZN7privateE(i32)
    define i32 @main() {
      %state = load volatile i32, ptr @_ZN5stateE
      %a = call i32 @_ZN4copyE(i32 %state)
      %b = call i32 @_ZN7privateE(i32 %a)
      ret i32 %b
    }";

const SECOND: &str = "@_ZN5stateE = hidden global i32 5
    define hidden i32 @_ZN7privateE(i32 %x) noinline { %y = call i32 @_ZN4copyE(i32 %x) ret i32 %y }
    define hidden void @_RNvCs1_7___rustc4hook() { ret void }
    define hidden i8 @plain() { ret i8 0 }
    define i16 @_ZN6publicE() { ret i16 0 }";

#[test]
fn one_copy_is_left_and_only_other_crates_symbols_stay_visible() {
    let project = Project::new();
    let inputs = [("a.0.rcgu.o", FIRST), ("a.1.rcgu.o", SECOND)];
    let inputs = inputs.map(|(name, text)| project.module(name, &format!("{COPY} {text}")));
    let files = project.prepare(Lto::Units, &inputs.each_ref()).unwrap().concat();
    let [object] = &files[..] else { panic!("{files:?}") };
    let mut symbols = project.symbols(object);
    symbols.sort();
    assert_eq!(symbols, ["T _RNvCs1_7___rustc4hook", "T _ZN6publicE", "T main", "T plain"]);
    assert_eq!(project.tool(&format!("nm '{}'", object.display())).matches("_ZN4copyE").count(), 1);
    assert_eq!(project.run_files("", &files), 7);
}

#[test]
fn other_crates_and_other_languages_stay_apart() {
    let project = Project::new();
    for names in [["a.0.rcgu.o", "b.0.rcgu.o"], ["a.0.o", "a.1.o"]] {
        let first = project.module(names[0], &format!("{COPY} {FIRST}"));
        let second = project.module(names[1], &format!("{} {SECOND}", COPY.replace("%x, 1", "%x, 10")));
        assert_eq!(project.run(Lto::Units, &[&first, &second]), 16);
    }
}

#[test]
fn only_an_unsupported_unit_goes_to_the_fallback() {
    let mut project = Project::new();
    project.fallback = Some(std::fs::read(project.native("empty.o", "")).unwrap());
    let inputs = [("a.0.rcgu.o", FIRST), ("a.1.rcgu.o", SECOND), ("a.2.rcgu.o", UNSUPPORTED)];
    let inputs = inputs.map(|(name, text)| project.module(name, &format!("{COPY} {text}")));
    assert_eq!(project.run(Lto::Units, &inputs.each_ref()), 7);
    assert_eq!(project.left_to_fallback.lock().unwrap().len(), 1);
}
