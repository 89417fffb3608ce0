; VERDICT: unknown
; Right. The pointer is to a function whose body is at hand.

define i8 @seven() {
  ret i8 7
}
@table = constant ptr @seven

define i8 @src() {
  %callee = load ptr, ptr @table
  %r = call i8 %callee()
  ret i8 %r
}

define i8 @tgt() {
  ret i8 7
}
