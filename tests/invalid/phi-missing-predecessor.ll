; RUN: verify
define i32 @sign(i32 %x) {
entry:
  %neg = icmp slt i32 %x, 0
  br i1 %neg, label %minus, label %join
minus:
  br label %join
join:
  %r = phi i32 [ -1, %minus ]  ; <- ERROR
  ret i32 %r
}
