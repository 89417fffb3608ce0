; EXPECT: exit 187
source_filename = "inventory.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.item = type { ptr, i8, i32, [3 x i64] }

@visits = dso_local thread_local global i32 7, align 4, !dbg !0
@.str = private unnamed_addr constant [5 x i8] c"bolt\00", align 1, !dbg !24
@__const.main.bolt = private unnamed_addr constant { ptr, i8, [3 x i8], i32, [3 x i64] } { ptr @.str, i8 9, [3 x i8] zeroinitializer, i32 1, [3 x i64] [i64 10, i64 20, i64 30] }, align 8

; Function Attrs: noinline nounwind uwtable
define dso_local void @pause() #0 !dbg !38 {
  call void asm sideeffect "", "~{dirflag},~{fpsr},~{flags}"() #3, !dbg !41, !srcloc !42
  ret void, !dbg !43
}

; Function Attrs: noinline nounwind uwtable
define dso_local i64 @weigh(ptr noundef byval(%struct.item) align 8 %0, i32 noundef %1) #0 !dbg !44 {
  %3 = alloca i64, align 8
  %4 = alloca i32, align 4
  %5 = alloca i32, align 4
  %6 = alloca i64, align 8
  %7 = alloca i32, align 4
    #dbg_declare(ptr %0, !48, !DIExpression(), !49)
  store i32 %1, ptr %5, align 4
    #dbg_declare(ptr %5, !50, !DIExpression(), !51)
    #dbg_declare(ptr %6, !52, !DIExpression(), !53)
  store i64 0, ptr %6, align 8, !dbg !53
    #dbg_declare(ptr %7, !54, !DIExpression(), !56)
  store i32 0, ptr %7, align 4, !dbg !56
  br label %8, !dbg !57

8:                                                ; preds = %25, %2
  %9 = load i32, ptr %7, align 4, !dbg !58
  %10 = load i32, ptr %5, align 4, !dbg !60
  %11 = icmp slt i32 %9, %10, !dbg !61
  br i1 %11, label %12, label %28, !dbg !62

12:                                               ; preds = %8
  %13 = getelementptr inbounds nuw %struct.item, ptr %0, i32 0, i32 3, !dbg !63
  %14 = load i32, ptr %7, align 4, !dbg !64
  %15 = sext i32 %14 to i64, !dbg !65
  %16 = getelementptr inbounds [3 x i64], ptr %13, i64 0, i64 %15, !dbg !65
  %17 = load i64, ptr %16, align 8, !dbg !65
  %18 = load i32, ptr %5, align 4, !dbg !66
  store i64 %17, ptr %3, align 8
    #dbg_declare(ptr %3, !67, !DIExpression(), !71)
  store i32 %18, ptr %4, align 4
    #dbg_declare(ptr %4, !73, !DIExpression(), !74)
  call void @pause(), !dbg !75
  %19 = load i64, ptr %3, align 8, !dbg !76
  %20 = load i32, ptr %4, align 4, !dbg !77
  %21 = sext i32 %20 to i64, !dbg !77
  %22 = mul nsw i64 %19, %21, !dbg !78
  %23 = load i64, ptr %6, align 8, !dbg !79
  %24 = add nsw i64 %23, %22, !dbg !79
  store i64 %24, ptr %6, align 8, !dbg !79
  br label %25, !dbg !80

25:                                               ; preds = %12
  %26 = load i32, ptr %7, align 4, !dbg !81
  %27 = add nsw i32 %26, 1, !dbg !81
  store i32 %27, ptr %7, align 4, !dbg !81
  br label %8, !dbg !82, !llvm.loop !83

28:                                               ; preds = %8
  %29 = load i64, ptr %6, align 8, !dbg !86
  %30 = call align 4 ptr @llvm.threadlocal.address.p0(ptr align 4 @visits), !dbg !87
  %31 = load i32, ptr %30, align 4, !dbg !87
  %32 = sext i32 %31 to i64, !dbg !87
  %33 = add nsw i64 %29, %32, !dbg !88
  ret i64 %33, !dbg !89
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare nonnull ptr @llvm.threadlocal.address.p0(ptr nonnull) #1

