; RUN: link -S merged-flags.part

!llvm.module.flags = !{!0, !1, !2, !3, !4}
!0 = !{i32 2, !"first wins", i32 1} ; <- WARNING
!1 = !{i32 2, !"becomes a maximum", i32 5}
!2 = !{i32 5, !"all", !{i32 1}}
!3 = !{i32 6, !"each once", !{i32 1, i32 2}}
!4 = !{i32 4, !"overridden", i32 1}
