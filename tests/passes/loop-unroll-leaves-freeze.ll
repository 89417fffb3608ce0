; PASSES: loop-unroll
; The frozen value decides how often the loop runs, and is not known.

declare void @use(i32)
define void @f() {
entry:
  br label %h
h:
  %i = phi i32 [ 0, %entry ], [ %j, %h ]
  %z = freeze i32 poison
  call void @use(i32 %z)
  %j = add i32 %i, 1
  %k = icmp ne i32 %z, 0
  br i1 %k, label %h, label %e
e:
  ret void
}
