; RUN: verify

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"level", !"high"} ; <- ERROR
