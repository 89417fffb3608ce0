; RUN: run
; The load starts inside a 10-byte block and ends outside it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @calloc(i64, i64)

define i32 @main() {
  %p = call ptr @calloc(i64 10, i64 1)
  %q = getelementptr inbounds i8, ptr %p, i64 8
  %r = load i32, ptr %q ; <- UB
  ret i32 %r
}
