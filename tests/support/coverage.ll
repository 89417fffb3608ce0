; RUN: llc -o /dev/null

!llvm.gcov = !{!0} ; <- ERROR
!0 = !{!"a.gcno", !"a.gcda", null}
