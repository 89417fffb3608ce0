; VERDICT: counterexample
; x is well defined, but nsw itself creates poison on overflow.

define i32 @src(i32 noundef %x) {
  %sum = add nsw i32 %x, 1000
  %r = freeze i32 %sum
  ret i32 %r
}

define i32 @tgt(i32 noundef %x) {
  %sum = add nsw i32 %x, 1000
  ret i32 %sum
}
