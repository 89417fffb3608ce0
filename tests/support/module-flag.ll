; RUN: llc -o /dev/null

!llvm.module.flags = !{!0, !1}
!0 = !{i32 4, !"kcfi", i32 0}
!1 = !{i32 4, !"Cross-DSO CFI", i32 1} ; <- ERROR
