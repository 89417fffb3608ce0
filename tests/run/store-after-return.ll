; RUN: run
; The slot died with its frame, even though the next call may reuse that stack space.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @leak() {
  %slot = alloca i32
  ret ptr %slot
}

define i32 @write(ptr %p) {
  %mine = alloca i32
  store i32 3, ptr %mine
  store i32 4, ptr %p ; <- UB
  %r = load i32, ptr %mine
  ret i32 %r
}

define i32 @main() {
  %p = call ptr @leak()
  %r = call i32 @write(ptr %p)
  ret i32 %r
}
