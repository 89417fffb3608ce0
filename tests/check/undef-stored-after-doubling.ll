; VERDICT: counterexample
; Wrong. The target may store an odd number.

define void @src(ptr %p) {
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  store i8 %r, ptr %p
  ret void
}

define void @tgt(ptr %p) {
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  store i8 %r, ptr %p
  ret void
}
