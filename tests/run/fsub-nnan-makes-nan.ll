; RUN: run
; inf - inf is NaN, so the nnan result is poison although neither operand is NaN.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(double %a) {
  %d = fsub nnan double %a, %a ; <- POISON
  %c = fcmp uno double %d, 0.0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 3
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(double 0x7FF0000000000000)
  ret i32 %r
}
