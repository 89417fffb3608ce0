; RUN: run
; malloc memory is uninitialised, and branching on it is undefined.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)

define i32 @main() {
  %p = call ptr @malloc(i64 8)
  %v = load i32, ptr %p
  call void @free(ptr %p)
  %c = icmp eq i32 %v, 0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 31
no:
  ret i32 99
}
