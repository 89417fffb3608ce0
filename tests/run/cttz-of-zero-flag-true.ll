; RUN: run
; With the flag true, cttz of zero is poison.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @llvm.cttz.i32(i32, i1)

define i32 @f(i32 %a) {
  %n = call i32 @llvm.cttz.i32(i32 %a, i1 true) ; <- POISON
  %c = icmp eq i32 %n, 32
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 39
no:
  ret i32 99
}

define i32 @main() {
  %r = call i32 @f(i32 0)
  ret i32 %r
}
