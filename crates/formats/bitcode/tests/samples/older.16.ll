; ModuleID = 'older.16.bc'
source_filename = "older.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.account = type { i64, i8, [8 x i8] }

@reltable.post = internal unnamed_addr constant [2 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @.str to i64), i64 ptrtoint (ptr @reltable.post to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr @.str.1 to i64), i64 ptrtoint (ptr @reltable.post to i64)) to i32)], align 4
@.str = private unnamed_addr constant [6 x i8] c"debit\00", align 1, !dbg !0
@.str.1 = private unnamed_addr constant [7 x i8] c"credit\00", align 1, !dbg !7

; Function Attrs: nounwind uwtable
define dso_local i64 @post(ptr noundef captures(none) %0, i32 noundef %1, i64 noundef %2) local_unnamed_addr #0 !dbg !37 {
  %4 = alloca %struct.account, align 8
    #dbg_value(ptr %0, !51, !DIExpression(), !57)
    #dbg_value(i32 %1, !52, !DIExpression(), !57)
    #dbg_value(i64 %2, !53, !DIExpression(), !57)
  call void @llvm.lifetime.start.p0(ptr %4), !dbg !58
    #dbg_declare(ptr %4, !54, !DIExpression(), !59)
  call void @llvm.memcpy.p0.p0.i64(ptr noundef nonnull align 8 dereferenceable(24) %4, ptr noundef nonnull align 8 dereferenceable(24) %0, i64 24, i1 false), !dbg !60, !tbaa.struct !61
    #dbg_value(i32 0, !55, !DIExpression(), !69)
  %5 = icmp sgt i64 %2, 0, !dbg !70
  br i1 %5, label %6, label %11, !dbg !72

6:                                                ; preds = %3
  %7 = icmp sgt i32 %1, 0
  %8 = zext i1 %7 to i64
  %9 = shl i64 %8, 2
  %10 = call ptr @llvm.load.relative.i64(ptr @reltable.post, i64 %9)
  br label %16, !dbg !72

11:                                               ; preds = %16, %3
  %12 = sext i32 %1 to i64, !dbg !73
  %13 = mul nsw i64 %12, %2, !dbg !74
  %14 = atomicrmw add ptr %0, i64 %13 seq_cst, align 8, !dbg !75
  %15 = add i64 %14, %13, !dbg !75
  call void @llvm.lifetime.end.p0(ptr %4), !dbg !76
  ret i64 %15, !dbg !77

16:                                               ; preds = %6, %16
  %17 = phi i64 [ 0, %6 ], [ %19, %16 ]
    #dbg_value(i64 %17, !55, !DIExpression(), !69)
  %18 = trunc i64 %17 to i32, !dbg !78
  call void (ptr, ptr, ...) @report(ptr noundef nonnull %4, ptr noundef %10, i32 noundef %18, i64 noundef ptrtoint (ptr @report to i64)) #5, !dbg !78
  %19 = add nuw nsw i64 %17, 1, !dbg !79
    #dbg_value(i64 %19, !55, !DIExpression(), !69)
  %20 = icmp eq i64 %19, %2, !dbg !70
  br i1 %20, label %11, label %16, !dbg !72, !llvm.loop !80
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #1

declare !dbg !84 void @report(ptr noundef, ptr noundef, ...) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare ptr @llvm.load.relative.i64(ptr, i64) #3

declare void @llvm.lifetime.start.i64(i64)

declare void @llvm.lifetime.end.i64(i64)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nounwind }

