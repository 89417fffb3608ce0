; The inner phi equals the outer counter, but its flag says nothing of that counter, which wraps.
; PASSES: indvars
; EXPECT: exit 1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @main() {
entry:
  br label %outer
outer:
  %i = phi i8 [ 120, %entry ], [ %i.next, %latch ]
  %round = phi i32 [ 0, %entry ], [ %round.next, %latch ]
  br label %inner
inner:
  %same = phi i8 [ %i, %outer ], [ %same.next, %inner ]
  %same.next = add nsw i8 %same, 0
  %again = icmp ne i8 %same.next, %i
  br i1 %again, label %inner, label %latch
latch:
  %wide = sext i8 %i to i64
  %i.next = add i8 %i, 1
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round.next, 20
  br i1 %more, label %outer, label %done
done:
  %is_negative = icmp slt i64 %wide, 0
  %result = zext i1 %is_negative to i32
  ret i32 %result
}
