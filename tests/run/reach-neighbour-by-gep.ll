; RUN: run
; Both routes compute the address of @b from that of @a. A gep keeps the provenance of @a, even
; when its one-past pointer equals @b.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = global i32 1
@b = global i32 2

define i32 @main() {
  %ia = ptrtoint ptr @a to i64
  %ib = ptrtoint ptr @b to i64
  %gap = sub i64 %ib, %ia
  %past = getelementptr i32, ptr @a, i64 1
  %adjacent = icmp eq ptr %past, @b
  %moved = getelementptr i8, ptr @a, i64 %gap
  %p = select i1 %adjacent, ptr %past, ptr %moved
  store i32 35, ptr %p ; <- UB
  %r = load i32, ptr @b
  ret i32 %r
}
