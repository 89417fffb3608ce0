; RUN: run
; Only lane 2 overflows. That lane reaches a branch.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(<4 x i8> %a) {
  %sum = add nsw <4 x i8> %a, splat (i8 100) ; <- POISON
  %lane = extractelement <4 x i8> %sum, i32 2
  %c = icmp eq i8 %lane, 127
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 23
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(<4 x i8> <i8 1, i8 27, i8 28, i8 -5>)
  ret i32 %r
}
