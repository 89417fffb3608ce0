; RUN: verify

!llvm.module.flags = !{!0}
!0 = !{i32 3, !"needs", !{!"abi", i32 1}} ; <- ERROR
