//! Archives: rewriting them, and leaving the linker its choice of members.

use std::fs;

use bezoar_build::Lto;

use crate::project::{ALL_KINDS, Project};

const MAIN: &str = "declare i32 @exported() define i32 @main() { %value = call i32 @exported() ret i32 %value }";
const FIRST: &str = "declare i32 @second() define i32 @exported() { %value = call i32 @second() ret i32 %value }";
const SECOND: &str = "declare i32 @native() define i32 @second() { %value = call i32 @native() ret i32 %value }";

/// Adds `amount` to `@total` when the program starts.
fn constructor(amount: u32) -> String {
    format!(
        "@total = external global i32
        @llvm.global_ctors = appending global [1 x {{i32, ptr, ptr}}] [{{i32, ptr, ptr}} {{i32 1, ptr @start, ptr null}}]
        define internal void @start() {{ %old = atomicrmw add ptr @total, i32 {amount} monotonic ret void }}\n"
    )
}

#[test]
fn an_archive_is_replaced_and_not_written_through() {
    for lto in ALL_KINDS {
        let project = Project::new();
        project.file("lib.rmeta", "no object");
        project.module("first.o", FIRST);
        project.module("second.o", SECOND);
        project.native("native.o", "int native(void) { return 42; }");
        let archive = project.archive("lib.a", "lib.rmeta first.o second.o native.o");
        let before = fs::read(&archive).unwrap();
        fs::hard_link(&archive, project.path("link.a")).unwrap();
        project.with_compiler(lto, |compiler| compiler.compile_archive(&archive, &|name| name == b"exported")).unwrap();
        assert_eq!(fs::read(project.path("link.a")).unwrap(), before);
        let second = if lto == Lto::Fat { "" } else { "second.o\n" };
        assert_eq!(project.tool("ar t lib.a"), format!("lib.rmeta\nfirst.o\n{second}native.o\n"));
        let files = project.prepare(Lto::Off, &[&project.module("main.o", MAIN), &archive]).unwrap();
        assert_eq!(files[1], [archive]);
        assert_eq!(project.run_files("", &files.concat()), 42);
    }
}

#[test]
fn an_archive_without_bitcode_is_left_alone() {
    let project = Project::new();
    project.native("native.o", "int native;");
    let archive = project.archive("lib.a", "native.o");
    let before = fs::read(&archive).unwrap();
    project.with_compiler(Lto::Fat, |compiler| compiler.compile_archive(&archive, &|_| true)).unwrap();
    assert_eq!(fs::read(&archive).unwrap(), before);
}

#[test]
fn archives_may_be_thin_and_repeated() {
    let project = Project::new();
    project.module("first.o", FIRST);
    project.module("second.o", SECOND);
    project.native("native.o", "int native(void) { return 42; }");
    project.tool("mkdir folder && ar rcST folder/thin.a first.o native.o");
    let (thin, other) = (project.path("folder/thin.a"), project.archive("other.a", "second.o"));
    let main = project.module("main.o", MAIN);
    for lto in ALL_KINDS {
        assert_eq!(project.run(lto, &[&main, &thin, &other, &thin]), 42, "{lto:?}");
    }
}

#[test]
fn constructors_run_for_just_the_members_that_a_plain_link_takes() {
    let project = Project::new();
    let main = "@total = global i32 0
        declare void @inlined()
        declare void @native()
        define void @dead() { call void @native() ret void }
        define i32 @main() { call void @inlined() %total = load i32, ptr @total ret i32 %total }";
    let main = project.module("main.o", main);
    project.module("used.o", &(constructor(1) + "define void @inlined() { ret void }"));
    project.module("unused.o", &constructor(2));
    let native =
        "extern int total; void native(void) {} __attribute__((constructor)) static void f(void) { total += 4; }";
    project.native("native.o", native);
    let archive = project.archive("lib.a", "used.o unused.o native.o");
    for lto in ALL_KINDS {
        let files = project.prepare(lto, &[&main, &archive]).unwrap().concat();
        assert_eq!(project.run_files("", &files), 5, "{lto:?}");
        assert_eq!(project.run_files("-Wl,--whole-archive", &files), 7, "{lto:?}");
    }
}

#[test]
fn machine_code_that_comes_first_overrides_a_member() {
    let project = Project::new();
    project.module("default.o", "define i32 @exported() { ret i32 1 }");
    let (main, defaults) = (project.module("main.o", MAIN), project.archive("defaults.a", "default.o"));
    let object = project.native("own.o", "int exported(void) { return 2; }");
    project.tool("ar rc own.a own.o && cc -shared own.o -o own.so");
    for own in [object, project.path("own.a"), project.path("own.so")] {
        for lto in ALL_KINDS {
            assert_eq!(project.run(lto, &[&main, &own, &defaults]), 2, "{lto:?}");
        }
    }
}
