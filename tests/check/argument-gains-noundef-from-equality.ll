; VERDICT: counterexample
; Wrong. Where one defined bit differs, the comparison is false whatever the others are.

define i8 @src(i8 %x) {
  %c = icmp eq i8 %x, 1
  br i1 %c, label %one, label %other
one:
  ret i8 1
other:
  ret i8 0
}

define i8 @tgt(i8 noundef %x) {
  %c = icmp eq i8 %x, 1
  br i1 %c, label %one, label %other
one:
  ret i8 1
other:
  ret i8 0
}
