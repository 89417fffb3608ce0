; RUN: run
; A null pointer found in a zero-initialised global is dereferenced.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@head = global ptr null

define i32 @main() {
  %node = load ptr, ptr @head
  %r = load i32, ptr %node ; <- UB
  ret i32 %r
}
