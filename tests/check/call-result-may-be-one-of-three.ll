; VERDICT: unknown
; Wrong. If each use of %x may be 1, 2 or 4, the target may give 7.

declare i8 @f()

define i8 @src() {
  %x = call i8 @f()
  ret i8 %x
}

define i8 @tgt() {
  %x = call i8 @f()
  %y = xor i8 %x, %x
  %z = xor i8 %y, %x
  ret i8 %z
}
