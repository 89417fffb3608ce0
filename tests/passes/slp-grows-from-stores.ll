; PASSES: slp-vectorizer
; Operands are lined up, and only the flags of all lanes stay.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @commuted(ptr noalias %a, ptr %b, ptr %c) {
  %b0 = load i32, ptr %b
  %c0 = load i32, ptr %c
  %s0 = add nuw nsw i32 %b0, %c0
  store i32 %s0, ptr %a
  %b.1 = getelementptr inbounds i32, ptr %b, i64 1
  %b1 = load i32, ptr %b.1
  %c.1 = getelementptr inbounds i32, ptr %c, i64 1
  %c1 = load i32, ptr %c.1
  %s1 = add nuw nsw i32 %b1, %c1
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %s1, ptr %a.1
  %b.2 = getelementptr inbounds i32, ptr %b, i64 2
  %b2 = load i32, ptr %b.2
  %c.2 = getelementptr inbounds i32, ptr %c, i64 2
  %c2 = load i32, ptr %c.2
  %s2 = add nuw nsw i32 %b2, %c2
  %a.2 = getelementptr inbounds i32, ptr %a, i64 2
  store i32 %s2, ptr %a.2
  %b.3 = getelementptr inbounds i32, ptr %b, i64 3
  %b3 = load i32, ptr %b.3
  %c.3 = getelementptr inbounds i32, ptr %c, i64 3
  %c3 = load i32, ptr %c.3
  %s3 = add nsw i32 %c3, %b3
  %a.3 = getelementptr inbounds i32, ptr %a, i64 3
  store i32 %s3, ptr %a.3
  ret void
}

define void @reversed_and_missing(ptr noalias %a, ptr %b) {
  %b.3 = getelementptr inbounds i32, ptr %b, i64 3
  %b0 = load i32, ptr %b.3
  %s0 = add nsw i32 %b0, 1
  store i32 %s0, ptr %a
  %b.2 = getelementptr inbounds i32, ptr %b, i64 2
  %b1 = load i32, ptr %b.2
  %s1 = add nsw i32 %b1, 2
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %s1, ptr %a.1
  %b.1 = getelementptr inbounds i32, ptr %b, i64 1
  %b2 = load i32, ptr %b.1
  %s2 = add nsw i32 %b2, 3
  %a.2 = getelementptr inbounds i32, ptr %a, i64 2
  store i32 %s2, ptr %a.2
  %b3 = load i32, ptr %b
  %a.3 = getelementptr inbounds i32, ptr %a, i64 3
  store i32 %b3, ptr %a.3
  ret void
}

; Adding zero could change a NaN, so the last lane is blended in.
define void @missing_float(ptr noalias %a, ptr %b) {
  %b0 = load float, ptr %b
  %s0 = fadd float %b0, 1.0
  store float %s0, ptr %a
  %b.1 = getelementptr inbounds float, ptr %b, i64 1
  %b1 = load float, ptr %b.1
  %s1 = fadd float %b1, 1.0
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  store float %s1, ptr %a.1
  %b.2 = getelementptr inbounds float, ptr %b, i64 2
  %b2 = load float, ptr %b.2
  %s2 = fadd float %b2, 1.0
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  store float %s2, ptr %a.2
  %b.3 = getelementptr inbounds float, ptr %b, i64 3
  %b3 = load float, ptr %b.3
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  store float %b3, ptr %a.3
  ret void
}

define void @complex_product(ptr noalias %a, ptr %z, double %re, double %im) {
  %z0 = load double, ptr %z
  %r0 = fmul double %z0, %re
  %i0 = fmul double %z0, %im
  %z.1 = getelementptr inbounds double, ptr %z, i64 1
  %z1 = load double, ptr %z.1
  %r1 = fmul double %z1, %re
  %i1 = fmul double %z1, %im
  %s0 = fsub double %r0, %i1
  %s1 = fadd double %i0, %r1
  %q0 = fdiv double %s0, 3.0
  store double %q0, ptr %a
  %q1 = fdiv double %s1, 3.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  store double %q1, ptr %a.1
  ret void
}

