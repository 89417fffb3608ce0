; A constant that leaves a loop is there on every way in, also in an irreducible cycle.
; EXPECT: exit 167
target triple = "x86_64-unknown-linux-gnu"

define void @fill(ptr %out, i1 %goes_round, i1 %again) noinline {
entry:
  br i1 %goes_round, label %side, label %loop
side:
  %left = phi i32 [ 5, %entry ], [ %fewer, %latch ]
  store volatile i64 0, ptr %out
  %is_last = icmp eq i32 %left, 1
  br i1 %is_last, label %done, label %loop
loop:
  %count = phi i32 [ 5, %entry ], [ %left, %side ], [ %fewer, %latch ]
  store volatile i64 81985529216486823, ptr %out
  %fewer = add i32 %count, -1
  %is_over = icmp eq i32 %fewer, 0
  br i1 %is_over, label %done, label %latch
latch:
  br i1 %again, label %loop, label %side
done:
  ret void
}

define i32 @main() {
  %slot = alloca i64
  call void @fill(ptr %slot, i1 true, i1 true)
  %low = load i8, ptr %slot
  %status = zext i8 %low to i32
  ret i32 %status
}
