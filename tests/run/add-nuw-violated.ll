; RUN: run
; 200 + 56 wraps an unsigned i8, and the poison reaches a branch.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i8 %a, i8 %b) {
  %r = add nuw i8 %a, %b ; <- POISON
  %c = icmp eq i8 %r, 255
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 11
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(i8 200, i8 56)
  ret i32 %r
}
