; RUN: run
; The load claims align 4 at an odd address.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@bytes = global [8 x i8] c"\FF\22\00\00\00\FF\FF\FF", align 8

define i32 @main() {
  %p = getelementptr i8, ptr @bytes, i64 1
  %r = load i32, ptr %p, align 4 ; <- UB
  ret i32 %r
}
