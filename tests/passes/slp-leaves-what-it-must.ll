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
  %p0 = getelementptr inbounds double, ptr %a, i64 %w0
  store double 7.0, ptr %p0
  %i1 = add i32 %i, 1
  %w1 = sext i32 %i1 to i64
  %p1 = getelementptr inbounds double, ptr %a, i64 %w1
  store double 7.0, ptr %p1
  ret void
}

define void @may_not_return(ptr noalias %a) {
  store double 1.0, ptr %a
  call void @llvm.debugtrap()
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double 2.0, ptr %a.1
  ret void
}

define void @publishes(ptr %a) {
  store double 1.0, ptr %a
  fence release
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double 2.0, ptr %a.1
  ret void
}

define void @is_volatile(ptr %a) {
  store volatile double 1.0, ptr %a
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store volatile double 1.0, ptr %a.1
  ret void
}

define void @has_padding(ptr %a) {
  store x86_fp80 0xK3FFF8000000000000000, ptr %a
  %a.1 = getelementptr inbounds x86_fp80, ptr %a, i64 1
  store x86_fp80 0xK3FFF8000000000000000, ptr %a.1
  ret void
}

define void @has_no_floats(ptr %a) noimplicitfloat {
  store double 0.0, ptr %a
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double 0.0, ptr %a.1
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

; Each round would wait for the slower product of vectors.
define void @hashes(ptr noalias %out, ptr %a, ptr %end) "target-cpu"="x86-64-v3" {
entry:
  br label %loop

loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  %s0 = phi i32 [ 0, %entry ], [ %t0, %loop ]
  %s1 = phi i32 [ 1, %entry ], [ %t1, %loop ]
  %s2 = phi i32 [ 2, %entry ], [ %t2, %loop ]
  %s3 = phi i32 [ 3, %entry ], [ %t3, %loop ]
  %x0 = load i32, ptr %p
  %m0 = xor i32 %s0, %x0
  %t0 = mul i32 %m0, 16777619
  %p.1 = getelementptr inbounds i32, ptr %p, i64 1
  %x1 = load i32, ptr %p.1
  %m1 = xor i32 %s1, %x1
  %t1 = mul i32 %m1, 16777619
  %p.2 = getelementptr inbounds i32, ptr %p, i64 2
  %x2 = load i32, ptr %p.2
  %m2 = xor i32 %s2, %x2
  %t2 = mul i32 %m2, 16777619
  %p.3 = getelementptr inbounds i32, ptr %p, i64 3
  %x3 = load i32, ptr %p.3
  %m3 = xor i32 %s3, %x3
  %t3 = mul i32 %m3, 16777619
  %next = getelementptr i32, ptr %p, i64 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done

done:
  store i32 %t0, ptr %out
  %out.1 = getelementptr inbounds i32, ptr %out, i64 1
  store i32 %t1, ptr %out.1
  %out.2 = getelementptr inbounds i32, ptr %out, i64 2
  store i32 %t2, ptr %out.2
  %out.3 = getelementptr inbounds i32, ptr %out, i64 3
  store i32 %t3, ptr %out.3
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
