; RUN: run
; The same block is freed twice, the second time through a pointer kept in memory.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)

@kept = global ptr null

define i32 @main() {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr @kept
  call void @free(ptr %p)
  %q = load ptr, ptr @kept
  call void @free(ptr %q) ; <- UB
  ret i32 3
}
