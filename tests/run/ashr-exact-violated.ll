; RUN: run
; A set bit is shifted out of an exact shift.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %a, i32 %b) {
  %r = ashr exact i32 %a, %b ; <- POISON
  %c = icmp eq i32 %r, -5
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 13
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(i32 -36, i32 3)
  ret i32 %r
}