define void @narrowed(ptr noalias %a, ptr %b) {
  %b0 = load i8, ptr %b
  %w0 = zext i8 %b0 to i32
  %m0 = mul nuw nsw i32 %w0, 77
  %s0 = lshr i32 %m0, 7
  %t0 = trunc i32 %s0 to i8
  store i8 %t0, ptr %a
  %b.1 = getelementptr inbounds i8, ptr %b, i64 1
  %b1 = load i8, ptr %b.1
  %w1 = zext i8 %b1 to i32
  %m1 = mul nuw nsw i32 %w1, 77
  %s1 = lshr i32 %m1, 7
  %t1 = trunc i32 %s1 to i8
  %a.1 = getelementptr inbounds i8, ptr %a, i64 1
  store i8 %t1, ptr %a.1
  %b.2 = getelementptr inbounds i8, ptr %b, i64 2
  %b2 = load i8, ptr %b.2
  %w2 = zext i8 %b2 to i32
  %m2 = mul nuw nsw i32 %w2, 77
  %s2 = lshr i32 %m2, 7
  %t2 = trunc i32 %s2 to i8
  %a.2 = getelementptr inbounds i8, ptr %a, i64 2
  store i8 %t2, ptr %a.2
  %b.3 = getelementptr inbounds i8, ptr %b, i64 3
  %b3 = load i8, ptr %b.3
  %w3 = zext i8 %b3 to i32
  %m3 = mul nuw nsw i32 %w3, 77
  %s3 = lshr i32 %m3, 7
  %t3 = trunc i32 %s3 to i8
  %a.3 = getelementptr inbounds i8, ptr %a, i64 3
  store i8 %t3, ptr %a.3
  ret void
}

; The stores only pay together, since they share the sums.
define void @butterflies(ptr noalias %a, ptr %b) {
  %x0 = load i16, ptr %b
  %b.4 = getelementptr inbounds i16, ptr %b, i64 4
  %y0 = load i16, ptr %b.4
  %s0 = add i16 %x0, %y0
  %t0 = xor i16 %s0, %x0
  store i16 %s0, ptr %a
  %a.8 = getelementptr inbounds i16, ptr %a, i64 8
  store i16 %t0, ptr %a.8
  %b.1 = getelementptr inbounds i16, ptr %b, i64 1
  %x1 = load i16, ptr %b.1
  %b.5 = getelementptr inbounds i16, ptr %b, i64 5
  %y1 = load i16, ptr %b.5
  %s1 = add i16 %x1, %y1
  %t1 = xor i16 %s1, %x1
  %a.1 = getelementptr inbounds i16, ptr %a, i64 1
  store i16 %s1, ptr %a.1
  %a.9 = getelementptr inbounds i16, ptr %a, i64 9
  store i16 %t1, ptr %a.9
  %b.2 = getelementptr inbounds i16, ptr %b, i64 2
  %x2 = load i16, ptr %b.2
  %b.6 = getelementptr inbounds i16, ptr %b, i64 6
  %y2 = load i16, ptr %b.6
  %s2 = add i16 %x2, %y2
  %t2 = xor i16 %s2, %x2
  %a.2 = getelementptr inbounds i16, ptr %a, i64 2
  store i16 %s2, ptr %a.2
  %a.10 = getelementptr inbounds i16, ptr %a, i64 10
  store i16 %t2, ptr %a.10
  %b.3 = getelementptr inbounds i16, ptr %b, i64 3
  %x3 = load i16, ptr %b.3
  %b.7 = getelementptr inbounds i16, ptr %b, i64 7
  %y3 = load i16, ptr %b.7
  %s3 = add i16 %x3, %y3
  %t3 = xor i16 %s3, %x3
  %a.3 = getelementptr inbounds i16, ptr %a, i64 3
  store i16 %s3, ptr %a.3
  %a.11 = getelementptr inbounds i16, ptr %a, i64 11
  store i16 %t3, ptr %a.11
  ret void
}

; The second load of the speed moves up, since the first cannot move down.
define void @in_place(ptr %p) {
  %x0 = load double, ptr %p
  %p.4 = getelementptr inbounds double, ptr %p, i64 4
  %v0 = load double, ptr %p.4
  %y0 = fadd double %x0, %v0
  store double %y0, ptr %p
  %w0 = fmul double %v0, 0.5
  store double %w0, ptr %p.4
  %p.1 = getelementptr inbounds double, ptr %p, i64 1
  %x1 = load double, ptr %p.1
  %p.5 = getelementptr inbounds double, ptr %p, i64 5
  %v1 = load double, ptr %p.5
  %y1 = fadd double %x1, %v1
  store double %y1, ptr %p.1
  %w1 = fmul double %v1, 0.5
  store double %w1, ptr %p.5
  ret void
}

