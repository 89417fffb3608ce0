; RUN: run
; The block is read after free, even though a new block of the same size may have taken its
; address.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)

define i32 @main() {
  %p = call ptr @malloc(i64 16)
  store i32 5, ptr %p
  call void @free(ptr %p)
  %q = call ptr @malloc(i64 16)
  store i32 6, ptr %q
  %r = load i32, ptr %p ; <- UB
  ret i32 %r
}
