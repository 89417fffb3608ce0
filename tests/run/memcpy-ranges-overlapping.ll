; RUN: run
; The second copy overlaps by one byte.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

@buf = global [8 x i8] c"\25\02\03\04\05\06\07\08"

define i32 @main() {
  call void @llvm.memcpy.p0.p0.i64(ptr @buf, ptr @buf, i64 8, i1 false)
  %dst = getelementptr i8, ptr @buf, i64 3
  call void @llvm.memcpy.p0.p0.i64(ptr %dst, ptr @buf, i64 4, i1 false) ; <- UB
  %b = load i8, ptr %dst
  %r = zext i8 %b to i32
  ret i32 %r
}