define void @transposed(ptr noalias %a, ptr %b) {
  %x0 = load float, ptr %b
  store float %x0, ptr %a
  %b.4 = getelementptr inbounds float, ptr %b, i64 4
  %x1 = load float, ptr %b.4
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  store float %x1, ptr %a.1
  %b.8 = getelementptr inbounds float, ptr %b, i64 8
  %x2 = load float, ptr %b.8
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  store float %x2, ptr %a.2
  %b.12 = getelementptr inbounds float, ptr %b, i64 12
  %x3 = load float, ptr %b.12
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  store float %x3, ptr %a.3
  %b.1 = getelementptr inbounds float, ptr %b, i64 1
  %x4 = load float, ptr %b.1
  %a.4 = getelementptr inbounds float, ptr %a, i64 4
  store float %x4, ptr %a.4
  %b.5 = getelementptr inbounds float, ptr %b, i64 5
  %x5 = load float, ptr %b.5
  %a.5 = getelementptr inbounds float, ptr %a, i64 5
  store float %x5, ptr %a.5
  %b.9 = getelementptr inbounds float, ptr %b, i64 9
  %x6 = load float, ptr %b.9
  %a.6 = getelementptr inbounds float, ptr %a, i64 6
  store float %x6, ptr %a.6
  %b.13 = getelementptr inbounds float, ptr %b, i64 13
  %x7 = load float, ptr %b.13
  %a.7 = getelementptr inbounds float, ptr %a, i64 7
  store float %x7, ptr %a.7
  %b.2 = getelementptr inbounds float, ptr %b, i64 2
  %x8 = load float, ptr %b.2
  %a.8 = getelementptr inbounds float, ptr %a, i64 8
  store float %x8, ptr %a.8
  %b.6 = getelementptr inbounds float, ptr %b, i64 6
  %x9 = load float, ptr %b.6
  %a.9 = getelementptr inbounds float, ptr %a, i64 9
  store float %x9, ptr %a.9
  %b.10 = getelementptr inbounds float, ptr %b, i64 10
  %x10 = load float, ptr %b.10
  %a.10 = getelementptr inbounds float, ptr %a, i64 10
  store float %x10, ptr %a.10
  %b.14 = getelementptr inbounds float, ptr %b, i64 14
  %x11 = load float, ptr %b.14
  %a.11 = getelementptr inbounds float, ptr %a, i64 11
  store float %x11, ptr %a.11
  %b.3 = getelementptr inbounds float, ptr %b, i64 3
  %x12 = load float, ptr %b.3
  %a.12 = getelementptr inbounds float, ptr %a, i64 12
  store float %x12, ptr %a.12
  %b.7 = getelementptr inbounds float, ptr %b, i64 7
  %x13 = load float, ptr %b.7
  %a.13 = getelementptr inbounds float, ptr %a, i64 13
  store float %x13, ptr %a.13
  %b.11 = getelementptr inbounds float, ptr %b, i64 11
  %x14 = load float, ptr %b.11
  %a.14 = getelementptr inbounds float, ptr %a, i64 14
  store float %x14, ptr %a.14
  %b.15 = getelementptr inbounds float, ptr %b, i64 15
  %x15 = load float, ptr %b.15
  %a.15 = getelementptr inbounds float, ptr %a, i64 15
  store float %x15, ptr %a.15
  ret void
}

define void @variable_index(ptr %a, i32 %i) {
  %i0 = add nsw i32 %i, 0
  %w0 = sext i32 %i0 to i64
  %p0 = getelementptr inbounds double, ptr %a, i64 %w0
  %x0 = load double, ptr %p0
  %y0 = call double @llvm.sqrt.f64(double %x0)
  store double %y0, ptr %p0
  %i1 = add nsw i32 %i, 1
  %w1 = sext i32 %i1 to i64
  %p1 = getelementptr inbounds double, ptr %a, i64 %w1
  %x1 = load double, ptr %p1
  %y1 = call double @llvm.sqrt.f64(double %x1)
  store double %y1, ptr %p1
  ret void
}

; The second lane is extracted. The first is needed before the vector, and is computed twice.
define float @used_elsewhere(ptr noalias %a, ptr %b, ptr noalias %early) {
  %b0 = load float, ptr %b
  %q0 = fdiv float 1.0, %b0
  store float %q0, ptr %early
  %b.1 = getelementptr inbounds float, ptr %b, i64 1
  %b1 = load float, ptr %b.1
  %q1 = fdiv float 1.0, %b1
  %b.2 = getelementptr inbounds float, ptr %b, i64 2
  %b2 = load float, ptr %b.2
  %q2 = fdiv float 1.0, %b2
  %b.3 = getelementptr inbounds float, ptr %b, i64 3
  %b3 = load float, ptr %b.3
  %q3 = fdiv float 1.0, %b3
  store float %q0, ptr %a
  %a.1 = getelementptr inbounds float, ptr %a, i64 1
  store float %q1, ptr %a.1
  %a.2 = getelementptr inbounds float, ptr %a, i64 2
  store float %q2, ptr %a.2
  %a.3 = getelementptr inbounds float, ptr %a, i64 3
  store float %q3, ptr %a.3
  ret float %q1
}
