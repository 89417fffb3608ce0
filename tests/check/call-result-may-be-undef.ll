; VERDICT: counterexample
; Wrong. A callee may give undef, and then the sum may be odd.

declare i8 @get()

define i8 @src() {
  %x = call i8 @get()
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt() {
  %x = call i8 @get()
  %r = add i8 %x, %x
  ret i8 %r
}
