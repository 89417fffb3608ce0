; RUN: run
; A constant global may never be modified.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@table = constant [2 x i32] [i32 3, i32 4]

define void @set(ptr %p) {
  store i32 5, ptr %p ; <- UB
  ret void
}

define i32 @main() {
  call void @set(ptr @table)
  %r = load i32, ptr @table
  ret i32 %r
}
