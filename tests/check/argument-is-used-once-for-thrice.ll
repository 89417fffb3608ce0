; VERDICT: proved
; The source may pick the same at each use.

define i8 @src(i8 %x) {
  %y = xor i8 %x, %x
  %z = xor i8 %y, %x
  ret i8 %z
}

define i8 @tgt(i8 %x) {
  ret i8 %x
}
