//! Importing across modules.

use std::fs;

use bezoar_build::Lto;
use bezoar_driver::Level;

use crate::project::Project;

const MAIN: &str = "declare i32 @outer(i32) define i32 @main() { %value = call i32 @outer(i32 3) ret i32 %value }";

const OUTER: &str = "@ten = private unnamed_addr constant i32 10
    declare i32 @inner(i32)
    define internal i32 @helper(i32 %x) { %ten = load i32, ptr @ten %sum = add i32 %x, %ten ret i32 %sum }
    define i32 @outer(i32 %x) { %a = call i32 @helper(i32 %x) %b = call i32 @inner(i32 %a) ret i32 %b }";

fn inner(factor: u32) -> String {
    format!(
        "$scale = comdat any
        define linkonce_odr i32 @scale(i32 %x) comdat {{ %product = mul i32 %x, {factor} ret i32 %product }}
        define i32 @inner(i32 %x) {{ %value = call i32 @scale(i32 %x) ret i32 %value }}"
    )
}

#[test]
fn small_functions_are_imported_with_all_that_they_need() {
    let mut project = Project::new();
    let inputs = [("main.o", MAIN), ("outer.o", OUTER), ("inner.o", &inner(2))].map(|(a, b)| project.module(a, b));
    for (level, lto, symbols) in [
        (Level::O2, Lto::Thin, &["T main"][..]),
        (Level::O2, Lto::Local, &["T main"]),
        (Level::O2, Lto::Off, &["T main", "U outer"]),
        (Level::O0, Lto::Local, &["T main", "U outer"]),
    ] {
        project.options.level = level;
        let files = project.prepare(lto, &inputs.each_ref()).unwrap().concat();
        assert_eq!(project.symbols(&files[0]), symbols);
        assert_eq!(project.run_files("", &files), 26);
    }
}

#[test]
fn only_thin_looks_into_archives() {
    let project = Project::new();
    project.module("outer.o", OUTER);
    project.module("inner.o", &inner(2));
    let inputs = [project.module("main.o", MAIN), project.archive("lib.a", "outer.o inner.o")];
    for (lto, symbols) in [(Lto::Thin, &["T main"][..]), (Lto::Local, &["T main", "U outer"])] {
        let files = project.prepare(lto, &inputs.each_ref()).unwrap().concat();
        assert_eq!(project.symbols(&files[0]), symbols);
        assert_eq!(project.run_files("", &files), 26);
    }
}

#[test]
fn state_and_addresses_stay_one() {
    let project = Project::new();
    let library = r#"@count = internal global i32 0
        @text = private unnamed_addr constant [2 x i8] c"ab"
        @expected = global [3 x ptr] [ptr @text, ptr @step, ptr @count]
        define internal void @step() { %old = atomicrmw add ptr @count, i32 1 monotonic ret void }
        define linkonce_odr i32 @read() noinline { %count = load i32, ptr @count ret i32 %count }
        define ptr @get_text() { ret ptr @text }
        define ptr @get_step() { call void @step() ret ptr @step }
        define i32 @next() { call void @step() %count = call i32 @read() ret i32 %count }"#;
    let user = "@count = internal global i32 100
        declare ptr @get_text() declare ptr @get_step() declare i32 @next() declare i32 @check(ptr, ptr, i32, ptr)
        define i32 @main() {
          %text = call ptr @get_text()
          %step = call ptr @get_step()
          %count = call i32 @next()
          %status = call i32 @check(ptr %text, ptr %step, i32 %count, ptr @count)
          ret i32 %status
        }";
    let check = "extern void *expected[3];
        int check(void *text, void *step, int count, int *own) {
            return text == expected[0] && step == expected[1] && count == 2 && *(int *)expected[2] == 2 ? *own : 0;
        }";
    let inputs = [project.module("main.o", user), project.module("lib.o", library), project.native("check.o", check)];
    let files = project.prepare(Lto::Thin, &inputs.each_ref()).unwrap().concat();
    assert!(!project.symbols(&files[0]).iter().any(|symbol| symbol.contains("get_") || symbol.contains("next")));
    assert_eq!(project.run_files("", &files), 100);
}

#[test]
fn a_definition_that_the_linker_may_replace_is_not_imported() {
    let project = Project::new();
    let weak = project.module("weak.o", "define weak i32 @outer(i32 %x) { ret i32 1 }");
    let strong = project.native("strong.o", "int outer(int x) { return 2; }");
    for lto in [Lto::Thin, Lto::Fat] {
        assert_eq!(project.run(lto, &[&project.module("main.o", MAIN), &weak, &strong]), 2);
    }
}

#[test]
fn an_edit_reaches_only_the_modules_that_import_from_it() {
    let project = Project::new();
    let build = |factor, status| {
        let bystander = "declare i32 @big() define i32 @bystander() { %value = call i32 @big() ret i32 %value }";
        let inner = inner(factor) + "define i32 @big() noinline { ret i32 0 }";
        let modules = [("main.o", MAIN), ("outer.o", OUTER), ("inner.o", &inner), ("bystander.o", bystander)];
        let inputs = modules.map(|(name, text)| project.module(name, text));
        assert_eq!(project.run(Lto::Local, &inputs.each_ref()), status);
        project.entries().into_iter().filter(|entry| fs::read(entry).unwrap().starts_with(b"\x7fELF")).count()
    };
    assert_eq!([build(2, 26), build(2, 26), build(3, 39)], [4, 4, 7]);
}
