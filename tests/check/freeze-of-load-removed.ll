; VERDICT: counterexample
; Wrong. Memory may hold undef, and not only poison.

define i8 @src(ptr %p) {
  %x = load i8, ptr %p
  %ones = or i8 %x, -1
  %quotient = udiv i8 1, %ones
  %r = freeze i8 %x
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %x = load i8, ptr %p
  %ones = or i8 %x, -1
  %quotient = udiv i8 1, %ones
  %r = add i8 %x, 0
  ret i8 %r
}
