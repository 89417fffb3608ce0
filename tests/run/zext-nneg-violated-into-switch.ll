; RUN: run
; zext nneg of a negative value is poison, and a switch on poison is undefined even with a
; default.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i8 %a) {
  %w = zext nneg i8 %a to i32 ; <- POISON
  switch i32 %w, label %other [ i32 128, label %hit ] ; <- UB
hit:
  ret i32 3
other:
  ret i32 4
}

define i32 @main() {
  %r = call i32 @f(i8 -128)
  ret i32 %r
}
