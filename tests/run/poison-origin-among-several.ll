; RUN: run
; Two instructions make poison; the one to blame is the one that reaches the branch, through a
; return and a phi.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @twice(i32 %a) {
  %r = shl nsw i32 %a, 1 ; <- POISON
  ret i32 %r
}

define i32 @main() {
entry:
  %real = call i32 @twice(i32 1073741824)
  %decoy = add nsw i32 2147483647, 1
  br label %join
join:
  %carried = phi i32 [ %real, %entry ]
  %v = select i1 true, i32 %carried, i32 %decoy
  %c = icmp slt i32 %v, 0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 3
no:
  ret i32 99
}
