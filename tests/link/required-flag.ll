; RUN: link -S required-flag.part

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"abi", i32 1}
!1 = !{i32 3, !"needs", !{!"abi", i32 1}} ; <- ERROR
