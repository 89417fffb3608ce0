; RUN: check equal-constants-merged.part
; This is the target. The constants' addresses are of no significance.

@a = private unnamed_addr constant i8 1
declare void @use(ptr)
define void @f() {
  call void @use(ptr @a)
  call void @use(ptr @a)
  ret void
}
