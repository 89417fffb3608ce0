; PASSES: simple-loop-unswitch

declare void @may_not_return()

define i32 @invariant_exit(i1 %stop, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  br i1 %stop, label %early, label %latch
latch:
  store volatile i32 %i, ptr %out
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %early
early:
  ret i32 %next
}

; The branch stays: it may be on poison, and never be reached.
define void @after_a_call(i1 %stop) {
entry:
  br label %loop
loop:
  call void @may_not_return()
  br i1 %stop, label %done, label %latch
latch:
  br label %loop
done:
  ret void
}