; Function Attrs: noinline nounwind uwtable
define dso_local i32 @main(i32 noundef %0, ptr noundef %1) #0 !dbg !90 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca %struct.item, align 8
  store i32 0, ptr %3, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !95, !DIExpression(), !96)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !97, !DIExpression(), !98)
    #dbg_declare(ptr %6, !99, !DIExpression(), !100)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %6, ptr align 8 @__const.main.bolt, i64 40, i1 false), !dbg !100
  %7 = load i32, ptr %4, align 4, !dbg !101
  %8 = add nsw i32 %7, 2, !dbg !102
  %9 = call i64 @weigh(ptr noundef byval(%struct.item) align 8 %6, i32 noundef %8), !dbg !103
  %10 = trunc i64 %9 to i32, !dbg !103
  ret i32 %10, !dbg !104
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #2

attributes #0 = { noinline nounwind uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!30, !31, !32, !33, !34, !35, !36}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "visits", scope: !2, file: !3, line: 3, type: !29, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "clang", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, globals: !23, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "inventory.c", directory: ".", checksumkind: CSK_MD5, checksum: "f4fb10315f4989b0cda3e91174d0bbff")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, scope: !6, file: !3, line: 2, baseType: !13, size: 32, elements: !20)
!6 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "item", file: !3, line: 2, size: 320, elements: !7)
!7 = !{!8, !12, !14, !15}
!8 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !6, file: !3, line: 2, baseType: !9, size: 64)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !10, size: 64)
!10 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !11)
!11 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!12 = !DIDerivedType(tag: DW_TAG_member, name: "count", scope: !6, file: !3, line: 2, baseType: !13, size: 4, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!13 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!14 = !DIDerivedType(tag: DW_TAG_member, name: "state", scope: !6, file: !3, line: 2, baseType: !5, size: 32, offset: 96)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "sizes", scope: !6, file: !3, line: 2, baseType: !16, size: 192, offset: 128)
!16 = !DICompositeType(tag: DW_TAG_array_type, baseType: !17, size: 192, elements: !18)
!17 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!18 = !{!19}
!19 = !DISubrange(count: 3)
!20 = !{!21, !22}
!21 = !DIEnumerator(name: "NEW", value: 0)
!22 = !DIEnumerator(name: "USED", value: 1)
!23 = !{!0, !24}
!24 = !DIGlobalVariableExpression(var: !25, expr: !DIExpression())
!25 = distinct !DIGlobalVariable(scope: null, file: !3, line: 20, type: !26, isLocal: true, isDefinition: true)
!26 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 40, elements: !27)
!27 = !{!28}
!28 = !DISubrange(count: 5)
!29 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!30 = !{i32 7, !"Dwarf Version", i32 5}
!31 = !{i32 2, !"Debug Info Version", i32 3}
!32 = !{i32 1, !"wchar_size", i32 4}
!33 = !{i32 8, !"PIC Level", i32 2}
!34 = !{i32 7, !"PIE Level", i32 2}
!35 = !{i32 7, !"uwtable", i32 2}
!36 = !{i32 7, !"frame-pointer", i32 2}
!38 = distinct !DISubprogram(name: "pause", scope: !3, file: !3, line: 5, type: !39, scopeLine: 5, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2)
!39 = !DISubroutineType(types: !40)
!40 = !{null}
!41 = !DILocation(line: 5, column: 46, scope: !38)
!42 = !{i64 299}
!43 = !DILocation(line: 5, column: 68, scope: !38)
!44 = distinct !DISubprogram(name: "weigh", scope: !3, file: !3, line: 12, type: !45, scopeLine: 12, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !47)
!45 = !DISubroutineType(types: !46)
!46 = !{!17, !6, !29}
!47 = !{}
!48 = !DILocalVariable(name: "item", arg: 1, scope: !44, file: !3, line: 12, type: !6)
!49 = !DILocation(line: 12, column: 50, scope: !44)
!50 = !DILocalVariable(name: "factor", arg: 2, scope: !44, file: !3, line: 12, type: !29)
!51 = !DILocation(line: 12, column: 60, scope: !44)
!52 = !DILocalVariable(name: "total", scope: !44, file: !3, line: 13, type: !17)
!53 = !DILocation(line: 13, column: 8, scope: !44)
!54 = !DILocalVariable(name: "index", scope: !55, file: !3, line: 14, type: !29)
!55 = distinct !DILexicalBlock(scope: !44, file: !3, line: 14, column: 3)
!56 = !DILocation(line: 14, column: 12, scope: !55)
!57 = !DILocation(line: 14, column: 8, scope: !55)
!58 = !DILocation(line: 14, column: 23, scope: !59)
!59 = distinct !DILexicalBlock(scope: !55, file: !3, line: 14, column: 3)
!60 = !DILocation(line: 14, column: 31, scope: !59)
!61 = !DILocation(line: 14, column: 29, scope: !59)
!62 = !DILocation(line: 14, column: 3, scope: !55)
!63 = !DILocation(line: 15, column: 26, scope: !59)
!64 = !DILocation(line: 15, column: 32, scope: !59)
!65 = !DILocation(line: 15, column: 21, scope: !59)
!66 = !DILocation(line: 15, column: 40, scope: !59)
!67 = !DILocalVariable(name: "size", arg: 1, scope: !68, file: !3, line: 7, type: !17)
!68 = distinct !DISubprogram(name: "scaled", scope: !3, file: !3, line: 7, type: !69, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !2, retainedNodes: !47)
!69 = !DISubroutineType(types: !70)
!70 = !{!17, !17, !29}
!71 = !DILocation(line: 7, column: 63, scope: !68, inlinedAt: !72)
!72 = distinct !DILocation(line: 15, column: 14, scope: !59)
!73 = !DILocalVariable(name: "factor", arg: 2, scope: !68, file: !3, line: 7, type: !29)
!74 = !DILocation(line: 7, column: 73, scope: !68, inlinedAt: !72)
!75 = !DILocation(line: 8, column: 3, scope: !68, inlinedAt: !72)
!76 = !DILocation(line: 9, column: 10, scope: !68, inlinedAt: !72)
!77 = !DILocation(line: 9, column: 17, scope: !68, inlinedAt: !72)
!78 = !DILocation(line: 9, column: 15, scope: !68, inlinedAt: !72)
!79 = !DILocation(line: 15, column: 11, scope: !59)
!80 = !DILocation(line: 15, column: 5, scope: !59)
!81 = !DILocation(line: 14, column: 44, scope: !59)
!82 = !DILocation(line: 14, column: 3, scope: !59)
!83 = distinct !{!83, !62, !84, !85}
!84 = !DILocation(line: 15, column: 46, scope: !55)
!85 = !{!"llvm.loop.mustprogress"}
!86 = !DILocation(line: 16, column: 10, scope: !44)
!87 = !DILocation(line: 16, column: 18, scope: !44)
!88 = !DILocation(line: 16, column: 16, scope: !44)
!89 = !DILocation(line: 16, column: 3, scope: !44)
!90 = distinct !DISubprogram(name: "main", scope: !3, file: !3, line: 19, type: !91, scopeLine: 19, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !47)
!91 = !DISubroutineType(types: !92)
!92 = !{!29, !29, !93}
!93 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !94, size: 64)
!94 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
!95 = !DILocalVariable(name: "count", arg: 1, scope: !90, file: !3, line: 19, type: !29)
!96 = !DILocation(line: 19, column: 14, scope: !90)
!97 = !DILocalVariable(name: "words", arg: 2, scope: !90, file: !3, line: 19, type: !93)
!98 = !DILocation(line: 19, column: 28, scope: !90)
!99 = !DILocalVariable(name: "bolt", scope: !90, file: !3, line: 20, type: !6)
!100 = !DILocation(line: 20, column: 15, scope: !90)
!101 = !DILocation(line: 21, column: 22, scope: !90)
!102 = !DILocation(line: 21, column: 28, scope: !90)
!103 = !DILocation(line: 21, column: 10, scope: !90)
!104 = !DILocation(line: 21, column: 3, scope: !90)
