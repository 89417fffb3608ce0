; A loop that leaves at once takes no step, so that may be poison. Its count must still be zero.
; PASSES: indvars
; EXPECT: exit 14
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @from_zero(i8 %limit, i8 %small) {
entry:
  %bound = zext i8 %limit to i32
  %narrow = add nuw i8 %small, 1
  %odd = or i8 %narrow, 1
  %step = zext i8 %odd to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %rounds = phi i32 [ 7, %entry ], [ %more, %latch ]
  %goes_on = icmp slt i32 %i, %bound
  br i1 %goes_on, label %latch, label %exit
latch:
  %next = add i32 %i, %step
  %more = add i32 %rounds, 1
  br label %loop
exit:
  ret i32 %rounds
}

define i32 @from_one(i8 %limit, i8 %small) {
entry:
  %wide = zext i8 %limit to i32
  %bound = add i32 %wide, -1
  %narrow = add nuw i8 %small, 1
  %odd = or i8 %narrow, 1
  %step = zext i8 %odd to i32
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %latch ]
  %rounds = phi i32 [ 7, %entry ], [ %more, %latch ]
  %goes_on = icmp slt i32 %i, %bound
  br i1 %goes_on, label %latch, label %exit
latch:
  %next = add i32 %i, %step
  %more = add i32 %rounds, 1
  br label %loop
exit:
  ret i32 %rounds
}

define i32 @main() {
  %first = call i32 @from_zero(i8 0, i8 255)
  %second = call i32 @from_one(i8 0, i8 255)
  %sum = add i32 %first, %second
  ret i32 %sum
}
