; EXPECT: exit 12
; The shapes of debug information that rustc writes: an enum with a signed tag, a method that is declared in its type,
; and an `alwaysinline` function that saves its argument with a store that has no location.
source_filename = "shapes"
target triple = "x86_64-unknown-linux-gnu"

define internal i32 @_ZN6shapes6triple17h0000000000000000E(i32 %n) alwaysinline !dbg !30 {
  %saved = alloca [4 x i8], align 4
  store i32 %n, ptr %saved
    #dbg_declare(ptr %saved, !31, !DIExpression(), !32)
  %product = mul i32 %n, 3, !dbg !32
  ret i32 %product, !dbg !32
}

define internal i32 @_ZN6shapes5Shape4area17h0000000000000000E(ptr %self) !dbg !40 {
    #dbg_declare(ptr %self, !42, !DIExpression(), !43)
  %field = getelementptr i8, ptr %self, i64 4, !dbg !43
  %side = load i32, ptr %field, !dbg !43
  br label %call, !dbg !43

call:
  %area = call i32 @_ZN6shapes6triple17h0000000000000000E(i32 %side), !dbg !44
  ret i32 %area, !dbg !44
}

define i32 @main() !dbg !50 {
  %shape = alloca [8 x i8], align 4
  store i8 -3, ptr %shape, !dbg !51
  %field = getelementptr i8, ptr %shape, i64 4, !dbg !51
  store i32 4, ptr %field, !dbg !51
  %area = call i32 @_ZN6shapes5Shape4area17h0000000000000000E(ptr %shape), !dbg !51
  ret i32 %area, !dbg !51
}

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!2}

!0 = !{i32 7, !"Dwarf Version", i32 5}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !3, producer: "rustc", emissionKind: FullDebug)
!3 = !DIFile(filename: "shapes.rs", directory: "/project")
!4 = !DINamespace(name: "shapes", scope: null)
!5 = !DIBasicType(name: "u32", size: 32, encoding: DW_ATE_unsigned)
!6 = !DIBasicType(name: "i8", size: 8, encoding: DW_ATE_signed)
!7 = !DISubroutineType(types: !{!5})

!10 = !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", scope: !4, size: 64, align: 32, elements: !{!11})
!11 = distinct !DICompositeType(tag: DW_TAG_variant_part, scope: !10, size: 64, elements: !{!13, !14}, discriminator: !12)
!12 = !DIDerivedType(tag: DW_TAG_member, scope: !10, baseType: !6, size: 8, flags: DIFlagArtificial)
!13 = !DIDerivedType(tag: DW_TAG_member, name: "Dot", scope: !11, baseType: !15, size: 64, extraData: i8 0)
!14 = !DIDerivedType(tag: DW_TAG_member, name: "Triangle", scope: !11, baseType: !16, size: 64, extraData: i8 -3)
!15 = !DICompositeType(tag: DW_TAG_structure_type, name: "Dot", scope: !10, size: 64, elements: !{})
!16 = !DICompositeType(tag: DW_TAG_structure_type, name: "Triangle", scope: !10, size: 64, elements: !{!17})
!17 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !16, baseType: !5, size: 32, offset: 32)

!30 = distinct !DISubprogram(name: "triple", linkageName: "_ZN6shapes6triple17h0000000000000000E", scope: !4, file: !3, line: 1, type: !7, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !{!31})
!31 = !DILocalVariable(name: "n", arg: 1, scope: !30, file: !3, line: 1, type: !5)
!32 = !DILocation(line: 2, column: 5, scope: !30)

!40 = distinct !DISubprogram(name: "area", linkageName: "_ZN6shapes5Shape4area17h0000000000000000E", scope: !10, file: !3, line: 300, type: !7, spFlags: DISPFlagDefinition, unit: !2, declaration: !41)
!41 = !DISubprogram(name: "area", linkageName: "_ZN6shapes5Shape4area17h0000000000000000E", scope: !10, file: !3, line: 300, type: !7, spFlags: 0)
!42 = !DILocalVariable(name: "self", arg: 1, scope: !40, file: !3, line: 300, type: !10)
!43 = !DILocation(line: 301, column: 9, scope: !40)
!44 = !DILocation(line: 302, column: 200, scope: !40)

!50 = distinct !DISubprogram(name: "main", file: !3, line: 10, type: !7, spFlags: DISPFlagDefinition, unit: !2)
!51 = !DILocation(line: 11, column: 5, scope: !50)
