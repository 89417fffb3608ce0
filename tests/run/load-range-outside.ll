; RUN: run
; The upper bound of !range is excluded, so the load gives poison; only the branch is undefined.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@byte = global i8 3
!0 = !{i8 -2, i8 3}

define i32 @main() {
  %v = load i8, ptr @byte, !range !0 ; <- POISON
  %c = icmp slt i8 %v, 0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 26
no:
  ret i32 99
}
