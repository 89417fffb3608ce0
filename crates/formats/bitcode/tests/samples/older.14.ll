; ModuleID = 'older.14.bc'
source_filename = "older.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.account = type { i64, i8, [8 x i8] }

@reltable.post = internal unnamed_addr constant [2 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @.str to i64), i64 ptrtoint (ptr @reltable.post to i64)) to i32), i32 trunc (i64 sub (i64 ptrtoint (ptr @.str.1 to i64), i64 ptrtoint (ptr @reltable.post to i64)) to i32)], align 4
@.str = private unnamed_addr constant [6 x i8] c"debit\00", align 1
@.str.1 = private unnamed_addr constant [7 x i8] c"credit\00", align 1

; Function Attrs: nounwind uwtable
define dso_local i64 @post(ptr noundef captures(none) %0, i32 noundef %1, i64 noundef %2) local_unnamed_addr #0 !dbg !27 {
  %4 = alloca %struct.account, align 8
    #dbg_value(ptr %0, !41, !DIExpression(), !47)
    #dbg_value(i32 %1, !42, !DIExpression(), !47)
    #dbg_value(i64 %2, !43, !DIExpression(), !47)
  %5 = bitcast ptr %4 to ptr, !dbg !48
  call void @llvm.lifetime.start.p0(ptr %4), !dbg !48
    #dbg_declare(ptr %4, !44, !DIExpression(), !49)
  %6 = bitcast ptr %0 to ptr, !dbg !50
  call void @llvm.memcpy.p0.p0.i64(ptr noundef nonnull align 8 dereferenceable(24) %5, ptr noundef nonnull align 8 dereferenceable(24) %6, i64 24, i1 false), !dbg !50, !tbaa.struct !51
    #dbg_value(i32 0, !45, !DIExpression(), !59)
  %7 = icmp sgt i64 %2, 0, !dbg !60
  br i1 %7, label %8, label %13, !dbg !62

8:                                                ; preds = %3
  %9 = icmp sgt i32 %1, 0
  %10 = zext i1 %9 to i64
  %11 = shl i64 %10, 2
  %12 = call ptr @llvm.load.relative.i64(ptr @reltable.post, i64 %11)
  br label %19, !dbg !62

13:                                               ; preds = %19, %3
  %14 = getelementptr inbounds %struct.account, ptr %0, i64 0, i32 0, !dbg !63
  %15 = sext i32 %1 to i64, !dbg !64
  %16 = mul nsw i64 %15, %2, !dbg !65
  %17 = atomicrmw add ptr %14, i64 %16 seq_cst, align 8, !dbg !66
  %18 = add i64 %17, %16, !dbg !66
  call void @llvm.lifetime.end.p0(ptr %4), !dbg !67
  ret i64 %18, !dbg !68

19:                                               ; preds = %8, %19
  %20 = phi i64 [ 0, %8 ], [ %22, %19 ]
    #dbg_value(i64 %20, !45, !DIExpression(), !59)
  %21 = trunc i64 %20 to i32, !dbg !69
  call void (ptr, ptr, ...) @report(ptr noundef nonnull %4, ptr noundef %12, i32 noundef %21, i64 noundef ptrtoint (ptr @report to i64)) #5, !dbg !69
  %22 = add nuw nsw i64 %20, 1, !dbg !70
    #dbg_value(i64 %22, !45, !DIExpression(), !59)
  %23 = icmp eq i64 %22, %2, !dbg !60
  br i1 %23, label %13, label %19, !dbg !62, !llvm.loop !71
}

declare !dbg !75 void @report(ptr noundef, ptr noundef, ...) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare ptr @llvm.load.relative.i64(ptr, i64) #2

declare void @llvm.lifetime.start.i64(i64)

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #3

declare void @llvm.lifetime.end.i64(i64)

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

attributes #0 = { nounwind uwtable "frame-pointer"="none" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #3 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!20, !21, !22, !23, !24, !25}
!llvm.ident = !{!26}

