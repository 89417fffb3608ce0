; VERDICT: unknown
; Wrong. Nothing says what it promises.

define i8 @src(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  %r = load i8, ptr %p, !custom !0
  ret i8 %r
}

!0 = !{}
