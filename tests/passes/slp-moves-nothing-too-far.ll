; PASSES: slp-vectorizer
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The fields never change, but they must be read before they are freed.
define void @freed(ptr noalias %to, ptr %from) {
  %from.1 = getelementptr i8, ptr %from, i64 4
  %x = load i32, ptr %from, !invariant.load !0
  %y = load float, ptr %from.1, !invariant.load !0
  call void @free(ptr %from)
  %to.1 = getelementptr i8, ptr %to, i64 4
  store i32 %x, ptr %to
  store float %y, ptr %to.1
  ret void
}

; The divisors could be shuffled out of the gathered dividends, if `%x3` did not come after them.
define void @late_lane(ptr noalias %to, ptr %a, ptr %other) {
  %a.1 = getelementptr float, ptr %a, i64 1
  %a.2 = getelementptr float, ptr %a, i64 2
  %a.3 = getelementptr float, ptr %a, i64 3
  %x0 = load float, ptr %a
  %x1 = load float, ptr %a.1
  %x2 = load float, ptr %a.2
  %q0 = fdiv float %x2, 3.0
  %q1 = fdiv float %x1, 5.0
  %q2 = fdiv float %x0, 7.0
  %q3 = fdiv float %x1, 9.0
  store float 0.0, ptr %other
  %x3 = load float, ptr %a.3
  %r0 = fdiv float %x0, %q0
  %r1 = fdiv float %x1, %q1
  %r2 = fdiv float %x2, %q2
  %r3 = fdiv float %x3, %q3
  %to.1 = getelementptr float, ptr %to, i64 1
  %to.2 = getelementptr float, ptr %to, i64 2
  %to.3 = getelementptr float, ptr %to, i64 3
  store float %r0, ptr %to
  store float %r1, ptr %to.1
  store float %r2, ptr %to.2
  store float %r3, ptr %to.3
  ret void
}

declare void @free(ptr)

!0 = !{}
