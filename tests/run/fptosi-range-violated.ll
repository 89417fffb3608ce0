; RUN: run
; -129.0 does not fit in an i8.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(double %a) {
  %r = fptosi double %a to i8 ; <- POISON
  %c = icmp eq i8 %r, -128
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 16
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(double -129.0)
  ret i32 %r
}
