; `x` is in `r0`, which the callee overwrites. Its location must end inside the call, and not after it, although the
; result arrives in the same register.
; RUN: llc -O2 -filetype=asm -o -
target triple = "thumbv7-unknown-linux-gnueabihf"

declare i32 @g(i32)

define i32 @f(i32 %x) nounwind !dbg !3 {
    #dbg_value(i32 %x, !5, !DIExpression(), !7)
  %y = call i32 @g(i32 %x), !dbg !7
  ret i32 %y, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{!6, !6})
!5 = !DILocalVariable(name: "x", arg: 1, scope: !3, file: !1, line: 1, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
