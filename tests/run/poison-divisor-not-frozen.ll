; RUN: run
; Setting the low bit of poison leaves it poison, so the division is undefined.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %a) {
  %x = add nsw i32 %a, 1 ; <- POISON
  %odd = or i32 %x, 1
  %zero = udiv i32 0, %odd ; <- UB
  %r = add i32 %zero, 21
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @f(i32 2147483647)
  ret i32 %r
}
