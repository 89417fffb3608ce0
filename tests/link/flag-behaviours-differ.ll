; RUN: link -S flag-behaviours-differ.part

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"abi", i32 1} ; <- ERROR