!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, producer: "Debian clang version 14.0.6", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !2, retainedTypes: !8, globals: !10, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "older.c", directory: ".", checksumkind: CSK_MD5, checksum: "71a82563c7576d9c9a3057c032879f14")
!2 = !{!3}
!3 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "kind", file: !1, line: 3, baseType: !4, size: 32, elements: !5)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{!6, !7}
!6 = !DIEnumerator(name: "DEBIT", value: -1)
!7 = !DIEnumerator(name: "CREDIT", value: 1)
!8 = !{!9}
!9 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!10 = !{!11}
!11 = !DIGlobalVariableExpression(var: !12, expr: !DIExpression())
!12 = distinct !DIGlobalVariable(name: "names", scope: !0, file: !1, line: 4, type: !13, isLocal: true, isDefinition: true)
!13 = !DICompositeType(tag: DW_TAG_array_type, baseType: !14, size: 128, elements: !18)
!14 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !15)
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !16, size: 64)
!16 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !17)
!17 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!18 = !{!19}
!19 = !DISubrange(count: 2)
!20 = !{i32 7, !"Dwarf Version", i32 5}
!21 = !{i32 2, !"Debug Info Version", i32 3}
!22 = !{i32 1, !"wchar_size", i32 4}
!23 = !{i32 8, !"PIC Level", i32 2}
!24 = !{i32 7, !"PIE Level", i32 2}
!25 = !{i32 7, !"uwtable", i32 1}
!26 = !{!"Debian clang version 14.0.6"}
!27 = distinct !DISubprogram(name: "post", scope: !1, file: !1, line: 7, type: !28, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !40)
!28 = !DISubroutineType(types: !29)
!29 = !{!9, !30, !3, !9}
!30 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !31, size: 64)
!31 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "account", file: !1, line: 2, size: 192, elements: !32)
!32 = !{!33, !34, !36}
!33 = !DIDerivedType(tag: DW_TAG_member, name: "balance", scope: !31, file: !1, line: 2, baseType: !9, size: 64)
!34 = !DIDerivedType(tag: DW_TAG_member, name: "flags", scope: !31, file: !1, line: 2, baseType: !35, size: 3, offset: 64, flags: DIFlagBitField, extraData: i64 64)
!35 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!36 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !31, file: !1, line: 2, baseType: !37, size: 64, offset: 72)
!37 = !DICompositeType(tag: DW_TAG_array_type, baseType: !17, size: 64, elements: !38)
!38 = !{!39}
!39 = !DISubrange(count: 8)
!40 = !{!41, !42, !43, !44, !45}
!41 = !DILocalVariable(name: "account", arg: 1, scope: !27, file: !1, line: 7, type: !30)
!42 = !DILocalVariable(name: "kind", arg: 2, scope: !27, file: !1, line: 7, type: !3)
!43 = !DILocalVariable(name: "amount", arg: 3, scope: !27, file: !1, line: 7, type: !9)
!44 = !DILocalVariable(name: "copy", scope: !27, file: !1, line: 8, type: !31)
!45 = !DILocalVariable(name: "round", scope: !46, file: !1, line: 9, type: !4)
!46 = distinct !DILexicalBlock(scope: !27, file: !1, line: 9, column: 5)
!47 = !DILocation(line: 0, scope: !27)
!48 = !DILocation(line: 8, column: 5, scope: !27)
!49 = !DILocation(line: 8, column: 20, scope: !27)
!50 = !DILocation(line: 8, column: 27, scope: !27)
!51 = !{i64 0, i64 8, !52, i64 8, i64 4, !56, i64 9, i64 8, !58}
!52 = !{!53, !53, i64 0}
!53 = !{!"long", !54, i64 0}
!54 = !{!"omnipotent char", !55, i64 0}
!55 = !{!"Simple C/C++ TBAA"}
!56 = !{!57, !57, i64 0}
!57 = !{!"int", !54, i64 0}
!58 = !{!54, !54, i64 0}
!59 = !DILocation(line: 0, scope: !46)
!60 = !DILocation(line: 9, column: 31, scope: !61)
!61 = distinct !DILexicalBlock(scope: !46, file: !1, line: 9, column: 5)
!62 = !DILocation(line: 9, column: 5, scope: !46)
!63 = !DILocation(line: 11, column: 41, scope: !27)
!64 = !DILocation(line: 11, column: 50, scope: !27)
!65 = !DILocation(line: 11, column: 55, scope: !27)
!66 = !DILocation(line: 11, column: 12, scope: !27)
!67 = !DILocation(line: 12, column: 1, scope: !27)
!68 = !DILocation(line: 11, column: 5, scope: !27)
!69 = !DILocation(line: 10, column: 9, scope: !61)
!70 = !DILocation(line: 9, column: 46, scope: !61)
!71 = distinct !{!71, !62, !72, !73, !74}
!72 = !DILocation(line: 10, column: 60, scope: !46)
!73 = !{!"llvm.loop.mustprogress"}
!74 = !{!"llvm.loop.unroll.disable"}
!75 = !DISubprogram(name: "report", scope: !1, file: !1, line: 5, type: !76, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized, retainedNodes: !78)
!76 = !DISubroutineType(types: !77)
!77 = !{null, !30, !15, null}
!78 = !{}
