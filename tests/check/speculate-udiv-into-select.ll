; VERDICT: counterexample
; Dividing by zero is undefined behaviour even when the quotient is not chosen.

define i8 @src(i8 noundef %n, i8 noundef %d) {
entry:
  %ok = icmp ne i8 %d, 0
  br i1 %ok, label %divide, label %join
divide:
  %q = udiv i8 %n, %d
  br label %join
join:
  %r = phi i8 [ %q, %divide ], [ -1, %entry ]
  ret i8 %r
}

define i8 @tgt(i8 noundef %n, i8 noundef %d) {
entry:
  %ok = icmp ne i8 %d, 0
  %q = udiv i8 %n, %d
  %r = select i1 %ok, i8 %q, i8 -1
  ret i8 %r
}
