; RUN: run
; !noundef makes loading uninitialised bytes undefined at the load; only half the slot was
; written.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

!0 = !{}

define i32 @main() {
  %p = alloca i32
  store i16 1, ptr %p
  %v = load i32, ptr %p, !noundef !0 ; <- UB
  ret i32 3
}
