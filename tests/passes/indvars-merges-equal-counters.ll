; PASSES: indvars,early-cse,sink

; The step that stays loses its flag, and moves past the last use of the counter.
define void @twins(ptr %out, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next_i, %loop ]
  %length = phi i64 [ 0, %entry ], [ %next_length, %loop ]
  %next_i = add nsw i64 %i, 1
  %next_length = add i64 %length, 1
  %slot = getelementptr i64, ptr %out, i64 %length
  store i64 %i, ptr %slot
  %more = icmp ult i64 %next_length, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
