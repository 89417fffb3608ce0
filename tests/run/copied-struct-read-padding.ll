; RUN: run
; Copying a struct with uninitialised padding is fine. Branching on the copied padding is not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @main() {
  %src = alloca { i8, i32 }
  %dst = alloca { i8, i32 }
  store i8 5, ptr %src
  %second = getelementptr { i8, i32 }, ptr %src, i32 0, i32 1
  store i32 1000, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %dst, ptr %src, i64 8, i1 false)
  %p = getelementptr i8, ptr %dst, i64 1
  %b = load i8, ptr %p
  %c = icmp eq i8 %b, 5
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 29
no:
  ret i32 99
}
