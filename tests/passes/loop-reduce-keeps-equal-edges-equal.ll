; PASSES: loop-reduce
; The entry from `%loop` gets a counter of its own, between the two from `%choose`. Those have to stay alike.
target triple = "x86_64-unknown-linux-gnu"

define void @two_edges(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %scaled = mul i64 %i, 100
  %row = mul i64 %i, 36
  %offset = mul i64 %row, 3
  %place = getelementptr i8, ptr %p, i64 %offset
  %kind = load i8, ptr %place
  store volatile i64 %i, ptr %p
  %is_nine = icmp eq i8 %kind, 9
  br i1 %is_nine, label %latch, label %choose
choose:
  switch i8 %kind, label %other [ i8 0, label %latch
                                  i8 1, label %latch ]
other:
  br label %latch
latch:
  %result = phi i64 [ %scaled, %choose ], [ %scaled, %loop ], [ %scaled, %choose ], [ 7, %other ]
  store i64 %result, ptr %place
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
