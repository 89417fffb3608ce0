; PASSES: loop-deletion

; An odd step meets every number in the end.
define void @ends(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next_i, %latch ]
  br label %inner
inner:
  %j = phi i32 [ %i, %outer ], [ %next_j, %inner ]
  %next_j = add i32 %j, 3
  %inner_again = icmp ne i32 %next_j, %n
  br i1 %inner_again, label %inner, label %latch
latch:
  %next_i = add i32 %i, 1
  %outer_again = icmp ult i32 %next_i, %n
  br i1 %outer_again, label %outer, label %done
done:
  ret void
}

; An even one does not.
define void @may_not_end(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next_i, %latch ]
  br label %inner
inner:
  %j = phi i32 [ %i, %outer ], [ %next_j, %inner ]
  %next_j = add i32 %j, 2
  %inner_again = icmp ne i32 %next_j, %n
  br i1 %inner_again, label %inner, label %latch
latch:
  %next_i = add i32 %i, 1
  %outer_again = icmp ult i32 %next_i, %n
  br i1 %outer_again, label %outer, label %done
done:
  ret void
}
