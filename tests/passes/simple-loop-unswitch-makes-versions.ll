; PASSES: simple-loop-unswitch<nontrivial>,dce,simplifycfg<no-speculate-blocks>

; The flag may be poison and never be tested, so it is frozen.
define i32 @part_of_a_condition(ptr %p, i1 %flag) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %value = load volatile i32, ptr %p
  %is_negative = icmp slt i32 %value, 0
  %both = select i1 %is_negative, i1 %flag, i1 false
  br i1 %both, label %clear, label %latch
clear:
  store volatile i32 0, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret i32 %value
}

define void @cases(ptr %p, i8 %mode) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i8 %mode, label %done [ i8 1, label %write
                                 i8 2, label %latch ]
write:
  store volatile i32 %i, ptr %p
  br label %latch
latch:
  %step = phi i32 [ 1, %write ], [ 2, %loop ]
  %next = add i32 %i, %step
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @select(ptr %p, i64 noundef %n, i1 noundef %flag) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %third = udiv i64 %i, 3
  %value = select i1 %flag, i64 %third, i64 %i
  store volatile i64 %value, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %select.done
select.done:
  ret void
}

define void @small(ptr %p, i64 noundef %n, i1 noundef %flag) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %third = udiv i64 %i, 3
  %value = select i1 %flag, i64 %third, i64 %i
  store volatile i64 %value, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %small.done
small.done:
  ret void
}
