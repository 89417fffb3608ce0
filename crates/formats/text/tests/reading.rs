//! Text as people have it, older spellings, and what is refused where.

use bezoar_ir::limits::MAX_NESTING;
use bezoar_text::{ReadOptions, read, to_string};

fn printed(source: &str) -> String {
    to_string(&read(source.as_bytes(), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}: {source}")))
}

#[track_caller]
fn assert_same(written: &str, clean: &str) {
    assert_eq!(printed(written), printed(clean));
}

/// `^` stands before the byte that the error must point at.
#[track_caller]
fn assert_refused(marked: &str, cause: &str) {
    let source = marked.replace('^', "");
    let error = read(source.as_bytes(), &ReadOptions::default()).err().expect("the text is refused");
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(error.position.offset().map(|offset| offset as usize), marked.find('^'), "{error}");
}

fn in_function(statements: &str) -> String {
    format!("define void @f(ptr %p, i32 %x) {{\n{statements}\nret void\n}}\n")
}

const CLEAN: &str = "\
%pair = type { i32, ptr }
@g = global %pair { i32 1, ptr @f }, !note !0
define i32 @f(i32 %x) #0 {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %done, label %entry.more, !note !1
entry.more:
  %y = call i32 @f(i32 0)
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %y, %entry.more ]
  ret i32 %r
}
attributes #0 = { nounwind }
!0 = !{i32 1, !1}
!1 = distinct !{}
";

#[test]
fn layout_means_nothing() {
    assert_same(&CLEAN.replace('\n', "\r\n"), CLEAN);
    assert_same(&CLEAN.replace('\n', " ; a } comment\r"), CLEAN);
    assert_same(&format!("\u{feff}{CLEAN}"), CLEAN);
    assert_same(&CLEAN.replace(' ', "\t"), CLEAN);
    assert_same(&CLEAN.replace('\n', " "), CLEAN);
    assert_same(&CLEAN.replace(' ', "\n"), CLEAN);
    assert_same(&CLEAN.replace(", ", ",/*\n}*/"), CLEAN);
    assert_same(CLEAN.trim_end(), CLEAN);
}

#[test]
fn typed_pointers_become_opaque() {
    assert_same("declare i8* @f(i32**, void (i8)* , i8 addrspace(1)*)", "declare ptr @f(ptr, ptr, ptr addrspace(1))");
    assert_same(
        "define i8 @f([2 x i8]* %p) { %q = getelementptr [2 x i8]* %p, i32 0, i32 1  %v = load i8* %q  ret i8 %v }",
        "define i8 @f(ptr %p) { %q = getelementptr [2 x i8], ptr %p, i32 0, i32 1  %v = load i8, ptr %q  ret i8 %v }",
    );
}

#[test]
fn removed_expressions_fold_or_become_instructions() {
    assert_same("@g = global i64 zext (i8 udiv (i8 200, i8 3) to i64)", "@g = global i64 66");
    assert_same(
        "define i64 @f() { ret i64 lshr (i64 ptrtoint (ptr @f to i64), i64 3) }",
        "define i64 @f() { %1 = lshr i64 ptrtoint (ptr @f to i64), 3  ret i64 %1 }",
    );
    assert_refused("^@g = global i64 lshr (i64 ptrtoint (ptr @g to i64), i64 3)", "no longer a constant expression");
}

#[test]
fn older_attributes_and_intrinsics_are_upgraded() {
    assert_same(
        "declare void @f(ptr nocapture) argmemonly readonly",
        "declare void @f(ptr captures(none)) memory(argmem: read)",
    );
    assert_same(
        &(in_function("call void @llvm.memset.p0i8.i32(i8* %p, i8 0, i32 %x, i32 8, i1 false)")
            + "declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i32, i1)"),
        &in_function("call void @llvm.memset.p0.i32(ptr align 8 %p, i8 0, i32 %x, i1 false)"),
    );
    assert_same(
        &(in_function("%s = alloca i8\ncall void @llvm.lifetime.start.p0(i64 1, ptr %s)")
            + "declare void @llvm.lifetime.start.p0(i64, ptr)"),
        &(in_function("%s = alloca i8\ncall void @llvm.lifetime.start.p0(ptr %s)")
            + "declare void @llvm.lifetime.start.i64(i64) declare void @llvm.lifetime.start.p0(ptr)"),
    );
}

#[test]
fn equal_metadata_becomes_one() {
    assert_same("!n = !{!7, !3}\n!7 = !{!1}\n!3 = !{!2}\n!1 = !{}\n!2 = !{}", "!n = !{!0, !0}\n!0 = !{!{}}");
}

#[test]
fn a_stated_layout_stays() {
    let source = "target datalayout = \"e-i64:64\"\ntarget triple = \"x86_64-unknown-linux-gnu\"\n";
    assert!(printed(source).contains(source));
}

#[test]
fn errors_point_at_their_cause() {
    assert_refused(&in_function("%y = add i32 %x, ^%z"), "`%z` is not defined");
    assert_refused(&in_function("%y = add i64 ^%x, 1"), "has type i32");
    assert_refused(&in_function("%y = add i32 %x, 1\n^%y = add i32 %x, 2"), "defined twice");
    assert_refused(&in_function("^%0 = add i32 %x, 1"), "next free number is 1");
    assert_refused(&in_function("%y = add i32 %x, 1\n^next:"), "no terminator");
    assert_refused(&in_function("store i32 %x, ptr ^@missing"), "`@missing`");
    assert_refused("!n = !{^!4}", "`!4` is not defined");
    assert_refused("@s = global [1 x i8] c^\"a", "no closing quote");
}

#[test]
fn nesting_is_limited_and_chains_are_not() {
    let nested = |start: &str, open: &str, core: &str, close: &str, depth: usize| {
        [start, &open.repeat(depth), core, &close.repeat(depth)].concat()
    };
    for (start, open, core, close) in [
        ("@g = external global ", "[1 x ", "i8", "]"),
        ("@g = global ptr ", "getelementptr (i8, ptr ", "@g", ", i64 1)"),
        ("!n = !{!0}\n!0 = ", "!{", "", "}"),
    ] {
        assert!(!printed(&nested(start, open, core, close, MAX_NESTING / 8)).is_empty());
        let refused = read(nested(start, open, core, close, 100_000).as_bytes(), &ReadOptions::default());
        assert!(refused.err().is_some_and(|error| error.message.contains("nested deeper")));
    }
    let chain: String = (0..50_000).map(|number| format!("!{number} = !{{!{}}}\n", number + 1)).collect();
    assert!(printed(&format!("!n = !{{!0}}\n{chain}!50000 = !{{}}")).contains(&chain));
}
