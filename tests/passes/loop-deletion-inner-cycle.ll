; PASSES: loop-deletion
; The counted loop holds a cycle that is no loop, and need not end.

define void @f(i1 %c, i1 %spin, i32 %n) {
entry:
  br label %h
h:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  br i1 %c, label %a, label %b
a:
  br i1 %spin, label %b, label %latch
b:
  br label %a
latch:
  %j = add i32 %i, 1
  %k = icmp ult i32 %j, %n
  br i1 %k, label %h, label %e
e:
  ret void
}
