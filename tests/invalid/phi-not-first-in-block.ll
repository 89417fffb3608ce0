; RUN: verify
define i32 @merge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %v = load i32, ptr %p
  %k = phi i32 [ 1, %a ], [ 2, %entry ]  ; <- ERROR
  %r = add i32 %v, %k
  ret i32 %r
}
