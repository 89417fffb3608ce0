; RUN: run
; INT_MIN / -1 overflows, which is immediately undefined.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %a, i32 %b) {
  %q = sdiv i32 %a, %b ; <- UB
  %r = sub i32 %q, 2147483611
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @f(i32 -2147483648, i32 -1)
  ret i32 %r
}
