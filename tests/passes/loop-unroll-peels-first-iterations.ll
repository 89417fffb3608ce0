; PASSES: loop-unroll-full<peeling>,simplifycfg

define void @first_differs(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is_first = icmp eq i64 %i, 0
  %value = select i1 %is_first, i64 %n, i64 %i
  store volatile i64 %value, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %first_differs.done
first_differs.done:
  ret void
}

define void @phi_settles(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %value = phi i64 [ 7, %entry ], [ %n, %loop ]
  store volatile i64 %value, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %phi_settles.done
phi_settles.done:
  ret void
}

; The narrow counter comes back to zero.
define void @wraps(ptr %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %byte = trunc i64 %i to i8
  %is_zero = icmp eq i8 %byte, 0
  store volatile i1 %is_zero, ptr %p
  %next = add nuw i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %wraps.done
wraps.done:
  ret void
}
