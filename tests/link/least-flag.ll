; RUN: link -S least-flag.part
; A protection that one module lacks is one that the whole lacks.

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
!1 = !{i32 8, !"PIC Level", i32 1}
