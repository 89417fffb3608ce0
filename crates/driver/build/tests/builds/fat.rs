//! Merging all modules.

use bezoar_build::Lto;

use crate::project::{Project, UNSUPPORTED};

const MAIN: &str = "declare i32 @value() define i32 @main() { %value = call i32 @value() ret i32 %value }";

#[test]
fn only_what_the_rest_of_the_link_needs_stays_visible() {
    let project = Project::new();
    let library = r#"$pair = comdat any
        @llvm.used = appending global [1 x ptr] [ptr @marked], section "llvm.metadata"
        @marked = global i8 0
        @in_section = global i8 0, section "set"
        @dead = global ptr @_ZN5outer3odd17h0123456789abcdefE
        @exported_half = weak_odr global i8 0, comdat($pair)
        @other_half = weak_odr global i8 0, comdat($pair)
        define linkonce_odr void @exported_inline() { ret void }
        define linkonce_odr i32 @for_native() { ret i32 20 }
        define void @for_assembly() { ret void }
        define double @floor(double %x) { ret double %x }
        define i32 @literal() { ret i32 1 }
        declare i32 @native()
        define i32 @value() {
          call void asm sideeffect "/* for_assembly */", ""()
          %value = call i32 @native()
          ret i32 %value
        }
        "#;
    let literal = r#"declare i32 @"\01literal"()
        define i32 @exported() { %value = call i32 @"\01literal"() ret i32 %value }"#;
    let native = "int for_native(void), exported(void); int native(void) { return for_native() + exported(); }";
    let inputs = [
        project.module("main.o", MAIN),
        project.module("library.o", &[library, UNSUPPORTED].concat()),
        project.module("literal.o", literal),
        project.native("native.o", native),
    ];
    let files = project.prepare(Lto::Fat, &inputs.each_ref()).unwrap();
    assert_eq!(files[1..], [vec![], vec![], vec![inputs[3].clone()]]);
    let mut names: Vec<_> = project.symbols(&files[0][0]).into_iter().map(|it| it[2..].to_owned()).collect();
    names.sort();
    let expected =
        "exported exported_half floor for_assembly for_native in_section literal main marked native other_half";
    assert_eq!(names.join(" "), expected);
    assert_eq!(project.run_files("", &files.concat()), 21);
}

#[test]
fn embedded_bitcode_is_merged_if_it_can_stand_for_its_object() {
    let project = Project::new();
    let main = project.module("main.o", MAIN);
    let (plain, runtime) = ("define i32 @value() { ret i32 1 }", r#"define i32 @value() "no-builtins" { ret i32 1 }"#);
    let unsupported = r#"define spir_func i32 @odd() noinline { ret i32 1 }
        @exported = global ptr @odd
        define i32 @value() { %value = call spir_func i32 @odd() ret i32 %value }"#;
    // The bitcode gives 1, and the machine code 2.
    for (name, section, text, more, status) in [
        ("std.rcgu.o", ".llvmbc", plain, "", 1),
        ("fat.o", ".llvm.lto", plain, "", 1),
        ("compiler_builtins.rcgu.o", ".llvmbc", plain, "", 2),
        ("runtime.rcgu.o", ".llvmbc", runtime, "", 2),
        ("partial.o", ".llvmbc", plain, "int more;", 2),
        ("unsupported.o", ".llvmbc", unsupported, "", 2),
    ] {
        project.native(name, &format!("int value(void) {{ return 2; }} {more}"));
        project.module("inner.bc", text);
        project.tool(&format!("objcopy --add-section {section}=inner.bc {name}"));
        assert_eq!(project.run(Lto::Fat, &[&main, &project.archive("lib.a", name)]), status, "{name}");
    }
}

#[test]
fn local_names_capture_nothing() {
    let project = Project::new();
    let tied = r#"@llvm.compiler.used = appending global [1 x ptr] [ptr @number], section "llvm.metadata"
        @number = internal global i32 4
        define i32 @tied() { %value = call i32 asm "movl number(%rip), $0", "=r"() ret i32 %value }"#;
    let local = "@number = internal global i32 50
        define internal double @fmod(double %x, double %y) noinline { ret double 0.0 }
        @exported = global [2 x ptr] [ptr @fmod, ptr @number]";
    let value = "@exported_input = global double 7.0
        declare i32 @tied()
        define i32 @value() {
          %input = load double, ptr @exported_input
          %rest = frem double %input, 5.0
          %two = fptosi double %rest to i32
          %four = call i32 @tied()
          %sum = add i32 %two, %four
          ret i32 %sum
        }";
    let modules = [("main.o", MAIN), ("local.o", local), ("tied.o", tied), ("value.o", value)];
    let inputs = modules.map(|(name, text)| project.module(name, text));
    let files = project.prepare(Lto::Fat, &inputs.each_ref()).unwrap().concat();
    assert_eq!(project.run_files("-Wl,--no-as-needed -lm", &files), 6);
}

#[test]
fn debug_information_is_kept_only_if_it_is_wanted() {
    let mut project = Project::new();
    let value = r#"define i32 @value() !dbg !3 { store volatile i32 0, ptr @exported, !dbg !4 ret i32 8, !dbg !4 }
        @exported = global i32 0
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "value.c", directory: "/")
        !3 = distinct !DISubprogram(name: "value", file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
        !4 = !DILocation(line: 2, scope: !3)"#;
    let value = project.module("value.o", &value.replace("@value()", "@value() noinline"));
    for is_wanted in [true, false] {
        project.options.debug_information = is_wanted;
        assert_eq!(project.run(Lto::Fat, &[&project.module("main.o", MAIN), &value]), 8);
        assert_eq!(project.tool("readelf --debug-dump=info program").contains("value.c"), is_wanted);
    }
}
