; VERDICT: counterexample
; For an undef x the product is always even, but two uses can add up to an odd number.

define i8 @src(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
