; RUN: run
; With noundef as well, passing null is undefined at the call.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(ptr noundef nonnull %p, i32 %n) {
  %r = mul i32 %n, 3
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @f(ptr noundef nonnull null, i32 9) ; <- UB
  ret i32 %r
}
