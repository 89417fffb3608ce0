; RUN: llc -O2 -o -

; With a stack that is aligned to 8 bytes only, a call needs no more, and an aligned slot is found at run time.
declare void @fill(ptr)

define void @work() nounwind {
  %block = alloca [16 x i8], align 16
  call void @fill(ptr %block)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"override-stack-alignment", i32 8}
