; The loop leaves before it tests its bound, which is poison. So that bound says nothing of the sum that it is half of.
; In the second function a branch has compared the bound, and the comparison in the loop is decided.
; PASSES: indvars
; EXPECT: exit 7
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @untested(i32 %x, i1 %stops) {
entry:
  %natural = and i32 %x, 2147483647
  %promised = add nsw i32 %natural, 5
  %wrapped = add i32 %natural, 5
  %half = ashr i32 %promised, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %twice = shl nuw nsw i32 %i, 1
  %is_within = icmp sle i32 %twice, %wrapped
  %result = select i1 %is_within, i32 1, i32 7
  br i1 %stops, label %exit, label %latch
latch:
  %next = add nuw nsw i32 %i, 1
  %is_done = icmp eq i32 %i, %half
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %result
}

define i32 @tested(i32 %x, i1 %stops) {
entry:
  %natural = and i32 %x, 2147483647
  %promised = add nsw i32 %natural, 5
  %wrapped = add i32 %natural, 5
  %half = ashr i32 %promised, 1
  %is_long = icmp ne i32 %half, 100
  br i1 %is_long, label %loop, label %skip
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %twice = shl nuw nsw i32 %i, 1
  %is_within = icmp sle i32 %twice, %wrapped
  %result = select i1 %is_within, i32 1, i32 7
  br i1 %stops, label %exit, label %latch
latch:
  %next = add nuw nsw i32 %i, 1
  %is_done = icmp eq i32 %i, %half
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %result
skip:
  ret i32 0
}

define i32 @main() {
  %result = call i32 @untested(i32 2147483647, i1 true)
  ret i32 %result
}
