; RUN: run
; An inbounds gep two past the last element is poison; stepping back does not repair it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = global [4 x i32] [i32 10, i32 20, i32 30, i32 40]

define i32 @main() {
  %far = getelementptr inbounds i32, ptr @a, i64 5 ; <- POISON
  %back = getelementptr i32, ptr %far, i64 -3
  %r = load i32, ptr %back ; <- UB
  ret i32 %r
}
