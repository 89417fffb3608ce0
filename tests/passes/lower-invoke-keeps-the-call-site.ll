; PASSES: lower-invoke

declare i32 @__gxx_personality_v0(...)
declare fastcc i32 @compute(ptr)
declare void @work()

define i32 @site(ptr %p) personality ptr @__gxx_personality_v0 !dbg !3 {
entry:
    #dbg_value(ptr %p, !6, !DIExpression(), !5)
  %result = invoke fastcc noundef i32 @compute(ptr nonnull %p) cold [ "deopt"(i32 7) ]
      to label %done unwind label %pad, !dbg !5, !note !8
done:
  ret i32 %result
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; Two weights are not valid on a call. A count and a value profile are, and `!llvm.loop` belongs on the branch.
define void @profiles(ptr %callee) personality ptr @__gxx_personality_v0 {
entry:
  invoke void @work() to label %expected unwind label %pad, !prof !9
expected:
  invoke void @work() to label %counted unwind label %pad, !prof !10
counted:
  invoke void @work() to label %indirect unwind label %pad, !prof !11
indirect:
  invoke void %callee() to label %loop unwind label %pad, !prof !12
loop:
  invoke void @work() to label %loop unwind label %pad, !llvm.loop !13
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "site.cpp", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "site", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, column: 3, scope: !3)
!6 = !DILocalVariable(name: "p", arg: 1, scope: !3, file: !1, line: 1, type: !7)
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!8 = !{!"kept"}
!9 = !{!"branch_weights", i32 90, i32 10}
!10 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!11 = !{!"branch_weights", i32 100}
!12 = !{!"VP", i32 0, i64 100, i64 1234, i64 80}
!13 = distinct !{!13, !14}
!14 = !{!"llvm.loop.unroll.disable"}
