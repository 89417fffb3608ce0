; PASSES: slp-vectorizer
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The code generator fills the zeros.
define void @constants(ptr %a, ptr %b) {
  store i32 0, ptr %a
  %a.1 = getelementptr inbounds i32, ptr %a, i64 1
  store i32 1, ptr %a.1
  %a.2 = getelementptr inbounds i32, ptr %a, i64 2
  store i32 2, ptr %a.2
  %a.3 = getelementptr inbounds i32, ptr %a, i64 3
  store i32 3, ptr %a.3
  store i64 0, ptr %b
  %b.1 = getelementptr inbounds i64, ptr %b, i64 1
  store i64 0, ptr %b.1
  ret void
}

define void @big_endian(ptr %a, i64 %x) {
  %s0 = lshr i64 %x, 32
  %t0 = trunc i64 %s0 to i8
  store i8 %t0, ptr %a
  %s1 = lshr i64 %x, 24
  %t1 = trunc i64 %s1 to i8
  %a.1 = getelementptr inbounds i8, ptr %a, i64 1
  store i8 %t1, ptr %a.1
  %s2 = lshr i64 %x, 16
  %t2 = trunc i64 %s2 to i8
  %a.2 = getelementptr inbounds i8, ptr %a, i64 2
  store i8 %t2, ptr %a.2
  %s3 = lshr i64 %x, 8
  %t3 = trunc i64 %s3 to i8
  %a.3 = getelementptr inbounds i8, ptr %a, i64 3
  store i8 %t3, ptr %a.3
  ret void
}

define void @unlike_fields(ptr %a, ptr %b) {
  %start = load ptr, ptr %b
  %b.8 = getelementptr inbounds i8, ptr %b, i64 8
  %length = load i64, ptr %b.8
  store ptr %start, ptr %a
  %a.8 = getelementptr inbounds i8, ptr %a, i64 8
  store i64 %length, ptr %a.8
  ret void
}
