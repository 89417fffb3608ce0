//! How a run fails: the kinds of its errors, and what becomes of a panic.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use bezoar_interp::{Ending, Observer, Options, ProgramPoint, Watched, run};
use bezoar_ir::{ErrorKind, Module, Stage};

fn read(text: &str) -> Module {
    bezoar_text::read(text.as_bytes(), &Default::default()).unwrap()
}

/// Runs `main`, which must come to a volatile access in `@faulty`, where the observer panics.
fn assert_panic_is_reported(text: &str) {
    struct Panicking;
    impl Observer for Panicking {
        fn executed(&self, _: ProgramPoint, _: Option<&str>) {
            panic!("a bug");
        }
    }
    let module = read(&format!(
        "{text}
        @cell = global [2 x i8] zeroinitializer
        define i32 @faulty() {{
          store volatile i8 0, ptr @cell
          ret i32 0
        }}"
    ));
    let options = Options { watch: Some((Watched::VolatileAccesses, &Panicking)), ..Options::default() };
    let error = Stage::on_module("run").guard(|| run(&module, &options)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Internal);
    assert!(error.message.ends_with("a bug, while running @faulty"), "{error}");

    // The next run is none the worse for it.
    assert!(matches!(run(&module, &Options::default()).ending, Ending::Exited(9)));
}

#[test]
fn a_panic_names_the_running_function() {
    assert_panic_is_reported(
        "define i32 @main() {
          call i32 @faulty()
          ret i32 9
        }",
    );
}

#[test]
fn a_panic_gets_out_of_nested_callbacks() {
    assert_panic_is_reported(
        "declare void @qsort(ptr, i64, i64, ptr)
        define i32 @compare() {
          call void @qsort(ptr @cell, i64 2, i64 1, ptr @faulty)
          ret i32 0
        }
        define i32 @main() {
          call void @qsort(ptr @cell, i64 2, i64 1, ptr @compare)
          ret i32 9
        }",
    );
}

#[test]
fn an_error_says_whose_fault_it_is() {
    let kind_of = |text: &str, options: Options<'_>| {
        let module = read(text);
        match run(&module, &options).ending {
            Ending::CannotRun(report) | Ending::Undefined(_, report) => report.to_error(&module, "").kind,
            other => panic!("{text}: {other:?}"),
        }
    };
    let calling = |name: &str| format!("declare void @{name}() define void @main() {{ call void @{name}() ret void }}");
    assert_eq!(kind_of("", Options::default()), ErrorKind::BadInput);
    assert_eq!(kind_of("define void @main() { unreachable }", Options::default()), ErrorKind::BadInput);
    assert_eq!(kind_of(&calling("defined_nowhere"), Options::default()), ErrorKind::BadInput);
    assert_eq!(kind_of(&calling("vfork"), Options::default()), ErrorKind::Unsupported);
    let libraries = vec![c"/no/such/library.so".to_owned()];
    assert_eq!(kind_of("", Options { libraries, ..Options::default() }), ErrorKind::Io);
}
