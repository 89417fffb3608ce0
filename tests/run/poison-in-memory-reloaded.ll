; RUN: run
; Poison survives a store and a load; the store to the next slot does not clear it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cells = global [2 x i32] zeroinitializer

define i32 @main() {
  %bad = sub nuw i32 3, 4 ; <- POISON
  store i32 %bad, ptr @cells
  %p = getelementptr i32, ptr @cells, i64 1
  store i32 7, ptr %p
  %v = load i32, ptr @cells
  %c = icmp eq i32 %v, 7
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 22
no:
  ret i32 99
}
