; RUN: run
; The ninth store is one past the end: the gep is fine, the store is not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @main() {
entry:
  %a = alloca [8 x i32]
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i32 %i
  %square = mul i32 %i, %i
  store i32 %square, ptr %p ; <- UB
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, 8
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr inbounds i32, ptr %a, i32 7
  %r = load i32, ptr %last
  ret i32 %r
}
