; RUN: run
; A four-bit field is written with and/or into an uninitialised byte. The other four bits are
; still undefined.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @main() {
  %p = alloca i8
  %old = load i8, ptr %p
  %kept = and i8 %old, -16
  %new = or i8 %kept, 9
  store i8 %new, ptr %p
  %again = load i8, ptr %p
  %field = and i8 %again, -16
  %c = icmp eq i8 %field, 0
  br i1 %c, label %yes, label %no ; <- UB
yes:
  ret i32 28
no:
  ret i32 99
}