!llvm.dbg.cu = !{!12}
!llvm.module.flags = !{!30, !31, !32, !33, !34, !35}
!llvm.ident = !{!36}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 4, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "older.c", directory: ".", checksumkind: CSK_MD5, checksum: "71a82563c7576d9c9a3057c032879f14")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 48, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 6)
!7 = !DIGlobalVariableExpression(var: !8, expr: !DIExpression())
!8 = distinct !DIGlobalVariable(scope: null, file: !2, line: 4, type: !9, isLocal: true, isDefinition: true)
!9 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 56, elements: !10)
!10 = !{!11}
!11 = !DISubrange(count: 7)
!12 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "Debian clang version 16.0.6 (15~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !13, retainedTypes: !19, globals: !21, splitDebugInlining: false, nameTableKind: None)
!13 = !{!14}
!14 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "kind", file: !2, line: 3, baseType: !15, size: 32, elements: !16)
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17, !18}
!17 = !DIEnumerator(name: "DEBIT", value: -1)
!18 = !DIEnumerator(name: "CREDIT", value: 1)
!19 = !{!20}
!20 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!21 = !{!0, !7, !22}
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression())
!23 = distinct !DIGlobalVariable(name: "names", scope: !12, file: !2, line: 4, type: !24, isLocal: true, isDefinition: true)
!24 = !DICompositeType(tag: DW_TAG_array_type, baseType: !25, size: 128, elements: !28)
!25 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !26)
!26 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !27, size: 64)
!27 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !4)
!28 = !{!29}
!29 = !DISubrange(count: 2)
!30 = !{i32 7, !"Dwarf Version", i32 5}
!31 = !{i32 2, !"Debug Info Version", i32 3}
!32 = !{i32 1, !"wchar_size", i32 4}
!33 = !{i32 8, !"PIC Level", i32 2}
!34 = !{i32 7, !"PIE Level", i32 2}
!35 = !{i32 7, !"uwtable", i32 2}
!36 = !{!"Debian clang version 16.0.6 (15~deb12u1)"}
!37 = distinct !DISubprogram(name: "post", scope: !2, file: !2, line: 7, type: !38, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !12, retainedNodes: !50)
!38 = !DISubroutineType(types: !39)
!39 = !{!20, !40, !14, !20}
!40 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !41, size: 64)
!41 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "account", file: !2, line: 2, size: 192, elements: !42)
!42 = !{!43, !44, !46}
!43 = !DIDerivedType(tag: DW_TAG_member, name: "balance", scope: !41, file: !2, line: 2, baseType: !20, size: 64)
!44 = !DIDerivedType(tag: DW_TAG_member, name: "flags", scope: !41, file: !2, line: 2, baseType: !45, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!45 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!46 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !41, file: !2, line: 2, baseType: !47, size: 64, offset: 72)
!47 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 64, elements: !48)
!48 = !{!49}
!49 = !DISubrange(count: 8)
!50 = !{!51, !52, !53, !54, !55}
!51 = !DILocalVariable(name: "account", arg: 1, scope: !37, file: !2, line: 7, type: !40)
!52 = !DILocalVariable(name: "kind", arg: 2, scope: !37, file: !2, line: 7, type: !14)
!53 = !DILocalVariable(name: "amount", arg: 3, scope: !37, file: !2, line: 7, type: !20)
!54 = !DILocalVariable(name: "copy", scope: !37, file: !2, line: 8, type: !41)
!55 = !DILocalVariable(name: "round", scope: !56, file: !2, line: 9, type: !15)
!56 = distinct !DILexicalBlock(scope: !37, file: !2, line: 9, column: 5)
!57 = !DILocation(line: 0, scope: !37)
!58 = !DILocation(line: 8, column: 5, scope: !37)
!59 = !DILocation(line: 8, column: 20, scope: !37)
!60 = !DILocation(line: 8, column: 27, scope: !37)
!61 = !{i64 0, i64 8, !62, i64 8, i64 4, !66, i64 9, i64 8, !68}
!62 = !{!63, !63, i64 0}
!63 = !{!"long", !64, i64 0}
!64 = !{!"omnipotent char", !65, i64 0}
!65 = !{!"Simple C/C++ TBAA"}
!66 = !{!67, !67, i64 0}
!67 = !{!"int", !64, i64 0}
!68 = !{!64, !64, i64 0}
!69 = !DILocation(line: 0, scope: !56)
!70 = !DILocation(line: 9, column: 31, scope: !71)
!71 = distinct !DILexicalBlock(scope: !56, file: !2, line: 9, column: 5)
!72 = !DILocation(line: 9, column: 5, scope: !56)
!73 = !DILocation(line: 11, column: 50, scope: !37)
!74 = !DILocation(line: 11, column: 55, scope: !37)
!75 = !DILocation(line: 11, column: 12, scope: !37)
!76 = !DILocation(line: 12, column: 1, scope: !37)
!77 = !DILocation(line: 11, column: 5, scope: !37)
!78 = !DILocation(line: 10, column: 9, scope: !71)
!79 = !DILocation(line: 9, column: 46, scope: !71)
!80 = distinct !{!80, !72, !81, !82, !83}
!81 = !DILocation(line: 10, column: 60, scope: !56)
!82 = !{!"llvm.loop.mustprogress"}
!83 = !{!"llvm.loop.unroll.disable"}
!84 = !DISubprogram(name: "report", scope: !2, file: !2, line: 5, type: !85, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !87)
!85 = !DISubroutineType(types: !86)
!86 = !{null, !40, !26, null}
!87 = !{}
