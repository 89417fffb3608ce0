; RUN: run
; and with false does not hide poison: the classic wrong rewrite of a select.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %n) {
  %fits = icmp ult i32 %n, 32
  %shifted = lshr i32 -1, %n ; <- POISON
  %set = trunc i32 %shifted to i1
  %both = and i1 %fits, %set
  %c = xor i1 %both, true
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 25
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(i32 40)
  ret i32 %r
}
