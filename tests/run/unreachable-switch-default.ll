; RUN: run
; The first two calls hit a case; the third falls to an unreachable default.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @f(i32 %k) {
  switch i32 %k, label %never [ i32 0, label %zero  i32 1, label %one ]
zero:
  ret i32 1
one:
  ret i32 2
never:
  unreachable ; <- UB
}

define i32 @main() {
  %a = call i32 @f(i32 0)
  %b = call i32 @f(i32 %a)
  %r = call i32 @f(i32 %b)
  ret i32 %r
}
