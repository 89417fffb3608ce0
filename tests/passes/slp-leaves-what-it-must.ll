; PASSES: slp-vectorizer
; Nothing here changes.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @may_overlap(ptr %a, ptr %b) {
  %x0 = load double, ptr %b
  %y0 = fdiv double %x0, 3.0
  store double %y0, ptr %a
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %x1 = load double, ptr %b.1
  %y1 = fdiv double %x1, 3.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double %y1, ptr %a.1
  ret void
}

define void @index_may_wrap(ptr %a, i32 %i) {
  %i0 = add i32 %i, 0
  %w0 = sext i32 %i0 to i64
  %p0 = getelementptr inbounds i32, ptr %a, i64 %w0
  store i32 7, ptr %p0
  %i1 = add i32 %i, 1
  %w1 = sext i32 %i1 to i64
  %p1 = getelementptr inbounds i32, ptr %a, i64 %w1
  store i32 7, ptr %p1
  ret void
}

define void @may_not_return(ptr noalias %a) {
  store i32 1, ptr %a
  call void @llvm.debugtrap()
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store i32 2, ptr %a.1
  ret void
}

define void @publishes(ptr %a) {
  store i32 1, ptr %a
  fence release
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store i32 2, ptr %a.1
  ret void
}

define void @is_volatile(ptr %a) {
  store volatile i32 1, ptr %a
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store volatile i32 1, ptr %a.1
  ret void
}

define void @has_padding(ptr %a) {
  store i1 true, ptr %a
  %a.1 = getelementptr inbounds i1, ptr %a, i64 1
  store i1 true, ptr %a.1
  ret void
}

define void @has_no_floats(ptr %a) noimplicitfloat {
  store i64 0, ptr %a
  %a.1 = getelementptr inbounds i64, ptr %a, i64 1
  store i64 0, ptr %a.1
  ret void
}

; A wide load would wait for the store of the iteration before.
define void @bubbles(ptr %a) {
entry:
  br label %loop

loop:
  %p = phi ptr [ %a, %entry ], [ %p.1, %loop ]
  %x0 = load i64, ptr %p
  %p.1 = getelementptr inbounds i64, ptr %p, i64 1
  %x1 = load i64, ptr %p.1
  store i64 %x1, ptr %p
  store i64 %x0, ptr %p.1
  %more = call i1 @more()
  br i1 %more, label %loop, label %done

done:
  ret void
}

define float @sums_in_order(ptr %a) {
  %x0 = load float, ptr %a
  %y0 = fmul float %x0, %x0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  %x1 = load float, ptr %a.1
  %y1 = fmul float %x1, %x1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  %x2 = load float, ptr %a.2
  %y2 = fmul float %x2, %x2
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  %x3 = load float, ptr %a.3
  %y3 = fmul float %x3, %x3
  %s1 = fadd float %y0, %y1
  %s2 = fadd float %s1, %y2
  %s3 = fadd float %s2, %y3
  ret float %s3
}

declare i1 @more()
