; A constant that leaves a loop is there on every way in, also in an irreducible cycle.
; EXPECT: exit 78
target triple = "x86_64-unknown-linux-gnu"

define void @first(ptr %out, i1 %is_direct, i1 %again) noinline {
entry:
  br i1 %is_direct, label %loop, label %side
side:
  %left = phi i32 [ 5, %entry ], [ %fewer, %latch ]
  store volatile i64 0, ptr %out
  %is_last = icmp eq i32 %left, 1
  br i1 %is_last, label %done, label %loop
loop:
  %count = phi i32 [ 5, %entry ], [ %left, %side ], [ %fewer, %latch ]
  store volatile i64 81985529216486695, ptr %out
  %fewer = add i32 %count, -1
  %is_over = icmp eq i32 %fewer, 0
  br i1 %is_over, label %done, label %latch
latch:
  br i1 %again, label %loop, label %side
done:
  ret void
}

define void @second(ptr %out, i1 %is_direct, i1 %again) noinline {
entry:
  br i1 %is_direct, label %side, label %loop
side:
  %left = phi i32 [ 5, %entry ], [ %fewer, %latch ]
  store volatile i64 0, ptr %out
  %is_last = icmp eq i32 %left, 1
  br i1 %is_last, label %done, label %loop
loop:
  %count = phi i32 [ 5, %entry ], [ %left, %side ], [ %fewer, %latch ]
  store volatile i64 81985529216486695, ptr %out
  %fewer = add i32 %count, -1
  %is_over = icmp eq i32 %fewer, 0
  br i1 %is_over, label %done, label %latch
latch:
  br i1 %again, label %loop, label %side
done:
  ret void
}

define i32 @main() {
  %slots = alloca [2 x i64]
  %other = getelementptr i64, ptr %slots, i64 1
  call void @first(ptr %slots, i1 false, i1 true)
  call void @second(ptr %other, i1 true, i1 true)
  %a = load i8, ptr %slots
  %b = load i8, ptr %other
  %sum = add i8 %a, %b
  %status = zext i8 %sum to i32
  ret i32 %status
}
