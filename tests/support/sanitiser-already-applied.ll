; RUN: llc -o /dev/null
; RUN: link -o /dev/null sanitiser-not-yet-applied.ll
; The attribute stays when LLVM has instrumented a function, and then asks for nothing more.

declare void @unchecked() sanitize_thread

define void @checked() sanitize_address {
  call void @unchecked()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nosanitize_address", i32 1}
