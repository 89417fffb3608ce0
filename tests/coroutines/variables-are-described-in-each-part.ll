; PASSES: coro-early,coro-split,coro-cleanup,simplifycfg
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr, i32)

define ptr @described(i32 %number) presplitcoroutine !dbg !3 {
entry:
  %slot = alloca i32
    #dbg_value(i32 %number, !5, !DIExpression(), !8)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
    #dbg_declare(ptr %slot, !6, !DIExpression(), !9)
  call void @use(ptr %slot, i32 0), !dbg !9
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %body i8 1, label %cleanup ]
body:
  call void @use(ptr %slot, i32 %number), !dbg !9
  br label %cleanup
cleanup:
  %old = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %old)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %frame
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "described.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "described", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!5})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "number", arg: 1, scope: !3, type: !4)
!6 = !DILocalVariable(name: "slot", scope: !7, type: !4)
!7 = distinct !DILexicalBlock(scope: !3, file: !1, line: 2)
!8 = !DILocation(line: 1, scope: !3)
!9 = !DILocation(line: 3, scope: !7)
