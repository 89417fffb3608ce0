; VERDICT: counterexample
; The callee may never return, and then the source never divides by zero.
declare void @check(i8)

define i8 @src(i8 noundef %n, i8 noundef %d) {
  call void @check(i8 %d)
  %r = udiv i8 %n, %d
  ret i8 %r
}

define i8 @tgt(i8 noundef %n, i8 noundef %d) {
  %r = udiv i8 %n, %d
  call void @check(i8 %d)
  ret i8 %r
}
