; RUN: run
; The first assumption holds and the second does not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @llvm.assume(i1)

define i32 @f(i32 %n) {
  %positive = icmp sgt i32 %n, 0
  call void @llvm.assume(i1 %positive)
  %small = icmp slt i32 %n, 10
  call void @llvm.assume(i1 %small) ; <- UB
  ret i32 %n
}

define i32 @main() {
  %r = call i32 @f(i32 10)
  ret i32 %r
}
