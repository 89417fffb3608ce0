; VERDICT: unknown
; Wrong. If each use of %x may be 1, 2 or 4, the target may give 7.

define i8 @src(ptr %p) {
  %x = load i8, ptr %p
  ret i8 %x
}

define i8 @tgt(ptr %p) {
  %x = load i8, ptr %p
  %y = xor i8 %x, %x
  %z = xor i8 %y, %x
  ret i8 %z
}
