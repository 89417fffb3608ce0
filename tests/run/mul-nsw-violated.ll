; RUN: run
; 2^32 * 2^31 is one more than the largest i64.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i64 %a, i64 %b) {
  %r = mul nsw i64 %a, %b ; <- POISON
  %c = icmp eq i64 %r, -9223372036854775808
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 12
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(i64 4294967296, i64 2147483648)
  ret i32 %r
}
