; RUN: run
; Division by zero is undefined at once, even if nothing uses the result.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %a, i32 %b) {
  %unused = urem i32 %a, %b ; <- UB
  ret i32 %a
}

define i32 @main() {
  %r = call i32 @f(i32 7, i32 0)
  ret i32 %r
}
