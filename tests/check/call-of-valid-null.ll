; VERDICT: unknown
; Where null is valid, there may be code at it.

define i8 @src() null_pointer_is_valid {
  %r = call i8 null()
  ret i8 %r
}

define i8 @tgt() null_pointer_is_valid {
  ret i8 2
}
