; RUN: run
; Passing poison to a noundef parameter is undefined even if the callee ignores it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @second(i32 noundef %a, i32 %b) {
  ret i32 %b
}

define i32 @main() {
  %bad = udiv exact i32 7, 2 ; <- POISON
  %r = call i32 @second(i32 noundef %bad, i32 24) ; <- UB
  ret i32 %r
}
