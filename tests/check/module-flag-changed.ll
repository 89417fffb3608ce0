; RUN: check module-flag-changed.part
; This is the target. It decides how code is compiled.

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 2 }
