; RUN: run
; A speculated add nuw overflows and feeds select, zext, lshr, gep, store. The select takes it, so
; the address is poison though its bits are in bounds.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@slots = global [32 x i8] zeroinitializer

define void @mark(i8 %x, i1 %bump) {
  %inc = add nuw i8 %x, 8 ; <- POISON
  %pick = select i1 %bump, i8 %inc, i8 %x
  %wide = zext i8 %pick to i64
  %index = lshr i64 %wide, 3
  %p = getelementptr inbounds i8, ptr @slots, i64 %index
  store i8 41, ptr %p ; <- UB
  ret void
}

define i32 @main() {
  call void @mark(i8 250, i1 true)
  %p = getelementptr i8, ptr @slots, i64 31
  %b = load i8, ptr %p
  %r = zext i8 %b to i32
  ret i32 %r
}
