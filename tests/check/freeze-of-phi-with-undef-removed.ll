; VERDICT: counterexample
; On the skipping path the source returns one fixed value and the target returns undef.

define i8 @src(i1 noundef %c, i8 noundef %x) {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %v = phi i8 [ %x, %set ], [ undef, %entry ]
  %r = freeze i8 %v
  ret i8 %r
}

define i8 @tgt(i1 noundef %c, i8 noundef %x) {
entry:
  br i1 %c, label %set, label %join
set:
  br label %join
join:
  %v = phi i8 [ %x, %set ], [ undef, %entry ]
  ret i8 %v
}
