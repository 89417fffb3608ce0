//! What a module does leaves its host in one piece.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bezoar::{Level, Module, Outcome, Type};

#[test]
fn a_trap_or_abort_ends_only_the_run() {
    for (callee, signal) in [("llvm.trap", 4), ("abort", 6)] {
        let text = format!("declare void @{callee}()  define i32 @main() {{ call void @{callee}()  unreachable }}");
        // SAFETY: the interpreter carries out both functions itself.
        let outcome = unsafe { Module::parse("end.ll", text).unwrap().run("main", &[]) }.unwrap();
        assert!(matches!(outcome, Outcome::Killed(it) if it == signal), "{outcome:?}");
    }
}

#[test]
fn a_run_lowers_a_copy_of_the_module() {
    let generator = include_str!("../../../../tests/coroutines/generator-becomes-a-loop.ll");
    let roots = r#"define i32 @sum_of_squares(i32 %limit) gc "shadow-stack" {
          %root = alloca ptr
          call void @llvm.gcroot(ptr %root, ptr null)
          %first = load i32, ptr %root
          %sum = add i32 %first, 30
          ret i32 %sum
        }"#;
    for text in [generator, roots] {
        let module = Module::parse("squares.ll", text).unwrap();
        let before = module.to_string();
        // SAFETY: the modules call only `malloc` and `free`.
        let outcome = unsafe { module.run("sum_of_squares", &["4"]) }.unwrap();
        assert!(matches!(&outcome, Outcome::Returned(value) if value.ends_with("30")), "{outcome:?}");
        assert_eq!(module.to_string(), before);
    }
}

#[test]
fn exit_handlers_run_before_their_code_goes() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count() {
        CALLS.fetch_add(1, Relaxed);
    }
    let text = "declare i32 @atexit(ptr)  declare void @count()
        define internal void @handler() { call void @count()  ret void }
        define void @register() { call i32 @atexit(ptr @handler)  ret void }";
    // SAFETY: the functions have the types that the module states.
    unsafe {
        let code = Module::parse("exit.ll", text).unwrap().jit(Level::O0, &[("count", count as _)]).unwrap();
        code.function::<extern "C" fn()>("register").unwrap()();
        assert_eq!(CALLS.load(Relaxed), 0);
    }
    assert_eq!(CALLS.load(Relaxed), 1);
}

#[test]
fn a_truth_value_travels_as_in_c() {
    let mut module = Module::new("truth").unwrap();
    let [outer, inner] = ["outer", "inner"].map(|name| module.declare(name, Some(Type::I1), &[Type::I1]).unwrap());
    let built = module.define(outer, |builder| {
        let argument = builder.parameter(0);
        let result = builder.call(inner, &[argument]);
        builder.ret(result);
    });
    built.unwrap();
    assert!(module.to_string().contains("call zeroext i1 @inner(i1 zeroext %0)"), "{module}");
}

#[test]
fn variables_in_memory_are_aligned_as_they_ask() {
    let text =
        "@small = common global i8 0  @common = common global i8 0, align 512  @huge = global i8 1, align 1048576
        define ptr @addresses(i1 zeroext %huge) { %it = select i1 %huge, ptr @huge, ptr @common  ret ptr %it }";
    // SAFETY: the function has the type that the module states.
    unsafe {
        let code = Module::parse("aligned.ll", text).unwrap().jit(Level::O0, &[]).unwrap();
        let address = code.function::<extern "C" fn(bool) -> usize>("addresses").unwrap();
        assert_eq!([address(false) % 512, address(true) % (1 << 20)], [0, 0]);
    }
}
